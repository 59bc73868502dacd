// Package influence gives each row's part in the sandwich covariance of an
// M-estimator, whose estimating equations are Σ ψᵢ·zᵢ = 0:
//
//	A⁻¹BA⁻¹    A = Σ ψ′ᵢ·zzᵀ    B = Σ ψᵢ²·zzᵀ
//
// Each row has its own ψ′ and ψ², so it holds under uneven noise.
package influence

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/go-spl/spl/mm/robust"
)

// Rows has a value for each row, times its sample weight s.
type Rows struct {
	// Weights are those of the last weighted fit, s·v. Slopes are s·ψ′, and Variances (s·ψ)².
	Weights, Slopes, Variances []float64
	// SampleWeights are s; nil means all 1.
	SampleWeights []float64
	// LeastNoise is the variance of ψ per unit of weight that the model itself implies, if any.
	LeastNoise float64

	signs bool // ψ is only the residual's sign, which no fit shrinks
}

// Residuals are those of a robust fit.
type Residuals struct {
	// Values are in units of Unit. The fit's losses were their squares or, if
	// Absolute, their sizes, times its unit.
	Values   []float64
	Unit     float64
	Absolute bool
}

// Of returns the rows of a fit. It finds ψ′ by a difference of ψ, which works for any
// weigher. The difference is wide, so that it also finds the slope where ψ jumps,
// as under hard weights or the absolute loss; it narrows as 2σn^−⅕, like a uniform kernel's.
func Of(fit *robust.Result, r Residuals, sampleWeights []float64) (Rows, error) {
	n, positive := len(r.Values), len(r.Values)-floats.Count(func(s float64) bool { return s == 0 }, sampleWeights)
	width := 2 * fit.Scale / r.Unit * math.Pow(float64(positive), -0.2)
	rows := Rows{make([]float64, n), make([]float64, n), make([]float64, n), sampleWeights, 0, r.Absolute}
	pull := func(residual float64) float64 { return residual }
	if r.Absolute {
		pull = func(residual float64) float64 { return math.Copysign(1, residual) }
	}
	losses, weights := rows.Variances, rows.Weights // as scratch
	for _, shift := range []float64{-width, width} {
		for i, residual := range r.Values {
			size := (residual + shift) * r.Unit
			losses[i] = min(size*pull(size), 1e290)
		}
		if err := fit.Weigher.Weigh(weights, losses, fit.Lambda); err != nil {
			return rows, err
		}
		for i, residual := range r.Values {
			rows.Slopes[i] += weights[i] * pull(residual+shift) / (2 * shift)
		}
	}
	for i, residual := range r.Values {
		s := rows.sampleWeight(i)
		psi := s * fit.Weights[i] * pull(residual)
		if fit.Weights[i] == 0 && fit.Losses[i] > 4*math.Abs(residual*r.Unit*pull(residual*r.Unit)) { // hard whatever its residual
			s = 0
		}
		rows.Weights[i], rows.Slopes[i], rows.Variances[i] = s*fit.Weights[i], s*rows.Slopes[i], psi*psi
	}
	return rows, nil
}

func (r Rows) sampleWeight(i int) float64 {
	if r.SampleWeights == nil {
		return 1
	}
	return r.SampleWeights[i]
}

// Freedom returns the rows that have a weight, less the parameters.
func (r Rows) Freedom(parameters int) float64 {
	return float64(floats.Count(func(w float64) bool { return w > 0 }, r.Weights) - parameters)
}

// AllowFor corrects the rows for their leverages h, from 0 to 1. The fit draws near a
// row, so its ψ² is too small by about 1 − h. As h nears 1 the row says nothing of
// its own noise, and takes that of all the rows instead. Under even noise the
// variance is inflated by 1 + h + h², which is HC3's factor without its pole.
//
// It returns Satterthwaite's degrees of freedom for the covariance as a whole. They
// are few when a few rows make most of it, and +Inf if it owes nothing to any.
func (r Rows) AllowFor(leverages []float64, parameters int) float64 {
	var room, whole, unevenness float64
	for i, h := range leverages {
		room += r.sampleWeight(i) * r.Weights[i] * max(1-h, 0)
	}
	total := floats.Sum(r.Weights)
	noise, slope := max(floats.Sum(r.Variances)/max(room, 1e-9*total), r.LeastNoise), floats.Sum(r.Slopes)/total
	for i, h := range leverages {
		w, pooled := r.Weights[i], 0.0
		if h = min(h, 1); h > 0 && !r.signs {
			pooled = h * h * noise * r.sampleWeight(i) * w
			r.Variances[i] = (1+h)*r.Variances[i]/max(1-h, 1e-9) + pooled
		}
		r.Slopes[i] = (1-h)*r.Slopes[i] + h*slope*w
		if w > 0 { // a leverage that was too small to work out is about the mean
			reach := cmp.Or(h/w, float64(parameters)/total) / noise
			own := reach * (r.Variances[i] - pooled)
			whole, unevenness = whole+reach*r.Variances[i], unevenness+own*own
		}
	}
	// A normal's fourth moment gives a factor of 3. One coefficient rests on about half as many rows as all do.
	if freedom := 1.5 * whole * whole / unevenness; freedom < 1e15 {
		return max(freedom, 1)
	}
	return math.Inf(1)
}

// PoolSlopes gives every row the mean slope, for when their own leave A singular.
func (r Rows) PoolSlopes() {
	floats.ScaleTo(r.Slopes, floats.Sum(r.Slopes)/floats.Sum(r.Weights), r.Weights)
}
