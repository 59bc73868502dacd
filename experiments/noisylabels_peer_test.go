//go:build peer

package experiments

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset/noisy"
)

// Flags that came back in the wrong order, or from the wrong fold, would be no better than chance.
func TestCleanlabFindsFlippedDigits(t *testing.T) {
	report, err := Run(t.Context(), "noisy-labels", Settings{Seed: 1, Repeats: 1, Cases: []string{"40-flipped"}, Methods: []string{"cleanlab"}})
	require.NoError(t, err)
	require.Greater(t, report.Metrics["40_flipped_cleanlab_f1"], 0.8)
	require.Greater(t, report.Metrics["40_flipped_cleanlab_accuracy"], 0.85)
}

func TestCleanlabFindsFlippedDigitsFromFeatures(t *testing.T) {
	clean := noisy.Digits(600, rand.New(rand.NewPCG(1, 0)))
	images, features := noisy.Flip(clean, 0.2, rand.New(rand.NewPCG(1, 1))), make([][]float32, clean.Len())
	for row := range features {
		for _, pixel := range clean.Image(row) {
			features[row] = append(features[row], float32(pixel))
		}
	}
	weights, err := askCleanlab(t.Context(), featuresScript, images.Labels, features, 1)
	require.NoError(t, err)
	require.Greater(t, countFlagged(weights, images.Labels, clean.Labels).F1(), 0.6)
}
