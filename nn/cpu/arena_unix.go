//go:build unix

package cpu

import (
	"syscall"
	"unsafe"
)

// allocate takes memory from outside Go's heap. The collector lets garbage grow
// to the size of what it holds, so gigabytes of activations would count twice.
func allocate(size int) ([]float32, error) {
	bytes, err := syscall.Mmap(-1, 0, 4*size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		return nil, err
	}
	preferHugePages(bytes)
	return unsafe.Slice((*float32)(unsafe.Pointer(&bytes[0])), size), nil
}

func free(memory []float32) {
	_ = syscall.Munmap(unsafe.Slice((*byte)(unsafe.Pointer(&memory[0])), 4*len(memory))) // fails only for what was never mapped
}
