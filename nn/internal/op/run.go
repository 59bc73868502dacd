package op

import (
	"fmt"
	"maps"
	"slices"

	"github.com/go-spl/spl/nn/internal/kernel"
)

type runFunc func(o *Op, dst []float32, in [][]float32) error

var runs = map[Kind]runFunc{
	Affine:           sure(runConv),
	AffineInputGrad:  sure(runInputGrad),
	AffineWeightGrad: sure(runWeightGrad),
	AffineBiasGrad:   unary(func(dst, grad []float32) { kernel.SumAxis(dst, grad, len(grad)/len(dst), len(dst)) }),
	Conv:             sure(runConv),
	ConvInputGrad:    sure(runInputGrad),
	ConvWeightGrad:   sure(runWeightGrad),
	MaxPool:          sure(func(o *Op, dst []float32, in [][]float32) { kernel.MaxPool(dst, in[0], o.window(o.In[0])) }),
	MaxPoolGrad:      sure(func(o *Op, dst []float32, in [][]float32) { kernel.MaxPoolGrad(dst, in[0], in[1], o.window(o.Out)) }),

	Moments: sure(func(o *Op, dst []float32, in [][]float32) { kernel.Moments(dst, in[0], o.groups(o.Out)) }),
	Normalize: sure(func(o *Op, dst []float32, in [][]float32) {
		kernel.Normalize(dst, in[0], in[1], in[2], in[3], o.finish(in[4:]).Add, o.groups(o.In[1]), o.ReLU)
	}),
	NormSums: sure(func(o *Op, dst []float32, in [][]float32) {
		kernel.NormSums(dst, in[0], in[1], in[2], o.groups(o.In[1]))
	}),
	NormInputGrad: sure(func(o *Op, dst []float32, in [][]float32) {
		kernel.NormInputGrad(dst, in[0], in[1], in[2], in[3], in[4], o.groups(o.In[1]))
	}),

	Reshape:   unary(func(dst, x []float32) { copy(dst, x) }),
	Detach:    unary(func(dst, x []float32) { copy(dst, x) }),
	Transpose: sure(runTranspose),
	Slice:     sure(runSlice),
	Pad:       sure(runPad),
	Concat:    sure(runConcat),
	Broadcast: sure(runBroadcast),
	Sum: sure(func(o *Op, dst []float32, in [][]float32) {
		kernel.SumAxis(dst, in[0], o.In[0][o.Axis], Size(o.In[0][o.Axis+1:]))
	}),
	Gather:  sure(func(o *Op, dst []float32, in [][]float32) { kernel.Gather(dst, in[0], in[1], o.Out[0]) }),
	Scatter: sure(func(o *Op, dst []float32, in [][]float32) { kernel.Scatter(dst, in[0], in[1], o.Out[0]) }),

	Add:      pairwise(kernel.Add),
	Multiply: sure(runMultiply),
	ReLU:     unary(func(dst, x []float32) { kernel.Pairwise(kernel.KeepPositive, dst, x, x) }),
	ReLUGrad: shared(kernel.KeepPositive),
	Divide:   shared(kernel.Divide),
	Scale:    sure(func(o *Op, dst []float32, in [][]float32) { kernel.Scale(dst, in[0], o.Factor) }),
	Sqrt:     unary(kernel.Sqrt),
	Sigmoid:  unary(kernel.Sigmoid),
	Softmax:  sure(func(o *Op, dst []float32, in [][]float32) { kernel.Softmax(dst, in[0], o.Out[len(o.Out)-1]) }),
	Greater:  shared(kernel.Greater),
	Where:    sure(func(_ *Op, dst []float32, in [][]float32) { kernel.Where(dst, in[0], in[1], in[2]) }),

	CrossEntropy:     classLoss(kernel.CrossEntropy),
	CrossEntropyGrad: classLossGrad(kernel.CrossEntropyGrad),
	Hinge:            classLoss(kernel.Hinge),
	HingeGrad:        classLossGrad(kernel.HingeGrad),
	WeightedMean: func(_ *Op, dst []float32, in [][]float32) error {
		for i, v := range in[1] {
			if !(v >= 0) {
				return fmt.Errorf("the weight at index %d is %v", i, v)
			}
		}
		dst[0] = kernel.WeightedMean(in[0], in[1])
		return nil
	},
	WeightedMeanGrad:       sure(func(_ *Op, dst []float32, in [][]float32) { kernel.WeightedMeanGrad(dst, in[0], in[1][0]) }),
	BinaryCrossEntropy:     pairwise(kernel.BinaryCrossEntropy),
	BinaryCrossEntropyGrad: sure(func(_ *Op, dst []float32, in [][]float32) { kernel.BinaryCrossEntropyGrad(dst, in[0], in[1], in[2]) }),
	SmoothL1:               sure(func(o *Op, dst []float32, in [][]float32) { kernel.SmoothL1(dst, in[0], in[1], o.Beta) }),
	SmoothL1Grad:           sure(func(o *Op, dst []float32, in [][]float32) { kernel.SmoothL1Grad(dst, in[0], in[1], in[2], o.Beta) }),

	TopK:        sure(func(o *Op, dst []float32, in [][]float32) { kernel.TopK(dst, in[0], o.Out[0]) }),
	NMS:         sure(func(o *Op, dst []float32, in [][]float32) { kernel.NMS(dst, in[0], in[1], o.Out[0], o.High) }),
	DecodeBoxes: sure(func(o *Op, dst []float32, in [][]float32) { kernel.DecodeBoxes(dst, in[0], in[1], o.Weights) }),
	EncodeBoxes: sure(func(o *Op, dst []float32, in [][]float32) { kernel.EncodeBoxes(dst, in[0], in[1], o.Weights) }),
	ClipBoxes:   pairwise(kernel.ClipBoxes),
	Match: sure(func(o *Op, dst []float32, in [][]float32) {
		kernel.Matcher{Low: o.Low, High: o.High, KeepBest: o.KeepBest}.Match(dst, in[0], in[1], o.Out[0])
	}),
	RoIAlign: sure(func(o *Op, dst []float32, in [][]float32) { o.aligner(o.In[1], o.Out).RoIAlign(dst, in[0], in[1]) }),
	RoIAlignGrad: sure(func(o *Op, dst []float32, in [][]float32) {
		o.aligner(o.In[0], o.In[1]).RoIAlignGrad(dst, in[0], in[1])
	}),
	CropMasks: sure(func(o *Op, dst []float32, in [][]float32) {
		s := o.In[0]
		kernel.Cropper{N: s[0], Planes: s[1], H: s[2], W: s[3], Size: o.Out[1]}.CropMasks(dst, in[0], in[1], in[2])
	}),
}

