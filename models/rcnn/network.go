package rcnn

import (
	"fmt"
	"math"

	"github.com/go-spl/spl/models/internal/layers"
	"github.com/go-spl/spl/nn"
)

const (
	boxPatch, maskPatch = 7, 14 // the sides of the features that the heads are given
	maskSide            = 2 * maskPatch

	// anchorOutputs are an anchor's objectness and its four deltas.
	anchorOutputs = 5

	proposalOverlap = 0.7 // the most IoU between two proposals of a level
	thinnestAnchor  = 1e-3
)

// The units in which the two stages predict a box's shift and growth.
var (
	anchorWeights = [4]float64{1, 1, 1, 1}
	roiWeights    = [4]float64{10, 10, 5, 5}
)

// A network is the part of a graph that training and detecting share.
type network struct {
	lists
	design
	grid    grid
	images  int // in the batch
	outputs int // the classes and the background, which is the first

	sizes    node
	anchors  node   // a table for lookUp
	levels   []node // the pyramid, each (N, height, width, channels)
	features node   // all but its last level, flattened and joined

	// The proposal network is a 3×3 convolution and then a 1×1, whose outputs
	// are anchorOutputs for each aspect.
	rpnWeight, rpnBias, scorerWeight, scorerBias node

	dense map[string][2]node // the weights and biases of the box head, which may be applied twice
}

func (m *Model) network(b *nn.Builder, batch nn.Tensors, training bool) *network {
	if err := m.Validate(); err != nil {
		b.Fail(err)
	}
	n := &network{lists: lists{b}, design: m.design(), outputs: m.Classes + 1, sizes: input(b, batch, sizesInput), dense: map[string][2]node{}}
	images := input(b, batch, imagesInput)
	n.images, n.grid = layers.Dim(images, 0), m.grid(layers.Dim(images, 2), layers.Dim(images, 1))
	n.anchors = n.table(n.grid.anchorBoxes())
	n.addPyramid(m.Features(b, layers.BodyPrefix, images, training))
	n.addProposalParams()
	return n
}

func input(b *nn.Builder, batch nn.Tensors, name string) node {
	return b.Input(name, batch[name].Shape...)
}

// conv adds a convolution that keeps the size, with the design's channels.
func (n *network) conv(name string, x node, size int, init layers.Init, c nn.Convolution) node {
	weight, bias := layers.Params(n.Builder, name, init, n.channels, layers.Dim(x, 3), size, size)
	c.Pad = size / 2
	return n.Conv(x, weight, bias, c)
}

// addPyramid passes what the coarse stages know down to the fine ones.
func (n *network) addPyramid(stages []node) {
	init := layers.Uniform(math.Sqrt(3))
	n.levels = make([]node, len(n.grid.levels))
	flat := make([]node, len(stages))
	var above node
	for i := len(stages) - 1; i >= 0; i-- {
		inner := n.conv(fmt.Sprintf("backbone.fpn.inner_blocks.%d.0", i), stages[i], 1, init, nn.Convolution{Add: above})
		n.levels[i] = n.conv(fmt.Sprintf("backbone.fpn.layer_blocks.%d.0", i), inner, 3, init, nn.Convolution{})
		flat[i] = n.Reshape(n.levels[i], n.images, n.grid.levels[i].height*n.grid.levels[i].width, n.channels)
		if i > 0 {
			above = n.Upsample(inner, 2)
		}
	}
	last := len(n.levels) - 1
	n.levels[last] = n.MaxPool(n.levels[last-1], 1, 2, 0)
	n.features = n.Concat(1, flat...)
}

func (n *network) addProposalParams() {
	const kinds = len(aspects)
	c, init := n.channels, layers.Normal(0.01)
	n.rpnWeight, n.rpnBias = layers.Params(n.Builder, "rpn.head.conv.0.0", init, c, c, 3, 3)
	scoreWeight, scoreBias := layers.Params(n.Builder, "rpn.head.cls_logits", init, kinds, c, 1, 1)
	boxWeight, boxBias := layers.Params(n.Builder, "rpn.head.bbox_pred", init, 4*kinds, c, 1, 1)
	n.scorerWeight = n.Reshape(n.Concat(1, n.Reshape(scoreWeight, kinds, c), n.Reshape(boxWeight, kinds, 4*c)), kinds*anchorOutputs, c, 1, 1)
	n.scorerBias = n.Reshape(n.Concat(1, n.Reshape(scoreBias, kinds, 1), n.Reshape(boxBias, kinds, 4)), kinds*anchorOutputs)
}

// propose returns the best boxes of the first stage (N, total, 4), and which of
// their slots are filled. No gradient flows through them.
func (n *network) propose(q quota) (boxes, filled node) {
	perLevel := min(q.perLevel, n.grid.levels[0].anchors())
	var outputs, indexes []node
	first := 0
	for i, l := range n.grid.levels {
		hidden := n.Conv(n.levels[i], n.rpnWeight, n.rpnBias, nn.Convolution{Pad: 1, ReLU: true})
		all := n.Reshape(n.Conv(hidden, n.scorerWeight, n.scorerBias, nn.Convolution{}), n.images, l.anchors(), anchorOutputs)
		best := n.top(n.column(all, 0), perLevel)
		outputs = append(outputs, n.Gather(all, best))
		indexes = append(indexes, n.keep(n.filled(best), n.Add(best, n.like(best, float64(first))), -1))
		first += l.anchors()
	}
	// An empty slot looks up a box of no size, and so is dropped with the slivers.
	best, anchors := n.Concat(1, outputs...), n.lookUp(n.anchors, n.Concat(1, indexes...))
	boxes = n.ClipBoxes(n.DecodeBoxes(anchors, n.Slice(best, 2, 1, anchorOutputs), anchorWeights), n.sizes)
	scores := n.dropSlivers(boxes, n.column(best, 0), thinnestAnchor)
	kept := n.top(n.suppress(boxes, scores, len(n.levels), proposalOverlap), q.total)
	return n.Gather(boxes, kept), n.filled(kept)
}

