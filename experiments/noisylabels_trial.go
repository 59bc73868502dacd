package experiments

import (
	"context"
	"slices"
	"strconv"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/run"
)

// A verdict is what a method makes of some labels. All but the accuracy may be nil.
type verdict struct {
	accuracy float64         // on the held-out images
	perClass map[int]float64 // the same for each of their labels
	// weights are under one half for the rows that it leaves out, and findings for those that it reports.
	weights, findings []float64
	wrongShare        *float64
}

func (s noiseStudy) try(ctx context.Context, t trial) (outcome, error) {
	s.recipe.Seed = t.Seed
	images := s.labelled(t.Case, t.Seed)
	v, err := s.apply(ctx, t.Method, images)
	numbers := map[string]float64{"accuracy": v.accuracy}
	if err != nil || v.weights == nil {
		return outcome{Numbers: numbers}, err
	}
	tally, rows := countFlagged(v.weights, images.Labels, s.clean.Labels), float64(images.Len())
	numbers["share flagged"], numbers["share wrong"] = float64(tally.Flagged)/rows, float64(tally.Wrong)/rows
	if v.wrongShare != nil {
		numbers[estimatedShare] = *v.wrongShare
	}
	if tally.Wrong > 0 {
		numbers["recall"], numbers["F1"] = float64(tally.Both)/float64(tally.Wrong), tally.F1()
		numbers[findingsF1] = countFlagged(v.findings, images.Labels, s.clean.Labels).F1()
	}
	if tally.Wrong > 0 && tally.Flagged > 0 {
		numbers["precision"] = float64(tally.Both) / float64(tally.Flagged)
	}
	return outcome{Numbers: numbers}, nil
}

func (s noiseStudy) apply(ctx context.Context, method string, images *dataset.Images) (v verdict, err error) {
	settings := run.Settings{Recipe: s.recipe}
	switch method {
	case earlyStopping:
		v.accuracy, err = s.stopEarly(ctx, images)
		return v, err
	case shortRun:
		v.accuracy, err = s.chooseLength(ctx, images)
		return v, err
	case cleanlab:
		if s.features != nil {
			return s.cleanlabOnFeatures(ctx, images)
		}
		v.accuracy, v.weights, err = s.cleanlab(ctx, images)
		v.findings = v.weights
		return v, err
	case labelOracle:
		return s.train(ctx, s.plainly(), images, func(row int) bool { return images.Labels[row] == s.clean.Labels[row] })
	case unweighted:
		settings = s.plainly()
	case weighted:
	case pairCutoffs:
		settings.Pace = "pairs"
	case oneCutoff:
		settings.Pace = "cutoff"
	case withSPLD:
		settings.Priors.Group = "classes"
	case withSPCL:
		settings.Priors.Region, settings.Scores = true, distancesFromMeans(images)
	default:
		settings.Regularizer = method
	}
	return s.train(ctx, settings, images, everyRow)
}

func everyRow(int) bool { return true }

func (s noiseStudy) plainly() run.Settings {
	s.recipe.Regularizer = "none"
	return run.Settings{Recipe: s.recipe}
}

// train makes a run on the wanted rows.
func (s noiseStudy) train(ctx context.Context, settings run.Settings, images *dataset.Images, wanted func(row int) bool) (v verdict, err error) {
	settings.Images, settings.HeldOut = imagesWhere(images, wanted), s.heldOut
	settings.Pretrained, settings.Device, settings.GPU, settings.Validations = s.pretrained, s.device, s.gpu, 1
	if settings.Features, err = s.featuresWhere(images.Len(), wanted); err != nil {
		return v, err
	}
	result, err := run.Train(ctx, settings)
	if err != nil {
		return v, err
	}
	v.perClass = map[int]float64{}
	for class, name := range result.Classes {
		if accuracy, ok := result.PerClass[name]; ok {
			v.perClass[class] = accuracy
		}
	}
	if v.accuracy = *result.Accuracy; settings.Regularizer == "none" {
		return v, nil
	}
	v.weights, v.findings, v.wrongShare = result.Weights, slices.Repeat([]float64{1}, result.Samples), result.WrongShare
	for _, finding := range result.Findings {
		row, err := strconv.Atoi(finding.ID) // which counts from 1
		if err != nil {
			return v, err
		}
		v.findings[row-1] = 1 - finding.Score
	}
	return v, nil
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
