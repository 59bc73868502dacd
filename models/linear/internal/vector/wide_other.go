//go:build !amd64 && !arm64

package vector

import "gonum.org/v1/gonum/floats"

const wide = false

var wideDot, wideAddScaled = floats.Dot, floats.AddScaled
