package lower

import (
	"github.com/go-spl/spl/nn/internal/op"
	"github.com/go-spl/spl/nn/xla/internal/hlo"
)

var moveRules = map[op.Kind]rule{
	op.Reshape:   unary(func(x hlo.Value) hlo.Value { return x }),
	op.Detach:    unary(func(x hlo.Value) hlo.Value { return x }),
	op.Transpose: func(_ *lowering, o *op.Op, in []hlo.Value) hlo.Value { return in[0].Transpose(o.Axes...) },
	op.Concat:    func(_ *lowering, o *op.Op, in []hlo.Value) hlo.Value { return hlo.Concat(o.Axis, in...) },
	op.Broadcast: func(_ *lowering, o *op.Op, in []hlo.Value) hlo.Value { return in[0].Broadcast(o.Out...) },
	op.Sum:       func(_ *lowering, o *op.Op, in []hlo.Value) hlo.Value { return in[0].Sum(o.Axis) },
	op.Slice: func(_ *lowering, o *op.Op, in []hlo.Value) hlo.Value {
		return in[0].Slice(o.Axis, o.From, o.From+o.Out[o.Axis])
	},
	op.Pad: func(_ *lowering, o *op.Op, in []hlo.Value) hlo.Value {
		return in[0].Pad(o.Axis, o.From, o.Out[o.Axis]-o.From-in[0].Shape[o.Axis], 0)
	},
	op.Gather:  binary(gather),
	op.Scatter: scatter,
}

// gather returns (N, K, values a row): the rows of x (N, M, ...) at the indexes
// (N, K), and zeros for an index outside [0, M).
func gather(x, indexes hlo.Value) hlo.Value {
	rows := rowNumbers(indexes, x.Shape[1])
	return x.Reshape(x.Shape[0], x.Shape[1], -1).OwnRows(rows).Keep(rows.Is("GE", 0).Expand(2))
}

// scatter is deterministic as a product with the matrix of where each row goes.
func scatter(l *lowering, o *op.Op, in []hlo.Value) hlo.Value {
	samples, length := o.Out[0], o.Out[1]
	rows := rowNumbers(in[0], length)
	grad := in[1].Reshape(samples, rows.Shape[1], -1)
	if !l.Deterministic {
		return l.Fill(hlo.F32, 0, samples, length, grad.Shape[2]).AddOwnRows(rows, grad)
	}
	hits := l.Iota(hlo.I32, 0, length, 1).Compare("EQ", rows.Expand(1))
	return hlo.Dot(hlo.F32, 1, hits.To(grad.Type), []int{2}, grad.Keep(rows.Is("GE", 0).Expand(2)), []int{1})
}

// rowNumbers turns indexes into samples of the given length into integers, with −1 for those outside.
func rowNumbers(indexes hlo.Value, length int) hlo.Value {
	indexes = indexes.To(hlo.F32)
	return indexes.Is("GE", 0).And(indexes.Is("LT", float64(length))).Select(indexes, indexes.Const(-1)).To(hlo.I32)
}
