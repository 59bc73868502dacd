package rcnn

import (
	"math"

	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/models/internal/layers"
	"github.com/go-spl/spl/nn"
)

// This file has the arithmetic of lists with a fixed number of slots. A slot is
// empty where its score is −Inf, or its index is −1.

type node = *gorgonia.Node

var noScore = math.Inf(-1)

// lists adds operations on such lists, one for each image, to a builder.
type lists struct{ *nn.Builder }

// like returns a tensor of x's shape that is filled with value.
func (b lists) like(x node, value float64) node {
	if x == nil {
		return nil
	}
	return b.Fill(value, x.Shape()...)
}

// complement returns 1 − x.
func (b lists) complement(x node) node { return b.Add(b.like(x, 1), b.Scale(x, -1)) }

// above returns 1 where x passes the limit, and 0 elsewhere.
func (b lists) above(x node, limit float64) node { return b.Greater(x, b.like(x, limit)) }

// filled returns 1 for each index, and 0 for each empty slot.
func (b lists) filled(indexes node) node { return b.above(indexes, -0.5) }

// keep returns x where the condition holds, and otherwise the given value.
func (b lists) keep(condition, x node, otherwise float64) node {
	return b.Where(condition, x, b.like(x, otherwise))
}

// top returns the indexes of the k highest scores, however few there are.
func (b lists) top(scores node, k int) node {
	if n, count := layers.Dim(scores, 0), layers.Dim(scores, 1); count < k {
		return b.Concat(1, b.TopK(scores, count), b.Fill(-1, n, k-count))
	}
	return b.TopK(scores, k)
}

// pick is Gather for lists of numbers, with the given value in the empty slots.
func (b lists) pick(x, indexes node, otherwise float64) node {
	return b.keep(b.filled(indexes), b.Gather(x, indexes), otherwise)
}

// lookUp returns the rows of one table for the indexes (N, K) of all images.
func (b lists) lookUp(table, indexes node) node {
	n, k := layers.Dim(indexes, 0), layers.Dim(indexes, 1)
	rows := b.Gather(table, b.Reshape(indexes, 1, n*k))
	if width := layers.Dim(table, 2); width > 1 {
		return b.Reshape(rows, n, k, width)
	}
	return b.Reshape(rows, n, k)
}

// table adds a constant for lookUp.
func (b lists) table(rows nn.Tensor) node {
	return b.Constant(nn.Tensor{Shape: append([]int{1}, rows.Shape...), Data: rows.Data})
}

// choose returns (N, K, width): for each slot, the one that which (N, K) names
// among its equally wide options, which lie side by side in x.
func (b lists) choose(x, which node, options, width int) node {
	n, k := layers.Dim(which, 0), layers.Dim(which, 1)
	return b.Reshape(b.Gather(b.Reshape(x, n*k, options, width), b.Reshape(which, n*k, 1)), n, k, width)
}

// column returns x[:, :, i].
func (b lists) column(x node, i int) node {
	return b.Reshape(b.Slice(x, 2, i, i+1), layers.Dim(x, 0), layers.Dim(x, 1))
}

// dropSlivers empties the slots whose boxes are thinner than least.
func (b lists) dropSlivers(boxes, scores node, least float64) node {
	sides := b.Add(b.Slice(boxes, 2, 2, 4), b.Scale(b.Slice(boxes, 2, 0, 2), -1))
	return b.keep(b.above(b.Sum(b.above(sides, least), 2), 1.5), scores, noScore)
}

// suppress is NMS within each of an image's equally long groups of slots.
func (b lists) suppress(boxes, scores node, groups int, overlap float64) node {
	n, k := layers.Dim(scores, 0), layers.Dim(scores, 1)/groups
	return b.Reshape(b.NMS(b.Reshape(boxes, n*groups, k, 4), b.Reshape(scores, n*groups, k), overlap), n, groups*k)
}

// sample returns the indexes of count boxes to learn from. First come those with
// the highest keys among the matched, up to the given number, and then those with
// the highest keys in the background. Boxes between the two are never taken.
func (b lists) sample(matches, keys node, count, positives int) node {
	matched := b.filled(matches)
	background := b.Where(matched, b.like(keys, noScore), b.keep(b.above(matches, -1.5), keys, noScore))
	candidates := b.Concat(1, b.top(b.keep(matched, keys, noScore), positives), b.top(background, count))
	// Equal scores keep their order, so this closes the gaps in the list.
	first := b.top(b.keep(b.filled(candidates), b.like(candidates, 0), noScore), count)
	return b.pick(candidates, first, -1)
}
