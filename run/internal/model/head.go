package model

import (
	"math"
	"math/rand/v2"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/nn"
)

// Head is how features become the inputs of a frozen network's last layer:
// (feature − Center)·Scale. One learning rate then suits any backbone.
type Head struct {
	Center []float32 `json:"center"`
	Scale  float32   `json:"scale"`
}

func newHead(features [][]float32) *Head {
	const length = 8 // the root mean square of an input's, as in package mlp
	n, sums, variance := float64(len(features)), make([]float64, len(features[0])), 0.0
	for _, row := range features {
		for j, x := range row {
			sums[j], variance = sums[j]+float64(x), variance+float64(x)*float64(x)/n
		}
	}
	h := &Head{}
	for _, sum := range sums {
		h.Center, variance = append(h.Center, float32(sum/n)), variance-sum*sum/(n*n)
	}
	h.Scale = float32(length / math.Sqrt(max(variance, 1e-6))) // the floor is for identical images
	return h
}

// inputs writes the standardized rows into dst. For training, rng silences a share of them.
func (h *Head) inputs(dst []float32, rows [][]float32, ids []int, dropout float64, rng *rand.Rand) {
	factors := slices.Repeat([]float32{h.Scale}, 256) // for each value of a random byte
	if silent := int(math.Round(256 * dropout)); rng != nil {
		factors = append(make([]float32, silent), slices.Repeat([]float32{h.Scale * 256 / float32(256-silent)}, 256-silent)...)
	}
	var bits uint64
	for i, id := range ids {
		for j, x := range rows[id] {
			if bits >>= 8; j%8 == 0 && rng != nil {
				bits = rng.Uint64()
			}
			dst[i*len(h.Center)+j] = (x - h.Center[j]) * factors[uint8(bits)]
		}
	}
}

// logits is the head for features that are not yet standardized.
func (h *Head) logits(b *nn.Builder, features *gorgonia.Node, classes int) *gorgonia.Node {
	if b.Err() != nil {
		return nil
	}
	center := b.Broadcast(b.Constant(nn.Tensor{Shape: []int{1, len(h.Center)}, Data: h.Center}), features.Shape()...)
	return b.Linear("fc", b.Scale(b.Add(features, b.Scale(center, -1)), float64(h.Scale)), classes)
}
