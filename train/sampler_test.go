package train

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/cpu"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/sampler"
)

func TestBatchesAreTheSamplersOwn(t *testing.T) {
	draws := sampler.Settings{Batch: 70, Seed: 3} // more than there are, so some repeat
	var got []int
	problem := beforeBatch(line(), func(_ nn.Tensors, ids []int) error { got = append(got, ids...); return nil })
	result, _ := mustRun(t, problem, Settings{Steps: 5, Sampler: newSampler(t, lineSamples, 3, draws)})

	var want []int
	for alone := newSampler(t, lineSamples, 3, draws); alone.Step() < 5; {
		want = alone.Next(want)
	}
	require.Equal(t, want, got[:len(want)])
	counts := make([]int, lineSamples)
	for _, id := range want {
		counts[id]++
	}
	require.Equal(t, counts, result.Draws)
}

func TestResumeWithEverythingOnEndsTheSame(t *testing.T) {
	const steps = 14
	settings := func(prefetch int) Settings {
		return Settings{
			Steps: steps, Sampler: newSampler(t, lineSamples, 3, sampler.Settings{Batch: 8, Gamma: new(5.0 / steps)}), Prefetch: prefetch,
			Optimizer: nn.AdamW{}, Rate: 0.3, RateWarmUp: 3, Decay: Drops(0.5, 0.5), ClipNorm: 0.1,
			Start: nn.Tensors{"fc.bias": {Shape: []int{2}, Data: []float32{1, -1}}},
			Judge: Spread{Objects: slices.Repeat([][]int{{0}, {0, 1}, {1, 1, 1, 2, 2}}, lineSamples/3)}, Refresh: 4, FinalPass: true,
			Table: TableSettings{WarmUp: 4, Every: 3, Pace: mm.Share{}, Weigher: mm.Plain(regularizer.Linear{})},
		}
	}
	var states []*State
	first := settings(5)
	first.CheckpointEvery = 1
	first.Checkpoint = func(s *State) error { states = append(states, s); return nil }
	want, wantLearned := mustRun(t, lineWithTerms(), first)
	require.Len(t, states, steps)
	require.Less(t, slices.Min(want.Weights), 0.5)

	for i, state := range states {
		text, err := json.Marshal(state)
		require.NoError(t, err)
		again := settings(i % 3)
		require.NoError(t, json.Unmarshal(text, &again.Resume))
		again.Checkpoint = func(last *State) error { require.Equal(t, states[steps-1], last); return nil }
		got, learned := mustRun(t, lineWithTerms(), again)
		require.Equal(t, want, got, "from step %d", state.Step)
		require.Equal(t, wantLearned, learned)
	}
}

func TestMismatchesAreNamed(t *testing.T) {
	draws := func(samples int, seed uint64) Sampler {
		return newSampler(t, samples, 3, sampler.Settings{Kind: sampler.Uniform, Batch: 8, Seed: seed})
	}
	last := func(problem Problem, s Sampler) (state *State) {
		mustRun(t, problem, Settings{Steps: 2, Sampler: s, Checkpoint: func(s *State) error { state = s; return nil }})
		return state
	}
	short := last(lineWithTerms(), nil)
	short.Table.Terms["hinge"] = nil
	for want, settings := range map[string]Settings{
		"batches of 8, not 4":          {Sampler: draws(lineSamples, 0), Batch: 4},
		"is not in the table":          {Sampler: draws(1000, 0)},
		"without the sampler":          {Resume: last(line(), draws(lineSamples, 0))},
		"the run had none":             {Resume: last(line(), nil), Sampler: draws(lineSamples, 0)},
		"has seed 0, not 1":            {Resume: last(line(), draws(lineSamples, 0)), Sampler: draws(lineSamples, 1)},
		`has had ["entropy" "hinge"`:   {Resume: last(lineWithTerms(), nil)},
		`0 values of "hinge"`:          {Resume: short},
		"no loss terms to judge":       {Steps: 2, Judge: Spread{}},
		`no parameter "fc.bais"`:       {Start: nn.Tensors{"fc.bais": nn.NewTensor(2)}},
		"shape is [3], not [2]":        {Start: nn.Tensors{"fc.bias": nn.NewTensor(3)}},
		"-1 batches":                   {Prefetch: -1},
		"rate's warm-up is -1":         {RateWarmUp: -1},
		"greatest length is -1":        {ClipNorm: -1},
		"after -1 steps":               {Refresh: -1},
		"a sampler with SetDifficulty": {Rescore: 5},
		"learning rate is -0.05":       {Decay: func(_, _ int) float64 { return -1 }},
	} {
		_, err := Run(t.Context(), cpu.New(), line(), settings)
		require.ErrorContains(t, err, want)
	}
}

// The classic curriculum never gets to the harder half here.
func TestRefreshJudgesWhatTheSamplerNeglects(t *testing.T) {
	lastTable := func(refresh int) (table TableState) {
		mustRun(t, line(), Settings{
			Steps: 60, Refresh: refresh, Table: TableSettings{WarmUp: 30, Every: 10, Pace: mm.Cutoff{Loss: 1}},
			Sampler:    newSampler(t, lineSamples, 3, sampler.Settings{Kind: sampler.Classic, Batch: 30, Start: 0.5, Ramp: 1e6}),
			Checkpoint: func(s *State) error { table = s.Table; return nil },
		})
		return table
	}
	stale, fresh := lastTable(0), lastTable(15)
	for id := 40; id < lineSamples; id++ {
		require.Zero(t, fresh.Draws[id])
		require.Equal(t, 1.0, stale.Weights[id])
		require.Equal(t, id%3 == 0, fresh.Weights[id] == 0, "id %d", id)
		require.Equal(t, 50, fresh.Visited[id], "at steps 40 and 60 its loss was young enough")
	}
}

// A third of the labels are wrong, and nothing but their losses tells the sampler so.
func TestRescoringDrawsByTheLossesAndResumes(t *testing.T) {
	const steps, every = 30, 4
	var states []*State
	settings := func(rescore, prefetch int) Settings {
		var examples sampler.Examples
		for range lineSamples {
			examples.Add(0)
		}
		draws, err := sampler.New(&examples, sampler.Settings{Kind: sampler.Curriculum, Batch: 20, Gamma: new(0.0), Scaling: sampler.Rank})
		require.NoError(t, err)
		return Settings{
			Steps: steps, Sampler: draws, Rescore: rescore, Prefetch: prefetch, Plain: true, CheckpointEvery: 1,
			Checkpoint: func(s *State) error { states = append(states, s); return nil },
		}
	}
	wrongShare := func(result *Result) (share float64) {
		for id := 0; id < lineSamples; id += 3 {
			share += float64(result.Draws[id]) / (20 * steps)
		}
		return share
	}
	want, wantLearned := mustRun(t, line(), settings(every, 6))
	unscored, _ := mustRun(t, line(), settings(0, 0))
	require.Less(t, wrongShare(want), wrongShare(unscored)/2)

	for _, step := range []int{1, every, every + 1, 3 * every, steps - 1} {
		text, err := json.Marshal(states[step-1])
		require.NoError(t, err)
		again := settings(every, step%3)
		require.NoError(t, json.Unmarshal(text, &again.Resume))
		got, learned := mustRun(t, line(), again)
		require.Equal(t, want, got, "from step %d", step)
		require.Equal(t, wantLearned, learned)
	}
}
