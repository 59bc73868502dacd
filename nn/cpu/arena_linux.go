package cpu

import "syscall"

// preferHugePages spares the processor most of its look-ups of pages.
func preferHugePages(memory []byte) {
	_ = syscall.Madvise(memory, syscall.MADV_HUGEPAGE) // a kernel that has none works as before
}
