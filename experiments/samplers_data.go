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
	"github.com/go-spl/spl/models/difficulty"
)

// scoredData is a pair of splits, with the difficulty of each image.
type scoredData struct {
	splits.Pair
	// training is for the samplers to draw by, and heldOut to cut the thirds by.
	training, heldOut []float64
}

// generateScored takes a scene's true level for its difficulty.
func generateScored(settings scenes.Settings, seed uint64) (*scoredData, error) {
	settings.Seed = seed
	training, heldOut, err := scenes.Generate(settings)
	if err != nil {
		return nil, err
	}
	return &scoredData{splits.Pair{Training: training.Set, HeldOut: heldOut.Set}, training.Difficulty, heldOut.Difficulty}, nil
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
