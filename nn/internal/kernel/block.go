package kernel

// pitchOf returns the distance between the rows of a block that a product will
// read. It is an odd number of cache lines, as a power of two would crowd the
// rows into a few of the cache's sets.
func pitchOf(cols int) int { return (ceilDiv(cols, panel) | 1) * panel }

// gatherRows copies cols values from each offset of src to a row of dst, or
// zeros if the offset is negative.
func gatherRows(dst []float32, pitch int, src []float32, from []int, cols int) {
	_ = dst[(len(from)-1)*pitch+cols-1]
	if Vector && cols >= lanes {
		gatherRowsVector(&dst[0], pitch, &src[0], &from[0], len(from), cols)
		return
	}
	for i, at := range from {
		if row := dst[i*pitch:][:cols]; at < 0 {
			clear(row)
		} else {
			copy(row, src[at:])
		}
	}
}

// transpose sets dst[j·dstPitch+i] to src[i·srcPitch+j], for the given numbers
// of rows i and columns j.
func transpose(dst []float32, dstPitch int, src []float32, srcPitch, rows, cols int) {
	_, _ = dst[(cols-1)*dstPitch+rows-1], src[(rows-1)*srcPitch+cols-1]
	if !Vector || rows < lanes || cols < 4 {
		for i := range rows {
			for j, v := range src[i*srcPitch:][:cols] {
				dst[j*dstPitch+i] = v
			}
		}
		return
	}
	// The assembly reads its rows from end to end. If dst's are the longer, it is
	// better to write a few of those from end to end.
	for ; dstPitch > srcPitch && cols >= 2*lanes; cols -= lanes {
		transposeVector(&dst[0], dstPitch, &src[0], srcPitch, rows, lanes)
		dst, src = dst[lanes*dstPitch:], src[lanes:]
	}
	transposeVector(&dst[0], dstPitch, &src[0], srcPitch, rows, cols)
}
