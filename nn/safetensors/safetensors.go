// Package safetensors reads and writes tensors in the safetensors format, the
// usual way to carry weights to and from PyTorch.
//
// A file is an 8-byte length, a JSON header of that length that gives each
// tensor's type, shape and place, and then the values. Unlike a .pth file, it
// holds no code. In Python:
//
//	safetensors.torch.save_file(model.state_dict(), "weights.safetensors")
//	model.load_state_dict(safetensors.torch.load_file("weights.safetensors"))
//
// Tensors are written as F32. Those of F16, BF16, F64, BOOL and the integer types
// are read too, each value as the nearest float32. A value that is NaN or infinite
// is refused both ways, since one such weight spoils all that a model gives.
//
// A header may have 100 MB, as in Python, and a tensor 32 axes. Both directions
// stream, and a size that a file claims takes no memory unless the values are there.
package safetensors

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
)

const (
	maxHeader   = 100_000_000
	maxAxes     = 32
	metadataKey = "__metadata__"
	// chunk is the number of values that are read or written at once.
	chunk = 1 << 14
)

// An entry is the header's account of one tensor.
type entry struct {
	Type  string `json:"dtype"`
	Shape []int  `json:"shape"`
	// Offsets are where its bytes begin and end, counted from the header's end.
	Offsets []int64 `json:"data_offsets"`

	name string
}

// count returns the number of values in a tensor of the given shape.
func count(shape []int) (int, error) {
	if len(shape) > maxAxes {
		return 0, fmt.Errorf("it has %d axes, and the limit is %d", len(shape), maxAxes)
	}
	n := 1
	for _, size := range shape {
		if size < 0 || size > 0 && n > math.MaxInt/8/size {
			return 0, fmt.Errorf("its shape %v is impossible", shape)
		}
		n *= size
	}
	return n, nil
}

func checkFinite(values []float32) error {
	if i := slices.IndexFunc(values, func(x float32) bool { return x-x != 0 }); i >= 0 {
		return fmt.Errorf("its value at index %d is %v as a float32", i, values[i])
	}
	return nil
}

// A valueType is a way to store a number.
type valueType struct {
	size   int
	decode func([]byte) float32
}

var little = binary.LittleEndian

var valueTypes = map[string]valueType{
	"F64":  {8, func(b []byte) float32 { return float32(math.Float64frombits(little.Uint64(b))) }},
	"F32":  {4, func(b []byte) float32 { return math.Float32frombits(little.Uint32(b)) }},
	"BF16": {2, func(b []byte) float32 { return math.Float32frombits(uint32(little.Uint16(b)) << 16) }},
	"F16":  {2, func(b []byte) float32 { return half(little.Uint16(b)) }},
	"I64":  {8, func(b []byte) float32 { return float32(int64(little.Uint64(b))) }},
	"I32":  {4, func(b []byte) float32 { return float32(int32(little.Uint32(b))) }},
	"I16":  {2, func(b []byte) float32 { return float32(int16(little.Uint16(b))) }},
	"I8":   {1, func(b []byte) float32 { return float32(int8(b[0])) }},
	"U64":  {8, func(b []byte) float32 { return float32(little.Uint64(b)) }},
	"U32":  {4, func(b []byte) float32 { return float32(little.Uint32(b)) }},
	"U16":  {2, func(b []byte) float32 { return float32(little.Uint16(b)) }},
	"U8":   {1, func(b []byte) float32 { return float32(b[0]) }},
	"BOOL": {1, func(b []byte) float32 { return float32(min(b[0], 1)) }},
}

// half widens an IEEE 754 number of 16 bits: a sign, 5 of exponent and 10 of fraction.
func half(bits uint16) float32 {
	sign, rest := uint32(bits>>15)<<31, uint32(bits&0x7fff)<<13
	if rest>>23 == 0x1f { // infinite or NaN
		return math.Float32frombits(sign | rest | 0xff<<23)
	}
	// The exponents' biases are 15 and 127. A product also gets the subnormals right.
	return math.Float32frombits(sign|rest) * 0x1p112
}
