package linear_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/go-spl/spl/dataset/formula"
	"github.com/go-spl/spl/dataset/table"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/models/linear"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/spcl"
)

func designOf(t *testing.T, name, text string) *formula.Design {
	t.Helper()
	rows, err := table.ReadFile("testdata/"+name+".csv", table.Options{})
	require.NoError(t, err)
	design, err := formula.New(rows, text, formula.Settings{})
	require.NoError(t, err)
	return design
}

func withLoss(loss linear.Loss) linear.Settings {
	return linear.Settings{Spec: linear.Spec{Loss: loss}}
}

// counts draws Poisson counts whose log rate is −0.5 + 0.5x, over uneven exposures.
func counts(seed uint64, n int) (x *mat.Dense, y []float64, settings linear.Settings) {
	x, y = plane(seed, n, 1, 0)
	settings = withLoss(linear.Poisson)
	rng := rand.New(rand.NewPCG(seed, 3))
	for i := range y {
		settings.Offsets = append(settings.Offsets, rng.Float64())
		y[i] = distuv.Poisson{Lambda: math.Exp(-0.5 + 0.5*x.At(i, 0) + settings.Offsets[i]), Src: rng}.Rand()
	}
	return x, y, settings
}

func TestCountsAgreeWithR(t *testing.T) {
	vaso := designOf(t, "vaso", "Y ~ log(Volume) + log(Rate)")
	for _, spec := range []linear.Spec{{Loss: linear.Binomial}, {Loss: linear.Logistic, NoRidge: true}} {
		fit := regress(t, vaso.X, vaso.Y, linear.Settings{Spec: spec})
		require.InEpsilonSlice(t, []float64{-6.8515, 10.7343, 9.3643}, fit.Estimates(), 0.005) // glmrob's method BY
		require.Equal(t, []int{3, 17}, fit.Outliers)
	}
	carrots, settings := designOf(t, "carrots", "cbind(success, total - success) ~ logdose + block"), withLoss(linear.Binomial)
	settings.Trials = carrots.Trials
	plain, err := linear.FitPlain(t.Context(), carrots.X, carrots.Y, settings)
	require.NoError(t, err)
	require.InDeltaSlice(t, []float64{2.022645, -1.817404, 0.300882, -0.542390}, parameters(plain), 2e-6) // glm

	proportions := floats.DivTo(make([]float64, len(carrots.Y)), carrots.Y, carrots.Trials)
	require.Equal(t, regress(t, carrots.X, carrots.Y, settings).Plane, regress(t, carrots.X, proportions, settings).Plane)
}

// Small counts are so skewed that, uncorrected, these weights would miss by over 0.05.
func TestSmallCountsAreFittedWithoutBias(t *testing.T) {
	x, y, settings := counts(1, 6000)
	plain, err := linear.FitPlain(t.Context(), x, y, settings)
	require.NoError(t, err)
	for _, settings.Regularizer = range []regularizer.Regularizer{nil, regularizer.Exp{}} {
		require.InDeltaSlice(t, parameters(plain), regress(t, x, y, settings).Estimates(), 0.008)
	}
}

func TestCountsResistOutliersUnderAnyFinish(t *testing.T) {
	x, y, settings := counts(2, 400)
	want := regress(t, x, y, settings)
	for i := range 40 { // five of them bad leverage points
		if y[i] = 60; i%8 == 0 {
			x.Set(i, 0, 12)
			y[i] = 0
		}
	}
	x.Set(0, 0, 1e300)
	y[1] = 1e15
	prior, err := spcl.New(spcl.Prior{Costs: ones(400)})
	require.NoError(t, err)
	for name, finish := range map[string]linear.Settings{"default": {}, "pace": {Pace: mm.Share{To: 0.89}}, "prior": {Prior: prior}} {
		finish.Spec, finish.Offsets = settings.Spec, settings.Offsets
		got := regress(t, x, y, finish)
		require.InDeltaSlice(t, want.Estimates(), got.Estimates(), 0.12, name)
		require.Subset(t, got.Outliers, upTo(40), name)
		require.NotNil(t, got.StandardErrors, name)
	}
}

func TestCountsIgnoreUnitsAndOrigins(t *testing.T) {
	x, y, settings := counts(3, 200)
	want := regress(t, x, y, settings)
	for _, move := range [][2]float64{{1e-9, 0}, {1e9, 0}, {3600, 1.7e9}} {
		var moved mat.Dense
		moved.Apply(func(_, _ int, v float64) float64 { return move[0]*v + move[1] }, x)
		got := regress(t, &moved, y, settings)
		require.InEpsilon(t, want.Coefficients[0], got.Coefficients[0]*move[0], 1e-5)
		require.InEpsilon(t, want.StandardErrors.Coefficients[0], got.StandardErrors.Coefficients[0]*move[0], 1e-4)
	}
}

func TestSeparationIsReported(t *testing.T) {
	x := mat.NewDense(6, 1, []float64{0, 0, 0, 1, 1, 1})
	for loss, y := range map[linear.Loss][]float64{linear.Binomial: {0, 0, 0, 1, 0, 1}, linear.Poisson: {3, 1, 2, 0, 0, 0}, linear.Logistic: {0, 1, 0, 2, 2, 1}} {
		settings := linear.Settings{Spec: linear.Spec{Loss: loss, NoRidge: true}}
		fit := regress(t, x, y, settings)
		require.True(t, fit.Separated, loss)
		require.Equal(t, linear.Diverged, fit.Status, loss)
		require.Nil(t, fit.Covariance, loss)
		settings.Ridge, settings.NoRidge = 1, false
		fit = regress(t, x, y, settings)
		require.Equal(t, mm.Converged, fit.Status, loss)
		require.Less(t, floats.Norm(fit.Estimates(), 2), 5.0, loss)
	}
}

func TestATwoByTwoTableHasWoolfsStandardError(t *testing.T) {
	settings := withLoss(linear.Binomial)
	settings.Trials = []float64{100, 120}
	fit := regress(t, mat.NewDense(2, 1, []float64{0, 1}), []float64{20, 60}, settings)
	require.InDelta(t, math.Log(4), fit.Coefficients[0], 0.01)
	require.InDelta(t, 1.04, fit.StandardErrors.Coefficients[0]/math.Sqrt(1.0/20+1.0/80+1.0/60+1.0/60), 0.04) // a robust fit is a little less efficient
}

func TestBadCountsAreNamed(t *testing.T) {
	y, three := []float64{0, 2, 1.5}, slices.Repeat([]float64{3}, 3)
	for want, settings := range map[string]linear.Settings{
		"index 2: 1.5 is not a count": withLoss(linear.Poisson),
		"index 1: 2 is neither":       withLoss(linear.Binomial),
		"successes in 3 trials":       {Spec: linear.Spec{Loss: linear.Binomial}, Trials: three},
		"takes no trials":             {Trials: three},
		"2 offsets for 3 rows":        {Offsets: three[1:]},
		"positive ridge":              {Spec: linear.Spec{Loss: linear.Hinge, NoRidge: true}},
	} {
		_, err := linear.Fit(t.Context(), nil, y, settings)
		require.ErrorContains(t, err, want)
	}
}
