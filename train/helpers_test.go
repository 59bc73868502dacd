package train

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/cpu"
	"github.com/go-spl/spl/sampler"
)

// lineWithTerms is line, with its two losses as terms.
func lineWithTerms() Problem {
	problem := line()
	build := problem.Build
	problem.Build = func(b *nn.Builder, batch nn.Tensors) (Losses, error) {
		losses, err := build(b, batch)
		return losses.WithTerms(map[string]*gorgonia.Node{"entropy": losses.Train, "hinge": losses.Table}), err
	}
	return problem
}

// newSampler draws from examples whose difficulty is their id.
func newSampler(t testing.TB, samples, classes int, settings sampler.Settings) *sampler.Sampler {
	t.Helper()
	var examples sampler.Examples
	for id := range samples {
		examples.Add(float64(id), id%classes, id*id%classes)
	}
	s, err := sampler.New(&examples, settings)
	require.NoError(t, err)
	return s
}

// mustRun returns a run's result, and what it learned.
func mustRun(t *testing.T, problem Problem, settings Settings) (*Result, nn.State) {
	t.Helper()
	engine := cpu.New()
	result, err := Run(t.Context(), engine, problem, settings)
	require.NoError(t, err)
	learned, err := engine.State()
	require.NoError(t, err)
	return result, learned
}

// beforeBatch returns the problem with a call before each batch is loaded.
func beforeBatch(problem Problem, call func(dst nn.Tensors, ids []int) error) Problem {
	batch := problem.Batch
	problem.Batch = func(dst nn.Tensors, ids []int, rng *rand.Rand) error {
		if err := call(dst, ids); err != nil {
			return err
		}
		return batch(dst, ids, rng)
	}
	return problem
}
