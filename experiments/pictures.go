package experiments

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/go-spl/spl/dataset/idx"
	"github.com/go-spl/spl/experiments/internal/pictures"
	"github.com/go-spl/spl/internal/order"
)

// A pictureSource gives each seed the labelled images to make its task from.
type pictureSource struct {
	name  string
	fixed *pictures.Stock // nil for generated digits
}

// onPictures gives an experiment the IDX files in the settings' folder, or generated
// digits if there is none. It takes the test images, as the settings were chosen on others.
func onPictures(run func(context.Context, Settings, pictureSource) (*Report, error)) func(context.Context, Settings) (*Report, error) {
	return func(ctx context.Context, settings Settings) (*Report, error) {
		if settings.Data == "" {
			return run(ctx, settings, pictureSource{name: "generated digits"})
		}
		train, test, err := idx.ReadDir(settings.Data)
		if err != nil {
			return nil, err
		}
		stock, err := pictures.NewStock(cmp.Or(test, train))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", settings.Data, err)
		}
		return run(ctx, settings, pictureSource{"images of " + settings.Data, stock})
	}
}

// open returns a seed's images, and the generator for the rest of its task.
func (s pictureSource) open(seed uint64) (*pictures.Stock, *rand.Rand) {
	rng := rand.New(rand.NewPCG(seed, 0))
	if s.fixed != nil {
		return s.fixed, rng
	}
	return pictures.Digits(rng), rng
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
