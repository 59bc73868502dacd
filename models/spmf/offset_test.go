package spmf_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/models/spmf"
)

func TestTimestampsInSomeColumnsHideNoOutlier(t *testing.T) {
	for _, c := range []struct{ rows, columns, far int }{{80, 12, 1}, {80, 12, 2}, {80, 12, 6}, {30, 100, 2}, {3000, 8, 8}} {
		rng := rand.New(rand.NewPCG(1, 2))
		normal := func(rows, columns int) *mat.Dense {
			m := mat.NewDense(rows, columns, nil)
			m.Apply(func(_, _ int, _ float64) float64 { return 5 * rng.NormFloat64() }, m)
			return m
		}
		var x mat.Dense
		var corrupted []int
		x.Mul(normal(c.rows, 2), normal(2, c.columns))
		x.Apply(func(i, j int, v float64) float64 {
			if j < c.far {
				v += 1.7e12
			}
			// Among few such columns, the offset's factor can fit an outlier.
			if entry := i*c.columns + j; entry%53 == 0 && (j >= c.far || c.far > 5) {
				v, corrupted = v+20, append(corrupted, entry)
			}
			return v + 0.2*rng.NormFloat64()
		}, &x)
		got, err := spmf.Fit(t.Context(), spmf.Observed(&x), spmf.Settings{Rank: 3})
		require.NoError(t, err)
		require.InEpsilon(t, 0.2, got.Scale, 0.1, c)
		require.Subset(t, got.Outliers, corrupted, c)
		require.Less(t, len(got.Outliers), len(corrupted)+c.rows*c.columns/100, c)
	}
}
