package linear

import (
	"cmp"
	"math"
	"slices"

	"github.com/go-spl/spl/internal/order"
	"github.com/go-spl/spl/models/linear/internal/gram"
)

// When outliers are scattered far out in x, a few fall near the plane by chance.
// Their residuals look easy, and their leverage pins the fit wherever it began.
// Good leverage points differ in their neighbours: the bad ones have as
// many just outside the cutoff, on both sides, as inside it.

const (
	// leastExcess is the least excess of rows just outside the cutoff that shows
	// bad leverage. Normal noise puts 1% of rows there, so chance rarely gives it.
	leastExcess = 5
	// coreShare is the share of the admitted rows that set the distance: the usual choice for the MCD.
	coreShare = 0.75
)

// barBadLeverage marks the rows of all that lie so far out in x that, to judge by the
// sample, they can be near the plane only by chance. It returns nil if none do.
func (s *search) barBadLeverage(all *squares, sigma float64) []bool {
	residuals := make([]float64, s.Len())
	s.residuals(residuals)
	cutoff := admitWithin * s.widen * sigma
	inside := make([]float64, s.Len())
	for i, r := range residuals {
		inside[i] = weightOf(s.counts, i) * indicator(math.Abs(r) <= cutoff)
	}
	if slices.Max(inside) == 0 {
		return nil
	}
	_, amounts := s.split() // being of a rare level does not make a row far out
	core, distances := newSquares(s.x, s.y, amounts).core(inside)
	edge := s.leverageEdge(distances, residuals, cutoff)
	var kept float64
	for i, distance := range distances {
		kept += inside[i] * indicator(distance < edge)
	}
	if math.IsInf(edge, 1) || kept < s.share*s.rows {
		return nil
	}
	barred, z := make([]bool, all.Len()), make([]float64, s.size())
	view := newSquares(all.x, all.y, amounts)
	for i := range barred {
		barred[i] = !(view.leverage(core, i, z) < edge)
	}
	return barred
}

// core returns the spread in x of the most central admitted rows, and each row's
// distance by that measure.
func (m *squares) core(inside []float64) (core *gram.Cholesky, distances []float64) {
	distances, z := make([]float64, m.Len()), make([]float64, m.size())
	limit := math.Inf(1)
	for range 2 {
		core = gram.Factor(m.gram(func(i int) float64 { return inside[i] * indicator(distances[i] <= limit) }), m.size())
		for i := range distances {
			distances[i] = math.Abs(clamped(m.leverage(core, i, z)))
		}
		limit = order.Quantile(distances, inside, coreShare)
	}
	return core, distances
}

// leverageEdge returns the distance beyond which most rows within the cutoff are
// there by chance, or +Inf. The band from one to three cutoffs is twice as wide as the
// cutoff's own, so there it holds more rows than are within.
func (s *search) leverageEdge(distances, residuals []float64, cutoff float64) float64 {
	rows := make([]int, s.Len())
	for i := range rows {
		rows[i] = i
	}
	slices.SortFunc(rows, func(a, b int) int { return cmp.Compare(distances[b], distances[a]) })
	edge, best := math.Inf(1), float64(leastExcess)
	var within, above, below float64
	for _, i := range rows {
		switch r, n := residuals[i]/cutoff, weightOf(s.counts, i); {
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
