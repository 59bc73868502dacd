package linear

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// far bounds a scaled value, so that sums of its square stay finite.
const far = 1e100

// bounded cuts x down to ±far. It also takes the NaN of an overflow there.
func bounded(x float64) float64 {
	if x <= far && x >= -far {
		return x
	}
	return math.Copysign(far, x)
}

// clamped turns an overflow into the largest finite number.
func clamped(x float64) float64 {
	if finite(x) {
		return x
	}
	return math.Copysign(math.MaxFloat64, x)
}

// weightOf returns a row's weight, where nil means that all are 1.
func weightOf(weights []float64, i int) float64 {
	if weights == nil {
		return 1
	}
	return weights[i]
}

// countPositive counts those of n rows that have a weight.
func countPositive(n int, weights []float64) int {
	return n - floats.Count(func(w float64) bool { return w == 0 }, weights)
}

func mapped(values []float64, f func(float64) float64) []float64 {
	out := make([]float64, len(values))
	for i, v := range values {
		out[i] = f(v)
	}
	return out
}

func indicator(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}

func finite(x float64) bool { return x-x == 0 }

// columns counts the columns of a matrix that may be nil.
func columns(x *mat.Dense) int {
	if x == nil {
		return 0
	}
	return x.RawMatrix().Cols
}

// row returns a view of a row of a matrix that may be nil.
func row(x *mat.Dense, i int) []float64 {
	if columns(x) == 0 {
		return nil
	}
	return x.RawRowView(i)
}
