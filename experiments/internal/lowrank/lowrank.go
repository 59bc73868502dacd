// Package lowrank generates matrices of low rank with noise, outliers and gaps.
package lowrank

import (
	"image"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/experiments/internal/pictures"
)

// A Recipe describes the product of two normal factors, as it is observed.
type Recipe struct {
	Rows, Columns, Rank int
	// Missing and Outliers are shares of all the entries. An outlier has noise
	// uniform on ±20, and any other entry normal noise of deviation Noise.
	Missing, Outliers, Noise float64
}

// Standard is the test problem.
var Standard = Recipe{Rows: 100, Columns: 100, Rank: 4, Missing: 0.4, Outliers: 0.2, Noise: 0.1}

// A Problem is a matrix and its truth.
type Problem struct {
	// Observed has NaN for a missing entry, and Inliers for an outlier too.
	Truth, Observed, Inliers *mat.Dense
}

// Draw generates a problem.
func (r Recipe) Draw(rng *rand.Rand) Problem {
	factor := func(lines int) *mat.Dense {
		m := mat.NewDense(lines, r.Rank, nil)
		m.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, m)
		return m
	}
	truth := new(mat.Dense)
	truth.Mul(factor(r.Rows), factor(r.Columns).T())
	p := Problem{truth, mat.DenseCopyOf(truth), mat.DenseCopyOf(truth)}
	n := r.Rows * r.Columns
	for k, place := range rng.Perm(n) {
		i, j, share := place/r.Columns, place%r.Columns, (float64(k)+0.5)/float64(n)
		observed, inlier := math.NaN(), math.NaN()
		switch {
		case share < r.Missing:
		case share < r.Missing+r.Outliers:
			observed = truth.At(i, j) + 40*rng.Float64() - 20
		default:
			observed = truth.At(i, j) + r.Noise*rng.NormFloat64()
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
