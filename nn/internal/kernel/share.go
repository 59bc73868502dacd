package kernel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// workPerCore is the fewest multiply-adds, about 0.1 ms of them, that repay
// waking another core.
const workPerCore = 4 << 20

// A value takes about as long as this many multiply-adds to pass through an
// elementwise kernel, and to be moved into another order.
const workPerValue, workPerCopy = 8, 16

// Share calls do for each of the jobs, which take work multiply-adds in all.
// The caller works too, and waits for jobs rather than for goroutines, so a
// busy machine that is slow to start them costs nothing.
func Share(jobs, work int, do func(job int)) {
	cores := min(jobs, work/workPerCore, runtime.GOMAXPROCS(0))
	if cores < 2 {
		for job := range jobs {
			do(job)
		}
		return
	}
	var taken atomic.Int64
	var left sync.WaitGroup
	left.Add(jobs)
	worker := func() {
		for job := int(taken.Add(1)); job <= jobs; job = int(taken.Add(1)) {
			do(job - 1)
			left.Done()
		}
	}
	for range cores - 1 {
		go worker()
	}
	worker()
	left.Wait()
}

// A span is the half-open range of whole numbers from first to end.
type span struct{ first, end int }

func (s span) len() int { return s.end - s.first }

// piece returns the i-th piece of the given size of the numbers below n.
func piece(i, size, n int) span { return span{min(i*size, n), min((i+1)*size, n)} }

// pieces cuts s into pieces of the given size, and a smaller one last.
func (s span) pieces(size int) func(yield func(span) bool) {
	return func(yield func(span) bool) {
		for first := s.first; first < s.end && yield(span{first, min(first+size, s.end)}); {
			first += size
		}
	}
}

// ceilDiv returns how many pieces of the given size it takes to hold n.
func ceilDiv(n, size int) int { return (n + size - 1) / size }

// evenSize returns the size of the fewest equal pieces, none above most, that hold n.
func evenSize(n, most int) int { return ceilDiv(n, ceilDiv(n, most)) }

// A side is one side of a result that is computed in blocks.
type side struct {
	length int
	most   int // in a block
	unit   int // of which a block has a whole number
	worth  int // of each of the length, in sparing the other side from being read again
}

// size returns the length of a block, if there are to be this many.
func (s side) size(blocks int) int { return ceilDiv(ceilDiv(s.length, s.unit), blocks) * s.unit }

// shareBlocks calls do for each block of each copy of a result. Large blocks
// repeat the least work, so it halves them only until the cores have enough to
// end together. A value must therefore not depend on the block that it is in.
func shareBlocks(copies int, rows, cols side, work int, do func(which int, rows, cols span)) {
	cores := min(work/workPerCore, runtime.GOMAXPROCS(0))
	down, across := ceilDiv(rows.length, rows.most), ceilDiv(cols.length, cols.most)
	for jobs := copies * down * across; cores > 1 && jobs < 6*cores && (jobs < 2*cores || jobs%cores != 0); jobs *= 2 {
		if rows.size(down)*rows.worth >= cols.size(across)*cols.worth && rows.size(down) > rows.unit {
			down *= 2
		} else {
			across *= 2
		}
	}
	height, width := rows.size(down), cols.size(across)
	down, across = ceilDiv(rows.length, height), ceilDiv(cols.length, width)
	Share(copies*down*across, work, func(job int) {
		do(job/(down*across), piece(job/across%down, height, rows.length), piece(job%across, width, cols.length))
	})
}
