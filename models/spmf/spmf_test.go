package spmf_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/models/spmf"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/spcl"
)

var small = recipe{Rows: 40, Columns: 30, Rank: 2, Missing: 0.2, Outliers: 0.15, Noise: 0.1}

func draw(r recipe, seed uint64) problem {
	return r.Draw(rand.New(rand.NewPCG(seed, 0)))
}

func fit(t *testing.T, x mat.Matrix, settings spmf.Settings) *spmf.Result {
	t.Helper()
	result, err := spmf.Fit(t.Context(), spmf.Observed(x), settings)
	require.NoError(t, err)
	return result
}

// With no gaps, the ridge's optimum is the singular value decomposition with each
// value lowered by the ridge.
func TestPlainFitIsTheShrunkenSVD(t *testing.T) {
	const ridge = 2
	x := draw(recipe{Rows: 20, Columns: 12, Rank: 3, Noise: 0.01}, 1).Observed
	var svd mat.SVD
	require.True(t, svd.Factorize(x, mat.SVDThin))
	values := svd.Values(nil)
	floats.AddConst(-ridge, values[:3])
	clear(values[3:])
	var u, v, want, gram mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	want.Product(&u, mat.NewDiagDense(len(values), values), v.T())

	got := fit(t, x, spmf.Settings{Rank: 3, Plain: true, Ridge: ridge})
	require.True(t, mat.EqualApprox(got, &want, 5e-3))
	gram.Mul(got.U.T(), got.U)
	require.True(t, mat.EqualApprox(&gram, mat.NewDiagDense(3, values[:3]), 5e-3), "%v", mat.Formatted(&gram))
}

func TestDefaultsComeNearTheOracle(t *testing.T) {
	clean, exact, short := standard, standard, recipe{Rows: 200, Columns: 12, Rank: 2, Outliers: 0.1, Noise: 0.1}
	clean.Outliers, exact.Noise = 0, 0
	for seed := range uint64(5) {
		p := draw(standard, seed)
		got := fit(t, p.Observed, spmf.Settings{Rank: 4, Seed: seed})
		require.Less(t, p.Error(got), 0.065)
		require.InEpsilon(t, 0.1, got.Scale, 0.1)
		require.InEpsilon(t, 2000, len(got.Outliers), 0.03)
		require.Equal(t, mm.Converged, got.Status)

		p = draw(clean, seed)
		plain := p.Error(fit(t, p.Observed, spmf.Settings{Rank: 4, Plain: true}))
		require.Less(t, p.Error(fit(t, p.Observed, spmf.Settings{Rank: 4})), 1.02*plain)
		p = draw(exact, seed)
		require.Less(t, p.Error(fit(t, p.Observed, spmf.Settings{Rank: 4})), 1e-4)
		p = draw(short, seed)
		require.Less(t, p.Error(fit(t, p.Observed, spmf.Settings{Rank: 2})), 0.1)
	}
}

func TestUnitsOffsetsAndSentinelsDoNotMatter(t *testing.T) {
	for _, unit := range []float64{1e-40, 1e40} {
		p := draw(small, 1)
		want := p.Error(fit(t, p.Observed, spmf.Settings{Rank: 2}))
		p.Observed.Scale(unit, p.Observed)
		p.Truth.Scale(unit, p.Truth)
		require.InEpsilon(t, want, p.Error(fit(t, p.Observed, spmf.Settings{Rank: 2}))/unit, 1e-3)
	}
	p := draw(small, 2)
	for _, m := range []*mat.Dense{p.Observed, p.Truth} {
		m.Apply(func(_, _ int, x float64) float64 { return x + 1000 }, m)
	}
	p.Observed.Set(3, 4, -1e90)
	require.Less(t, p.Error(fit(t, p.Observed, spmf.Settings{Rank: 3})), 0.1)
}

func TestObjectiveFallsWithinEachPace(t *testing.T) {
	p := draw(small, 1)
	for _, loss := range []spmf.Loss{spmf.Squared, spmf.Absolute} {
		for _, name := range regularizer.Names() {
			r, err := regularizer.Named(name, 0)
			require.NoError(t, err)
			var last float64
			steps := 0
			got := fit(t, p.Observed, spmf.Settings{Rank: 2, Loss: loss, Weigher: mm.Plain(r), Pace: mm.Share{From: 0.6, To: 0.8, Paces: 3},
				Recorder: func(it mm.Iteration) error {
					if it.Step > 0 {
						require.LessOrEqual(t, it.Objective, last+1e-9*math.Abs(last), "%s %s", loss, name)
						steps++
					}
					last = it.Objective
					return nil
				}})
			require.Positive(t, steps)
			require.Less(t, p.Error(got), 0.15, "%s %s", loss, name)
			require.Less(t, p.Error(fit(t, p.Observed, spmf.Settings{Rank: 2, Loss: loss, Weigher: mm.Plain(r)})), 0.3, "%s %s", loss, name)
		}
	}
}

