package lower

import (
	"github.com/go-spl/spl/nn/internal/kernel"
	"github.com/go-spl/spl/nn/internal/op"
	"github.com/go-spl/spl/nn/xla/internal/hlo"
)

// Bilinear sampling is separable: the weight of a cell in a bin of a box is the
// product of one for its row and one for its column.

// A ruler divides one side of each box into bins, and samples each bin evenly.
// Its values broadcast to (N, R, bins, 1).
type ruler struct {
	starts, bin    hlo.Value
	samples, cells hlo.Value // in a bin, and along this side of the map
}

// newRuler measures from low to high, but at least one cell.
func (l *lowering) newRuler(low, high hlo.Value, bins int, cells hlo.Value) ruler {
	bin := high.Sub(low).Max(low.Const(1)).Over(float64(bins))
	return ruler{starts: low.Add(l.Iota(hlo.F32, 0, bins, 1).Mul(bin)), bin: bin, cells: cells}
}

// sample returns where each bin's sample of that number falls, and its share of
// the bin, which is 0 if it misses the map.
func (r ruler) sample(number hlo.Value) (at, share hlo.Value) {
	at = r.starts.Add(number.Plus(0.5).Mul(r.bin).Div(r.samples))
	hits := at.Is("GE", -1).And(at.Compare("LE", r.cells)).And(number.Compare("LT", r.samples))
	return at.Max(at.Const(0)).Min(r.cells.Plus(-1)).Keep(hits), at.Const(1).Div(r.samples).Keep(hits)
}

// tapsPerSide counts the cells that the two samples of a bin draw on along one side.
const tapsPerSide = 4

// taps are those cells and their weights, (N, R, bins, tapsPerSide).
type taps struct{ cells, weights hlo.Value }

// taps gives all of a cell's weight to its first tap, so that the others can be skipped.
func (l *lowering) taps(r ruler) taps {
	r.samples = l.Fill(hlo.F32, 2)
	at, share := r.sample(l.Iota(hlo.F32, 0, 2))
	below := at.Apply("floor")
	beyond := at.Sub(below)
	cells := hlo.Concat(3, below, below.Plus(1).Min(r.cells.Plus(-1))).To(hlo.I32)
	weights := hlo.Concat(3, share.Sub(beyond.Mul(share)), beyond.Mul(share))

	same := cells.Expand(4).Compare("EQ", cells.Expand(3))
	isFirst := same.First(4).Compare("EQ", l.Iota(hlo.I32, 0, tapsPerSide))
	return taps{cells, weights.Expand(3).Keep(same).Sum(4).Keep(isFirst)}
}

// dense returns (N, R, bins, length), the weight of every cell.
func (l *lowering) dense(t taps, length int) hlo.Value {
	return t.weights.Expand(4).Keep(t.cells.Expand(4).Compare("EQ", l.Iota(hlo.I32, 0, length))).Sum(3)
}

// A footprint says which cells of a pyramid the boxes read.
type footprint struct {
	down, across taps
	level, width hlo.Value // (N, R, 1, 1)
	first        hlo.Value // the level's first row
}

func (l *lowering) footprint(o *op.Op, boxes hlo.Value, bins int) footprint {
	b := corners(boxes.To(hlo.F32), boxes.Shape[0], -1, 1, 1)
	level := l.Fill(hlo.I32, 0, b.x1.Shape...)
	for _, scale := range o.Scales[1:] {
		level = level.Add(b.area().Is("GE", float64(kernel.LeastArea(scale))).To(hlo.I32))
	}
	var table []float32
	cells := 0
	for i, scale := range o.Scales {
		table = append(table, float32(scale), float32(o.Heights[i]), float32(o.Widths[i]), float32(cells))
		cells += o.Heights[i] * o.Widths[i]
	}
	facts := l.Constant(table, len(o.Scales), 4).Rows(level)
	fact := func(i int) hlo.Value { return facts.Slice(4, i, i+1).Reshape(level.Shape...) }
	scale, height, width, offset := fact(0), fact(1), fact(2), fact(3)
	return footprint{
		down:   l.taps(l.newRuler(b.y1.Mul(scale), b.y2.Mul(scale), bins, height)),
		across: l.taps(l.newRuler(b.x1.Mul(scale), b.x2.Mul(scale), bins, width)),
		level:  level, width: width.To(hlo.I32),
		first: offset.To(hlo.I32),
	}
}

// rows returns the rows of features that each bin draws on and their weights,
// both (N, R·bins², tapsPerSide²). The barriers keep XLA from working them out
// again for every channel.
func (f footprint) rows() (rows, weights hlo.Value) {
	down := func(x hlo.Value) hlo.Value { return x.Expand(3).Expand(5) }
	across := func(x hlo.Value) hlo.Value { return x.Expand(2).Expand(4) }
	settle := func(x hlo.Value) hlo.Value {
		return x.Reshape(x.Shape[0], -1, tapsPerSide*tapsPerSide).Barrier()
	}
	return settle(down(f.down.cells.Mul(f.width).Add(f.first)).Add(across(f.across.cells))),
		settle(down(f.down.weights).Mul(across(f.across.weights)))
}

