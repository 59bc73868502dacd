// Package pixels turns images and masks into the inputs of a network, with the
// very interpolation that PyTorch uses.
package pixels

import (
	"image"

	"github.com/go-spl/spl/dataset"
)

// Image is 8-bit RGB in any layout: channel c of the pixel at (x, y) is
// Pix[y·Row + x·Column + c·Channel]. A grey image has a Channel of 0.
type Image struct {
	Width, Height        int
	Row, Column, Channel int
	Pix                  []uint8
}

// FromRGBA returns a view of an opaque image whose corner is at (0, 0).
func FromRGBA(from *image.RGBA) Image {
	return Image{Width: from.Rect.Dx(), Height: from.Rect.Dy(), Row: from.Stride, Column: 4, Channel: 1, Pix: from.Pix}
}

// A Span says where one axis of an image lands in a frame.
type Span struct {
	Frame  int  // the length of the frame, which cuts off what lies outside it
	Length int  // the length that the image is resized to
	Offset int  // where the image starts; it may be negative
	Flip   bool // whether the image is mirrored
}

// Whole returns the span of an image that is resized to fill its frame.
func Whole(length int) Span { return Span{Frame: length, Length: length} }

// Place returns where a coordinate lands, for an image that had the given length.
func (s Span) Place(at float64, length int) float64 {
	if s.Flip {
		at = float64(length) - at
	}
	return at*float64(s.Length)/float64(length) + float64(s.Offset)
}

// covered returns the part of the frame that shows the image.
func (s Span) covered() (from, to int) {
	return max(s.Offset, 0), min(s.Offset+s.Length, s.Frame)
}

// A tap is a value between two neighbours, at a share of the way from the first.
type tap struct {
	first, second int
	share         float32
}

// taps returns the bilinear source of each covered pixel, as interpolate has it
// with align_corners off.
func (s Span) taps(length, step int) []tap {
	from, to := s.covered()
	taps := make([]tap, max(to-from, 0))
	scale := float32(length) / float32(s.Length)
	for i := range taps {
		at := max(scale*(float32(from+i-s.Offset)+0.5)-0.5, 0)
		first := min(int(at), length-1)
		second, share := min(first+1, length-1), at-float32(first)
		if s.Flip {
			first, second = length-1-first, length-1-second
		}
		taps[i] = tap{first * step, second * step, share}
	}
	return taps
}

// nearest returns the source of each covered pixel, as interpolate has it in
// the mode "nearest".
func (s Span) nearest(length int) []int {
	from, to := s.covered()
	sources := make([]int, max(to-from, 0))
	scale := float32(length) / float32(s.Length)
	for i := range sources {
		sources[i] = min(int(scale*float32(from+i-s.Offset)), length-1)
		if s.Flip {
			sources[i] = length - 1 - sources[i]
		}
	}
	return sources
}

// levels turn a byte of channel c into byte·scale[c] + shift[c].
type levels struct{ scale, shift [3]float32 }

// imageNet are the levels that torchvision's weights expect.
var imageNet = levels{
	scale: [3]float32{1 / (255 * 0.229), 1 / (255 * 0.224), 1 / (255 * 0.225)},
	shift: [3]float32{-0.485 / 0.229, -0.456 / 0.224, -0.406 / 0.225},
}

// Draw resizes the image into dst, which has rows of width pixels with three
// values each, and standardizes it by ImageNet's means and deviations. The rest
// of dst becomes 0, which is the mean colour.
func (m Image) Draw(dst []float32, width int, x, y Span) { m.draw(dst, width, x, y, &imageNet) }

// DrawWith is Draw with other means and deviations, of values from 0 to 1. Zeros mean ImageNet's.
func (m Image) DrawWith(mean, deviation [3]float32, dst []float32, width int, x, y Span) {
	own := imageNet
	for c := 0; c < 3 && deviation != [3]float32{}; c++ {
		own.scale[c], own.shift[c] = 1/(255*deviation[c]), -mean[c]/deviation[c]
	}
	m.draw(dst, width, x, y, &own)
}

// Resized returns a copy of another size, rounded to 8 bits.
func (m Image) Resized(width, height int) Image {
	values := make([]float32, 3*width*height)
	m.draw(values, width, Whole(width), Whole(height), &levels{scale: [3]float32{1, 1, 1}, shift: [3]float32{0.5, 0.5, 0.5}})
	pix := make([]uint8, len(values))
	for i, v := range values {
		pix[i] = uint8(v)
	}
	return Image{Width: width, Height: height, Row: 3 * width, Column: 3, Channel: 1, Pix: pix}
}