// Kinds returns every kind of op, in alphabetical order.
func Kinds() []Kind { return slices.Sorted(maps.Keys(runs)) }

// finish returns what follows a layer's sums, given its optional operands.
func (o *Op) finish(optional [][]float32) kernel.Finish {
	take := func(has bool) (operand []float32) {
		if has {
			operand, optional = optional[0], optional[1:]
		}
		return operand
	}
	return kernel.Finish{Bias: take(o.Bias || o.Kind == Affine), Add: take(o.Add), ReLU: o.ReLU, Gate: take(o.Gate)}
}

func runConv(o *Op, dst []float32, in [][]float32) {
	kernel.Conv(dst, in[0], in[1], o.window(o.In[0]), o.In[1][0], o.finish(in[2:]))
}

func runInputGrad(o *Op, dst []float32, in [][]float32) {
	kernel.ConvInputGrad(dst, in[0], in[1], o.window(o.Out), o.In[0][0], o.finish(in[2:]))
}

func runWeightGrad(o *Op, dst []float32, in [][]float32) {
	kernel.ConvWeightGrad(dst, in[0], in[1], o.window(o.In[0]), o.Out[0])
}

func runMultiply(_ *Op, dst []float32, in [][]float32) {
	if len(in[1]) < len(dst) {
		kernel.ScaleRows(dst, in[0], in[1])
	} else {
		kernel.Pairwise(kernel.Multiply, dst, in[0], in[1])
	}
}

func runTranspose(o *Op, dst []float32, in [][]float32) {
	axes := make([]kernel.Axis, len(o.Out))
	for i, axis := range o.Axes {
		axes[i] = kernel.Axis{Length: o.Out[i], Stride: Size(o.In[0][axis+1:])}
	}
	kernel.Rearrange(dst, in[0], axes)
}

