package curve

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/internal/order"
)

const (
	// maxSteps limits one fit. A curve that suits its rows takes about ten.
	maxSteps = 30
	// converged is the share of the sum of squares that a step must still remove.
	converged = 1e-10
	// searchRows bounds the rows that the search looks at. They tell σ to 3%.
	searchRows = 1000
	// largestLoss leaves room to add up losses.
	largestLoss = 1e290
)

// A model is weighted non-linear least squares, as an mm.Parametric.
type model struct {
	f                Func
	x                *mat.Dense
	y, sampleWeights []float64
	start            []float64
	spread, rounding float64 // of y

	parameters []float64
	stalled    bool // the last fit ran out of steps
	// jacobian has each row's gradient, with each column over its length.
	jacobian *mat.Dense
	lengths  []float64
	factor   mat.Cholesky
	fitted   []float64 // the weights of the last fit
}

func newModel(f Func, x *mat.Dense, y, start, sampleWeights []float64) (*model, error) {
	if err := check(f, x, y, start, sampleWeights); err != nil {
		return nil, err
	}
	m := &model{f: f, x: x, y: y, start: start, parameters: slices.Clone(start), sampleWeights: slices.Repeat([]float64{1}, len(y))}
	if sampleWeights != nil {
		floats.ScaleTo(m.sampleWeights, 1/floats.Max(sampleWeights), sampleWeights)
	}
	centre := order.Median(y, m.sampleWeights)
	if m.spread = cmp.Or(order.Deviation(y, centre), math.Abs(centre), 1); m.spread < 1e-140 || m.spread > 1e140 {
		return nil, errors.New("y is too large or too small for a float64 to hold its square; rescale it")
	}
	m.rounding = 1e-10*m.spread + 0x1p-52*math.Abs(centre)
	return m, nil
}

// sample returns the model on at most searchRows rows, spread by the golden ratio
// so that no period in the table can fall in step with them.
func (m *model) sample() *model {
	var usable []int
	for i, w := range m.sampleWeights {
		if w > 0 {
			usable = append(usable, i)
		}
	}
	n := max(searchRows, 50*len(m.start))
	if len(usable) <= n {
		return m
	}
	sample := *m
	sample.x, sample.y, sample.sampleWeights = mat.NewDense(n, m.x.RawMatrix().Cols, nil), make([]float64, n), make([]float64, n)
	sample.parameters = slices.Clone(m.start)
	for k := range n {
		_, place := math.Modf(float64(k) * math.Phi)
		i := usable[int((float64(k)+place)/float64(n)*float64(len(usable)))]
		sample.x.SetRow(k, m.x.RawRowView(i))
		sample.y[k], sample.sampleWeights[k] = m.y[i], m.sampleWeights[i]
	}
	return &sample
}

func (m *model) Len() int                  { return len(m.y) }
func (m *model) Parameters() []float64     { return slices.Clone(m.parameters) }
func (m *model) SetParameters(p []float64) { copy(m.parameters, p) }
func (m *model) Rounding() float64         { return m.rounding }

func (m *model) residual(i int, parameters []float64) float64 {
	return m.y[i] - m.f(m.x.RawRowView(i), parameters)
}

func (m *model) loss(i int, parameters []float64) float64 {
	if r := m.residual(i, parameters); r*r < largestLoss {
		return r * r
	}
	return largestLoss // for NaN too
}

func (m *model) Losses(dst []float64) {
	for i := range dst {
		dst[i] = m.loss(i, m.parameters)
	}
}

func (m *model) sumOfSquares(weights, parameters []float64) (sum float64) {
	for i, w := range weights {
		if w > 0 {
			sum += w * m.loss(i, parameters)
		}
	}
	return sum
}

// Fit is Levenberg and Marquardt's method, which never raises the sum of squares.
func (m *model) Fit(ctx context.Context, weights []float64) error {
	m.fitted = append(m.fitted[:0], weights...)
	size := len(m.parameters)
	sum, damping := m.sumOfSquares(weights, m.parameters), 1e-3
	pulls, pull, step := make([]float64, m.Len()), mat.NewVecDense(size, nil), mat.NewVecDense(size, nil)
	for range maxSteps {
		m.differentiate(ctx, weights)
		for i, w := range weights {
			if pulls[i] = 0; w > 0 && m.loss(i, m.parameters) < largestLoss {
				pulls[i] = w * m.residual(i, m.parameters)
			}
		}
		pull.MulVec(m.jacobian.T(), mat.NewVecDense(len(pulls), pulls))
		g, before := m.gram(weights), sum
		for ; sum == before && damping < 1e10 && ctx.Err() == nil; damping *= 10 {
			if !m.factor.Factorize(damped(g, damping)) || m.factor.SolveVecTo(step, pull) != nil {
				continue
			}
			if mat.Dot(step, pull) <= converged*sum && damping <= 1e-3 {
				break
			}
			next := floats.DivTo(make([]float64, size), step.RawVector().Data, m.lengths)
			floats.Add(next, m.parameters)
			if lower := m.sumOfSquares(weights, next); lower < sum && !math.IsNaN(floats.Sum(next)*0) {
				m.parameters, sum, damping = next, lower, max(damping/100, 1e-13)
			}
		}
		if m.stalled = before-sum > converged*before; !m.stalled || sum <= floats.Sum(weights)*m.rounding*m.rounding*1e-6 {
			m.stalled = false
			break
		}
	}
	return ctx.Err()
}

