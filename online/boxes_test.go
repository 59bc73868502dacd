package online

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestABoxIsHeldAgainstChanceAndItsClass(t *testing.T) {
	// The first class is learned, and the second is not. The last box is never seen.
	groups := []int{0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1}
	probabilities := []float64{0.9, 0.9, 0.9, 0.2, 0.1, 0.04, 0.04, 0.04, 0.02, 0.005}
	table, err := NewTable(len(groups), Boxes(3, groups))
	require.NoError(t, err)
	require.NoError(t, table.VStep())
	for id, p := range probabilities {
		logits := []float32{0, 0, 0}
		logits[groups[id]] = float32(math.Log(2 * p / (1 - p)))
		require.NoError(t, table.Record(Batch{IDs: []int{id}, Logits: logits, Labels: groups[id : id+1]}))
	}
	require.NoError(t, table.VStep())
	require.InDeltaSlice(t, []float64{0, 0, 0, math.Log(2.5), math.Log(5), 0, 0, 0, math.Log(2), math.Log(8), 0}, table.State().Losses, 1e-5)
	require.Equal(t, []float64{1, 1, 1, 1, 0, 1, 1, 1, 1, 0, 1}, table.State().Weights)
}
