//go:build peer

package run

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/scenes"
	"github.com/go-spl/spl/models/resnet"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/cpu"
	"github.com/go-spl/spl/nn/safetensors"
	"github.com/go-spl/spl/run/internal/data"
	"github.com/go-spl/spl/run/internal/hub"
)

func askPeer(t *testing.T, args ...string) (answer map[string][]float64) {
	t.Helper()
	command := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("SPL_PYTHON"), "python3"), append([]string{"-B", "testdata/peer.py"}, args...)...)
	command.Stderr = os.Stderr
	out, err := command.Output()
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(out, &answer))
	return answer
}

// scenesAsClasses returns two generated pictures of 64 pixels, each of a class of its own.
func scenesAsClasses(t *testing.T) *dataset.Set {
	generated, _, err := scenes.Generate(scenes.Settings{Train: 2, Val: 1, Size: 64})
	require.NoError(t, err)
	set := &dataset.Set{Classes: []dataset.Class{{Name: "a"}, {Name: "b"}}}
	for i, e := range generated.Set.Examples {
		picture, err := e.Image()
		require.NoError(t, err)
		set.Examples = append(set.Examples, dataset.Example{ID: e.ID, File: filepath.Join(t.TempDir(), "a.png"), Objects: []dataset.Object{{Class: i}}})
		savePNG(t, set.Examples[i].File, picture)
	}
	return set
}

// We download into an empty cache, from which timm must then load without a network.
func TestPretrainedNetworksEqualTimms(t *testing.T) {
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	set := scenesAsClasses(t)
	for _, name := range []string{"timm/resnet18.a1_in1k", "timm/resnet50.a1_in1k"} {
		t.Setenv("HF_HUB_OFFLINE", "0")
		frozen := Settings{Set: set, Pretrained: name, Features: &Features{}, Recipe: Recipe{Freeze: true, Steps: 1, Regularizer: none}}
		_, err := Train(t.Context(), frozen)
		require.NoError(t, err)
		t.Setenv("HF_HUB_OFFLINE", "1")
		want := askPeer(t, "timm", name, set.Examples[0].File)
		require.InDeltaSlice(t, want["features"], frozen.Features.Training[0], 1e-3)

		weights, err := hub.File(t.Context(), name, "model.safetensors", nil)
		require.NoError(t, err)
		tensors, _, err := safetensors.ReadFile(weights)
		require.NoError(t, err)
		m := &resnet.Model{Body: resnet.Body{Backbone: resnet.Backbone(name[5:13])}, Classes: 1000, Height: 64, Width: 64}
		start, err := m.Adapt(tensors)
		require.NoError(t, err)
		images, err := (&data.Split{Set: set}).Gallery(t.Context(), data.Shape{Height: 64, Width: 64, Channels: 3}, data.GalleryBytes)
		require.NoError(t, err)
		batch, b, engine := nn.Tensors{}, nn.NewBuilder(gorgonia.NewGraph(), 0), cpu.New()
		require.NoError(t, errors.Join(m.Inputs(batch, images.Kept, []int{0}, nil), engine.Restore(nn.State{Params: start.Params})))
		step, err := b.Step(map[string]*gorgonia.Node{"logits": m.Logits(b, batch, false)})
		require.NoError(t, err)
		program, err := engine.Compile(step)
		require.NoError(t, err)
		got, err := program.Run(batch, 0)
		require.NoError(t, err)
		require.InDeltaSlice(t, want["logits"], got["logits"].Data, 1e-3)
		t.Logf("%s: the logits differ by at most %.1e", name, slices.Max(differences(want["logits"], got["logits"].Data)))
	}
}

func differences(want []float64, got []float32) (all []float64) {
	for i, x := range want {
		all = append(all, math.Abs(x-float64(got[i])))
	}
	return all
}

func TestPyTorchLoadsWhatARunExports(t *testing.T) {
	set := scenesAsClasses(t)
	boxes, _, err := scenes.Generate(scenes.Settings{Train: 2, Val: 1, Size: 64})
	require.NoError(t, err)
	const pretrained = "timm/resnet18.a1_in1k"
	for name, settings := range map[string]Settings{
		"tiny":     {Set: set, Recipe: Recipe{Model: "resnet", Steps: 3}},
		"frozen":   {Set: set, Pretrained: pretrained, Recipe: Recipe{Freeze: true, Size: 64, Steps: 2, Rate: 0.001}}, // PIL would round enlarged pixels
		"detector": {Set: boxes.Set, Pretrained: pretrained, Recipe: Recipe{Model: "faster-rcnn", Freeze: true, Steps: 1, Batch: 1, MaxSize: 64, Regularizer: none}},
	} {
		settings.Out = t.TempDir()
		_, err := Train(t.Context(), settings)
		require.NoError(t, err)
		predicted, err := Predict(t.Context(), settings.Out, PredictSettings{Files: []string{set.Examples[0].File}, Probabilities: name != "detector"})
		require.NoError(t, err)
		got := slices.Concat(predicted.Probabilities...)
		for i := 0; i < 3 && predicted.Found != nil; i++ {
			got = append(got, predicted.Found.Detections[i].Score)
		}
		require.InDeltaSlice(t, askPeer(t, "load", filepath.Join(settings.Out, modelFile), set.Examples[0].File)["scores"], got, 1e-4, name)
	}
}

func TestTensorBoardReadsTheLog(t *testing.T) {
	settings := small(t)
	result, err := Train(t.Context(), settings)
	require.NoError(t, err)
	var losses, accuracies []float64
	for _, e := range result.Log {
		losses, accuracies = append(losses, float64(e.Step), e.Loss), append(accuracies, float64(e.Step), *e.Accuracy)
	}
	got := askPeer(t, "tensorboard", filepath.Join(settings.Out, eventsFolder))
	require.InDeltaSlice(t, losses, got["train/loss"], 1e-6)
	require.InDeltaSlice(t, accuracies, got["held_out/accuracy"], 1e-6)
}
