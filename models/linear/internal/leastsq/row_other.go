//go:build !amd64

package leastsq

func standardize(z, x, centre, inverse []float64) { portableStandardize(z, x, centre, inverse) }

func centredDot(x, centre, slopes []float64) float64 { return portableCentredDot(x, centre, slopes) }
