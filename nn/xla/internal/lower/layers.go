package lower

import (
	"github.com/go-spl/spl/nn/internal/op"
	"github.com/go-spl/spl/nn/xla/internal/hlo"
)

var layerRules = map[op.Kind]rule{
	op.Affine: func(l *lowering, _ *op.Op, in []hlo.Value) hlo.Value {
		return l.matMul(in[0], 1, in[1], 1).Add(in[2].To(l.layerType()))
	},
	op.AffineInputGrad:  func(l *lowering, _ *op.Op, in []hlo.Value) hlo.Value { return l.matMul(in[1], 1, in[0], 0) },
	op.AffineWeightGrad: func(l *lowering, _ *op.Op, in []hlo.Value) hlo.Value { return l.matMul(in[1], 0, in[0], 0) },
	op.AffineBiasGrad:   func(_ *lowering, _ *op.Op, in []hlo.Value) hlo.Value { return in[0].Sum(0) },

	op.Conv:           conv,
	op.ConvInputGrad:  convInputGrad,
	op.ConvWeightGrad: convWeightGrad,

	op.MaxPool:     func(_ *lowering, o *op.Op, in []hlo.Value) hlo.Value { return pool(o).Max(in[0], o.Out) },
	op.MaxPoolGrad: maxPoolGrad,
}

// matMul multiplies two tensors, seen as matrices, along an axis of each.
func (l *lowering) matMul(x hlo.Value, xAxis int, y hlo.Value, yAxis int) hlo.Value {
	t := l.layerType()
	return hlo.Dot(t, 0, x.To(t).Reshape(x.Shape[0], -1), []int{xAxis}, y.To(t).Reshape(y.Shape[0], -1), []int{yAxis})
}

// conv adds the bias and the addend in the convolution's own type, and in the
// order in which XLA can hand them to cuDNN with it.
func conv(l *lowering, o *op.Op, in []hlo.Value) hlo.Value {
	t := l.layerType()
	y := hlo.Convolution{
		Input: "b01f", Kernel: "oi01", Output: "b01f",
		Stride: o.Stride, InputDilation: 1, KernelDilation: 1, Pad: [2][2]int{{o.Pad, o.Pad}, {o.Pad, o.Pad}},
	}.Apply(in[0].To(t), in[1].To(t), o.Out)
	for _, term := range in[2:] {
		y = y.Add(term.To(t))
	}
	return activate(o, y)
}

// convInputGrad correlates the gradient, spaced out by the stride, with the
// reversed kernel. XLA knows this form and the next for cuDNN's backward passes.
func convInputGrad(l *lowering, o *op.Op, in []hlo.Value) hlo.Value {
	t, weight, grad := l.layerType(), in[0], in[1]
	c := hlo.Convolution{Input: "b01f", Kernel: "io01", Output: "b01f", Stride: 1, InputDilation: o.Stride, KernelDilation: 1}
	for i := range c.Pad {
		c.Pad[i] = [2]int{o.Size - 1 - o.Pad, o.Out[1+i] + o.Pad - spaced(grad.Shape[1+i], o.Stride)}
	}
	return c.Apply(grad.To(t), weight.To(t).Reverse(2, 3), o.Out)
}

// convWeightGrad correlates each channel of x with each of the gradient, over the batch.
func convWeightGrad(l *lowering, o *op.Op, in []hlo.Value) hlo.Value {
	t, x, grad := l.layerType(), in[0], in[1]
	c := hlo.Convolution{Input: "f01b", Kernel: "i01o", Output: "fb01", Stride: 1, InputDilation: 1, KernelDilation: o.Stride}
	for i := range c.Pad {
		c.Pad[i] = [2]int{o.Pad, spaced(grad.Shape[1+i], o.Stride) + o.Size - 1 - x.Shape[1+i] - o.Pad}
	}
	return c.Apply(x.To(t), grad.To(t), o.Out)
}

// spaced returns the length that n elements span, a stride apart.
func spaced(n, stride int) int { return (n-1)*stride + 1 }

func pool(o *op.Op) hlo.Pool { return hlo.Pool{Size: o.Size, Stride: o.Stride, Pad: o.Pad} }

// maxPoolGrad sends each window's gradient to its first maximum. StableHLO has
// an op for that, but on a GPU it adds in no fixed order.
func maxPoolGrad(l *lowering, o *op.Op, in []hlo.Value) hlo.Value {
	p, x, grad := pool(o), in[0], in[1].To(in[0].Type)
	first, sum := p.FirstLargest(x, grad.Shape), l.Fill(hlo.F32, 0)
	// A place in the padding may get the number of one in the next row, but Put drops it.
	width := x.Shape[2]
	start := l.Iota(hlo.I32, 1, grad.Shape...).Times(float64(width)).Add(l.Iota(hlo.I32, 2, grad.Shape...)).Times(float64(o.Stride))
	for i := range o.Size * o.Size {
		row, column := i/o.Size, i%o.Size
		place := start.Plus(float64((row-o.Pad)*width + column - o.Pad))
		sum = sum.Add(p.Put(grad.Keep(first.Compare("EQ", place)), x.Shape, row, column))
	}
	return sum.To(x.Type)
}

// activate applies the op's own ReLU, if it has one.
func activate(o *op.Op, x hlo.Value) hlo.Value {
	if o.ReLU {
		return x.Max(x.Const(0))
	}
	return x
}
