package linear

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/internal/order"
	"github.com/go-spl/spl/models/linear/internal/gram"
)

// curricula returns the first lessons: all rows, and the easiest share of them
// by each of several measures of difficulty that need no fit. Outliers that
// fool one ordering are rarely early in all of them.
func curricula(m *squares, counts []float64, share float64) [][]float64 {
	easiest := func(difficulty []float64) []float64 {
		limit := order.Quantile(difficulty, counts, share)
		return mapped(difficulty, func(d float64) float64 { return indicator(d <= limit) })
	}
	negated := func(values []float64) []float64 { return mapped(values, func(v float64) float64 { return -v }) }

	y := mapped(m.y, m.scaleY)
	middle := order.Median(y, counts)
	points := joint(m)
	inX, inXY, skew := distances(points, counts)
	// Many scattered outliers mask each other's Mahalanobis distances, but not
	// their plain distance from the medians.
	fromMedians := make([]float64, m.Len())
	for i := range fromMedians {
		fromMedians[i] = floats.Norm(points.RawRowView(i), 2)
	}
	return [][]float64{
		nil,
		easiest(inX), easiest(inXY), easiest(fromMedians),
		easiest(y), easiest(negated(y)), easiest(mapped(y, func(v float64) float64 { return math.Abs(v - middle) })),
		easiest(skew), easiest(negated(skew)),
	}
}

// joint returns the scaled rows [1, x, y]. Far values are pulled in: they stay
// the hardest, but no longer drown the other rows' digits.
func joint(m *squares) *mat.Dense {
	const limit = 1e3
	points := mat.NewDense(m.Len(), m.size()+1, nil)
	for i, y := range m.y {
		z := points.RawRowView(i)
		m.scaleRow(z, row(m.x, i))
		z[0], z[m.size()] = 1, m.scaleY(y)
		for j, v := range z {
			z[j] = max(-limit, min(v, limit))
		}
	}
	return points
}

// distances whitens the points. It returns each one's Mahalanobis distance in x
// and in [x, y], and its place along the direction in which the cloud is skewed,
// where a cluster of outliers shows even when it masks the distances.
func distances(points *mat.Dense, counts []float64) (inX, inXY, skew []float64) {
	n, size := points.Dims()
	sum := gram.NewSum(size)
	for i := range n {
		if w := weightOf(counts, i); w > 0 {
			copy(sum.Row(w), points.RawRowView(i))
		}
	}
	factor, white := gram.Factor(sum.Take(), size), mat.DenseCopyOf(points)
	inX, inXY, skew = make([]float64, n), make([]float64, n), make([]float64, n)
	direction := make([]float64, size)
	for i := range n {
		z := white.RawRowView(i)
		factor.Whiten(z)
		z[0] = 0 // the column of ones has centred the others
		inX[i], inXY[i] = floats.Dot(z[:size-1], z[:size-1]), floats.Dot(z, z)
		floats.AddScaled(direction, weightOf(counts, i)*inXY[i], z)
	}
	for i := range n {
		skew[i] = floats.Dot(white.RawRowView(i), direction)
	}
	return inX, inXY, skew
}

func mapped(values []float64, f func(float64) float64) []float64 {
	out := make([]float64, len(values))
	for i, v := range values {
		out[i] = f(v)
	}
	return out
}

func indicator(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}
