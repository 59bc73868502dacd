package linear

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/regularizer"
)

var cutInTwo = population{classes: 2, rows: 300, columns: 3}

func eachClassifier(t *testing.T, test func(t *testing.T, settings Settings)) {
	for _, loss := range []Loss{Logistic, Hinge} {
		t.Run(string(loss), func(t *testing.T) { test(t, Settings{Spec: Spec{Loss: loss}}) })
	}
}

func flippedLabels() (x *mat.Dense, y []float64, wrong []bool) {
	return cutInTwo.draw(rand.New(rand.NewPCG(1, 0)), cutInTwo.rows, corruption{flipped: 0.15})
}

func mustClassify(t *testing.T, x *mat.Dense, y []float64, settings Settings) *Result {
	t.Helper()
	result, err := Fit(t.Context(), x, y, settings)
	require.NoError(t, err)
	return result
}

func TestClassifierLeavesCleanDataAlone(t *testing.T) {
	eachClassifier(t, func(t *testing.T, settings Settings) {
		for _, p := range []population{
			{classes: 2, gap: 2, rows: 300, columns: 3},
			{classes: 2, gap: 6, rows: 300, columns: 3},
			{classes: 2, gap: 1, rare: 0.1, rows: 300, columns: 3},
			{classes: 3, gap: 3, rare: 0.03, rows: 300, columns: 3},
		} {
			mean := p.try(t, settings.Loss, corruption{}, 1, 3)
			assert.InDelta(t, mean.plain, mean.paced, 0.3, p)
			assert.Less(t, mean.flagged, 1.0, p)
		}
	})
}

func TestClassifierFindsWrongLabels(t *testing.T) {
	eachClassifier(t, func(t *testing.T, settings Settings) {
		for _, p := range []population{cutInTwo, {classes: 3, rows: 300, columns: 3}} {
			mean := p.try(t, settings.Loss, corruption{flipped: 0.15, far: 0.05}, 1, 3)
			assert.Greater(t, mean.paced, mean.plain+10, p)
			assert.Greater(t, mean.paced, 93.0, p)
			assert.Greater(t, mean.precision, 85.0, p)
			assert.Greater(t, mean.recall, 60.0, p) // a flip near the boundary looks like overlap
		}
	})
}

func TestClassifierKeepsARareClass(t *testing.T) {
	eachClassifier(t, func(t *testing.T, settings Settings) {
		x, y, _ := flippedLabels()
		y[7] = 2
		assert.NotContains(t, mustClassify(t, x, y, settings).Outliers, 7)
	})
}

func TestClassifierIgnoresUnits(t *testing.T) {
	eachClassifier(t, func(t *testing.T, settings Settings) {
		x, y, _ := flippedLabels()
		want := mustClassify(t, x, y, settings)
		scales, shifts := []float64{3600, 1e-9, 1e9}, []float64{1.7e9, 0, 0}
		var moved mat.Dense
		moved.Apply(func(_, j int, v float64) float64 { return scales[j]*v + shifts[j] }, x)
		got := mustClassify(t, &moved, y, settings)
		assert.Equal(t, want.Outliers, got.Outliers)
		for j, scale := range scales {
			assert.InDelta(t, want.Coefficients[j], got.Coefficients[j]*scale, 1e-2)
		}
		assert.InDelta(t, accuracy(t, want, x, y), accuracy(t, got, &moved, y), 1e-9)
		assert.Equal(t, append([]float64{got.Intercept}, got.Coefficients...), got.Path[len(got.Path)-1].Parameters)
	})
}

func TestClassifierSampleWeightsCountRows(t *testing.T) {
	eachClassifier(t, func(t *testing.T, settings Settings) {
		x, y, _ := flippedLabels()
		var values, labels []float64
		counts := make([]float64, len(y))
		for i := range y {
			counts[i] = float64(i % 3)
			for range i % 3 {
				values, labels = append(values, x.RawRowView(i)...), append(labels, y[i])
			}
		}
		want := mustClassify(t, mat.NewDense(len(labels), 3, values), labels, settings)
		x.Set(0, 0, 1e300)
		settings.SampleWeights = counts
		got := mustClassify(t, x, y, settings)
		assert.InDeltaSlice(t, want.Coefficients, got.Coefficients, 0.02)
		assert.NotEmpty(t, got.Outliers)
		assert.False(t, slices.ContainsFunc(got.Outliers, func(i int) bool { return counts[i] == 0 }))
	})
}

