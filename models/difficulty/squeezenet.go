package difficulty

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/nn"
)

// squeezeNet is version 1.1 of the network of Iandola et al. (2016), without its
// classifier. The layers' widths are those of the file.
type squeezeNet struct {
	stem  string
	fires [8]string // the start of the names of each module's three layers
	// parts ends those names: the squeeze, and the 1×1 and 3×3 expansions.
	parts [3]string
	// caffe marks the authors' own weights, which take BGR from 0 to 255, less a mean.
	caffe bool
}

// squeezeNets are the two ways in which its tensors are named.
var squeezeNets = []squeezeNet{
	{
		stem:  "features.0",
		fires: [...]string{"features.3", "features.4", "features.6", "features.7", "features.9", "features.10", "features.11", "features.12"},
		parts: [...]string{".squeeze", ".expand1x1", ".expand3x3"},
	},
	{
		stem:  "conv1",
		fires: [...]string{"fire2", "fire3", "fire4", "fire5", "fire6", "fire7", "fire8", "fire9"},
		parts: [...]string{".squeeze1x1", ".expand1x1", ".expand3x3"},
		caffe: true,
	},
}

// take returns the network's tensors out of a file.
func (s squeezeNet) take(file nn.Tensors) (nn.Tensors, error) {
	taken := nn.Tensors{}
	var err error
	layer := func(name string, inputs, size int) (outputs int) {
		outputs = max(1, len(file[name+".bias"].Data))
		for i, shape := range [][]int{{outputs, inputs, size, size}, {outputs}} {
			key := name + []string{".weight", ".bias"}[i]
			tensor, ok := file[key]
			taken[key] = tensor
			if mismatch := tensor.Check(shape...); err == nil && !ok {
				err = fmt.Errorf("the weights are not those of SqueezeNet 1.1: they lack %s", key)
			} else if err == nil && mismatch != nil {
				err = fmt.Errorf("the weights are not those of SqueezeNet 1.1: %s: %w", key, mismatch)
			}
		}
		return outputs
	}
	channels := layer(s.stem, 3, 3)
	for _, fire := range s.fires {
		squeezed := layer(fire+s.parts[0], channels, 1)
		channels = layer(fire+s.parts[1], squeezed, 1) + layer(fire+s.parts[2], squeezed, 3)
	}
	return taken, err
}

// features adds the network to b. PyTorch rounds its pools' sizes up, which makes
// no difference when the image's side is a multiple of 32.
func (s squeezeNet) features(b *nn.Builder, weights nn.Tensors, x *gorgonia.Node) *gorgonia.Node {
	conv := func(name string, x *gorgonia.Node, stride, pad int) *gorgonia.Node {
		weight, bias := b.Held(name+".weight", weights[name+".weight"]), b.Held(name+".bias", weights[name+".bias"])
		return b.Conv(x, weight, bias, nn.Convolution{Stride: stride, Pad: pad, ReLU: true})
	}
	x = conv(s.stem, x, 2, 0)
	for i, fire := range s.fires {
		if i == 0 || i == 2 || i == 4 {
			x = b.MaxPool(x, 3, 2, 0)
		}
		x = conv(fire+s.parts[0], x, 1, 0)
		x = b.Concat(3, conv(fire+s.parts[1], x, 1, 0), conv(fire+s.parts[2], x, 1, 1))
	}
	return x
}

// takeStandardRGB replaces the stem of Caffe's weights by one that gives the same
// from torchvision's input. That is exact, since the stem has no padding.
func (s squeezeNet) takeStandardRGB(weights nn.Tensors) {
	mean, deviation := [3]float64{0.485, 0.456, 0.406}, [3]float64{0.229, 0.224, 0.225}
	caffeMean := [3]float64{123.68, 116.779, 103.939} // as RGB
	old := weights[s.stem+".weight"]
	weight, bias := nn.NewTensor(old.Shape...), weights[s.stem+".bias"].Clone()
	const taps = 3 * 3
	for i, w := range old.Data {
		output, colour := i/(3*taps), 2-i/taps%3
		weight.Data[(3*output+colour)*taps+i%taps] = float32(float64(w) * 255 * deviation[colour])
		bias.Data[output] += float32(float64(w) * (255*mean[colour] - caffeMean[colour]))
	}
	weights[s.stem+".weight"], weights[s.stem+".bias"] = weight, bias
}
