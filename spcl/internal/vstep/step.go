package vstep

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