func TestClassifierShrugsOffAWildCell(t *testing.T) {
	eachClassifier(t, func(t *testing.T, settings Settings) {
		for _, p := range []population{cutInTwo, {classes: 3, rows: 200, columns: 3}} {
			for _, wild := range []float64{9999, -9999, 1e300, -1e300} {
				x, y, _ := p.draw(rand.New(rand.NewPCG(2, 0)), p.rows, corruption{})
				spoilt := mat.DenseCopyOf(x)
				spoilt.Set(0, 0, wild)
				assert.Greater(t, accuracy(t, mustClassify(t, spoilt, y, settings), x, y), 95.0, "%v in %v", wild, p)
			}
		}
	})
}

func TestClassifierTakesOddShapes(t *testing.T) {
	eachClassifier(t, func(t *testing.T, settings Settings) {
		assert.Positive(t, mustClassify(t, nil, []float64{0, 1, 1, 1}, settings).Intercept)

		x, y := mat.NewDense(2, 2, []float64{-1, 5, 1, 5}), []float64{0, 2}
		assert.InDelta(t, 100, accuracy(t, mustClassify(t, x, y, settings), x, y), 1e-9)

		settings.NoIntercept = true
		x, y, _ = flippedLabels()
		assert.Zero(t, mustClassify(t, x, y, settings).Intercept)
	})
}

func TestClassifierTakesAnyRegularizerAndPace(t *testing.T) {
	eachClassifier(t, func(t *testing.T, settings Settings) {
		x, y, _ := flippedLabels()
		for _, f := range []regularizer.Regularizer{regularizer.Hard{}, regularizer.Linear{}, regularizer.Exp{}, regularizer.Huber{}} {
			settings.Regularizer = f
			assert.InDelta(t, 45, len(mustClassify(t, x, y, settings).Outliers), 15, "%T", f)
		}
		settings.Regularizer, settings.Pace = nil, mm.Share{To: 0.9, Paces: 3}
		result := mustClassify(t, x, y, settings)
		assert.Len(t, result.Path, 3)
		assert.Subset(t, []float64{0, 1}, result.Weights, "a pace alone has hard weights")
		assert.Greater(t, result.Path[2].Admitted, result.Path[0].Admitted)
	})
}

func TestClassifierErrors(t *testing.T) {
	eachClassifier(t, func(t *testing.T, settings Settings) {
		refused := func(y []float64, settings Settings, message string) {
			t.Helper()
			_, err := Fit(t.Context(), nil, y, settings)
			assert.ErrorContains(t, err, message)
		}
		refused([]float64{0, math.Pi}, settings, "whole number")
		refused([]float64{1, 1}, settings, "fewer than two classes")
		y := []float64{0, 0, 0, 0, 1}
		refused(y, Settings{Spec: settings.Spec, SampleWeights: []float64{1, 1, 1, 1, 0}}, "only one class")
		refused(y, Settings{Spec: settings.Spec, Pace: mm.Share{To: 0.5}}, "fewer than two classes admitted")

		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := Fit(ctx, nil, y, settings)
		assert.ErrorIs(t, err, context.Canceled)
	})
}

func BenchmarkClassify(b *testing.B) {
	for _, loss := range []Loss{Logistic, Hinge} {
		x, y, _ := population{classes: 2, columns: 20}.draw(rand.New(rand.NewPCG(1, 0)), 100_000, corruption{flipped: 0.2})
		b.Run(string(loss), func(b *testing.B) {
			for b.Loop() {
				_, err := Fit(b.Context(), x, y, Settings{Spec: Spec{Loss: loss}})
				require.NoError(b, err)
			}
		})
	}
}

func TestClassifierTakesTheScalePaceByValueOrPointer(t *testing.T) {
	x, y := mat.NewDense(40, 1, nil), make([]float64, 40)
	for i := range y {
		x.Set(i, 0, float64(i%2)+math.Sin(float64(i)))
		y[i] = float64(i % 2)
	}
	eachClassifier(t, func(t *testing.T, settings Settings) {
		byValue, err := Fit(t.Context(), x, y, Settings{Spec: settings.Spec, Pace: mm.Scale{}})
		require.NoError(t, err)
		byPointer, err := Fit(t.Context(), x, y, Settings{Spec: settings.Spec, Pace: &mm.Scale{}})
		require.NoError(t, err)
		assert.Equal(t, byPointer.Weights, byValue.Weights)
	})
}
