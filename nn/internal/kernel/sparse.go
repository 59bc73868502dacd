package kernel

import (
	"math"
	"slices"
	"unsafe"
)

// A detector has a fixed number of slots for objects, most of them empty, and
// its losses look at few of an image's places. So in many layers most images
// repeat the one before, or most pixels have a gradient of exactly zero. The
// convolutions pass over both. Marks have one value for each pixel, and are nil
// if all would be set.

// isZero reports whether every value is zero, of either sign. There must be a
// first, which mostly settles it without a call.
func isZero(x []float32) bool { return x[0] == 0 && !nonzero(x) }

func nonzero(x []float32) bool {
	done := vectorPart(len(x))
	if done > 0 && nonzeroVector(&x[0], done) != 0 {
		return true
	}
	var bits uint32
	for _, v := range x[done:] {
		bits |= math.Float32bits(v)
	}
	return bits<<1 != 0
}

var markLists spare[[2][]bool]

func unlessAll(marks []bool) []bool {
	if slices.Contains(marks, false) {
		return marks
	}
	return nil
}

// live marks the pixels that are not zero.
func (b *batch) live(memory *[]bool) []bool {
	marks := reserve(memory, b.pixels())
	inSpans(b.n*b.h, b.w*ceilDiv(b.c, 4), func(from, to int) {
		for line := from; line < to; line++ {
			pixels, marks := b.data[line*b.w*b.c:][:b.w*b.c], marks[line*b.w:][:b.w]
			if isZero(pixels) {
				clear(marks)
				continue
			}
			for i := range marks {
				marks[i] = !isZero(pixels[i*b.c:][:b.c])
			}
		}
	})
	return unlessAll(marks)
}

// reached marks the pixels of dst that draw on a marked pixel of src.
func (s *sweep) reached(memory *[]bool, live []bool) []bool {
	if live == nil || s.size == 1 && s.tapStep == -1 && s.dst.h == s.src.h { // each pixel draws on its own
		return live
	}
	marks, area := reserve(memory, s.dst.pixels()), s.src.h*s.src.w
	clear(marks)
	for image := range s.dst.n {
		if !slices.Contains(live[image*area:][:area], true) {
			continue
		}
		for i := range len(s.down) * len(s.across) {
			down, across := s.down[i/len(s.across)], s.across[i%len(s.across)]
			for _, y := range down.places {
				for _, x := range across.places {
					mark := &marks[s.dst.pixel(image, y.dst, x.dst)]
					for row := y.src; row < y.src+down.taps && !*mark; row++ {
						*mark = slices.Contains(live[s.src.pixel(image, row, x.src):][:across.taps], true)
					}
				}
			}
		}
	}
	return unlessAll(marks)
}

// originals returns, for each image, the first of the equal images that end with
// it, or nil if no image repeats. Those that differ mostly do in their first values.
func (b *batch) originals() []int {
	size := len(b.data) / b.n
	bits := func(image int) string { return unsafe.String((*byte)(unsafe.Pointer(&b.data[image*size])), 4*size) }
	repeats := func(image int) bool { return bits(image) == bits(image-1) }
	first := 1
	for first < b.n && !repeats(first) {
		first++
	}
	if first == b.n {
		return nil
	}
	originals := appendSeries(make([]int, 0, b.n), 0, 1, b.n)
	inSpans(b.n-first, size, func(from, to int) {
		for image := first + from; image < first+to; image++ {
			if repeats(image) {
				originals[image]--
			}
		}
	})
	for image, earlier := range originals {
		originals[image] = originals[earlier]
	}
	return originals
}

// novel marks the pixels of the images that are their own originals.
func (b *batch) novel(memory *[]bool, originals []int) []bool {
	if originals == nil {
		return nil
	}
	marks, area := reserve(memory, b.pixels()), b.h*b.w
	for image, original := range originals {
		for i := image * area; i < (image+1)*area; i++ {
			marks[i] = original == image
		}
	}
	return marks
}

// repeat copies the originals to the other images.
func (b *batch) repeat(originals []int) {
	size := len(b.data) / b.n
	inSpans(len(originals), size, func(from, to int) {
		for image := from; image < to; image++ {
			if original := originals[image]; original != image {
				copy(b.data[image*size:][:size], b.data[original*size:])
			}
		}
	})
}
