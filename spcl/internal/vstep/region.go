package vstep

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/go-spl/spl/internal/order"
)

// A Region is the costs a of the constraint aᵀv ≤ c.
type Region struct {
	costs []float64
	// cumulative[k] is the cost of the k cheapest samples.
	cumulative []float64
}

// NewRegion copies the costs, which must not be negative.
func NewRegion(costs []float64) *Region {
	cumulative := append([]float64{0}, costs...)
	slices.Sort(cumulative)
	return &Region{slices.Clone(costs), floats.CumSum(cumulative, cumulative)}
}

// cheapest returns the cost of so many of the cheapest samples, rounded up.
func (r *Region) cheapest(samples float64) float64 {
	return r.cumulative[int(math.Ceil(samples*(1-rounding)))]
}

func (r *Region) total() float64 { return r.cumulative[len(r.costs)] }

// rounding is the relative error allowed in a sum over the samples.
const rounding = 1e-13

// withinBudget solves the problem without the smoothness. A price η on the costs
// turns the losses into l + ηa, and the spending falls as η rises.
func (s *step) withinBudget(dst, losses []float64) {
	switch {
	case s.Region == nil || *s.Budget >= s.Region.total():
		s.unbudgeted(dst, losses)
	case s.stepped() && s.Order == nil && s.Groups == nil:
		s.knapsack(dst, losses)
	default:
		s.findPrice(dst, losses)
	}
}

func (s *step) findPrice(dst, losses []float64) {
	costs := s.Region.costs
	if s.shifted == nil {
		s.shifted, s.stride = make([]float64, len(costs)), s.scale/s.Region.total()*float64(len(costs))
		s.guessPrice(losses)
	}
	overspent := func(price float64) float64 {
		floats.AddScaledTo(s.shifted, losses, price, costs)
		s.unbudgeted(dst, s.shifted)
		return floats.Dot(costs, dst) - *s.Budget
	}
	within := tolerance{absolute: rounding * *s.Budget}
	last, other, crossed := s.bracketPrice(overspent, within)
	if crossed {
		last, other, crossed = narrow(overspent, last, other, within)
	}
	if last.x != s.price {
		s.price, s.stride = last.x, max(2*math.Abs(last.x-s.price), rounding*last.x)
	}
	if !crossed {
		return
	}
	s.other = append(s.other[:0], dst...)
	overspent(other.x)
	for i, v := range s.other {
		dst[i] = across(last, other, v, dst[i])
	}
}

// guessPrice starts the search on many samples from the price for a few of them,
// which halves the passes over them all.
func (s *step) guessPrice(losses []float64) {
	const every, least = 61, 10_000
	if len(losses) < least || s.Order != nil || s.Groups != nil || s.Graph != nil {
		return
	}
	var few, costs []float64
	for i := 0; i < len(losses); i += every {
		few, costs = append(few, losses[i]), append(costs, s.Region.costs[i])
	}
	region := NewRegion(costs)
	trial := newStep(&Weigher{Regularizer: s.f, Region: region, Budget: new(*s.Budget / s.Region.total() * region.total())}, s.lambda)
	trial.withinBudget(make([]float64, len(few)), few)
	if trial.price > 0 {
		s.price, s.stride = trial.price, trial.price/8
	}
}

// bracketPrice walks from the last price, in ever longer strides, until the
// spending crosses the budget. It stops short if it meets the budget, or if a
// price of 0 keeps within it.
func (s *step) bracketPrice(overspent func(float64) float64, within tolerance) (last, other point, crossed bool) {
	// Weights that never reach 0 cannot meet a budget of 0, but at this price they
	// are as good as 0.
	dearest := 1e290 / max(1, s.Region.total())
	last = point{s.price, overspent(s.price)}
	for stride, growth := max(s.stride, 1e-300), 2.0; !within.met(last); stride, growth = stride*growth, growth*2 {
		price := max(0, min(dearest, last.x+math.Copysign(stride, last.y)))
		if price == last.x && (price == 0 || price == dearest) {
			break
		}
		last, other = point{price, overspent(price)}, last
		if (last.y > 0) != (other.y > 0) {
			return last, other, true
		}
	}
	return last, other, false
}

// knapsack is the region for hard weights alone: it buys the samples with the
// most gain for their cost, and part of one more. Ties go to the lower index.
func (s *step) knapsack(dst, losses []float64) {
	costs, left := s.Region.costs, *s.Budget
	s.weights(dst, losses)
	wanted := floats.Dot(costs, dst)
	if wanted <= left*(1+rounding) {
		return
	}
	ranks := make([]float64, len(losses)) // the less the better
	for i, loss := range losses {
		dst[i] *= costs[i]
		ranks[i] = (loss - s.lambda) / costs[i]
	}
	marginal := order.Quantile(ranks, dst, left/wanted)
	for i, cost := range dst {
		if ranks[i] < marginal {
			left -= cost
		}
	}
	for i, cost := range costs {
		switch {
		case losses[i] > s.lambda || ranks[i] > marginal:
			dst[i] = 0
		case cost == 0 || ranks[i] < marginal:
			dst[i] = 1
		default:
			dst[i] = clip(left / cost)
			left -= cost
		}
	}
}
