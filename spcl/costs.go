package spcl

import (
	"math"
	"slices"

	"github.com/go-spl/spl/internal/order"
)

// CostsByRank returns the costs for a ranking, which lists every sample once,
// the first to learn first. They rise evenly between 0 and 1.
func CostsByRank(ranking []int) ([]float64, error) {
	costs, listed := make([]float64, len(ranking)), make([]bool, len(ranking))
	for rank, i := range ranking {
		if err := list(listed, i); err != nil {
			return nil, err
		}
		costs[i] = (float64(rank) + 0.5) / float64(len(ranking))
	}
	return costs, nil
}

// CostsByScore returns the costs for difficulty scores, low for the samples to
// learn first. Only the scores' order matters, so their units and tails do not.
// Equal scores share the mean of their costs.
func CostsByScore(scores []float64) ([]float64, error) {
	if i := slices.IndexFunc(scores, math.IsNaN); i >= 0 {
		return nil, &SampleError{i, "has the score NaN"}
	}
	costs := order.Ranks(scores)
	for i, rank := range costs {
		costs[i] = (rank + 0.5) / float64(len(scores))
	}
	return costs, nil
}
