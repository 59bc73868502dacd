package features

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/mat"
)

func TestScaleIgnoresAFarRowAndCanBeUndone(t *testing.T) {
	x := mat.NewDense(5, 2, []float64{13, 24, 7, 16, 13, 16, 7, 24, 1e9, 20}) // (10, 20) ± (3, 4)
	z, scaling := Scale(x)
	assert.InDeltaSlice(t, []float64{0.6, 0.8}, z.RawRowView(0), 1e-12)
	intercept, coefficients := scaling.Undo([]float64{1, 2, -3})
	assert.InEpsilonSlice(t, Scores(z, 1, []float64{2, -3}), Scores(x, intercept, coefficients), 1e-12)
}

func TestEqualRowsStayTogether(t *testing.T) {
	for _, v := range []float64{0, 0.1, 1e99} {
		z, _ := Scale(mat.NewDense(3, 1, []float64{v, v, v}))
		assert.InDeltaSlice(t, []float64{0, 0, 0}, z.RawMatrix().Data, 1e-6)
	}
}

func TestCheck(t *testing.T) {
	assert.ErrorContains(t, Check(nil, 0), "no rows")
	assert.ErrorContains(t, Check(&mat.Dense{}, 0), "no rows")
	assert.ErrorContains(t, Check(mat.NewDense(1, 2, nil), 3), "2 columns, where 3")
	assert.ErrorContains(t, Check(mat.NewDense(1, 2, []float64{0, math.NaN()}), 2), "(0, 1) is NaN")
}