// scoreAnchors returns the proposal network's outputs (N, K, anchorOutputs) for
// some anchors, computed again from the 3×3 features around each. The gradient
// then costs a few hundred places of the pyramid, and not all of them.
func (n *network) scoreAnchors(indexes node) node {
	k, c := layers.Dim(indexes, 1), n.channels
	places, aspect := n.grid.anchorPlaces()
	around := n.lookUp(n.table(n.grid.neighbours()), n.lookUp(n.table(places), indexes))
	patches := n.Reshape(n.Gather(n.features, n.Reshape(around, n.images, 9*k)), n.images*k, 9*c)
	hidden := n.ReLU(n.Affine(patches, n.Reshape(n.Transpose(n.rpnWeight, 0, 2, 3, 1), c, 9*c), n.rpnBias))
	outputs := n.Affine(hidden, n.Reshape(n.scorerWeight, len(aspects)*anchorOutputs, c), n.scorerBias)
	return n.choose(outputs, n.lookUp(n.table(aspect), indexes), len(aspects), anchorOutputs)
}

// boxHead returns, for RoIs (N, R, 4), the logits (N·R, outputs) and the deltas
// for each class (N·R, outputs·4).
func (n *network) boxHead(rois node) (logits, deltas node) {
	x := n.RoIAlign(n.features, rois, n.grid.pyramid(), boxPatch)
	// PyTorch's weight takes a patch channel by channel.
	x = n.Transpose(n.Reshape(x, layers.Dim(x, 0), boxPatch*boxPatch, n.channels), 0, 2, 1)
	x = n.ReLU(n.linear("roi_heads.box_head.fc6", x, n.hidden))
	x = n.ReLU(n.linear("roi_heads.box_head.fc7", x, n.hidden))
	return n.linear("roi_heads.box_predictor.cls_score", x, n.outputs), n.linear("roi_heads.box_predictor.bbox_pred", x, 4*n.outputs)
}

// linear is [nn.Builder.Linear], but makes a layer's parameters only once.
func (n *network) linear(name string, x node, outputs int) node {
	if layer, ok := n.dense[name]; ok {
		return n.Affine(x, layer[0], layer[1])
	}
	y := n.Linear(name, x, outputs)
	if params := n.Params(); y != nil {
		n.dense[name] = [2]node(params[len(params)-2:])
	}
	return y
}

// maskHead returns the logits (N, R, maskSide²) of each RoI's mask, taking it
// for an object of its label's class.
func (n *network) maskHead(rois, labels node) node {
	x := n.RoIAlign(n.features, rois, n.grid.pyramid(), maskPatch)
	for i := range n.maskLayers {
		x = n.conv(fmt.Sprintf("roi_heads.mask_head.%d.0", i), x, 3, layers.Kaiming, nn.Convolution{ReLU: true})
	}

	// A transposed 2×2 convolution of stride 2 is a 1×1 convolution to the four
	// quarters of each cell. They are put in place last, when only one channel is left.
	const enlarge, classify = "roi_heads.mask_predictor.conv5_mask", "roi_heads.mask_predictor.mask_fcn_logits"
	count, c := layers.Dim(x, 0), n.channels
	weight := n.Param(enlarge+".weight", layers.Kaiming(n.Builder, enlarge+".weight", c, c, 2, 2))
	bias := n.Param(enlarge+".bias", n.Uniform(enlarge+".bias", 1/math.Sqrt(float64(4*c)), c))
	weight = n.Reshape(n.Transpose(weight, 2, 3, 1, 0), 4*c, c, 1, 1)
	x = n.Conv(x, weight, n.Reshape(n.Broadcast(n.Reshape(bias, 1, c), 4, c), 4*c), nn.Convolution{ReLU: true})

	weight = n.Param(classify+".weight", layers.Kaiming(n.Builder, classify+".weight", n.outputs, c, 1, 1))
	bias = n.Param(classify+".bias", n.Uniform(classify+".bias", 1/math.Sqrt(float64(c)), n.outputs))
	x = n.Conv(n.Reshape(x, count, maskPatch, 4*maskPatch, c), weight, bias, nn.Convolution{})
	x = n.choose(n.Transpose(n.Reshape(x, count, maskSide*maskSide, n.outputs), 0, 2, 1), labels, n.outputs, maskSide*maskSide)
	x = n.Transpose(n.Reshape(x, count*maskPatch, maskPatch, 2, 2), 0, 2, 1, 3)
	return n.Reshape(x, n.images, layers.Dim(rois, 1), maskSide*maskSide)
}
