package linear_test

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/models/linear"
)

func TestShortTablesShowTheirOutliers(t *testing.T) {
	short := designOf(t, "short", "y ~ .")
	require.Equal(t, []int{0, 1}, regress(t, short.X, short.Y, linear.Settings{}).Outliers)
	coleman := designOf(t, "coleman", "Y ~ .")
	for _, pace := range []mm.Pace{nil, mm.Share{To: 0.9}} {
		fit := regress(t, coleman.X, coleman.Y, linear.Settings{Pace: pace})
		require.Equal(t, []int{2, 17}, fit.Outliers)
		require.InDelta(t, 0.82, fit.Scale, 0.04) // the other rows give 0.782, before any correction for tails
	}
}

// With h − q rows replaced, the most that the guarantee covers, by points ever further out.
func TestTheFitDoesNotBreakDown(t *testing.T) {
	for seed := range uint64(30) {
		rng := rand.New(rand.NewPCG(seed, 4))
		n, p := 12+rng.IntN(50), 1+rng.IntN(4)
		for _, far := range []float64{1e6, 1e12} {
			x, y := plane(seed, n, p, 0)
			for i := range (n+p+2)/2 - (p + 1) - 1 {
				x.Set(i, 0, x.At(i, 0)*[]float64{1, 1e-3, 100}[seed%3]+float64(seed%2)*50)
				y[i] = far * (1 + x.At(i, 0)) // exactly on a plane of their own
			}
			require.Less(t, floats.Norm(regress(t, x, y, linear.Settings{}).Estimates(), 2), 1e3, "seed %d", seed)
		}
	}
}

func TestPredictionIntervalsCoverWhereverTheDataLie(t *testing.T) {
	const draws = 200
	var mean, single float64
	for seed := range uint64(draws) {
		x, y := plane(seed, 41, 2, 4)
		truth := 1 + floats.Sum(x.RawRowView(40))
		x.Apply(func(_, j int, v float64) float64 { return v + 1e10*float64(j) }, x)
		fit := regress(t, x.Slice(0, 40, 0, 2).(*mat.Dense), y[:40], linear.Settings{})
		got, err := fit.Intervals(linear.Rows{X: x.Slice(40, 41, 0, 2).(*mat.Dense), Len: 1}, 0.9)
		require.NoError(t, err)
		if got[0].Confidence[0] < truth && truth < got[0].Confidence[1] {
			mean++
		}
		if got[0].Prediction[0] < y[40] && y[40] < got[0].Prediction[1] {
			single++
		}
	}
	require.InDeltaSlice(t, []float64{0.9, 0.9}, []float64{mean / draws, single / draws}, 0.055)
}

func TestACategorysTestKeepsItsLevelAndHasPower(t *testing.T) {
	for _, levels := range []int{4, 30} {
		feature := dataset.Feature{Name: "g", Levels: make([]string, levels)}
		p := func(seed uint64, effect float64) float64 {
			x, y := plane(seed, 15*levels+60, 1, 5)
			x = withColumns(x, levels-1, func(i, j int) float64 { return map[bool]float64{true: 1}[i%levels == j+1] })
			floats.AddScaled(y, effect, mat.Col(nil, 1, x))
			fit, err := linear.FitTable(t.Context(), &dataset.Design{X: x, Y: y, Features: []dataset.Feature{{Name: "x"}, feature}}, linear.Settings{})
			require.NoError(t, err)
			test, err := fit.Test("g")
			require.NoError(t, err)
			require.Equal(t, levels-1, test.Freedom)
			return test.P
		}
		var rejected float64
		for seed := range uint64(100) {
			if p(seed, 0) < 0.2 {
				rejected++
			}
		}
		require.InDelta(t, 20, rejected, 10, "%d levels", levels)
		require.Less(t, p(0, 3), 1e-4)
	}
}

func TestRSquaredIgnoresOutliers(t *testing.T) {
	x, y := plane(1, 3000, 3, 600)
	require.InDelta(t, 0.75, regress(t, x, y, linear.Settings{}).RSquared, 0.02)
}

func TestSoftmaxStandardErrorsMatchTheSpreadOverDraws(t *testing.T) {
	var estimates, reported []float64
	for seed := range uint64(100) {
		x, y := plane(seed, 200, 1, 0)
		rng := rand.New(rand.NewPCG(seed, 5))
		for i := range y {
			y[i] = distuv.NewCategorical([]float64{1, math.Exp(x.At(i, 0) / 2), math.Exp(-x.At(i, 0) / 2)}, rng).Rand()
		}
		fit := regress(t, x, y, linear.Settings{Spec: linear.Spec{Loss: linear.Logistic, NoRidge: true}, Pace: mm.Fixed{Lambda: 100}})
		estimates, reported = append(estimates, fit.Estimates()[5]), append(reported, fit.Covariance.Errors[5])
	}
	require.InEpsilon(t, stat.StdDev(estimates, nil), stat.Mean(reported, nil), 0.15)
}

func TestRobustDistancesUnmaskLeveragePoints(t *testing.T) {
	distances, cutoff, err := linear.RobustDistances(t.Context(), realTables(t)["hbk"].X)
	require.NoError(t, err)
	require.Greater(t, floats.Min(distances[:14]), 5*cutoff)
	require.Less(t, floats.Max(distances[14:]), cutoff)
}

// countdown is cancelled after so many looks at it.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellingAtAnyStageIsReported(t *testing.T) {
	x, y, poisson := counts(1, 60)
	for _, settings := range []linear.Settings{{}, withLoss(linear.Absolute), poisson} {
		all := &countdown{t.Context(), math.MaxInt}
		_, err := linear.Fit(all, x, y, settings)
		require.NoError(t, err)
		looks := math.MaxInt - all.left
		for left := looks - 1; left >= 0; left -= 1 + (looks-left)/4 {
			_, err := linear.Fit(&countdown{t.Context(), left}, x, y, settings)
			require.ErrorIs(t, err, context.Canceled, "%s, after %d of %d", settings.Loss, left, looks)
		}
	}
}

// BenchmarkCancel reports the longest that a fit of a wide table goes on after it is cancelled.
func BenchmarkCancel(b *testing.B) {
	x, y := plane(1, 6000, 1000, 0)
	classes := make([]float64, len(y))
	for i := range y {
		classes[i] = math.Max(0, math.Copysign(1, y[i]))
	}
	for _, loss := range []linear.Loss{linear.Squared, linear.Binomial, linear.Logistic, linear.Hinge} {
		b.Run(string(loss), func(b *testing.B) {
			var longest time.Duration
			for b.Loop() {
				for _, wait := range []time.Duration{100 * time.Millisecond, 700 * time.Millisecond, 2 * time.Second} {
					ctx, cancel := context.WithTimeout(b.Context(), wait)
					start := time.Now()
					_, err := linear.Fit(ctx, x, classes, withLoss(loss))
					cancel()
					require.ErrorIs(b, err, context.DeadlineExceeded)
					longest = max(longest, time.Since(start)-wait)
				}
			}
			b.ReportMetric(longest.Seconds(), "longest-s")
		})
	}
}
