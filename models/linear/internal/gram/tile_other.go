//go:build !amd64 && !arm64

package gram

func fastestTile() func(dst, left, right, weights []float64, stride int) { return portableTile }
