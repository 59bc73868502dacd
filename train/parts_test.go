package train

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/cpu"
	"github.com/go-spl/spl/online"
)

// readings fits one number to rows of readings, each of which is weighed apart.
func readings(rows [][]float32, width int) Problem {
	problem := Problem{
		Samples: len(rows),
		Batch: func(dst nn.Tensors, ids []int, _ *rand.Rand) error {
			y := dst.Resize("y", len(ids), width)
			for i, id := range ids {
				copy(y[i*width:][:width], append(rows[id], 1e3, 1e3, 1e3))
			}
			return nil
		},
		Build: func(b *nn.Builder, batch nn.Tensors) (Losses, error) {
			shape := batch["y"].Shape
			return Losses{Train: b.SmoothL1(b.Broadcast(b.Param("level", nn.NewTensor(1, 1)), shape...), b.Input("y", shape...), 100)}, nil
		},
	}
	for _, row := range rows {
		problem.Parts = append(problem.Parts, len(row))
	}
	return problem
}

func TestPartsAreWeighedThoughSamplesAreDrawn(t *testing.T) {
	rows := [][]float32{{4, 40, 6}, {}, {5}, {30, 5}, {3, 7}}
	settings := Settings{Steps: 600, Batch: 2, Rate: 1, FinalPass: true, Table: online.Settings{Pace: mm.Cutoff{Loss: 1}, WarmUp: 200}}
	result, learned := mustRun(t, readings(rows, 3), settings)
	require.Equal(t, []float64{1, 0, 1, 1, 0, 1, 1, 1}, result.Weights)
	require.InDelta(t, 5, learned.Params["level"].Data[0], 0.1)

	_, err := Run(t.Context(), cpu.New(), readings(rows, 2), settings)
	require.ErrorContains(t, err, "sample 0 has 3 parts, but the model gives it 2 losses")
}
