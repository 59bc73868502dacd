//go:build gpu

package xla_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset/scenes"
	"github.com/go-spl/spl/metrics"
	"github.com/go-spl/spl/models/rcnn"
	"github.com/go-spl/spl/models/resnet"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/cpu"
	"github.com/go-spl/spl/nn/xla"
	"github.com/go-spl/spl/train"
)

func TestMissingGPUIsNamed(t *testing.T) {
	_, err := xla.New(xla.Settings{Device: 99})
	require.ErrorContains(t, err, "there is no GPU 99")
}

func TestDeterministicRunsRepeatExactly(t *testing.T) {
	step, batch := detectorStep(t, true)
	run := func() history {
		return follow(t, newEngine(t, xla.Settings{Deterministic: true}), step, 0.05, batch, batch, batch, batch, batch)
	}
	require.Equal(t, run(), run())
}

// The backward pass needs 400 activations of 1 GiB each.
func TestRunningOutOfMemoryIsAnError(t *testing.T) {
	const samples, width = 1 << 20, 256
	b := newBuilder()
	x := b.Broadcast(b.Input("x", 1, width), samples, width)
	weight, bias := b.Param("w", normal(1, width, width)), b.Param("b", normal(2, width))
	for range 400 {
		x = b.Affine(x, weight, bias)
	}
	step, err := b.TrainingStep(b.Sum(b.Sum(x, 0), 0), nn.SGD{}, nil)
	require.NoError(t, err)
	engine := newEngine(t, exact)
	program, err := engine.Compile(step)
	if err == nil {
		_, err = program.Run(nn.Tensors{"x": normal(3, 1, width)}, 0.1)
	}
	require.ErrorIs(t, err, xla.ErrOutOfMemory)
	t.Log(err)

	matchCPU(t, newEngine(t, exact), smallStep(t, nn.SGD{}), 1e-4, smallBatch(1)) // the GPU still works
}

func TestDetectorTrainsToTheCPUsAP(t *testing.T) {
	split, val, err := scenes.Generate(scenes.Settings{Seed: 1, Val: 200})
	require.NoError(t, err)
	model, err := rcnn.New(resnet.Tiny, split.Set, true)
	require.NoError(t, err)
	settings := train.Settings{Steps: 800, Batch: 4, Prefetch: 4, Optimizer: nn.AdamW{WeightDecay: 0.01}, Rate: 0.002, RateWarmUp: 100, ClipNorm: 10, Seed: 1}
	scores := func(engine nn.Engine) (ap50 []float64) {
		_, err := train.Run(t.Context(), engine, detectorProblem(model, split.Set), selfPaced(t, settings, split.Set, split.Difficulty))
		require.NoError(t, err)
		detections, err := model.Predictor(engine).Detect(t.Context(), val.Set)
		require.NoError(t, err)
		for _, masks := range []bool{false, true} {
			result, err := metrics.Evaluate(t.Context(), val.Set, detections, metrics.Settings{Masks: masks})
			require.NoError(t, err)
			ap50 = append(ap50, result.AP50)
		}
		return ap50
	}
	got, want := scores(newEngine(t, xla.Settings{})), scores(cpu.New())
	t.Logf("AP50 of boxes and of masks: %.3f on the GPU, %.3f on the CPU", got, want)
	require.Greater(t, want[0], 0.5, "the run is too short to tell")
	require.InDeltaSlice(t, want, got, 0.05)
}
