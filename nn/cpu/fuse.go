package cpu

import (
	"slices"

	"github.com/go-spl/spl/nn/internal/op"
)

// absorbs lists the kinds that can do an elementwise op's work on their way to memory.
var absorbs = map[op.Kind][]op.Kind{
	op.Add:      {op.Conv, op.Affine, op.Normalize, op.ConvInputGrad, op.AffineInputGrad},
	op.ReLU:     {op.Conv, op.Affine, op.Normalize},
	op.ReLUGrad: {op.ConvInputGrad, op.AffineInputGrad},
}

// fuse merges each such op with the layer before it, if nothing else reads that
// layer's result. It spares a pass over the values, and their memory.
func fuse(instructions []*instruction, final map[*buffer]bool) []*instruction {
	writer, reads := map[*buffer]int{}, map[*buffer]int{}
	for t, in := range instructions {
		writer[in.out.buffer] = t
		for _, operand := range in.in {
			reads[operand.buffer]++
		}
	}
	for _, in := range instructions {
		var merged *instruction
		latest := -1 // of two layers, so that the other need not wait
		for i, operand := range in.in {
			t, computed := writer[operand.buffer]
			if !computed || t < latest || reads[operand.buffer] > 1 || final[operand.buffer] {
				continue
			}
			if m := merge(instructions[t], in, i); m != nil {
				merged, latest = m, t
			}
		}
		if merged != nil {
			*in, instructions[latest] = *merged, nil
		}
	}
	return slices.DeleteFunc(instructions, func(in *instruction) bool { return in == nil })
}

// merge returns one instruction for a layer and the next, whose operand i it
// gives, or nil if there is none. A layer adds, then has ReLU, then gates.
func merge(layer, next *instruction, i int) *instruction {
	if !slices.Contains(absorbs[next.kind()], layer.kind()) {
		return nil
	}
	o := *layer.op.(*op.Op)
	switch kind := next.kind(); {
	case o.ReLU || o.Gate:
		return nil
	case kind == op.Add && !o.Add:
		o.Add = true
	case kind == op.ReLU:
		o.ReLU = true
	case kind == op.ReLUGrad && i == 1:
		o.Gate = true
	default:
		return nil
	}
	return &instruction{op: &o, in: slices.Concat(layer.in, next.in[:i], next.in[i+1:]), out: next.out}
}

// unspread has a product read a broadcast's own operand, if that has one factor
// for each row. A frozen norm is folded into its convolution's weight this way.
func (c *compiler) unspread(product *instruction) {
	const shortestRow = 8
	for i, operand := range product.in {
		broadcast := c.deferred[operand.buffer]
		if broadcast == nil {
			continue
		}
		factors, axes := broadcast.in[0], len(broadcast.in[0].shape)
		for axes > 0 && factors.shape[axes-1] == 1 {
			axes--
		}
		if slices.Equal(factors.shape[:axes], broadcast.out.shape[:axes]) && operand.size >= shortestRow*factors.size {
			product.in = []slot{product.in[1-i], factors}
			return
		}
	}
}
