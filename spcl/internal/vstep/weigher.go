// Package vstep solves the v-step under priors:
//
//	minimize Σ vᵢlᵢ + f(vᵢ) − γ·diversity(v) + μ·vᵀLv
//	over v in [0, 1]ⁿ that keep an order and have aᵀv ≤ c.
//
// Each prior reduces its problem to problems without it, on shifted losses. From
// the outside in: smoothness (smooth.go), the region (region.go), then an order
// or diversity (diversity.go), and last one sample alone (step.go).
// Packages spcl and spld check the input, and which priors may be combined.
package vstep

import (
	"fmt"
	"math"

	"github.com/go-spl/spl/internal/search"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/spcl/internal/isotonic"
)

// A Weigher is an [mm.Prior]. It is never changed once made, so it is safe for
// concurrent use. A prior that is nil is absent.
type Weigher struct {
	Regularizer regularizer.Regularizer
	// Samples is their number, or 0 if there is no prior to say.
	Samples int

	Region *Region
	Order  isotonic.Order
	Groups *Groups
	Graph  *Graph

	// Budget, Gamma and Mu are c, γ and μ. One that is nil follows the pace.
	Budget, Gamma, Mu *float64
	MaxSweeps         int
}

// Age implements [mm.Weigher].
func (w *Weigher) Age(loss float64) (float64, error) { return regularizer.Age(w.Regularizer, loss) }

// Strengths returns γ, c and μ, for the command to print. At has settled those
// that follow the pace.
func (w *Weigher) Strengths() (gamma, budget, mu *float64) { return w.Gamma, w.Budget, w.Mu }

// neighbourPull sets the default μ: times the mean degree, it is this many
// cutoffs. Under hard weights, a sample of no loss among rejected neighbours
// then has the weight ¼, and one at the end of an admitted stretch has ¾.
const neighbourPull = 2

// At implements [mm.Prior]. The weigher that it returns is a *Weigher.
func (w *Weigher) At(s mm.Stage) (_ mm.Weigher, lambda float64, err error) {
	if err := w.check(s); err != nil {
		return nil, 0, err
	}
	fixed, lambda := new(*w), s.Lambda
	cutoff := w.cutoff(lambda)
	if w.Region != nil && w.Budget == nil {
		room := s.Room * float64(w.Samples)
		if s.Room == 0 {
			room = float64(countUpTo(s.Losses, cutoff))
		}
		fixed.Budget = new(w.Region.cheapest(room))
	}
	if w.Graph != nil && w.Mu == nil {
		fixed.Mu = new(neighbourPull * cutoff / w.Graph.meanDegree)
	}
	if w.Groups != nil && w.Gamma == nil {
		lowered, gamma := w.Groups.balance(s.Losses, cutoff)
		fixed.Gamma = &gamma
		if lowered < cutoff {
			lambda, err = w.Age(lowered)
		}
	}
	return fixed, lambda, err
}

func (w *Weigher) check(s mm.Stage) error {
	if n := len(s.Losses); w.Samples != 0 && n != w.Samples {
		return Mismatch("losses", n, "samples in the prior", w.Samples)
	}
	if !(s.Room >= 0 && s.Room <= 1) {
		return fmt.Errorf("the budget's room is %v; it must be a share from 0 to 1", s.Room)
	}
	for i, loss := range s.Losses {
		if !(loss >= 0 && loss <= math.MaxFloat64) {
			return &mm.LossError{Index: i, Loss: loss}
		}
	}
	if s.Lambda == 0 && w.hard() && w.Gamma != nil { // diversity alone admits samples
		return nil
	}
	return regularizer.Validate(w.Regularizer, s.Lambda)
}

// Mismatch returns the error for two lists that should have an entry for each sample.
func Mismatch(these string, n int, those string, m int) error {
	return fmt.Errorf("there are %d %s but %d %s, so the sample at index %d is in only one of them", n, these, m, those, min(n, m))
}

func (w *Weigher) hard() bool { return w.Regularizer == regularizer.Hard{} }

// cutoff returns the greatest loss that the regularizer admits at this age.
func (w *Weigher) cutoff(lambda float64) float64 {
	rejects := func(loss float64) bool { return w.Regularizer.Weight(loss, lambda) < regularizer.Admitted }
	return math.Nextafter(search.Least(0, math.MaxFloat64, rejects), 0)
}

func countUpTo(losses []float64, cutoff float64) (n int) {
	for _, loss := range losses {
		if loss <= cutoff {
			n++
		}
	}
	return n
}

// Weigh implements [mm.Weigher].
func (w *Weigher) Weigh(dst, losses []float64, lambda float64) error {
	if len(dst) != len(losses) {
		return Mismatch("losses", len(losses), "weights", len(dst))
	}
	fixed, lambda, err := w.At(mm.Stage{Losses: losses, Lambda: lambda})
	if err != nil {
		return err
	}
	return newStep(fixed.(*Weigher), lambda).solve(dst, losses)
}

// Objective implements [mm.Weigher], for any weights. It is NaN for input that
// Weigh refuses.
func (w *Weigher) Objective(weights, losses []float64, lambda float64) float64 {
	fixed, lambda, err := w.At(mm.Stage{Losses: losses, Lambda: lambda})
	if err != nil || len(weights) != len(losses) {
		return math.NaN()
	}
	w = fixed.(*Weigher)
	sum, whole := 0.0, w.Regularizer.Value(1, lambda)
	for i, v := range weights {
		// The floor keeps a formula such as v·ln v from turning NaN at a weight of 0.
		sum += v*losses[i] + (w.Regularizer.Value(max(v, 1e-300), lambda) - whole)
	}
	if w.Groups != nil {
		sum -= *w.Gamma * w.Groups.norm(weights)
	}
	if w.Graph != nil {
		sum += *w.Mu * w.Graph.roughness(weights)
	}
	return sum
}
