// Package hidden generates classification tasks with a hidden value, for package
// latentsvm: a motif at a hidden place, and pictures at a hidden rotation.
package hidden

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/go-spl/spl/experiments/internal/pictures"
	"github.com/go-spl/spl/models/latentsvm"
)

// A Study is a task with examples to learn from and to test on. Its labels and
// hidden values count from 0.
type Study[X any] struct {
	Task        Task[X]
	Train, Test []latentsvm.Example[X, int, int]
}

// A Task is a latentsvm.Task with the loss 0 or 1, whose maximizations try every
// label and hidden value.
type Task[X any] struct {
	dimension, labels, values int
	// features writes Φ, and score is w·Φ.
	features func(dst []float64, x X, y, h int)
	score    func(w []float64, x X, y, h int) float64
}

// Dimension implements latentsvm.Task.
func (t Task[X]) Dimension() int { return t.dimension }

// Features implements latentsvm.Task.
func (t Task[X]) Features(dst []float64, x X, y, h int) error {
	t.features(dst, x, y, h)
	return nil
}

// Loss implements latentsvm.Task.
func (Task[X]) Loss(truth, y, _ int) float64 {
	if y == truth {
		return 0
	}
	return 1
}

// Impute implements latentsvm.Task.
func (t Task[X]) Impute(w []float64, x X, y int) (int, error) {
	h, _ := t.best(w, x, y)
	return h, nil
}

// Rival implements latentsvm.Task.
func (t Task[X]) Rival(w []float64, x X, truth int) (y, h int, err error) {
	top := math.Inf(-1)
	for label := range t.labels {
		if value, score := t.best(w, x, label); score+t.Loss(truth, label, value) > top {
			y, h, top = label, value, score+t.Loss(truth, label, value)
		}
	}
	return y, h, nil
}

func (t Task[X]) best(w []float64, x X, y int) (h int, top float64) {
	top = math.Inf(-1)
	for value := range t.values {
		if score := t.score(w, x, y, value); score > top {
			h, top = value, score
		}
	}
	return h, top
}

// Error returns the share of the test examples that w labels wrongly.
func (s Study[X]) Error(w []float64) float64 {
	var wrong float64
	for _, e := range s.Test {
		// Against a truth that is no label, every label has the same loss.
		y, _, _ := s.Task.Rival(w, e.Input, -1)
		wrong += s.Task.Loss(e.Label, y, 0)
	}
	return wrong / float64(len(s.Test))
}

const (
	letters, sequenceLength, motifLength = 4, 30, 10
	sequences, mutation                  = 400, 0.1
)

// Motifs draws sequences of four letters, of which every other one holds a mutated
// copy of one motif. The first guesses at its place come from the sequences alone.
func Motifs(rng *rand.Rand) Study[[]uint8] {
	const places, bias = sequenceLength - motifLength + 1, letters * motifLength
	random := func(n int) []uint8 {
		sequence := make([]uint8, n)
		for i := range sequence {
			sequence[i] = uint8(rng.IntN(letters))
		}
		return sequence
	}
	motif := random(motifLength)
	examples := make([]latentsvm.Example[[]uint8, int, int], 2*sequences)
	for i := range examples {
		e := &examples[i]
		e.Input, e.Label = random(sequenceLength), i%2
		at := rng.IntN(places)
		for j, letter := range motif {
			if e.Label == 1 && rng.Float64() >= mutation {
				e.Input[at+j] = letter
			}
		}
	}
	guessPlaces(examples[:sequences])
	// A sequence without the motif has no features, and scores 0.
	task := Task[[]uint8]{dimension: bias + 1, labels: 2, values: places}
	task.features = func(dst []float64, x []uint8, y, h int) {
		dst[bias] = float64(y)
		for j, letter := range x[h : h+y*motifLength] {
			dst[j*letters+int(letter)] = 1
		}
	}
	task.score = func(w []float64, x []uint8, y, h int) float64 {
		sum := float64(y) * w[bias]
		for j, letter := range x[h : h+y*motifLength] {
			sum += w[j*letters+int(letter)]
		}
		return sum
	}
	return Study[[]uint8]{task, examples[:sequences], examples[sequences:]}
}

// guessPlaces centres each window on the best match to the word that is commonest
// where there is a motif. From random places the fit would stop at w = 0.
func guessPlaces(examples []latentsvm.Example[[]uint8, int, int]) {
	const wordLength, margin = 4, (motifLength - 4) / 2
	counts := map[[wordLength]uint8]int{}
	var commonest [wordLength]uint8
	for _, e := range examples {
		for at := range sequenceLength - wordLength + 1 {
			word := [wordLength]uint8(e.Input[at:])
			if counts[word] += e.Label; counts[word] > counts[commonest] {
				commonest = word
			}
		}
	}
	for i, e := range examples {
		matches := make([]float64, sequenceLength-motifLength+1)
		for at := range matches {
			for j, letter := range commonest {
				if e.Input[at+margin+j] == letter {
					matches[at]++
				}
			}
		}
		examples[i].Hidden = floats.MaxIdx(matches)
	}
}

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
