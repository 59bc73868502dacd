package gram

func fastestTile() func(dst, left, right, weights []float64, stride int) { return neonTile }

// neonTile is portableTile in vector instructions. It needs at least one weight.
//
//go:noescape
func neonTile(dst, left, right, weights []float64, stride int)
