package sampler

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	_ "github.com/go-spl/spl/internal/seeded"
	"github.com/go-spl/spl/mm"
)

// significance is small because the tests are many. A wrong rule scores far lower.
const significance = 1e-4

func TestProbabilitiesMatchTheReference(t *testing.T) {
	var reference struct {
		Difficulty []float64 `json:"raw_difficulty"`
		Classes    [][]int   `json:"object_classes"`
		Visits     []float64 `json:"visit_counts"`
		Cases      []struct {
			T          int
			Curriculum []float64 `json:"p_eq2"`
			Diverse    []float64 `json:"p_eq5"`
		}
	}
	file, err := os.ReadFile("testdata/toy.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(file, &reference))
	require.Len(t, reference.Cases, 3)
	for _, c := range reference.Cases {
		for kind, want := range map[Kind][]float64{Curriculum: c.Curriculum, Diverse: c.Diverse} {
			s := toy{reference.Difficulty, reference.Classes}.sampler(t, Settings{Kind: kind})
			s.step = c.T
			for class, n := range reference.Visits {
				s.drawn[class] = int(n)
			}
			require.InDeltaSlice(t, want, s.Probabilities(nil), 1e-6, "%s at %d", kind, c.T)
		}
	}
}

func TestDrawsMatchTheEquations(t *testing.T) {
	const draws = 50000
	usual := randomToy(200, 4, 1)
	equal := toy{slices.Repeat([]float64{3}, 200), usual.classes}
	tied := toy{slices.Repeat([]float64{1, 1, 2, 9}, 50), usual.classes}
	outlier := toy{append([]float64{1e9}, usual.difficulty[1:]...), usual.classes}
	noClass := toy{usual.difficulty, make([][]int, 200)}
	for name, c := range map[string]struct {
		data     toy
		settings Settings
		step     int
	}{
		"uniform":                {usual, Settings{Kind: Uniform}, 0},
		"curriculum":             {usual, Settings{Kind: Curriculum}, 0},
		"inverse":                {usual, Settings{Kind: Inverse}, 0},
		"diverse":                {usual, Settings{}, 1},
		"diverse, midway":        {usual, Settings{}, 20000},
		"diverse, late":          {usual, Settings{}, 100000},
		"diverse, decay of 0":    {usual, Settings{}, 1 << 30},
		"curriculum, late":       {usual, Settings{Kind: Curriculum, Steps: 1000}, 900},
		"ranks":                  {usual, Settings{Scaling: Rank}, 1},
		"tied ranks":             {tied, Settings{Kind: Curriculum, Scaling: Rank}, 0},
		"equal scores":           {equal, Settings{Kind: Curriculum}, 0},
		"equal scores, diverse":  {equal, Settings{Scaling: Rank}, 1},
		"a quarter at 0":         {tied, Settings{Kind: Curriculum}, 0},
		"half near 0":            {tied, Settings{Kind: Inverse, K: 0.5}, 10},
		"all but one near 0":     {outlier, Settings{Kind: Inverse, K: 2}, 3000},
		"classes alone":          {usual, Settings{Alpha: new(0.0), Gamma: new(0.0)}, 1},
		"difficulty alone":       {usual, Settings{Alpha: new(1.0)}, 1},
		"no objects":             {noClass, Settings{}, 1},
		"k not whole":            {usual, Settings{K: 2.7}, 1},
		"k under 1":              {usual, Settings{K: 0.3, Alpha: new(0.1)}, 0},
		"k of 1":                 {usual, Settings{K: 1, Alpha: new(0.1)}, 0},
		"balanced":               {usual, Settings{Kind: Balanced}, 1},
		"balanced, late":         {usual, Settings{Kind: Balanced, K: 2.5}, 1 << 30},
		"balanced, no scores":    {equal, Settings{Kind: Balanced, Alpha: new(0.0)}, 1},
		"balanced, no classes":   {usual, Settings{Kind: Balanced, Alpha: new(1.0)}, 1},
		"the mass on a very few": {usual, Settings{K: 60}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			c.settings.Batch = draws
			s := c.data.sampler(t, c.settings)
			s.step = c.step
			copy(s.drawn, []int{900, 350, 20, 60})
			want := c.data.equations(c.settings, c.step, s.drawn)
			require.InDeltaSlice(t, want, s.Probabilities(nil), 1e-12)
			require.Greater(t, pValue(s.Next(nil), times(draws, want)), significance)
			if e, ok := s.rule.(*envelope); ok {
				require.Nil(t, e.all, "rejection gave up, so it was not what was tested")
			}
		})
	}
}

