package experiments

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/go-spl/spl/dataset/idx"
	"github.com/go-spl/spl/dataset/noisy"
	"github.com/go-spl/spl/experiments/internal/pictures"
	"github.com/go-spl/spl/internal/order"
)

// A pictureSource gives each seed the labelled images to make its task from.
type pictureSource struct {
	name  string
	fixed *pictures.Stock // nil for generated digits
}

// newPictureSource reads a folder of IDX files, or generates digits if there is
// none. It takes the folder's test images, as the settings were chosen on others.
func newPictureSource(data string) (pictureSource, error) {
	if data == "" {
		return pictureSource{name: "generated digits"}, nil
	}
	train, test, err := idx.ReadDir(data)
	if err != nil {
		return pictureSource{}, err
	}
	stock, err := pictures.NewStock(cmp.Or(test, train))
	if err != nil {
		return pictureSource{}, fmt.Errorf("%s: %w", data, err)
	}
	return pictureSource{"images of " + data, stock}, nil
}

// onPictures gives an experiment the pictures that its settings name.
func onPictures(run func(context.Context, Settings, pictureSource) (*Report, error)) func(context.Context, Settings) (*Report, error) {
	return func(ctx context.Context, settings Settings) (*Report, error) {
		source, err := newPictureSource(settings.Data)
		if err != nil {
			return nil, err
		}
		return run(ctx, settings, source)
	}
}

// open returns a seed's images, and the generator for the rest of its task.
func (s pictureSource) open(seed uint64) (*pictures.Stock, *rand.Rand, error) {
	rng := rand.New(rand.NewPCG(seed, 0))
	if s.fixed != nil {
		return s.fixed, rng, nil
	}
	stock, err := pictures.NewStock(noisy.Digits(2000, rng))
	return stock, rng, err
}

// rankingAP is the mean of the precisions at the relevant items, or 0 if there is none.
func rankingAP(scores []float64, relevant []bool) float64 {
	var hits, sum float64
	for place, i := range order.Descending(scores) {
		if relevant[i] {
			hits++
			sum += hits / float64(place+1)
		}
	}
	return sum / max(hits, 1)
}
