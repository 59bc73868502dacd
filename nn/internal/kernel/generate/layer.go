package main

const (
	poolParams  = "x, pooled *float32, taps *int, n, places, stride, channels, cols int"
	normParams  = "x, y, center, shift *float32, positions, channels, cols int"
	blendParams = "row, array *float32, shares *share, count, n int"

	blendWidth = 4  // in vectors
	shareSize  = 16 // in bytes
)

var layerKernels = []kernel{
	{name: "maxima", params: poolParams, body: func(m *machine) {
		eachWindow(m, func(_ word, best vector, pooled address) { m.store(pooled, best) })
	}},
	{name: "route", params: "dst *float32, " + poolParams, body: func(m *machine) {
		eachWindow(m, func(corner word, best vector, pooled address) {
			x, dst := column(m, "x", corner), column(m, "dst", corner)
			left := m.loaded(pooled) // the gradients that no tap has taken yet
			m.each("n", 1, func(i word) {
				tap := offsets(m, "taps", i, 1)[0]
				won := m.result(equal, m.loaded(x.at(tap)), best)
				taken := m.result(and, left, won)
				m.do(andNot, left, left, won)
				m.update(add, taken, dst.at(tap))
				m.store(dst.at(tap), taken)
			})
		})
	}},
	{name: "combine", params: "dst, scale, slope *float32, floor float32, " + normParams, body: func(m *machine) {
		dst, x, y, floor := m.arg("dst"), m.arg("x"), m.arg("y"), m.floatArg("floor")
		center, scale, shift, slope := m.arg("center"), m.arg("scale"), m.arg("shift"), m.arg("slope")
		m.each("positions", 1, func(word) {
			m.each("cols", lanes, func(c word) {
				v, sum := m.loaded(x.at(c)), m.loaded(shift.at(c))
				m.update(sub, v, center.at(c))
				m.do(mulAdd, sum, v, m.loaded(scale.at(c)))
				m.do(mulAdd, sum, m.loaded(y.at(c)), m.loaded(slope.at(c)))
				m.do(larger, sum, sum, floor)
				m.store(dst.at(c), sum)
			})
			m.advance("channels", dst, x, y)
		})
	}},
	{name: "sums", params: "sums, products *float32, " + normParams, body: func(m *machine) {
		channels := m.arg("channels")
		// It reads by columns, so it fetches the next positions by rows.
		ahead := m.arg("positions")
		m.multiply(ahead, channels)
		nextX, nextY := column(m, "x", ahead), column(m, "y", ahead)
		m.each("cols", lanes, func(c word) {
			center, shift := m.loaded(m.arg("center").at(c)), m.loaded(m.arg("shift").at(c))
			x, y, sum, product := column(m, "x", c), column(m, "y", c), m.zeros(), m.zeros()
			m.each("positions", 1, func(word) {
				v := m.result(sub, m.loaded(y.bytes(0)), shift)
				m.do(add, sum, sum, v)
				m.do(mulAdd, product, v, m.result(sub, m.loaded(x.bytes(0)), center))
				for _, next := range []word{nextX, nextY} {
					m.prefetch(next.bytes(0))
					m.point(next, next.floats(lanes))
				}
				m.point(x, x.at(channels))
				m.point(y, y.at(channels))
			})
			for i, total := range []vector{sum, product} {
				to := m.arg([]string{"sums", "products"}[i]).at(c)
				m.update(add, total, to)
				m.store(to, total)
			}
		})
	}},
	{name: "blend", params: blendParams, body: func(m *machine) {
		m.each("n", blendWidth*lanes, func(col word) {
			sums := several(blendWidth, func(int) vector { return m.zeros() })
			eachShare(m, col, func(j int, weight vector, a address) { m.do(mulAdd, sums[j], weight, m.loaded(a)) })
			row := column(m, "row", col)
			for j, sum := range sums {
				m.store(row.floats(j*lanes), sum)
			}
		})
	}},
	{name: "spread", params: blendParams, body: func(m *machine) {
		m.each("n", blendWidth*lanes, func(col word) {
			row := column(m, "row", col)
			values := several(blendWidth, func(j int) vector { return m.loaded(row.floats(j * lanes)) })
			eachShare(m, col, func(j int, weight vector, a address) {
				sum := m.loaded(a)
				m.do(mulAdd, sum, weight, values[j])
				m.store(a, sum)
			})
		})
	}},
}

// eachWindow visits each vector of channels at each place of a pool, with the
// offset in x of its window's first pixel, and the window's maxima.
func eachWindow(m *machine, visit func(corner word, best vector, pooled address)) {
	pooled, first := m.arg("pooled"), m.number(0)
	m.each("places", 1, func(word) {
		m.each("cols", lanes, func(c word) {
			corner, best := m.pointer(address{first, c, 1, 0}), m.vector()
			m.scope(func() {
				x, nans := column(m, "x", corner), m.zeros()
				m.load(best, x.bytes(0))
				m.each("n", 1, func(i word) {
					v := m.loaded(x.at(offsets(m, "taps", i, 1)[0]))
					m.do(larger, best, best, v)
					m.do(or, nans, nans, m.result(andNot, v, m.result(equal, v, v)))
				})
				m.do(or, best, best, nans) // with more bits set, a NaN is still one
			})
			m.scope(func() { visit(corner, best, pooled.at(c)) })
		})
		m.advance("channels", pooled)
		m.point(first, address{first, m.arg("stride"), 1, 0})
	})
}

// eachShare visits the vectors of the array, from a column on, in each share's row.
func eachShare(m *machine, col word, visit func(j int, weight vector, a address)) {
	array, share := column(m, "array", col), m.arg("shares")
	m.each("count", 1, func(word) {
		row, weight := m.word(), m.vector()
		m.loadWord(row, share.bytes(0))
		m.point(row, array.at(row))
		m.broadcast(weight, share.bytes(wordSize))
		for j := range blendWidth {
			m.scope(func() { visit(j, weight, row.floats(j*lanes)) })
		}
		m.point(share, share.bytes(shareSize))
	})
}
