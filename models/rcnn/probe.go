package rcnn

import (
	"github.com/go-spl/spl/models/internal/layers"
	"github.com/go-spl/spl/nn"
)

// This file is the graph's side of [BoxWeights].

// The further inputs, for U places in each image that may hold an unannotated object.
const (
	boxWeightsInput   = "box_weights"   // (N, G)
	classWeightsInput = "class_weights" // (N, G)
	mendedInput       = "mended"        // (N, G, 4): the boxes, of which some are moved
	movedInput        = "moved"         // (N, G): 1 for those
	placesInput       = "places"        // (N, U, 4)
	placeWeightsInput = "place_weights" // (N, U)
)

// The evidence, on P of each image's boxes and on U proposals that lie on none.
const (
	probedOutput = "probed" // (N, P + U): the slot of each box or proposal, or −1
	logitsOutput = "logits" // (N, P + U, outputs)
	foundOutput  = "found"  // (N, P + U, 4): both, as the box head refines them
)

const (
	// places is U.
	places = 8
	// A proposal may be an unannotated object if it overlaps each box by less than
	// apartIoU. One that is off by half its width has an IoU of a third.
	apartIoU = 0.4
	// shortlist is the number of such proposals from which U distinct ones are taken.
	shortlist, distinctIoU = 6 * places, 0.3
)

type boxWeights struct{ ofBoxes, ofClasses, mended, moved, places, ofPlaces node }

// weightsOf returns nil for a batch without weights.
func weightsOf(b *nn.Builder, batch nn.Tensors) *boxWeights {
	if _, ok := batch[boxWeightsInput]; !ok {
		return nil
	}
	given := func(name string) node { return input(b, batch, name) }
	return &boxWeights{given(boxWeightsInput), given(classWeightsInput), given(mendedInput), given(movedInput), given(placesInput), given(placeWeightsInput)}
}

// weightsAt returns the weights of anchors or RoIs (N, K, 4): that of the object that each
// is matched to, or else of a place that it overlaps by the given IoU, or else 1.
func (n *network) weightsAt(w *boxWeights, boxes, objects node, iou float64) node {
	if w == nil {
		return nil
	}
	background := n.pick(w.ofPlaces, n.Match(boxes, w.places, iou, iou, false), 1)
	return n.Where(n.filled(objects), n.Gather(w.ofBoxes, objects), background)
}

// doubtClasses takes from the RoIs' cross-entropy the part that their classes' weights do not
// count. For an object that loss is −ln P(any object) − ln P(its class | an object).
func (n *network) doubtClasses(w *boxWeights, entropy, logits node, rois regions) node {
	if w == nil || n.outputs == 2 {
		return entropy
	}
	choice := n.Reshape(n.CrossEntropy(n.amongObjects(logits, rois.labels)), n.images, n.rois)
	return n.Add(entropy, n.Multiply(choice, n.Add(n.pick(w.ofClasses, rois.objects, 1), n.like(choice, -1))))
}

// corroborated scales down each RoI's vote that its class is wrong by the share of one box in the
// image, unless that class has lost its weight. A detector often mistakes one or two boxes, and
// to judge an image of so few is to judge those boxes, which their own weights do with more care.
func (n *network) corroborated(w *boxWeights, confused, labels node, rois regions) node {
	if w == nil {
		return confused
	}
	return n.Multiply(n.Reshape(confused, n.images, n.rois), n.lessOneBox(n.Gather(w.ofClasses, rois.objects), labels))
}

// missed raises each RoI's probability of the background so far as its box has lost its place, but
// for the share of one box. Among crowded objects, another image's boxes all lie near some object.
func (n *network) missed(w *boxWeights, background, labels node, rois regions) node {
	if w == nil {
		return background
	}
	background = n.Reshape(background, n.images, n.rois)
	lost := n.Gather(n.Where(w.moved, w.moved, n.complement(w.ofBoxes)), rois.objects)
	return n.Add(background, n.Multiply(n.Multiply(lost, n.complement(background)), n.lessOneBox(n.like(lost, 1), labels)))
}

// lessOneBox returns, for each RoI, 1 less its weight divided by the number of its image's boxes.
func (n *network) lessOneBox(weights, labels node) node {
	boxes := n.Broadcast(n.Reshape(n.Sum(n.above(labels, 0), 1), n.images, 1), n.images, n.rois)
	return n.complement(n.Divide(weights, n.keep(boxes, boxes, 1)))
}

func (n *network) weighted(losses, weights node) node {
	if weights == nil {
		return losses
	}
	return n.Multiply(losses, weights)
}

// probe shows the box head the true boxes, and the best proposals apart from them. The
// sampled RoIs would not do: a box on nothing draws no proposals, and so is seldom sampled.
// It costs no gradient. Of many boxes it takes as many, at random, as there are RoIs on objects.
func (n *network) probe(proposals, proposed, truth, labels, keys node) map[string]node {
	count, slots := layers.Dim(proposals, 1), layers.Dim(truth, 1)
	probed := n.top(n.keep(labels, n.Slice(keys, 1, count, count+slots), noScore), min(slots, n.rois/4))

	// Proposals come best first, and equal scores keep their order.
	level := n.keep(proposed, n.like(proposed, 0), noScore)
	apart := n.top(n.Where(n.filled(n.Match(proposals, truth, apartIoU, apartIoU, false)), n.like(level, noScore), level), shortlist)
	distinct := n.top(n.NMS(n.Gather(proposals, apart), n.pick(level, apart, noScore), distinctIoU), places)
	chosen := n.pick(apart, distinct, -1)
	candidates := n.Gather(proposals, chosen)

	boxes := n.Concat(1, n.Gather(truth, probed), candidates)
	probes := layers.Dim(boxes, 1)
	logits, deltas := n.boxHead(boxes)
	class := n.Reshape(n.TopK(n.Slice(logits, 1, 1, n.outputs), 1), n.images, probes)
	found := n.DecodeBoxes(boxes, n.choose(n.Slice(deltas, 1, 4, 4*n.outputs), class, n.outputs-1, 4), roiWeights)
	logits = n.Reshape(logits, n.images, probes, n.outputs)
	return map[string]node{probedOutput: n.Concat(1, probed, chosen), logitsOutput: logits, foundOutput: n.ClipBoxes(found, n.sizes)}
}
