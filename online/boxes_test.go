package online

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// judgeBoxes gives each box's class, of three, its probability. Any further boxes are never seen.
func judgeBoxes(t *testing.T, groups []int, probabilities []float64) State {
	table, err := NewTable(len(groups), Boxes(3, groups))
	require.NoError(t, err)
	require.NoError(t, table.VStep())
	for id, p := range probabilities {
		logits := []float32{0, 0, 0}
		logits[groups[id]] = float32(math.Log(2 * p / (1 - p)))
		require.NoError(t, table.Record(Batch{IDs: []int{id}, Logits: logits, Labels: groups[id : id+1]}))
	}
	require.NoError(t, table.VStep())
	return table.State()
}

func TestABoxIsHeldAgainstChanceAndItsClass(t *testing.T) {
	// The first class is learned, and the second is not.
	groups := slices.Concat([]int{0, 0, 1, 1, 1, 1, 1}, make([]int, 141))
	got := judgeBoxes(t, groups, slices.Concat([]float64{0.2, 0.1, 0.04, 0.04, 0.04, 0.02, 0.005}, slices.Repeat([]float64{0.9}, 140)))
	require.InDeltaSlice(t, slices.Concat([]float64{math.Log(2.5), math.Log(5), 0, 0, 0, math.Log(2), math.Log(8)}, make([]float64, 141)), got.Losses, 1e-5)
	require.Equal(t, slices.Concat([]float64{1, 0, 1, 1, 1, 1, 0}, slices.Repeat([]float64{1}, 141)), got.Weights)
}

func TestABoxIsDoubtedSoonerAmongManyWrongOnes(t *testing.T) {
	for doubted, want := range map[int]float64{1: 0.5, 5: 0.5, 8: 0.8, 20: 0.9} {
		got := judgeBoxes(t, make([]int, 100), slices.Concat(slices.Repeat([]float64{0.15}, doubted), slices.Repeat([]float64{0.9}, 100-doubted)))
		require.InDelta(t, math.Log(want/0.15), got.Losses[0], 1e-5, doubted)
	}
}
