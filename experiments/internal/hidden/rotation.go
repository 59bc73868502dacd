package hidden

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/go-spl/spl/experiments/internal/pictures"
	"github.com/go-spl/spl/models/latentsvm"
)

const (
	// There are seven turns, from −60° to 60°.
	turns, turnStep = 7, 20 * math.Pi / 180
	turnedPictures  = 300
)

// Rotations draws pictures of all the stock's classes, each turned by a hidden angle.
// An input holds the features of the picture turned back by each angle in turn, and
// the first guess is that it was not turned.
func Rotations(stock *pictures.Stock, rng *rand.Rand) Study[[][]float64] {
	drawn, labels := stock.Sample(2*turnedPictures, rng)
	var views []pictures.Picture
	for _, p := range drawn {
		p = turn(p, turnStep*float64(rng.IntN(turns)-turns/2))
		for h := range turns {
			views = append(views, turn(p, -turnStep*float64(h-turns/2)))
		}
	}
	x := pictures.Standardize(pictures.Describe(views, pictures.Shades, pictures.Edges))
	examples := make([]latentsvm.Example[[][]float64, int, int], len(drawn))
	for i := range examples {
		examples[i].Label, examples[i].Hidden = labels[i], turns/2
		for h := range turns {
			examples[i].Input = append(examples[i].Input, x.RawRowView(i*turns+h))
		}
	}
	// Each class has a block of w: a coefficient for each feature, and an intercept.
	_, n := x.Dims()
	block := func(w []float64, y int) []float64 { return w[y*(n+1):][:n+1] }
	task := Task[[][]float64]{dimension: stock.Classes() * (n + 1), labels: stock.Classes(), values: turns}
	task.features = func(dst []float64, x [][]float64, y, h int) {
		copy(block(dst, y), x[h])
		block(dst, y)[n] = 1
	}
	task.score = func(w []float64, x [][]float64, y, h int) float64 {
		return floats.Dot(block(w, y)[:n], x[h]) + block(w, y)[n]
	}
	return Study[[][]float64]{task, examples[:len(examples)/2], examples[len(examples)/2:]}
}

// turn rotates a picture about its centre, by bilinear interpolation. What comes from
// beyond the frame takes the nearest edge's shade, so the corners do not give the
// angle away.
func turn(p pictures.Picture, angle float64) pictures.Picture {
	turned := pictures.Picture{Width: p.Width, Pixels: make([]float64, len(p.Pixels))}
	right, bottom := float64(p.Width-1), float64(len(p.Pixels)/p.Width-1)
	sin, cos := math.Sincos(angle)
	for at := range turned.Pixels {
		dx, dy := float64(at%p.Width)-right/2, float64(at/p.Width)-bottom/2
		x, y := min(max(right/2+cos*dx+sin*dy, 0), right-1e-9), min(max(bottom/2-sin*dx+cos*dy, 0), bottom-1e-9)
		from, across, down := int(y)*p.Width+int(x), x-math.Floor(x), y-math.Floor(y)
		row := func(from int) float64 { return (1-across)*p.Pixels[from] + across*p.Pixels[from+1] }
		turned.Pixels[at] = (1-down)*row(from) + down*row(from+p.Width)
	}
	return turned
}
