package kernel

import (
	"math"
	"slices"
)

// In all the kernels here, dst may be the very slice that an operand is.

// Divide sets dst to the elementwise quotient of x and y.
func Divide(dst, x, y []float32) {
	for i := range dst {
		dst[i] = x[i] / y[i]
	}
}

// Scale sets dst to factor·x.
func Scale(dst, x []float32, factor float32) {
	x = x[:len(dst)]
	done := vectorPart(len(dst))
	if done > 0 {
		scaleVector(&dst[0], &x[0], factor, done)
	}
	for i := done; i < len(dst); i++ {
		dst[i] = factor * x[i]
	}
}

// ScaleRows sets each row of dst to that of x, times its own factor.
func ScaleRows(dst, x, factors []float32) {
	width := len(dst) / len(factors)
	inSpans(len(factors), width, func(from, to int) {
		for i := from; i < to; i++ {
			Scale(dst[i*width:][:width], x[i*width:], factors[i])
		}
	})
}

// Sqrt sets dst to the square root of x.
func Sqrt(dst, x []float32) {
	for i := range dst {
		dst[i] = float32(math.Sqrt(float64(x[i])))
	}
}

// Greater sets dst to 1 where x > y, and to 0 elsewhere.
func Greater(dst, x, y []float32) {
	for i := range dst {
		var bits uint32 // an integer, so that the compiler needs no branch
		if x[i] > y[i] {
			bits = math.Float32bits(1)
		}
		dst[i] = math.Float32frombits(bits)
	}
}

// Where sets dst to y where the condition is at most zero, and to x elsewhere.
func Where(dst, condition, x, y []float32) {
	for i := range dst {
		if condition[i] <= 0 {
			dst[i] = y[i]
		} else {
			dst[i] = x[i]
		}
	}
}

// expWork is what an exponential costs, in moves of a value.
const expWork = 16

func logistic(z float32) float64 { return 1 / (1 + math.Exp(-float64(z))) }

// Sigmoid sets dst to 1/(1 + exp(−x)).
func Sigmoid(dst, x []float32) {
	inSpans(len(dst), expWork, func(from, to int) {
		for i := from; i < to; i++ {
			dst[i] = flush(float32(logistic(x[i])), tiny)
		}
	})
}

// Softmax sets each row of dst to exp(x)/Σ exp(x).
func Softmax(dst, x []float32, width int) {
	inSpans(len(dst)/width, width*expWork, func(from, to int) {
		for i := from; i < to; i++ {
			row := x[i*width:][:width]
			top, rest := logSumExp(row)
			for j, z := range row {
				dst[i*width+j] = flush(float32(math.Exp(float64(z)-top-rest)), tiny)
			}
		}
	})
}

// BinaryCrossEntropy sets dst to −t·ln σ(z) − (1−t)·ln σ(−z).
func BinaryCrossEntropy(dst, logits, targets []float32) {
	inSpans(len(dst), expWork, func(from, to int) {
		for i := from; i < to; i++ {
			z := float64(logits[i])
			dst[i] = flush(float32(max(z, 0)-z*float64(targets[i])+math.Log1p(math.Exp(-math.Abs(z)))), tiny)
		}
	})
}

// BinaryCrossEntropyGrad sets dst to grad times the derivative of BinaryCrossEntropy.
func BinaryCrossEntropyGrad(dst, logits, targets, grad []float32) {
	inSpans(len(dst), expWork, func(from, to int) {
		for i := from; i < to; i++ {
			slope := 0.0
			if grad[i] != 0 {
				slope = logistic(logits[i]) - float64(targets[i])
			}
			dst[i] = flush(float32(slope*float64(grad[i])), negligible)
		}
	})
}

// SmoothL1 sets dst to a loss of x − targets that is quadratic up to beta, and then linear.
func SmoothL1(dst, x, targets []float32, beta float32) {
	for i := range dst {
		if d := max(x[i]-targets[i], targets[i]-x[i]); d < beta {
			dst[i] = d * d / (2 * beta)
		} else {
			dst[i] = d - beta/2
		}
	}
}

// SmoothL1Grad sets dst to grad times the derivative of SmoothL1.
func SmoothL1Grad(dst, x, targets, grad []float32, beta float32) {
	for i := range dst {
		var slope float32
		if grad[i] != 0 {
			slope = max(-1, min(1, (x[i]-targets[i])/beta))
		}
		dst[i] = flush(slope*grad[i], negligible)
	}
}

// SumSquares returns Σ x².
func SumSquares(x []float32) (total float64) {
	// A few values at a time are summed in float32, and again in float64 if they overflow it.
	for block := range slices.Chunk(x, 32*lanes) {
		var sums [lanes]float32
		done := vectorPart(len(block))
		if done > 0 {
			squaresVector(&sums[0], &block[0], done)
		}
		if part := float64(sums[0] + sums[1] + (sums[2] + sums[3]) + (sums[4] + sums[5] + (sums[6] + sums[7]))); part <= math.MaxFloat32 {
			total, block = total+part, block[done:]
		}
		for _, v := range block {
			total += float64(v) * float64(v)
		}
	}
	return total
}
