package audit

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/online"
)

// Probabilities returns the findings in a set of classification images, the surest
// first, given a row of class probabilities for each image. It scores the labels by
// the noise model of [online.Review].
func Probabilities(set *dataset.Set, probabilities *mat.Dense) ([]Finding, error) {
	labels, err := labelsOf(set)
	if err != nil {
		return nil, err
	}
	if err := checkProbabilities(set, probabilities); err != nil {
		return nil, err
	}
	rows := make([][]float64, len(labels))
	for i := range rows {
		rows[i] = probabilities.RawRowView(i)
	}
	verdict, err := online.Review(rows, labels)
	if err != nil {
		return nil, err
	}
	return Labels(set, verdict.Wrong, verdict.Suggested)
}

func checkProbabilities(set *dataset.Set, probabilities *mat.Dense) error {
	if rows, columns := probabilities.Dims(); rows != set.Len() || columns != len(set.Classes) {
		return fmt.Errorf("there are %d rows of %d probabilities, but %s has %d images of %d classes", rows, columns, nameOf(set), set.Len(), len(set.Classes))
	}
	// This lets through probabilities that were rounded to two places.
	tolerance := min(0.5, 0.01+0.005*float64(len(set.Classes)))
	for i, e := range set.Examples {
		row := probabilities.RawRowView(i)
		if k := slices.IndexFunc(row, func(p float64) bool { return !isProbability(p) }); k >= 0 {
			return fmt.Errorf("image %s has the probability %v for the class %q; it must lie between 0 and 1, so apply a softmax to logits", e.ID, row[k], set.Classes[k].Name)
		}
		if sum := floats.Sum(row); math.Abs(sum-1) > tolerance {
			return fmt.Errorf("the probabilities of image %s add up to %.3g, and not to 1", e.ID, sum)
		}
	}
	return nil
}
