package run_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/dataset/noisy"
	"github.com/go-spl/spl/models/mlp"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/cpu"
	"github.com/go-spl/spl/online"
	"github.com/go-spl/spl/run"
	"github.com/go-spl/spl/sampler"
)

// The loop is the caller's own, but for its batches' order, which is the command's.
func TestOwnLoopGetsTheCommandsWeights(t *testing.T) {
	const samples, batch, steps, rate = 600, 50, 240, 0.03
	rng := rand.New(rand.NewPCG(1, 1))
	images := noisy.Flip(noisy.Digits(samples, rng), 0.3, rng)
	want, err := run.Train(t.Context(), run.Settings{
		Images: images, Recipe: run.Recipe{Hidden: []int{16}, Dropout: new(0.0), Steps: steps, Batch: batch, Rate: rate, Decay: "constant", Sampler: "uniform"},
	})
	require.NoError(t, err)
	require.Greater(t, want.Flagged, samples/10)

	var examples sampler.Examples
	for _, label := range images.Labels {
		examples.Add(0, label)
	}
	draws, err := sampler.New(&examples, sampler.Settings{Kind: sampler.Uniform, Batch: batch, Steps: steps})
	require.NoError(t, err)
	table, err := online.NewTable(samples, online.Classifier(images.Classes, online.Plan{Samples: samples, Batch: batch, Steps: steps}))
	require.NoError(t, err)
	network, err := mlp.New(images, 16)
	require.NoError(t, err)

	var program nn.Program
	for range steps {
		ids, inputs, labels := draws.Next(nil), nn.Tensors{}, make([]int, batch)
		require.NoError(t, network.Inputs(inputs, images, ids, nil))
		for i, id := range ids {
			labels[i] = images.Labels[id]
			inputs.Resize("y", batch)[i] = float32(labels[i])
		}
		if program == nil {
			b := nn.NewBuilder(gorgonia.NewGraph(), 0)
			logits := network.Logits(b, inputs)
			loss := b.WeightedMean(b.CrossEntropy(logits, b.Input("y", batch)), b.Input("v", batch))
			step, err := b.TrainingStep(loss, nn.SGD{Momentum: 0.9}, map[string]*gorgonia.Node{"logits": logits})
			require.NoError(t, err)
			program, err = cpu.New().Compile(step)
			require.NoError(t, err)
		}
		require.NoError(t, table.Weights(inputs.Resize("v", batch), ids))
		outputs, err := program.Run(inputs, rate)
		require.NoError(t, err)
		require.NoError(t, table.ReportLogits(ids, outputs["logits"].Data, labels))
	}
	require.NoError(t, table.Finish())
	require.Equal(t, want.Weights, table.State().Weights)
}
