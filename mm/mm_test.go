package mm_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/go-spl/spl/latentloss"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/regularizer"
)

// shrunk is a mean with a ridge, whose parameter can be saved.
type shrunk struct {
	mean
	ridge float64
}

func (m *shrunk) Penalty() float64          { return m.ridge * m.at * m.at }
func (m *shrunk) Parameters() []float64     { return []float64{m.at} }
func (m *shrunk) SetParameters(p []float64) { m.at = p[0] }
func (m *shrunk) Fit(_ context.Context, weights []float64) error {
	m.at = floats.Dot(m.data, weights) / (floats.Sum(weights) + m.ridge)
	return nil
}

// contaminated draws n values around 3 with σ = 1, and moves every fourth far up.
func contaminated(seed uint64, n int) []float64 {
	rng := rand.New(rand.NewPCG(seed, 0))
	data := make([]float64, n)
	for i := range data {
		if data[i] = 3 + rng.NormFloat64(); i%4 == 0 {
			data[i] += 10 + 10*rng.Float64()
		}
	}
	return data
}

func allRegularizers(t *testing.T) []regularizer.Regularizer {
	t.Helper()
	fromPenalty, err := latentloss.FromPenalty(latentloss.SCAD{Gamma: 3, Lambda: 2})
	require.NoError(t, err)
	all := []regularizer.Regularizer{fromPenalty, regularizer.Func(func(v, lambda float64) float64 { return lambda * v * (math.Log(v) - 1) })}
	for _, name := range regularizer.Names() {
		r, err := regularizer.Named(name, 0)
		require.NoError(t, err)
		all = append(all, r)
	}
	return all
}

func TestLatentObjectiveNeverRisesAtAFixedAge(t *testing.T) {
	for _, r := range allRegularizers(t) {
		for seed, pace := range []mm.Pace{mm.Geometric{}, mm.Share{Schedule: mm.Root, Paces: 3}, mm.Scale{}, mm.Cutoff{Loss: 9}} {
			model := &shrunk{mean{data: contaminated(uint64(seed), 24)}, 0.5}
			var last mm.Iteration
			falls := 0
			result, err := mm.Solve(t.Context(), mm.Problem{Model: model, Weigher: mm.Plain(r), Pace: pace},
				mm.Settings{Tolerance: 1e-4, Recorder: func(it mm.Iteration) error {
					if it.Step > 0 {
						require.LessOrEqual(t, it.Objective, last.Objective*(1+1e-9), "%T %T", r, pace)
						falls++
					}
					last = it
					return nil
				}})
			require.NoError(t, err)
			require.Equal(t, mm.Converged, result.Status, "%T %T", r, pace)
			require.Positive(t, falls)
			want := model.Penalty()
			for _, loss := range result.Losses {
				want += latentloss.Value(r, loss, result.Lambda)
			}
			end := result.Path[len(result.Path)-1]
			require.InEpsilon(t, want, end.Objective, 1e-7, "%T %T", r, pace)
			require.Equal(t, model.Parameters(), end.Parameters)
		}
	}
}

func solve(t *testing.T, problem mm.Problem, settings mm.Settings) *mm.Result {
	t.Helper()
	result, err := mm.Solve(t.Context(), problem, settings)
	require.NoError(t, err)
	return result
}

func TestGeometricPaceToTheEndGivesTheOrdinaryFit(t *testing.T) {
	model := &mean{data: contaminated(1, 100)}
	path := solve(t, mm.Problem{Model: model, Pace: mm.Geometric{Factor: 2, Until: 1}}, mm.Settings{}).Path
	for k := 1; k < len(path); k++ {
		require.InEpsilon(t, 2*path[k-1].Lambda, path[k].Lambda, 1e-15)
	}
	require.InDelta(t, stat.Mean(model.data, nil), model.at, 1e-12)

	result := solve(t, mm.Problem{Model: model, Pace: mm.Geometric{Lambda: 4, MaxLambda: 9}}, mm.Settings{})
	require.InDelta(t, 9, result.Lambda, 0)
	require.InDelta(t, 3, model.at, 0.3)
}

func TestGeometricPaceLeavesAMajorityOfZeroLosses(t *testing.T) {
	model := &shrunk{mean: mean{data: []float64{0, 0, 0, 0, 1, 50}}}
	result := solve(t, mm.Problem{Model: model}, mm.Settings{Starts: []mm.Start{{Parameters: []float64{0}}}})
	require.Equal(t, mm.Converged, result.Status)
	require.Equal(t, []float64{1, 1, 1, 1, 1, 0}, result.Weights)
}

