package mislabel

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/mm"
)

func TestWeightValueAndLatentAgree(t *testing.T) {
	var r Regularizer
	for _, lambda := range []float64{0.3, 5, 1000} {
		assert.InDelta(t, 1, r.Weight(0, lambda), 1e-15)
		for _, loss := range []float64{0.1, 2, 9, 1e290} {
			v, latent := r.Weight(loss, lambda), r.Latent(loss, lambda)
			assert.InDelta(t, v*loss+r.Value(v, lambda)-r.Value(1, lambda), latent, 1e-12)
			assert.InDelta(t, v, (r.Latent(loss+1e-5, lambda)-r.Latent(loss-1e-5, lambda))/2e-5, 1e-8)
		}
	}
}

func TestPaceFindsTheShareOfFlips(t *testing.T) {
	// A sure model that is wrong one time in ten: ε = 0.2, so λ = 2·0.8/0.2.
	pace := Pace{Classes: 2}
	progress := mm.Progress{Paces: 1, Lambda: 1, Losses: []float64{0, 1e290}, SampleWeights: []float64{9, 1}}
	lambda, done, err := pace.Next(progress)
	require.NoError(t, err)
	assert.False(t, done)
	assert.InEpsilon(t, 8, lambda, 1e-3)
	assert.InDelta(t, -9*math.Log(0.9)-math.Log(0.1), pace.NegativeLogLikelihood(progress.Losses, progress.SampleWeights, 8), 1e-12)

	progress.Lambda = lambda
	_, done, err = pace.Next(progress)
	require.NoError(t, err)
	assert.True(t, done)
}

func TestPaceSeesNoNoiseInOverlap(t *testing.T) {
	// The model says 0.8, and is right a little more often than that.
	lambda, _, err := Pace{Classes: 2}.Next(mm.Progress{Paces: 1, Losses: []float64{-math.Log(0.8), -math.Log(0.2)}, SampleWeights: []float64{81, 19}})
	require.NoError(t, err)
	assert.Greater(t, lambda, 1e8)
}
