//go:build peer

package benchmarks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/audit"
	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/coco"
	"github.com/go-spl/spl/dataset/imageset"
	"github.com/go-spl/spl/dataset/scenes"
	"github.com/go-spl/spl/models/rcnn"
	"github.com/go-spl/spl/models/resnet"
	"github.com/go-spl/spl/run"
)

// incomplete is BCCD's class of which many objects are unannotated as published.
const incomplete = "RBC"

// BenchmarkAudit measures the table of docs/methods/audit.md. It plants one fault in each
// of 60 images, and ranks them by the findings of one run and by detections out of fold.
// If SPL_RUNS names a folder, the runs are kept there and are not trained again.
func BenchmarkAudit(b *testing.B) {
	dir := b.TempDir()
	require.NoError(b, exec.Command("../../shared/data/unpack", dir).Run())
	for _, data := range [][2]string{{"BCCD", "trainval"}, {"chess", "train"}, {"scenes"}} {
		for seed := uint64(1); seed <= 3; seed++ {
			b.Run(fmt.Sprintf("%s/%d", data[0], seed), func(b *testing.B) {
				generated, _, err := scenes.Generate(scenes.Settings{Seed: seed})
				set := generated.Set
				if data[1] != "" {
					set, err = imageset.Open(filepath.Join(dir, data[0]), data[1])
				}
				require.NoError(b, err)
				faults := plantFaults(set, seed)
				b.Run("one-run", func(b *testing.B) {
					result, _ := trainDetector(b, "run", set, run.Recipe{Steps: auditSteps, Seed: seed})
					reportFindings(b, set, result.Findings, faults)
				})
				b.Run("out-of-fold", func(b *testing.B) {
					detections := detectOutOfFold(b, set, seed)
					findings, err := audit.Detections(set, detections)
					require.NoError(b, err)
					reportFindings(b, set, findings, faults)
					b.ReportMetric(imageAP(set, objectLab(b, set, detections), faults), "ObjectLab-AP")
				})
			})
		}
	}
}

const auditSteps, auditFolds = 1000, 3

func trainDetector(b *testing.B, name string, set *dataset.Set, recipe run.Recipe) (result *run.Result, out string) {
	out, recipe.Model = filepath.Join(cmp.Or(os.Getenv("SPL_RUNS"), b.TempDir()), b.Name(), name), "faster-rcnn"
	result, err := run.Train(b.Context(), run.Settings{Set: set, Out: out, Resume: true, Recipe: recipe})
	require.NoError(b, err)
	return result, out
}

// detectOutOfFold trains each fold's detector without weights, for as many epochs as the one run
// and with its augmentation.
func detectOutOfFold(b *testing.B, set *dataset.Set, seed uint64) (detections []dataset.Detection) {
	whole, err := rcnn.New(resnet.Tiny, set, false)
	require.NoError(b, err)
	for fold := range auditFolds {
		own, rest := *set, *set
		own.Examples, rest.Examples = nil, nil
		for i, e := range set.Examples {
			if i%auditFolds == fold {
				own.Examples = append(own.Examples, e)
			} else {
				rest.Examples = append(rest.Examples, e)
			}
		}
		_, out := trainDetector(b, fmt.Sprint(fold), &rest, run.Recipe{Steps: auditSteps * rest.Len() / set.Len(), Jitter: &whole.Jitter, Regularizer: "none", Seed: seed})
		predicted, err := run.Predict(b.Context(), out, run.PredictSettings{Set: &own})
		require.NoError(b, err)
		for _, d := range predicted.Found.Detections {
			d.Image = d.Image*auditFolds + fold
			detections = append(detections, d)
		}
	}
	return detections
}

