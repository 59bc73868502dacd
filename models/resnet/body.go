package resnet

import (
	"cmp"
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/models/internal/layers"
	"github.com/go-spl/spl/nn"
)

// Backbone names an architecture.
type Backbone string

// The backbones. Tiny is for CPUs and tests: a stem of 16 channels, and three
// residual blocks of 32, 64 and 128.
const (
	Tiny      Backbone = "tiny"
	ResNet18  Backbone = "resnet18"
	ResNet50  Backbone = "resnet50"
	ResNet101 Backbone = "resnet101"
)

// Norm names the layer that follows each convolution.
type Norm string

const (
	// BatchNorm standardizes over the batch in training, and afterwards by the
	// running statistics. It wants a batch of some tens of images.
	BatchNorm Norm = "batch"
	// FrozenNorm is batch norm whose statistics, weight and bias never change.
	// It is for pretrained weights only: without them it standardizes nothing.
	FrozenNorm Norm = "frozen"
	// GroupNorm standardizes each image alone, in 32 groups of channels, or 8
	// for Tiny.
	GroupNorm Norm = "group"
)

// Body is a network without its head: a stem, and stages that each halve the image.
type Body struct {
	Backbone Backbone `json:"backbone"`
	// Norm defaults to GroupNorm, except where a model says otherwise.
	Norm Norm `json:"norm,omitempty"`
	// FrozenStages is the number of early stages that learn nothing, the stem
	// being the first. They have FrozenNorm, so Norm cannot be GroupNorm.
	FrozenStages int `json:"frozen_stages,omitempty"`
	// Mean and Deviation standardize each colour's values, taken from 0 to 1, as
	// pretrained weights expect. All zeros mean ImageNet's.
	Mean      [3]float32 `json:"mean,omitzero"`
	Deviation [3]float32 `json:"deviation,omitzero"`
}

type architecture struct {
	stem, stemNorm string // the names of the first two layers
	stemSize       int
	channels       int   // of the stem
	blocks         []int // in each stage
	bottleneck     bool
	groups         int
	init           layers.Init
}

var architectures = map[Backbone]architecture{
	Tiny:      {"stem.0", "stem.1", 3, 16, []int{1, 1, 1}, false, 8, layers.Uniform(1)},
	ResNet18:  {"conv1", "bn1", 7, 64, []int{2, 2, 2, 2}, false, 32, layers.Kaiming},
	ResNet50:  {"conv1", "bn1", 7, 64, []int{3, 4, 6, 3}, true, 32, layers.Kaiming},
	ResNet101: {"conv1", "bn1", 7, 64, []int{3, 4, 23, 3}, true, 32, layers.Kaiming},
}

// Validate refuses a body that cannot be built.
func (body Body) Validate() error {
	a, known := architectures[body.Backbone]
	norm := cmp.Or(body.Norm, GroupNorm)
	switch {
	case !known:
		return fmt.Errorf("there is no backbone %q; choose %s, %s, %s or %s", body.Backbone, Tiny, ResNet18, ResNet50, ResNet101)
	case norm != BatchNorm && norm != FrozenNorm && norm != GroupNorm:
		return fmt.Errorf("there is no norm %q; choose %s, %s or %s", norm, BatchNorm, FrozenNorm, GroupNorm)
	case (body.Mean != [3]float32{} || body.Deviation != [3]float32{}) && !(slices.Min(body.Deviation[:]) > 0):
		return fmt.Errorf("the colours' standard deviations are %v; each must be positive", body.Deviation)
	case body.FrozenStages < 0 || body.FrozenStages > len(a.blocks)+1:
		return fmt.Errorf("%d stages cannot be frozen: %s has %d, with its stem", body.FrozenStages, body.Backbone, len(a.blocks)+1)
	case body.FrozenStages > 0 && norm == GroupNorm:
		return fmt.Errorf("frozen stages need pretrained weights with %s or %s norm, not %s norm", BatchNorm, FrozenNorm, norm)
	}
	return nil
}

// Channels returns the number in the last stage's output.
func (body Body) Channels() int {
	a := architectures[body.Backbone]
	switch last := a.channels << len(a.blocks) / 2; {
	case a.bottleneck:
		return 4 * last
	case body.Backbone == Tiny:
		return 2 * last
	default:
		return last
	}
}

