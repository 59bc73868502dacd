package linear

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/models/linear/internal/gram"
	"github.com/go-spl/spl/regularizer"
)

// unsupported returns the directions in the parameters that the rows within the
// cutoff leave open, or that hang on a few rows. A rare level of a category
// is one: the search may have missed its rows, or admitted only its outliers.
// Each direction is 1 at its own index.
func (m *squares) unsupported(cutoff float64) (indices []int, directions [][]float64) {
	within, z := make([]float64, m.Len()), make([]float64, m.size())
	m.Losses(within)
	within = mapped(within, func(loss float64) float64 { return indicator(loss < cutoff*cutoff) })
	span := func() *gram.Cholesky { return gram.Factor(m.gram(func(i int) float64 { return within[i] }), m.size()) }
	all := span()
	// A row's leverage is 1 over its level's count, or about q/n where there is no such thing.
	heavy := min(1-1e-9, max(0.1, 5*float64(m.rank())/floats.Sum(within)))
	for i, w := range within {
		if w > 0 && m.leverage(all, i, z) > heavy {
			within[i] = 0
		}
	}
	supported := span()
	for _, j := range supported.Skipped {
		if j == 0 && m.one != 0 || j > 0 && m.inverse[j-1] != 0 {
			indices, directions = append(indices, j), append(directions, supported.Null(j))
		}
	}
	return indices, directions
}

// fitRareLevels fits the directions that the sample leaves unsupported, by least
// absolute deviations on those rows of m that they move. Otherwise such rows
// would never become easy, and their effect would be silently lost. It is undone
// if it leaves fewer rows within the cutoff.
func (m *squares) fitRareLevels(ctx context.Context, sample *squares, weights []float64, cutoff float64) error {
	indices, directions := sample.unsupported(cutoff)
	if len(directions) == 0 {
		return nil
	}
	before, within := m.Parameters(), m.countWithin(weights, cutoff)
	for k, j := range indices {
		floats.AddScaled(m.beta, -m.beta[j], directions[k])
	}
	err := m.fitDirections(ctx, directions, weights, cutoff)
	if m.countWithin(weights, cutoff) < within {
		m.SetParameters(before)
	}
	return err
}

func (m *squares) countWithin(weights []float64, cutoff float64) (count float64) {
	losses := make([]float64, m.Len())
	m.Losses(losses)
	for i, loss := range losses {
		count += weightOf(weights, i) * indicator(loss < cutoff*cutoff)
	}
	return count
}

func (m *squares) fitDirections(ctx context.Context, directions [][]float64, weights []float64, cutoff float64) error {
	residuals, z := make([]float64, m.Len()), make([]float64, m.size())
	m.residuals(residuals)
	var x, y, counts []float64
	moves := make([]float64, len(directions))
	for i, r := range residuals {
		m.scaleRow(z, row(m.x, i))
		for k, direction := range directions {
			// Less than this is the rounding in the direction.
			if moves[k] = floats.Dot(z, direction); math.Abs(moves[k]) < 1e-6 {
				moves[k] = 0
			}
		}
		if w := weightOf(weights, i); w > 0 && floats.Norm(moves, 1) > 0 {
			x, y, counts = append(x, moves...), append(y, r), append(counts, w)
		}
	}
	if len(y) == 0 {
		return nil
	}
	p := len(directions)
	identity := &scaling{centre: make([]float64, p), inverse: slices.Repeat([]float64{1}, p), yUnit: 1}
	model := newSquares(mat.NewDense(len(y), p, x), y, identity)
	err := model.fitDeviations(ctx, counts, 1e-3*cutoff, 100)
	for k, step := range model.beta[1:] {
		floats.AddScaled(m.beta, step, directions[k])
	}
	return err
}

// fitDeviations approaches the fit of least absolute deviations: Huber's weights
// on squared residuals give the absolute loss beyond their knee.
func (m *squares) fitDeviations(ctx context.Context, counts []float64, knee float64, steps int) error {
	// Start from weights that are even near 0, so that no row holds the fit there.
	start := mapped(m.y, func(y float64) float64 { return 1 / max(1, math.Abs(m.scaleY(y))) })
	_, err := mm.Solve(ctx,
		mm.Problem{Model: m, Weigher: mm.Plain(regularizer.Huber{}), Pace: mm.Fixed{Lambda: knee * knee}, SampleWeights: counts},
		mm.Settings{Starts: []mm.Start{{Weights: start}}, MaxIterations: steps, Tolerance: 1e-30})
	return err
}
