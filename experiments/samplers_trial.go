package experiments

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/scenes"
	"github.com/go-spl/spl/dataset/scores"
	"github.com/go-spl/spl/dataset/splits"
	"github.com/go-spl/spl/metrics"
	"github.com/go-spl/spl/models/difficulty"
	"github.com/go-spl/spl/run"
	"github.com/go-spl/spl/spld"
)

// scoredData is a pair of splits, with the difficulty of each image.
type scoredData struct {
	splits.Pair
	// training is for the samplers to draw by, and heldOut to cut the thirds by.
	training, heldOut []float64
}

// readScored reads the usual splits of a data set. The file of scores, if there is
// one, must have the training images, and may have the held-out ones.
func readScored(ctx context.Context, dir, scoresPath string) (*scoredData, error) {
	pair, err := splits.Choice{Data: dir}.Open()
	if err != nil {
		return nil, err
	}
	if pair.HeldOut == nil || len(classesByCount(pair.HeldOut)) == 0 {
		return nil, fmt.Errorf("%s has no annotated val or test split to score on", dir)
	}
	if n := pair.HeldOut.Len(); n < 3 {
		return nil, fmt.Errorf("%s has %d held-out images, too few to cut into thirds", dir, n)
	}
	d := &scoredData{Pair: pair}
	if scoresPath != "" {
		if err := d.readScores(scoresPath); err != nil {
			return nil, err
		}
	}
	if d.training == nil {
		d.training, err = d.estimate(ctx, d.Training)
	}
	if d.heldOut == nil && err == nil {
		d.heldOut, err = d.estimate(ctx, d.HeldOut)
	}
	return d, err
}

func (d *scoredData) readScores(path string) error {
	file, err := scores.Read(path, scores.Options{})
	if err != nil {
		return err
	}
	if d.training, err = file.Align(d.Training); err != nil {
		return err
	}
	d.Notes = append(d.Notes, file.Notes...)
	// Where both splits count their images from 1, the training rows would fit both.
	if levels, err := file.Align(d.HeldOut); err == nil && len(file.IDs) >= d.Training.Len()+d.HeldOut.Len() {
		d.heldOut = levels
	} else {
		d.Notes = append(d.Notes, path+" does not score every held-out image, so the built-in estimator cuts the thirds")
	}
	return nil
}

func (d *scoredData) estimate(ctx context.Context, set *dataset.Set) ([]float64, error) {
	estimate, err := difficulty.Default().Score(ctx, set)
	if err != nil {
		return nil, err
	}
	d.Notes = append(d.Notes, estimate.Notes...)
	return estimate.Scores, nil
}

// classesByCount returns the names of the classes that have objects, the commonest first.
func classesByCount(set *dataset.Set) (names []string) {
	counts := map[string]int{}
	for class, n := range set.Counts() {
		name := set.Classes[class].Name
		if n > 0 && counts[name] == 0 {
			names = append(names, name)
		}
		counts[name] += n
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(counts[b], counts[a]) })
	return names
}

// runSettings returns those of a trial's run, but for its data.
func (s *samplerStudy) runSettings(t trial) run.Settings {
	settings := s.shared
	settings.Seed, settings.Out, settings.Resume = t.Seed, t.dir, t.dir != ""
	settings.Sampler, settings.Regularizer = diverseDraws, "none"
	if settings.Preset == "" {
		settings.Model = t.Case
	}
	switch t.Method {
	case uniformDraws, easyFirst, hardFirst, balancedDraws, repeatFactors:
		settings.Sampler = t.Method
	case pacedDraws:
		settings.Regularizer, settings.Priors = "hard", run.Priors{Region: true, Group: "classes", Norm: spld.Half}
	}
	for _, sweep := range sweeps {
		for _, value := range sweep.values {
			if t.Method == sweep.label(value) {
				sweep.set(&settings.Recipe, value)
			}
		}
	}
	return settings
}

func (s *samplerStudy) try(ctx context.Context, t trial) (found outcome, err error) {
	data := s.real
	if data == nil {
		recipe := s.scenes
		recipe.Seed = t.Seed
		training, heldOut, err := scenes.Generate(recipe)
		if err != nil {
			return found, err
		}
		// A scene's true level is taken for its difficulty.
		data = &scoredData{splits.Pair{Training: training.Set, HeldOut: heldOut.Set}, training.Difficulty, heldOut.Difficulty}
	}
	settings := s.runSettings(t)
	settings.Set, settings.HeldOutSet, settings.Scores = data.Training, data.HeldOut, data.training
	if t.Method == balancedDraws { // as it is used
		settings.Scores = nil
	}
	result, err := run.Train(ctx, settings)
	if err != nil {
		return found, err
	}
	return s.outcome(ctx, data, result)
}

// The measures of the samplers' comparison. They score masks where the model has
// them, and otherwise boxes.
var (
	overallAP = measure{name: "AP50"}
	// rareAP is the mean over the rarer half of the classes.
	rareAP      = measure{name: "rare AP50"}
	stricterAPs = []measure{{name: "AP", unplotted: true}, {name: "AP75", unplotted: true}}
	thirdAPs    = []measure{{name: "easy AP50", unplotted: true}, {name: "medium AP50", unplotted: true}, {name: "hard AP50", unplotted: true}}
)

// The other numbers of a trial. The first two go before a class's name.
const classAP, classDraws, flaggedShare, stepsTaken = "AP50 of ", "drawn of ", "share flagged", "steps"

func (s *samplerStudy) outcome(ctx context.Context, data *scoredData, result *run.Result) (outcome, error) {
	score := cmp.Or(result.Masks, result.Boxes)
	numbers := map[string]float64{
		overallAP.name: score.AP50, stricterAPs[0].name: score.AP, stricterAPs[1].name: score.AP75,
		flaggedShare: float64(result.Flagged) / float64(result.Samples), stepsTaken: float64(result.Steps),
	}
	var rare repeats
	for _, class := range score.Classes {
		name := data.HeldOut.Classes[class.Class].Name
		if numbers[classAP+name] = class.AP50; slices.Contains(s.rareClasses(), name) {
			rare = append(rare, class.AP50)
		}
	}
	if len(rare) > 0 {
		numbers[rareAP.name] = rare.mean()
	}
	for class, n := range result.Objects {
		numbers[classDraws+result.Classes[class]] += float64(n)
	}
	thirds, err := metrics.ByDifficulty(ctx, data.HeldOut, result.Detections, data.heldOut, metrics.Settings{Masks: result.Masks != nil})
	if err != nil {
		return outcome{}, err
	}
	for i, third := range []metrics.Third{thirds.Easy, thirds.Medium, thirds.Hard} {
		if len(third.Classes) > 0 {
			numbers[thirdAPs[i].name] = third.AP50
		}
	}
	return outcome{numbers, apCurve(result)}, nil
}

// apCurve returns a run's AP50 by step, which is of its masks if it has them.
func apCurve(result *run.Result) map[string]points {
	var curve points
	for _, entry := range result.Log {
		if ap := cmp.Or(entry.MaskAP50, entry.AP50); ap != nil {
			curve.add(float64(entry.Step), *ap)
		}
	}
	return map[string]points{overallAP.name: curve}
}

func (s *samplerStudy) rareClasses() []string { return s.classes[(len(s.classes)+1)/2:] }
