package nn

import (
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/go-spl/spl/nn/internal/op"
)

// momentum is the share that a batch has in the running moments, as in PyTorch.
const momentum = 0.1

// GroupNorm adds a layer that standardizes each sample of x (N, ..., C) within
// groups of neighbouring channels, and then applies name.weight and name.bias.
func (b *Builder) GroupNorm(name string, x *gorgonia.Node, groups int) *gorgonia.Node {
	channels := b.channels(name, x)
	if channels == 0 {
		return nil
	}
	if groups < 1 || channels%groups != 0 {
		return b.fail("layer %q: %d channels do not make %d equal groups", name, channels, groups)
	}
	return b.normalize(name, x, b.apply(op.Attributes{}, op.Moments, tensor.Shape{x.Shape()[0], groups, 2}, x))
}

// BatchNorm adds a layer that standardizes each channel of x (N, ..., C) over
// the batch, and then applies name.weight and name.bias. Each training step moves
// the held name.running_mean and name.running_var a tenth of the way to the
// batch's. After [Builder.Eval] it is [Builder.FrozenBatchNorm].
func (b *Builder) BatchNorm(name string, x *gorgonia.Node) *gorgonia.Node {
	if b.eval {
		return b.FrozenBatchNorm(name, x)
	}
	channels := b.channels(name, x)
	if channels == 0 {
		return nil
	}
	count := float64(op.Size(x.Shape()) / channels)
	if count < 2 {
		return b.fail("layer %q: the shape %v has one value a channel, too few for a variance", name, x.Shape())
	}
	moments := b.apply(op.Attributes{}, op.Moments, tensor.Shape{1, channels, 2}, x)
	follow := func(running *gorgonia.Node, column int, share float64) *gorgonia.Node {
		batch := b.Reshape(b.Slice(moments, 2, column, column+1), channels)
		return b.Add(b.Scale(running, 1-momentum), b.Scale(batch, share))
	}
	mean, variance := b.runningMoments(name, channels)
	b.next[name+".running_mean"] = follow(mean, 0, momentum)
	b.next[name+".running_var"] = follow(variance, 1, momentum*count/(count-1)) // unbiased
	return b.normalize(name, x, moments)
}

// FrozenBatchNorm adds a layer with the four tensors of [Builder.BatchNorm], all
// held, that standardizes by the running moments.
func (b *Builder) FrozenBatchNorm(name string, x *gorgonia.Node) *gorgonia.Node {
	channels := b.channels(name, x)
	if channels == 0 {
		return nil
	}
	mean, variance := b.runningMoments(name, channels)
	moments := b.Concat(2, b.Reshape(mean, 1, channels, 1), b.Reshape(variance, 1, channels, 1))
	weight, bias := b.Held(name+".weight", ones(channels)), b.Held(name+".bias", NewTensor(channels))
	return b.apply(op.Attributes{Frozen: true}, op.Normalize, x.Shape(), x, moments, weight, bias)
}

// FrozenScaleShift adds the tensors of [Builder.FrozenBatchNorm], and returns
// that layer as x·scale + shift, both of shape (channels). Folded into the weight
// and bias of the convolution before it, the layer costs no pass over the images.
func (b *Builder) FrozenScaleShift(name string, channels int) (scale, shift *gorgonia.Node) {
	if channels < 1 {
		return b.fail("layer %q has %d channels", name, channels), nil
	}
	mean, variance := b.runningMoments(name, channels)
	deviation := b.elementwise(op.Attributes{}, op.Sqrt, b.Add(variance, b.Fill(op.Epsilon, channels)))
	scale = b.Divide(b.Held(name+".weight", ones(channels)), deviation)
	return scale, b.Add(b.Held(name+".bias", NewTensor(channels)), b.Scale(b.Multiply(mean, scale), -1))
}

// channels returns the length of x's last axis, or 0 after a mistake.
func (b *Builder) channels(layer string, x *gorgonia.Node) int {
	if b.usable(layer, x) && x.Dims() < 2 {
		b.fail("layer %q: want a batch of samples, not the shape %v", layer, x.Shape())
	}
	if b.err != nil {
		return 0
	}
	return x.Shape()[x.Dims()-1]
}

func (b *Builder) normalize(name string, x, moments *gorgonia.Node) *gorgonia.Node {
	channels := x.Shape()[x.Dims()-1]
	weight, bias := b.Param(name+".weight", ones(channels)), b.Param(name+".bias", NewTensor(channels))
	return b.apply(op.Attributes{}, op.Normalize, x.Shape(), x, moments, weight, bias)
}

func (b *Builder) runningMoments(name string, channels int) (mean, variance *gorgonia.Node) {
	return b.Held(name+".running_mean", NewTensor(channels)), b.Held(name+".running_var", ones(channels))
}

func ones(n int) Tensor { return Tensor{Shape: []int{n}, Data: slices.Repeat([]float32{1}, n)} }
