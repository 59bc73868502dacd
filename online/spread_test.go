package online

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// detectorTable has a large, noisy term and a small, tight one. Both grow with the
// objects and fall with the step, and neither applies to an empty image.
func detectorTable(samples int) (table *State, objects [][]int) {
	rng := rand.New(rand.NewPCG(1, 2))
	table = &State{Seen: slices.Repeat([]bool{true}, samples), Terms: map[string][]float64{}}
	for range samples {
		count, step := int(logNormal(rng, 3, 1)), 200+rng.IntN(800)
		level := math.Sqrt(float64(min(1, count)*(1+count))) * 200 / float64(step)
		objects, table.Visited = append(objects, make([]int, count)), append(table.Visited, step)
		table.Terms["box"] = append(table.Terms["box"], logNormal(rng, level, 0.5))
		table.Terms["class"] = append(table.Terms["class"], logNormal(rng, level/100, 0.2))
	}
	return table, objects
}

// flagged returns the share of the chosen samples that the default pace leaves out.
func flagged(t *testing.T, judge Spread, table *State, chosen func(id int) bool) float64 {
	t.Helper()
	losses := make([]float64, len(table.Seen))
	require.NoError(t, judge.Losses(losses, table))
	var out, all float64
	for id, loss := range losses {
		require.True(t, validLoss(loss))
		if chosen(id) {
			all++
			if loss > spreadCutoff {
				out++
			}
		}
	}
	return out / all
}

func TestSpreadFindsAFaultInASmallTerm(t *testing.T) {
	for _, samples := range []int{300, 10000} {
		table, objects := detectorTable(samples)
		wrong := func(id int) bool { return id%10 < 3 && len(objects[id]) > 0 }
		for id := range samples {
			if wrong(id) {
				table.Terms["class"][id] *= 4 // some 3% of the sum
			}
		}
		judge := Spread{Objects: objects}
		require.Greater(t, flagged(t, judge, table, wrong), 0.95)
		require.Less(t, flagged(t, judge, table, func(id int) bool { return !wrong(id) }), 0.02)
		judge.Terms = []string{"box"}
		require.Less(t, flagged(t, judge, table, func(int) bool { return true }), 0.02)
	}
}

func TestSpreadBlamesNeitherCrowdsNorOldLosses(t *testing.T) {
	table, objects := detectorTable(5000)
	crowded := func(id int) bool { return len(objects[id]) > 25 }
	require.Greater(t, flagged(t, Spread{}, table, crowded), 0.3)
	require.Less(t, flagged(t, Spread{Objects: objects}, table, crowded), 0.03)
	require.Less(t, flagged(t, Spread{Objects: objects}, table, func(id int) bool { return table.Visited[id] < 250 }), 0.02)
}

func TestSpreadOnTablesWithNoSpread(t *testing.T) {
	for _, losses := range [][]float64{{0}, {0, 0, 0}, {5}, {2, 2, 2, 2.01}, {1e-45, 3e38}} {
		table := &State{Seen: slices.Repeat([]bool{true}, len(losses)), Terms: map[string][]float64{"a": losses}}
		require.Zero(t, flagged(t, Spread{}, table, func(int) bool { return true }), "%v", losses)
	}
}

func TestSpreadNamesBadInput(t *testing.T) {
	table := &State{Seen: []bool{true, true}, Terms: map[string][]float64{"a": {1, -1}}}
	for want, judge := range map[string]Spread{
		`no loss term "b"`:     {Terms: []string{"b"}},
		"listed for 1 samples": {Objects: [][]int{{1}}},
		"has the margin -1":    {Margins: map[string]float64{"a": -1}},
		`"a" is -1 for id 1`:   {},
	} {
		require.ErrorContains(t, judge.Losses(make([]float64, 2), table), want)
	}
}

// tableOf has one term, and one object of the given class in each sample, or none for −1.
func tableOf(samples int, sample func(id int, noise float64) (class int, loss float64)) (*State, [][]int) {
	rng, objects := rand.New(rand.NewPCG(3, 4)), make([][]int, samples)
	table := &State{Seen: slices.Repeat([]bool{true}, samples), Terms: map[string][]float64{"a": make([]float64, samples)}}
	for id := range samples {
		class, loss := sample(id, logNormal(rng, 1, 0.2))
		if table.Terms["a"][id] = loss; class >= 0 {
			objects[id] = []int{class}
		}
	}
	return table, objects
}

func TestSpreadIsNotMaskedByManyFaults(t *testing.T) {
	wrong := func(id int) bool { return id%20 < 9 }
	table, _ := tableOf(400, func(id int, noise float64) (int, float64) {
		return 0, noise * map[bool]float64{true: 4, false: 1}[wrong(id)]
	})
	require.Greater(t, flagged(t, Spread{}, table, wrong), 0.95)
	require.Less(t, flagged(t, Spread{}, table, func(id int) bool { return !wrong(id) }), 0.02)
}

func TestMarginIsTheLeastExcessThatCounts(t *testing.T) {
	table, _ := tableOf(100, func(id int, noise float64) (int, float64) {
		return 0, noise/1e6 + map[int]float64{0: 0.48, 1: 0.52}[id]
	})
	judge, is := Spread{Margins: map[string]float64{"a": 0.5}}, func(want int) func(int) bool { return func(id int) bool { return id == want } }
	require.Equal(t, []float64{1, 0, 1}, []float64{flagged(t, Spread{}, table, is(0)), flagged(t, judge, table, is(0)), flagged(t, judge, table, is(1))})
	deviations, err := judge.Deviations(table)
	require.NoError(t, err)
	require.InDeltaSlice(t, []float64{2.9, 3.1, 0}, deviations["a"][:3], 0.02)
}

func TestSpreadBlamesNeitherAHardClassNorHavingObjects(t *testing.T) {
	const wrong = 3
	table, objects := tableOf(1000, func(id int, noise float64) (int, float64) {
		switch {
		case id == wrong:
			return 0, 5
		case id%10 < 3:
			return 0, noise
		case id%10 == 3:
			return 1, 5 * noise
		}
		return -1, noise / 100
	})
	judge, hard := Spread{Objects: objects}, func(id int) bool { return id%10 == 3 && id != wrong }
	require.Equal(t, 1.0, flagged(t, Spread{}, table, hard))
	require.Less(t, flagged(t, judge, table, func(id int) bool { return id%10 <= 3 }), 0.02)
	require.Equal(t, 1.0, flagged(t, judge, table, func(id int) bool { return id == wrong }))
}

func logNormal(rng *rand.Rand, median, deviation float64) float64 {
	return median * math.Exp(deviation*rng.NormFloat64())
}
