package lower

import (
	"math"

	"github.com/go-spl/spl/nn/internal/op"
	"github.com/go-spl/spl/nn/xla/internal/hlo"
)

var detectorRules = map[op.Kind]rule{
	op.TopK:         inFloat32(topK),
	op.NMS:          inFloat32(nms),
	op.DecodeBoxes:  inFloat32(decodeBoxes),
	op.EncodeBoxes:  inFloat32(encodeBoxes),
	op.ClipBoxes:    inFloat32(clipBoxes),
	op.Match:        inFloat32(match),
	op.RoIAlign:     roiAlign,
	op.RoIAlignGrad: roiAlignGrad,
	op.CropMasks:    inFloat32(cropMasks),
}

// emptySlot is the score of no box.
var emptySlot = math.Inf(-1)

func topK(l *lowering, o *op.Op, in []hlo.Value) hlo.Value {
	k := o.Out[1]
	scores := in[0].Is("GT", emptySlot).Select(in[0], in[0].Const(emptySlot))
	indexes := l.Iota(hlo.I32, 1, scores.Shape...)
	if size := int(math.Sqrt(float64(scores.Shape[1] / k))); size >= 4 {
		scores, indexes = l.bestChunks(scores, k, size)
	}
	scores, indexes = highest(scores, indexes, k)
	return scores.Is("GT", emptySlot).Select(indexes, indexes.Const(-1)).To(hlo.F32)
}

// highest returns the k highest scores of each row, in order, and their indexes.
func highest(scores, indexes hlo.Value, k int) (hlo.Value, hlo.Value) {
	sorted := hlo.Sort(func(a, b hlo.Value) hlo.Value { return a.Compare("GT", b) }, scores, indexes)
	return sorted[0].Slice(1, 0, k), sorted[1].Slice(1, 0, k)
}

// bestChunks cuts each row into chunks of the given size, and keeps the k with
// the highest maxima, in their order. The k highest scores are all in those, so
// short sorts take the place of a long one.
func (l *lowering) bestChunks(scores hlo.Value, k, size int) (kept, indexes hlo.Value) {
	n, count := scores.Shape[0], (scores.Shape[1]+size-1)/size
	chunks := scores.Pad(1, 0, count*size-scores.Shape[1], emptySlot).Reshape(n, count, size)
	_, best := highest(chunks.Largest(2), l.Iota(hlo.I32, 1, n, count), k)
	best = hlo.Sort(func(a, b hlo.Value) hlo.Value { return a.Compare("LT", b) }, best)[0]
	kept = chunks.OwnRows(best)
	indexes = best.Expand(2).Times(float64(size)).Add(l.Iota(hlo.I32, 0, size))
	return kept.Reshape(n, -1), indexes.Reshape(n, -1)
}

// nmsRounds is how many rounds of NMS run between two looks at whether it has
// settled. A look waits for the host, and takes longer than a round.
const nmsRounds = 8

// nms finds the fixed point of "keep a box unless an earlier kept one overlaps
// it", which is what greedy suppression gives. Each round settles at least one
// more link of every chain of overlaps. Sets of boxes are packed 32 to a word, so
// that the overlaps stay in the cache: box i is bit i/words of word i%words.
func nms(l *lowering, o *op.Op, in []hlo.Value) hlo.Value {
	const bits = 32
	n, count := o.Out[0], o.Out[1]
	words := (count + bits - 1) / bits
	padded := bits * words
	boxes, scores := in[0].Pad(1, 0, padded-count, 0), in[1].Pad(1, 0, padded-count, emptySlot)
	pack := func(set hlo.Value) hlo.Value { // from (n, padded, m) to (n, words, m)
		flags := set.To(hlo.I32).Reshape(n, bits, words, -1)
		return flags.Combine("shift_left", l.Iota(hlo.I32, 0, bits, 1, 1)).Reduce(hlo.Value.Or, 0, 1)
	}
	earlier := l.Iota(hlo.I32, 0, padded, 1).Compare("LT", l.Iota(hlo.I32, 0, padded))
	rivals := pack(overlaps(boxes, boxes).Is("GT", float64(o.High)*(1+rounding)).And(earlier))

	present := scores.Is("GT", emptySlot)
	settled := hlo.While([]hlo.Value{present, l.Fill(hlo.Bool, 1)},
		func(state []hlo.Value) hlo.Value { return state[1] },
		func(state []hlo.Value) []hlo.Value {
			kept, before := state[0], state[0]
			for range nmsRounds {
				before, kept = kept, present.And(rivals.And(pack(kept.Expand(2))).Reduce(hlo.Value.Or, 0, 1).Is("EQ", 0))
			}
			return []hlo.Value{kept, kept.Compare("NE", before).Any(0, 1)}
		})
	return settled[0].Select(scores, scores.Const(emptySlot)).Slice(1, 0, count)
}