// roiAlign spells out the sum over a bin's taps, so that XLA makes one loop of
// it and never stores the gathered rows. The barriers keep that loop plain: it
// would take in the joining of the levels, and a transpose that follows.
func roiAlign(l *lowering, o *op.Op, in []hlo.Value) hlo.Value {
	features := in[0].Barrier()
	rows, weights := l.footprint(o, in[1], o.Out[1]).rows()
	sum := l.Fill(hlo.F32, 0)
	for tap := range rows.Shape[2] {
		sum = sum.Add(features.OwnRows(rows.Slice(2, tap, tap+1).Reshape(rows.Shape[:2]...)).Mul(weights.Slice(2, tap, tap+1)))
	}
	return sum.To(features.Type).Barrier()
}

func roiAlignGrad(l *lowering, o *op.Op, in []hlo.Value) hlo.Value {
	f, channels := l.footprint(o, in[0], o.In[1][1]), o.Out[2]
	if l.Deterministic {
		return l.spreadByProducts(o, f, in[1])
	}
	// A tap that adds nothing costs no atomic additions. Padding boxes would all
	// queue for the same cell.
	n := o.Out[0]
	grad := in[1].Reshape(n, -1, 1, channels)
	rows, weights := f.rows()
	rows = weights.Is("NE", 0).And(grad.Is("NE", 0).Any(3)).Select(rows, rows.Const(-1))
	return l.Fill(hlo.F32, 0, o.Out...).AddOwnRows(rows.Reshape(n, -1), grad.Mul(weights.Expand(3)).Reshape(n, -1, channels))
}

// spreadByProducts is RoIAlign's gradient as two matrix products a level, whose
// sums have a fixed order.
func (l *lowering) spreadByProducts(o *op.Op, f footprint, grad hlo.Value) hlo.Value {
	n, bins, channels, t := o.Out[0], grad.Shape[1], o.Out[2], grad.Type
	grad = grad.Reshape(n, -1, bins, bins, channels)
	var levels []hlo.Value
	for i := range o.Scales {
		down := l.dense(f.down, o.Heights[i]).Keep(f.level.Is("EQ", float64(i))).To(t)
		tall := hlo.Dot(t, 2, grad, []int{2}, down, []int{2})                                        // (N, R, bins, C, H)
		level := hlo.Dot(t, 1, tall, []int{1, 2}, l.dense(f.across, o.Widths[i]).To(t), []int{1, 2}) // (N, C, H, W)
		levels = append(levels, level.Reshape(n, channels, -1).Transpose(0, 2, 1))
	}
	return hlo.Concat(1, levels...)
}

// cropMasks multiplies each box's whole mask by dense weights from both sides,
// since the number of its samples varies.
func cropMasks(l *lowering, o *op.Op, in []hlo.Value) hlo.Value {
	n, planes, height, width := o.In[0][0], o.In[0][1], o.In[0][2], o.In[0][3]
	b, which := corners(in[1], n, -1, 1, 1), in[2].Reshape(n, -1, 1, 1)
	wanted := which.Is("GE", 0).And(which.Is("LT", float64(planes*kernel.MasksPerPlane))).
		And(b.width().Is("LE", kernel.MaxCropSide)).And(b.height().Is("LE", kernel.MaxCropSide))
	object := which.Keep(wanted).To(hlo.I32)
	plane := object.Over(kernel.MasksPerPlane)
	bit := object.Sub(plane.Times(kernel.MasksPerPlane))
	packed := in[0].OwnRows(plane.Reshape(n, -1))
	masks := packed.To(hlo.I32).Combine("shift_right_logical", bit).And(bit.Const(1)).To(l.layerType())

	lines := hlo.Dot(hlo.F32, 2, l.cropWeights(b.y1, b.y2, o.Out[1], height).To(masks.Type), []int{3}, masks, []int{2})
	crops := hlo.Dot(hlo.F32, 2, lines, []int{3}, l.cropWeights(b.x1, b.x2, o.Out[1], width), []int{3})
	return crops.Min(crops.Const(1)).Keep(wanted) // rounded weights may add up to more than 1
}

// cropWeights returns (N, R, bins, length), the weight of each pixel in each bin.
// A bin's samples are over half a pixel apart, so the five from the last one
// before a pixel's reach are all that can draw on it.
func (l *lowering) cropWeights(low, high hlo.Value, bins, length int) hlo.Value {
	r := l.newRuler(low, high, bins, l.Fill(hlo.F32, float64(length)))
	r.samples = r.bin.Times(1 - rounding).Apply("ceil")
	pixels, zero := l.Iota(hlo.F32, 0, length), l.Fill(hlo.F32, 0)
	first := pixels.Plus(-1).Sub(r.starts).Mul(r.samples).Div(r.bin).Plus(-0.5).Apply("floor").Max(zero)
	weights := zero
	for i := range 5 {
		at, share := r.sample(first.Plus(float64(i)))
		weights = weights.Add(zero.Plus(1).Sub(at.Sub(pixels).Apply("abs")).Max(zero).Mul(share))
	}
	return weights
}
