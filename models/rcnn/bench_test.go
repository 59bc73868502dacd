package rcnn_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset/scenes"
	"github.com/go-spl/spl/models/rcnn"
	"github.com/go-spl/spl/models/resnet"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/cpu"
	"github.com/go-spl/spl/online"
	"github.com/go-spl/spl/train"
)

// BenchmarkBoxWeights gives the time of an epoch with weights for boxes, its v-step included,
// over that of one without. The two take turns, and the ratio is the median of the pairs.
func BenchmarkBoxWeights(b *testing.B) {
	for _, s := range []scenes.Settings{{Size: 96, MaxObjects: 6}, {Size: 288, MaxObjects: 30}} {
		b.Run(fmt.Sprint(s.Size, "-pixels"), func(b *testing.B) {
			s.Train = 16
			split, _, err := scenes.Generate(s)
			require.NoError(b, err)
			model := &rcnn.Model{Body: resnet.Body{Backbone: resnet.Tiny}, Classes: len(split.Set.Classes), MinSize: s.Size, MaxSize: s.Size}
			batches := model.Batches(split.Set)
			epoch := func(parts train.Parts) (seconds float64) {
				problem := train.Problem{Samples: s.Train, Batch: batches.Inputs, Parts: parts}
				problem.Build = func(b *nn.Builder, batch nn.Tensors) (train.Losses, error) {
					losses := model.Losses(b, batch)
					return train.Losses{Train: losses.Batch.Total}.WithEvidence(losses.Evidence()), nil
				}
				var began time.Time
				settings := train.Settings{Steps: 6, Batch: 4, Optimizer: nn.AdamW{}, Table: online.Settings{WarmUp: 2, Pace: online.Fence{Deviations: 100}}}
				settings.Recorder = func(p train.Progress) error {
					if p.Step == 2 { // by when the step is compiled
						began = time.Now()
					}
					seconds = time.Since(began).Seconds()
					return nil
				}
				_, err := train.Run(b.Context(), cpu.New(), problem, settings)
				require.NoError(b, err)
				return seconds
			}
			var ratios []float64
			for b.Loop() {
				weights, err := rcnn.NewBoxWeights(split.Set, nil)
				require.NoError(b, err)
				ratios = append(ratios, epoch(weights)/epoch(nil))
			}
			slices.Sort(ratios)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ratios[len(ratios)/2], "ratio")
		})
	}
}
