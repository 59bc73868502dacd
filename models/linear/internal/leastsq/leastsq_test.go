package leastsq

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/models/internal/influence"
)

func TestVectorRowsMatchPortableOnes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for n := range 23 {
		draw := func() []float64 {
			return mapped(make([]float64, n), func(float64) float64 { return rng.NormFloat64() })
		}
		x, centre, factors, got, want := draw(), draw(), draw(), draw(), draw()
		require.InDelta(t, portableCentredDot(x, centre, factors), centredDot(x, centre, factors), 1e-12)
		copy(x, []float64{1e300, -1e300, math.NaN()})
		standardize(got, x, centre, factors)
		portableStandardize(want, x, centre, factors)
		require.Equal(t, want, got)
	}
}

// The reference is the textbook's dense algebra.
func TestAbsorbedLevelsGiveTheDenseFitAndSandwich(t *testing.T) {
	const n, levels = 300, 25
	for _, noIntercept := range []bool{false, true} {
		rng, skipped := rand.New(rand.NewPCG(2, 1)), int(indicator(!noIntercept))
		p := levels - skipped + 2
		x, z, y, w := mat.NewDense(n, p, nil), mat.NewDense(n, p+skipped, nil), make([]float64, n), make([]float64, n)
		for i := range y {
			row := x.RawRowView(i)
			if row[0], row[p-1] = 50+rng.NormFloat64(), 0.01*rng.NormFloat64(); i%levels >= skipped {
				row[1+i%levels-skipped] = 1
			}
			y[i], w[i] = float64(i%levels)+row[0]+rng.NormFloat64(), 0.5+rng.Float64()
			z.SetRow(i, append(slices.Repeat([]float64{1}, skipped), row...))
		}
		m := New(x, y, Options{NoIntercept: noIntercept})
		require.Equal(t, levels+1-skipped, m.levels)
		require.NoError(t, m.Fit(t.Context(), w))

		weighted := func(weights []float64) *mat.Dense {
			var product mat.Dense
			product.Mul(z.T(), mat.NewDiagDense(n, weights))
			return &product
		}
		var a, bread, beta, want mat.Dense
		a.Mul(weighted(w), z)
		require.NoError(t, bread.Inverse(&a))
		beta.Product(&bread, weighted(w), mat.NewVecDense(n, y))
		b := m.Unscale(m.beta)
		require.InDeltaSlice(t, beta.RawMatrix().Data, b[1-skipped:], 1e-7)
		require.InDeltaSlice(t, b, m.Unscale(m.Rescale(b)), 1e-9)

		variances := mapped(w, func(float64) float64 { return rng.Float64() })
		want.Product(&bread, weighted(variances), z, &bread)
		floats.Scale(1/(m.yUnit*m.yUnit), variances)
		got := m.inContrasts(m.Normal(t.Context(), w).sandwich(t.Context(), variances), false, 0)
		require.True(t, mat.EqualApprox(&want, got.Matrix().SliceSym(1-skipped, p+1), 1e-6))

		hats := m.Normal(t.Context(), w).hats(t.Context(), w)
		require.InDelta(t, m.Rank(), floats.Sum(hats), 1e-9)
		atZero, _ := m.Covariance(t.Context(), m.Normal(t.Context(), w), influence.Rows{Weights: w, Slopes: slices.Clone(w), Variances: variances}, n)
		require.Greater(t, atZero.Errors[1], got.Errors[1])
	}
}
