// Package kernel holds the float32 arithmetic behind the ops and optimizers.
//
// The heavy kernels have a portable form, and one in assembly for AVX2 and for
// NEON, which the module in the folder generate writes. Within either form a
// result depends on the operands alone: work is shared out by output element,
// and where a sum must be split, its shape decides how, never the number of cores.
//
// The assembly of a function f is fVector. It checks no bounds, takes whole
// vectors only, and runs each loop at least once.
package kernel

//go:generate go run -C generate .

import (
	"math"
	"runtime"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// Vector says whether the assembly kernels are in use. Only tests change it.
var Vector = hasVector()

func hasVector() bool {
	return assembled && (runtime.GOARCH == "arm64" || cpu.X86.HasAVX2 && cpu.X86.HasFMA)
}

// lanes is the number of values in a vector.
const lanes = 8

// vectorPart returns how many of n values the assembly takes.
func vectorPart(n int) int {
	if Vector {
		return n &^ (lanes - 1)
	}
	return 0
}

// start returns a slice as the assembly takes it: nil if the slice is.
func start[T any](s []T) *T { return unsafe.SliceData(s) }

func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}

// tiny is the size below which a stored value becomes zero. Moments that only
// decay would otherwise end as denormal numbers, which cost some processors a
// hundred cycles an operation.
const tiny = 1e-30

// flush returns x, or zero if x is smaller than limit. A NaN stays one.
func flush(x, limit float32) float32 {
	if math.Float32frombits(math.Float32bits(x)&^(1<<31)) < limit {
		return 0
	}
	return x
}
