package hlo

import (
	"fmt"
	"slices"

	"github.com/go-spl/spl/nn/internal/op"
)

// Reshape returns the same elements in another shape, of which one size may be −1 for the rest.
func (x Value) Reshape(shape ...int) Value {
	if rest := slices.Index(shape, -1); rest >= 0 {
		shape = slices.Clone(shape)
		shape[rest] = x.Size() / -op.Size(shape)
	}
	if slices.Equal(x.Shape, shape) {
		return x
	}
	return x.f.Op("stablehlo.reshape", "", x.Type, shape, x)
}

// Expand inserts an axis of size 1, which gets the given number.
func (x Value) Expand(axis int) Value {
	return x.Reshape(slices.Insert(slices.Clone(x.Shape), axis, 1)...)
}

// Broadcast repeats x to fill a shape, whose last axes are x's own.
func (x Value) Broadcast(shape ...int) Value {
	if slices.Equal(x.Shape, shape) {
		return x
	}
	return x.f.Op("stablehlo.broadcast_in_dim", "broadcast_dimensions = "+array(span(len(shape)-len(x.Shape), len(shape))...), x.Type, shape, x)
}

// Transpose returns the tensor whose axis i is x's axes[i].
func (x Value) Transpose(axes ...int) Value {
	return x.f.Op("stablehlo.transpose", "permutation = "+array(axes...), x.Type, sizes(x.Shape, axes), x)
}

// Reverse turns the axes back to front.
func (x Value) Reverse(axes ...int) Value {
	return x.f.Op("stablehlo.reverse", "dimensions = "+array(axes...), x.Type, x.Shape, x)
}

// Slice keeps the indexes from ≤ i < to of an axis.
func (x Value) Slice(axis, from, to int) Value {
	rank := len(x.Shape)
	return x.f.Op("stablehlo.slice", fmt.Sprintf("start_indices = %s, limit_indices = %s, strides = %s",
		array(with(make([]int, rank), axis, from)...), array(with(x.Shape, axis, to)...), array(slices.Repeat([]int{1}, rank)...)),
		x.Type, with(x.Shape, axis, to-from), x)
}

// Pad lengthens an axis at both ends with the number fill.
func (x Value) Pad(axis, before, after int, fill float64) Value {
	none := make([]int, len(x.Shape))
	return x.pad(with(none, axis, before), with(none, axis, after), none, fill)
}

func (x Value) pad(before, after, between []int, fill float64) Value {
	shape := make([]int, len(x.Shape))
	for axis, n := range x.Shape {
		shape[axis] = before[axis] + n + (n-1)*between[axis] + after[axis]
	}
	return x.f.Op("stablehlo.pad", fmt.Sprintf("edge_padding_low = %s, edge_padding_high = %s, interior_padding = %s",
		array(before...), array(after...), array(between...)), x.Type, shape, x, x.Const(fill))
}

// Concat joins tensors along an axis, in float32 if their types differ.
func Concat(axis int, parts ...Value) Value {
	t, length := parts[0].Type, 0
	for _, part := range parts {
		length += part.Shape[axis]
		if part.Type != t {
			t = F32
		}
	}
	operands := make([]Value, len(parts))
	for i, part := range parts {
		operands[i] = part.To(t)
	}
	return parts[0].f.Op("stablehlo.concatenate", fmt.Sprintf("dimension = %d : i64", axis), t, with(parts[0].Shape, axis, length), operands...)
}

// Rows returns x[i] for each integer i in indexes, whose axes replace x's first.
// An index out of range takes the nearest row.
func (x Value) Rows(indexes Value) Value {
	rank := len(indexes.Shape)
	shape := slices.Concat(indexes.Shape, x.Shape[1:])
	return x.f.Op("stablehlo.gather", fmt.Sprintf(
		"dimension_numbers = #stablehlo.gather<offset_dims = %s, collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = %d>, slice_sizes = %s",
		list(span(rank, len(shape))), rank, array(with(x.Shape, 0, 1)...)), x.Type, shape, x, indexes)
}

// OwnRows is [Value.Rows] within each sample: x is (N, rows, ...), and the indexes (N, K).
// Unlike one count through the whole batch, that lets a device keep to its own samples.
func (x Value) OwnRows(indexes Value) Value {
	shape := with(x.Shape, 1, indexes.Shape[1])
	return x.f.Op("stablehlo.gather", fmt.Sprintf(
		"dimension_numbers = #stablehlo.gather<offset_dims = %s, collapsed_slice_dims = [1], operand_batching_dims = [0], "+
			"start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 2>, slice_sizes = %s",
		list(span(2, len(shape))), array(with(with(x.Shape, 0, 1), 1, 1)...)), x.Type, shape, x, indexes.Expand(2))
}

// AddOwnRows is the gradient of [Value.OwnRows]: it returns x with each of the rows
// added at its index. Those whose index is out of range are left out.
//
// A GPU adds them in no fixed order. Told to be deterministic, XLA may add them
// one at a time instead, which is far too slow for more than a few.
func (x Value) AddOwnRows(indexes, rows Value) Value {
	return x.f.emit("stablehlo.scatter", fmt.Sprintf(
		"scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = %s, inserted_window_dims = [1], input_batching_dims = [0], "+
			"scatter_indices_batching_dims = [0], scatter_dims_to_operand_dims = [1], index_vector_dim = 2>",
		list(span(2, len(rows.Shape)))), []Value{x}, []Value{x, indexes.Expand(2), rows.To(x.Type)}, pairwise(x.Type, Value.Add))[0]
}

// with returns a copy of numbers in which element i is n.
func with(numbers []int, i, n int) []int {
	numbers = slices.Clone(numbers)
	numbers[i] = n
	return numbers
}

// sizes returns the sizes of the given axes.
func sizes(shape, axes []int) []int {
	picked := make([]int, len(axes))
	for i, axis := range axes {
		picked[i] = shape[axis]
	}
	return picked
}

// others returns the sizes of all but the given axes.
func others(shape, axes []int) []int {
	return sizes(shape, slices.DeleteFunc(span(0, len(shape)), func(axis int) bool { return slices.Contains(axes, axis) }))
}
