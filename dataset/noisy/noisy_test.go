package noisy

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
)

func TestNoiseHasItsShare(t *testing.T) {
	const n = 30000
	rng := rand.New(rand.NewPCG(1, 1))
	clean := &dataset.Images{Classes: 3, Labels: make([]int, n)}
	for i := range n {
		clean.Labels[i] = i % 3
	}
	for images, want := range map[*dataset.Images][]float64{
		Flip(clean, 0.4, rng):                       {0.6, 0.2, 0.2, 0.2, 0.6, 0.2, 0.2, 0.2, 0.6},
		Confuse(clean, 0.4, map[int]int{1: 2}, rng): {1, 0, 0, 0, 0.6, 0.4, 0, 0, 1},
	} {
		transitions := make([]float64, 9)
		for i, label := range images.Labels {
			transitions[3*clean.Labels[i]+label] += 3.0 / n
		}
		require.InDeltaSlice(t, want, transitions, 0.02)
	}
}
