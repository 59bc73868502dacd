package main

// rowsAhead is how far a gather fetches ahead, as the processor cannot foresee its rows.
const rowsAhead = 4

var moveKernels = []kernel{
	{name: "gatherRows", params: "dst *float32, pitch int, src *float32, from *int, n, cols int", body: func(m *machine) {
		dst, zero := m.arg("dst"), m.zeros()
		m.each("n", 1, func(row word) {
			from, done := offsets(m, "from", row, 1)[0], m.newLabel("done")
			m.unless(from, below, 0, func() {
				src := column(m, "src", from)
				ahead := m.pointer(row.bytes(rowsAhead))
				lookAhead(m, "from", ahead)
				ahead = column(m, "src", ahead)
				m.cover("cols", lanes, func(i word) {
					m.prefetch(ahead.at(i))
					m.store(dst.at(i), m.loaded(src.at(i)))
				})
				m.jump(done)
			})
			m.cover("cols", lanes, func(i word) { m.store(dst.at(i), zero) })
			m.label(done)
			m.advance("pitch", dst)
		})
	}},
	{name: "transpose", params: "dst *float32, dstPitch int, src *float32, srcPitch, rows, cols int", body: func(m *machine) {
		dstPitch, srcPitch := m.arg("dstPitch"), m.arg("srcPitch")
		// line returns a pointer to a row and a column of an array.
		line := func(array string, row, pitch, col word) word {
			p := column(m, array, col)
			m.scope(func() {
				by := m.pointer(row.bytes(0))
				m.multiply(by, pitch)
				m.point(p, p.at(by))
			})
			return p
		}
		m.cover("rows", lanes, func(i word) {
			m.cover("cols", 4, func(j word) {
				// Rows r and r+4 share a vector, so two 4×4 transposes happen at once.
				low := line("src", i, srcPitch, j)
				high := m.pointer(address{low, srcPitch, 8, 0})
				m.point(high, address{high, srcPitch, 8, 0})
				in := several(4, func(int) vector {
					v := m.vector()
					m.loadHalves(v, low.bytes(0), high.bytes(0))
					m.point(low, low.at(srcPitch))
					m.point(high, high.at(srcPitch))
					return v
				})
				dst := line("dst", j, dstPitch, i)
				for _, zip := range []opcode{zipLow, zipHigh} {
					upper, lower := m.result(zip, in[0], in[1]), m.result(zip, in[2], in[3])
					for _, pairs := range []opcode{zipLowPairs, zipHighPairs} {
						m.store(dst.bytes(0), m.result(pairs, upper, lower))
						m.point(dst, dst.at(dstPitch))
					}
				}
			})
		})
	}},
}
