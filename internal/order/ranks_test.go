package order

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTiesShareARank(t *testing.T) {
	values := []float64{7, 3, 7, -1, 7, 9}
	require.Equal(t, []int{3, 1, 0, 2, 4, 5}, Ascending(values))
	require.Equal(t, []int{1, 3, 0, 2}, Descending([]string{"a", "b", "a", "b"}))
	require.Equal(t, []float64{3, 1, 3, 0, 3, 5}, Ranks(values))
}
