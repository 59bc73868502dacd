package train

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/cpu"
)

// precompiler is the CPU engine, which counts what it is asked to precompile.
type precompiler struct {
	nn.Engine
	steps int
}

func (p *precompiler) Precompile(step nn.Step) (nn.Program, error) {
	p.steps++
	return p.Compile(step)
}

func TestEveryProgramIsAskedForByTheFirstStep(t *testing.T) {
	problem, width := line(), func(ids []int) int { return 1 + slices.Max(ids)%3 }
	batch := problem.Batch
	problem.Batch = func(dst nn.Tensors, ids []int, rng *rand.Rand) error {
		dst.Resize("padding", width(ids))
		return batch(dst, ids, rng)
	}
	settings := Settings{Steps: 30, Batch: 7, FinalPass: true, Plain: true}
	want, _ := mustRun(t, problem, settings)

	late := func() (programs int) {
		engine := &precompiler{Engine: cpu.New()}
		settings.Recorder = func(p Progress) error {
			if p.Step == 1 {
				programs = -engine.steps
			}
			return nil
		}
		got, err := Run(t.Context(), engine, problem, settings)
		require.NoError(t, err)
		require.Equal(t, want, got)
		require.Equal(t, 6, engine.steps)
		return programs + engine.steps
	}
	require.Positive(t, late())
	problem.Shape = func(ids []int) string { return fmt.Sprint(width(ids)) }
	require.Zero(t, late())
}
