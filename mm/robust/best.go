package robust

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/go-spl/spl/internal/search"
	"github.com/go-spl/spl/mm"
)

const (
	// maxVarianceRatio caps a candidate's variance ratio, which keeps the chosen σ
	// within a fixed factor of the least, as the breakdown argument needs.
	maxVarianceRatio = 1e3
	// falseRejection sets the levels of the tests for outliers. They then reject in
	// about one clean table in twenty, which costs 4% of efficiency.
	falseRejection = 0.046
	// fadeFrom is the degrees of freedom for each parameter at which the cost is halved, in logs.
	fadeFrom = 10
	// wideGap is a residual, in σ times the cost, that clean samples never reach.
	wideGap = 5
)

// best returns the candidate with the least σ × trimming cost × variance ratio,
// or the largest that is exact. σ alone would favour a set that is small by chance,
// and a fit through a tight cluster of outliers.
func (p *problem) best(ctx context.Context, candidates []*candidate) (best *candidate, err error) {
	slices.SortStableFunc(candidates, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(a.sigma*a.cost, b.sigma*b.cost), cmp.Compare(a.cost, b.cost))
	})
	best, least := candidates[0], math.Inf(1)
	for _, c := range candidates {
		if c.sigma == 0 || c.sigma*c.cost >= least || len(candidates) == 1 { // no ratio is under 1
			break
		}
		ratio, err := p.varianceRatio(ctx, c)
		if err != nil {
			return nil, err
		}
		if score := c.sigma * c.cost * ratio; score < least {
			best, least = c, score
		}
	}
	return best, nil
}

// trimmingCost is the factor by which σ may fall by chance when the k worst-fitting
// of n clean samples are left out: the Bonferroni test for k outliers, at the level
// falseRejection/max(k, 2). Two things make chance a poor explanation, and lower it: samples
// that far outnumber the parameters, among which growth does not pause by chance, and
// a wide gap between the present fit and the nearest sample left out.
func (p *problem) trimmingCost(admitted []float64, sigma float64) float64 {
	kept := p.rows * p.admittedShare(admitted)
	k, freedom := p.rows-kept, max(kept-float64(p.Parameters), 1)
	if k < 1e-6 {
		return 1
	}
	// For one set, the sum of squares keeps a share that is Beta(a, b), whose far tail is near its leading term.
	a, b := freedom/2, k/2
	logSets := -math.Log(p.rows+1) - mathext.Lbeta(kept+1, k+1)
	typical, logFactor := a/(a+b), logSets-math.Log(a)-mathext.Lbeta(a, b)
	least := search.Least(1e-30, typical, func(share float64) bool {
		return logFactor+a*math.Log(share)+(b-1)*math.Log1p(-share) >= math.Log(falseRejection/max(k, 2))
	})
	cost := math.Pow(typical/least, 0.5/(1+math.Pow(freedom/(fadeFrom*float64(p.Parameters+2)), 3)))
	losses := make([]float64, p.Len())
	p.Losses(losses)
	if p.nearestLeftOut(&mm.Result{Weights: admitted, Losses: losses}) > square(wideGap*sigma*cost) {
		return math.Sqrt(cost)
	}
	return cost
}

// varianceRatio returns the factor by which the variance of the bisquare fit near
// a candidate exceeds that of least squares on the same samples. It is near 1 when
// the fit runs along a ridge of samples, and large when it only cuts a slice from
// a cloud, as a fit through a cluster of outliers does.
func (p *problem) varianceRatio(ctx context.Context, c *candidate) (float64, error) {
	model, ok := p.Model.(interface {
		VarianceRatio(ctx context.Context, weights, slopes []float64) float64
	})
	if !ok {
		return 1, nil
	}
	if err := p.moveTo(ctx, c.Start); err != nil {
		return 0, err
	}
	weights, slopes := make([]float64, p.Len()), make([]float64, p.Len())
	p.Losses(weights)
	cutoff := p.bisquareCutoff(weights, p.counts, c.sigma)
	const steps = 5 // enough to come near the minimum
	solved, err := p.bisquareFit(ctx, c.Start, p.counts, cutoff, steps, fineTolerance)
	if err != nil {
		return maxVarianceRatio, ctx.Err()
	}
	for i, loss := range solved.Losses {
		v, slope := bisquare(loss, cutoff)
		weights[i], slopes[i] = count(p.counts, i)*v, count(p.counts, i)*slope
	}
	ratio := model.VarianceRatio(ctx, weights, slopes)
	if !(ratio < maxVarianceRatio) {
		ratio = maxVarianceRatio
	}
	return max(ratio/square(p.widening()), 1), ctx.Err() // among few samples, that much comes by chance
}
