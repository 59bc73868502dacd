package leastsq

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/go-spl/spl/internal/order"
)

// far bounds a scaled value, so that sums of its square stay finite.
const far = 1e100

// A scaling centres each column on its median and divides it by its typical
// deviation. A scaled row z starts with the intercept's 1. Columns that are out of
// the fit, the intercept's included, are scaled to 0.
type scaling struct {
	columns     int // of the data, with the absorbed ones
	noIntercept bool
	categories  []category // those that are not absorbed
	absorbed

	one             float64
	centre, inverse []float64
	yCentre, yUnit  float64
	yInverse        float64
}

// measure finds the scaling from a sample of the rows. For a column that is
// constant there, it looks at all rows that have a weight.
func (m *Model) measure(weights []float64) {
	centred := !m.noIntercept || m.levels > 0
	rows, _ := drawRows(m.Len(), weights, sampleRows, 0)
	values := make([]float64, len(rows))
	measure := func(value func(i int) float64) (centre, unit float64) {
		for k, i := range rows {
			values[k] = value(i)
		}
		if centred {
			centre = order.Median(values, nil)
		}
		unit = order.Deviation(values, centre)
		for i := 0; unit == 0 && i < m.Len(); i++ {
			unit = indicator(weightOf(weights, i) > 0) * min(math.Abs(value(i)-centre), math.MaxFloat64)
		}
		if unit == 0 {
			return centre, max(math.Abs(centre), 1)
		}
		return centre, max(1e-300, min(unit, 1e300))
	}
	m.one = indicator(centred && m.levels == 0)
	m.centre, m.inverse = make([]float64, columns(m.x)), make([]float64, columns(m.x))
	for j := range m.centre {
		centre, unit := measure(func(i int) float64 { return m.x.At(i, j) })
		m.centre[j], m.inverse[j] = centre, 1/unit
	}
	m.yCentre, m.yUnit = measure(func(i int) float64 { return m.y[i] })
	m.yInverse = 1 / m.yUnit
}

// size is the length of a scaled row.
func (s *scaling) size() int { return len(s.centre) + 1 }

// Rank counts the parameters that are in the fit.
func (s *scaling) Rank() int {
	return int(s.one) + floats.Count(func(inverse float64) bool { return inverse != 0 }, s.inverse) + s.levels - len(s.empty)
}

// Unit returns the size of a scaled residual of 1, in the data's units.
func (s *scaling) Unit() float64 { return s.yUnit }

// Unscaled leaves y unscaled, for a model whose parameters are a linear predictor's.
func (s *scaling) Unscaled() { s.yCentre, s.yUnit, s.yInverse = 0, 1, 1 }

// scaleRow writes the scaled row into the start of z.
func (s *scaling) scaleRow(z, x []float64) {
	z[0] = s.one
	standardize(z[1:len(x)+1], x, s.centre, s.inverse)
}

func (s *scaling) scaleY(y float64) float64 { return bounded((y - s.yCentre) * s.yInverse) }

// contrasts turns parameters into the intercept and a coefficient for each of the
// data's columns, still scaled. The intercept is the fit at x = 0 or, if central, at [scaling.Centre].
func (s *scaling) contrasts(beta []float64, central bool) []float64 {
	b := make([]float64, s.columns+1)
	b[0] = beta[0] * s.one
	var shift float64
	for j, inverse := range s.inverse {
		if inverse != 0 {
			b[1+s.column(j)] = beta[j+1]
			shift += beta[j+1] * (s.centre[j] * inverse) * indicator(!central)
		}
	}
	if s.levels == 0 {
		b[0] -= shift
		return b
	}
	intercepts, base := beta[s.size():], shift
	if !s.noIntercept || central {
		base, b[0] = intercepts[s.reference], intercepts[s.reference]-shift
	}
	for level := 1; level < s.levels; level++ {
		b[s.first+level] = intercepts[level] - base
	}
	for _, level := range s.empty {
		if level > 0 {
			b[s.first+level] = 0
		}
	}
	return b
}

// units returns the size of each of the contrasts in the data's units.
func (s *scaling) units() []float64 {
	units := slices.Repeat([]float64{s.yUnit}, s.columns+1)
	for j, inverse := range s.inverse {
		units[1+s.column(j)] *= inverse
	}
	return units
}

// Centre returns the row about which the columns are centred.
func (s *scaling) Centre() []float64 {
	centre := make([]float64, s.columns)
	for j, c := range s.centre {
		centre[s.column(j)] = c
	}
	return centre
}

// Unscale turns parameters into the intercept and the coefficients.
func (s *scaling) Unscale(beta []float64) []float64 {
	// y's centre is part of every intercept, which only the levels' differences lose.
	if s.levels > 0 && s.noIntercept {
		beta = slices.Clone(beta)
		floats.AddConst(s.yCentre/s.yUnit, beta[s.size():])
	}
	b := s.contrasts(beta, false)
	floats.Mul(b, s.units())
	if !s.noIntercept {
		b[0] += s.yCentre
	}
	return b
}

// Rescale is the inverse of Unscale.
func (s *scaling) Rescale(b []float64) []float64 {
	beta := make([]float64, s.size()+s.levels)
	intercept := b[0] - s.yCentre
	for j, inverse := range s.inverse {
		if slope := b[1+s.column(j)]; inverse != 0 {
			beta[j+1] = slope / (inverse * s.yUnit)
			intercept += slope * s.centre[j]
		}
	}
	beta[0] = s.one * intercept / s.yUnit
	for level := range s.levels {
		beta[s.size()+level] = (intercept + indicator(level > 0)*b[s.first+level]) / s.yUnit
	}
	return beta
}

// bounded cuts x down to ±far. The NaN of an overflow becomes far.
func bounded(x float64) float64 {
	switch {
	case x < -far:
		return -far
	case x <= far:
		return x
	}
	return far
}
