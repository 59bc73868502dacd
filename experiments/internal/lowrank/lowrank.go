// Package lowrank generates matrices of low rank with noise, outliers and gaps.
package lowrank

import (
	"image"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/experiments/internal/pictures"
)

// A Problem is a matrix and its truth.
type Problem struct {
	// Observed has NaN for a missing entry, and Inliers for an outlier too.
	Truth, Observed, Inliers *mat.Dense
	Rank                     int
	width                    int // of a video's frames
}

// Draw generates the product of two normal factors, of whose entries 40% are missing.
// The given share of all are outliers, with noise uniform on ±20; the others have
// normal noise.
func Draw(outliers float64, rng *rand.Rand) Problem {
	const side, rank, missing, noise = 100, 4, 0.4, 0.1
	factor := func() *mat.Dense {
		m := mat.NewDense(side, rank, nil)
		m.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, m)
		return m
	}
	truth := new(mat.Dense)
	truth.Mul(factor(), factor().T())
	p := Problem{Truth: truth, Observed: mat.DenseCopyOf(truth), Inliers: mat.DenseCopyOf(truth), Rank: rank}
	for k, place := range rng.Perm(side * side) {
		i, j, share := place/side, place%side, (float64(k)+0.5)/(side*side)
		observed, inlier := math.NaN(), math.NaN()
		switch {
		case share < missing:
		case share < missing+outliers:
			observed = truth.At(i, j) + 40*rng.Float64() - 20
		default:
			observed = truth.At(i, j) + noise*rng.NormFloat64()
			inlier = observed
		}
		p.Observed.Set(i, j, observed)
		p.Inliers.Set(i, j, inlier)
	}
	return p
}

// Error returns an estimate's root mean square distance from the truth, over all
// the entries, seen or not.
func (p Problem) Error(estimate mat.Matrix) float64 {
	var difference mat.Dense
	difference.Sub(estimate, p.Truth)
	rows, columns := p.Truth.Dims()
	return mat.Norm(&difference, 2) / math.Sqrt(float64(rows*columns))
}

const (
	videoFrames, videoTiles = 48, 4
	videoNoise              = 0.02
	// videoRank is the rank of a video's background: the scene under two lights.
	videoRank = 2
)

// DrawVideo lines pictures up as a scene, lights it by the sun and by a lamp at one
// end, both changing, and lets two more pictures cross it. There is a row for each frame
// and a column for each pixel. The truth is the background, and the outliers are the
// things that pass in front.
func DrawVideo(stock *pictures.Stock, rng *rand.Rand) Problem {
	cast, _ := stock.Sample(videoTiles+2, rng)
	side, pixels := cast[0].Width, videoTiles*len(cast[0].Pixels)
	blank := func() *mat.Dense { return mat.NewDense(videoFrames, pixels, nil) }
	v := Problem{blank(), blank(), blank(), videoRank, videoTiles * side}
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

// Frames draws a few rows of a matrix of a video's shape, one under another.
func (p Problem) Frames(m mat.Matrix) image.Image {
	_, pixels := m.Dims()
	picture := image.NewGray(image.Rect(0, 0, p.width, videoTiles*pixels/p.width))
	for at := range picture.Pix {
		picture.Pix[at] = uint8(255 * min(max(m.At(at/pixels*videoFrames/videoTiles, at%pixels), 0), 1))
	}
	return picture
}
