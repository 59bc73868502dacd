// Package resize stretches images, as PIL's bilinear filter does: a pixel is a
// mean under a triangle, which widens when the image shrinks so that no pixel
// is skipped.
package resize

import (
	"encoding/binary"
	"image"
	"math"
)

// A pixel's three colours lie 21 bits apart in one integer, so that one
// multiplication weighs them all.
const (
	weightBits = 13
	each       = 1 | 1<<21 | 1<<42
	half       = each << (weightBits - 1)
	colours    = each * 0xff
)

// A filter has the weights of some neighbouring pixels, which add up to 1<<weightBits.
type filter struct {
	first   int
	weights []uint64
}

// filters returns one for each pixel along a side that changes its length.
func filters(from, to int) []filter {
	scale := float64(from) / float64(to)
	reach := max(scale, 1)
	all, weights := make([]filter, to), make([]uint64, 0, to*(2*int(reach)+3))
	for i := range all {
		centre := (float64(i)+0.5)*scale - 0.5
		first, last := max(int(math.Floor(centre-reach))+1, 0), min(int(math.Ceil(centre+reach))-1, from-1)
		height := func(at int) float64 { return reach - math.Abs(float64(at)-centre) }
		var total, sum float64
		for at := first; at <= last; at++ {
			total += height(at)
		}
		var given uint64 // rounding the running sum keeps the total exact
		for at := first; at <= last; at++ {
			sum += height(at)
			due := uint64(sum/total*(1<<weightBits) + 0.5)
			weights, given = append(weights, due-given), due
		}
		all[i] = filter{first, weights[len(weights)-(last-first+1):]}
	}
	return all
}

// Stretch returns an opaque image at another size. Its corner must be at (0, 0).
func Stretch(from *image.RGBA, width, height int) *image.RGBA {
	narrowed := stretchRows(from, width)
	to, sums := image.NewRGBA(image.Rect(0, 0, width, height)), make([]uint64, width)
	for y, f := range filters(from.Rect.Dy(), height) {
		clear(sums)
		for i, weight := range f.weights {
			for x, pixel := range narrowed[(f.first+i)*width:][:len(sums)] {
				sums[x] += weight * pixel
			}
		}
		row := to.Pix[y*to.Stride:]
		for x, sum := range sums {
			v := rounded(sum)
			binary.LittleEndian.PutUint32(row[4*x:], uint32(v&0xff|v>>13&0xff00|v>>26&0xff0000)|0xff<<24)
		}
	}
	return to
}

func stretchRows(from *image.RGBA, width int) []uint64 {
	across, line := filters(from.Rect.Dx(), width), make([]uint64, from.Rect.Dx())
	to := make([]uint64, from.Rect.Dy()*width)
	for y := range from.Rect.Dy() {
		row := from.Pix[y*from.Stride:]
		for x := range line {
			v := uint64(binary.LittleEndian.Uint32(row[4*x:]))
			line[x] = v&0xff | v&0xff00<<13 | v&0xff0000<<26
		}
		for x, f := range across {
			var sum uint64
			for i, pixel := range line[f.first:][:len(f.weights)] {
				sum += f.weights[i] * pixel
			}
			to[y*width+x] = rounded(sum)
		}
	}
	return to
}

func rounded(sum uint64) uint64 { return (sum + half) >> weightBits & colours }
