package kernel

import "math"

// sumRows sets dst to the sum of the rows of the matrix src.
func sumRows(dst, src []float32) {
	clear(dst)
	for ; len(src) > 0; src = src[len(dst):] {
		add(dst, src)
	}
}

// Add sets dst to x + y.
func Add(dst, x, y []float32) {
	const size = 1 << 16
	if len(dst) <= size {
		addTwo(dst, x, y)
		return
	}
	Share(ceilDiv(len(dst), size), len(dst)*workPerValue, func(job int) {
		p := piece(job, size, len(dst))
		addTwo(dst[p.first:p.end], x[p.first:], y[p.first:])
	})
}

func add(dst, x []float32) { addTwo(dst, dst, x) }

func addTwo(dst, x, y []float32) {
	x, y = x[:len(dst)], y[:len(dst)]
	done := vectorPart(len(dst))
	if done > 0 {
		addVector(&dst[0], &x[0], &y[0], done)
	}
	for i := done; i < len(dst); i++ {
		dst[i] = x[i] + y[i]
	}
}

// Multiply sets dst to the elementwise product of x and y.
func Multiply(dst, x, y []float32) {
	x, y = x[:len(dst)], y[:len(dst)]
	done := vectorPart(len(dst))
	if done > 0 {
		timesVector(&dst[0], &x[0], &y[0], done)
	}
	for i := done; i < len(dst); i++ {
		dst[i] = x[i] * y[i]
	}
}

// KeepPositive sets dst to x, but to zero wherever gate is at most zero. With x
// as the gate it is ReLU, and a NaN stays one, so that a run that diverges says
// so. With ReLU's output as the gate, it carries a gradient through ReLU.
func KeepPositive(dst, gate, x []float32) {
	gate, x = gate[:len(dst)], x[:len(dst)]
	done := vectorPart(len(dst))
	if done > 0 {
		keepPositiveVector(&dst[0], &gate[0], &x[0], done)
	}
	for i := done; i < len(dst); i++ {
		bits := math.Float32bits(x[i]) // an integer, so that the compiler needs no branch
		if gate[i] <= 0 {
			bits = 0
		}
		dst[i] = math.Float32frombits(bits)
	}
}
