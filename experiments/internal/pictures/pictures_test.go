package pictures

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset/noisy"
)

func TestFeaturesOfABrightRightHalf(t *testing.T) {
	row := slices.Concat(make([]float64, 8), slices.Repeat([]float64{1}, 8))
	p := Picture{16, slices.Repeat(row, 16)}
	assert.Equal(t, slices.Repeat([]float64{0, 0, 0, 0, 1, 1, 1, 1}, 8), Shades(p))
	assert.Equal(t, slices.Concat(slices.Repeat([]float64{0.5}, 16), row), Profiles(p))
	// Four of the 16 pixels of the second row's second cell lie beside the upright edge.
	assert.Equal(t, []float64{0, 0, 0, 0, 0.5, 0.5, 0, 0.5}, Edges(p)[16:24])
}

func TestMosaicHasTheCommonClassOnlyIfAsked(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	stock, err := NewStock(noisy.Digits(1600, rng))
	require.NoError(t, err)
	for k := range 20 {
		assert.Equal(t, k%2 == 0, slices.Contains(stock.Mosaic(k/2, k%2 == 0, rng).Common, true))
	}
	_, err = NewStock(noisy.Digits(50, rng))
	assert.ErrorContains(t, err, "at least 100")
}
