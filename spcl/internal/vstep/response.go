package vstep

import "github.com/go-spl/spl/regularizer"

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
