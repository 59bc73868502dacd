// Package leastsq is weighted least squares as a model for package mm, with what
// a robust fit needs to know of a linear model: starts, leverages, distances in
// x, and the sandwich covariance.
//
// It works on columns that are centred and scaled as they are read, so a fit is
// the same in any units, and x is not copied. A category of many levels is
// absorbed: each level has an intercept of its own, which is eliminated from the
// normal equations, so the time does not grow with the levels.
package leastsq

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/models/linear/internal/gram"
)

// ErrRange is a fit whose sums have overflowed or lost all their digits.
var ErrRange = errors.New("the values' range is too large for a float64 to fit them; look for cells in the wrong units")

// A Model has its parameters and losses in scaled units. The parameters are the
// intercept, the coefficients of the columns that are not absorbed, and the
// intercepts of the absorbed levels.
type Model struct {
	*scaling
	x      *mat.Dense // without the absorbed columns; nil if that leaves none
	level  []int32    // each row's absorbed level, if there are any
	y      []float64
	ridge  float64 // in the data's units
	barred []bool  // if not nil, marks rows that are hard whatever their residual
	// roundingShare is the share of a scaled y under which its residual is 0.
	roundingShare float64

	beta []float64
	sum  *gram.Sum // over scaled rows, with y at the end
	last *Normal   // of the last fit
	// values are the rows' under the parameters valuesAt. A pass over a long table is
	// most of a step's time, and a solver often asks again where it stands.
	values, valuesAt []float64
}

// Options are those of [New].
type Options struct {
	// Weights, if not nil, say which rows set the scaling.
	Weights     []float64
	NoIntercept bool
	// Ridge is the penalty on the squared coefficients, in the data's units.
	Ridge float64
}

// New returns the model of y on the columns of x, which it keeps. It predicts the
// median of y, or 0 without an intercept.
func New(x *mat.Dense, y []float64, options Options) *Model {
	m := &Model{scaling: &scaling{columns: columns(x), noIntercept: options.NoIntercept}, x: x, y: y, ridge: options.Ridge}
	m.categories = findCategories(x)
	if options.Ridge == 0 {
		m.absorb(options.Weights)
	}
	m.measure(options.Weights)
	return m.with(m.scaling)
}

// with returns a model of the same rows under a scaling, with every parameter 0.
func (m *Model) with(s *scaling) *Model {
	view := &Model{scaling: s, x: m.x, y: m.y, ridge: m.ridge, beta: make([]float64, s.size()+s.levels), sum: gram.NewSum(s.size() + 1)}
	if s.levels > 0 {
		view.level = m.level
	}
	return view
}

// Len returns the number of rows.
func (m *Model) Len() int { return len(m.y) }

// Parameters returns a copy of the parameters.
func (m *Model) Parameters() []float64 { return slices.Clone(m.beta) }

// SetParameters restores what Parameters returned.
func (m *Model) SetParameters(beta []float64) { copy(m.beta, beta) }

// Losses writes the squared residuals into dst.
func (m *Model) Losses(dst []float64) {
	m.Residuals(dst)
	for i, r := range dst {
		dst[i] = r * r
	}
	for i, barred := range m.barred {
		if barred {
			dst[i] = far * far
		}
	}
}

// Residuals writes the scaled residuals into dst.
func (m *Model) Residuals(dst []float64) {
	if m.values == nil {
		m.values = make([]float64, m.Len())
	}
	if !slices.Equal(m.valuesAt, m.beta) {
		m.Apply(m.values, m.beta)
		m.valuesAt = append(m.valuesAt[:0], m.beta...)
	}
	for i, y := range m.y {
		y = m.scaleY(y)
		if dst[i] = bounded(y - m.values[i]); math.Abs(dst[i]) < m.roundingShare*math.Abs(y) {
			dst[i] = 0
		}
	}
}

// ExpectExact makes a residual 0 if it is within the rounding of a large y, which
// grows with y's size.
func (m *Model) ExpectExact() { m.roundingShare = m.Rounding() }

// Apply writes each row's value under the given parameters into dst.
func (m *Model) Apply(dst, beta []float64) {
	slopes := make([]float64, len(m.inverse))
	floats.MulTo(slopes, beta[1:m.size()], m.inverse)
	x, intercept := rowsOf(m.x), beta[0]*m.one
	for i := range dst {
		dst[i] = intercept + centredDot(x.at(i), m.centre, slopes)
	}
	for i, level := range m.level {
		dst[i] += beta[m.size()+int(level)]
	}
}

