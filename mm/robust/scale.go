package robust

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/regularizer"
)

// sumWithin returns the sum and the count of the losses up to a limit.
func (p *problem) sumWithin(losses []float64, limit float64) (sum, kept float64) {
	for i, loss := range losses {
		if loss <= limit {
			sum, kept = sum+count(p.counts, i)*loss, kept+count(p.counts, i)
		}
	}
	return sum, kept
}

// settleSigma re-estimates σ from fixed squared residuals, starting at sigma,
// until the samples within its cutoff repeat.
func (p *problem) settleSigma(squares []float64, sigma float64) float64 {
	cutoff := admitWithin * p.widening()
	for range growthPaces {
		previous := sigma
		sum, kept := p.sumWithin(squares, square(cutoff*sigma))
		if kept <= float64(p.Parameters) {
			break
		}
		if sigma = math.Sqrt(sum / (kept - float64(p.Parameters)) / truncatedVariance(cutoff)); math.Abs(sigma-previous) <= 1e-3*sigma {
			break
		}
	}
	return sigma
}

// admittedSigma returns the standard deviation of the samples that a pace admitted,
// corrected for tails cut at the nearest sample left out. At most, all those left
// out are the tails of normal noise.
func (p *problem) admittedSigma(squares, weights []float64) float64 {
	var sum, kept float64
	for i, v := range weights {
		if v >= regularizer.Admitted {
			sum, kept = sum+count(p.counts, i)*squares[i], kept+count(p.counts, i)
		}
	}
	raw := math.Sqrt(sum / max(kept-float64(p.Parameters), 1))
	edge := math.Sqrt(p.nearestLeftOut(&mm.Result{Weights: weights, Losses: squares}))
	if raw == 0 || math.IsInf(edge, 1) {
		return raw
	}
	sigma, least := raw, distuv.UnitNormal.Quantile(min(1, (1+kept/p.rows)/2))
	for range 50 {
		sigma = raw / math.Sqrt(truncatedVariance(min(max(edge/sigma, least, 1e-3), 10)))
	}
	return sigma
}

// truncatedVariance is that of a standard normal cut at ±z.
func truncatedVariance(z float64) float64 {
	return 1 - 2*z*distuv.UnitNormal.Prob(z)/math.Erf(z/math.Sqrt2)
}

// flag fills in a result's cutoff and outliers.
func (p *problem) flag(r *Result, squares []float64) {
	if r.Scale > 0 {
		r.Outliers, r.Cutoff = Outliers(squares, p.SampleWeights, r.Scale)
		return
	}
	for i, v := range r.Weights {
		if v == 0 && count(p.counts, i) > 0 {
			r.Outliers = append(r.Outliers, i)
		}
	}
}

// Outliers lists the samples whose residual, given its square, is beyond a cutoff,
// which it also returns. That is 2.5σ for few samples. For many it widens until
// normal noise alone is expected to put half a sample there, or 1% of those that are
// there. Samples of weight 0 do not count; nil weights are all 1.
func Outliers(squares, sampleWeights []float64, sigma float64) (outliers []int, cutoff float64) {
	const falseSamples, falseShare = 0.5, 0.01
	var samples float64
	for i, loss := range squares {
		if count(sampleWeights, i) > 0 {
			if samples++; loss > square(admitWithin*sigma) {
				outliers = append(outliers, i)
			}
		}
	}
	for {
		before := len(outliers)
		allowed := max(falseSamples, falseShare*float64(before))
		cutoff = sigma * max(admitWithin, -distuv.UnitNormal.Quantile(allowed/max(samples, 1)/2))
		if outliers = slices.DeleteFunc(outliers, func(i int) bool { return squares[i] <= square(cutoff) }); len(outliers) == before {
			return outliers, cutoff
		}
	}
}