func damped(g *mat.SymDense, damping float64) *mat.SymDense {
	sum := mat.NewSymDense(g.SymmetricDim(), nil)
	sum.CopySym(g)
	for j := range g.SymmetricDim() {
		sum.SetSym(j, j, g.At(j, j)+damping)
	}
	return sum
}

// differentiate fills in the Jacobian for the rows that have a weight, by central
// differences. Its columns get the weighted length 1, so units do not matter.
func (m *model) differentiate(ctx context.Context, weights []float64) {
	if m.jacobian == nil {
		m.jacobian, m.lengths = mat.NewDense(m.Len(), len(m.parameters), nil), make([]float64, len(m.parameters))
	}
	column, total := make([]float64, m.Len()), floats.Sum(weights)
	for j := 0; j < len(m.parameters) && ctx.Err() == nil; j++ {
		// A parameter's size says nothing of its scale if it is a place in time, so the
		// step shrinks until it moves the curve only a little.
		size := cmp.Or(max(math.Abs(m.parameters[j]), 1e-3*math.Abs(m.start[j])), 1)
		var length float64
		for step := 1e-5 * size; ; step /= 32 {
			width := difference(column, m.f, m.x, weights, m.parameters, j, step)
			var moved float64 // the sum of squares, in units of y's spread
			for i, w := range weights {
				move := column[i] * width / m.spread
				moved += w * move * move
			}
			if length = math.Sqrt(moved) * m.spread / width; moved <= 1e-6*total || step < 1e-13*size {
				break
			}
		}
		if m.lengths[j] = length; !(length > 1e-300 && length < math.MaxFloat64) {
			m.lengths[j] = 1
			clear(column)
		}
		floats.Scale(1/m.lengths[j], column)
		m.jacobian.SetCol(j, column)
	}
}

// difference writes the curve's slope in parameter j for each row that has a weight,
// and 0 where it is undefined. It returns the width of the difference.
func difference(dst []float64, f Func, x *mat.Dense, weights, parameters []float64, j int, step float64) float64 {
	low, high := slices.Clone(parameters), slices.Clone(parameters)
	low[j], high[j] = low[j]-step, high[j]+step
	width := high[j] - low[j]
	for i := range dst {
		if dst[i] = 0; weights == nil || weights[i] != 0 {
			if slope := (f(x.RawRowView(i), high) - f(x.RawRowView(i), low)) / width; math.Abs(slope) <= math.MaxFloat64 {
				dst[i] = slope
			}
		}
	}
	return width
}

// gram returns Σ weights[i]·gᵢgᵢᵀ over the Jacobian's rows.
func (m *model) gram(weights []float64) *mat.SymDense {
	size := len(m.parameters)
	g := make([]float64, size*size)
	for i, w := range weights {
		if row := m.jacobian.RawRowView(i); w != 0 {
			for j, v := range row {
				floats.AddScaled(g[j*size+j:(j+1)*size], w*v, row[j:])
			}
		}
	}
	return mat.NewSymDense(size, g)
}

// Leverages is the optional method of package robust.
func (m *model) Leverages(ctx context.Context, dst []float64) {
	m.differentiate(ctx, m.sampleWeights)
	if m.factor.Factorize(damped(m.gram(m.fitted), 1e-12)) {
		m.leverages(dst)
	}
}

// leverages writes gᵢᵀG⁻¹gᵢ for the factored G, wherever dst is not 0.
func (m *model) leverages(dst []float64) {
	var inverse mat.SymDense
	_ = m.factor.InverseTo(&inverse) // which only warns of a large condition number
	for i, wanted := range dst {
		if g := m.jacobian.RowView(i); wanted != 0 {
			dst[i] = mat.Inner(g, &inverse, g)
		}
	}
}
