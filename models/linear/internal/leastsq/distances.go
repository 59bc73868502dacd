package leastsq

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/go-spl/spl/internal/order"
)

// scatter returns the scatter in x of the most central share of the weighted rows,
// and each row's squared distance by it. These are the concentration steps of the
// minimum covariance determinant, from the rows nearest the medians.
func (m *Model) scatter(ctx context.Context, weights []float64, share float64, steps int) (*Normal, []float64) {
	distances := mapped(m.Shrunk(nil), func(shrinkage float64) float64 { return -shrinkage })
	var core *Normal
	for range steps {
		core = m.within(ctx, weights, distances, order.Quantile(distances, weights, share))
		distances = m.distances(ctx, core)
	}
	return core, distances
}

// within returns the scatter of the weighted rows up to a distance.
func (m *Model) within(ctx context.Context, weights, distances []float64, limit float64) *Normal {
	central := make([]float64, m.Len())
	for i, distance := range distances {
		central[i] = weightOf(weights, i) * indicator(distance <= limit)
	}
	floats.Scale(1/floats.Sum(central), central)
	return m.Normal(ctx, central)
}

// distances returns the rows' squared Mahalanobis distances by a scatter.
func (m *Model) distances(ctx context.Context, core *Normal) []float64 {
	distances, z := make([]float64, m.Len()), make([]float64, m.size())
	for i := range distances {
		if i%checkEvery == 0 && ctx.Err() != nil {
			break
		}
		m.scaleRow(z, row(m.x, i))
		distances[i] = max(0, math.Abs(bounded(core.factor.Whiten(z)))-m.one)
	}
	return distances
}

// RobustDistances returns each row's distance from the centre of the amounts, the
// columns that are not tied, by the reweighted minimum covariance determinant. It
// also returns the distance that 2.5% of normal rows exceed; and nil without amounts.
func (m *Model) RobustDistances(ctx context.Context) (distances []float64, cutoff float64) {
	sample, _ := m.Sample(nil, 0)
	amounts := m.only(sample.tied(), false)
	p, n := float64(amounts.Rank()-1), float64(sample.Len())
	if p < 1 || n < p+2 {
		return nil, 0
	}
	sample = sample.with(amounts)
	chi, share := distuv.ChiSquared{K: p}, max(0.75, (n+p+1)/(2*n))
	_, distances = sample.scatter(ctx, nil, share, 10)
	cutoff = chi.Quantile(0.975)
	limit := max(order.Quantile(distances, nil, share), cutoff*order.Median(distances, nil)/chi.Quantile(0.5))
	distances = m.with(amounts).distances(ctx, sample.within(ctx, nil, distances, limit))
	consistency := distuv.ChiSquared{K: p + 2}.CDF(cutoff) / 0.975
	return mapped(distances, func(d float64) float64 { return math.Sqrt(d * consistency) }), math.Sqrt(cutoff)
}

// BarBadLeverage makes hard the rows so far out in x that, to judge by the sample,
// they can be near the plane only by chance. Their residuals look easy, and their
// leverage would pin the fit wherever it began. Good leverage points differ in their
// neighbours: the bad ones have as many just outside the cutoff, on both sides, as
// inside it. It bars none if that would leave fewer than half the rows.
func (m *Model) BarBadLeverage(ctx context.Context, sample *Model, counts []float64, cutoff float64) {
	residuals, inside := make([]float64, sample.Len()), make([]float64, sample.Len())
	sample.Residuals(residuals)
	var total, kept float64
	for i, r := range residuals {
		inside[i], total = weightOf(counts, i)*indicator(math.Abs(r) <= cutoff), total+weightOf(counts, i)
	}
	if floats.Max(inside) == 0 {
		return
	}
	amounts := m.only(sample.tied(), false) // being of a rare level does not make a row far out
	core, distances := sample.with(amounts).scatter(ctx, inside, 0.75, 3)
	edge := leverageEdge(distances, residuals, counts, cutoff)
	for i, distance := range distances {
		kept += inside[i] * indicator(distance < edge)
	}
	if math.IsInf(edge, 1) || kept < (total+float64(m.Rank()))/2 {
		return
	}
	m.barred = make([]bool, m.Len())
	for i, distance := range m.with(amounts).distances(ctx, core) {
		m.barred[i] = distance >= edge
	}
}

// leverageEdge returns the distance beyond which most rows within the cutoff are
// there by chance, or +Inf. The band from one to three cutoffs is twice as wide as
// the cutoff's own, so there it holds more rows than are within.
func leverageEdge(distances, residuals, counts []float64, cutoff float64) float64 {
	// Normal noise puts 1% of the rows in that band, so chance rarely gives this excess.
	const leastExcess = 5.0
	rows := make([]int, len(distances))
	for i := range rows {
		rows[i] = i
	}
	slices.SortFunc(rows, func(a, b int) int { return cmp.Compare(distances[b], distances[a]) })
	edge, best := math.Inf(1), leastExcess
	var within, above, below float64
	for _, i := range rows {
		switch r, n := residuals[i]/cutoff, weightOf(counts, i); {
		case math.Abs(r) <= 1:
			within += n
		case r > 1 && r <= 3:
			above += n
		case r < -1 && r >= -3:
			below += n
		}
		if excess := 2*min(above, below) - within; excess >= best {
			edge, best = distances[i], excess
		}
	}
	return edge
}