func TestSharePaceFollowsItsSchedule(t *testing.T) {
	halfway := map[mm.Schedule]float64{
		mm.Linear: 0.5, mm.Quadratic: 0.25, mm.Root: 0.70711, mm.Step: 0.66667, mm.Exponential: 0.11920, mm.Logarithmic: 0.83125,
	}
	losses := floats.Span(make([]float64, 1000), 1, 50)
	for schedule, height := range halfway {
		for _, r := range allRegularizers(t)[2:] {
			p := mm.Progress{Losses: losses, Weights: make([]float64, len(losses)), Weigher: mm.Plain(r)}
			pace := mm.Share{From: 0.2, To: 0.9, Paces: 3, Schedule: schedule}
			for _, want := range []float64{0.2, 0.2 + 0.7*height, 0.9} {
				lambda, done, err := pace.Next(p)
				require.NoError(t, err)
				require.False(t, done)
				require.NoError(t, p.Weigher.Weigh(p.Weights, losses, lambda))
				require.InDelta(t, want, p.Admitted(), 0.001, "%s %T", schedule, r)
				p.Paces++
			}
			_, done, err := pace.Next(p)
			require.NoError(t, err)
			require.True(t, done)
		}
	}
}

func TestScalePaceFindsTheNoiseAndTheOutliers(t *testing.T) {
	model := &mean{data: contaminated(2, 20000)}
	result := solve(t, mm.Problem{Model: model, Pace: mm.Scale{Parameters: 1}}, mm.Settings{})
	require.InDelta(t, 3, model.at, 0.03)
	require.InDelta(t, 1, mm.Scale{}.Sigma(mm.Progress{Losses: result.Losses, Weights: result.Weights}), 0.03)
}

func TestSampleWeightsEqualRepeatedSamples(t *testing.T) {
	data, counts := contaminated(3, 40), make([]float64, 40)
	var repeated []float64
	for i, x := range data {
		counts[i] = float64(i % 3)
		repeated = append(repeated, slices.Repeat([]float64{x}, i%3)...)
	}
	for _, pace := range []mm.Pace{mm.Geometric{}, mm.Share{}, mm.Scale{}} {
		weigher := mm.Plain(regularizer.Linear{})
		got := solve(t, mm.Problem{Model: &mean{data: data}, Weigher: weigher, Pace: pace, SampleWeights: counts}, mm.Settings{}).Path
		want := solve(t, mm.Problem{Model: &mean{data: repeated}, Weigher: weigher, Pace: pace}, mm.Settings{}).Path
		require.Len(t, got, len(want))
		for k := range want {
			require.InEpsilon(t, want[k].Objective, got[k].Objective, 1e-9)
			require.InEpsilon(t, want[k].Admitted, got[k].Admitted, 1e-9)
		}
	}
}

func TestBestStartWinsAndTheModelIsLeftThere(t *testing.T) {
	data := []float64{0, 0.1, -0.1, 0.2, -0.2, 10, 10.1, 20}
	only := func(i int) mm.Start {
		weights := make([]float64, len(data))
		weights[i] = 1
		return mm.Start{Weights: weights}
	}
	starts := []mm.Start{{}, only(5), only(1), only(7)} // the first admits nobody
	plain, parametric := &mean{data: data}, &shrunk{mean: mean{data: data}}
	for _, model := range []mm.Model{plain, parametric} {
		result := solve(t, mm.Problem{Model: model, Pace: mm.Fixed{Lambda: 1}}, mm.Settings{Starts: starts})
		require.Equal(t, 2, result.Start)
	}
	require.InDeltaSlice(t, []float64{0, 0}, []float64{plain.at, parametric.at}, 1e-12)
}

func TestLimitsAreReported(t *testing.T) {
	problem := mm.Problem{Model: &mean{data: contaminated(4, 50)}, Weigher: mm.Plain(regularizer.Log{}), Pace: mm.Fixed{Lambda: 1}}
	require.Equal(t, mm.IterationLimit, solve(t, problem, mm.Settings{MaxIterations: 1}).Status)
	problem.Pace = mm.Geometric{Until: 1}
	result := solve(t, problem, mm.Settings{MaxPaces: 2})
	require.Equal(t, mm.PaceLimit, result.Status)
	require.Len(t, result.Path, 2)
}

