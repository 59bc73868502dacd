package kernel

// A weightGradient sums the products of a convolution's windows with the
// gradient of its result, which is the sweep's dst.
type weightGradient struct {
	sweep
	stride int
	live   []bool // the pixels that have a gradient
}

const (
	// The order of the sums follows from these four, so they must not follow from the cores.
	enoughJobs   = 16
	leastBlock   = 64   // the channels each way that count as one of them
	leastPlaces  = 1024 // in a part
	placesAtOnce = 128  // in one product, whose tiles then stay in the L1 cache

	sumsRows, sumsCols = 288, 256 // of one job

	narrowPixel = 64 // with fewer channels, pixels lie close enough to be read where they are
)

var partialSums spare[[]float32]

// ConvWeightGrad sets dst (outputs, C, Size, Size) to the gradient of Conv's
// weight, given that of its result.
//
// Its jobs are blocks of the weight and, if that is small, parts of the places
// as well. Each part has its own copy of dst.
func ConvWeightGrad(dst, x, grad []float32, w Window, outputs int) {
	marks, partial := markLists.get(), partialSums.get()
	defer markLists.put(marks)
	defer partialSums.put(partial)
	g := weightGradient{sweep: w.forward(w.outputs(grad, outputs), w.inputs(x)), stride: w.Stride}
	g.live = g.dst.live(&marks[0])
	taps := w.Size * w.Size
	dst = dst[:outputs*w.C*taps]

	rows := side{length: w.C, most: max(sumsRows/taps, panel), unit: panel, worth: taps}
	cols := side{length: outputs, most: sumsCols, unit: panel, worth: 1}
	length, sum := g.dst.n*g.dst.h, g.sumLines
	work := g.dst.pixels() * len(dst)
	if w.suitsWinograd(outputs) {
		tiles := g.dst.tiles(g.live)
		length, sum = len(tiles), func(ws *workspace, part, channels, outputs span) {
			g.sumTiles(ws, tiles[part.first:part.end], channels, outputs)
		}
		rows.most, rows.worth = sumsCols, 1
	}
	blocks := ceilDiv(w.C, leastBlock) * ceilDiv(outputs, leastBlock)
	parts := max(min(ceilDiv(enoughJobs, blocks), g.dst.pixels()/leastPlaces), 1)
	reserve(partial, (parts-1)*len(dst))
	shareBlocks(parts, rows, cols, work, func(part int, channels, outputs span) {
		ws := workspaces.get()
		defer workspaces.put(ws)
		into, share := dst, piece(part, ceilDiv(length, parts), length)
		if part > 0 {
			into = (*partial)[(part-1)*len(dst):]
		}
		into = into[(outputs.first*w.C+channels.first)*taps:]
		if taps == 1 && w.Pad == 0 {
			g.sumPointwise(ws, into, share, channels, outputs)
			return
		}
		pitch := pitchOf(outputs.len())
		clear(reserve(&ws.sums, channels.len()*taps*pitch))
		sum(ws, share, channels, outputs)
		transpose(into, w.C*taps, ws.sums, pitch, channels.len()*taps, outputs.len())
	})
	inSpans(len(dst), parts, func(from, to int) {
		for part := range parts - 1 {
			add(dst[from:to], (*partial)[part*len(dst)+from:])
		}
	})
}

// sumPointwise sets a block of the gradient of a weight with one tap, from some
// lines. With the outputs for rows, the product is laid out as the weight is.
func (g *weightGradient) sumPointwise(ws *workspace, dst []float32, lines, channels, outputs span) {
	aPitch, bPitch := pitchOf(outputs.len()), pitchOf(channels.len())
	ws.from, ws.into = appendSeries(ws.from[:0], 0, 1, outputs.len()), appendSeries(ws.into[:0], 0, g.src.c, outputs.len())
	p := product{
		target: target{dst: dst}, a: reserve(&ws.a, placesAtOnce*aPitch), b: reserve(&ws.b, placesAtOnce*bPitch),
		rows: ws.from, to: ws.into, terms: &ws.terms, cols: channels.len(),
	}
	if channels.len()%panel != 0 {
		clear(p.b)
	}
	p.terms.reset(aPitch, bPitch)
	if g.list(ws, lines, g.live); len(ws.rows) == 0 {
		p.multiply() // zeros
		return
	}
	for places := range (span{0, len(ws.rows)}).pieces(evenSize(len(ws.rows), placesAtOnce)) {
		gatherRows(p.a, aPitch, g.dst.data[outputs.first:], ws.to[places.first:places.end], outputs.len())
		gatherRows(p.b, bPitch, g.src.data[channels.first:], ws.rows[places.first:places.end], channels.len())
		p.terms.reset(aPitch, bPitch)
		p.terms.add(0, 0, places.len())
		p.multiply()
		p.Add = dst
	}
}

// sumLines adds what some lines of the gradient give to ws.sums, which has a row
// for each tap of each of the channels, and a column for each of the outputs.
func (g *weightGradient) sumLines(ws *workspace, lines, channels, outputs span) {
	pitch := pitchOf(outputs.len())
	p := product{target: target{ws.sums, Finish{Add: ws.sums}}, b: reserve(&ws.b, placesAtOnce*pitch), terms: &ws.terms, cols: outputs.len()}
	if outputs.len()%panel != 0 {
		clear(p.b)
	}
	g.list(ws, lines, g.live)
	for _, group := range ws.groups {
		for places := range group.pieces(evenSize(group.len(), placesAtOnce)) {
			windows := ws.rows[places.first:places.end]
			gatherRows(p.b, pitch, g.dst.data[outputs.first:], ws.to[places.first:places.end], outputs.len())
			if g.src.c < narrowPixel {
				g.sumInPlace(ws, p, group, windows, channels)
			} else {
				g.sumGathered(ws, p, group, windows, channels)
			}
		}
	}
}

// sumInPlace runs the product of the gradients in p.b with all the taps of their windows.
func (g *weightGradient) sumInPlace(ws *workspace, p product, group group, windows []int, channels span) {
	pitch := pitchOf(p.cols)
	p.terms.reset(g.stride*g.src.c, pitch)
	for i, at := range windows {
		p.terms.add(at, i*pitch, 1)
	}
	ws.from, ws.into = ws.from[:0], ws.into[:0]
	g.eachTap(group, func(tap, distance int) {
		ws.from = appendSeries(ws.from, distance, 1, channels.len())
		ws.into = appendSeries(ws.into, tap*pitch, g.size*g.size*pitch, channels.len())
	})
	p.a, p.rows, p.to = g.src.data[channels.first:], ws.from, ws.into
	p.multiply()
}

// sumGathered does the same a tap at a time, from a copy of its pixels.
func (g *weightGradient) sumGathered(ws *workspace, p product, group group, windows []int, channels span) {
	aPitch, pitch := pitchOf(channels.len()), pitchOf(p.cols)
	p.terms.reset(aPitch, pitch)
	p.terms.add(0, 0, len(windows))
	ws.from = appendSeries(ws.from[:0], 0, 1, channels.len())
	p.a, p.rows = reserve(&ws.a, len(windows)*aPitch), ws.from
	g.eachTap(group, func(tap, distance int) {
		gatherRows(p.a, aPitch, g.src.data[distance+channels.first:], windows, channels.len())
		ws.into = appendSeries(ws.into[:0], tap*pitch, g.size*g.size*pitch, channels.len())
		p.to = ws.into
		p.multiply()
	})
}
