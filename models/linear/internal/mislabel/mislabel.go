// Package mislabel is the self-paced problem of labels that are sometimes drawn
// at random.
//
// Suppose that a share ε of the labels is drawn evenly from the k classes, and
// the rest from a model. A label to which the model gives the probability p then
// has the likelihood (1−ε)·p + ε/k. As a function of the cross-entropy −ln p,
// minus its logarithm is a latent loss, up to a constant and a factor, with the age
//
//	λ = k(1−ε)/ε.
//
// So the data can choose the age. Where classes merely overlap, the likelihood
// is greatest at ε = 0, and every weight is 1.
package mislabel

import (
	"math"

	"github.com/go-spl/spl/mm"
)

const (
	firstRate = 0.3 // high, as a plain fit hides wrong labels; see Pace
	// The bounds on ε. At the greatest, two classes have 45% of their labels flipped.
	leastRate, greatestRate = 1e-9, 0.9
	// settled is the relative change in λ at which the pace ends: it moves no weight by 0.01.
	settled = 0.02
)

// Regularizer weighs a row by the probability that its label is the model's,
// scaled to be 1 at a loss of 0. Even at the least age it keeps the weight e⁻ˡ.
//
//	f = v ln v + (u ln u)/λ, u = 1 + λ(1−v)    v* = (1+λ)/(λ+eˡ)
type Regularizer struct{}

// Value returns f(v, λ).
func (Regularizer) Value(v, lambda float64) float64 {
	u := 1 + lambda*(1-v)
	return v*math.Log(max(v, math.SmallestNonzeroFloat64)) + u*math.Log(u)/lambda
}

// Weight returns v*(loss, λ).
func (Regularizer) Weight(loss, lambda float64) float64 {
	return min((1+lambda)/(lambda+math.Exp(loss)), 1)
}

// Latent returns F(loss) at the age λ.
func (Regularizer) Latent(loss, lambda float64) float64 {
	return (1 + 1/lambda) * (math.Log1p(lambda) - math.Log1p(lambda*math.Exp(-loss)))
}

// Pace moves to the age that makes the present cross-entropies likeliest, until
// it settles. It starts from a high ε, because a plain fit has already absorbed
// the noise and shows little of it.
type Pace struct{ Classes int }

// Next implements [mm.Pace].
func (p Pace) Next(progress mm.Progress) (float64, bool, error) {
	if progress.Paces == 0 {
		return p.age(firstRate), false, nil
	}
	lambda := p.age(p.likeliestRate(progress.Losses, progress.SampleWeights))
	return lambda, math.Abs(lambda/progress.Lambda-1) < settled, nil
}

// NegativeLogLikelihood returns that of the labels at an age. Nil counts are all 1.
func (p Pace) NegativeLogLikelihood(losses, counts []float64, lambda float64) (sum float64) {
	for i, loss := range losses {
		sum -= count(counts, i) * math.Log((lambda*math.Exp(-loss)+1)/(lambda+float64(p.Classes)))
	}
	return sum
}

func (p Pace) age(rate float64) float64 { return float64(p.Classes) * (1 - rate) / rate }

// likeliestRate bisects on the slope of the log likelihood, which is concave in ε.
func (p Pace) likeliestRate(losses, counts []float64) float64 {
	chances := make([]float64, len(losses))
	for i, loss := range losses {
		chances[i] = math.Exp(-loss)
	}
	even := 1 / float64(p.Classes)
	low, high := leastRate, greatestRate
	for high/low > 1+settled/100 {
		rate := math.Sqrt(low * high)
		var slope float64
		for i, chance := range chances {
			slope += count(counts, i) * (even - chance) / (chance + rate*(even-chance))
		}
		if slope > 0 {
			low = rate
		} else {
			high = rate
		}
	}
	return low
}

func count(counts []float64, i int) float64 {
	if counts == nil {
		return 1
	}
	return counts[i]
}
