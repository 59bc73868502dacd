package online

import (
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/regularizer"
)

func newTable(t *testing.T, samples int, settings Settings) *Table {
	t.Helper()
	table, err := NewTable(samples, settings)
	require.NoError(t, err)
	return table
}

func TestTableWarmsUpThenWeighsOnSchedule(t *testing.T) {
	table := newTable(t, 4, Settings{Pace: mm.Cutoff{Loss: 1}, WarmUp: 2, Every: 2})
	for step, c := range []struct {
		ids    []int
		losses []float32
		want   []float32
	}{
		{[]int{0, 1}, []float32{0.5, 3}, []float32{1, 1, 1, 1}},
		{[]int{2}, []float32{2}, []float32{1, 0, 0, 1}}, // the last is unseen
		{[]int{1, 0}, []float32{1, 7}, []float32{1, 0, 0, 1}},
		{[]int{3}, []float32{9}, []float32{0, 1, 0, 0}}, // the second has come back
	} {
		require.NoError(t, table.Report(c.ids, c.losses))
		got := make([]float32, 4)
		require.NoError(t, table.Weights(got, []int{0, 1, 2, 3}))
		require.Equal(t, c.want, got, "step %d", step+1)
	}
	require.Equal(t, 0.25, table.Admitted())
}

func TestDefaultScheduleCountsPasses(t *testing.T) {
	table := newTable(t, 6, Settings{Pace: mm.Geometric{Lambda: 0.1, MaxLambda: 100}})
	var paces []int
	for range 24 {
		require.NoError(t, table.Report([]int{0, 1}, []float32{0, 1}))
		paces = append(paces, table.State().Paces)
	}
	require.Equal(t, append(make([]int, 17), 1, 1, 1, 2, 2, 2, 3), paces)
}

func TestPaceSeesOnlyWhatWasSeen(t *testing.T) {
	table := newTable(t, 100, Settings{Pace: mm.Share{To: 0.5}, WarmUp: 1})
	require.NoError(t, table.Report([]int{10, 20, 30, 40}, []float32{4, 3, 2, 1}))
	require.InDelta(t, 2, table.State().Lambda, 1e-9)
	require.Equal(t, 0.98, table.Admitted())
}

// chain is a prior: no sample weighs more than the one before it.
type chain struct{ mm.Weigher }

func (c chain) Weigh(dst, losses []float64, lambda float64) error {
	err := c.Weigher.Weigh(dst, losses, lambda)
	for i := 1; i < len(dst); i++ {
		dst[i] = min(dst[i], dst[i-1])
	}
	return err
}

func TestPriorCouplesSamplesAcrossBatches(t *testing.T) {
	table := newTable(t, 4, Settings{Weigher: chain{mm.Plain(regularizer.Linear{})}, Pace: mm.Fixed{Lambda: 4}, WarmUp: 2})
	require.NoError(t, table.Report([]int{3, 0}, []float32{0, 1}))
	require.NoError(t, table.Report([]int{1}, []float32{2}))
	require.Equal(t, []float64{0.75, 0.5, 1, 0.5}, table.State().Weights)
}

func TestTableGoesOnExactlyFromJSON(t *testing.T) {
	for _, pace := range []mm.Pace{Disputed{}, mm.Geometric{}, mm.Share{}, mm.Scale{}} {
		settings := Settings{Weigher: mm.Plain(regularizer.Exp{}), Pace: pace, WarmUp: 3, Every: 2}
		rng := rand.New(rand.NewPCG(1, 1))
		alone, restored := newTable(t, 30, settings), newTable(t, 30, settings)
		for range 40 {
			text, err := json.Marshal(restored.State())
			require.NoError(t, err)
			var state State
			require.NoError(t, json.Unmarshal(text, &state))
			restored = newTable(t, 30, settings)
			require.NoError(t, restored.Restore(state))

			ids, losses := rng.Perm(30)[:3], []float32{rng.Float32(), rng.Float32(), 9 * rng.Float32()}
			require.NoError(t, errors.Join(alone.Report(ids, losses), restored.Report(ids, losses)))
		}
		require.Positive(t, alone.State().Lambda)
		require.Equal(t, alone.State(), restored.State(), "%T", pace)
	}
}

func TestTableRefusesBadInput(t *testing.T) {
	table := newTable(t, 3, Settings{Pace: mm.Cutoff{Loss: 1}, WarmUp: 1})
	before := table.State()
	for _, loss := range []float64{-1, math.NaN(), math.Inf(1)} {
		var bad *mm.LossError
		require.ErrorAs(t, table.Report([]int{0, 2}, []float32{1, float32(loss)}), &bad)
		require.Equal(t, 2, bad.Index)
	}
	require.ErrorContains(t, table.Report([]int{3}, []float32{1}), "id 3 is not in the table")
	require.ErrorContains(t, table.Weights(nil, []int{0}), "1 ids but 0 values")
	require.ErrorContains(t, table.Restore(State{}), "has 3 samples")
	require.Equal(t, before, table.State())

	var none *mm.NoneAdmittedError
	require.ErrorAs(t, table.Report([]int{0, 1, 2}, []float32{3, 2, 4}), &none)
	require.Equal(t, 2.0, none.LeastLoss)

	_, err := NewTable(0, Settings{})
	require.ErrorContains(t, err, "0 samples")
}

func TestDisputedIsLenientWhenFewAre(t *testing.T) {
	pace := Disputed{Few: 0.1, Many: 0.3, Lenient: 9}
	for disputed, cutoff := range map[int]float64{0: 9, 10: 9, 20: 3, 30: 1, 90: 1} {
		losses := append(slices.Repeat([]float64{1.5}, disputed), slices.Repeat([]float64{1}, 100-disputed)...)
		lambda, done, err := pace.Next(mm.Progress{Losses: losses, Weigher: mm.Plain(regularizer.Linear{})})
		require.NoError(t, err)
		require.False(t, done)
		require.InDelta(t, 0.5, regularizer.Linear{}.Weight(cutoff, lambda), 1e-9, "%d disputed", disputed)
	}
	_, _, err := Disputed{Few: 0.5}.Next(mm.Progress{})
	require.ErrorContains(t, err, "Few under Many")
}
