package vstep

import (
	"fmt"
	"math"
	"slices"

	"github.com/go-spl/spl/mm"
)

const (
	// sweepTolerance bounds a weight's last move, and the force left on it in
	// units of the loss.
	sweepTolerance = 1e-9
	// stiffest is how many times the losses' size a sample's stiffness may be,
	// before rounding hides the losses.
	stiffest = 1e12
	// loosest is the stiffness, in cutoffs, of a sample without an edge.
	loosest = 1e-3
	// reviewEvery is the least number of sweeps between two choices of a part.
	reviewEvery = 24
)

// smooth adds the smoothness, from the weights in dst, by accelerated proximal
// gradient steps. Each sweep replaces μ·vᵀLv with a separable quadratic that lies
// above it and touches it at a point ahead of the weights. That leaves the
// problem without smoothness, which the other priors solve exactly, and makes it
// strictly convex even for hard weights.
//
// Sweeping one weight at a time would be simpler. But it takes the square of
// this many sweeps along a path, and stalls against a budget or an order.
func (s *step) smooth(dst, losses []float64) error {
	stiffness, err := s.stiffnesses(losses)
	if err != nil {
		return err
	}
	if s.separable() && s.quadratic {
		s.solveSequence(dst, losses)
	}
	w := &sweeper{step: s, losses: losses, now: dst, ahead: slices.Clone(dst), before: slices.Clone(dst), shifted: make([]float64, len(dst))}
	s.stiffness, s.guess = stiffness, w.ahead
	whole := s.Graph.whole()
	part, review := whole, reviewEvery
	run := 0.0 // sweeps since the momentum was last dropped
	for sweep := 1; ; sweep++ {
		entire := len(part.samples) == len(dst)
		w.sweep(part)
		settled, overshot := w.judge(part)
		swept := part
		switch {
		case settled && entire:
			return nil
		case sweep >= s.MaxSweeps:
			return sweepError(sweep, dst, w.ahead)
		case !entire && (settled || sweep >= review):
			part = whole
		case sweep >= review && s.separable():
			part, review = w.restless(), sweep+max(reviewEvery, sweep/4)
		}
		if overshot {
			run = 0
		}
		w.advance(swept, part, run/(run+3))
		run++
	}
}

// separable reports whether only the graph ties the weights together.
func (s *step) separable() bool { return s.Region == nil && s.Order == nil && s.Groups == nil }

// stiffnesses returns the curvatures of the separable quadratic. L is at most
// twice its diagonal, and an order needs one curvature for all.
func (s *step) stiffnesses(losses []float64) ([]float64, error) {
	size := max(s.scale, slices.Max(losses))
	if s.Groups != nil {
		size = max(size, *s.Gamma)
	}
	most := 4 * *s.Mu * slices.Max(s.Graph.degrees)
	if size > 0 && !(most/stiffest <= size) || math.IsInf(most, 1) {
		return nil, fmt.Errorf("the smoothness %v is so large that rounding would hide losses of up to %v; lower it", *s.Mu, size)
	}
	least := max(loosest*s.scale, 1e-9*most, 1e-300)
	if s.Order != nil {
		least = max(least, most)
	}
	stiffness := make([]float64, len(losses))
	for i, degree := range s.Graph.degrees {
		stiffness[i] = max(least, 4**s.Mu*degree)
	}
	return stiffness, nil
}

// A sweeper holds the weights now, before the last sweep, and ahead by their momentum.
type sweeper struct {
	*step
	losses, shifted    []float64
	now, before, ahead []float64
}

// sweep solves the problem whose quadratic touches the smoothness ahead. That
// shifts each loss by the quadratic's slope at a weight of 0.
func (w *sweeper) sweep(p part) {
	shifted, ahead, mu := w.shifted, w.ahead, *w.Mu
	for _, i := range p.samples {
		shifted[i] = w.losses[i] - w.stiffness[i]*ahead[i]
	}
	for _, link := range p.links {
		pull := 2 * mu * link.Weight * (ahead[link.From] - ahead[link.To])
		shifted[link.From] += pull
		shifted[link.To] -= pull
	}
	if !w.separable() {
		w.withinBudget(w.now, shifted)
		return
	}
	for _, i := range p.samples {
		w.now[i] = w.weight(int(i), shifted[i])
	}
}

// judge reports whether the sweep ended where it began, and whether it went
// against the momentum.
func (w *sweeper) judge(p part) (settled, overshot bool) {
	settled = true
	var against float64
	for _, i := range p.samples {
		against += w.stiffness[i] * (w.ahead[i] - w.now[i]) * (w.now[i] - w.before[i])
		settled = settled && w.rests(i)
	}
	return settled, against > 0
}

func (w *sweeper) rests(i int32) bool {
	move := math.Abs(w.ahead[i]-w.now[i]) - 16*epsilon
	return move <= sweepTolerance && move*w.stiffness[i] <= sweepTolerance*(w.scale+w.losses[i])
}

// advance looks ahead from the part just swept. Weights that the next sweep
// leaves out lose their momentum.
func (w *sweeper) advance(swept, next part, momentum float64) {
	moving := swept
	if len(next.samples) < len(swept.samples) {
		moving = next
		copy(w.ahead, w.now)
	}
	for _, i := range moving.samples {
		w.ahead[i] = w.now[i] + momentum*(w.now[i]-w.before[i])
	}
	for _, i := range swept.samples {
		w.before[i] = w.now[i]
	}
}

func sweepError(sweeps int, now, ahead []float64) error {
	err := &mm.SweepError{Sweeps: sweeps}
	for i, v := range now {
		if change := math.Abs(v - ahead[i]); change > err.Change {
			err.Index, err.Change = i, change
		}
	}
	return err
}
