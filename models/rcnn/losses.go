package rcnn

import (
	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/models/internal/layers"
	"github.com/go-spl/spl/nn"
)

// Terms are a detector's losses, each with a value for every image of a batch.
type Terms struct {
	// Objectness and Proposal are the proposal network's.
	Objectness, Proposal *gorgonia.Node
	// Class, Box and Mask are the heads'. Mask is nil in a model without masks.
	Class, Box, Mask *gorgonia.Node
	// Total is the sum of the others.
	Total *gorgonia.Node
}

// Losses says how well the model fits each image of a batch. An engine computes
// only the nodes that a step uses.
type Losses struct {
	// Batch has the terms to train on. Their means over the batch are
	// torchvision's losses, in which every sampled anchor, RoI or mask counts
	// the same, so an image's share grows with its number of masks.
	Batch Terms
	// Image has the terms as if each image were alone in its batch.
	Image Terms

	// Missed and Confused are means over the sampled RoIs that lie on an object, or
	// 0 if there are none. Unlike the terms they do not grow with the number of
	// objects, so they suit the search for wrong annotations.
	//
	// Missed is the probability of the background: high for a box around nothing.
	// Confused is the share of RoIs where another class of objects beats the label.
	// With [BoxWeights] it is less by the share of one box, unless the classes have lost their weights,
	// and Missed is more for boxes that have lost their own.
	Missed, Confused *gorgonia.Node

	foreground node             // the number of those RoIs
	evidence   *map[string]node // a pointer, so that == works
}

// Evidence returns the outputs for [BoxWeights.Record], or nil if the batch has no weights for its boxes.
func (l Losses) Evidence() map[string]*gorgonia.Node {
	if l.evidence == nil {
		return nil
	}
	return *l.evidence
}

const (
	sampledAnchors = 256 // of which up to half lie on an object

	// The IoU with an object at which a box lies on it, and below which an
	// anchor is background.
	anchorHigh, anchorLow, roiHigh = 0.7, 0.3, 0.5

	smoothBelow = 1.0 / 9 // where the box losses turn from linear to square
)

// A tally is each image's sum of some loss, and the number of things summed.
type tally struct{ sum, count node }

// Losses adds the network and its losses to b, for batches shaped like one that
// [Batches.Inputs] made. If [BoxWeights.Weigh] has added to it, the terms are weighted.
func (m *Model) Losses(b *nn.Builder, batch nn.Tensors) Losses {
	n := m.network(b, batch, true)
	annotated, weights := input(b, batch, boxesInput), weightsOf(b, batch)
	truth := annotated
	if weights != nil {
		truth = weights.mended
	}
	objectness, proposalBox := n.anchorLosses(truth, input(b, batch, anchorKeysInput), weights)

	proposals, proposed := n.propose(n.training)
	labels, keys := input(b, batch, labelsInput), input(b, batch, roiKeysInput)
	rois := n.sampleRoIs(proposals, proposed, truth, labels, keys)
	rois.weights = n.weightsAt(weights, rois.boxes, rois.objects, roiHigh)
	logits, deltas := n.boxHead(rois.boxes)
	entropy := n.Reshape(n.CrossEntropy(logits, n.Reshape(rois.labels, n.images*n.rois)), n.images, n.rois)
	class := n.tally(n.weighted(n.doubtClasses(weights, entropy, logits, rois), rois.weights), rois.filled)
	onObjects := n.filled(rois.objects)
	offsets := n.boxLoss(n.choose(deltas, rois.labels, n.outputs, 4), rois.boxes, n.Gather(truth, rois.objects), roiWeights)
	offset := n.tally(n.weighted(offsets, rois.weights), onObjects)

	tallies := []tally{objectness, proposalBox, class, {offset.sum, class.count}}
	if m.Masks {
		hasMask := input(b, batch, hasMaskInput)
		if weights != nil { // a moved box's mask may be as misplaced as the box was
			hasMask = n.Where(weights.moved, n.like(hasMask, 0), hasMask)
		}
		tallies = append(tallies, n.maskLoss(rois, input(b, batch, masksInput), hasMask))
	}
	mean := func(values node) node { return n.imageMean(n.tally(n.Reshape(values, n.images, n.rois), onObjects)) }
	losses := Losses{
		Batch: n.terms(tallies, n.batchShare), Image: n.terms(tallies, n.imageMean),
		foreground: offset.count, Missed: mean(n.missed(weights, n.Slice(n.Softmax(logits), 1, 0, 1), labels, rois)),
		Confused: mean(n.corroborated(weights, n.confused(logits, rois.labels), labels, rois)),
	}
	if weights != nil {
		losses.evidence = new(n.probe(proposals, proposed, annotated, labels, keys))
	}
	return losses
}

