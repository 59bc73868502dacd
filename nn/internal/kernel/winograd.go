package kernel

const (
	tilesAtOnce                 = 96     // enough to repay the transform of the weights
	inputsAtOnce, outputsAtOnce = 64, 64 // in a block of transformed weights
	sumsAtOnce                  = 48     // the channels of a weight gradient that are collected together
	leastChannels               = 32     // that repay the transforms of the images
)

// suitsWinograd reports whether Winograd's method at least halves the
// multiplications, and has the channels to repay its transforms. The number of
// images has no say, so that an image's result is the same in any batch.
func (w Window) suitsWinograd(outputs int) bool {
	tiles := ceilDiv(w.H, tileSide) * ceilDiv(w.W, tileSide)
	return w.Size == 3 && w.Stride == 1 && w.Pad == 1 && w.C%panel == 0 && outputs%panel == 0 &&
		min(w.C, outputs) >= leastChannels && 2*tiles*points*points <= (3*w.H-2)*(3*w.W-2)
}

// A spectra holds, for each of some items, a row of channels at each of the 36 points.
type spectra struct {
	data        []float32
	item, point int // the distances from one to the next
}

func newSpectra(memory *[]float32, items, channels int) spectra {
	item := pitchOf(channels)
	point := pitchOf(items * item)
	return spectra{reserve(memory, points*points*point), item, point}
}

func (s spectra) at(point int) []float32 { return s.data[point*s.point:] }

// transformTiles returns the spectra of some channels of the tiles, with the
// margin that the transform takes.
func (b *batch) transformTiles(ws *workspace, memory *[]float32, t *transform, tiles []tile, channels span) spectra {
	s, pitch := newSpectra(memory, len(tiles), channels.len()), pitchOf(channels.len())
	patch, margin := reserve(&ws.patch, points*points*pitch), (len(t.matrix[0])-tileSide)/2
	for i, tile := range tiles {
		gatherRows(patch, pitch, b.data[channels.first:], b.square(ws, tile, margin, nil), channels.len())
		t.apply(ws, s.data[i*s.item:], s.point, patch, pitch, channels.len())
	}
	return s
}

func (c *convolution) runWinograd() {
	tiles := c.dst.tiles(c.wanted)
	if len(tiles) == 0 {
		return
	}
	rows := side{length: len(tiles), most: tilesAtOnce, unit: 6, worth: 2}
	cols := side{length: c.dst.c, most: c.dst.c, unit: panel, worth: 1}
	shareBlocks(1, rows, cols, len(tiles)*points*points*c.src.c*c.dst.c, func(_ int, part, outputs span) {
		ws := workspaces.get()
		defer workspaces.put(ws)
		c.tileBlock(ws, c.dst.arrange(ws, tiles[part.first:part.end]), outputs)
	})
}

// tileBlock computes some of the channels of some of dst's tiles. It transforms
// the weights as it goes: kept whole, they would take four times their memory.
func (c *convolution) tileBlock(ws *workspace, tiling tiling, channels span) {
	tiles := tiling.tiles
	patches := c.src.transformTiles(ws, &ws.a, &lagrange, tiles, span{0, c.src.c})
	for outputs := range channels.pieces(outputsAtOnce) {
		cols, pitch := outputs.len(), pitchOf(outputs.len())
		sums := newSpectra(&ws.spectra, len(tiles), cols)
		ws.rows, ws.to = appendSeries(ws.rows[:0], 0, patches.item, len(tiles)), appendSeries(ws.to[:0], 0, sums.item, len(tiles))
		for inputs := range (span{0, c.src.c}).pieces(inputsAtOnce) {
			weights := c.transformWeights(ws, inputs, outputs)
			ws.terms.reset(1, weights.item)
			ws.terms.add(inputs.first, 0, inputs.len())
			for point := range points * points {
				some := tiling.needing(point)
				p := product{
					target: target{dst: sums.at(point)}.stage(inputs.first == 0, false), a: patches.at(point), b: weights.at(point),
					rows: ws.rows[some.first:some.end], to: ws.to[some.first:some.end], terms: &ws.terms, cols: cols,
				}
				p.multiply()
			}
		}
		t, square := target{c.dst.data, c.Finish}.from(outputs.first), reserve(&ws.patch, tileSide*tileSide*pitch)
		for i, tile := range tiles {
			collect4.apply(ws, square, pitch, sums.data[i*sums.item:], sums.point, cols)
			t.finish(c.dst.square(ws, tile, 0, c.wanted), cols, square, pitch)
		}
	}
}

func (c *convolution) transformWeights(ws *workspace, inputs, outputs span) spectra {
	block, pitch := c.pack(ws, &ws.weights, inputs, outputs), pitchOf(outputs.len())
	s, step := newSpectra(&ws.b, inputs.len(), outputs.len()), pitch
	if c.backward {
		step = -pitch // a gradient meets the taps from last to first
	}
	for i := range inputs.len() {
		evaluate3.apply(ws, s.data[i*s.item:], s.point, block[i*9*pitch:], step, outputs.len())
	}
	return s
}

// sumTiles is sumLines for some tiles of the gradient.
func (g *weightGradient) sumTiles(ws *workspace, tiles []tile, channels, outputs span) {
	cols, pitch := outputs.len(), pitchOf(outputs.len())
	for part := range (span{0, len(tiles)}).pieces(evenSize(max(len(tiles), 1), tilesAtOnce)) {
		tiling := g.dst.arrange(ws, tiles[part.first:part.end])
		patches := g.src.transformTiles(ws, &ws.a, &lagrange, tiling.tiles, channels)
		grads := g.dst.transformTiles(ws, &ws.b, &evaluate4, tiling.tiles, outputs)
		for strip := range (span{0, channels.len()}).pieces(sumsAtOnce) {
			sums, taps := newSpectra(&ws.spectra, strip.len(), cols), reserve(&ws.patch, 9*pitch)
			clear(taps)
			ws.rows, ws.to = appendSeries(ws.rows[:0], strip.first, 1, strip.len()), appendSeries(ws.to[:0], 0, sums.item, strip.len())
			for point := range points * points {
				some := tiling.needing(point)
				ws.terms.reset(patches.item, grads.item)
				ws.terms.add(some.first*patches.item, some.first*grads.item, some.len())
				p := product{target: target{dst: sums.at(point)}, a: patches.at(point), b: grads.at(point), rows: ws.rows, to: ws.to, terms: &ws.terms, cols: cols}
				p.multiply()
			}
			for i := range strip.len() {
				collect3.apply(ws, taps, pitch, sums.data[i*sums.item:], sums.point, cols)
				add(ws.sums[(strip.first+i)*len(taps):][:len(taps)], taps)
			}
		}
	}
}
