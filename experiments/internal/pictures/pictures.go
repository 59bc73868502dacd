// Package pictures makes tasks out of a set of labelled grey images: a noisy
// search, and groups of mosaics that share an object.
package pictures

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/noisy"
)

const (
	// cells is the side of the grid over which Shades averages, and edgeCells that for Edges.
	cells, edgeCells = 8, 4
	directions       = 4
	// leastClasses and leastPerClass are what the tasks need.
	leastClasses, leastPerClass = 4, 100
)

// A Stock is images by class.
type Stock struct {
	images  *dataset.Images
	byClass [][]int
}

// NewStock refuses images that the tasks cannot be made from.
func NewStock(images *dataset.Images) (*Stock, error) {
	if images.Channels != 1 || min(images.Height, images.Width) < cells || images.Classes < leastClasses {
		return nil, fmt.Errorf("the images must be grey, at least %d pixels a side, and of at least %d classes", cells, leastClasses)
	}
	s := sorted(images)
	for class, members := range s.byClass {
		if len(members) < leastPerClass {
			return nil, fmt.Errorf("class %d has %d images; each needs at least %d", class, len(members), leastPerClass)
		}
	}
	return s, nil
}

// Digits generates a stock.
func Digits(rng *rand.Rand) *Stock { return sorted(noisy.Digits(2000, rng)) }

func sorted(images *dataset.Images) *Stock {
	s := &Stock{images, make([][]int, images.Classes)}
	for i, class := range images.Labels {
		s.byClass[class] = append(s.byClass[class], i)
	}
	return s
}

// Classes returns their number.
func (s *Stock) Classes() int { return len(s.byClass) }

// A Picture is a grey image, row by row, with shades from 0 to 1.
type Picture struct {
	Width  int
	Pixels []float64
}

func (s *Stock) picture(i int) Picture {
	p := Picture{s.images.Width, make([]float64, len(s.images.Image(i)))}
	for at, shade := range s.images.Image(i) {
		p.Pixels[at] = float64(shade) / 255
	}
	return p
}

// Draw returns any picture of the class.
func (s *Stock) Draw(class int, rng *rand.Rand) Picture {
	return s.picture(s.byClass[class][rng.IntN(len(s.byClass[class]))])
}

// Sample returns n different pictures, or all if there are fewer, and their classes.
func (s *Stock) Sample(n int, rng *rand.Rand) (pictures []Picture, classes []int) {
	for _, i := range rng.Perm(s.images.Len())[:min(n, s.images.Len())] {
		pictures, classes = append(pictures, s.picture(i)), append(classes, s.images.Labels[i])
	}
	return pictures, classes
}

func (p Picture) height() int { return len(p.Pixels) / p.Width }

// cell returns the cell of a side × side grid that holds a pixel.
func (p Picture) cell(at, side int) int {
	return at/p.Width*side/p.height()*side + at%p.Width*side/p.Width
}

// Shades returns the mean shade in each cell of a grid.
func Shades(p Picture) []float64 {
	sums, counts := make([]float64, cells*cells), make([]float64, cells*cells)
	for at, shade := range p.Pixels {
		cell := p.cell(at, cells)
		sums[cell] += shade
		counts[cell]++
	}
	floats.Div(sums, counts)
	return sums
}

// Edges returns how strong the edges of four directions are in each cell of a grid.
func Edges(p Picture) []float64 {
	sums, w := make([]float64, edgeCells*edgeCells*directions), p.Width
	for y := 1; y < p.height()-1; y++ {
		for x := 1; x < w-1; x++ {
			at := y*w + x
			for d, step := range [directions]int{1, w + 1, w, w - 1} {
				change := p.Pixels[at+step] - p.Pixels[at-step]
				sums[p.cell(at, edgeCells)*directions+d] += change * change
			}
		}
	}
	for i, sum := range sums {
		sums[i] = math.Sqrt(sum * edgeCells * edgeCells / float64(len(p.Pixels)))
	}
	return sums
}

