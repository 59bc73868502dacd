package vstep_test

import (
	"context"
	"encoding/json"
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/spcl"
	"github.com/go-spl/spl/spld"
)

var problems = flag.Uint64("problems", 20, "random problems for each regularizer and combination of priors")

// convex lists every allowed combination but ℓ2,1.
var convex = []string{
	"region", "order", "graph", "half", "region order", "region graph", "region half",
	"order graph", "graph half", "region order graph", "region graph half",
}

func random(t *testing.T, f, priors string, n int, seed uint64) *problem {
	p, rng := regularizers[f], rand.New(rand.NewPCG(seed, 1))
	p.losses = draw(rng, n, 1.5)
	for prior := range strings.FieldsSeq(priors) {
		switch prior {
		case "region":
			p.addRegion(rng)
		case "order":
			p.addOrder(t, rng)
		case "graph":
			p.addGraph(rng)
		case "sequence":
			p.addSequence(rng)
		default:
			p.addGroups(rng, spld.Norm(prior))
		}
	}
	return &p
}

func TestConvexCombinationsAreOptimal(t *testing.T) {
	for _, priors := range convex {
		for f := range regularizers {
			t.Run(priors+"/"+f, func(t *testing.T) {
				for seed := range *problems {
					p := random(t, f, priors, 1+int(seed%10), seed)
					v := p.solve(t, lambda)
					require.Less(t, p.gap(t, v), 1e-6, "seed %d: %v for %+v", seed, v, p)
				}
			})
		}
	}
}

func TestGapSeesAWrongAnswer(t *testing.T) {
	p := random(t, "linear", "region graph half", 8, 1)
	v := p.solve(t, lambda)
	floats.Scale(0.999, v)
	assert.Greater(t, p.gap(t, v), 1e-5)
}

func TestBinaryOptimaMatchEnumeration(t *testing.T) {
	for _, priors := range []string{"l21", "order"} {
		for seed := range 10 * *problems {
			p := random(t, "hard", priors, 1+int(seed%11), seed)
			v := p.solve(t, lambda)
			require.False(t, slices.ContainsFunc(v, func(v float64) bool { return v != 0 && v != 1 }), "%v", v)
			require.InDelta(t, p.enumerate(), p.objective(v, lambda), 1e-12, "%s, seed %d", priors, seed)
		}
	}
}

func TestLargerProblemsAreOptimal(t *testing.T) {
	for _, priors := range []string{"graph", "region half", "region graph", "region graph half"} {
		for _, f := range []string{"hard", "linear", "polynomial"} {
			for seed := range *problems / 10 {
				p := random(t, f, priors, 80, seed)
				require.Less(t, p.gap(t, p.solve(t, lambda)), 1e-6, "%s, %s, seed %d", priors, f, seed)
			}
		}
	}
}

// However large μ is, a sequence needs no more than a few hundred rounds.
func TestSequencesAreOptimalWithoutManySweeps(t *testing.T) {
	for _, f := range []string{"hard", "linear", "scad"} {
		for seed := range 3 * *problems {
			p := random(t, f, "sequence", 1+int(seed%60), seed)
			require.Less(t, p.gap(t, p.solve(t, lambda)), 1e-6, "%s, seed %d", f, seed)
		}
	}
	const n = 20_000
	losses := fill(n, rand.New(rand.NewPCG(1, 0)).ExpFloat64)
	w := must(spcl.New(spcl.Prior{Graph: must(spcl.Sequence(n)), Mu: new(100.0), MaxSweeps: 300}))
	require.NoError(t, w.Weigh(make([]float64, n), losses, 1))
}

// On many samples the search starts from a guess. The answer is optimal if one
// price explains every weight, and the budget is spent unless that price is 0.
func TestRegionOnManySamplesMeetsKKT(t *testing.T) {
	for seed := range uint64(12) {
		p := random(t, "log", "region", 20_000, seed)
		v := p.solve(t, lambda)
		g, dearest := p.gradient(v), floats.MaxIdx(p.costs)
		price := -g[dearest] / p.costs[dearest]
		floats.AddScaled(g, price, p.costs)
		require.Less(t, floats.Norm(g, math.Inf(1)), 1e-9*(1+price))
		require.Greater(t, price, -1e-12)
		require.InDelta(t, 0, price*(1-floats.Dot(p.costs, v)/p.budget), 1e-9)
	}
}

