// Package noisy generates images to learn from, and spoils labels on purpose.
package noisy

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/go-spl/spl/dataset"
)

// side is the width and height of a generated image.
const side = 16

// digits lists the lit segments of a seven-segment display for 0 to 9.
var digits = [...]string{"abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg"}

// segments gives the middle and the half-lengths of a to g, in a digit that
// spans −1 to 1 across and −2 to 2 down.
var segments = [...]struct{ x, y, halfX, halfY float64 }{
	{0, -2, 1, 0}, {1, -1, 0, 1}, {1, 1, 0, 1}, {0, 2, 1, 0}, {-1, 1, 0, 1}, {-1, -1, 0, 1}, {0, 0, 1, 0},
}

// Digits returns n grainy seven-segment digits, rightly labelled, each with its
// own position, size and slant.
func Digits(n int, rng *rand.Rand) *dataset.Images {
	images := &dataset.Images{
		Height: side, Width: side, Channels: 1, Classes: len(digits),
		Pixels: make([]uint8, n*side*side), Labels: make([]int, n),
	}
	for i := range n {
		images.Labels[i] = rng.IntN(len(digits))
		draw(images.Image(i), digits[images.Labels[i]], rng)
	}
	return images
}

func draw(pixels []uint8, lit string, rng *rand.Rand) {
	around := func(middle, spread float64) float64 { return middle + spread*(2*rng.Float64()-1) }
	middleX, middleY := around((side-1)/2.0, 1.7), around((side-1)/2.0, 1.2)
	size, slant := around(2.7, 0.3), around(0, 0.15)
	for at := range pixels {
		y := (float64(at/side) - middleY) / size
		x := (float64(at%side)-middleX)/size + slant*y
		nearest := math.Inf(1) // as a squared distance
		for _, name := range lit {
			s := segments[name-'a']
			dx, dy := max(0, math.Abs(x-s.x)-s.halfX), max(0, math.Abs(y-s.y)-s.halfY)
			nearest = min(nearest, dx*dx+dy*dy)
		}
		pixels[at] = uint8(min(255, max(0, 40+170*math.Exp(-6*nearest)+35*rng.NormFloat64())))
	}
}

// Flip returns the images with each label changed, with the given probability,
// to any other class alike. The pixels are shared.
func Flip(images *dataset.Images, share float64, rng *rand.Rand) *dataset.Images {
	return relabel(images, share, rng, func(label int) int {
		return (label + 1 + rng.IntN(images.Classes-1)) % images.Classes
	})
}

// Confuse is Flip for the classes in similar alone, each changing to its entry.
func Confuse(images *dataset.Images, share float64, similar map[int]int, rng *rand.Rand) *dataset.Images {
	return relabel(images, share, rng, func(label int) int {
		if other, ok := similar[label]; ok {
			return other
		}
		return label
	})
}

func relabel(images *dataset.Images, share float64, rng *rand.Rand, wrong func(int) int) *dataset.Images {
	spoiled := *images
	spoiled.Labels = slices.Clone(images.Labels)
	for i, label := range images.Labels {
		if rng.Float64() < share {
			spoiled.Labels[i] = wrong(label)
		}
	}
	return &spoiled
}
