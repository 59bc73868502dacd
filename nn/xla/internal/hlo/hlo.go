// Package hlo writes programs in StableHLO, the language that XLA compiles.
//
// Each method of a [Value] appends one op to its function and returns the
// result, so that a lowering reads as its formula. Nothing is checked here: XLA
// verifies the text, and names the op at fault. Ops are written in MLIR's
// generic form, which does not change from one release to the next.
package hlo

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-spl/spl/nn/internal/op"
)

// Type is the type of a tensor's elements.
type Type string

// The types.
const (
	F32  Type = "f32"
	BF16 Type = "bf16"
	I32  Type = "i32"
	Bool Type = "i1"
)

// Func is the main function of a program. The zero value is an empty one.
type Func struct {
	args   []Value
	split  map[string]bool // by the names of those
	body   bytes.Buffer
	values int
}

// Value is a tensor in a function.
type Value struct {
	Type  Type
	Shape []int

	f    *Func
	name string
}

// Arg adds a float32 argument.
func (f *Func) Arg(shape ...int) Value {
	arg := f.value(F32, shape)
	f.args = append(f.args, arg)
	return arg
}

// SplitArg adds a float32 argument of which each of the devices is given an equal run of rows.
func (f *Func) SplitArg(shape ...int) Value {
	arg := f.Arg(shape...)
	if f.split == nil {
		f.split = map[string]bool{}
	}
	f.split[arg.name] = true
	return arg
}

// Module returns the program that gives the results. Result i is written over
// argument replaces[i], where there is one: the caller donates that buffer.
//
// With several devices, each has all of every result, and of every argument that is
// not split. XLA's partitioner, Shardy, works out the rest, and adds the collectives.
func (f *Func) Module(results []Value, replaces map[int]Value, devices int) []byte {
	attributes := map[string][]string{}
	for i, arg := range replaces {
		attributes[arg.name] = []string{fmt.Sprintf("tf.aliasing_output = %d : i32", i)}
	}
	annotation := func(v Value, own []string, split bool) string {
		if devices > 1 {
			axes := slices.Repeat([]string{"{}"}, len(v.Shape))
			if split {
				axes[0] = `{"batch"}`
			}
			own = append(own, "sdy.sharding = #sdy.sharding<@mesh, ["+strings.Join(axes, ", ")+"]>")
		}
		return " {" + strings.Join(own, ", ") + "}"
	}
	head := "module @step {"
	if devices > 1 {
		head = fmt.Sprintf("module @step attributes {mhlo.num_partitions = %[1]d : i32} {\nsdy.mesh @mesh = <[\"batch\"=%[1]d]>", devices)
	}
	return fmt.Appendf(nil, "%s\nfunc.func public @main(%s) -> (%s) {\n%s\"func.return\"(%s) : (%s) -> ()\n}\n}\n", head,
		join(f.args, func(v Value) string { return v.declaration() + annotation(v, attributes[v.name], f.split[v.name]) }),
		join(results, func(v Value) string { return v.tensor() + annotation(v, nil, false) }),
		f.body.Bytes(), names(results), types(results))
}

// Fill returns a tensor that holds one number throughout.
func (f *Func) Fill(t Type, x float64, shape ...int) Value {
	var literal string
	switch t {
	case F32:
		literal = fmt.Sprintf("0x%08X", math.Float32bits(float32(x)))
	case BF16:
		return f.Fill(F32, x).To(BF16).Broadcast(shape...)
	case I32:
		literal = strconv.Itoa(int(x))
	case Bool:
		literal = strconv.FormatBool(x != 0)
	}
	return f.Op("stablehlo.constant", fmt.Sprintf("value = dense<%s> : tensor<%s>", literal, t), t, nil).Broadcast(shape...)
}

// Constant returns a float32 tensor. It is spelled out in the text, so keep it small.
func (f *Func) Constant(data []float32, shape ...int) Value {
	raw, _ := binary.Append(nil, binary.LittleEndian, data) // floats always encode
	return f.Op("stablehlo.constant", fmt.Sprintf(`value = dense<"0x%X"> : %s`, raw, Value{Type: F32, Shape: shape}.tensor()), F32, shape)
}

// Iota returns a tensor in which each element is its own index along the axis.
func (f *Func) Iota(t Type, axis int, shape ...int) Value {
	return f.Op("stablehlo.iota", fmt.Sprintf("iota_dimension = %d : i64", axis), t, shape)
}

// Op appends any op that has one result and no regions.
func (f *Func) Op(name, attributes string, t Type, shape []int, operands ...Value) Value {
	return f.emit(name, attributes, []Value{{Type: t, Shape: shape}}, operands)[0]
}

// A region is a function inside an op, such as the body of a loop.
type region struct {
	args []Value // only their types and shapes count
	body func(args []Value) []Value
}

// emit appends an op whose results have the types and shapes of like.
func (f *Func) emit(name, attributes string, like, operands []Value, regions ...region) []Value {
	results := f.valuesLike(like)
	fmt.Fprintf(&f.body, "%s = %q(%s)", names(results), name, names(operands))
	opening := " ({"
	for _, r := range regions {
		args := f.valuesLike(r.args)
		fmt.Fprintf(&f.body, "%s\n^bb0(%s):\n", opening, join(args, Value.declaration))
		returned := r.body(args)
		fmt.Fprintf(&f.body, "\"stablehlo.return\"(%s) : (%s) -> ()\n", names(returned), types(returned))
		opening = "}, {"
	}
	if len(regions) > 0 {
		f.body.WriteString("})")
	}
	fmt.Fprintf(&f.body, " {%s} : (%s) -> (%s)\n", attributes, types(operands), types(results))
	return results
}

func (f *Func) value(t Type, shape []int) Value {
	f.values++
	return Value{Type: t, Shape: slices.Clone(shape), f: f, name: "%v" + strconv.Itoa(f.values)}
}

func (f *Func) valuesLike(like []Value) []Value {
	values := make([]Value, len(like))
	for i, v := range like {
		values[i] = f.value(v.Type, v.Shape)
	}
	return values
}

// Size returns the number of elements.
func (x Value) Size() int { return op.Size(x.Shape) }

func (x Value) tensor() string {
	text := "tensor<"
	for _, n := range x.Shape {
		text += strconv.Itoa(n) + "x"
	}
	return text + string(x.Type) + ">"
}

func (x Value) declaration() string { return x.name + ": " + x.tensor() }

func names(values []Value) string { return join(values, func(v Value) string { return v.name }) }
func types(values []Value) string { return join(values, Value.tensor) }
func list(numbers []int) string   { return "[" + join(numbers, strconv.Itoa) + "]" }

func array(numbers ...int) string {
	if len(numbers) == 0 {
		return "array<i64>"
	}
	return "array<i64: " + join(numbers, strconv.Itoa) + ">"
}

func join[T any](items []T, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, ", ")
}

// span returns from, from+1, …, to−1.
func span(from, to int) []int {
	var numbers []int
	for i := from; i < to; i++ {
		numbers = append(numbers, i)
	}
	return numbers
}
