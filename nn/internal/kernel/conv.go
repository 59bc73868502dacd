package kernel

import "slices"

// Conv sets dst (N, OutH, OutW, outputs) to the convolution of x with weight
// (outputs, C, Size, Size), and finishes it. dst must not be x.
func Conv(dst, x, weight []float32, w Window, outputs int, f Finish) {
	marks := markLists.get()
	defer markLists.put(marks)
	c := convolution{sweep: w.forward(w.outputs(dst, outputs), w.inputs(x)), weight: weight[:outputs*w.C*w.Size*w.Size], Finish: f}
	var originals []int
	if f.Add == nil && f.Gate == nil {
		originals = c.src.originals()
	}
	c.wanted = c.dst.novel(&marks[0], originals)
	c.run(w.suitsWinograd(outputs))
	c.dst.repeat(originals)
}

// ConvInputGrad sets dst (N, H, W, C) to the gradient of Conv's x, given that of
// its result, and finishes it.
func ConvInputGrad(dst, weight, grad []float32, w Window, outputs int, f Finish) {
	marks := markLists.get()
	defer markLists.put(marks)
	c := convolution{sweep: w.backward(w.inputs(dst), w.outputs(grad, outputs)), weight: weight[:outputs*w.C*w.Size*w.Size], Finish: f, backward: true}
	c.wanted = c.reached(&marks[0], c.src.live(&marks[1]))
	c.run(w.suitsWinograd(outputs))
	if c.wanted != nil {
		c.finishRest()
	}
}

// A convolution is a sweep with its weights, in either direction.
type convolution struct {
	sweep
	Finish
	weight   []float32
	backward bool
	wanted   []bool // the pixels of dst to compute
}

const (
	blockPlaces  = 1536     // enough to repay the packing of the weights
	blockOutputs = 128      // or more, if all their weights can be packed at once
	blockWeights = 32 << 10 // packed at once, which stay in the L2 cache
)

func (c *convolution) run(winograd bool) {
	for _, operand := range [][]float32{c.Add, c.Gate} {
		if operand != nil {
			_ = operand[len(c.dst.data)-1] // the assembly checks no bounds
		}
	}
	if winograd {
		c.runWinograd()
		return
	}
	lines := side{length: c.dst.n * c.dst.h, most: ceilDiv(blockPlaces, c.dst.w), unit: 1, worth: c.dst.w}
	outputs := side{length: c.dst.c, most: max(blockOutputs, blockWeights*c.dst.c/len(c.weight)), unit: panel, worth: 4}
	work := min(c.dst.pixels(), c.src.pixels()) * len(c.weight)
	shareBlocks(1, lines, outputs, work, func(_ int, lines, outputs span) { c.block(lines, outputs) })
}

// block computes some of the channels of some of dst's lines.
func (c *convolution) block(lines, outputs span) {
	ws := workspaces.get()
	defer workspaces.put(ws)
	if c.list(ws, lines, c.wanted); len(ws.groups) == 0 {
		return
	}
	taps, pitch := c.size*c.size, pitchOf(outputs.len())
	depth := evenSize(c.src.c, ceilDiv(blockWeights, taps*min(max(c.dst.c, blockOutputs/2), blockOutputs)))
	whole := target{c.dst.data, c.Finish}.from(outputs.first)
	for inputs := range (span{0, c.src.c}).pieces(depth) {
		p := product{target: whole.stage(inputs.first == 0, inputs.end == c.src.c), a: c.src.data[inputs.first:], cols: outputs.len()}
		p.b, p.terms = c.pack(ws, &ws.b, inputs, outputs), &ws.terms
		inputStep, tapStep := taps*pitch, pitch
		if inputs.len() < panel && taps > 1 { // with the channels inmost, a run goes on from tap to tap
			ws.from = ws.from[:0]
			for tap := range taps {
				ws.from = appendSeries(ws.from, tap*pitch, inputStep, inputs.len())
			}
			gatherRows(reserve(&ws.weights, len(p.b)), pitch, p.b, ws.from, pitch)
			p.b, inputStep, tapStep = ws.weights, pitch, inputs.len()*pitch
		}
		for _, g := range ws.groups {
			p.terms.reset(1, inputStep)
			c.eachTap(g, func(tap, distance int) { p.terms.add(distance, tap*tapStep, inputs.len()) })
			p.rows, p.to = ws.rows[g.first:g.end], ws.to[g.first:g.end]
			p.multiply()
		}
	}
}

// pack returns a block of the weights, with a row for each tap of each of the
// inputs, which are channels of src, and a column for each of the outputs.
func (c *convolution) pack(ws *workspace, memory *[]float32, inputs, outputs span) []float32 {
	taps, pitch := c.size*c.size, pitchOf(outputs.len())
	block := reserve(memory, inputs.len()*taps*pitch)
	if outputs.len()%panel != 0 {
		clear(block) // stale values could be denormal, and slow
	}
	switch {
	case !c.backward:
		transpose(block, pitch, c.weight[(outputs.first*c.src.c+inputs.first)*taps:], c.src.c*taps, outputs.len(), inputs.len()*taps)
	case taps == 1:
		ws.from = appendSeries(ws.from[:0], inputs.first*c.dst.c+outputs.first, c.dst.c, inputs.len())
		gatherRows(block, pitch, c.weight, ws.from, outputs.len())
	default:
		for i := range inputs.len() {
			transpose(block[i*taps*pitch:], pitch, c.weight[((inputs.first+i)*c.dst.c+outputs.first)*taps:], taps, outputs.len(), taps)
		}
	}
	return block
}

// finishRest finishes the pixels that were not wanted, whose sums are zero.
func (c *convolution) finishRest() {
	inSpans(len(c.wanted), c.dst.c, func(from, to int) {
		ws := workspaces.get()
		defer workspaces.put(ws)
		ws.to = ws.to[:0]
		for first := from; first < to; first++ {
			count := slices.Index(c.wanted[first:to], true)
			if count < 0 {
				count = to - first
			}
			if c.Add == nil && c.Bias == nil {
				clear(c.dst.data[first*c.dst.c:][:count*c.dst.c])
			} else {
				ws.to = appendSeries(ws.to, first*c.dst.c, c.dst.c, count)
			}
			first += count
		}
		(&product{target: target{c.dst.data, c.Finish}, rows: ws.to, to: ws.to, terms: &series{}, cols: c.dst.c}).multiply()
	})
}
