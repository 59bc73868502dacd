package kernel

// panel is the number of columns that the assembly of a product takes at once.
const panel = 16

// Finish is what becomes of a layer's sums on their way to memory, in this
// order. Each array may be nil.
type Finish struct {
	Bias []float32 // one for each channel
	Add  []float32 // shaped like the result, and may be the result itself
	ReLU bool
	Gate []float32 // shaped like the result, which is zeroed where this is at most zero
}

// A target is where a block of sums goes: row i to dst[to[i]:], with as many
// channels as the block has columns.
type target struct {
	dst []float32
	Finish
}

// from returns the target of the columns from one on.
func (t target) from(col int) target {
	skip := func(x []float32) []float32 {
		if x == nil {
			return nil
		}
		return x[col:]
	}
	return target{t.dst[col:], Finish{skip(t.Bias), skip(t.Add), t.ReLU, skip(t.Gate)}}
}

// stage returns the target of one of several products whose sum is wanted.
func (t target) stage(first, last bool) target {
	if !first {
		t.Bias, t.Add = nil, t.dst
	}
	if !last {
		t.ReLU, t.Gate = false, nil
	}
	return t
}

// finish stores the rows of src, but not those whose offset is negative.
func (t *target) finish(to []int, cols int, src []float32, pitch int) {
	if Vector && cols%panel == 0 {
		finishVector(&t.dst[0], start(t.Bias), start(t.Add), start(t.Gate), flag(t.ReLU), &to[0], len(to), cols, &src[0], pitch)
		return
	}
	for i, at := range to {
		if at < 0 {
			continue
		}
		for j, v := range src[i*pitch:][:cols] {
			if t.Bias != nil {
				v += t.Bias[j]
			}
			if t.Add != nil {
				v += t.Add[at+j]
			}
			if t.ReLU {
				v = max(v, 0)
			}
			if t.Gate != nil && t.Gate[at+j] <= 0 {
				v = 0
			}
			t.dst[at+j] = v
		}
	}
}

// A series lists the terms of a sum, each as an offset in two arrays a and b.
// They come in runs, along which the offsets move by fixed steps.
type series struct {
	runs         []run // may be empty
	aStep, bStep int   // aStep is positive
}

// A run has the offsets of its first term, and the one in a at which it ends.
// The assembly knows this layout.
type run struct{ a, end, b int }

func (s *series) reset(aStep, bStep int) { *s = series{s.runs[:0], aStep, bStep} }

// add appends n terms, to the last run if they continue it.
func (s *series) add(a, b, n int) {
	if i := len(s.runs) - 1; i >= 0 {
		if last := &s.runs[i]; a == last.end && (b-last.b)*s.aStep == (a-last.a)*s.bStep {
			last.end += n * s.aStep
			return
		}
	}
	if n > 0 {
		s.runs = append(s.runs, run{a, a + n*s.aStep, b})
	}
}

// A product is the arithmetic of every convolution and dense layer, forward and
// backward. For each row i and each column j it finishes the sum
//
//	Σₖ a[rows[i]+terms[k].a] · b[terms[k].b+j]
//
// The lists let it read images where they lie, pass over their borders and over
// gradients that are zero, and take a matrix or its transpose alike.
type product struct {
	target
	a, b     []float32 // b's rows must be readable up to a whole panel
	rows, to []int
	terms    *series
	cols     int
}

func (p *product) multiply() {
	done := 0
	if Vector && p.cols >= panel && len(p.rows) > 0 {
		done = p.cols &^ (panel - 1)
		p.vector(&p.target, p.rows, p.to, p.b, done)
	}
	for ; done < p.cols; done += panel {
		p.multiplyPanel(done)
	}
}

func (p *product) vector(t *target, rows, to []int, b []float32, cols int) {
	var first, last *run
	if runs := p.terms.runs; len(runs) > 0 {
		first, last = &runs[0], &runs[len(runs)-1]
	}
	multiplyVector(&t.dst[0], start(t.Bias), start(t.Add), start(t.Gate), flag(t.ReLU), &to[0], len(rows), cols,
		start(p.a), &rows[0], p.terms.aStep, start(b), p.terms.bStep, first, last)
}

const apartRows = 24

var apartOffsets = appendSeries(nil, 0, panel, apartRows)

// multiplyPanel sums a panel apart from dst, so that it may be a narrow one.
func (p *product) multiplyPanel(col int) {
	var sums [apartRows * panel]float32
	t, cols, b := p.from(col), min(panel, p.cols-col), p.b[min(col, len(p.b)):]
	for first := 0; first < len(p.rows); first += apartRows {
		rows := p.rows[first:min(first+apartRows, len(p.rows))]
		if Vector {
			p.vector(&target{dst: sums[:]}, rows, apartOffsets, b, panel)
		} else {
			for i, row := range rows {
				for j := 0; j < cols; j += 8 {
					*(*[8]float32)(sums[i*panel+j:]) = eightSums(p.a, row, b, j, p.terms)
				}
			}
		}
		t.finish(p.to[first:][:len(rows)], cols, sums[:], panel)
	}
}

// eightSums multiplies one row by eight columns. The sums are separate variables
// so that they stay in registers.
func eightSums(a []float32, row int, b []float32, col int, terms *series) [8]float32 {
	var s0, s1, s2, s3, s4, s5, s6, s7 float32
	for _, r := range terms.runs {
		for i, j := row+r.a, col+r.b; i < row+r.end; i, j = i+terms.aStep, j+terms.bStep {
			v, w := a[i], (*[8]float32)(b[j:])
			s0, s1, s2, s3 = s0+v*w[0], s1+v*w[1], s2+v*w[2], s3+v*w[3]
			s4, s5, s6, s7 = s4+v*w[4], s5+v*w[5], s6+v*w[6], s7+v*w[7]
		}
	}
	return [8]float32{s0, s1, s2, s3, s4, s5, s6, s7}
}

// appendSeries appends n evenly spaced offsets.
func appendSeries(offsets []int, first, step, n int) []int {
	for range n {
		offsets, first = append(offsets, first), first+step
	}
	return offsets
}
