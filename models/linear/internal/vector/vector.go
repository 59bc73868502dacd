// Package vector has the two loops in which a coordinate descent spends its time.
// They use AVX2 and FMA on amd64 and NEON on arm64, which gonum's do not.
package vector

import "gonum.org/v1/gonum/floats"

// Dot returns Σ x[i]·y[i]. The slices must have the same length.
func Dot(x, y []float64) float64 {
	if wide && len(x) == len(y) {
		return wideDot(x, y)
	}
	return floats.Dot(x, y)
}

// AddScaled adds factor·x to dst. The slices must have the same length.
func AddScaled(dst []float64, factor float64, x []float64) {
	if wide && len(dst) == len(x) {
		wideAddScaled(dst, factor, x)
		return
	}
	floats.AddScaled(dst, factor, x)
}
