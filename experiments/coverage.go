package experiments

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/mm/robust"
	"github.com/go-spl/spl/models/curve"
	"github.com/go-spl/spl/models/inference"
	"github.com/go-spl/spl/models/linear"
	"github.com/go-spl/spl/regularizer"
)

const coverageRows = 100

// An intervalCase is a model of one standard normal x, whose second parameter is 1.
type intervalCase struct {
	name string
	// draw returns a row's y. Every tenth row is spoilt, if the case has outliers.
	draw func(rng *rand.Rand, x float64, spoilt bool) float64
	fit  func(ctx context.Context, x *mat.Dense, y []float64) ([]float64, *inference.Covariance, error)
}

func intervalCases() []intervalCase {
	plane := func(settings linear.Settings) func(context.Context, *mat.Dense, []float64) ([]float64, *inference.Covariance, error) {
		return func(ctx context.Context, x *mat.Dense, y []float64) ([]float64, *inference.Covariance, error) {
			fit, err := linear.Fit(ctx, x, y, settings)
			if err != nil {
				return nil, nil, err
			}
			return fit.Estimates(), fit.Covariance, nil
		}
	}
	loss := func(loss linear.Loss) linear.Settings { return linear.Settings{Spec: linear.Spec{Loss: loss}} }
	growth := func(ctx context.Context, x *mat.Dense, y []float64) ([]float64, *inference.Covariance, error) {
		fit, err := curve.Fit(ctx, func(x, p []float64) float64 { return p[0] * math.Tanh(p[1]*x[0]) }, x, y, []float64{5, 0.5}, robust.Settings{})
		if err != nil {
			return nil, nil, err
		}
		return fit.Parameters, fit.Covariance, nil
	}
	even := func(rng *rand.Rand, x float64, _ bool) float64 { return x + rng.NormFloat64() }
	uneven := func(rng *rand.Rand, x float64, _ bool) float64 { return x + (0.5+math.Abs(x))*rng.NormFloat64() }
	shifted := func(rng *rand.Rand, x float64, spoilt bool) float64 { return x + rng.NormFloat64() + 10*oneIf(spoilt) }
	count := func(rng *rand.Rand, rate float64) float64 { return distuv.Poisson{Lambda: rate, Src: rng}.Rand() }
	successes := func(rng *rand.Rand, x, trials float64) float64 {
		return distuv.Binomial{N: trials, P: 1 / (1 + math.Exp(1-x)), Src: rng}.Rand()
	}
	ofTwenty := loss(linear.Binomial)
	ofTwenty.Trials = slices.Repeat([]float64{20}, coverageRows)
	return []intervalCase{
		{"even noise", even, plane(linear.Settings{})},
		{"uneven noise", uneven, plane(linear.Settings{})},
		{"10% outliers", shifted, plane(linear.Settings{})},
		{"hard weights, uneven noise", uneven, plane(linear.Settings{Regularizer: regularizer.Hard{}})},
		{"share of 0.9, even noise", even, plane(linear.Settings{Pace: mm.Share{To: 0.9}})},
		{"share of 0.9, 10% outliers", shifted, plane(linear.Settings{Pace: mm.Share{To: 0.9}})},
		{"absolute loss, even noise", even, plane(loss(linear.Absolute))},
		{"absolute loss, uneven noise", uneven, plane(loss(linear.Absolute))},
		{"poisson", func(rng *rand.Rand, x float64, _ bool) float64 { return count(rng, math.Exp(x)) }, plane(loss(linear.Poisson))},
		{"poisson, 10% outliers", func(rng *rand.Rand, x float64, spoilt bool) float64 {
			return count(rng, math.Exp(x)) + 50*oneIf(spoilt)
		}, plane(loss(linear.Poisson))},
		{"poisson, variance 4μ", func(rng *rand.Rand, x float64, _ bool) float64 {
			return count(rng, distuv.Gamma{Alpha: math.Exp(2+x) / 3, Beta: 1.0 / 3, Src: rng}.Rand())
		}, plane(loss(linear.Poisson))},
		{"poisson, variance μ + μ²", func(rng *rand.Rand, x float64, _ bool) float64 {
			return count(rng, math.Exp(1+x)*rng.ExpFloat64())
		}, plane(loss(linear.Poisson))},
		{"poisson, variance μ + μ²/5", func(rng *rand.Rand, x float64, _ bool) float64 {
			return count(rng, math.Exp(2+x)*distuv.Gamma{Alpha: 5, Beta: 5, Src: rng}.Rand())
		}, plane(loss(linear.Poisson))},
		{"binomial, 20 trials", func(rng *rand.Rand, x float64, _ bool) float64 { return successes(rng, x, 20) }, plane(ofTwenty)},
		{"binomial, 1 trial", func(rng *rand.Rand, x float64, _ bool) float64 { return successes(rng, x, 1) }, plane(loss(linear.Binomial))},
		{"curve, 10% outliers", func(rng *rand.Rand, x float64, spoilt bool) float64 {
			return 10*math.Tanh(x) + rng.NormFloat64() + 10*oneIf(spoilt)
		}, growth},
	}
}

func oneIf(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}

// score returns how often the 95% interval covers the truth, and the mean estimate.
// A fit without an interval counts as a miss.
func (c intervalCase) score(ctx context.Context, seed uint64, draws int) (covered, mean float64, err error) {
	for draw := range uint64(draws) {
		rng := rand.New(rand.NewPCG(seed, draw))
		x, y := mat.NewDense(coverageRows, 1, nil), make([]float64, coverageRows)
		for i := range y {
			x.Set(i, 0, rng.NormFloat64())
			y[i] = c.draw(rng, x.At(i, 0), i%10 == 0)
		}
		estimates, covariance, err := c.fit(ctx, x, y)
		if err != nil {
			return 0, 0, err
		}
		if mean += estimates[1] / float64(draws); covariance != nil {
			interval := covariance.Intervals(estimates, 0.95)[1]
			covered += oneIf(interval[0] <= 1 && 1 <= interval[1]) / float64(draws)
		}
	}
	return covered, mean, nil
}

// coverage measures how often the 95% intervals hold the true value.
func coverage(ctx context.Context, settings Settings) (*Report, error) {
	cases, draws := intervalCases(), cmp.Or(settings.Repeats, 1000)
	report, step := &Report{Metrics: map[string]float64{}}, settings.counter(len(cases))
	table := Table{Name: "coverage", Header: []string{"case", "95% intervals cover", "mean estimate of 1"}}
	for _, c := range cases {
		covered, mean, err := c.score(ctx, settings.Seed, draws)
		if err != nil {
			return nil, err
		}
		report.Metrics[c.name] = covered
		table.Rows = append(table.Rows, []string{c.name, fmt.Sprintf("%.1f%%", 100*covered), fmt.Sprintf("%.3f", mean)})
		step()
	}
	report.Tables, report.Findings = []Table{table}, []string{fmt.Sprintf("Each case has %d tables of %d rows.", draws, coverageRows)}
	return report, nil
}
