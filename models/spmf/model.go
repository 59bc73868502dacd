package spmf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/internal/order"
)

// A model is the w-step: an mm.Penalized whose samples are the entries.
type model struct {
	entries       []Entry
	rows, columns *side
	rank          int
	parameters    int
	residuals     []float64
	// size is the median size of the values other than 0, and spread the same less any
	// offset. Noise at the floor is rounding error, or what the solver leaves of exact data.
	size, spread, floor float64
	// probes are entries drawn at random, enough to take a quantile from.
	probes []int32

	loss       Loss
	sweeps     int // the most in one w-step
	givenRidge float64
	// noise is the deviation that the ridge and the tolerances follow.
	noise, ridge float64
	reweighted   []float64 // room for the weights of the absolute loss
}

const (
	maxSweeps = 50
	maxProbes = 1 << 15
	// settled is the gain of a sweep, for each entry and in units of the noise, at
	// which a w-step ends.
	settled = 1e-4
)

func newModel(matrix Matrix, rank int, seed uint64) (*model, error) {
	if err := matrix.check(rank); err != nil {
		return nil, err
	}
	n := len(matrix.Entries)
	m := &model{
		entries: matrix.Entries, rank: rank, residuals: make([]float64, n),
		rows:    newSide(matrix.Entries, matrix.Rows, rank, func(e Entry) (int, int) { return e.Row, e.Column }),
		columns: newSide(matrix.Entries, matrix.Columns, rank, func(e Entry) (int, int) { return e.Column, e.Row }),
	}
	if i := m.rows.repeated(matrix.Columns); i >= 0 {
		return nil, &EntryError{i, m.entries[i], "has the same row and column as an earlier one"}
	}
	if m.parameters = max(0, m.rows.parameters(rank)+m.columns.parameters(rank)-rank*rank); m.parameters >= n {
		return nil, fmt.Errorf("rank %d has %d free parameters but only %d entries are observed, so any values would fit; lower the rank", rank, m.parameters, n)
	}
	for i, e := range m.entries {
		m.residuals[i] = e.Value
	}
	m.size = cmp.Or(order.Deviation(m.residuals, 0), 1)
	if m.size < 1/largestValue {
		return nil, fmt.Errorf("the values are of size %.2g, too small to square; scale them up", m.size)
	}
	rng := rand.New(rand.NewPCG(seed, 0))
	m.seedFactors(rng)
	for i := range min(n, maxProbes) {
		if n > maxProbes {
			i = rng.IntN(n)
		}
		m.probes = append(m.probes, int32(i))
	}
	m.updateResiduals()
	return m, nil
}

func (m *model) Len() int { return len(m.entries) }

func (m *model) Losses(dst []float64) {
	for i, r := range m.residuals {
		dst[i] = m.lossOf(r)
	}
}

func (m *model) lossOf(residual float64) float64 { return m.lossAt(residual, m.noise) }

func (m *model) lossAt(residual, noise float64) float64 {
	if m.loss == Squared {
		return residual * residual
	}
	if size := math.Abs(residual); size > corner(noise) {
		return size - corner(noise)/2
	}
	return residual * residual / (2 * corner(noise))
}

// corner is the residual up to which the absolute loss is a parabola.
func corner(noise float64) float64 { return noise / 10 }

func (m *model) Penalty() float64 {
	return m.ridge * (floats.Dot(m.rows.factors, m.rows.factors) + floats.Dot(m.columns.factors, m.columns.factors))
}

// Fit solves for the rows and the columns in turn. No sweep raises the objective.
func (m *model) Fit(ctx context.Context, weights []float64) error {
	for range m.sweeps {
		if err := ctx.Err(); err != nil {
			return err
		}
		squares := m.squaredWeights(weights)
		gain := m.solve(m.rows, m.columns, squares) + m.solve(m.columns, m.rows, squares)
		if gain <= settled*m.lossOf(m.noise)*float64(m.Len()) {
			break
		}
		if m.loss == Absolute {
			m.updateResiduals()
		}
	}
	m.updateResiduals()
	return nil
}

// squaredWeights returns the weights of a sum of squares that lies above the
// weighted loss, and touches it at the present residuals.
func (m *model) squaredWeights(weights []float64) []float64 {
	if m.loss == Squared {
		return weights
	}
	if m.reweighted == nil {
		m.reweighted = make([]float64, m.Len())
	}
	for i, r := range m.residuals {
		m.reweighted[i] = weights[i] / (2 * max(math.Abs(r), corner(m.noise)))
	}
	return m.reweighted
}

func (m *model) updateResiduals() {
	m.split(m.rows, func(from, to int) {
		for i := from; i < to; i++ {
			u := m.factor(m.rows, i)
			for _, c := range m.rows.line(i) {
				m.residuals[c.entry] = c.value - dot(u, m.factor(m.columns, int(c.across)))
			}
		}
	})
}

func (m *model) factor(s *side, line int) []float64 { return s.factors[line*m.rank:][:m.rank] }

// dot is quicker than a call to BLAS on vectors as short as a rank.
func dot(a, b []float64) (sum float64) {
	b = b[:len(a)]
	for k, x := range a {
		sum += x * b[k]
	}
	return sum
}

// canonical returns the factors with the same product that come from its singular
// value decomposition, with the largest entry of each column of W positive.
func canonical(rows, columns *side, rank int) (u, w *mat.Dense, err error) {
	errFailed := errors.New("the factors could not be made orthogonal")
	var bases, rests [2]mat.Dense // each side's factors are its basis times its rest, transposed
	var svd mat.SVD
	for k, s := range []*side{rows, columns} {
		factors := mat.NewDense(s.lines(), rank, s.factors)
		if !svd.Factorize(factors, mat.SVDThinU) {
			return nil, nil, errFailed
		}
		svd.UTo(&bases[k])
		rests[k].Mul(factors.T(), &bases[k])
	}
	var core, left, right mat.Dense
	if core.Mul(rests[0].T(), &rests[1]); !svd.Factorize(&core, mat.SVDThin) {
		return nil, nil, errFailed
	}
	svd.UTo(&left)
	svd.VTo(&right)
	u, w = new(mat.Dense), new(mat.Dense)
	u.Mul(&bases[0], &left)
	w.Mul(&bases[1], &right)
	lengths := svd.Values(nil)
	for k := range lengths {
		column := w.ColView(k)
		lengths[k] = math.Copysign(math.Sqrt(lengths[k]), mat.Max(column)+mat.Min(column))
	}
	for s, factors := range map[*side]*mat.Dense{rows: u, columns: w} {
		for i := range s.lines() {
			if floats.Mul(factors.RawRowView(i), lengths); len(s.line(i)) == 0 {
				clear(factors.RawRowView(i))
			}
		}
	}
	return u, w, nil
}
