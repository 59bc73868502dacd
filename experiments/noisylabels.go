package experiments

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/run"
)

// The methods, besides the regularizers.
const (
	oneCutoff, withSPLD, withSPCL = "one cutoff", "SPLD", "SPCL"
	earlyStopping, shortRun       = "early stopping", "short run"
	cleanlab, labelOracle         = "cleanlab", "oracle"
)

const (
	gapClosed = "gap closed"
	// leastGap is the least gain of the oracle over plain training that is worth dividing by.
	leastGap = 0.01
)

// A noiseStudy trains one perceptron by many methods on wrong labels. None but the
// oracle is told which they are, or how many.
type noiseStudy struct {
	noisyData
	device string
}

func noisyLabels(ctx context.Context, settings Settings) (*Report, error) {
	data, err := openNoisyData(settings.Data)
	if err != nil {
		return nil, err
	}
	study := noiseStudy{data, settings.Device}
	study.recipe.Steps = cmp.Or(settings.Steps, data.recipe.Steps)
	methods := slices.Concat(
		[]string{unweighted, weighted, oneCutoff},
		slices.DeleteFunc(regularizer.Names(), func(name string) bool { return name == "hard" }), // the default
		[]string{withSPLD, withSPCL, earlyStopping, shortRun, labelOracle})
	if len(settings.Methods) > 0 { // it needs Python, so it must be asked for
		methods = append(methods, cleanlab)
	}
	accuracy, f1 := measure{name: "accuracy"}, measure{name: "F1"}
	c := comparison{
		name: "noisy-labels", cases: data.cases, methods: methods, baseline: weighted, repeats: 3,
		measures:  []measure{accuracy, {name: gapClosed, unplotted: true}, {name: "precision", unplotted: true}, {name: "recall", unplotted: true}, f1},
		contrasts: []contrast{{accuracy, weighted, []string{unweighted, earlyStopping, cleanlab}}, {f1, weighted, []string{cleanlab}}},
		try:       study.try,
	}
	r, err := c.run(ctx, settings)
	if err != nil {
		return nil, err
	}
	for _, name := range r.cases {
		addGapClosed(r, name)
	}
	return r.report(fmt.Sprintf("A perceptron, trained for %d steps on %d %s.", study.recipe.Steps, data.clean.Len(), data.source))
}

// addGapClosed gives each trial of a case its gain over plain training, as a share
// of the oracle's mean gain. One seed's gap is too unsteady to divide by.
func addGapClosed(r *results, caseName string) {
	gaps := r.differences(caseName, labelOracle, unweighted, "accuracy")
	if len(gaps) == 0 || gaps.mean() < leastGap {
		return
	}
	for key, found := range r.outcomes {
		if key.Case == caseName && key.Method != unweighted && key.Method != labelOracle {
			plain := r.outcomes[trialKey{caseName, unweighted, key.Seed}]
			found.Numbers[gapClosed] = (found.Numbers["accuracy"] - plain.Numbers["accuracy"]) / gaps.mean()
		}
	}
}

func (s noiseStudy) try(ctx context.Context, t trial) (outcome, error) {
	s.recipe.Seed = t.Seed
	images := s.labelled(t.Case, t.Seed)
	accuracy, weights, err := s.apply(ctx, t.Method, images)
	if err != nil {
		return outcome{}, err
	}
	numbers := map[string]float64{"accuracy": accuracy}
	if weights == nil {
		return outcome{Numbers: numbers}, nil
	}
	tally := countFlagged(weights, images.Labels, s.clean.Labels)
	numbers["share flagged"], numbers["share wrong"] = float64(tally.Flagged)/float64(len(weights)), float64(tally.Wrong)/float64(len(weights))
	if tally.Wrong > 0 {
		numbers["recall"], numbers["F1"] = float64(tally.Both)/float64(tally.Wrong), tally.F1()
	}
	if tally.Wrong > 0 && tally.Flagged > 0 {
		numbers["precision"] = float64(tally.Both) / float64(tally.Flagged)
	}
	return outcome{Numbers: numbers}, nil
}

// apply returns a method's held-out accuracy, and its weights if it flags rows.
func (s noiseStudy) apply(ctx context.Context, method string, images *dataset.Images) (accuracy float64, weights []float64, err error) {
	settings := run.Settings{Images: images, HeldOut: s.heldOut, Recipe: s.recipe, Device: s.device}
	switch settings.Validations = 1; method {
	case earlyStopping:
		accuracy, err = s.stopEarly(ctx, images)
		return accuracy, nil, err
	case shortRun:
		accuracy, err = s.chooseLength(ctx, images)
		return accuracy, nil, err
	case cleanlab:
		return s.cleanlab(ctx, images)
	case labelOracle:
		settings.Images = imagesWhere(images, func(row int) bool { return images.Labels[row] == s.clean.Labels[row] })
		settings.Regularizer = "none"
	case unweighted:
		settings.Regularizer = "none"
	case weighted:
	case oneCutoff:
		settings.Pace = "cutoff"
	case withSPLD:
		settings.Priors.Group = "classes"
	case withSPCL:
		settings.Priors.Region, settings.Scores = true, distancesFromMeans(images)
	default:
		settings.Regularizer = method
	}
	result, err := run.Train(ctx, settings)
	if err != nil {
		return 0, nil, err
	}
	if settings.Regularizer == "none" {
		return *result.Accuracy, nil, nil
	}
	return *result.Accuracy, result.Weights, nil
}

// distancesFromMeans is a curriculum that needs no training: each image's squared
// distance from the mean image of its label.
func distancesFromMeans(images *dataset.Images) []float64 {
	size := len(images.Image(0))
	sums, counts := make([]float64, images.Classes*size), make([]float64, images.Classes)
	for row, label := range images.Labels {
		counts[label]++
		for j, pixel := range images.Image(row) {
			sums[label*size+j] += float64(pixel)
		}
	}
	distances := make([]float64, images.Len())
	for row, label := range images.Labels {
		for j, pixel := range images.Image(row) {
			d := float64(pixel) - sums[label*size+j]/counts[label]
			distances[row] += d * d
		}
	}
	return distances
}