type fixedLosses []float64

func (l fixedLosses) Len() int                           { return len(l) }
func (l fixedLosses) Losses(dst []float64)               { copy(dst, l) }
func (fixedLosses) Fit(context.Context, []float64) error { return nil }

func TestErrorsNameTheCause(t *testing.T) {
	good := fixedLosses{2, 3}
	for want, problem := range map[string]mm.Problem{
		"index 1 is NaN":                      {Model: fixedLosses{1, math.NaN()}},
		"index 0 is -1":                       {Model: fixedLosses{-1, 1}},
		"lambda is 1 and the least loss is 2": {Model: good, Pace: mm.Fixed{Lambda: 1}},
		"lambda is 0":                         {Model: good, Pace: mm.Fixed{}},
		"factor is 1":                         {Model: good, Pace: mm.Geometric{Factor: 1}},
		"share is 1.5":                        {Model: good, Pace: mm.Share{To: 1.5}},
		`schedule "cubic"`:                    {Model: good, Pace: mm.Share{Schedule: "cubic"}},
		"cutoff is -1":                        {Model: good, Pace: mm.Scale{Cutoff: -1}},
		"1 weights for 2 samples":             {Model: good, SampleWeights: []float64{1}},
		"every weight is 0":                   {Model: good, SampleWeights: []float64{0, 0}},
		"no samples":                          {Model: fixedLosses{}},
		"no model":                            {},
	} {
		_, err := mm.Solve(t.Context(), problem, mm.Settings{})
		require.ErrorContains(t, err, want)
	}
}

func TestContextAndRecorderStopTheSearch(t *testing.T) {
	problem := mm.Problem{Model: &mean{data: contaminated(5, 50)}}
	ctx, cancel := context.WithCancel(t.Context())
	_, err := mm.Solve(ctx, problem, mm.Settings{Recorder: func(mm.Iteration) error { cancel(); return nil }})
	require.ErrorIs(t, err, context.Canceled)
	enough := errors.New("enough")
	_, err = mm.Solve(t.Context(), problem, mm.Settings{Recorder: func(mm.Iteration) error { return enough }})
	require.ErrorIs(t, err, enough)
}

func TestPlainStepAllocatesNothing(t *testing.T) {
	losses, weights := floats.Span(make([]float64, 100), 0, 5), make([]float64, 100)
	for _, r := range allRegularizers(t) {
		weigher := mm.Plain(r)
		var err error
		require.Zero(t, testing.AllocsPerRun(3, func() { err = weigher.Weigh(weights, losses, 2) }), "%T", r)
		require.NoError(t, err)
	}
}

func BenchmarkPlainStep(b *testing.B) {
	losses, weights := floats.Span(make([]float64, 1e6), 0, 5), make([]float64, 1e6)
	weigher := mm.Plain(regularizer.Polynomial{})
	b.ReportAllocs()
	for b.Loop() {
		if err := weigher.Weigh(weights, losses, 2); err != nil {
			b.Fatal(err)
		}
	}
}

func TestPacesTakeANilWeigherForHardWeights(t *testing.T) {
	for _, pace := range []mm.Pace{mm.Fixed{Lambda: 1}, mm.Cutoff{Loss: 2}, mm.Geometric{}, mm.Share{}, mm.Scale{}} {
		for paces := range 3 {
			p := mm.Progress{Paces: paces, Lambda: 1, Losses: []float64{0, 1, 2, 50}, Weights: []float64{1, 1, 1, 0}}
			got, _, err := pace.Next(p)
			require.NoError(t, err)
			p.Weigher = mm.Plain(regularizer.Hard{})
			want, _, _ := pace.Next(p)
			require.Equal(t, want, got, "%T", pace)
		}
	}
}

// adaptive notes the ages from which its paces began.
type adaptive struct {
	fixedLosses
	ages []float64
}

func (a *adaptive) Adapt(p mm.Progress) { a.ages = append(a.ages, p.Lambda) }

func TestAnAdaptiveModelIsToldOfEachPace(t *testing.T) {
	model := &adaptive{fixedLosses: fixedLosses{1, 2, 30}}
	solve(t, mm.Problem{Model: model, Pace: mm.Geometric{Lambda: 1, Factor: 2, MaxLambda: 4}}, mm.Settings{})
	require.Equal(t, []float64{0, 1, 2}, model.ages)
}
