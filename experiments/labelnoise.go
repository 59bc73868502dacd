package experiments

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/idx"
	"github.com/go-spl/spl/dataset/noisy"
	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/plots"
	"github.com/go-spl/spl/run"
)

// A labelStudy trains a perceptron on corrupted labels, plainly and self-paced.
type labelStudy struct {
	source         string
	clean, heldOut *dataset.Images
	similar        map[int]int // what each class is mistaken for
	recipe         run.Recipe
	repeats        int
}

// labelFault is a way to corrupt labels.
type labelFault string

const (
	cleanLabels   labelFault = "clean"
	flippedLabels labelFault = "flipped"
	similarLabels labelFault = "similar"

	labelFaultShare = 0.4
	labelImages     = 10000 // taken from a real data set
)

func (f labelFault) title() string {
	return map[labelFault]string{cleanLabels: "clean labels", flippedLabels: "40% flipped", similarLabels: "40% to a similar class"}[f]
}

// A labelCell is one fault under one way of training, with a run for each seed.
type labelCell struct {
	fault     labelFault
	selfPaced bool
	results   []*run.Result
	tallies   []tally
}

func (c *labelCell) training() string {
	if c.selfPaced {
		return "self-paced"
	}
	return "plain"
}

// labelNoise draws learning curves under label noise. The runs are never told
// how many labels are wrong.
func labelNoise(ctx context.Context, settings Settings) (*Report, error) {
	study, err := newLabelStudy(settings)
	if err != nil {
		return nil, err
	}
	var cells []*labelCell
	for _, fault := range []labelFault{cleanLabels, flippedLabels, similarLabels} {
		cells = append(cells, &labelCell{fault: fault}, &labelCell{fault: fault, selfPaced: true})
	}
	if err := study.fill(ctx, cells, settings); err != nil {
		return nil, err
	}
	return study.report(cells)
}

func newLabelStudy(settings Settings) (*labelStudy, error) {
	if settings.Data == "" {
		rng := rand.New(rand.NewPCG(settings.Seed, 0))
		return &labelStudy{
			source: "generated digits", clean: noisy.Digits(2000, rng), heldOut: noisy.Digits(1000, rng),
			similar: map[int]int{0: 8, 8: 0, 1: 7, 7: 1, 3: 9, 9: 5, 5: 3},
			recipe:  run.Recipe{Hidden: []int{96}, Steps: 1000}, repeats: cmp.Or(settings.Repeats, 1),
		}, nil
	}
	all, heldOut, err := idx.ReadDir(settings.Data)
	if err != nil {
		return nil, err
	}
	if heldOut == nil || all.Classes != 10 {
		return nil, fmt.Errorf("%s must be like Fashion-MNIST, with t10k files and 10 classes", settings.Data)
	}
	return &labelStudy{
		source: "images of " + settings.Data, clean: imagesWhere(all, func(row int) bool { return row < labelImages }), heldOut: heldOut,
		// In Fashion-MNIST: T-shirt and shirt, pullover and coat, and the three kinds of shoe.
		similar: map[int]int{0: 6, 6: 0, 2: 4, 4: 2, 5: 7, 7: 9, 9: 5},
		recipe:  run.Recipe{Steps: 4000}, repeats: cmp.Or(settings.Repeats, 3),
	}, nil
}

// corrupt returns the training images with the fault in a share of the labels that it applies to.
func (s *labelStudy) corrupt(fault labelFault, share float64, seed uint64) *dataset.Images {
	rng := rand.New(rand.NewPCG(seed, 1))
	switch fault {
	case flippedLabels:
		return noisy.Flip(s.clean, share, rng)
	case similarLabels:
		return noisy.Confuse(s.clean, share, s.similar, rng)
	}
	return s.clean
}

// imagesWhere returns a copy of the images whose rows, from 0, are wanted.
func imagesWhere(all *dataset.Images, wanted func(row int) bool) *dataset.Images {
	some := *all
	some.Pixels, some.Labels = nil, nil
	for row, label := range all.Labels {
		if wanted(row) {
			some.Pixels, some.Labels = append(some.Pixels, all.Image(row)...), append(some.Labels, label)
		}
	}
	return &some
}