func reportFindings(b *testing.B, set *dataset.Set, findings []audit.Finding, faults map[string]audit.Finding) {
	findings = slices.DeleteFunc(findings, func(f audit.Finding) bool { return f.Kind == audit.Missing && f.Suggestion == incomplete })
	counts, worst, counted := map[string]float64{}, map[string]float64{}, map[string]bool{}
	for rank, f := range findings {
		fault := faults[f.ID]
		planted := !counted[f.ID] && fault.Kind == f.Kind && fault.Box.IoU(cmp.Or(f.Box, f.SuggestedBox)) >= 0.5
		counted[f.ID] = counted[f.ID] || planted
		if planted && rank < 120 {
			counts[string(f.Kind)]++
		}
		if f.Score >= 0.5 {
			if counts["flagged"]++; planted {
				counts["flagged-planted"]++
			}
		}
		worst[f.ID] = max(worst[f.ID], f.Score)
	}
	for _, name := range []string{"class", "box", "missing", "flagged", "flagged-planted"} {
		b.ReportMetric(counts[name], name)
	}
	b.ReportMetric(imageAP(set, worst, faults), "AP")
}

// plantFaults gives 20 boxes another class, moves 20 by half their width, and removes 20.
func plantFaults(set *dataset.Set, seed uint64) map[string]audit.Finding {
	random, faults := rand.New(rand.NewPCG(seed, 0)), map[string]audit.Finding{}
	var classes []int
	for class, count := range set.Counts() {
		if count > 1 { // the chess set has one stray label
			classes = append(classes, class)
		}
	}
	for _, i := range random.Perm(set.Len()) {
		e, kind := &set.Examples[i], []audit.Kind{audit.WrongClass, audit.WrongBox, audit.Missing}[len(faults)%3]
		choices := slices.DeleteFunc(random.Perm(len(e.Objects)), func(j int) bool {
			return kind == audit.Missing && set.Classes[e.Objects[j].Class].Name == incomplete
		})
		if len(choices) == 0 || len(faults) == 60 {
			continue
		}
		o := &e.Objects[choices[0]]
		switch kind {
		case audit.WrongClass:
			others := slices.DeleteFunc(slices.Clone(classes), func(class int) bool { return class == o.Class })
			o.Class = others[random.IntN(len(others))]
		case audit.WrongBox:
			by := o.Box.W / 2
			if o.Box.MaxX()+by > float64(e.Width) || o.Box.X >= by && random.IntN(2) == 0 {
				by = -by
			}
			o.Box.X += by
		}
		if faults[e.ID] = (audit.Finding{Kind: kind, Box: o.Box}); kind == audit.Missing {
			e.Objects = slices.Delete(e.Objects, choices[0], choices[0]+1)
		}
	}
	return faults
}

// imageAP is the average precision with which the scores rank the faulty images.
func imageAP(set *dataset.Set, scores map[string]float64, faults map[string]audit.Finding) (ap float64) {
	ranking := slices.Clone(set.Examples)
	slices.SortStableFunc(ranking, func(a, b dataset.Example) int { return cmp.Compare(scores[b.ID], scores[a.ID]) })
	hits := 0.0
	for rank, e := range ranking {
		if _, faulty := faults[e.ID]; faulty {
			hits++
			ap += hits / float64(rank+1) / float64(len(faults))
		}
	}
	return ap
}

// objectLab returns 1 minus cleanlab's quality of each image. So that it too is spared
// the omissions of the incomplete class, such detections that match no box are left out.
func objectLab(b *testing.B, set *dataset.Set, detections []dataset.Detection) map[string]float64 {
	detections = slices.DeleteFunc(slices.Clone(detections), func(d dataset.Detection) bool {
		return set.Classes[d.Class].Name == incomplete &&
			!slices.ContainsFunc(set.Examples[d.Image].Objects, func(o dataset.Object) bool { return o.Box.IoU(d.Box) >= 0.1 })
	})
	truth, results := filepath.Join(b.TempDir(), "truth.json"), filepath.Join(b.TempDir(), "results.json")
	require.NoError(b, cmp.Or(coco.Write(truth, set), coco.WriteResults(results, set, detections)))
	python := exec.CommandContext(b.Context(), cmp.Or(os.Getenv("SPL_PYTHON"), "python3"), "testdata/objectlab.py", truth, results)
	python.Stderr = b.Output()
	out, err := python.Output()
	require.NoError(b, err, "SPL_PYTHON must name a Python with cleanlab")
	var qualities []float64
	require.NoError(b, json.Unmarshal(out, &qualities))
	scores := map[string]float64{}
	for i, e := range set.Examples {
		scores[e.ID] = 1 - qualities[i]
	}
	return scores
}