func TestChiSquaredSeesASmallError(t *testing.T) {
	data := randomToy(200, 4, 1)
	s := data.sampler(t, Settings{Kind: Curriculum, Batch: 50000})
	wrong := data.equations(Settings{Kind: Curriculum, K: 4.5}, 0, s.drawn)
	require.Less(t, pValue(s.Next(nil), times(50000, wrong)), significance)
}

// Each batch of a run follows the equations at the counts that those before it left.
func TestAWholeRunMatchesTheEquations(t *testing.T) {
	data, settings := randomToy(30, 3, 2), Settings{Steps: 20000}
	s := data.sampler(t, settings)
	drawn := make([]int, 3)
	for range 4 {
		var stream []int
		expected := make([]float64, 30)
		for range settings.Steps / 4 {
			floats.AddScaled(expected, 4, data.equations(settings, s.Step(), drawn))
			batch := s.Next(nil)
			for _, i := range batch {
				for _, class := range data.classes[i] {
					drawn[class]++
				}
			}
			stream = append(stream, batch...)
		}
		require.Greater(t, pValue(stream, expected), significance, "up to batch %d", s.Step())
	}
}

// Every example mixes a neglected class with a common one, which makes the bounds
// loose: at k = 12 some proposals succeed, and at k = 300 none does.
func TestLooseBoundsNeitherStallNorBias(t *testing.T) {
	data := randomToy(50, 1, 3)
	for i := range data.classes {
		data.classes[i] = []int{0, 1, 1}
	}
	for _, k := range []float64{12, 300} {
		settings := Settings{K: k, Alpha: new(0.02), Batch: 5000}
		s := data.sampler(t, settings)
		s.drawn[1] = 10
		want := data.equations(settings, 0, s.drawn)
		require.Greater(t, pValue(s.Next(nil), times(5000, want)), significance)
		require.NotNil(t, s.rule.(*envelope).all)
	}
}

// The cells find a few heavy examples among many without visiting the rest.
func TestAFewHeavyExamplesAreFoundQuickly(t *testing.T) {
	var examples Examples
	for range 100000 {
		examples.Add(1, 0)
	}
	examples.Add(1e6, 1)
	for _, settings := range []Settings{{Kind: Inverse}, {Alpha: new(0.0)}} {
		s, err := New(&examples, settings)
		require.NoError(t, err)
		s.drawn[0] = 1000
		require.Equal(t, slices.Repeat([]int{100000}, 400), take(s, 100))
		require.Nil(t, s.rule.(*envelope).all)
	}
}

// If the absent class 0 counted, class 1 would be the most visited and every
// weight would be 0.
func TestAnAbsentClassCannotMakeEveryWeightZero(t *testing.T) {
	s := toy{[]float64{1, 2}, [][]int{{1}, {1, 1}}}.sampler(t, Settings{Alpha: new(0.0), Gamma: new(0.0), Batch: 1000})
	s.Next(nil)
	require.Equal(t, []float64{0.5, 0.5}, s.Probabilities(nil))
	require.Greater(t, pValue(s.Next(nil), []float64{500, 500}), significance)
}

func TestAnyDataGivesADistribution(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var examples Examples
		for range rapid.IntRange(1, 8).Draw(t, "examples") {
			score := rapid.SampledFrom([]float64{-1.7e308, 0, 5e-324, 1, 2, 1.7e308}).Draw(t, "score")
			examples.Add(score, rapid.SliceOfN(rapid.IntRange(0, 4), 0, 4).Draw(t, "classes")...)
		}
		s, err := New(&examples, Settings{
			Kind: rapid.SampledFrom(Kinds()).Draw(t, "kind"), Steps: 5,
			Scaling: rapid.SampledFrom([]Scaling{MinMax, Rank}).Draw(t, "scaling"),
			Alpha:   new(rapid.SampledFrom([]float64{0, 1e-300, 0.5, 1}).Draw(t, "alpha")),
			Gamma:   new(rapid.SampledFrom([]float64{0, 1e-17, 1, 1e308}).Draw(t, "gamma")),
			K:       rapid.SampledFrom([]float64{1e-300, 0.5, 5, 1e4, 1e308}).Draw(t, "k"),
		})
		require.NoError(t, err)
		for range 8 {
			p := s.Probabilities(nil)
			require.InDelta(t, 1, floats.Sum(p), 1e-12)
			for _, i := range s.Next(nil) {
				require.Positive(t, p[i])
			}
		}
	})
}

