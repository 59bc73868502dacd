package op

import (
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

type (
	node  = *gorgonia.Node
	nodes = gorgonia.Nodes
)

// A rule adds the nodes that give each operand's gradient. It leaves out, or
// gives nil for, the operands that have none.
type rule struct {
	derive func(d *derivation) nodes
	data   []int // the operands that have no gradient
}

// rules has the kinds that a gradient passes through.
var rules = map[Kind]rule{
	Affine: {derive: func(d *derivation) nodes {
		return nodes{d.to(0, AffineInputGrad, d.in[1], d.grad), d.to(1, AffineWeightGrad, d.in[0], d.grad), d.to(2, AffineBiasGrad, d.grad)}
	}},
	Conv:      {derive: deriveConv},
	MaxPool:   {derive: fromOperands(MaxPoolGrad)},
	Normalize: {derive: deriveNormalize, data: []int{1}},

	Reshape:   {derive: func(d *derivation) nodes { return nodes{d.to(0, Reshape, d.grad)} }},
	Transpose: {derive: deriveTranspose},
	Slice:     {derive: func(d *derivation) nodes { return nodes{d.to(0, Pad, d.grad)} }},
	Concat:    {derive: deriveConcat},
	Broadcast: {derive: deriveBroadcast},
	Sum:       {derive: func(d *derivation) nodes { return nodes{d.spread(d.grad, d.Axis, d.In[0])} }},
	Gather:    {derive: func(d *derivation) nodes { return nodes{d.to(0, Scatter, d.in[1], d.grad)} }, data: []int{1}},

	// Each operand of a sum gets a node of its own, which a TapeMachine may overwrite.
	Add: {derive: func(d *derivation) nodes { return nodes{d.to(0, Reshape, d.grad), d.to(1, Reshape, d.grad)} }},
	Multiply: {derive: func(d *derivation) nodes {
		return nodes{d.to(0, Multiply, d.in[1], d.grad), d.to(1, Multiply, d.in[0], d.grad)}
	}},
	Divide: {derive: func(d *derivation) nodes {
		return nodes{d.to(0, Divide, d.grad, d.in[1]), d.scale(d.to(1, Divide, d.to(1, Multiply, d.grad, d.out), d.in[1]), -1)}
	}},
	Scale: {derive: func(d *derivation) nodes { return nodes{d.to(0, Scale, d.grad)} }},
	ReLU:  {derive: func(d *derivation) nodes { return nodes{d.to(0, ReLUGrad, d.out, d.grad)} }},
	Sigmoid: {derive: func(d *derivation) nodes {
		product := d.to(0, Multiply, d.grad, d.out)
		return nodes{d.subtract(product, d.to(0, Multiply, product, d.out))}
	}},
	Softmax: {derive: func(d *derivation) nodes {
		product, last := d.to(0, Multiply, d.grad, d.out), len(d.Out)-1
		return nodes{d.subtract(product, d.to(0, Multiply, d.spread(d.sum(product, last), last, d.Out), d.out))}
	}},
	Where: {derive: func(d *derivation) nodes {
		chosen := d.to(1, ReLUGrad, d.in[0], d.grad)
		return nodes{nil, d.to(1, Reshape, chosen), d.subtract(d.grad, chosen)}
	}, data: []int{0}},

	CrossEntropy:       {derive: fromOperands(CrossEntropyGrad), data: []int{1}},
	Hinge:              {derive: fromOperands(HingeGrad), data: []int{1}},
	BinaryCrossEntropy: {derive: fromOperands(BinaryCrossEntropyGrad), data: []int{1}},
	SmoothL1:           {derive: fromOperands(SmoothL1Grad), data: []int{1}},
	WeightedMean:       {derive: func(d *derivation) nodes { return nodes{d.to(0, WeightedMeanGrad, d.in[1], d.grad)} }, data: []int{1}},

	RoIAlign: {derive: func(d *derivation) nodes { return nodes{d.to(0, RoIAlignGrad, d.in[1], d.grad)} }, data: []int{1}},
}

// barriers are the kinds that stop a gradient on purpose. To derive any other
// kind that has no rule is an error.
var barriers = []Kind{Detach, Moments, Greater, TopK, NMS, DecodeBoxes, EncodeBoxes, ClipBoxes, Match, CropMasks}

// DiffWRT says which operands have a gradient: labels, indexes and boxes have none.
func (o *Op) DiffWRT(operands int) []bool {
	has := slices.Repeat([]bool{!slices.Contains(barriers, o.Kind)}, operands)
	for _, i := range rules[o.Kind].data {
		has[i] = false
	}
	return has
}

// SymDiff adds the nodes that carry grad from the op's output to its operands.
func (o *Op) SymDiff(in gorgonia.Nodes, output, grad *gorgonia.Node) (gorgonia.Nodes, error) {
	derive := rules[o.Kind].derive
	if derive == nil {
		return nil, fmt.Errorf("%s has no gradient", o)
	}
	d := &derivation{Op: o, in: in, out: output, grad: grad}
	if !slices.Equal(grad.Shape(), o.Out) { // stock ops take (n), (n, 1) and (1, n) for one shape
		d.grad = d.reshape(grad, o.Out...)
	}
	grads := make(nodes, len(in))
	copy(grads, derive(d))
	return grads, d.err
}

// fromOperands is the rule of an op whose first operand's gradient is one op of
// all the operands.
func fromOperands(kind Kind) func(*derivation) nodes {
	return func(d *derivation) nodes { return nodes{d.to(0, kind, append(slices.Clone(d.in), d.grad)...)} }
}

func deriveConv(d *derivation) nodes {
	grad := d.beforeReLU()
	window := Attributes{Size: d.Size, Stride: d.Stride, Pad: d.Pad}
	grads := nodes{d.apply(window, ConvInputGrad, d.In[0], d.in[1], grad), d.apply(window, ConvWeightGrad, d.In[1], d.in[0], grad)}
	if d.Bias {
		grads = append(grads, d.sum(d.reshape(grad, Size(d.Out[:3]), d.Out[3]), 0))
	}
	if d.Add {
		grads = append(grads, d.reshape(grad, d.Out...))
	}
	return grads
}

// deriveNormalize gives x the gradient that passes through its moments too.
func deriveNormalize(d *derivation) nodes {
	x, moments, weight, grad := d.in[0], d.in[1], d.in[2], d.beforeReLU()
	channels := d.In[2][0]
	sums := d.apply(Attributes{}, NormSums, tensor.Shape{d.In[1][0], channels, 2}, x, moments, grad)
	totals := d.sum(sums, 0)
	total := func(column int) node {
		return d.reshape(d.apply(Attributes{Axis: 1, From: column}, Slice, tensor.Shape{channels, 1}, totals), channels)
	}
	if d.Frozen {
		sums = d.scale(moments, 0) // zeros of the right shape, as nothing passes through the moments
	}
	return nodes{d.to(0, NormInputGrad, x, moments, weight, sums, grad), nil, total(1), total(0)}
}

func deriveTranspose(d *derivation) nodes {
	back := make([]int, len(d.Axes))
	for i, axis := range d.Axes {
		back[axis] = i
	}
	return nodes{d.apply(Attributes{Axes: back}, Transpose, d.In[0], d.grad)}
}

func deriveConcat(d *derivation) nodes {
	var grads nodes
	part := Attributes{Axis: d.Axis}
	for _, shape := range d.In {
		grads = append(grads, d.apply(part, Slice, shape, d.grad))
		part.From += shape[d.Axis]
	}
	return grads
}

func deriveBroadcast(d *derivation) nodes {
	if len(d.In[0]) == 0 {
		return nodes{d.sum(d.reshape(d.grad, Size(d.Out)), 0)}
	}
	grad, gone := d.grad, 0
	for axis, length := range d.In[0] {
		if length != d.Out[axis] {
			grad = d.sum(grad, axis-gone)
			gone++
		}
	}
	return nodes{d.to(0, Reshape, grad)}
}

// A derivation is one use of a rule. After an error its methods add nothing,
// and return a node that stands in.
type derivation struct {
	*Op
	in        nodes
	out, grad node
	err       error
}

func (d *derivation) apply(a Attributes, kind Kind, out tensor.Shape, operands ...node) node {
	var result node
	if d.err == nil {
		result, d.err = a.Apply(kind, out, operands...)
	}
	if d.err != nil {
		return d.grad
	}
	return result
}

// to adds an op with the attributes of the derived op, and the shape of its operand i.
func (d *derivation) to(i int, kind Kind, operands ...node) node {
	return d.apply(d.Attributes, kind, d.In[i], operands...)
}

// beforeReLU returns the gradient ahead of the op's own ReLU, if it has one.
func (d *derivation) beforeReLU() node {
	if !d.ReLU {
		return d.grad
	}
	return d.apply(Attributes{}, ReLUGrad, d.Out, d.out, d.grad)
}

func (d *derivation) reshape(x node, shape ...int) node {
	return d.apply(Attributes{}, Reshape, shape, x)
}

func (d *derivation) scale(x node, factor float32) node {
	return d.apply(Attributes{Factor: factor}, Scale, x.Shape(), x)
}

func (d *derivation) subtract(x, y node) node {
	return d.apply(Attributes{}, Add, x.Shape(), x, d.scale(y, -1))
}

func (d *derivation) sum(x node, axis int) node {
	if d.err != nil {
		return x
	}
	return d.apply(Attributes{Axis: axis}, Sum, slices.Delete(slices.Clone(x.Shape()), axis, axis+1), x)
}

// spread repeats x along a new axis, to give the shape.
func (d *derivation) spread(x node, axis int, shape tensor.Shape) node {
	thin := slices.Clone(shape)
	thin[axis] = 1
	return d.apply(Attributes{}, Broadcast, shape, d.reshape(x, thin...))
}
