package linear

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/go-spl/spl/models/linear/internal/gram"
)

// bestStart picks among candidates that are sorted by σ. The least σ alone would
// favour a plane through a tight cluster of outliers. The other rows determine such
// a plane poorly, so the choice goes by σ times its variance ratio.
func (s *search) bestStart(ctx context.Context, candidates []*candidate) (*candidate, error) {
	if exact := slices.DeleteFunc(slices.Clone(candidates), func(c *candidate) bool { return !c.exact }); len(exact) > 0 {
		best := slices.MaxFunc(exact, func(a, b *candidate) int { return cmp.Compare(floats.Sum(a.admitted), floats.Sum(b.admitted)) })
		best.cutoff = exactWithin * best.sigma
		return best, nil
	}
	scores, losses := make([]float64, len(candidates)), make([]float64, s.Len())
	for k, c := range candidates {
		s.SetParameters(c.beta)
		s.Losses(losses)
		c.cutoff = chooseCutoff(losses, s.counts, c.sigma, s.widen, s.rows)
		if _, err := smooth(ctx, s.squares, s.counts, c.cutoff, 5, fineTolerance); err != nil {
			return nil, err
		}
		c.beta = s.Parameters()
		s.Losses(losses)
		scores[k] = c.sigma * s.varianceRatio(losses, c.cutoff)
	}
	// Among those that score about alike, take the one that explains the most rows.
	first := floats.MinIdx(scores)
	best, limit := candidates[first], s.admitsUpTo(candidates[first])
	for k, c := range candidates {
		if scores[k] <= alike*scores[first] && s.cappedLoss(c, limit) < s.cappedLoss(best, limit) {
			best = c
		}
	}
	return best, nil
}

// alike is the ratio within which two candidates' scores may differ by chance: two standard errors of σ on 100 rows.
const alike = 1.15

// cappedLoss is the latent objective of hard weights that admit residuals up to the limit.
func (s *search) cappedLoss(c *candidate, limit float64) (sum float64) {
	losses := make([]float64, s.Len())
	s.SetParameters(c.beta)
	s.Losses(losses)
	for i, loss := range losses {
		sum += weightOf(s.counts, i) * min(loss, limit*limit)
	}
	return sum
}

// bisquare returns the weight v of a squared residual, and the slope of ψ = r·v.
func bisquare(loss, cutoff float64) (weight, slope float64) {
	u := loss / (cutoff * cutoff)
	if u >= 1 {
		return 0, 0
	}
	return (1 - u) * (1 - u), (1 - u) * (1 - 5*u)
}

// chooseCutoff tries cutoffs from 3σ to 6σ. A wide one is efficient on clean
// data and a narrow one shuts out near outliers, so it takes the widest whose
// variance factor Eψ²/(Eψ′)² cannot be told from the least.
func chooseCutoff(losses, counts []float64, sigma, widen, rows float64) float64 {
	cutoffs := floats.LogSpan(make([]float64, 8), min(3*widen, 6)*sigma, 6*sigma)
	variances := mapped(cutoffs, func(cutoff float64) float64 {
		var spread, slopes float64
		for i, loss := range losses {
			v, slope := bisquare(loss, cutoff)
			n := weightOf(counts, i)
			spread, slopes = spread+n*v*v*loss, slopes+n*slope
		}
		if slopes <= 0 {
			return math.Inf(1)
		}
		return spread / (slopes * slopes)
	})
	limit := slices.Min(variances) * (1 + 5/rows)
	widest := len(cutoffs) - 1
	for variances[widest] > limit {
		widest--
	}
	return cutoffs[widest]
}

// varianceRatio returns the mean of the squared eigenvalues of M⁻¹G, where G and M
// sum zzᵀ with the weights v and ψ′. That is the factor by which the variance of
// the fit exceeds that of least squares on the same rows: near 1 when the plane
// runs along a ridge of rows, and large when it only cuts a slice from a cloud.
// It is infinite unless the fit is a strict local minimum.
//
// Each row is shrunk to about unit length. Otherwise a few far rows that happen
// to lie near the right plane would make that one look poorly determined too.
func (s *search) varianceRatio(losses []float64, cutoff float64) float64 {
	v, slope, z := make([]float64, len(losses)), make([]float64, len(losses)), make([]float64, s.size())
	for i, loss := range losses {
		n := weightOf(s.counts, i) * s.shrinkage(i, z)
		weight, psiSlope := bisquare(loss, cutoff)
		v[i], slope[i] = n*weight, n*psiSlope
	}
	factor := func(weights []float64) *gram.Cholesky {
		return gram.Factor(s.gram(func(i int) float64 { return weights[i] }), s.size())
	}
	g, m := factor(v), factor(slope)
	if len(m.Skipped) > len(g.Skipped) {
		return math.Inf(1)
	}
	ratio := make([][]float64, s.size())
	for j := range ratio {
		ratio[j] = g.Column(j)
		m.Solve(ratio[j])
	}
	var trace float64
	for i := range ratio {
		for j := range ratio {
			trace += ratio[i][j] * ratio[j][i]
		}
	}
	return clamped(math.Abs(trace / float64(s.size()-len(m.Skipped))))
}
