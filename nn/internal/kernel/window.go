package kernel

import "slices"

// Window describes a square window that slides over N images of H×W pixels and
// C channels, stored in that order. Pad rows and columns surround each image.
type Window struct{ N, H, W, C, Size, Stride, Pad int }

// Dense returns the window under which a convolution is a fully connected layer.
func Dense(samples, inputs int) Window { return Window{samples, 1, 1, inputs, 1, 1, 0} }

// OutH returns the number of places that the window takes down an image.
func (w Window) OutH() int { return (w.H+2*w.Pad-w.Size)/w.Stride + 1 }

// OutW returns the number of places that the window takes across an image.
func (w Window) OutW() int { return (w.W+2*w.Pad-w.Size)/w.Stride + 1 }

// A batch is images of h×w pixels and c channels.
type batch struct {
	data       []float32
	n, h, w, c int
}

func (w Window) inputs(data []float32) batch {
	return batch{data[:w.N*w.H*w.W*w.C], w.N, w.H, w.W, w.C}
}

func (w Window) outputs(data []float32, channels int) batch {
	return batch{data[:w.N*w.OutH()*w.OutW()*channels], w.N, w.OutH(), w.OutW(), channels}
}

func (b *batch) pixels() int               { return b.n * b.h * b.w }
func (b *batch) pixel(image, y, x int) int { return (image*b.h+y)*b.w + x }

// A reach is the rows of a result that meet the same rows of the weight, or its
// columns. Near a border they meet fewer, as the padding's zeros need no multiplying.
type reach struct {
	tap, taps int // the weight's first row that they meet, and how many
	places    []link
}

// A link joins a row of the result to the first of the neighbouring rows that it draws on.
type link struct{ dst, src int }

// A sweep says which pixels of src, and which taps, make each pixel of dst.
type sweep struct {
	dst, src     batch
	size         int // of the weight
	tapStep      int // from the tap that meets one row of src to that which meets the next
	down, across []reach
}

func (w Window) forward(dst, src batch) sweep {
	along := func(places, length int) (all []reach) {
		for i := range places {
			corner := i*w.Stride - w.Pad
			first, end := max(corner, 0), min(corner+w.Size, length)
			all = join(all, first-corner, end-first, link{i, first})
		}
		return all
	}
	return sweep{dst, src, w.Size, 1, along(dst.h, src.h), along(dst.w, src.w)}
}

// backward is the sweep that carries a gradient from the outputs to the inputs.
func (w Window) backward(dst, src batch) sweep {
	along := func(length, places int) (all []reach) {
		for i := range length {
			first, end := ceilDiv(max(i+w.Pad-w.Size+1, 0), w.Stride), min((i+w.Pad)/w.Stride+1, places)
			all = join(all, i+w.Pad-first*w.Stride, end-first, link{i, first})
		}
		return all
	}
	return sweep{dst, src, w.Size, -w.Stride, along(dst.h, src.h), along(dst.w, src.w)}
}

func join(all []reach, tap, taps int, l link) []reach {
	if taps <= 0 {
		tap, taps, l.src = 0, 0, 0
	}
	i := slices.IndexFunc(all, func(r reach) bool { return r.tap == tap && r.taps == taps })
	if i < 0 {
		i, all = len(all), append(all, reach{tap, taps, make([]link, 0, 16)})
	}
	all[i].places = append(all[i].places, l)
	return all
}

// A group is the pixels of dst that meet the same taps.
type group struct {
	y, x *reach
	span // of a workspace's lists
}

// eachTap visits a group's taps, with the distance in src from a window's first pixel.
func (s *sweep) eachTap(g group, visit func(tap, distance int)) {
	for i := range g.y.taps {
		for j := range g.x.taps {
			visit((g.y.tap+i*s.tapStep)*s.size+g.x.tap+j*s.tapStep, (i*s.src.w+j)*s.src.c)
		}
	}
}

// list groups the pixels in some lines of dst, which are numbered through all its
// images. It puts their offsets in ws.to, and their windows' in ws.rows. If wanted
// is not nil, it leaves out the pixels that are not marked there.
func (s *sweep) list(ws *workspace, lines span, wanted []bool) {
	rows, to, groups := ws.rows[:0], ws.to[:0], ws.groups[:0]
	for i := range len(s.down) * len(s.across) {
		g := group{&s.down[i/len(s.across)], &s.across[i%len(s.across)], span{first: len(rows)}}
		for image := lines.first / s.dst.h; image*s.dst.h < lines.end; image++ {
			if area := s.dst.h * s.dst.w; wanted != nil && !slices.Contains(wanted[image*area:][:area], true) {
				continue
			}
			for _, y := range g.y.places {
				if line := image*s.dst.h + y.dst; line < lines.first || line >= lines.end {
					continue
				}
				dst, src := s.dst.pixel(image, y.dst, 0), s.src.pixel(image, y.src, 0)
				for _, x := range g.x.places {
					if wanted == nil || wanted[dst+x.dst] {
						rows, to = append(rows, (src+x.src)*s.src.c), append(to, (dst+x.dst)*s.dst.c)
					}
				}
			}
		}
		if g.end = len(rows); g.len() > 0 {
			groups = append(groups, g)
		}
	}
	ws.rows, ws.to, ws.groups = rows, to, groups
}