func runSlice(o *Op, dst []float32, in [][]float32) {
	kernel.Rearrange(dst, in[0][o.From*Size(o.Out[o.Axis+1:]):], []kernel.Axis{
		{Length: Size(o.Out[:o.Axis]), Stride: Size(o.In[0][o.Axis:])},
		{Length: Size(o.Out[o.Axis:]), Stride: 1},
	})
}

func runBroadcast(o *Op, dst []float32, in [][]float32) {
	axes := make([]kernel.Axis, len(o.Out))
	for i, length := range o.Out {
		if axes[i].Length = length; len(o.In[0]) > 0 && o.In[0][i] == length {
			axes[i].Stride = Size(o.In[0][i+1:])
		}
	}
	kernel.Rearrange(dst, in[0], axes)
}

func runPad(o *Op, dst []float32, in [][]float32) {
	kernel.Zero(dst)
	kernel.Place(dst, in[0], Size(o.Out[:o.Axis]), o.From*Size(o.Out[o.Axis+1:]))
}

func runConcat(o *Op, dst []float32, in [][]float32) {
	rows, column := Size(o.Out[:o.Axis]), 0
	for _, part := range in {
		kernel.Place(dst, part, rows, column)
		column += len(part) / rows
	}
}

// window returns the op's window on its inputs. A fully connected layer has none of its own.
func (o *Op) window(images []int) kernel.Window {
	if o.Size == 0 {
		return kernel.Dense(images[0], Size(images[1:]))
	}
	return kernel.Window{N: images[0], H: images[1], W: images[2], C: images[3], Size: o.Size, Stride: o.Stride, Pad: o.Pad}
}

func (o *Op) groups(moments []int) kernel.Groups {
	x := o.In[0]
	channels := x[len(x)-1]
	return kernel.Groups{N: moments[0], Positions: Size(x) / moments[0] / channels, C: channels, Groups: moments[1]}
}

func (o *Op) aligner(boxes, patches []int) kernel.Aligner {
	return kernel.Aligner{N: boxes[0], Boxes: boxes[1], Size: patches[1], C: patches[3], Heights: o.Heights, Widths: o.Widths, Scales: o.Scales}
}

// sure adapts a run that cannot fail.
func sure(f func(o *Op, dst []float32, in [][]float32)) runFunc {
	return func(o *Op, dst []float32, in [][]float32) error { f(o, dst, in); return nil }
}

func unary(f func(dst, x []float32)) runFunc {
	return func(_ *Op, dst []float32, in [][]float32) error { f(dst, in[0]); return nil }
}

func pairwise(f func(dst, x, y []float32)) runFunc {
	return func(_ *Op, dst []float32, in [][]float32) error { f(dst, in[0], in[1]); return nil }
}

// shared is pairwise for an elementwise kernel that would use only one core.
func shared(f func(dst, x, y []float32)) runFunc {
	return pairwise(func(dst, x, y []float32) { kernel.Pairwise(f, dst, x, y) })
}

// classLoss runs a loss of each row of logits against its label.
func classLoss(loss func(logits []float32, label int) float32) runFunc {
	return func(_ *Op, dst []float32, in [][]float32) error {
		return eachLabelled(in[0], in[1], func(i int, logits []float32, label int) { dst[i] = loss(logits, label) })
	}
}

func classLossGrad(lossGrad func(dst, logits []float32, label int, grad float32)) runFunc {
	return func(_ *Op, dst []float32, in [][]float32) error {
		return eachLabelled(in[0], in[1], func(i int, logits []float32, label int) {
			lossGrad(dst[i*len(logits):][:len(logits)], logits, label, in[2][i])
		})
	}
}

func eachLabelled(logits, labels []float32, visit func(i int, logits []float32, label int)) error {
	classes := len(logits) / len(labels)
	for i, label := range labels {
		if label < 0 || label >= float32(classes) || label != float32(int(label)) {
			return fmt.Errorf("the label at index %d is %v, not a whole number from 0 to %d", i, label, classes-1)
		}
		visit(i, logits[i*classes:][:classes], int(label))
	}
	return nil
}
