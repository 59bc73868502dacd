//go:build peer

package experiments

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/go-spl/spl/dataset/idx"
	"github.com/go-spl/spl/experiments/internal/pictures"
)

// The benchmarks here choose the settings of SPaR, SP-MIL, ASPL and their baselines.
// Within an experiment every method has as many candidates. The one with the highest
// mean score is used. The mean is over both cases, five seeds that are never reported,
// and both the generated digits and Fashion-MNIST's training images.

func tuningTasks[T any](b *testing.B, draw func(pictureSource, string, uint64) T, cases ...string) (tasks []T) {
	train, _, err := idx.ReadDir("/usr/share/datasets/fashion-mnist")
	require.NoError(b, err)
	fashion, err := pictures.NewStock(train)
	require.NoError(b, err)
	for _, source := range []pictureSource{{}, {fixed: fashion}} {
		for seed := range uint64(5) {
			for _, name := range cases {
				tasks = append(tasks, draw(source, name, 1000+seed))
			}
		}
	}
	return tasks
}

func tryCandidate[T any](b *testing.B, name string, tasks []T, score func(T) (float64, error)) {
	b.Run(name, func(b *testing.B) {
		scores := make([]float64, len(tasks))
		for b.Loop() {
			for i, task := range tasks {
				var err error
				scores[i], err = score(task)
				require.NoError(b, err)
			}
		}
		b.ReportMetric(stat.Mean(scores, nil), "score")
	})
}

func BenchmarkTuneSPaR(b *testing.B) {
	tasks := tuningTasks(b, drawSearches, oneImage, threeImages)
	for method, middle := range map[string]feedback{rocchio: {40, 1, 0}, fixedLabels: {40, 1.5, 0}, sparFree: {20, 12, 0}} {
		for _, positives := range []int{middle.positives / 2, middle.positives, middle.positives * 2} {
			for _, strength := range []float64{middle.strength / 3, middle.strength, middle.strength * 3} {
				for _, blend := range []float64{0.2, 0.35} {
					f := feedback{positives, strength, blend}
					tryCandidate(b, fmt.Sprintf("%s/%d,%.2g,%v", method, positives, strength, blend), tasks, func(searches []search) (float64, error) {
						return f.meanAP(b.Context(), method, searches, 1000)
					})
				}
			}
		}
	}
}

func BenchmarkTuneSPMIL(b *testing.B) {
	tasks := tuningTasks(b, drawMosaicGroups, rightBags, wrongBags)
	for _, method := range []string{miSVM, spmilWhole} {
		for _, c := range []float64{0.5, 1, 2, 3, 6, 12} {
			tryCandidate(b, fmt.Sprint(method, "/", c), tasks, func(groups []mosaicGroup) (float64, error) {
				return tileAP(b.Context(), method, bagSettings(method, c), groups)
			})
		}
	}
}

func BenchmarkTuneASPL(b *testing.B) {
	tasks := tuningTasks(b, func(source pictureSource, oracle string, seed uint64) *labellingTask {
		task, err := drawLabellingTask(source, oracle, seed)
		require.NoError(b, err)
		return task
	}, exactOracle, noisyOracle)
	for _, method := range []string{randomQueries, uncertainQueries, noPseudoLabels, asplWhole} {
		for _, c := range []float64{1.5, 4, 10} {
			tryCandidate(b, fmt.Sprint(method, "/", c), tasks, func(task *labellingTask) (float64, error) {
				curve, err := task.curve(b.Context(), method, querySettings(method, c))
				return stat.Mean(curve.Y, nil), err
			})
		}
	}
}