// A third of the entries are off by too little to be told from their residuals,
// but are known to be doubtful.
func TestCurriculumHoldsBackDoubtfulEntries(t *testing.T) {
	p := draw(recipe{Rows: 60, Columns: 60, Rank: 2, Noise: 0.1}, 1)
	observed, rng := spmf.Observed(p.Observed), rand.New(rand.NewPCG(1, 1))
	costs := make([]float64, len(observed.Entries))
	for i := range costs {
		if rng.IntN(3) == 0 {
			costs[i] = 1
			observed.Entries[i].Value += 0.3 * rng.NormFloat64()
		}
	}
	prior, err := spcl.New(spcl.Prior{Costs: costs, Budget: new(20.0)})
	require.NoError(t, err)
	guided, err := spmf.Fit(t.Context(), observed, spmf.Settings{Rank: 2, Weigher: prior})
	require.NoError(t, err)
	unguided, err := spmf.Fit(t.Context(), observed, spmf.Settings{Rank: 2})
	require.NoError(t, err)
	require.InDelta(t, 20, floats.Dot(costs, guided.Weights), 1e-6)
	require.Less(t, p.Error(guided), 0.85*p.Error(unguided))
}

func TestEmptyLinesAreReported(t *testing.T) {
	p := draw(small, 1)
	for j := range small.Columns {
		p.Observed.Set(0, j, math.NaN())
		p.Truth.Set(0, j, 0)
	}
	observed := spmf.Observed(p.Observed)
	observed.Columns++
	got, err := spmf.Fit(t.Context(), observed, spmf.Settings{Rank: 2})
	require.NoError(t, err)
	require.Equal(t, [][]int{{0}, {30}}, [][]int{got.EmptyRows, got.EmptyColumns})
	require.Equal(t, []float64{0, 0}, got.U.RawRowView(0))
	require.Less(t, p.Error(mat.DenseCopyOf(got).Slice(0, 40, 0, 30)), 0.1)

	for _, value := range []float64{0, 7} { // a rank above the true one, and no noise
		constant := mat.NewDense(6, 6, nil)
		constant.Apply(func(int, int, float64) float64 { return value }, constant)
		got = fit(t, constant, spmf.Settings{Rank: 2})
		require.True(t, mat.EqualApprox(got, constant, 1e-6))
		require.Empty(t, got.Outliers)
	}
}

func TestCoresChangeNothing(t *testing.T) {
	x := draw(recipe{Rows: 400, Columns: 400, Rank: 2, Outliers: 0.1, Noise: 0.1}, 1).Observed
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := fit(t, x, spmf.Settings{Rank: 2})
	runtime.GOMAXPROCS(3)
	require.True(t, mat.Equal(one.U, fit(t, x, spmf.Settings{Rank: 2}).U))
}

func TestBadInputIsRefused(t *testing.T) {
	for want, spoil := range map[string]func(*spmf.Matrix, *spmf.Settings){
		"between 1 and 30":       func(_ *spmf.Matrix, s *spmf.Settings) { s.Rank = 31 },
		"the rank is 0":          func(_ *spmf.Matrix, s *spmf.Settings) { s.Rank = 0 },
		"any values would fit":   func(_ *spmf.Matrix, s *spmf.Settings) { s.Rank = 20 },
		"unknown loss":           func(_ *spmf.Matrix, s *spmf.Settings) { s.Loss = "l3" },
		"the ridge is NaN":       func(_ *spmf.Matrix, s *spmf.Settings) { s.Ridge = math.NaN() },
		"the cutoff is -1":       func(_ *spmf.Matrix, s *spmf.Settings) { s.Cutoff = -1 },
		"no weigher and no pace": func(_ *spmf.Matrix, s *spmf.Settings) { s.Plain, s.Pace = true, mm.Share{} },
		"enough": func(_ *spmf.Matrix, s *spmf.Settings) {
			s.Recorder = func(mm.Iteration) error { return errors.New("enough") }
		},
		"0 observed entries":   func(m *spmf.Matrix, _ *spmf.Settings) { m.Entries = nil },
		"would pass the limit": func(m *spmf.Matrix, _ *spmf.Settings) { m.Rows = math.MaxInt },
		"is NaN":               func(m *spmf.Matrix, _ *spmf.Settings) { m.Entries[5].Value = math.NaN() },
		"is +Inf":              func(m *spmf.Matrix, _ *spmf.Settings) { m.Entries[5].Value = math.Inf(1) },
		"outside the 40 by 30": func(m *spmf.Matrix, _ *spmf.Settings) { m.Entries[5].Column = 30 },
		"as an earlier one":    func(m *spmf.Matrix, _ *spmf.Settings) { m.Entries[500] = m.Entries[5] },
	} {
		matrix, settings := spmf.Observed(draw(small, 1).Observed), spmf.Settings{Rank: 2}
		spoil(&matrix, &settings)
		_, err := spmf.Fit(t.Context(), matrix, settings)
		require.ErrorContains(t, err, want)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := spmf.Fit(ctx, spmf.Observed(draw(small, 1).Observed), spmf.Settings{Rank: 2})
	require.ErrorIs(t, err, context.Canceled)
}
