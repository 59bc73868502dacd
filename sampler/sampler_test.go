package sampler

import (
	"context"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWorkersShareOneStream(t *testing.T) {
	data := randomToy(100, 5, 1)
	for _, kind := range Kinds() {
		settings := Settings{Kind: kind, Seed: 7, Steps: 70, Batch: 6}
		whole := data.sampler(t, settings)
		stream := take(whole, 70)
		for _, workers := range []int{2, 4, 7} {
			for worker := range workers {
				settings.Worker, settings.Workers = worker, workers
				var want []int
				for position := worker; position < len(stream); position += workers {
					want = append(want, stream[position])
				}
				s := data.sampler(t, settings)
				require.Equal(t, want, take(s, 70))
				require.Equal(t, stateOf(t, whole), stateOf(t, s))
			}
		}
		settings.Seed, settings.Worker, settings.Workers = 8, 0, 0
		require.NotEqual(t, stream, take(data.sampler(t, settings), 70))
	}
}

func stateOf(t require.TestingT, s *Sampler) []byte {
	state, err := s.State()
	require.NoError(t, err)
	return state
}

func TestRestoreContinuesExactly(t *testing.T) {
	data := randomToy(100, 5, 1)
	for _, kind := range Kinds() {
		settings := Settings{Kind: kind, Seed: math.MaxUint64, Steps: 300}
		stream := take(data.sampler(t, settings), 300)
		for _, stop := range []int{0, 1, 123} {
			first, second := data.sampler(t, settings), data.sampler(t, settings)
			take(first, stop)
			take(second, 200) // its own past must leave no trace
			require.NoError(t, second.Restore(stateOf(t, first)))
			require.Equal(t, first.Probabilities(nil), second.Probabilities(nil))
			require.Equal(t, stream[4*stop:], take(second, 300-stop))
		}
	}
}

var (
	storedData     = toy{[]float64{2.6, 3, 3.4, 4.2, 3.1}, [][]int{{0}, {0, 0, 1}, {1, 2}, {2}, nil}}
	storedSettings = Settings{Seed: 3, Steps: 100}
)

func storedState(t require.TestingT) []byte {
	state, err := os.ReadFile("testdata/state-v1.json")
	require.NoError(t, err)
	return state
}

// A saved run must go on as it would have, so this also pins the stream itself.
func TestVersion1StateRestores(t *testing.T) {
	s := storedData.sampler(t, storedSettings)
	require.NoError(t, s.Restore(storedState(t)))
	require.Equal(t, 10, s.Step())
	require.Equal(t, []int{1, 2, 2, 2, 3, 4, 2, 2, 2, 2, 4, 3, 0, 0, 1, 1}, take(s, 4))
}

func TestAStateKeepsTheGammaThatWasItsDefault(t *testing.T) {
	s := storedData.sampler(t, storedSettings)
	require.Contains(t, string(stateOf(t, s)), `"gamma":0.01`)
	fresh := stateOf(t, s)
	require.NoError(t, s.Restore(storedState(t)))
	require.JSONEq(t, string(storedState(t)), string(stateOf(t, s)))
	require.NoError(t, s.Restore(fresh))
	require.Equal(t, take(storedData.sampler(t, storedSettings), 50), take(s, 50))

	asked := storedSettings
	asked.Gamma = new(0.01)
	require.ErrorContains(t, storedData.sampler(t, asked).Restore(storedState(t)), "0.05, not 0.01")
}

func TestSetDifficultyIsAsIfTheyHadBeenAdded(t *testing.T) {
	data := randomToy(100, 5, 1)
	other := toy{randomToy(100, 5, 2).difficulty, data.classes}
	for _, kind := range Kinds() {
		settings, shared := Settings{Kind: kind, Steps: 50}, data.examples()
		s, err := New(shared, settings)
		require.NoError(t, err)
		take(s, 10)
		stateOf(t, s) // whose digest must not last
		require.ErrorContains(t, s.SetDifficulty(other.difficulty[1:]), "99 difficulty scores for 100")
		require.ErrorContains(t, s.SetDifficulty(append([]float64{math.NaN()}, other.difficulty[1:]...)), "index 0 has difficulty NaN")
		require.NoError(t, s.SetDifficulty(other.difficulty))
		require.Equal(t, data.difficulty, shared.difficulty)
		want := other.sampler(t, settings)
		require.NoError(t, want.Restore(stateOf(t, s)))
		require.Equal(t, take(want, 30), take(s, 30))
	}
}

func TestRestoreRefusesAnotherStream(t *testing.T) {
	stored := string(storedState(t))
	refuse := func(data toy, settings Settings, state, cause string) {
		t.Helper()
		s := data.sampler(t, settings)
		before := stateOf(t, s)
		require.ErrorContains(t, s.Restore([]byte(state)), cause)
		require.Equal(t, before, stateOf(t, s))
	}
	for cause, change := range map[string]func(*Settings){
		"kind diverse, not inverse": func(s *Settings) { s.Kind = Inverse },
		"seed 3, not 4":             func(s *Settings) { s.Seed = 4 },
		"batch 4, not 8":            func(s *Settings) { s.Batch = 8 },
		"steps) 0.05, not 0.005":    func(s *Settings) { s.Steps = 200 },
		"alpha 0.5, not 0":          func(s *Settings) { s.Alpha = new(0.0) },
		"k 5, not 2":                func(s *Settings) { s.K = 2 },
		"scaling min-max, not rank": func(s *Settings) { s.Scaling = Rank },
	} {
		settings := storedSettings
		change(&settings)
		refuse(storedData, settings, stored, cause)
	}
	refuse(toy{storedData.difficulty[:4], storedData.classes}, storedSettings, stored, "5 examples, not 4")
	refuse(toy{[]float64{2.6, 3, 3.4, 4.2, 3.2}, storedData.classes}, storedSettings, stored, "other difficulties")
	refuse(toy{storedData.difficulty, [][]int{{0, 0}, {0, 1}, {1, 2}, {2}, nil}}, storedSettings, stored, "or classes")
	for cause, state := range map[string]string{
		"upgrade spl":           strings.Replace(stored, `"version":1`, `"version":2`, 1),
		"its step is -10":       strings.Replace(stored, `"step":`, `"step":-`, 1),
		"each of 3 classes":     strings.Replace(stored, `"objects":[`, `"objects":[1,`, 1),
		"not a sampler's state": stored[:50],
		`its format is ""`:      "{}",
	} {
		refuse(storedData, storedSettings, state, cause)
	}
}

func FuzzRestore(f *testing.F) {
	f.Add(storedState(f))
	f.Fuzz(func(t *testing.T, state []byte) {
		if s := storedData.sampler(t, storedSettings); s.Restore(state) == nil {
			require.Len(t, s.Next(nil), 4)
		}
	})
}

func TestBadInputIsNamed(t *testing.T) {
	for cause, settings := range map[string]Settings{
		`sampler "easy"`: {Kind: "easy"}, `scaling "z"`: {Scaling: "z"}, "batch is -1": {Batch: -1},
		"steps is -1": {Steps: -1}, "alpha is 2": {Alpha: new(2.0)}, "gamma is NaN": {Gamma: new(math.NaN())},
		"k is -1": {K: -1}, "start is 2": {Start: 2}, "ramp is 0": {Kind: Classic},
		"threshold is 2": {Threshold: 2}, `"cubic"`: {Schedule: "cubic"}, "worker 2 of 2": {Worker: 2, Workers: 2},
	} {
		_, err := New(storedData.examples(), settings)
		require.ErrorContains(t, err, cause)
	}
	for cause, examples := range map[string]*Examples{
		"no examples":                nil,
		"there are no":               {},
		"index 1 has difficulty NaN": toy{[]float64{1, math.NaN(), 2}, make([][]int, 3)}.examples(),
		"index 0 has class -1":       toy{[]float64{1}, [][]int{{-1}}}.examples(),
	} {
		_, err := New(examples, Settings{})
		require.ErrorContains(t, err, cause)
	}
}

func TestPreviewSumsUpTheStream(t *testing.T) {
	data, settings := randomToy(500, 5, 1), Settings{Steps: 333}
	stream := take(data.sampler(t, settings), 333)
	mean := func(draws []int) (mean float64) {
		for _, i := range draws {
			mean += data.difficulty[i] / float64(len(draws))
		}
		return mean
	}
	objects := make([]int, 5)
	for _, i := range stream {
		for _, class := range data.classes[i] {
			objects[class]++
		}
	}
	summary, err := Preview(t.Context(), data.examples(), settings)
	require.NoError(t, err)
	require.Equal(t, objects, summary.Objects)
	require.InDelta(t, mean(stream), summary.MeanDifficulty, 1e-12)
	require.Len(t, slices.Compact(slices.Sorted(slices.Values(stream))), summary.Distinct)
	require.Len(t, summary.Stretches, 6)
	for _, part := range summary.Stretches {
		require.InDelta(t, mean(stream[4*part.From:4*part.To]), part.MeanDifficulty, 1e-12)
	}

	stopped, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = Preview(stopped, data.examples(), settings)
	require.ErrorIs(t, err, context.Canceled)
	_, err = Preview(t.Context(), data.examples(), Settings{})
	require.ErrorContains(t, err, "steps is 0")
	_, err = Preview(stopped, data.examples(), Settings{Steps: 1<<30 + 1})
	require.ErrorContains(t, err, "1 to 1073741824")
}
