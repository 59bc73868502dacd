package kernel

// A share is one term of a weighted sum: where it is, and its weight. The
// assembly knows this layout.
type share struct {
	at     int
	weight float32
}

// blendPart returns how many of n values the assembly takes.
func blendPart(n int, shares []share) int {
	if len(shares) == 0 {
		return 0
	}
	return vectorPart(n) &^ 31
}

// blendRows sets dst to the weighted sum of the rows of src that begin at the shares.
func blendRows(dst, src []float32, shares []share) {
	done := blendPart(len(dst), shares)
	if done > 0 {
		blendVector(&dst[0], &src[0], &shares[0], len(shares), done)
	}
	for i := done; i < len(dst); i++ {
		var total float32
		for _, s := range shares {
			total += s.weight * src[s.at+i]
		}
		dst[i] = total
	}
}

// spreadRow is the reverse: it adds row, weighted, to dst at each of the shares.
func spreadRow(dst, row []float32, shares []share) {
	done := blendPart(len(row), shares)
	if done > 0 {
		spreadVector(&row[0], &dst[0], &shares[0], len(shares), done)
	}
	for i := done; i < len(row); i++ {
		for _, s := range shares {
			dst[s.at+i] += s.weight * row[i]
		}
	}
}
