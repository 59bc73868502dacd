package spar

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/spcl"
)

// search draws 200 items, of which the first 25 are relevant and lie a gap apart.
func search(seed uint64, gap float64) Problem {
	rng := rand.New(rand.NewPCG(seed, 0))
	shifted := func(i int, by float64) float64 {
		if i < 25 {
			return by + rng.NormFloat64()
		}
		return rng.NormFloat64()
	}
	var p Problem
	for i := range 200 {
		p.Scores = append(p.Scores, shifted(i, 1.5))
	}
	for range 2 {
		x := mat.NewDense(200, 5, nil)
		x.Apply(func(i, _ int, _ float64) float64 { return shifted(i, gap) }, x)
		p.Modalities = append(p.Modalities, x)
	}
	return p
}

func rerank(t *testing.T, p Problem, s Settings) *Result {
	t.Helper()
	result, err := Rerank(t.Context(), p, s)
	require.NoError(t, err)
	return result
}

// Two items at ±1 have the weight v = 1 − l/2 and the score b = 2Cv while b < 1.
// With l = 1 − b, that is b = C/(1 − C).
func TestTwoItemsReachTheFixedPoint(t *testing.T) {
	p := Problem{Scores: []float64{1, 0}, Modalities: []*mat.Dense{mat.NewDense(2, 1, []float64{7, 3})}}
	result := rerank(t, p, Settings{C: 0.2, Blend: new(0.0)})
	assert.InDeltaSlice(t, []float64{0.625, 0.625}, result.Weights, 0.005)
	assert.Equal(t, []bool{true, false}, result.Relevant)
	assert.InDeltaSlice(t, []float64{1, -1}, result.Scores, 1e-9)
}

func TestPlainKeepsTheFirstLabels(t *testing.T) {
	p := search(1, 4)
	result := rerank(t, p, Settings{Plain: true, Positives: 10})
	for place, i := range descending(p.Scores, p.Scores)[:100] {
		assert.Equal(t, place < 10, result.Relevant[i])
		assert.Equal(t, place < 10, result.Weights[i] == 1)
	}
}

func TestClearFeaturesPutEveryRelevantItemFirst(t *testing.T) {
	p := search(1, 4)
	require.Greater(t, slices.Max(descending(p.Scores, p.Scores)[:25]), 24)
	result := rerank(t, p, Settings{Blend: new(0.0)})
	assert.Equal(t, 24, slices.Max(result.Ranking[:25]))
	assert.Equal(t, result, rerank(t, p, Settings{Blend: new(0.0)}))
}

func TestObjectiveNeverRisesWithinAPace(t *testing.T) {
	chain, err := spcl.Chains(200, []int{100, 3, 150, 7, 30})
	require.NoError(t, err)
	ordered, err := spcl.New(spcl.Prior{Regularizer: regularizer.Linear{}, Order: chain})
	require.NoError(t, err)
	for seed, weigher := range []mm.Weigher{nil, mm.Plain(regularizer.Mixture{Relative: true}), mm.Plain(regularizer.Logarithmic{Zeta: 0.1}), ordered} {
		var last mm.Iteration
		falls := 0
		result := rerank(t, search(uint64(seed), 1), Settings{Weigher: weigher, Recorder: func(it mm.Iteration) error {
			if it.Step > 0 {
				assert.Equal(t, last.Pace, it.Pace)
				assert.LessOrEqual(t, it.Objective, last.Objective+1e-9)
				falls++
			}
			last = it
			return nil
		}})
		assert.Positive(t, falls)
		if v := result.Weights; weigher == ordered {
			assert.True(t, slices.IsSorted([]float64{v[30], v[7], v[150], v[3], v[100]}))
		}
	}
}

func TestLabelsCannotCollapse(t *testing.T) {
	for _, c := range []float64{1e-4, 1, 100} {
		result := rerank(t, search(1, 0), Settings{C: c})
		positives := len(slices.DeleteFunc(result.Relevant, func(label bool) bool { return !label }))
		assert.True(t, positives >= 40 && positives <= 160, "%d positives at C = %v", positives, c)
	}
}

func TestFeaturesThatTellNothingKeepTheRanking(t *testing.T) {
	p := search(1, 1)
	p.Modalities = []*mat.Dense{mat.NewDense(200, 2, slices.Repeat([]float64{0.1}, 400))}
	assert.Equal(t, descending(p.Scores, p.Scores), rerank(t, p, Settings{Blend: new(0.0)}).Ranking)
}

func TestUnitsDoNotMatter(t *testing.T) {
	p := search(2, 1)
	want := rerank(t, p, Settings{})
	p.Modalities[0].Apply(func(_, _ int, v float64) float64 { return 1e6*v + 1e8 }, p.Modalities[0])
	for i, score := range p.Scores {
		p.Scores[i] = math.Exp(score)
	}
	assert.InDeltaSlice(t, want.Scores, rerank(t, p, Settings{}).Scores, 0.05)
}

func TestRefusals(t *testing.T) {
	stop := errors.New("enough")
	for message, spoil := range map[string]func(*Problem, *Settings){
		"at least 2 items":              func(p *Problem, _ *Settings) { p.Scores = nil },
		"score at index 3 is NaN":       func(p *Problem, _ *Settings) { p.Scores[3] = math.NaN() },
		"all equal":                     func(p *Problem, _ *Settings) { clear(p.Scores) },
		"no modalities":                 func(p *Problem, _ *Settings) { p.Modalities = nil },
		"modality 1: there are no rows": func(p *Problem, _ *Settings) { p.Modalities[1] = nil },
		"modality 1 has 7 rows":         func(p *Problem, _ *Settings) { p.Modalities[1] = mat.NewDense(7, 2, nil) },
		"(4, 2) is +Inf":                func(p *Problem, _ *Settings) { p.Modalities[0].Set(4, 2, math.Inf(1)) },
		"from 1 to 100":                 func(_ *Problem, s *Settings) { s.Positives = 101 },
		"growth":                        func(_ *Problem, s *Settings) { s.Growth = 0.5 },
		"number of paces is -1":         func(_ *Problem, s *Settings) { s.Paces = -1 },
		"a plain fit takes no":          func(_ *Problem, s *Settings) { s.Plain, s.Paces = true, 2 },
		"the cost C":                    func(_ *Problem, s *Settings) { s.C = -1 },
		"blend":                         func(_ *Problem, s *Settings) { s.Blend = new(math.NaN()) },
		"enough":                        func(_ *Problem, s *Settings) { s.Recorder = func(mm.Iteration) error { return stop } },
	} {
		p, s := search(1, 1), Settings{}
		spoil(&p, &s)
		_, err := Rerank(t.Context(), p, s)
		assert.ErrorContains(t, err, message)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Rerank(ctx, search(1, 1), Settings{})
	assert.ErrorIs(t, err, context.Canceled)
}
