package rcnn

import (
	"fmt"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/nn"
)

// Shape names the shapes that [Batches.Inputs] will give the examples with these indexes,
// as far as the annotations tell, and reads no image. It suits the Shape of a train.Problem.
func (s *Batches) Shape(ids []int) string {
	width, height, slots := 0, 0, fewestSlots
	for _, id := range ids {
		example := &s.set.Examples[id]
		w, h := s.model.paddedSize(example)
		width, height = max(width, w), max(height, h)
		for slots < len(example.Objects) {
			slots *= 4
		}
	}
	return fmt.Sprint(width, height, slots)
}

// paddedSize returns zeros for an example that does not say its size.
func (m *Model) paddedSize(example *dataset.Example) (width, height int) {
	if example.Width < 1 || example.Height < 1 {
		return 0, 0
	}
	width, height = m.resized(example.Width, example.Height)
	return m.padded(width), m.padded(height)
}

// imageShapes returns the inputs for detecting in one image, without their values.
func imageShapes(width, height int) nn.Tensors {
	return nn.Tensors{imagesInput: {Shape: []int{1, height, width, 3}}, sizesInput: {Shape: []int{1, 2}}, thresholdInput: {Shape: []int{1, 1}}}
}
