package kernel

// inSpans shares out the items 0 to n, each of which moves size values.
func inSpans(n, size int, do func(from, to int)) {
	span := max(1, (32<<10)/size)
	Share(ceilDiv(n, span), n*size*workPerCopy, func(job int) { do(job*span, min(n, (job+1)*span)) })
}

// Pairwise runs an elementwise kernel, on all cores if the operands are large.
func Pairwise(kernel func(dst, x, y []float32), dst, x, y []float32) {
	inSpans(len(dst), 1, func(from, to int) { kernel(dst[from:to], x[from:to], y[from:to]) })
}

// An Axis says how to walk a source: Length steps of Stride values.
type Axis struct{ Length, Stride int }

// Rearrange fills dst with the values met in walking src along the axes, the
// last one fastest. It transposes, slices, and with a stride of 0 broadcasts.
func Rearrange(dst, src []float32, axes []Axis) {
	axes = mergeAxes(axes)
	outer, size := axes[0], len(dst)/axes[0].Length
	inSpans(outer.Length, size, func(from, to int) {
		walkAxes(dst[from*size:to*size], src[from*outer.Stride:], Axis{to - from, outer.Stride}, axes[1:])
	})
}

// mergeAxes joins neighbours that walk as one, so that runs are as long as can be.
func mergeAxes(axes []Axis) []Axis {
	merged := append(make([]Axis, 0, len(axes)+1), Axis{1, 1})
	for _, axis := range axes {
		switch last := &merged[len(merged)-1]; {
		case axis.Length == 1:
		case last.Length == 1 || last.Stride == axis.Length*axis.Stride:
			*last = Axis{last.Length * axis.Length, axis.Stride}
		default:
			merged = append(merged, axis)
		}
	}
	return merged
}

func walkAxes(dst, src []float32, outer Axis, inner []Axis) {
	switch {
	case len(inner) == 1 && outer.Stride == 1 && inner[0].Stride > 1:
		transpose(dst, inner[0].Length, src, inner[0].Stride, inner[0].Length, outer.Length)
	case len(inner) > 0:
		size := len(dst) / outer.Length
		for i := range outer.Length {
			walkAxes(dst[i*size:][:size], src[i*outer.Stride:], inner[0], inner[1:])
		}
	case outer.Stride == 1:
		copy(dst, src)
	case outer.Stride == 0 && len(dst) > 32:
		dst[0] = src[0]
		for done := 1; done < len(dst); {
			done += copy(dst[done:], dst[:min(done, 2048)])
		}
	default:
		for i := range dst {
			dst[i] = src[i*outer.Stride]
		}
	}
}

// Place copies each of the rows of src into the same row of dst, from a column on.
func Place(dst, src []float32, rows, column int) {
	wide, narrow := len(dst)/rows, len(src)/rows
	inSpans(rows, narrow, func(from, to int) {
		for i := from; i < to; i++ {
			copy(dst[i*wide+column:], src[i*narrow:][:narrow])
		}
	})
}

// Zero clears dst, on all cores if it is large.
func Zero(dst []float32) { inSpans(len(dst), 1, func(from, to int) { clear(dst[from:to]) }) }

// SumAxis sums x (outer, length, inner) over its middle axis.
func SumAxis(dst, x []float32, length, inner int) {
	if inner > 1 && length > normBlock { // a norm's sums use all cores, and lose few digits
		Groups{N: len(dst) / inner, Positions: length, C: inner}.sums(x, x, func(s *normScratch, _ int) {
			clear(s.center)
			clear(s.shift)
		}, func(n int, sums, _ []float64) {
			for c, sum := range sums {
				dst[n*inner+c] = float32(sum)
			}
		})
		return
	}
	inSpans(len(dst)/inner, length*inner, func(from, to int) {
		for i := from; i < to; i++ {
			if block := x[i*length*inner:][:length*inner]; inner == 1 {
				dst[i] = float32(sum(block))
			} else {
				sumRows(dst[i*inner:][:inner], block)
			}
		}
	})
}

// indexBelow returns index as a whole number, and whether it lies in [0, limit).
func indexBelow(index float32, limit int) (int, bool) {
	if index >= 0 && index < float32(limit) {
		return int(index), true
	}
	return 0, false
}

// Gather sets dst (n, K, width) to the rows of x (n, M, width) that the indexes
// (n, K) name, or to zeros for an index out of range.
func Gather(dst, x, indexes []float32, n int) {
	width, picks := len(dst)/len(indexes), len(indexes)/n
	rows := len(x) / (n * width)
	inSpans(len(indexes), width, func(from, to int) {
		for i := from; i < to; i++ {
			if row, ok := indexBelow(indexes[i], rows); ok {
				copy(dst[i*width:][:width], x[(i/picks*rows+row)*width:])
			} else {
				clear(dst[i*width:][:width])
			}
		}
	})
}

// Scatter carries a gradient back through Gather.
func Scatter(dst, indexes, grad []float32, n int) {
	width, picks := len(grad)/len(indexes), len(indexes)/n
	rows := len(dst) / (n * width)
	Zero(dst)
	for i, index := range indexes {
		if row, ok := indexBelow(index, rows); ok {
			add(dst[(i/picks*rows+row)*width:][:width], grad[i*width:])
		}
	}
}
