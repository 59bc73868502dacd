package kernel

// MaxPool sets dst (N, OutH, OutW, C) to the largest value under each place of
// the window, or to NaN if one is there. Pad must be less than Size.
func MaxPool(dst, x []float32, w Window) {
	rows, outH := w.N*w.OutH(), w.OutH()
	dst, x = dst[:rows*w.OutW()*w.C], x[:w.N*w.H*w.W*w.C]
	Share(rows, len(dst)*w.Size*w.Size*workPerValue, func(row int) {
		w.eachRun(row/outH, row%outH, func(r poolRun, in, out int) { r.maxima(dst[out:], x[in:]) })
	})
}

// MaxPoolGrad sets dst to the gradient of MaxPool's x. Each value of grad goes
// to the first maximum under its window.
func MaxPoolGrad(dst, x, grad []float32, w Window) {
	size := w.H * w.W * w.C
	dst, x, grad = dst[:w.N*size], x[:w.N*size], grad[:w.N*w.OutH()*w.OutW()*w.C]
	Share(w.N, len(grad)*w.Size*w.Size*workPerValue, func(image int) { // rows overlap, but images do not
		clear(dst[image*size:][:size])
		for y := range w.OutH() {
			w.eachRun(image, y, func(r poolRun, in, out int) { r.route(dst[in:], x[in:], grad[out:]) })
		}
	})
}

// A poolRun is a row of places at which the image's edges cut the window alike.
type poolRun struct {
	taps           []int // from the window's first pixel to each of them
	places, stride int   // stride counts values
	channels       int
}

// eachRun visits the runs of one row of places, with the offsets of the first
// value that each reads and the first that it gives.
func (w Window) eachRun(image, y int, visit func(r poolRun, in, out int)) {
	ws := workspaces.get()
	defer workspaces.put(ws)
	inside := func(place, length int) span {
		first := place*w.Stride - w.Pad
		return span{max(first, 0), min(first+w.Size, length)}
	}
	rows, outW := inside(y, w.H), w.OutW()
	for x := 0; x < outW; {
		cols, places := inside(x, w.W), 1
		if cols.len() == w.Size {
			places += (w.W - cols.end) / w.Stride
		}
		ws.from = ws.from[:0]
		for i := range rows.len() {
			ws.from = appendSeries(ws.from, i*w.W*w.C, w.C, cols.len())
		}
		visit(poolRun{ws.from, places, w.Stride * w.C, w.C},
			((image*w.H+rows.first)*w.W+cols.first)*w.C, ((image*w.OutH()+y)*outW+x)*w.C)
		x += places
	}
}

func (r poolRun) maxima(dst, x []float32) {
	done := vectorPart(r.channels)
	if done > 0 {
		maximaVector(&x[0], &dst[0], &r.taps[0], len(r.taps), r.places, r.stride, r.channels, done)
	}
	for place := 0; place < r.places && done < r.channels; place++ {
		for c := done; c < r.channels; c++ {
			window := x[place*r.stride+c:]
			best := window[0]
			for _, tap := range r.taps[1:] {
				best = max(best, window[tap])
			}
			dst[place*r.channels+c] = best
		}
	}
}

func (r poolRun) route(dst, x, grad []float32) {
	done := vectorPart(r.channels)
	if done > 0 {
		routeVector(&dst[0], &x[0], &grad[0], &r.taps[0], len(r.taps), r.places, r.stride, r.channels, done)
	}
	for place := 0; place < r.places && done < r.channels; place++ {
		for c := done; c < r.channels; c++ {
			first := place*r.stride + c
			best := first
			for _, tap := range r.taps[1:] {
				if at := first + tap; x[at] > x[best] {
					best = at
				}
			}
			dst[best] += grad[place*r.channels+c]
		}
	}
}
