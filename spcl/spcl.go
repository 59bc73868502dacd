// Package spcl puts prior knowledge into self-paced weights: self-paced
// curriculum learning.
//
// Plain weights know only the losses, which say little while the model is poor.
// A [Prior] adds what you know beforehand:
//
//   - Costs say which samples to learn first. The weights must stay in the
//     curriculum region aᵀv ≤ c, whose budget c grows with the pace.
//   - An [Order] says that some samples never count for more than others.
//   - A [Graph] says which samples should have like weights, by the penalty μ·vᵀLv.
//
// [New] turns any mix of them, with any regularizer, into a weigher for package
// mm, package train or a loop of your own. Its v-step is the optimum of the
// whole problem, not one prior applied after another. Package spld adds diversity.
//
// Samples are known by their index, from 0.
package spcl

import (
	"cmp"
	"fmt"
	"math"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/spcl/internal/vstep"
)

// A Prior is what is known about the weights. The zero value knows nothing, and
// gives plain hard weights.
type Prior struct {
	// Regularizer is f. Nil means hard weights.
	Regularizer regularizer.Regularizer

	// Costs are the a of the region aᵀv ≤ c: not negative, and smaller for the
	// samples to learn earlier. See [CostsByScore] and [CostsByRank]. Nil means no region.
	Costs []float64
	// Budget is c. Nil means that it grows with the pace: where λ alone admits k
	// samples, it pays for the k cheapest. So it holds back only the samples that
	// the losses would admit out of turn.
	Budget *float64

	// Order constrains the weights. Nil means none.
	Order *Order

	// Graph joins the samples whose weights should be alike. Nil means none.
	Graph *Graph
	// Mu is the μ of the penalty μ·Σ Wᵢⱼ(vᵢ − vⱼ)² over the edges, in units of the
	// loss. Nil means that it follows the pace: twice the greatest admitted loss,
	// over the mean degree.
	Mu *float64
	// MaxSweeps limits the sweeps over the graph in one v-step. Past it the v-step
	// fails with an [mm.SweepError]. Zero means 100,000.
	MaxSweeps int
}

// New returns the v-step under the prior. It keeps none of the prior's slices,
// and is safe for concurrent use.
//
// Called directly, its Weigh and Objective settle whatever follows the pace from
// the losses that they are given. To hold one objective over several v-steps, as
// [mm.Solve] does, use the weigher that At returns.
func New(p Prior) (mm.Prior, error) {
	if err := p.validate(); err != nil {
		return nil, err
	}
	w := &vstep.Weigher{Regularizer: p.Regularizer, Budget: copyOf(p.Budget), Mu: copyOf(p.Mu), MaxSweeps: cmp.Or(p.MaxSweeps, 100_000)}
	if w.Regularizer == nil {
		w.Regularizer = regularizer.Hard{}
	}
	var err error
	var source string
	covers := func(what string, n int) {
		if n == 0 {
			err = fmt.Errorf("there are no %s", what)
		} else if source != "" && n != w.Samples {
			err = vstep.Mismatch(source, w.Samples, what, n)
		}
		source, w.Samples = what, n
	}
	if p.Costs != nil {
		covers("costs", len(p.Costs))
		w.Region = vstep.NewRegion(p.Costs)
	}
	if p.Order != nil {
		covers("samples in the order", p.Order.Len())
		w.Order = p.Order.order
	}
	if p.Graph != nil {
		covers("samples in the graph", p.Graph.Len())
		w.Graph = p.Graph.graph
	}
	if err != nil {
		return nil, err
	}
	return w, nil
}

func (p Prior) validate() error {
	for i, cost := range p.Costs {
		if !(cost >= 0 && cost <= largest) {
			return &SampleError{Index: i, Reason: fmt.Sprintf("has the cost %v; a cost must lie between 0 and %v", cost, largest)}
		}
	}
	switch {
	case p.Budget != nil && p.Costs == nil:
		return fmt.Errorf("the budget %v needs costs", *p.Budget)
	case p.Budget != nil && !(*p.Budget >= 0 && *p.Budget <= math.MaxFloat64):
		return fmt.Errorf("the budget is %v; it must be finite and not negative", *p.Budget)
	case p.Mu != nil && p.Graph == nil:
		return fmt.Errorf("the smoothness %v needs a graph", *p.Mu)
	case p.Mu != nil && !(*p.Mu >= 0 && *p.Mu <= math.MaxFloat64):
		return fmt.Errorf("the smoothness is %v; it must be finite and not negative", *p.Mu)
	case p.MaxSweeps < 0:
		return fmt.Errorf("the limit on sweeps is %d; it must be positive", p.MaxSweeps)
	}
	return nil
}

// largest bounds a cost or an edge's weight, so that their sums are finite.
const largest = 1e100

func copyOf(x *float64) *float64 {
	if x == nil {
		return nil
	}
	return new(*x)
}
