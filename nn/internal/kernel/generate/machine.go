package main

import "fmt"

const (
	lanes                  = 8 // the floats in a vector
	mostWords, mostVectors = 15, 16
)

// Registers are numbered from 1, so that 0 is none.
type (
	word   int // an integer or a pointer
	vector int
)

// An address is base + scale·index + offset, in bytes.
type address struct {
	base, index   word
	scale, offset int
}

// bytes returns the address n bytes past a pointer. Of an integer, it is the sum.
func (w word) bytes(n int) address { return address{base: w, offset: n} }

// floats returns the address n floats past a pointer.
func (w word) floats(n int) address { return w.bytes(4 * n) }

// at returns the address of the i-th float at a pointer.
func (w word) at(i word) address { return address{base: w, index: i, scale: 4} }

func (a address) floats(n int) address { a.offset += 4 * n; return a }

// An opcode is an operation on each lane of the vectors x and y. Comparisons
// give all ones or all zeros, and a NaN fails them.
type opcode int

const (
	add opcode = iota
	sub        // x − y
	mul
	div    // x / y
	mulAdd // dst + x·y, rounded once
	mulSub // dst − x·y
	sqrt   // of x
	larger // a NaN in x stays one
	less
	lessOrEqual
	equal
	and
	andNot // x without the bits of y
	or
	xor
	zipLow // the first halves of each four lanes of x and y, interleaved
	zipHigh
	zipLowPairs // the same, two lanes at a time
	zipHighPairs
)

// A condition compares two words.
type condition int

const (
	below condition = iota
	above
	same
)

// A target writes the instructions of one architecture.
type target interface {
	begin(k kernel)
	end()
	text() ([]byte, error)

	label(name string)
	jump(label string)
	jumpIf(x word, c condition, y word, label string) // y may be none, for zero
	jumpIfAny(x vector, label string)                 // of its bits is set; it spoils x

	loadParam(dst word, p param)
	storeParam(p param, x word)
	set(dst word, value int)
	point(dst word, a address)
	multiply(dst, by word)
	shiftRight(dst word, bits int)
	loadWord(dst word, a address)
	prefetch(a address)

	move(dst, x vector)
	load(dst vector, a address)
	loadHalves(dst vector, low, high address)
	store(a address, x vector)
	fill(dst vector, bits uint32, spare word)
	broadcast(dst vector, a address)
	broadcastParam(dst vector, p param)
	do(op opcode, dst, x, y vector)
	// accumulate adds the float at a, times each of xs, to each of the sums.
	accumulate(sums, xs []vector, a address, spare vector)
}

// A machine adds registers and loops to a target. A register lasts until the end
// of the scope, or of the loop's or the branch's body, in which it was taken.
type machine struct {
	target
	params         map[string]param
	words, vectors int // in use
	labels         int
}

func (m *machine) scope(body func()) {
	words, vectors := m.words, m.vectors
	body()
	m.words, m.vectors = words, vectors
}

func (m *machine) word() word {
	if m.words++; m.words > mostWords {
		panic("out of general registers")
	}
	return word(m.words)
}

func (m *machine) vector() vector {
	if m.vectors++; m.vectors > mostVectors {
		panic("out of vector registers")
	}
	return vector(m.vectors)
}

// several returns what make gives for 0 to n−1.
func several[T any](n int, make func(i int) T) (all []T) {
	for i := range n {
		all = append(all, make(i))
	}
	return all
}

func (m *machine) param(name string) param {
	p, ok := m.params[name]
	if !ok {
		panic("no parameter " + name)
	}
	return p
}

// These return a new register, with a value in it.

func (m *machine) arg(name string) word                 { w := m.word(); m.loadParam(w, m.param(name)); return w }
func (m *machine) number(n int) word                    { w := m.word(); m.set(w, n); return w }
func (m *machine) pointer(a address) word               { w := m.word(); m.point(w, a); return w }
func (m *machine) loaded(a address) vector              { v := m.vector(); m.load(v, a); return v }
func (m *machine) zeros() vector                        { v := m.vector(); m.do(xor, v, v, v); return v }
func (m *machine) result(op opcode, x, y vector) vector { v := m.vector(); m.do(op, v, x, y); return v }

func (m *machine) floatArg(name string) vector {
	v := m.vector()
	m.broadcastParam(v, m.param(name))
	return v
}

func (m *machine) filled(bits uint32) vector {
	v := m.vector()
	m.scope(func() { m.fill(v, bits, m.word()) })
	return v
}

// update sets x to x op the vector at a.
func (m *machine) update(op opcode, x vector, a address) {
	m.scope(func() { m.do(op, x, x, m.loaded(a)) })
}

// advance moves each pointer on by as many floats as an argument says.
func (m *machine) advance(stride string, pointers ...word) {
	m.scope(func() {
		by := m.arg(stride)
		for _, p := range pointers {
			m.point(p, p.at(by))
		}
	})
}

func (m *machine) newLabel(name string) string {
	m.labels++
	return fmt.Sprint(name, m.labels)
}

// unless runs body unless the condition holds.
func (m *machine) unless(x word, c condition, y word, body func()) {
	skip := m.newLabel("skip")
	m.jumpIf(x, c, y, skip)
	m.scope(body)
	m.label(skip)
}

// given runs body with an argument, unless that is nil or zero.
func (m *machine) given(name string, body func(w word)) {
	m.scope(func() {
		w := m.arg(name)
		m.unless(w, same, 0, func() { body(w) })
	})
}

// each runs body for i = 0, step, … below an argument, which must be positive.
func (m *machine) each(count string, step int, body func(i word)) {
	m.scope(func() {
		i, again := m.number(0), m.newLabel("loop")
		m.label(again)
		m.scope(func() { body(i) })
		m.point(i, i.bytes(step))
		m.jumpIf(i, below, m.arg(count), again)
	})
}

// cover is each for an argument that is at least step, but may be no multiple
// of it. The last turn then overlaps the one before.
func (m *machine) cover(count string, step int, body func(i word)) {
	m.scope(func() {
		last := m.arg(count)
		m.point(last, last.bytes(-step))
		m.each(count, step, func(i word) {
			m.unless(i, below, last, func() { m.point(i, last.bytes(0)) })
			body(i)
		})
	})
}