// Profiles returns the mean shade of each row, and then of each column.
func Profiles(p Picture) []float64 {
	height := p.height()
	means := make([]float64, height+p.Width)
	for at, shade := range p.Pixels {
		means[at/p.Width] += shade / float64(p.Width)
		means[height+at%p.Width] += shade / float64(height)
	}
	return means
}

// Describe returns a row for each picture, with the features of each kind in turn.
func Describe(pictures []Picture, kinds ...func(Picture) []float64) *mat.Dense {
	var all []float64
	for _, p := range pictures {
		for _, kind := range kinds {
			all = append(all, kind(p)...)
		}
	}
	return mat.NewDense(len(pictures), len(all)/len(pictures), all)
}

// Standardize returns a copy of described pictures whose rows have mean 0 and
// mean squared length 1. One cost C then suits any stock.
func Standardize(x *mat.Dense) *mat.Dense {
	rows, columns := x.Dims()
	mean, lengths := make([]float64, columns), make([]float64, rows)
	for i := range rows {
		floats.AddScaled(mean, 1/float64(rows), x.RawRowView(i))
	}
	for i := range rows {
		lengths[i] = floats.Distance(x.RawRowView(i), mean, 2)
	}
	unit := cmp.Or(floats.Norm(lengths, 2)/math.Sqrt(float64(rows)), 1)
	z := new(mat.Dense)
	z.Apply(func(_, j int, v float64) float64 { return (v - mean[j]) / unit }, x)
	return z
}

// MosaicSide is the number of tiles along a mosaic's side.
const MosaicSide = 6

// saliencyNoise is on a scale where patch and ground lie 1 apart.
const saliencyNoise = 0.5

// A Mosaic is an image made of tiles, row by row. Two patches of bright tiles, each
// of one class, lie on a ground of dim tiles of other classes.
type Mosaic struct {
	Tiles []Picture
	// Common marks the tiles of the class that its group shares.
	Common []bool
	// Saliency is what the image alone tells, from 0 to 1: a noisy measure of how
	// bright each tile is. It cannot tell the two patches apart.
	Saliency []float64
}

// Mosaic draws a mosaic, one of whose patches is of the common class if with is
// true. No other tile is of that class.
func (s *Stock) Mosaic(common int, with bool, rng *rand.Rand) Mosaic {
	other := func() int { return (common + 1 + rng.IntN(s.Classes()-1)) % s.Classes() }
	const tiles = MosaicSide * MosaicSide
	m := Mosaic{Tiles: make([]Picture, tiles), Common: make([]bool, tiles), Saliency: make([]float64, tiles)}
	paint := func(places []int, class int, light, salience float64) {
		// The tiles of one patch are alike, as the regions of one object are.
		look := s.Draw(class, rng)
		for _, at := range places {
			tile := s.Draw(class, rng)
			floats.Add(tile.Pixels, look.Pixels)
			floats.Scale(light/2, tile.Pixels)
			m.Tiles[at], m.Common[at] = tile, class == common
			m.Saliency[at] = 1 / (1 + math.Exp(-4*(salience+saliencyNoise*rng.NormFloat64()-0.5)))
		}
	}
	for row := range MosaicSide {
		paint(block(row, 0, 1, MosaicSide), other(), 0.4+0.3*rng.Float64(), 0)
	}
	classes := []int{other(), other()}
	if with {
		classes[1] = common
	}
	for _, class := range classes { // the second may hide some of the first
		height, width := 2+rng.IntN(2), 2+rng.IntN(2)
		paint(block(rng.IntN(MosaicSide-height+1), rng.IntN(MosaicSide-width+1), height, width), class, 0.7+0.3*rng.Float64(), 1)
	}
	return m
}

// block lists the tiles of a rectangle.
func block(top, left, height, width int) (places []int) {
	for at := range height * width {
		places = append(places, (top+at/width)*MosaicSide+left+at%width)
	}
	return places
}