// Fit solves the normal equations. A parameter that the weighted rows do not
// determine stays as it was.
func (m *Model) Fit(ctx context.Context, weights []float64) error {
	n := m.Normal(ctx, weights)
	if err := ctx.Err(); err != nil {
		return err
	}
	m.last = n
	size := m.size()
	beta := n.factor.Column(size)
	for _, j := range n.factor.Skipped {
		floats.AddScaled(beta, -m.beta[j], n.factor.Column(j))
	}
	n.factor.Solve(beta)
	for _, j := range n.factor.Skipped {
		beta[j] = m.beta[j]
	}
	copy(m.beta, beta)
	for level, total := range n.totals {
		if mean := n.mean(level); total != 0 {
			m.beta[size+level] = mean[size] - floats.Dot(mean[:size], beta)
		}
	}
	// Normal equations square the condition number. Refinement wins back the
	// digits that this costs.
	if n.factor.LeastPivot < 1e-3 {
		for round := 0; round < 10 && ctx.Err() == nil && m.refine(weights) > 1e-9*floats.Norm(m.beta, 1); {
			round++
		}
	}
	if !finite(floats.Norm(m.beta, 1)) {
		return ErrRange
	}
	n.solution = m.Parameters()
	return ctx.Err()
}

// refine solves again for what the residuals show to be left, and returns the
// size of that step.
func (m *Model) refine(weights []float64) float64 {
	pulls := make([]float64, m.Len())
	m.Residuals(pulls)
	floats.Mul(pulls, weights)
	step := m.Pull(pulls, m.beta)
	m.last.Solve(step)
	floats.Add(m.beta, step)
	return floats.Norm(step, 1)
}

func (m *Model) scaledRidge(j int) float64 { return min(m.ridge*m.inverse[j]*m.inverse[j], far*far) }

// Pull returns Σ weights[i]·zᵢ over the scaled rows, less the ridge's pull at beta,
// with a place for each parameter.
func (m *Model) Pull(weights, beta []float64) []float64 {
	sum, z := make([]float64, len(m.beta)), make([]float64, m.size())
	for i, w := range weights {
		if w != 0 {
			m.scaleRow(z, row(m.x, i))
			floats.AddScaled(sum[:len(z)], w, z)
		}
	}
	for i, level := range m.level {
		sum[len(z)+int(level)] += weights[i]
	}
	for j := range m.inverse {
		sum[j+1] -= m.scaledRidge(j) * beta[j+1]
	}
	return sum
}

// Rounding returns the residual that rounding alone may leave. Data far from 0,
// such as timestamps, have already lost digits.
func (m *Model) Rounding() float64 {
	offset := math.Abs(m.yCentre / m.yUnit)
	for j, inverse := range m.inverse {
		offset += min(math.Abs(m.beta[j+1]), 1e3) * math.Abs(m.centre[j]*inverse)
	}
	return 1e-10 + 0x1p-52*offset
}

// InUnits is a [Model] with its losses in the data's units, and with the
// intercept and the coefficients as its parameters.
type InUnits struct{ *Model }

// Parameters returns the intercept and the coefficients.
func (m InUnits) Parameters() []float64 { return m.Unscale(m.beta) }

// SetParameters restores what Parameters returned.
func (m InUnits) SetParameters(b []float64) { m.beta = m.Rescale(b) }

// Losses writes the squared residuals into dst, capped so that their sum is finite.
func (m InUnits) Losses(dst []float64) {
	m.Residuals(dst)
	for i, r := range dst {
		dst[i] = min((r*m.yUnit)*(r*m.yUnit), 1e290)
	}
}

func finite(x float64) bool { return x-x == 0 }

// columns counts the columns of a matrix that may be nil.
func columns(x *mat.Dense) int {
	if x == nil {
		return 0
	}
	return x.RawMatrix().Cols
}

// row returns a view of a row of a matrix that may be nil.
func row(x *mat.Dense, i int) []float64 {
	if columns(x) == 0 {
		return nil
	}
	return x.RawRowView(i)
}

// A rowView gives the rows of a matrix, for a loop that is too tight for row's checks.
type rowView struct {
	data          []float64
	stride, width int
}

func rowsOf(x *mat.Dense) rowView {
	if columns(x) == 0 {
		return rowView{}
	}
	raw := x.RawMatrix()
	return rowView{raw.Data, raw.Stride, raw.Cols}
}

func (r *rowView) at(i int) []float64 { return r.data[i*r.stride:][:r.width] }

// weightOf returns a row's weight, where nil means that all are 1.
func weightOf(weights []float64, i int) float64 {
	if weights == nil {
		return 1
	}
	return weights[i]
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