// Features adds the body to b for images of shape (N, height, width, 3), with
// prefix before each tensor's name. It returns the output of each stage after
// the stem, the last at a stride of 32 pixels. Only batch norm depends on training.
func (body Body) Features(b *nn.Builder, prefix string, images *gorgonia.Node, training bool) []*gorgonia.Node {
	if err := body.Validate(); err != nil {
		b.Fail(err)
		return nil
	}
	a := architectures[body.Backbone]
	stageAt := func(depth int) stage {
		s := stage{b: b, architecture: a, norm: cmp.Or(body.Norm, GroupNorm), frozen: depth < body.FrozenStages}
		if s.frozen || s.norm == BatchNorm && !training {
			s.norm = FrozenNorm
		}
		return s
	}
	x := stageAt(0).layer(prefix+a.stem, prefix+a.stemNorm, images, a.channels, a.stemSize, nn.Convolution{Stride: 2, ReLU: true})
	x = b.MaxPool(x, 3, 2, 1)

	var outputs []*gorgonia.Node
	for i, blocks := range a.blocks {
		for j := range blocks {
			name, width, stride := fmt.Sprintf("layer%d.%d", i+1, j), a.channels<<i, 1
			switch {
			case body.Backbone == Tiny:
				name, width, stride = string(rune('a'+i)), 2*width, 2
			case i > 0 && j == 0:
				stride = 2
			}
			x = stageAt(i+1).block(prefix+name+".", x, width, stride)
		}
		outputs = append(outputs, x)
	}
	return outputs
}

// A stage adds layers that are alike in their norm, and in whether they learn.
type stage struct {
	b *nn.Builder
	architecture
	norm   Norm
	frozen bool
}

// block adds a residual block.
func (s stage) block(prefix string, x *gorgonia.Node, width, stride int) *gorgonia.Node {
	outputs, shortcut := width, x
	if s.bottleneck {
		outputs = 4 * width
	}
	if stride > 1 || layers.Dim(x, 3) != outputs {
		shortcut = s.layer(prefix+"downsample.0", prefix+"downsample.1", x, outputs, 1, nn.Convolution{Stride: stride})
	}
	if !s.bottleneck {
		x = s.layer(prefix+"conv1", prefix+"bn1", x, width, 3, nn.Convolution{Stride: stride, ReLU: true})
		return s.layer(prefix+"conv2", prefix+"bn2", x, outputs, 3, nn.Convolution{Add: shortcut, ReLU: true})
	}
	x = s.layer(prefix+"conv1", prefix+"bn1", x, width, 1, nn.Convolution{ReLU: true})
	x = s.layer(prefix+"conv2", prefix+"bn2", x, width, 3, nn.Convolution{Stride: stride, ReLU: true})
	return s.layer(prefix+"conv3", prefix+"bn3", x, outputs, 1, nn.Convolution{Add: shortcut, ReLU: true})
}

// layer adds a convolution and its norm, and only then c's Add and ReLU.
func (s stage) layer(conv, norm string, x *gorgonia.Node, outputs, size int, c nn.Convolution) *gorgonia.Node {
	b, shape := s.b, []int{outputs, layers.Dim(x, 3), size, size}
	c.Pad = size / 2
	keep := b.Param
	if s.frozen {
		keep = b.Held
	}
	weight := keep(conv+".weight", s.init(b, conv+".weight", shape...))
	if s.norm == FrozenNorm {
		// Scaling the weight spares a pass over the far larger activations.
		scale, shift := b.FrozenScaleShift(norm, outputs)
		return b.Conv(x, b.Multiply(weight, b.Broadcast(b.Reshape(scale, outputs, 1, 1, 1), shape...)), shift, c)
	}
	x = b.Conv(x, weight, nil, nn.Convolution{Stride: c.Stride, Pad: c.Pad})
	if s.norm == BatchNorm {
		x = b.BatchNorm(norm, x)
	} else {
		x = b.GroupNorm(norm, x, s.groups)
	}
	if c.Add != nil {
		x = b.Add(x, c.Add)
	}
	if c.ReLU {
		x = b.ReLU(x)
	}
	return x
}
