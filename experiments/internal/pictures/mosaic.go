package pictures

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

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
