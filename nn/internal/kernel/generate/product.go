package main

import "math/bits"

const (
	panel    = 2 // the vectors across a tile of a product
	wordSize = 8 // in bytes
	runSize  = 3 * wordSize
)

// tileHeights are the rows of a product's tiles. The first fills 12 vectors with
// sums, and the others take the rows that it leaves over.
var tileHeights = []int{6, 4, 2, 1}

const finishParams = "dst, bias, add, gate *float32, relu int, to *int, n, cols int"

var productKernels = []kernel{
	{name: "multiply", params: finishParams + ", a *float32, rows *int, aStep int, b *float32, bStep int, runs, last *run", body: func(m *machine) {
		row := m.number(0)
		for _, height := range tileHeights {
			again, done := m.newLabel("tile"), m.newLabel("done")
			m.label(again)
			m.scope(func() { m.jumpIf(m.pointer(row.bytes(height)), above, m.arg("n"), done) })
			m.each("cols", panel*lanes, func(col word) { multiplyTile(m, row, col, height) })
			m.point(row, row.bytes(height))
			m.jump(again)
			m.label(done)
		}
	}},
	{name: "finish", params: finishParams + ", src *float32, pitch int", body: func(m *machine) {
		src := m.arg("src")
		m.each("n", 1, func(row word) {
			m.unless(offsets(m, "to", row, 1)[0], below, 0, func() {
				m.each("cols", panel*lanes, func(col word) {
					finishTile(m, [][]vector{loadPanel(m, src.at(col))}, row, col)
				})
			})
			m.advance("pitch", src)
		})
	}},
}

func loadPanel(m *machine, a address) []vector {
	return several(panel, func(j int) vector { return m.loaded(a.floats(j * lanes)) })
}

// offsets loads n entries of a list, from the first on.
func offsets(m *machine, list string, first word, n int) []word {
	entries := several(n, func(int) word { return m.word() })
	m.scope(func() {
		p := m.arg(list)
		for i, entry := range entries {
			m.loadWord(entry, address{p, first, wordSize, i * wordSize})
		}
	})
	return entries
}

// lookAhead replaces i by that entry of a list of n, or by the last.
func lookAhead(m *machine, list string, i word) {
	m.scope(func() {
		n := m.arg("n")
		m.unless(i, below, n, func() { m.point(i, n.bytes(-1)) })
		m.loadWord(i, address{m.arg(list), i, wordSize, 0})
	})
}

// column returns a pointer to a column of the array that is an argument.
func column(m *machine, name string, col word) word {
	p := m.arg(name)
	m.point(p, p.at(col))
	return p
}

func multiplyTile(m *machine, row, col word, height int) {
	sums := several(height, func(int) []vector { return several(panel, func(int) vector { return m.zeros() }) })
	m.scope(func() { // the results' places are rarely in the cache
		to := offsets(m, "to", row, height)
		for _, name := range []string{"dst", "add", "gate"} {
			m.given(name, func(p word) {
				m.point(p, p.at(col))
				for _, at := range to {
					m.prefetch(p.at(at))
				}
			})
		}
	})
	m.given("runs", func(run word) {
		rows := offsets(m, "rows", row, height)
		// Each panel fetches another of the rows to come.
		ahead := m.pointer(col.bytes(0))
		m.shiftRight(ahead, bits.TrailingZeros(panel*lanes))
		m.point(ahead, address{ahead, row, 1, height})
		lookAhead(m, "rows", ahead)
		m.scope(func() {
			a := m.arg("a")
			for _, r := range append(rows, ahead) {
				m.point(r, a.at(r))
			}
		})
		aStep, bBytes, again := m.arg("aStep"), m.arg("bStep"), m.newLabel("run")
		m.point(bBytes, address{bBytes, bBytes, 1, 0})
		m.point(bBytes, address{bBytes, bBytes, 1, 0})
		m.label(again)
		m.scope(func() { multiplyRun(m, sums, rows, ahead, run, col, aStep, bBytes) })
		m.point(run, run.bytes(runSize))
		m.unless(run, above, m.arg("last"), func() { m.jump(again) })
	})
	finishTile(m, sums, row, col)
}

// multiplyRun is the loop in which a network spends most of its time.
func multiplyRun(m *machine, sums [][]vector, rows []word, ahead, run, col, aStep, bBytes word) {
	b, k, end, again := column(m, "b", col), m.word(), m.word(), m.newLabel("term")
	m.loadWord(k, run.bytes(2*wordSize))
	m.point(b, b.at(k))
	m.loadWord(k, run.bytes(0))
	m.loadWord(end, run.bytes(wordSize))
	m.label(again)
	m.prefetch(address{b, bBytes, 8, 0})
	m.prefetch(ahead.at(k))
	values, spare := loadPanel(m, b.bytes(0)), m.vector()
	for i, r := range rows {
		m.accumulate(sums[i], values, r.at(k), spare)
	}
	m.point(b, address{b, bBytes, 1, 0})
	m.point(k, address{k, aStep, 1, 0})
	m.jumpIf(k, below, end, again)
}

// finishTile reads all that it needs before it stores, so add may be dst.
func finishTile(m *machine, sums [][]vector, row, col word) {
	to := offsets(m, "to", row, len(sums))
	each := func(do func(sum vector, i, j int)) {
		for i := range sums {
			for j, sum := range sums[i] {
				m.scope(func() { do(sum, i, j) })
			}
		}
	}
	beside := func(p word, do func(sum vector, a address)) {
		m.point(p, p.at(col))
		each(func(sum vector, i, j int) { do(sum, p.at(to[i]).floats(j*lanes)) })
	}
	m.given("bias", func(p word) {
		bias := loadPanel(m, p.at(col))
		each(func(sum vector, _, j int) { m.do(add, sum, sum, bias[j]) })
	})
	m.given("add", func(p word) { beside(p, func(sum vector, a address) { m.update(add, sum, a) }) })
	m.given("relu", func(word) {
		zero := m.zeros()
		each(func(sum vector, _, _ int) { m.do(larger, sum, sum, zero) })
	})
	m.given("gate", func(p word) {
		zero := m.zeros()
		beside(p, func(sum vector, a address) { keepPositive(m, sum, m.loaded(a), zero) })
	})
	beside(m.arg("dst"), func(sum vector, a address) { m.store(a, sum) })
}

// keepPositive zeroes x where gate, which it spoils, is at most zero.
func keepPositive(m *machine, x, gate, zero vector) {
	m.do(lessOrEqual, gate, gate, zero)
	m.do(andNot, x, x, gate)
}