func (n *network) anchorLosses(truth, keys node, boxes *boxWeights) (objectness, box tally) {
	matches := n.Match(n.Broadcast(n.anchors, n.images, n.grid.anchors(), 4), truth, anchorLow, anchorHigh, true)
	sampled := n.sample(matches, keys, sampledAnchors, sampledAnchors/2)
	objects := n.pick(matches, sampled, -1)
	onObjects, outputs := n.filled(objects), n.scoreAnchors(sampled)
	anchors := n.lookUp(n.anchors, sampled)
	weights := n.weightsAt(boxes, anchors, objects, anchorLow)

	objectness = n.tally(n.weighted(n.BinaryCrossEntropy(n.column(outputs, 0), onObjects), weights), n.filled(sampled))
	offsets := n.boxLoss(n.Slice(outputs, 2, 1, anchorOutputs), anchors, n.Gather(truth, objects), anchorWeights)
	return objectness, tally{n.tally(n.weighted(offsets, weights), onObjects).sum, objectness.count}
}

// regions are the RoIs that the heads learn from. Those on objects come first,
// and fill at most a quarter of the slots.
type regions struct {
	boxes   node
	filled  node
	objects node // the slot of the true box, or −1
	labels  node // 0 for the background
	weights node // nil if all are 1
}

// sampleRoIs draws from the proposals and, so that the heads can learn before
// any proposal is good, from the true boxes themselves.
func (n *network) sampleRoIs(proposals, proposed, truth, labels, keys node) regions {
	boxes := n.Concat(1, proposals, truth)
	keys = n.keep(n.Concat(1, proposed, labels), keys, noScore)
	matches := n.Match(boxes, truth, roiHigh, roiHigh, false)
	sampled := n.sample(matches, keys, n.rois, n.rois/4)
	objects := n.pick(matches, sampled, -1)
	return regions{boxes: n.Gather(boxes, sampled), filled: n.filled(sampled), objects: objects, labels: n.Gather(labels, objects)}
}

// boxLoss returns (N, K): how far deltas are from those that take boxes to the truth.
func (n *network) boxLoss(deltas, boxes, truth node, weights [4]float64) node {
	return n.Sum(n.SmoothL1(deltas, n.EncodeBoxes(boxes, truth, weights), smoothBelow), 2)
}

// maskLoss passes over the objects that are annotated without a mask.
func (n *network) maskLoss(rois regions, planes, hasMask node) tally {
	count := n.rois / 4
	objects := n.Slice(rois.objects, 1, 0, count)
	counted := n.Gather(hasMask, objects)
	// The other slots all get the same box, which the CPU engine works on only once.
	boxes := n.keep(n.Broadcast(n.Reshape(counted, n.images, count, 1), n.images, count, 4), n.Slice(rois.boxes, 1, 0, count), 0)
	logits := n.maskHead(boxes, n.Slice(rois.labels, 1, 0, count))
	targets := n.Reshape(n.CropMasks(planes, boxes, objects, maskSide), n.images, count, maskSide*maskSide)
	entropy := n.Scale(n.Sum(n.BinaryCrossEntropy(logits, targets), 2), 1.0/(maskSide*maskSide))
	if rois.weights != nil {
		entropy = n.Multiply(entropy, n.Slice(rois.weights, 1, 0, count))
	}
	return n.tally(entropy, counted)
}

// confused returns, for each RoI, whether another class of objects beats its label.
func (n *network) confused(logits, labels node) node {
	if n.outputs == 2 {
		return n.Fill(0, n.images*n.rois)
	}
	return n.above(n.Hinge(n.amongObjects(logits, labels)), 1)
}

// amongObjects returns the RoIs' logits and labels without the background. Its own RoIs
// get the first class, to be in range, and must not be counted.
func (n *network) amongObjects(logits, labels node) (node, node) {
	labels = n.Reshape(labels, n.images*n.rois)
	return n.Slice(logits, 1, 1, n.outputs), n.ReLU(n.Add(labels, n.like(labels, -1)))
}

// tally adds up each image's values (N, K) where counted is 1.
func (n *network) tally(values, counted node) tally {
	return tally{n.Sum(n.Multiply(values, counted), 1), n.Sum(counted, 1)}
}

func (n *network) imageMean(t tally) node {
	return n.Divide(t.sum, n.keep(t.count, t.count, 1))
}

// batchShare divides each image's sum by the batch's mean count.
func (n *network) batchShare(t tally) node {
	count := n.Scale(n.Sum(t.count, 0), 1/float64(layers.Dim(t.count, 0)))
	return n.imageMean(tally{t.sum, n.Broadcast(count, n.images)})
}

func (n *network) terms(tallies []tally, mean func(tally) node) Terms {
	var t Terms
	for i, term := range []*node{&t.Objectness, &t.Proposal, &t.Class, &t.Box, &t.Mask}[:len(tallies)] {
		if *term = mean(tallies[i]); i == 0 {
			t.Total = *term
		} else {
			t.Total = n.Add(t.Total, *term)
		}
	}
	return t
}
