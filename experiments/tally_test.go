package experiments

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTally(t *testing.T) {
	got := countFlagged([]float64{0, 0.4, 0, 0.5, 1}, []int{1, 0, 0, 1, 0}, []int{0, 0, 0, 0, 0})
	require.Equal(t, tally{Flagged: 3, Wrong: 2, Both: 1}, got)
	require.Equal(t, 0.4, got.F1())
}
