package mospl

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/go-spl/spl/internal/order"
	"github.com/go-spl/spl/mm"
)

const (
	// borrowReach and offerReach are how many slots away a fit is borrowed and offered.
	borrowReach, offerReach = 1, 2
	// leastGain is the relative fall in loss for which a slot changes its fit.
	leastGain = 1e-9
)

// A candidate is one fit of the model.
type candidate struct {
	losses, parameters []float64
	// sums holds the objective at each slot's count.
	sums []float64
	// borrowed marks the slots that have refitted from it.
	borrowed []bool
}

// A search keeps a slot for each count, with the best fit for it so far.
type search struct {
	model  mm.Model
	counts []int
	slots  []*candidate
	fits   int
}

// begin deals the starts out to the slots, so that no one of them takes over before
// the others have been refitted.
func (s *search) begin(ctx context.Context, starts []mm.Start) error {
	if len(starts) == 0 {
		starts = []mm.Start{{}}
	}
	for i, start := range starts {
		first, err := s.start(ctx, start)
		if err != nil {
			return fmt.Errorf("trying the start at index %d: %w", i, err)
		}
		if start.Parameters == nil {
			s.fits++
		}
		for slot := i % len(s.slots); slot < len(s.slots); slot += len(starts) {
			s.offer(first, slot, 0)
		}
		if err := s.settle(ctx, first); err != nil {
			return err
		}
	}
	return nil
}

// settle follows a start down at the least count, where outliers have the least hold
// on it. How good a start is shows only at the end of that.
func (s *search) settle(ctx context.Context, c *candidate) error {
	const maxSteps = 100
	for range maxSteps {
		child, err := s.refit(ctx, c, 0)
		if err != nil || child.sums[0] >= (1-leastGain)*c.sums[0] {
			return err
		}
		c = child
		s.offer(c, 0, 0)
	}
	return nil
}

// refit fits the model to the samples that a lender finds easiest, as many as the
// slot admits.
func (s *search) refit(ctx context.Context, lender *candidate, slot int) (*candidate, error) {
	lender.borrowed[slot] = true
	if model, ok := s.model.(mm.Parametric); ok {
		model.SetParameters(lender.parameters) // for a fit that descends from where it is
	}
	weights, _ := easiest(lender.losses, s.counts[slot])
	return s.fit(ctx, weights)
}

// start has mm.Solve check and apply a start, and ends its search at the first v-step.
func (s *search) start(ctx context.Context, start mm.Start) (*candidate, error) {
	started := errors.New("started")
	settings := mm.Settings{Starts: []mm.Start{start}, Recorder: func(mm.Iteration) error { return started }}
	if _, err := mm.Solve(ctx, mm.Problem{Model: s.model, Pace: mm.Fixed{Lambda: math.MaxFloat64}}, settings); !errors.Is(err, started) {
		return nil, err
	}
	return s.snapshot()
}

// generation lets each slot refit from each fit around it that it has not yet tried.
func (s *search) generation(ctx context.Context) (improved bool, err error) {
	for slot := range s.slots {
		for _, lender := range slices.Clone(s.slots[max(0, slot-borrowReach):min(slot+borrowReach+1, len(s.slots))]) {
			if lender.borrowed[slot] {
				continue
			}
			child, err := s.refit(ctx, lender, slot)
			if err != nil {
				return false, err
			}
			improved = s.offer(child, slot, offerReach) || improved
		}
	}
	return improved, nil
}

// offer gives a fit to each slot within reach for which it is better.
func (s *search) offer(c *candidate, centre, reach int) (taken bool) {
	for slot := max(0, centre-reach); slot <= min(centre+reach, len(s.slots)-1); slot++ {
		if held := s.slots[slot]; held == nil || c.sums[slot] < (1-leastGain)*held.sums[slot] {
			s.slots[slot], taken = c, true
		}
	}
	return taken
}

func (s *search) fit(ctx context.Context, weights []float64) (*candidate, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.fits++
	if err := s.model.Fit(ctx, weights); err != nil {
		return nil, err
	}
	return s.snapshot()
}

// snapshot returns the model as it stands.
func (s *search) snapshot() (*candidate, error) {
	c := &candidate{losses: make([]float64, s.model.Len()), borrowed: make([]bool, len(s.slots))}
	s.model.Losses(c.losses)
	for i, loss := range c.losses {
		if !(loss >= 0 && loss <= math.MaxFloat64) {
			return nil, &mm.LossError{Index: i, Loss: loss}
		}
	}
	var sum float64
	if model, ok := s.model.(mm.Penalized); ok {
		sum = model.Penalty()
	}
	if model, ok := s.model.(mm.Parametric); ok {
		c.parameters = model.Parameters()
	}
	sorted, from := slices.Clone(c.losses), 0
	slices.Sort(sorted)
	for _, count := range s.counts {
		for _, loss := range sorted[from:count] {
			sum += loss
		}
		c.sums, from = append(c.sums, sum), count
	}
	if !(sum >= 0 && sum <= math.MaxFloat64) {
		return nil, fmt.Errorf("the losses and the penalty sum to %v; the sum must be finite and not negative", sum)
	}
	return c, nil
}

// front returns the slots that are not dominated.
func (s *search) front() (front []Point) {
	for slot, count := range slices.Backward(s.counts) {
		c := s.slots[slot]
		if len(front) > 0 && c.sums[slot] >= front[len(front)-1].Loss {
			continue
		}
		weights, lambda := easiest(c.losses, count)
		front = append(front, Point{
			Count: count, Admitted: float64(count) / float64(len(weights)), Loss: c.sums[slot],
			Lambda: lambda, Weights: weights, Parameters: slices.Clone(c.parameters),
		})
	}
	slices.Reverse(front)
	return front
}

// easiest is the hard v-step at the age that admits count samples. Ties at that age
// go to the earlier samples, so that the count is exact.
func easiest(losses []float64, count int) (weights []float64, lambda float64) {
	lambda = order.Quantile(losses, nil, float64(count)/float64(len(losses)))
	weights = make([]float64, len(losses))
	for i, loss := range losses {
		if loss < lambda {
			weights[i] = 1
			count--
		}
	}
	for i, loss := range losses {
		if loss == lambda && count > 0 {
			weights[i] = 1
			count--
		}
	}
	return weights, lambda
}
