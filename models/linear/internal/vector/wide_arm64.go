package vector

var wide = true

//go:noescape
func wideDot(x, y []float64) float64

//go:noescape
func wideAddScaled(dst []float64, factor float64, x []float64)
