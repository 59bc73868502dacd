package difficulty

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/models/internal/layers"
	"github.com/go-spl/spl/models/resnet"
	"github.com/go-spl/spl/nn"
)

// A Network is a pretrained convolutional network that describes images, for a
// model that reads pixels. It is safe for concurrent use.
type Network struct {
	// Progress, if not nil, is told how many of a set's images are done.
	Progress func(done, total int)

	name, digest string
	// features adds the network to a graph, and returns its last feature map.
	features func(b *nn.Builder, images *gorgonia.Node) *gorgonia.Node

	mutex    sync.Mutex // guards the rest
	engine   nn.Engine
	programs map[int]nn.Program // by the images' side
}

// NewNetwork puts pretrained weights on an engine, which it needs to itself until
// the caller closes that. It tells the architecture from the tensors' names: a
// backbone of package resnet, alone or in a detector, or SqueezeNet 1.1, under
// torchvision's names or its authors'.
func NewNetwork(engine nn.Engine, weights nn.Tensors) (*Network, error) {
	if engine == nil {
		return nil, errors.New("a network needs an engine")
	}
	n := &Network{engine: engine, programs: map[int]nn.Program{}}
	var err error
	if i := slices.IndexFunc(squeezeNets, func(s squeezeNet) bool { return layers.Has(weights, s.fires[0]+s.parts[0]) }); i >= 0 {
		weights, err = n.setSqueezeNet(squeezeNets[i], layers.Tidy(weights))
	} else {
		weights, err = n.setResNet(weights)
	}
	if err == nil {
		err = engine.Restore(nn.State{Params: weights})
	}
	if err != nil {
		return nil, err
	}
	return n, nil
}

func (n *Network) setSqueezeNet(s squeezeNet, file nn.Tensors) (nn.Tensors, error) {
	weights, err := s.take(file)
	if err != nil {
		return nil, err
	}
	n.name, n.digest = "squeezenet1_1", digest(weights)
	if s.caffe {
		s.takeStandardRGB(weights)
	}
	n.features = func(b *nn.Builder, images *gorgonia.Node) *gorgonia.Node { return s.features(b, weights, images) }
	return weights, nil
}

func (n *Network) setResNet(file nn.Tensors) (nn.Tensors, error) {
	model := resnet.Model{Classes: 2, Height: 1, Width: 1} // only its body is used
	switch {
	case layers.Has(file, "layer3.22.conv3."):
		model.Backbone = resnet.ResNet101
	case layers.Has(file, "layer1.0.conv3."):
		model.Backbone = resnet.ResNet50
	case layers.Has(file, "layer1.0.conv1."):
		model.Backbone = resnet.ResNet18
	case layers.Has(file, "stem.0."):
		model.Backbone = resnet.Tiny
	default:
		return nil, fmt.Errorf("none of the %d tensors is named as in SqueezeNet 1.1 or a ResNet", len(file))
	}
	pretrained, err := model.Adapt(file)
	if err != nil {
		return nil, err
	}
	delete(pretrained.Params, "fc.weight")
	delete(pretrained.Params, "fc.bias")
	n.name, n.digest = string(model.Backbone), digest(pretrained.Params)
	n.features = func(b *nn.Builder, images *gorgonia.Node) *gorgonia.Node {
		stages := model.Features(b, "", images, false)
		return stages[len(stages)-1]
	}
	return pretrained.Params, nil
}

// digest tells one set of weights from another. Saved models hold it.
func digest(weights nn.Tensors) string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		fmt.Fprintf(hash, "%q%v", name, weights[name].Shape)
		_ = binary.Write(hash, binary.LittleEndian, weights[name].Data) // a hash never fails
	}
	return hex.EncodeToString(hash.Sum(nil))
}

const imagesInput, mapsOutput = "images", "maps"

// program returns the step that gives the feature maps of a batch.
func (n *Network) program(images nn.Tensor) (nn.Program, error) {
	side := images.Shape[1]
	if program, ok := n.programs[side]; ok {
		return program, nil
	}
	b := nn.NewBuilder(gorgonia.NewGraph(), 0)
	step, err := b.Step(map[string]*gorgonia.Node{mapsOutput: n.features(b, b.Input(imagesInput, images.Shape...))})
	if err != nil {
		return nil, err
	}
	program, err := n.engine.Compile(step)
	if err == nil {
		n.programs[side] = program
	}
	return program, err
}
