package leastsq

// portableStandardize sets z[j] to (x[j] − centre[j])·inverse[j], cut down to ±far.
func portableStandardize(z, x, centre, inverse []float64) {
	z, centre, inverse = z[:len(x)], centre[:len(x)], inverse[:len(x)]
	for j, v := range x {
		z[j] = bounded((v - centre[j]) * inverse[j])
	}
}

// portableCentredDot returns Σ (x[j] − centre[j])·slopes[j], in two sums that the
// processor can work on together.
func portableCentredDot(x, centre, slopes []float64) float64 {
	centre, slopes = centre[:len(x)], slopes[:len(x)]
	var even, odd float64
	j := 1
	for ; j < len(x); j += 2 {
		even += (x[j-1] - centre[j-1]) * slopes[j-1]
		odd += (x[j] - centre[j]) * slopes[j]
	}
	if j == len(x) {
		even += (x[j-1] - centre[j-1]) * slopes[j-1]
	}
	return even + odd
}