// Outliers may have any loss, and a budget may be 0.
func TestExtremeValuesStayFeasible(t *testing.T) {
	for _, priors := range append(convex, "l21") {
		for f := range regularizers {
			for seed := range *problems / 10 {
				p := random(t, f, priors, 9, seed)
				if f != "hard" && priors == "l21" {
					continue
				}
				p.losses[2], p.losses[5], p.budget = 1e30, 1e300, p.budget*float64(seed%2)
				v := make([]float64, 9)
				require.NoError(t, p.prior(t, false).Weigh(v, p.losses, lambda), "%s, %s, seed %d", priors, f, seed)
				p.budget += 1e-100
				require.True(t, p.feasible(v), "%s, %s, seed %d: %v", priors, f, seed, v)
				require.Less(t, v[2]+v[5], 1e-9)
			}
		}
	}
}

func TestWeightsDoNotDependOnTheUnits(t *testing.T) {
	for _, priors := range append(convex, "l21") {
		p := random(t, "hard", priors, 30, 3)
		for i := range p.losses { // no ties, so that the optimum is unique
			p.losses[i] += math.Sqrt(float64(i+2)) / 100
		}
		w, want, got := p.prior(t, true), make([]float64, 30), make([]float64, 30)
		require.NoError(t, w.Weigh(want, p.losses, lambda))
		for _, unit := range []float64{1e-100, 1e100} {
			require.NoError(t, w.Weigh(got, floats.ScaleTo(make([]float64, 30), unit, p.losses), lambda*unit))
			assert.InDeltaSlice(t, want, got, 1e-6, priors)
		}
	}
}

func TestARegularizerGivenByItsFormulaAlone(t *testing.T) {
	for _, priors := range convex {
		p := random(t, "linear", priors, 8, 2)
		want := p.objective(p.solve(t, lambda), lambda)
		p.f = regularizer.Func(regularizer.Linear{}.Value)
		assert.InDelta(t, want, p.objective(p.solve(t, lambda), lambda), 1e-6, priors)
	}
}

// location fits one number to its samples.
type location struct {
	samples []float64
	at      float64
}

func (m *location) Len() int { return len(m.samples) }

func (m *location) Losses(dst []float64) {
	for i, y := range m.samples {
		dst[i] = (y - m.at) * (y - m.at)
	}
}

func (m *location) Fit(_ context.Context, weights []float64) error {
	m.at = stat.Mean(m.samples, weights)
	return nil
}

func TestObjectiveNeverRisesWithinAPace(t *testing.T) {
	steps := 0
	for _, priors := range append(convex, "l21") {
		for _, f := range []string{"hard", "linear", "exp"} {
			for seed := range uint64(6) {
				if priors == "l21" && f != "hard" {
					continue
				}
				p, last := random(t, f, priors, 25, seed), 0.0
				problem := mm.Problem{Model: &location{samples: p.losses}, Weigher: p.prior(t, seed%2 == 0), Pace: mm.Share{From: 0.7, To: 0.9, Paces: 3}}
				_, err := mm.Solve(t.Context(), problem, mm.Settings{Recorder: func(it mm.Iteration) error {
					if it.Step > 0 {
						steps++
						require.LessOrEqual(t, it.Objective, last+1e-9, "%s, %s, seed %d", priors, f, seed)
					}
					last = it.Objective
					return nil
				}})
				require.NoError(t, err, "%s, %s, seed %d", priors, f, seed)
			}
		}
	}
	assert.Greater(t, steps, 1000)
}

type toys struct {
	SPLD struct {
		Group []int
		Loss  []float64
		Cases []toy
	}
	Half struct{ Cases []toy } `json:"diversity_half"`
	SPCL struct {
		Loss, A      []float64
		C, Lambda    float64
		Hard, Linear toy
	}
	Order struct {
		Loss       []float64
		Lambda     float64
		Chain, DAG struct {
			Edges        [][2]int
			Hard, Linear []float64
		}
	} `json:"partial_order"`
	Smoothness struct {
		Loss, Hard, Linear []float64
		Lambda, Mu         float64
		OneBag             []float64 `json:"spmil_one_bag_gamma_0.3"`
	}
}

