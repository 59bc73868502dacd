package order

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/stat/distuv"
)

func TestDeviationLeavesOutTheValuesAtTheCentre(t *testing.T) {
	assert.Equal(t, 3.0, Deviation([]float64{1, 1, 1, 1, -2, 2, 100}, 1))
	assert.Zero(t, Deviation([]float64{1, 1}, 1))
	assert.Equal(t, math.MaxFloat64, Deviation([]float64{math.MaxFloat64}, -math.MaxFloat64))
	assert.InDelta(t, distuv.UnitNormal.Quantile(0.75), NormalQuartile, 5e-5)
}
