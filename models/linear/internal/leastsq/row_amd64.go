package leastsq

import "golang.org/x/sys/cpu"

var wide = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// wideFrom is the length from which vector instructions repay their call.
const wideFrom = 6

func standardize(z, x, centre, inverse []float64) {
	if n := len(x); wide && n >= wideFrom {
		wideStandardize(&z[:n][0], &x[0], &centre[:n][0], &inverse[:n][0], n, far)
		return
	}
	portableStandardize(z, x, centre, inverse)
}

func centredDot(x, centre, slopes []float64) float64 {
	if n := len(x); wide && n >= wideFrom {
		return wideCentredDot(&x[0], &centre[:n][0], &slopes[:n][0], n)
	}
	return portableCentredDot(x, centre, slopes)
}

// wideStandardize needs at least four values.
//
//go:noescape
func wideStandardize(z, x, centre, inverse *float64, n int, limit float64)

//go:noescape
func wideCentredDot(x, centre, slopes *float64, n int) float64