type toy struct {
	Lambda, Gamma, Objective float64
	V                        []float64
}

func TestWorkedCases(t *testing.T) {
	text, err := os.ReadFile("testdata/toys.json")
	require.NoError(t, err)
	var toys toys
	require.NoError(t, json.Unmarshal(text, &toys))
	hard := regularizer.Hard{}
	both := func(p problem, lambda float64, wantHard, wantLinear []float64) {
		p.f = hard
		assert.InDeltaSlice(t, wantHard, p.solve(t, lambda), 1e-6)
		p.f = regularizer.Linear{}
		assert.InDeltaSlice(t, wantLinear, p.solve(t, lambda), 1e-6)
	}

	for norm, cases := range map[spld.Norm][]toy{spld.L21: toys.SPLD.Cases, spld.Half: toys.Half.Cases} {
		require.NotEmpty(t, cases)
		for _, c := range cases {
			p := problem{f: hard, losses: toys.SPLD.Loss, groups: toys.SPLD.Group, norm: norm, gamma: c.Gamma}
			v := p.solve(t, c.Lambda)
			// The reference leaves out the constant −f(1) of each sample.
			assert.InDelta(t, c.Objective+c.Lambda*float64(len(v)), p.objective(v, c.Lambda), 1e-6)
			if c.V != nil {
				assert.InDeltaSlice(t, c.V, v, 1e-6)
			}
		}
	}

	r := toys.SPCL
	both(problem{losses: r.Loss, costs: r.A, budget: r.C}, r.Lambda, r.Hard.V, r.Linear.V)

	o := toys.Order
	chain, err := spcl.Chains(6, []int{0, 1, 2, 3, 4, 5})
	require.NoError(t, err)
	both(problem{losses: o.Loss, order: chain}, o.Lambda, o.Chain.Hard, o.Chain.Linear)
	var edges []spcl.Edge
	for _, e := range o.DAG.Edges {
		edges = append(edges, spcl.Edge{From: e[0], To: e[1]})
	}
	dag, err := spcl.DAG(6, edges)
	require.NoError(t, err)
	both(problem{losses: o.Loss, order: dag}, o.Lambda, o.DAG.Hard, o.DAG.Linear)

	s := toys.Smoothness
	path := problem{losses: s.Loss, mu: s.Mu}
	for i := range 5 {
		path.edges, path.strengths = append(path.edges, spcl.Edge{From: i, To: i + 1}), append(path.strengths, 1)
	}
	both(path, s.Lambda, s.Hard, s.Linear)
	path.f, path.groups, path.norm, path.gamma = hard, make([]int, 6), spld.Half, 0.3
	assert.InDeltaSlice(t, s.OneBag, path.solve(t, s.Lambda), 1e-6)
}

// A budget that holds samples back must not drive λ up until the outliers are in.
func TestGeometricPaceStopsUnderATightBudget(t *testing.T) {
	model, costs := &location{}, make([]float64, 100)
	for i := range costs {
		model.samples, costs[i] = append(model.samples, math.Sin(float64(i))), float64(100-i)
	}
	for i := 90; i < 100; i++ {
		model.samples[i] = 50
	}
	for _, budget := range []*float64{nil, new(2000.0)} {
		prior, err := spcl.New(spcl.Prior{Costs: costs, Budget: budget})
		require.NoError(t, err)
		outliersOnly := slices.Concat(make([]float64, 85), slices.Repeat([]float64{1}, 15))
		result, err := mm.Solve(t.Context(), mm.Problem{Model: model, Weigher: prior}, mm.Settings{Starts: []mm.Start{{Weights: outliersOnly}, {}}})
		require.NoError(t, err)
		assert.Equal(t, mm.Converged, result.Status)
		assert.Equal(t, 1, result.Start)
		assert.Zero(t, floats.Sum(result.Weights[90:]))
		assert.InDelta(t, 0, model.at, 0.5)
	}
}
