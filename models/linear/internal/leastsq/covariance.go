package leastsq

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/models/inference"
	"github.com/go-spl/spl/models/internal/influence"
	"github.com/go-spl/spl/models/linear/internal/vector"
)

// negligible is a leverage that changes a standard error by under 1%.
const negligible = 0.005

// Covariance returns the sandwich covariance A⁻¹BA⁻¹ of the intercept and the
// coefficients, in the data's units, for rows whose influence is in scaled ones. It
// gives it twice: with the intercept at x = 0, and at Centre. Both are nil if the
// rows leave a parameter open. It has at most the given degrees of freedom. The
// working matrix is that of the rows' weights, and gives their leverages.
func (m *Model) Covariance(ctx context.Context, working *Normal, rows influence.Rows, freedom float64) (atZero, central *inference.Covariance) {
	if working.Open() > 0 {
		return nil, nil
	}
	// A category's test needs more degrees of freedom than it has levels.
	if freedom = min(freedom, math.Ceil(max(rows.AllowFor(working.hats(ctx, rows.Weights), m.Rank()), float64(2*m.Rank())))); math.IsInf(freedom, 1) {
		freedom = 0
	}
	a := m.Normal(ctx, rows.Slopes)
	if a.Open() > 0 {
		rows.PoolSlopes()
		a = m.Normal(ctx, rows.Slopes)
	}
	c := a.sandwich(ctx, rows.Variances)
	if ctx.Err() != nil || a.Open() > 0 {
		return nil, nil
	}
	return m.inContrasts(c, false, freedom), m.inContrasts(c, true, freedom)
}

// inverse returns the inverse of the factored block, row by row.
func (n *Normal) inverse(ctx context.Context) [][]float64 {
	inverse := make([][]float64, n.m.size())
	for j := range inverse {
		if inverse[j] = make([]float64, len(inverse)); ctx.Err() == nil {
			inverse[j][j] = 1
			n.factor.Solve(inverse[j])
		}
	}
	return inverse
}

// hats returns the diagonal of the hat matrix, with 0 where a cheap bound shows
// it to be negligible, as it is for nearly every row of a long table.
func (n *Normal) hats(ctx context.Context, weights []float64) []float64 {
	var trace float64
	for j, row := range n.inverse(ctx) {
		trace += row[j]
	}
	hats, z, x := make([]float64, len(weights)), make([]float64, n.m.size()), rowsOf(n.m.x)
	for i, w := range weights {
		if i%checkEvery == 0 && ctx.Err() != nil {
			break
		}
		if w == 0 {
			continue
		}
		n.m.scaleRow(z, x.at(i))
		if own := n.centre(i, z); w*(own+trace*vector.Dot(z, z)) > negligible {
			hats[i] = w * (own + n.factor.Whiten(z))
		}
	}
	return hats
}

// sandwich returns G⁻¹(Σ variances[i]·zzᵀ)G⁻¹ over all the parameters, row by row.
// Row i moves the slopes by S⁻¹z̃, for its centred row z̃ and the factored S, and a
// level's intercept by 1 over its total if it is the row's own, less its mean times that.
func (n *Normal) sandwich(ctx context.Context, variances []float64) [][]float64 {
	m, size := n.m, n.m.size()
	own, shared := make([]float64, m.levels), make([][]float64, m.levels)
	for level := range shared {
		shared[level] = make([]float64, size)
	}
	middle := m.gram(ctx, variances, func(i int, z []float64) {
		z[size] = 0
		if share := n.centre(i, z[:size]); share != 0 {
			own[m.level[i]] += variances[i] * share * share
			floats.AddScaled(shared[m.level[i]], variances[i]*share, z[:size])
		}
	})
	c := make([][]float64, size+m.levels)
	for j := range c {
		c[j] = make([]float64, len(c))
	}
	for j, column := range n.inverse(ctx) {
		if ctx.Err() != nil {
			return c
		}
		mat.NewVecDense(size, c[j][:size]).MulVec(middle.SliceSym(0, size), mat.NewVecDense(size, column))
		n.factor.Solve(c[j][:size])
	}
	for level, moves := range shared {
		n.factor.Solve(moves)
		for j := range size {
			c[size+level][j] = moves[j] - floats.Dot(c[j][:size], n.mean(level)[:size])
			c[j][size+level] = c[size+level][j]
		}
	}
	for g := 0; g < m.levels && ctx.Err() == nil; g++ {
		for h := range m.levels {
			c[size+g][size+h] = indicator(g == h)*own[g] - floats.Dot(c[size+g][:size], n.mean(h)[:size]) - floats.Dot(shared[h], n.mean(g)[:size])
		}
	}
	return c
}

// inContrasts turns the parameters' covariance into that of their contrasts, or
// nil if that overflows.
func (m *Model) inContrasts(c [][]float64, central bool, freedom float64) *inference.Covariance {
	half := make([][]float64, len(c))
	for j, row := range c {
		half[j] = m.contrasts(row, central)
	}
	size, column := m.columns+1, make([]float64, len(c))
	whole := make([]float64, 0, size*size)
	for k := range size {
		for j := range column {
			column[j] = half[j][k]
		}
		whole = append(whole, m.contrasts(column, central)...)
	}
	covariance := inference.NewCovariance(mat.NewSymDense(size, whole), freedom)
	floats.Mul(covariance.Errors, m.units())
	if covariance.Validate(size) != nil || !slices.ContainsFunc(covariance.Errors, func(e float64) bool { return e > 0 }) {
		return nil
	}
	return covariance
}
