package hlo

import (
	"fmt"
	"math"
	"slices"
)

// pairwise returns the region that combines two scalars.
func pairwise(t Type, combine func(x, y Value) Value) region {
	return region{[]Value{{Type: t}, {Type: t}}, func(v []Value) []Value { return []Value{combine(v[0], v[1])} }}
}

// Reduce drops the axes by combining their elements, starting from a neutral number.
func (x Value) Reduce(combine func(x, y Value) Value, neutral float64, axes ...int) Value {
	return x.f.emit("stablehlo.reduce", "dimensions = "+array(axes...), []Value{{Type: x.Type, Shape: others(x.Shape, axes)}},
		[]Value{x, x.Const(neutral)}, pairwise(x.Type, combine))[0]
}

// Sum adds along the axes, in float32.
func (x Value) Sum(axes ...int) Value { return x.To(F32).Reduce(Value.Add, 0, axes...) }

// Total adds all the elements, in float32.
func (x Value) Total() Value { return x.Sum(span(0, len(x.Shape))...) }

// Largest returns the maximum of floats along the axes.
func (x Value) Largest(axes ...int) Value { return x.Reduce(Value.Max, math.Inf(-1), axes...) }

// Any returns where an element along the axes is true.
func (x Value) Any(axes ...int) Value { return x.Reduce(Value.Or, 0, axes...) }

// First returns the index of the first true element along an axis, or the axis's length.
func (x Value) First(axis int) Value {
	index, length := x.f.Iota(I32, axis, x.Shape...), float64(x.Shape[axis])
	return x.Select(index, index.Const(length)).Reduce(Value.Min, length, axis)
}

// FirstLargest returns the index of the first maximum along an axis.
//
// It is one op. To look for the element that equals the maximum would go wrong: XLA may
// compute x anew for each use, and round it differently each time.
func (x Value) FirstLargest(axis int) Value {
	return x.firstLargest("stablehlo.reduce", "dimensions = "+array(axis), x.f.Iota(I32, axis, x.Shape...), others(x.Shape, []int{axis}))
}

func (x Value) firstLargest(reduction, attributes string, indexes Value, out []int) Value {
	pair := []Value{{Type: x.Type, Shape: out}, {Type: I32, Shape: out}}
	operands := []Value{x, indexes, x.Const(math.Inf(-1)), indexes.Const(math.MaxInt32)}
	return x.f.emit(reduction, attributes, pair, operands, region{[]Value{{Type: x.Type}, {Type: I32}, {Type: x.Type}, {Type: I32}}, func(v []Value) []Value {
		wins := v[0].Compare("GT", v[2]).Or(v[0].Compare("EQ", v[2]).And(v[1].Compare("LT", v[3])))
		return []Value{wins.Select(v[0], v[2]), wins.Select(v[1], v[3])}
	}})[1]
}

// Sort puts the keys, and the other tensors with them, in order along the last
// axis. Keys of which neither comes before the other keep their order.
func Sort(before func(a, b Value) Value, keys Value, with ...Value) []Value {
	operands := slices.Concat([]Value{keys}, with)
	var args []Value
	for _, v := range operands {
		args = append(args, Value{Type: v.Type}, Value{Type: v.Type})
	}
	return keys.f.emit("stablehlo.sort", fmt.Sprintf("dimension = %d : i64, is_stable = true", len(keys.Shape)-1), operands, operands,
		region{args, func(v []Value) []Value { return []Value{before(v[0], v[1])} }})
}

// While replaces the state by next(state) for as long as the scalar more(state)
// is true. Both functions may use values from outside the loop. On a GPU, each
// round waits for the host to read that scalar.
func While(state []Value, more func(state []Value) Value, next func(state []Value) []Value) []Value {
	return state[0].f.emit("stablehlo.while", "", state, state,
		region{state, func(v []Value) []Value { return []Value{more(v)} }}, region{state, next})
}

// Pool is a square window that slides over the two middle axes of an NHWC tensor.
type Pool struct{ Size, Stride, Pad int }

func (p Pool) attributes() string {
	return fmt.Sprintf("window_dimensions = %s, window_strides = %s, padding = dense<[[0, 0], [%[3]d, %[3]d], [%[3]d, %[3]d], [0, 0]]> : tensor<4x2xi64>",
		array(1, p.Size, p.Size, 1), array(1, p.Stride, p.Stride, 1), p.Pad)
}

// Max returns the largest element of each window, in the shape out.
func (p Pool) Max(x Value, out []int) Value {
	return x.f.emit("stablehlo.reduce_window", p.attributes(), []Value{{Type: x.Type, Shape: out}},
		[]Value{x, x.Const(math.Inf(-1))}, pairwise(x.Type, Value.Max))[0]
}

// FirstLargest is [Value.FirstLargest] for each window, in the shape out. It gives
// the element's place in its image, counted row by row.
func (p Pool) FirstLargest(x Value, out []int) Value {
	places := x.f.Iota(I32, 1, x.Shape...).Times(float64(x.Shape[2])).Add(x.f.Iota(I32, 2, x.Shape...))
	return x.firstLargest("stablehlo.reduce_window", p.attributes(), places, out)
}

// Put returns zeros of the shape in, with each element of y at (row, column) of its window.
func (p Pool) Put(y Value, in []int, row, column int) Value {
	before, after := []int{0, row - p.Pad, column - p.Pad, 0}, make([]int, 4)
	for axis := 1; axis <= 2; axis++ { // fewer than none crop it
		after[axis] = in[axis] - before[axis] - (y.Shape[axis]-1)*p.Stride - 1
	}
	return y.pad(before, after, []int{0, p.Stride - 1, p.Stride - 1, 0}, 0)
}