// fill trains every cell with every seed, a run to a core.
func (s *labelStudy) fill(ctx context.Context, cells []*labelCell, settings Settings) error {
	var mutex sync.Mutex
	step := settings.counter(len(cells) * s.repeats * s.recipe.Steps)
	onStep := func(int, int) {
		mutex.Lock()
		defer mutex.Unlock()
		step()
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, cell := range cells {
		cell.results, cell.tallies = make([]*run.Result, s.repeats), make([]tally, s.repeats)
		for i := range s.repeats {
			group.Go(func() error { return s.train(ctx, cell, i, settings.Seed+uint64(i), onStep) })
		}
	}
	return group.Wait()
}

func (s *labelStudy) train(ctx context.Context, cell *labelCell, repeat int, seed uint64, onStep func(int, int)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	images, recipe := s.corrupt(cell.fault, labelFaultShare, seed), s.recipe
	recipe.Seed = seed
	if !cell.selfPaced {
		recipe.Regularizer = "none"
	}
	result, err := run.Train(ctx, run.Settings{Images: images, HeldOut: s.heldOut, Recipe: recipe, Progress: onStep})
	if err != nil {
		return err
	}
	cell.results[repeat], cell.tallies[repeat] = result, countFlagged(result.Weights, images.Labels, s.clean.Labels)
	result.Losses, result.Weights = nil, nil // many repeats would hold much memory
	return nil
}

// curve returns the mean accuracy at each entry of the log, and its range over the seeds.
func (c *labelCell) curve() plots.Series {
	curve := plots.Series{Name: c.training()}
	for i, entry := range c.results[0].Log {
		var seeds []float64
		for _, result := range c.results {
			seeds = append(seeds, *result.Log[i].Accuracy)
		}
		curve.X, curve.Y = append(curve.X, float64(entry.Step)), append(curve.Y, stat.Mean(seeds, nil))
		curve.Low, curve.High = append(curve.Low, slices.Min(seeds)), append(curve.High, slices.Max(seeds))
	}
	return curve
}

// means returns the final accuracy, the F1 of the flagged rows and their share.
func (c *labelCell) means() (accuracy, f1, flagged float64) {
	n := float64(len(c.results))
	for i, result := range c.results {
		accuracy += *result.Accuracy / n
		f1 += c.tallies[i].F1() / n
		flagged += float64(result.Flagged) / float64(result.Samples) / n
	}
	return accuracy, f1, flagged
}

// report takes the cells in pairs, plain and then self-paced.
func (s *labelStudy) report(cells []*labelCell) (*Report, error) {
	summary := Table{Name: "label-noise", Header: []string{"labels", "training", "accuracy", "lowest", "highest", "flagged", "F1"}}
	curves := Table{Name: "label-noise-curves", Header: []string{"labels", "training", "step", "accuracy"}, Raw: true}
	metrics := map[string]float64{}
	decimal := func(x float64) string { return strconv.FormatFloat(x, 'f', 4, 64) }
	for _, cell := range cells {
		accuracy, f1, flagged := cell.means()
		curve, flaggedCell, f1Cell := cell.curve(), "", ""
		metrics[fmt.Sprintf("%s_%s_accuracy", cell.fault, strings.ReplaceAll(cell.training(), "-", "_"))] = accuracy
		if cell.selfPaced {
			flaggedCell = decimal(flagged)
		}
		if cell.selfPaced && cell.fault != cleanLabels {
			metrics[string(cell.fault)+"_f1"], f1Cell = f1, decimal(f1)
		}
		last := len(curve.X) - 1
		summary.Rows = append(summary.Rows, []string{
			cell.fault.title(), cell.training(), decimal(accuracy), decimal(curve.Low[last]), decimal(curve.High[last]), flaggedCell, f1Cell,
		})
		for i, step := range curve.X {
			curves.Rows = append(curves.Rows, []string{cell.fault.title(), cell.training(), output.Number(step), decimal(curve.Y[i])})
		}
	}
	metrics["clean_cost"] = metrics["clean_plain_accuracy"] - metrics["clean_self_paced_accuracy"]

	figure, err := labelFigure(cells)
	if err != nil {
		return nil, err
	}
	findings := []string{fmt.Sprintf("Held-out accuracy after %d steps on %d %s; seeds averaged: %d.", s.recipe.Steps, s.clean.Len(), s.source, s.repeats)}
	for _, fault := range []labelFault{flippedLabels, similarLabels} {
		key := string(fault)
		findings = append(findings, fmt.Sprintf("With %s, self-paced training reaches %.3f and plain training %.3f. The weights find the wrong labels with an F1 of %.3f.",
			fault.title(), metrics[key+"_self_paced_accuracy"], metrics[key+"_plain_accuracy"], metrics[key+"_f1"]))
	}
	findings = append(findings, fmt.Sprintf("On clean labels the weights cost %.2f points of accuracy.", 100*metrics["clean_cost"]))
	return &Report{Findings: findings, Metrics: metrics, Tables: []Table{summary, curves}, Figures: []Figure{{"label-noise", figure}}}, nil
}

// labelFigure draws a panel for each fault, all on one scale.
func labelFigure(cells []*labelCell) (*plot.Plot, error) {
	var panels []*plot.Plot
	low, high := 1.0, 0.0
	for pair := range slices.Chunk(cells, 2) {
		panel, err := plots.Curves([]plots.Series{pair[1].curve(), pair[0].curve()},
			plots.CurveSettings{Labels: plots.Labels{Title: pair[0].fault.title(), X: "step", Y: "held-out accuracy"}})
		if err != nil {
			return nil, err
		}
		panels, low, high = append(panels, panel), min(low, panel.Y.Min), max(high, panel.Y.Max)
	}
	for _, panel := range panels {
		panel.Y.Min, panel.Y.Max = low-0.01, high+0.01
	}
	return plots.Panels(0, panels...)
}
