package sampler

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// recomputing is the baseline: the same formula, over every example in each batch.
type recomputing struct{ *envelope }

func (r recomputing) draw(batch []int, random *rand.Rand) { r.drawFromAll(batch, random) }

// BenchmarkBatch times a whole run of 10,000 batches from 10⁶ images and 80
// classes, set-up included, beside 20 batches of the baseline without set-up.
func BenchmarkBatch(b *testing.B) {
	const images, classes, steps, baselineSteps = 1_000_000, 80, 10000, 20
	data := randomToy(images, classes, 1)
	unbalanced := data.examples()
	// With balanced classes, which one is neglected changes all through the run.
	var balanced Examples
	for i, difficulty := range data.difficulty {
		balanced.Add(difficulty, i%classes)
	}
	for _, c := range []struct {
		name     string
		examples *Examples
		settings Settings
	}{
		{"diverse", unbalanced, Settings{}},
		{"diverse-batch-256", unbalanced, Settings{Batch: 256}},
		{"diverse-ranks", unbalanced, Settings{Scaling: Rank}},
		{"diverse-k-2.5", unbalanced, Settings{K: 2.5}},
		{"diverse-balanced", &balanced, Settings{}},
		{"balanced", unbalanced, Settings{Kind: Balanced}},
		{"curriculum", unbalanced, Settings{Kind: Curriculum}},
		{"inverse", unbalanced, Settings{Kind: Inverse}},
	} {
		b.Run(c.name, func(b *testing.B) {
			var ours, baseline time.Duration
			var batch []int
			for b.Loop() {
				start := time.Now()
				s, err := New(c.examples, c.settings)
				require.NoError(b, err)
				for range steps {
					batch = s.Next(batch[:0])
				}
				ours += time.Since(start) / steps

				s.rule, start = recomputing{s.rule.(*envelope)}, time.Now()
				for range baselineSteps {
					batch = s.Next(batch[:0])
				}
				baseline += time.Since(start) / baselineSteps
			}
			b.ReportMetric(ours.Seconds()*1e6/float64(b.N), "µs/batch")
			b.ReportMetric(baseline.Seconds()*1e6/float64(b.N), "baseline-µs/batch")
			b.ReportMetric(float64(baseline)/float64(ours), "times-faster")
		})
	}
}
