//go:build peer || gpu

package xla_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/scenes"
	"github.com/go-spl/spl/models/mlp"
	"github.com/go-spl/spl/models/rcnn"
	"github.com/go-spl/spl/models/resnet"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/cpu"
	"github.com/go-spl/spl/nn/xla"
)

func TestMLPStepsMatchTheCPU(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	images := &dataset.Images{Height: 8, Width: 8, Channels: 1, Classes: 4, Labels: []int{0, 1, 2, 3, 1, 2}, Pixels: make([]uint8, 6*64)}
	for i := range images.Pixels {
		images.Pixels[i] = uint8(rng.IntN(256))
	}
	model, err := mlp.New(images, 32, 16)
	require.NoError(t, err)
	model.Dropout = 0.2
	var batches []nn.Tensors
	for range 5 {
		batch := nn.Tensors{"targets": vector(0, 1, 2, 3, 1, 2), "weights": vector(1, 0, 0.5, 1, 1, 0.2)}
		require.NoError(t, model.Inputs(batch, images, []int{0, 1, 2, 3, 4, 5}, rng))
		batches = append(batches, batch)
	}
	b := newBuilder()
	logits, labels := model.Logits(b, batches[0]), b.Input("targets", 6)
	losses := b.CrossEntropy(logits, labels)
	step, err := b.TrainingStep(b.WeightedMean(losses, b.Input("weights", 6)), nn.SGD{Momentum: 0.9, WeightDecay: 1e-3},
		outputs{"losses": losses, "hinge": b.Hinge(logits, labels)})
	require.NoError(t, err)
	matchCPU(t, newEngine(t, exact), step, 1e-4, batches...)
}

// detectorStep returns a tiny detector's training step, and a batch of scenes for it.
func detectorStep(t testing.TB, masks bool) (nn.Step, nn.Tensors) {
	t.Helper()
	split, _, err := scenes.Generate(scenes.Settings{Seed: 1, Train: 2, Val: 1, Size: 64})
	require.NoError(t, err)
	model, err := rcnn.New(resnet.Tiny, split.Set, masks)
	require.NoError(t, err)
	if !masks { // as from pretrained weights, whose norms are folded into the convolutions
		model.Norm, model.FrozenStages = resnet.FrozenNorm, 2
	}
	batch := nn.Tensors{"weights": vector(1, 0.4)}
	require.NoError(t, model.Batches(split.Set).Inputs(batch, []int{0, 1}, rand.New(rand.NewPCG(1, 1))))
	weights, err := rcnn.NewBoxWeights(split.Set, nil)
	require.NoError(t, err)
	require.NoError(t, weights.Weigh(batch, []int{0, 1}))
	batch["box_weights"].Data[0], batch["class_weights"].Data[0], batch["place_weights"].Data[0] = 0.5, 0.3, 0.2
	copy(batch["places"].Data, []float32{20, 20, 44, 44})

	b := newBuilder()
	losses := model.Losses(b, batch)
	terms := outputs{
		"objectness": losses.Image.Objectness, "proposal box": losses.Image.Proposal,
		"class": losses.Image.Class, "box": losses.Image.Box, "missed": losses.Missed,
	}
	maps.Copy(terms, losses.Evidence())
	if masks {
		terms["mask"] = losses.Image.Mask
	}
	step, err := b.TrainingStep(b.WeightedMean(losses.Batch.Total, b.Input("weights", 2)), nn.SGD{Momentum: 0.9, WeightDecay: 1e-4}, terms)
	require.NoError(t, err)
	step.ClipNorm = 2
	return step, batch
}

// Only the first step of a detector can be held to rounding error. After it, two
// proposals whose scores are within that error may swap, and with them their keys.
func TestFasterRCNNStepMatchesTheCPU(t *testing.T) {
	step, batch := detectorStep(t, false)
	matchCPU(t, newEngine(t, exact), step, 1e-3, batch)
}

func TestMaskRCNNStepMatchesTheCPU(t *testing.T) {
	step, batch := detectorStep(t, true)
	matchCPU(t, newEngine(t, xla.Settings{Float32: true, Deterministic: true}), step, 1e-3, batch)
}

// Rounding to bfloat16 reorders the proposals, so the heads learn from another sample of them.
func TestMixedPrecisionStaysNearFloat32(t *testing.T) {
	step, batch := detectorStep(t, true)
	want, got := follow(t, cpu.New(), step, 0.01, batch), follow(t, newEngine(t, xla.Settings{}), step, 0.01, batch)
	for name, tolerance := range map[string]float64{"objectness": 0.01, "proposal box": 0.02, "class": 0.05, "mask": 0.2} {
		assert.Less(t, distance(want.outputs[0][name].Data, got.outputs[0][name].Data), tolerance, name)
	}
	joined := func(h history) (all []float32) {
		for _, name := range slices.Sorted(maps.Keys(h.Moments)) {
			all = append(all, h.Moments[name].Data...)
		}
		return all
	}
	gap := distance(joined(want), joined(got))
	t.Logf("the gradients differ by %.3f of their length", gap)
	assert.Less(t, gap, 0.5)
	assert.NotEqual(t, want.outputs[0]["objectness"], got.outputs[0]["objectness"], "nothing was rounded")
}

func TestDetectionsMatchTheCPU(t *testing.T) {
	split, _, err := scenes.Generate(scenes.Settings{Seed: 1, Train: 1, Val: 1, Size: 64})
	require.NoError(t, err)
	model, err := rcnn.New(resnet.Tiny, split.Set, true)
	require.NoError(t, err)
	detect := func(engine nn.Engine) []dataset.Detection {
		step, _ := detectorStep(t, true)
		start := nn.Tensors{}
		for _, param := range step.Params {
			start[param.Name()] = nn.Tensor{Shape: param.Shape(), Data: param.Value().Data().([]float32)}
		}
		require.NoError(t, engine.Restore(nn.State{Params: start}))
		predictor := model.Predictor(engine)
		predictor.Limit = 5
		detections, err := predictor.Detect(t.Context(), split.Set)
		require.NoError(t, err)
		require.Len(t, detections, 5)
		return detections
	}
	want, got := detect(cpu.New()), detect(newEngine(t, exact))
	for i, w := range want {
		g := got[i]
		assert.Equal(t, w.Class, g.Class)
		assert.InDelta(t, w.Score, g.Score, 1e-4)
		assert.InDeltaSlice(t, []float64{w.Box.X, w.Box.Y, w.Box.W, w.Box.H}, []float64{g.Box.X, g.Box.Y, g.Box.W, g.Box.H}, 0.01)
		assert.InDelta(t, w.Mask.Area(), w.Mask.Intersection(g.Mask), 2)
	}
}
