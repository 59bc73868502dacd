package plots

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/plot"
)

// Rho draws the loss of robust regression that each regularizer gives on squared
// residuals, ρ(r) = F(r²)/2. For a penalty such as Tukey's, take the regularizer
// from latentloss.FromPenalty. The axis ends at the root of the greatest loss.
func Rho(regularizers []Named, settings TheorySettings) (*plot.Plot, error) {
	return againstResiduals(regularizers, settings, Labels{"Robust losses", "residual r", "ρ(r)"},
		func(n Named, r float64) float64 { return n.latent(r*r) / 2 })
}

// Psi draws the influence of a residual, ψ(r) = ρ′(r) = r·v*(r²), as [Rho] draws ρ.
func Psi(regularizers []Named, settings TheorySettings) (*plot.Plot, error) {
	return againstResiduals(regularizers, settings, Labels{"Influence functions", "residual r", "ψ(r)"},
		func(n Named, r float64) float64 { return r * n.weight(r*r) })
}

func againstResiduals(regularizers []Named, settings TheorySettings, labels Labels, f func(Named, float64) float64) (*plot.Plot, error) {
	if len(regularizers) == 0 {
		return nil, errors.New("there are no regularizers to plot")
	}
	end, err := settings.lastLoss(regularizers...)
	if err != nil {
		return nil, err
	}
	reach, names := math.Sqrt(end), nameAges(regularizers, nil)
	if slices.ContainsFunc(regularizers, func(r Named) bool { return r.Lambda != 0 }) {
		names = nameAges(regularizers, &labels)
	}
	series := make([]Series, len(regularizers))
	for i, r := range regularizers {
		if series[i], err = sample(names[i], 2*reach, func(x float64) float64 { return f(r, x-reach) }); err != nil {
			return nil, err
		}
		for k := range series[i].X {
			series[i].X[k] -= reach
		}
	}
	return Curves(series, CurveSettings{Labels: labels})
}
