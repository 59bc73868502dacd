package leastsq

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/go-spl/spl/internal/order"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/models/linear/internal/gram"
	"github.com/go-spl/spl/regularizer"
)

// Starts returns the curricula from which a search sets out: the easiest half of
// the rows by each of several measures of difficulty that need no fit. Outliers that
// fool one ordering are rarely early in all of them. Half the rows may hold
// none of a level's, so with levels least absolute deviations are a start too.
func (m *Model) Starts(ctx context.Context, counts []float64) []mm.Start {
	share := min(1, 0.5+float64(m.Rank()+1)/float64(2*m.Len()))
	easiest := func(difficulty []float64) mm.Start {
		limit := order.Quantile(difficulty, counts, share)
		return mm.Start{Weights: mapped(difficulty, func(d float64) float64 { return indicator(d <= limit) })}
	}
	negated := func(values []float64) []float64 { return mapped(values, func(v float64) float64 { return -v }) }
	y := mapped(m.y, m.scaleY)
	fromMedians, inX, inXY, skew := m.jointDistances(ctx, counts)
	starts := []mm.Start{easiest(inX), easiest(inXY), easiest(fromMedians), easiest(y), easiest(negated(y)), easiest(skew), easiest(negated(skew))}
	if m.levels > 0 || slices.Contains(m.tied(), true) {
		if beta, err := m.fitMedians(ctx, m.scaling, make([]float64, len(m.beta)), counts, 1e-3); err == nil {
			starts = append(starts, mm.Start{Parameters: beta})
		}
	}
	return starts
}

// jointDistances returns each row's distance from the medians of [x, y], which many
// scattered outliers cannot mask; its Mahalanobis distances in x and in [x, y]; and
// its place along the direction in which the cloud is skewed, where a cluster of
// outliers shows even when it masks the distances.
func (m *Model) jointDistances(ctx context.Context, counts []float64) (fromMedians, inX, inXY, skew []float64) {
	const limit = 1e3 // far values stay the hardest, but no longer drown the others' digits
	n, size := m.Len(), m.size()+1
	fromMedians, inX, inXY, skew = make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	points := slices.Collect(slices.Chunk(make([]float64, n*size), size))
	for i, z := range points {
		if i%checkEvery == 0 && ctx.Err() != nil {
			break
		}
		m.scaleRow(z, row(m.x, i))
		z[0], z[size-1] = 1, m.scaleY(m.y[i])
		for j, v := range z {
			z[j] = max(-limit, min(v, limit))
		}
		fromMedians[i] = floats.Norm(z, 2)
		copy(m.sum.Row(weightOf(counts, i)), z)
	}
	factor, direction := gram.FactorReduced(ctx, m.sum.Take(), size, nil), make([]float64, size)
	for i, z := range points {
		if i%checkEvery == 0 && ctx.Err() != nil {
			break
		}
		factor.Whiten(z)
		z[0] = 0 // the column of ones has centred the others
		inX[i], inXY[i] = floats.Dot(z[:size-1], z[:size-1]), floats.Dot(z, z)
		floats.AddScaled(direction, weightOf(counts, i)*inXY[i], z)
	}
	for i, z := range points {
		skew[i] = floats.Dot(z, direction)
	}
	return fromMedians, inX, inXY, skew
}

// CentreLevels gives each level the median of its residuals, if that lowers their
// sum of squares capped at 3σ. A search can leave a small level at its outliers, as
// the other levels still fit well. Medians need no guard against leverage here.
func (m *Model) CentreLevels(ctx context.Context, counts []float64, sigma float64) error {
	tied := m.tied()
	if m.levels == 0 && !slices.Contains(tied, true) {
		return nil
	}
	losses := make([]float64, m.Len())
	capped := func() (sum float64) {
		m.Losses(losses)
		for i, loss := range losses {
			sum += weightOf(counts, i) * min(loss, 9*sigma*sigma)
		}
		return sum
	}
	before, searched := capped(), m.Parameters()
	centred, err := m.fitMedians(ctx, m.only(tied, true), searched, counts, sigma)
	if err != nil {
		return ctx.Err() // the search's fit stands
	}
	// Like the search's, the new fit is judged after least squares on the rows near it.
	m.SetParameters(centred)
	problem := mm.Problem{Model: m, Pace: mm.Fixed{Lambda: 9 * sigma * sigma}, SampleWeights: counts}
	if _, err := mm.Solve(ctx, problem, mm.Settings{Starts: []mm.Start{{Parameters: centred}}, MaxIterations: 5}); err != nil || capped() >= before {
		m.SetParameters(searched)
	}
	return ctx.Err()
}

// fitMedians returns beta with the given columns refitted by about least absolute
// deviations: Huber's weights give the absolute loss beyond their knee.
func (m *Model) fitMedians(ctx context.Context, columns *scaling, beta, counts []float64, knee float64) ([]float64, error) {
	const steps = 30 // a start need only be near
	held := m.with(m.scaling)
	held.SetParameters(beta)
	onResiduals := *columns
	onResiduals.Unscaled()
	model := m.with(&onResiduals)
	model.y = make([]float64, m.Len())
	held.Residuals(model.y)
	// Start from weights that are even near 0, so that no row holds the fit there.
	start := mapped(model.y, func(r float64) float64 { return 1 / max(1, math.Abs(r)) })
	_, err := mm.Solve(ctx,
		mm.Problem{Model: model, Weigher: mm.Plain(regularizer.Huber{}), Pace: mm.Fixed{Lambda: knee * knee}, SampleWeights: counts},
		mm.Settings{Starts: []mm.Start{{Weights: start}}, MaxIterations: steps, Tolerance: 1e-30})
	floats.Add(model.beta, beta)
	return model.beta, err
}
