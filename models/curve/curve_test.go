package curve_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/mm/robust"
	"github.com/go-spl/spl/models/curve"
	"github.com/go-spl/spl/models/linear"
	"github.com/go-spl/spl/regularizer"
)

// The treated cells of Treloar's puromycin experiment, as R has them.
var (
	concentration = mat.NewDense(12, 1, []float64{0.02, 0.02, 0.06, 0.06, 0.11, 0.11, 0.22, 0.22, 0.56, 0.56, 1.1, 1.1})
	velocity      = []float64{76, 47, 97, 107, 123, 139, 159, 152, 191, 201, 207, 200}
)

func michaelisMenten(x, p []float64) float64 { return p[0] * x[0] / (p[1] + x[0]) }

func Example() {
	y := append([]float64{}, velocity...)
	y[8] = 19 // a slip for 191
	fit, err := curve.Fit(context.Background(), michaelisMenten, concentration, y, []float64{100, 0.5}, robust.Settings{})
	if err != nil {
		panic(err)
	}
	fmt.Printf("top %.0f, by least squares %.0f; outliers %v\n", fit.Parameters[0], fit.Plain[0], fit.Outliers)
	// Output: top 214, by least squares 171; outliers [8]
}

func TestPlainFitIsRsNls(t *testing.T) {
	fit, err := curve.Fit(t.Context(), michaelisMenten, concentration, velocity, []float64{1, 1}, robust.Settings{})
	require.NoError(t, err)
	require.InEpsilonSlice(t, []float64{212.6837, 0.06412128}, fit.Plain, 1e-5)
}

// sigmoid draws 10/(1 + exp(−t)) with noise, and a quarter of the rows at 30.
func sigmoid(n int, origin, unit float64) (curve.Func, *mat.Dense, []float64) {
	rng, x, y := rand.New(rand.NewPCG(1, 0)), mat.NewDense(n, 1, nil), make([]float64, n)
	for i := range y {
		t := 10*rng.Float64() - 5
		if y[i] = 10/(1+math.Exp(-t)) + 0.3*rng.NormFloat64(); i%4 == 0 {
			y[i] += 30
		}
		x.Set(i, 0, origin+unit*t)
	}
	return func(x, p []float64) float64 { return p[0] / (1 + math.Exp((p[1]-x[0])/p[2])) }, x, y
}

func TestOutliersUnitsAndFinishes(t *testing.T) {
	for n, settings := range map[int]robust.Settings{60: {}, 1200: {}, 80: {Weigher: mm.Plain(regularizer.Linear{})}, 100: {Pace: mm.Share{To: 0.75}}} {
		var first *curve.Result
		for _, move := range [][2]float64{{0, 1}, {1.7e9, 60}, {0, 1e-9}} {
			f, x, y := sigmoid(n, move[0], move[1])
			fit, err := curve.Fit(t.Context(), f, x, y, []float64{5, move[0] + move[1], 2 * move[1]}, settings)
			require.NoError(t, err)
			require.Equal(t, mm.Converged, fit.Status)
			require.InDeltaSlice(t, []float64{10, 0, 1}, []float64{fit.Parameters[0], (fit.Parameters[1] - move[0]) / move[1], fit.Parameters[2] / move[1]}, 0.25)
			require.InDelta(t, n/4, len(fit.Outliers), 3+float64(n)/200)
			if first == nil {
				first = fit
			}
			require.InEpsilon(t, first.Covariance.Errors[1], fit.Covariance.Errors[1]/move[1], 0.01)
		}
	}
}

func TestAStraightCurveIsTheLinearFit(t *testing.T) {
	_, x, y := sigmoid(80, 0, 1)
	want, err := linear.Fit(t.Context(), x, y, linear.Settings{})
	require.NoError(t, err)
	got, err := curve.Fit(t.Context(), func(x, p []float64) float64 { return p[0] + p[1]*x[0] }, x, y, []float64{0, 0}, robust.Settings{})
	require.NoError(t, err)
	require.InDeltaSlice(t, want.Estimates(), got.Parameters, 1e-4)
	require.InEpsilonSlice(t, want.Covariance.Errors, got.Covariance.Errors, 1e-3)
}

func TestExactOpenAndUndefinedCurves(t *testing.T) {
	y := make([]float64, 12)
	for i := range y {
		y[i] = michaelisMenten(concentration.RawRowView(i), []float64{200, 0.1})
	}
	y[3] = 0
	fit, err := curve.Fit(t.Context(), michaelisMenten, concentration, y, []float64{100, 1}, robust.Settings{})
	require.NoError(t, err)
	require.Zero(t, fit.Scale)
	require.Equal(t, []int{3}, fit.Outliers)

	fit, err = curve.Fit(t.Context(), func(x, p []float64) float64 { return p[0] * p[1] * x[0] }, concentration, velocity, []float64{1, 2}, robust.Settings{})
	require.NoError(t, err)
	require.Nil(t, fit.Covariance)

	_, err = curve.Fit(t.Context(), michaelisMenten, concentration, velocity, []float64{1, -0.06}, robust.Settings{})
	require.ErrorContains(t, err, "+Inf at index 2")

	ctx, cancel := context.WithCancel(t.Context())
	_, err = curve.Fit(ctx, michaelisMenten, concentration, velocity, []float64{1, 1}, robust.Settings{Progress: func(int, int) { cancel() }})
	require.ErrorIs(t, err, context.Canceled)
}

// The sample is never rewritten: every release must open it.
func TestVersion1Opens(t *testing.T) {
	saved, err := curve.Load("testdata/curve-v1.json")
	require.NoError(t, err)
	got, err := saved.Intervals(mat.NewDense(1, 1, []float64{0.5}), 0.95)
	require.NoError(t, err)
	require.InDelta(t, 190.785*0.5/0.5603766, got[0].Value, 1e-3)
	require.Greater(t, got[0].Prediction[1], got[0].Confidence[1])
}

func FuzzLoad(f *testing.F) {
	sample, err := os.ReadFile("testdata/curve-v1.json")
	require.NoError(f, err)
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text []byte) {
		path := filepath.Join(t.TempDir(), "model.json")
		require.NoError(t, os.WriteFile(path, text, 0o600))
		if saved, err := curve.Load(path); err == nil {
			if got, err := saved.Intervals(mat.NewDense(1, 1, []float64{1}), 0.9); err == nil {
				require.LessOrEqual(t, got[0].Confidence[0], got[0].Confidence[1])
			}
		}
	})
}
