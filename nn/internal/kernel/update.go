package kernel

import "math"

// The updates round every product, as float32(x*y) makes Go do, so that the
// assembly and the portable loop agree to the bit.

// SGD holds the factors of one step of gradient descent with momentum.
type SGD struct{ Rate, Momentum, Decay float32 }

// Update moves param and its velocity one step against grad.
func (s SGD) Update(param, grad, velocity []float32) {
	grad, velocity = grad[:len(param)], velocity[:len(param)]
	done := vectorPart(len(param))
	if done > 0 {
		sgdVector(&param[0], &grad[0], &velocity[0], done, tiny, s.Rate, s.Momentum, s.Decay)
	}
	for i := done; i < len(param); i++ {
		g := grad[i] + float32(s.Decay*param[i])
		velocity[i] = flush(float32(s.Momentum*velocity[i])+g, tiny)
		param[i] = flush(param[i]-float32(s.Rate*velocity[i]), tiny)
	}
}

// Adam holds the factors of one step of AdamW.
type Adam struct {
	Beta1, Gain1  float32 // the mean keeps Beta1 of itself and gains Gain1 of the gradient
	Beta2, Gain2  float32 // the same for the mean square
	Rate, Epsilon float32 // with the bias corrections folded in
	Keep          float32 // the share of a parameter that weight decay leaves
}

// Update moves param, and the running mean and mean square of its gradient, one step.
func (a Adam) Update(param, grad, mean, square []float32) {
	grad, mean, square = grad[:len(param)], mean[:len(param)], square[:len(param)]
	done := vectorPart(len(param))
	if done > 0 {
		adamVector(&param[0], &grad[0], &mean[0], &square[0], done, tiny, a.Beta1, a.Gain1, a.Beta2, a.Gain2, a.Rate, a.Epsilon, a.Keep)
	}
	for i := done; i < len(param); i++ {
		g := grad[i]
		mean[i] = flush(float32(a.Beta1*mean[i])+float32(a.Gain1*g), tiny)
		square[i] = flush(float32(a.Beta2*square[i])+float32(float32(a.Gain2*g)*g), tiny)
		root := float32(math.Sqrt(float64(square[i])))
		param[i] = flush(float32(a.Keep*param[i])-float32(a.Rate*mean[i])/(root+a.Epsilon), tiny)
	}
}
