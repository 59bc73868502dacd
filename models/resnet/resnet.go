// Package resnet is residual networks, as classifiers and as the backbones of
// detectors.
//
// A residual block adds what its convolutions compute to its own input, so that
// the gradient reaches the first layers of even a very deep network. The
// architectures, the starting values and the parameters' names and shapes are
// torchvision's, so an engine's parameters are a state_dict, and weights go both ways.
//
// A [Body] is the network without a head, and a [Model] is a classifier on one.
package resnet

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"

	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/models/internal/pixels"
	"github.com/go-spl/spl/nn"
)

// Model is a classifier: a body, the mean over the image, and a layer named fc.
// Its parameters live in an engine of package nn.
type Model struct {
	// Body has batch norm by default, except that Tiny has group norm.
	Body
	// Classes is the number of outputs.
	Classes int `json:"classes"`
	// Height and Width are the size to which every image is stretched.
	Height int `json:"height"`
	Width  int `json:"width"`
	// Augment has training mirror half of the images, and move each by up to an
	// eighth of its size. The default is neither, which suits digits and letters.
	Augment bool `json:"augment,omitempty"`
	// NoFlip leaves the mirroring out of Augment.
	NoFlip bool `json:"no_flip,omitempty"`
}

const (
	imagesInput = "images"

	imageNetSize        = 224
	maxSize, maxClasses = 4096, 1 << 16
)

// New returns a classifier for images of about the given size. It sees them at
// that size, or with a long side of 224 pixels if they are larger.
func New(backbone Backbone, classes, height, width int) (*Model, error) {
	if long := max(height, width); long > imageNetSize && min(height, width) > 0 {
		height, width = max(height*imageNetSize/long, 1), max(width*imageNetSize/long, 1)
	}
	m := &Model{Body: Body{Backbone: backbone}, Classes: classes, Height: height, Width: width}
	if err := m.Validate(); err != nil {
		return nil, err
	}
	return m, nil
}

// Validate refuses a model that cannot be built, or is past the limits of 65,536
// classes and 4,096 pixels a side.
func (m *Model) Validate() error {
	switch {
	case m.Classes < 2 || m.Classes > maxClasses:
		return fmt.Errorf("a classifier needs from 2 to %d classes, and the labels have %d", maxClasses, m.Classes)
	case min(m.Height, m.Width) < 1 || max(m.Height, m.Width) > maxSize:
		return fmt.Errorf("the image size is %d×%d; each side must be from 1 to %d", m.Width, m.Height, maxSize)
	}
	return m.body().Validate()
}

// body returns the body with a classifier's default norm.
func (m *Model) body() Body {
	body := m.Body
	if body.Backbone != Tiny {
		body.Norm = cmp.Or(body.Norm, BatchNorm)
	}
	return body
}

// Inputs puts the grey or RGB images with the given indexes into the batch dst,
// as "images". For training, rng draws what Augment asks for. For predicting it is nil.
func (m *Model) Inputs(dst nn.Tensors, images *dataset.Images, ids []int, rng *rand.Rand) error {
	layout := pixels.Image{Width: images.Width, Height: images.Height, Row: images.Width, Column: 1}
	if images.Channels == 3 {
		layout.Channel = images.Width * images.Height
	} else if images.Channels != 1 {
		return fmt.Errorf("the images have %d channels; a ResNet takes 1 or 3", images.Channels)
	}
	if err := m.Validate(); err != nil {
		return err
	}
	if len(ids) == 0 {
		return errors.New("a batch needs at least one image")
	}
	inputs, size := dst.Resize(imagesInput, len(ids), m.Height, m.Width, 3), 3*m.Height*m.Width
	for i, id := range ids {
		if id < 0 || id >= images.Len() {
			return fmt.Errorf("there is no image with the id %d among %d", id, images.Len())
		}
		layout.Pix = images.Image(id)
		x, y := pixels.Whole(m.Width), pixels.Whole(m.Height)
		if m.Augment && rng != nil {
			shift := func(length int) int { return rng.IntN(length/8*2+1) - length/8 }
			x.Flip, x.Offset, y.Offset = rng.IntN(2) == 1 && !m.NoFlip, shift(m.Width), shift(m.Height)
		}
		layout.DrawWith(m.Mean, m.Deviation, inputs[i*size:][:size], m.Width, x, y)
	}
	return nil
}

// Logits adds the network to b, for batches shaped like one that Inputs made.
// The result has a row for each image and a column for each class. In training,
// batch norm uses the batch's statistics and updates its running ones.
func (m *Model) Logits(b *nn.Builder, batch nn.Tensors, training bool) *gorgonia.Node {
	return b.Linear("fc", m.Pooled(b, batch, training), m.Classes)
}

// Pooled is Logits without the last layer: a row of features for each image.
func (m *Model) Pooled(b *nn.Builder, batch nn.Tensors, training bool) *gorgonia.Node {
	var last *gorgonia.Node
	for _, stage := range m.body().Features(b, "", b.Input(imagesInput, batch[imagesInput].Shape...), training) {
		last = stage
	}
	return b.MeanPool(last)
}
