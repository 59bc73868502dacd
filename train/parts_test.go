package train

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/cpu"
	"github.com/go-spl/spl/online"
)

// readings are parts that leave out whatever was far from the level at its last visit.
type readings struct {
	rows            [][]float32
	Losses, Weights [5][2]float32
}

func (r *readings) Weigh(batch nn.Tensors, ids []int) error {
	weights := batch.Resize("v", len(ids), 2)
	for i, id := range ids {
		copy(weights[2*i:], r.Weights[id][:])
	}
	return nil
}

func (r *readings) Record(_, evidence nn.Tensors, ids []int) error {
	for i, id := range ids {
		copy(r.Losses[id][:], evidence["losses"].Data[2*i:])
	}
	return nil
}

func (r *readings) VStep() error {
	for id, losses := range r.Losses {
		for j, loss := range losses {
			if r.Weights[id][j] = 1; loss > 1 {
				r.Weights[id][j] = 0
			}
		}
	}
	return nil
}

func (r *readings) State() ([]byte, error)     { return json.Marshal(r) }
func (r *readings) Restore(state []byte) error { return json.Unmarshal(state, r) }

// levelOfReadings fits one number to pairs of readings.
func levelOfReadings() (Problem, *readings) {
	r := &readings{rows: [][]float32{{4, 40}, {6, 5}, {5, 5}, {30, 5}, {3, 7}}}
	_ = r.VStep()
	return Problem{
		Samples: len(r.rows), Parts: r,
		Batch: func(dst nn.Tensors, ids []int, _ *rand.Rand) error {
			y := dst.Resize("y", len(ids), 2)
			for i, id := range ids {
				copy(y[2*i:], r.rows[id])
			}
			return nil
		},
		Build: func(b *nn.Builder, batch nn.Tensors) (Losses, error) {
			shape := batch["v"].Shape
			losses := b.SmoothL1(b.Broadcast(b.Param("level", nn.NewTensor(1, 1)), shape...), b.Input("y", shape...), 100)
			return Losses{Train: b.Sum(b.Multiply(losses, b.Input("v", shape...)), 1)}.WithEvidence(map[string]*gorgonia.Node{"losses": losses}), nil
		},
	}, r
}

func TestPartsAreWeighedThoughSamplesAreDrawn(t *testing.T) {
	var states []*State
	settings := Settings{Steps: 600, Batch: 2, Rate: 0.5, Prefetch: 3, Table: online.Settings{Pace: mm.Cutoff{Loss: 100}, WarmUp: 200}}
	settings.CheckpointEvery, settings.Checkpoint = 251, func(s *State) error { states = append(states, s); return nil }
	problem, parts := levelOfReadings()
	_, want := mustRun(t, problem, settings)
	require.Equal(t, [5][2]float32{{1, 0}, {1, 1}, {1, 1}, {0, 1}, {1, 1}}, parts.Weights)
	require.InDelta(t, 5, want.Params["level"].Data[0], 0.1)

	problem, _ = levelOfReadings()
	settings.Resume = states[0]
	_, got := mustRun(t, problem, settings)
	require.Equal(t, want, got)
	problem.Parts = nil
	_, err := Run(t.Context(), cpu.New(), problem, settings)
	require.ErrorContains(t, err, "only one of the problem and the state has weights for parts")

	problem, _ = levelOfReadings()
	settings.Resume, settings.Plain = nil, true
	_, got = mustRun(t, problem, settings)
	require.InDelta(t, 11, got.Params["level"].Data[0], 0.5)
}
