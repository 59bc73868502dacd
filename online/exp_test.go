package online

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestExp(t *testing.T) {
	for x := -1e-6; x > -700; x *= 1.001 {
		require.InEpsilon(t, math.Exp(x), exp(x), 1e-9, x)
	}
	require.Equal(t, []float64{1, 0}, []float64{exp(0), exp(math.Inf(-1))})
	require.True(t, math.IsNaN(exp(math.NaN())))
}
