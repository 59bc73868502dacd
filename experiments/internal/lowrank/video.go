package lowrank

import (
	"image"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/experiments/internal/pictures"
)

const (
	videoFrames, videoTiles = 48, 4
	videoNoise              = 0.02
	// VideoRank is the rank of a video's background: the scene under two lights.
	VideoRank = 2
)

// A Video is a problem with a row for each frame and a column for each pixel. Its
// truth is the background, and its outliers are the things that pass in front.
type Video struct {
	Problem
	width int
}

// DrawVideo lines pictures up as a scene, lights it by the sun and by a lamp at one
// end, both changing, and lets two more pictures cross it.
func DrawVideo(stock *pictures.Stock, rng *rand.Rand) Video {
	cast, _ := stock.Sample(videoTiles+2, rng)
	side, pixels := cast[0].Width, videoTiles*len(cast[0].Pixels)
	blank := func() *mat.Dense { return mat.NewDense(videoFrames, pixels, nil) }
	v := Video{Problem{blank(), blank(), blank()}, videoTiles * side}
	phase, starts := 2*math.Pi*rng.Float64(), [2]int{rng.IntN(v.width), rng.IntN(v.width)}
	for frame := range videoFrames {
		t := float64(frame) / videoFrames
		sun, lamp := 0.6+0.15*math.Sin(phase+2*math.Pi*t), 0.4*t
		lefts := [2]int{starts[0] + int(t*float64(v.width)), starts[1] + int(2*(1-t)*float64(v.width))}
		for at := range pixels {
			x, y := at%v.width, at/v.width
			scene := 0.3 + 0.6*cast[x/side].Pixels[y*side+x%side]
			background := scene * (sun + lamp*float64(x)/float64(v.width))
			noise := videoNoise * rng.NormFloat64()
			observed, inlier := background+noise, background+noise
			for k, left := range lefts {
				const opaque = 0.4 // a picture's darker pixels are not part of its subject
				if across := (x + 4*v.width - left) % v.width; across < side && cast[videoTiles+k].Pixels[y*side+across] > opaque {
					observed, inlier = cast[videoTiles+k].Pixels[y*side+across]+noise, math.NaN()
				}
			}
			v.Truth.Set(frame, at, background)
			v.Observed.Set(frame, at, observed)
			v.Inliers.Set(frame, at, inlier)
		}
	}
	return v
}

// Frames draws a few rows of a matrix of the video's shape, one under another.
func (v Video) Frames(m mat.Matrix) image.Image {
	_, pixels := m.Dims()
	picture := image.NewGray(image.Rect(0, 0, v.width, videoTiles*pixels/v.width))
	for at := range picture.Pix {
		picture.Pix[at] = uint8(255 * min(max(m.At(at/pixels*videoFrames/videoTiles, at%pixels), 0), 1))
	}
	return picture
}