// Of 16 examples, class 0 is in 9, class 1 in 4 and class 2 in 1.
func TestRepeatFactorsFollowTheRarestClass(t *testing.T) {
	data := toy{make([]float64, 16), slices.Concat([][]int{{2, 0, 2, 1}, {1, 1}, {1}, {0, 1}}, slices.Repeat([][]int{{0, 0}}, 7), make([][]int, 5))}
	for threshold, factors := range map[float64][]float64{0: {3, 1.5, 1.5, 1.5}, 0.25: {2, 1, 1, 1}, 0.001: {1, 1, 1, 1}} {
		want := slices.Concat(factors, slices.Repeat([]float64{1}, 12))
		floats.Scale(1/floats.Sum(want), want)
		s := data.sampler(t, Settings{Kind: RepeatFactor, Threshold: threshold, Batch: 20000})
		require.InDeltaSlice(t, want, s.Probabilities(nil), 1e-12)
		require.Greater(t, pValue(s.Next(nil), times(20000, want)), significance)
	}
}

func TestOnlyBalancedEndsAsEvenAsItBegan(t *testing.T) {
	data := toy{make([]float64, 1010), append(slices.Repeat([][]int{{0}}, 1000), slices.Repeat([][]int{{1}}, 10)...)}
	for kind, want := range map[Kind]float64{Balanced: 0.5, Diverse: 0.06} {
		s := data.sampler(t, Settings{Kind: kind, Steps: 2000, Batch: 20})
		take(s, 1900)
		before := s.drawn[1]
		take(s, 100)
		require.InDelta(t, want, float64(s.drawn[1]-before)/2000, 0.02, kind)
	}
}

func TestClassicGrowsOnItsSchedule(t *testing.T) {
	data := toy{[]float64{9, 8, 7, 6, 5, 4, 3, 2, 1, 0}, make([][]int, 10)}
	for schedule, admitted := range map[mm.Schedule][]int{
		"": {2, 4, 6, 8, 10, 10}, mm.Quadratic: {2, 3, 4, 7, 10, 10}, mm.Root: {2, 6, 8, 9, 10, 10},
	} {
		s := data.sampler(t, Settings{Kind: Classic, Steps: 5, Schedule: schedule, Batch: 2000})
		for _, n := range admitted {
			want := append(make([]float64, 10-n), slices.Repeat([]float64{1 / float64(n)}, n)...)
			require.Equal(t, want, s.Probabilities(nil), schedule)
			require.Greater(t, pValue(s.Next(nil), times(2000, want)), significance)
		}
	}
}

func TestClassicAdmitsTiesTogether(t *testing.T) {
	s := toy{[]float64{1, 5, 1, 1, 1}, make([][]int, 5)}.sampler(t, Settings{Kind: Classic, Ramp: 10})
	require.Equal(t, []float64{0.25, 0, 0.25, 0.25, 0.25}, s.Probabilities(nil))
}

// Beyond 2²⁴, a float32 cannot tell neighbouring indices apart.
func TestMoreThan2To24Examples(t *testing.T) {
	if testing.Short() {
		t.Skip("takes 600 MB")
	}
	const n = 1<<24 + 3
	examples := Examples{difficulty: make([]float64, 0, n), ends: make([]int32, 0, n)}
	for range n - 3 {
		examples.Add(1)
	}
	for class := range 3 {
		examples.Add(0, class)
	}
	s, err := New(&examples, Settings{K: 40, Batch: 3000})
	require.NoError(t, err)
	batch := s.Next(nil)
	for i := range batch {
		batch[i] -= n - 3
	}
	require.Zero(t, slices.Min(batch))
	require.Greater(t, pValue(batch, []float64{1000, 1000, 1000}), significance)
}
