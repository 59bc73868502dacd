package spcl

import (
	"math"
	"slices"

	"github.com/go-spl/spl/internal/order"
	"github.com/go-spl/spl/spcl/internal/isotonic"
)

// An Edge joins two samples. In an order, From comes first.
type Edge struct{ From, To int }

// An Order is a partial order on the samples: one that comes before another has
// at least its weight. A sample with a large loss is then either carried in by
// the easy ones after it, or keeps them all out.
//
// [Chains], [Tiers] and [DAG] make one.
type Order struct{ order isotonic.Order }

// Len returns the number of samples.
func (o *Order) Len() int {
	if o.order == nil {
		return 0
	}
	return o.order.Len()
}

// Chains orders n samples along chains, each of which lists samples from first
// to last. A sample may be in one chain, or in none.
func Chains(n int, chains ...[]int) (*Order, error) {
	if err := checkSize(n); err != nil {
		return nil, err
	}
	tiers, listed := &isotonic.Tiers{Samples: n}, make([]bool, n)
	for _, chain := range chains {
		for k, i := range chain {
			if err := list(listed, i); err != nil {
				return nil, err
			}
			tiers.Members, tiers.Breaks = append(tiers.Members, i), append(tiers.Breaks, k == 0)
			tiers.Ends = append(tiers.Ends, len(tiers.Members))
		}
	}
	return &Order{tiers}, nil
}

// Tiers puts each sample before all those of a higher tier. The samples of one
// tier are in no order.
func Tiers(tiers []int) (*Order, error) {
	if err := checkSize(len(tiers)); err != nil {
		return nil, err
	}
	members, ends := order.Ascending(tiers), []int{}
	for k, i := range members {
		if k+1 == len(members) || tiers[members[k+1]] != tiers[i] {
			ends = append(ends, k+1)
		}
	}
	return &Order{&isotonic.Tiers{Samples: len(tiers), Members: members, Ends: ends}}, nil
}

// DAG orders n samples by any edges without a cycle. A cycle is a [CycleError].
func DAG(n int, edges []Edge) (*Order, error) {
	if err := checkEdges(n, edges); err != nil {
		return nil, err
	}
	pairs := make([][2]int, len(edges))
	for k, e := range edges {
		pairs[k] = [2]int{e.From, e.To}
	}
	dag, cycle := isotonic.NewDAG(n, pairs)
	if cycle != nil {
		return nil, &CycleError{cycle}
	}
	return &Order{dag}, nil
}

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
