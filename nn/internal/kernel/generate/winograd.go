package main

import "math"

// Winograd's points are 0, ±near, ±far and ∞, as in ../transform.go.
const (
	near, far = 0.625, 1.5
	points    = 6
)

// A line is a transform of one row or column. It loads its constants, and
// returns what transforms the values in and hands each result to out.
type line func(m *machine) func(in []vector, out func(i int, v vector))

var winogradKernels = []kernel{
	transform("lagrange", points, points, lagrange),
	transform("evaluate3", 3, points, evaluate),
	transform("evaluate4", 4, points, evaluate),
	transform("collect3", points, 3, collect(3)),
	transform("collect4", points, 4, collect(4)),
}

// transform applies a line to the rows of a square of vectors, and then to the
// columns. It stores the result transposed, which lets it read and write in order.
func transform(name string, from, to int, l line) kernel {
	return kernel{name: name, params: "dst *float32, dstPitch int, src *float32, srcPitch int, temp *float32, n int", body: func(m *machine) {
		apply, temp := l(m), m.arg("temp")
		// walk returns a function that gives the address of each row of an array in turn.
		walk := func(array string, pitch, col word) func() address {
			p, started := column(m, array, col), false
			return func() address {
				if started {
					m.point(p, p.at(pitch))
				}
				started = true
				return p.bytes(0)
			}
		}
		dstPitch, srcPitch := m.arg("dstPitch"), m.arg("srcPitch")
		held := func(y, x int) address { return temp.floats((y*points + x) * lanes) }
		m.each("n", lanes, func(col word) {
			src := walk("src", srcPitch, col)
			for y := range from {
				m.scope(func() {
					apply(several(from, func(int) vector { return m.loaded(src()) }), func(x int, v vector) { m.store(held(y, x), v) })
				})
			}
			dst := walk("dst", dstPitch, col)
			for x := range to {
				m.scope(func() {
					apply(several(from, func(y int) vector { return m.loaded(held(y, x)) }), func(_ int, v vector) { m.store(dst(), v) })
				})
			}
		})
	}}
}

func (m *machine) constant(x float64) vector { return m.filled(math.Float32bits(float32(x))) }

// plus returns x ± factor·y in a new vector.
func (m *machine) plus(x vector, op opcode, factor, y vector) vector {
	v := m.vector()
	m.move(v, x)
	m.do(op, v, factor, y)
	return v
}

// lagrange applies the coefficients of the points' Lagrange polynomials. Those
// of p and −p differ only in the sign of the odd powers.
func lagrange(m *machine) func([]vector, func(int, vector)) {
	squares := []vector{m.constant(far * far), m.constant(near * near)}
	atZero := m.constant(1 / (near * near * far * far))
	var evenScale, oddScale []vector
	for _, p := range [][2]float64{{near, far}, {far, near}} {
		scale := 1 / (2 * p[0] * p[0] * (p[0]*p[0] - p[1]*p[1]))
		evenScale, oddScale = append(evenScale, m.constant(scale)), append(oddScale, m.constant(p[0]*scale))
	}
	return func(d []vector, out func(int, vector)) {
		// end is the product of x² − near² and x² − far², on every second value.
		end := func(d []vector) vector {
			high, low := m.plus(d[4], mulSub, squares[0], d[2]), m.plus(d[2], mulSub, squares[0], d[0])
			m.do(mulSub, high, squares[1], low)
			return high
		}
		m.scope(func() { out(0, m.result(mul, end(d), atZero)) })
		for i, other := range squares {
			m.scope(func() {
				even, odd := m.plus(d[4], mulSub, other, d[2]), m.plus(d[3], mulSub, other, d[1])
				m.do(mul, even, even, evenScale[i])
				out(1+2*i, m.plus(even, mulAdd, oddScale[i], odd))
				m.do(mulSub, even, oddScale[i], odd)
				out(2+2*i, even)
			})
		}
		out(5, end(d[1:]))
	}
}

// evaluate gives the values at the points of the polynomial with three or four coefficients.
func evaluate(m *machine) func([]vector, func(int, vector)) {
	roots := []vector{m.constant(near), m.constant(far)}
	squares := []vector{m.constant(near * near), m.constant(far * far)}
	return func(c []vector, out func(int, vector)) {
		out(0, c[0])
		for i, p := range roots {
			m.scope(func() {
				even, odd := m.plus(c[0], mulAdd, squares[i], c[2]), c[1]
				if len(c) > 3 {
					odd = m.plus(c[1], mulAdd, squares[i], c[3])
				}
				out(1+2*i, m.plus(even, mulAdd, p, odd))
				m.do(mulSub, even, p, odd)
				out(2+2*i, even)
			})
		}
		out(5, c[len(c)-1])
	}
}

// collect is the transpose of evaluate: it sums the values times each power of their points.
func collect(powers int) line {
	return func(m *machine) func([]vector, func(int, vector)) {
		factors := several(powers-1, func(i int) [2]vector {
			return [2]vector{m.constant(math.Pow(near, float64(i+1))), m.constant(math.Pow(far, float64(i+1)))}
		})
		return func(v []vector, out func(int, vector)) {
			even := [2]vector{m.result(add, v[1], v[2]), m.result(add, v[3], v[4])}
			odd := [2]vector{v[1], v[3]}
			m.do(sub, odd[0], v[1], v[2])
			m.do(sub, odd[1], v[3], v[4])
			m.do(add, v[0], v[0], even[0])
			m.do(add, v[0], v[0], even[1])
			out(0, v[0])
			for i, f := range factors {
				parts, sum := [][2]vector{odd, even}[i%2], v[5]
				if i == len(factors)-1 {
					m.do(mulAdd, sum, f[0], parts[0])
				} else {
					sum = m.result(mul, f[0], parts[0])
				}
				m.do(mulAdd, sum, f[1], parts[1])
				out(i+1, sum)
			}
		}
	}
}
