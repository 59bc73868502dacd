package nn

import (
	"cmp"
	"math"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/go-spl/spl/nn/internal/op"
)

// Linear adds a fully connected layer with the given number of outputs. Its
// parameters name.weight and name.bias have PyTorch's layout, and start uniform
// within ±1/√inputs as they do there.
func (b *Builder) Linear(name string, x *gorgonia.Node, outputs int) *gorgonia.Node {
	if !b.usable("Linear", x) {
		return nil
	}
	if x.Dims() < 2 || outputs < 1 {
		return b.fail("layer %q: want a batch of samples and at least one output, not the shape %v and %d", name, x.Shape(), outputs)
	}
	inputs := op.Size(x.Shape()[1:])
	bound := 1 / math.Sqrt(float64(inputs))
	weight, bias := name+".weight", name+".bias"
	return b.Affine(x, b.Param(weight, b.Uniform(weight, bound, outputs, inputs)), b.Param(bias, b.Uniform(bias, bound, outputs)))
}

// Affine returns x·weightᵀ + bias, for x of shape (samples, inputs), weight
// (outputs, inputs) and bias (outputs). Further axes of x count as inputs, so a
// batch of images needs no flattening.
func (b *Builder) Affine(x, weight, bias *gorgonia.Node) *gorgonia.Node {
	if !b.usable("Affine", x, weight, bias) {
		return nil
	}
	xs, ws, bs := x.Shape(), weight.Shape(), bias.Shape()
	if len(xs) < 2 || len(bs) != 1 || !slices.Equal(ws, tensor.Shape{bs[0], op.Size(xs[1:])}) {
		return b.fail("Affine: want the shapes (samples, inputs), (outputs, inputs) and (outputs), not %v, %v and %v", xs, ws, bs)
	}
	return b.apply(op.Attributes{}, op.Affine, tensor.Shape{xs[0], bs[0]}, x, weight, bias)
}

// Convolution holds the settings of [Builder.Conv].
type Convolution struct {
	// Stride is the step from one window to the next. The default is 1.
	Stride int
	// Pad is the number of zeros around each side of an image.
	Pad int
	// Add, if not nil, is added to the result, as a residual block's shortcut is.
	Add *gorgonia.Node
	// ReLU passes the result through ReLU, after Add.
	ReLU bool
}

// Conv2D adds a convolutional layer with windows of the given size. Its parameters
// name.weight and name.bias have PyTorch's layout and starting values.
func (b *Builder) Conv2D(name string, x *gorgonia.Node, outputs, size int, c Convolution) *gorgonia.Node {
	inputs := b.channels(name, x)
	bound := 1 / math.Sqrt(float64(inputs*size*size))
	weight, bias := name+".weight", name+".bias"
	return b.Conv(x, b.Param(weight, b.Uniform(weight, bound, outputs, inputs, size, size)), b.Param(bias, b.Uniform(bias, bound, outputs)), c)
}

// Conv returns the convolution of images x (N, H, W, C) with a weight in
// PyTorch's layout (outputs, C, size, size), plus a bias (outputs) that may be nil.
func (b *Builder) Conv(x, weight, bias *gorgonia.Node, c Convolution) *gorgonia.Node {
	a := op.Attributes{Stride: cmp.Or(c.Stride, 1), Pad: c.Pad, Bias: bias != nil, Add: c.Add != nil, ReLU: c.ReLU}
	operands := gorgonia.Nodes{x, weight}
	if a.Bias {
		operands = append(operands, bias)
	}
	if a.Add {
		operands = append(operands, c.Add)
	}
	if !b.usable("Conv", operands...) || !b.shaped(op.Conv, []string{"N H W C", "outputs C size size"}, x, weight) {
		return nil
	}
	a.Size = weight.Shape()[2]
	out := b.windows(op.Conv, x, a, weight.Shape()[0])
	switch {
	case out == nil:
		return nil
	case a.Bias && !slices.Equal(bias.Shape(), out[3:]):
		return b.fail("Conv: the bias has the shape %v, for %d outputs", bias.Shape(), out[3])
	case a.Add && !slices.Equal(c.Add.Shape(), out):
		return b.fail("Conv: the shape %v cannot be added to the result's %v", c.Add.Shape(), out)
	}
	return b.apply(a, op.Conv, out, operands...)
}

// MaxPool returns the largest value in each window of images x (N, H, W, C).
// The gradient goes to the first of equal values.
func (b *Builder) MaxPool(x *gorgonia.Node, size, stride, pad int) *gorgonia.Node {
	if !b.shaped(op.MaxPool, []string{"N H W C"}, x) {
		return nil
	}
	if 2*pad > size {
		return b.fail("MaxPool: a pad of %d is more than half the size %d", pad, size)
	}
	a := op.Attributes{Size: size, Stride: stride, Pad: pad}
	return b.apply(a, op.MaxPool, b.windows(op.MaxPool, x, a, x.Shape()[3]), x)
}

// windows returns the shape that has the channels for each window of x.
func (b *Builder) windows(kind op.Kind, x *gorgonia.Node, a op.Attributes, channels int) tensor.Shape {
	s := x.Shape()
	spareH, spareW := s[1]+2*a.Pad-a.Size, s[2]+2*a.Pad-a.Size
	if a.Size < 1 || a.Stride < 1 || a.Pad < 0 || spareH < 0 || spareW < 0 {
		b.fail("%s: windows of size %d, stride %d and pad %d do not fit the shape %v", kind, a.Size, a.Stride, a.Pad, s)
		return nil
	}
	return tensor.Shape{s[0], spareH/a.Stride + 1, spareW/a.Stride + 1, channels}
}

// MeanPool returns the mean (N, C) of each of the images x (N, H, W, C).
func (b *Builder) MeanPool(x *gorgonia.Node) *gorgonia.Node {
	if !b.shaped("MeanPool", []string{"N H W C"}, x) {
		return nil
	}
	s := x.Shape()
	return b.Scale(b.Sum(b.Reshape(x, s[0], s[1]*s[2], s[3]), 1), 1/float64(s[1]*s[2]))
}

// Upsample enlarges images x (N, H, W, C), repeating each pixel factor times
// down and across.
func (b *Builder) Upsample(x *gorgonia.Node, factor int) *gorgonia.Node {
	if !b.shaped("Upsample", []string{"N H W C"}, x) {
		return nil
	}
	if factor < 1 {
		return b.fail("Upsample: the factor is %d", factor)
	}
	s := x.Shape()
	repeated := b.Broadcast(b.Reshape(x, s[0]*s[1], 1, s[2], 1, s[3]), s[0]*s[1], factor, s[2], factor, s[3])
	return b.Reshape(repeated, s[0], s[1]*factor, s[2]*factor, s[3])
}
