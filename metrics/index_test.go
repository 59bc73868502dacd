package metrics_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/metrics"
)

// tiles returns clusters of four overlapping objects with detections near them: all
// in one image, which is indexed, or each cluster in its own, which is not.
func tiles(clusters, perRow int, together, masks bool) (*dataset.Set, []dataset.Detection) {
	rng, set := rand.New(rand.NewPCG(1, 2)), &dataset.Set{Classes: []dataset.Class{{Name: "a"}}}
	var detections []dataset.Detection
	for k := range clusters {
		if k == 0 || !together {
			set.Examples = append(set.Examples, dataset.Example{ID: fmt.Sprint(k), Number: int64(k), Width: side, Height: side})
		}
		draw := func() (b dataset.Box, mask *dataset.Mask) {
			if b = box(k%perRow*30+rng.IntN(8), k/perRow*30+rng.IntN(8), 10+rng.IntN(9), 10+rng.IntN(9)); masks {
				return dataset.Box{W: 1, H: 1}, filled(b) // a box says nothing of where its mask is
			}
			return b, nil
		}
		image := set.Len() - 1
		for range 4 {
			o, d := dataset.Object{Area: 200, Crowd: rng.IntN(9) == 0}, dataset.Detection{Image: image, Score: rng.Float64()}
			o.Box, o.Mask = draw()
			d.Box, d.Mask = draw()
			set.Examples[image].Objects, detections = append(set.Examples[image].Objects, o), append(detections, d)
		}
	}
	return set, detections
}

func TestACrowdedImageScoresAsItsPartsDo(t *testing.T) {
	for _, protocol := range protocols {
		for _, masks := range []bool{false, true} {
			score := func(together bool) metrics.Precision {
				set, detections := tiles(25, 5, together, masks)
				result, err := metrics.Evaluate(t.Context(), set, detections, metrics.Settings{Protocol: protocol, Masks: masks})
				require.NoError(t, err)
				require.Positive(t, result.AP50)
				return result.Precision
			}
			require.Equal(t, score(false), score(true), protocol)
		}
	}
}

// An impatient context is cancelled once it has been asked so many times.
type impatient struct {
	context.Context //nolint:containedctx // it is one
	asked           int
}

func (c *impatient) Err() error {
	if c.asked++; c.asked > 10 {
		return context.Canceled
	}
	return nil
}

func TestMatchingStopsWithinAClass(t *testing.T) {
	set, detections := tiles(25, 5, true, false)
	for _, protocol := range protocols {
		ctx := &impatient{Context: t.Context()}
		_, err := metrics.Evaluate(ctx, set, detections, metrics.Settings{Protocol: protocol})
		require.ErrorIs(t, err, context.Canceled)
		require.Less(t, ctx.asked, 20)
	}
}

func BenchmarkCrowdedImage(b *testing.B) {
	for _, objects := range []int{2_000, 20_000} {
		set, detections := tiles(objects/4, int(math.Sqrt(float64(objects/4))), true, false)
		b.Run(fmt.Sprint(objects), func(b *testing.B) {
			for b.Loop() {
				_, err := metrics.Evaluate(b.Context(), set, detections, metrics.Settings{Protocol: metrics.VOC})
				require.NoError(b, err)
			}
		})
	}
}
