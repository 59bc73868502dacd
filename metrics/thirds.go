package metrics

import (
	"context"
	"fmt"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/internal/order"
)

// Thirds is a detector's score on three equal parts of a set, as in Table 1 of
// Soviany's "Curriculum Learning with Diversity for Supervised Computer Vision Tasks".
type Thirds struct{ Easy, Medium, Hard Third }

// Third is the score on some of the images, as if the set had no others. Its
// mean is over its own Classes. If it has none, its AP is undefined and left at 0.
type Third struct {
	Result

	// Examples are indices into Set.Examples, the easiest first.
	Examples []int

	// Easiest and Hardest are the least and the greatest difficulty among them.
	Easiest, Hardest float64
}

// ByDifficulty sorts the images by difficulty, given for each example with
// higher meaning harder, and evaluates each third. Images of equal difficulty
// keep the set's order, and the easier thirds take any left over.
func ByDifficulty(ctx context.Context, set *dataset.Set, detections []dataset.Detection, difficulty []float64, settings Settings) (*Thirds, error) {
	e, err := newEvaluation(set, detections, settings)
	if err != nil {
		return nil, err
	}
	order, err := easiestFirst(set, difficulty)
	if err != nil {
		return nil, err
	}
	thirds := &Thirds{}
	for i, third := range []*Third{&thirds.Easy, &thirds.Medium, &thirds.Hard} {
		remaining := 3 - i
		n := (len(order) + remaining - 1) / remaining
		images := order[:n:n]
		result, err := e.score(ctx, images)
		if err != nil {
			return nil, err
		}
		*third, order = Third{*result, images, difficulty[images[0]], difficulty[images[n-1]]}, order[n:]
	}
	return thirds, nil
}

func easiestFirst(set *dataset.Set, difficulty []float64) ([]int, error) {
	switch {
	case len(difficulty) != set.Len():
		return nil, fmt.Errorf("there are %d difficulty scores for %d images", len(difficulty), set.Len())
	case set.Len() < 3:
		return nil, fmt.Errorf("%s has too few images to be cut in three: %d", nameOf(set), set.Len())
	}
	for i, score := range difficulty {
		if !finite(score) {
			return nil, fmt.Errorf("the difficulty of image %s is %g, not a finite number", set.Examples[i].ID, score)
		}
	}
	return order.Ascending(difficulty), nil
}
