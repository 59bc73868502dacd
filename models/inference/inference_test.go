package inference_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/models/inference"
)

func TestAgainstClosedForms(t *testing.T) {
	matrix := mat.NewSymDense(3, []float64{1, 1, 0, 1, 4, 0, 0, 0, 0})
	c, estimates := inference.NewCovariance(matrix, 10), []float64{2, 0, 5}
	require.NoError(t, c.Validate(3))
	require.Error(t, c.Validate(2))
	require.True(t, mat.EqualApprox(matrix, c.Matrix(), 1e-15))
	require.InDelta(t, math.Sqrt(3), c.StandardError([]float64{1, -1, 9}), 1e-15)
	require.InDelta(t, 2+2.228139, c.Intervals(estimates, 0.95)[0][1], 1e-6) // R's qt and pt
	require.InDeltaSlice(t, []float64{0.07338803, 1, 1}, c.PValues(estimates), 1e-8)

	test, err := c.Test(estimates, []int{0, 1, 2}) // Wald's 16/3, over 2, times 9/10
	require.NoError(t, err)
	require.InDeltaSlice(t, []float64{2.4, 9, math.Pow(1+2*2.4/9, -4.5)}, []float64{test.F, test.Residual, test.P}, 1e-12)
	c.Freedom = 0
	test, err = c.Test(estimates, []int{0, 1})
	require.NoError(t, err)
	require.InDelta(t, math.Exp(-8.0/3), test.P, 1e-12)
}

func ExampleCovariance_Intervals() {
	c := inference.NewCovariance(mat.NewSymDense(1, []float64{0.25}), 0)
	fmt.Printf("%.2f\n", c.Intervals([]float64{3}, 0.95))
	// Output: [[2.02 3.98]]
}