func (m Image) draw(dst []float32, width int, x, y Span, levels *levels) {
	columns, rows := x.taps(m.Width, m.Column), y.taps(m.Height, m.Row)
	left, _ := x.covered()
	top, _ := y.covered()

	// Neighbouring rows of dst mostly blend the same two rows of the image.
	upper, lower := make([]float32, 3*len(columns)), make([]float32, 3*len(columns))
	held, done := tap{first: -1, second: -1}, 0
	for i, row := range rows {
		if row.first != held.first && row.first == held.second {
			upper, lower, held.first, held.second = lower, upper, held.second, held.first
		}
		if row.first != held.first {
			m.stretch(upper, row.first, columns, levels)
		}
		if row.second != held.second {
			m.stretch(lower, row.second, columns, levels)
		}
		held = row
		start := 3 * ((top+i)*width + left)
		clear(dst[done:start])
		done = start + len(upper)
		blend(dst[start:done], upper, lower, row.share)
	}
	clear(dst[done:])
}

// stretch resizes the row that starts at Pix[start].
func (m Image) stretch(dst []float32, start int, columns []tap, levels *levels) {
	// Slices of one length share their bounds checks.
	blue := m.Pix[start+2*m.Channel:]
	red, green := m.Pix[start:][:len(blue)], m.Pix[start+m.Channel:][:len(blue)]
	scale, shift := levels.scale, levels.shift
	for i, t := range columns {
		pixel := (*[3]float32)(dst[3*i : 3*i+3])
		pixel[0] = between(red[t.first], red[t.second], t.share)*scale[0] + shift[0]
		pixel[1] = between(green[t.first], green[t.second], t.share)*scale[1] + shift[1]
		pixel[2] = between(blue[t.first], blue[t.second], t.share)*scale[2] + shift[2]
	}
}

func between(first, second uint8, share float32) float32 {
	return toFloat[first] + share*(toFloat[second]-toFloat[first])
}

// toFloat is quicker than converting.
var toFloat = func() (table [256]float32) {
	for i := range table {
		table[i] = float32(i)
	}
	return table
}()

func blend(dst, first, second []float32, share float32) {
	if share == 0 { // as in every row of an image that keeps its size
		copy(dst, first)
		return
	}
	first, second = first[:len(dst)], second[:len(dst)]
	for i, a := range first {
		dst[i] = a + share*(second[i]-a)
	}
}

// AddMask adds value to dst, which has rows of width values, wherever the
// resized mask is set.
func AddMask(dst []float32, width int, mask *dataset.Mask, x, y Span, value float32) {
	maskWidth, maskHeight := mask.Size()
	bitmap := mask.Bitmap()
	bounds := bitmap.Rect
	columns, skipped := within(x.nearest(maskWidth), bounds.Min.X, bounds.Max.X)
	left, _ := x.covered()
	top, _ := y.covered()
	for i, row := range y.nearest(maskHeight) {
		if row < bounds.Min.Y || row >= bounds.Max.Y {
			continue
		}
		from, to := bitmap.Pix[(row-bounds.Min.Y)*bitmap.Stride:], dst[(top+i)*width+left+skipped:]
		for j, column := range columns {
			if from[column-bounds.Min.X] != 0 {
				to[j] += value
			}
		}
	}
}

// within cuts the values outside [low, high) from both ends of a rising or
// falling list, and says how many went from its front.
func within(values []int, low, high int) (rest []int, skipped int) {
	outside := func(v int) bool { return v < low || v >= high }
	for len(values) > 0 && outside(values[0]) {
		values, skipped = values[1:], skipped+1
	}
	for len(values) > 0 && outside(values[len(values)-1]) {
		values = values[:len(values)-1]
	}
	return values, skipped
}

// Threshold resizes a square of probabilities with the given side, and returns
// the covered pixels where they pass one half.
func Threshold(square []float32, side int, x, y Span) *image.Alpha {
	columns, rows := x.taps(side, 1), y.taps(side, side)
	left, _ := x.covered()
	top, _ := y.covered()
	bitmap := image.NewAlpha(image.Rect(left, top, left+len(columns), top+len(rows)))
	line := make([]float32, side)
	for i, row := range rows {
		blend(line, square[row.first:], square[row.second:], row.share)
		for j, t := range columns {
			if line[t.first]+t.share*(line[t.second]-line[t.first]) > 0.5 {
				bitmap.Pix[i*bitmap.Stride+j] = 255
			}
		}
	}
	return bitmap
}
