package vstep

import "github.com/go-spl/spl/regularizer"

// A step is one v-step in progress, with c, γ and μ settled.
type step struct {
	*Weigher
	response
	// scale is the greatest admitted loss: the unit for guesses and tolerances.
	scale float64

	// The sweeps of smoothness solve nearly the same problem again and again, so
	// each search starts from its last answer.
	price, stride float64   // the region's η, and how far it last moved
	sums          []float64 // each group's Σv

	shifted, other []float64 // room for the region's search
	group          []member  // room for one group
}

func newStep(w *Weigher, lambda float64) *step {
	return &step{Weigher: w, response: newResponse(w.Regularizer, lambda), scale: w.cutoff(lambda)}
}

func (s *step) solve(dst, losses []float64) error {
	s.withinBudget(dst, losses)
	if s.Graph == nil || *s.Mu == 0 {
		return nil
	}
	return s.smooth(dst, losses)
}

// stepped reports whether a weight jumps from 1 to 0 at λ.
func (s *step) stepped() bool { return s.stiffness == nil && s.hard() }

// unbudgeted solves the problem without the region and the smoothness.
func (s *step) unbudgeted(dst, losses []float64) {
	switch {
	case s.Groups != nil && *s.Gamma > 0:
		s.diversify(dst, losses)
	case s.Order != nil && s.stepped():
		s.Order.Below(dst, losses, s.lambda)
	case s.Order != nil:
		// Under an order, any one convex f has the weights of the isotonic fit.
		s.Order.Fit(dst, losses)
		s.weights(dst, dst)
	default:
		s.weights(dst, losses)
	}
}

// A response is the weight that one sample takes for a loss: the minimizer of
// v·loss + f(v) + stiffness·v²/2. The loss may be negative.
type response struct {
	f      regularizer.Regularizer
	lambda float64
	// If f is quadratic, it is curvature·v²/2 − reward·v.
	quadratic         bool
	curvature, reward float64
	// stiffness is by sample, and nil for none. With it comes a guess at each weight.
	stiffness, guess []float64
}

func newResponse(f regularizer.Regularizer, lambda float64) response {
	r := response{f: f, lambda: lambda}
	switch f.(type) {
	case regularizer.Hard, regularizer.Linear, regularizer.MCP, regularizer.SCAD:
		whole := f.Value(1, lambda)
		r.quadratic, r.curvature = true, 4*(whole-2*f.Value(0.5, lambda))
		r.reward = r.curvature/2 - whole
	}
	return r
}

func (r *response) weight(i int, loss float64) float64 {
	switch {
	case r.stiffness == nil:
		return r.f.Weight(loss, r.lambda)
	case r.quadratic:
		return clip((r.reward - loss) / (r.curvature + r.stiffness[i]))
	}
	// The stiffness acts as a further loss, in proportion to the weight.
	surplus := func(v float64) float64 { return r.f.Weight(loss+r.stiffness[i]*v, r.lambda) - v }
	root, _, _ := fixedPoint(surplus, clip(r.guess[i]), epsilon)
	return clip(root.x)
}

func (r *response) weights(dst, losses []float64) {
	for i, loss := range losses {
		dst[i] = r.weight(i, loss)
	}
}

func clip(v float64) float64 { return max(0, min(1, v)) }
