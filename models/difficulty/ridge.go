package difficulty

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
)

// The solver stops when its residual has shrunk by this factor, near float32's limit.
const (
	ridgeTolerance = 1e-5
	ridgeSteps     = 5000
)

// wideRidge minimizes Σ (intercept + weights·row − y)² + penalty·|weights|².
//
// The rows have thousands of columns, more than package linear takes. Conjugate
// gradients need no square matrix of either side, only some tens of passes over
// the rows, since those have a length of 1.
func wideRidge(ctx context.Context, rows [][]float32, y []float64, penalty float64) (weights []float32, intercept float64, err error) {
	columns := len(rows[0])
	mean, meanY := make([]float32, columns), 0.0
	for i, row := range rows {
		axpy(mean, 1/float32(len(rows)), row)
		meanY += y[i] / float64(len(rows))
	}
	// gather sets dst to Σ factor(i, row)·row over the centred rows.
	centred := make([]float32, columns)
	gather := func(dst []float32, factor func(i int, row []float32) float64) {
		clear(dst)
		for i, row := range rows {
			copy(centred, row)
			axpy(centred, -1, mean)
			axpy(dst, float32(factor(i, centred)), centred)
		}
	}

	weights, residual, product := make([]float32, columns), make([]float32, columns), make([]float32, columns)
	gather(residual, func(i int, _ []float32) float64 { return y[i] - meanY })
	direction, left := slices.Clone(residual), dot(residual, residual)
	for step, enough := 0, left*ridgeTolerance*ridgeTolerance; left > enough; step++ {
		if err := ctx.Err(); err != nil {
			return nil, 0, err
		}
		gather(product, func(_ int, row []float32) float64 { return dot(row, direction) })
		axpy(product, float32(penalty), direction)
		length, before := left/dot(direction, product), left
		axpy(weights, float32(length), direction)
		axpy(residual, float32(-length), product)
		if left = dot(residual, residual); step == ridgeSteps || !finite(left) {
			return nil, 0, fmt.Errorf("the fit does not converge with a ridge of %v; try one nearer to 1", penalty)
		}
		scale(direction, left/before)
		axpy(direction, 1, residual)
	}
	return weights, meanY - dot(weights, mean), nil
}

func vector(x []float32) blas32.Vector { return blas32.Vector{N: len(x), Inc: 1, Data: x} }

func dot(x, y []float32) float64 { return blas32.DDot(vector(x), vector(y)) }

// axpy adds a·x to dst.
func axpy(dst []float32, a float32, x []float32) { blas32.Axpy(a, vector(x), vector(dst)) }

func scale(x []float32, factor float64) { blas32.Scal(float32(factor), vector(x)) }
