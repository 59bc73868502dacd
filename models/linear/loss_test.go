package linear

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
)

func TestEachSpecGetsItsStep(t *testing.T) {
	signs := mat.NewDense(2, 1, []float64{-1, 1})
	for name, c := range map[string]struct {
		x       *mat.Dense
		y, want []float64
		spec    Spec
	}{
		"mean":           {nil, []float64{1, 2, 9}, []float64{4}, Spec{}},
		"median":         {nil, []float64{1, 2, 9}, []float64{2}, Spec{Loss: Absolute}},
		"soft threshold": {signs, []float64{-3, 3}, []float64{0, 2}, Spec{Lasso: 4}},
		"elastic net":    {signs, []float64{-3, 3}, []float64{0, 1}, Spec{Lasso: 4, Ridge: 2}},
		"log odds":       {nil, []float64{0, 1, 1}, []float64{math.Ln2}, Spec{Loss: Logistic}},
		"margin":         {signs, []float64{0, 1}, []float64{0, 0.5}, Spec{Loss: Hinge, Ridge: 2}},
	} {
		model, err := New(c.x, c.y, c.spec)
		require.NoError(t, err, name)
		require.NoError(t, model.Fit(t.Context(), []float64{1, 1, 1}[:len(c.y)]), name)
		assert.InDeltaSlice(t, c.want, model.Parameters(), 1e-6, name)
	}
}
