package run

import (
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/dataset/noisy"
	"github.com/go-spl/spl/dataset/scenes"
	"github.com/go-spl/spl/models/resnet"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/safetensors"
)

// repository returns a folder laid out as timm's are, with a tiny ResNet that has seen the data.
func repository(t *testing.T, data, config string) string {
	t.Helper()
	out := t.TempDir()
	_, err := Train(t.Context(), Settings{Data: data, Out: out, Recipe: Recipe{Model: "resnet", Steps: 2, Regularizer: none}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(out, "config.json"), []byte(config), 0o600))
	return out
}

func TestAFrozenBackboneStaysAndItsExportIsAnOrdinaryResNet(t *testing.T) {
	data := shadeFolders(t)
	settings := Settings{
		Data: data, Out: t.TempDir(), Resume: true, Features: &Features{}, Recipe: Recipe{Freeze: true, Steps: 30},
		Pretrained: repository(t, data, `{"pretrained_cfg": {"mean": [0.5, 0.5, 0.5], "std": [0.5, 0.25, 1]}}`),
	}
	result, err := Train(t.Context(), settings)
	require.NoError(t, err)
	require.Equal(t, 1.0, *result.Accuracy)
	require.Equal(t, []int{6, 2, 128}, []int{len(settings.Features.Training), len(settings.Features.HeldOut), len(settings.Features.HeldOut[0])})

	before, _, err := safetensors.ReadFile(filepath.Join(settings.Pretrained, modelFile))
	require.NoError(t, err)
	after, metadata, err := safetensors.ReadFile(filepath.Join(settings.Out, modelFile))
	require.NoError(t, err)
	for name, tensor := range before {
		require.Equal(t, !strings.HasPrefix(name, "fc."), slices.Equal(tensor.Data, after[name].Data), name)
	}
	require.Equal(t, map[string]string{
		"format": "pt", "model": "resnet", "backbone": "tiny", "classes": `["=light","dark"]`,
		"height": "16", "width": "15", "mean": "[0.5,0.5,0.5]", "std": "[0.5,0.25,1]",
	}, metadata)

	// An ordinary run from the export, which learns next to nothing, predicts the same.
	plain := Settings{Data: data, Out: t.TempDir(), Pretrained: filepath.Join(settings.Out, modelFile), Recipe: Recipe{Steps: 1, Rate: 1e-30, Regularizer: none}}
	again, err := Train(t.Context(), plain)
	require.NoError(t, err)
	require.InDelta(t, *result.HeldOutLoss, *again.HeldOutLoss, 1e-4)
	predicted, err := Predict(t.Context(), settings.Out, PredictSettings{Data: data})
	require.NoError(t, err)
	require.InDelta(t, *result.HeldOutLoss, -math.Log(predicted.Rows[0].Probability*predicted.Rows[1].Probability)/2, 1e-4)

	want := files(t, settings.Out)
	settings.Out, settings.Preparing = t.TempDir(), func(what string, _, _ int) { require.NotEqual(t, "computing features", what) }
	interrupt(t, settings, 20)
	settings.Features, settings.Preparing = nil, nil
	_, err = Train(t.Context(), settings)
	require.NoError(t, err)
	require.True(t, maps.Equal(want, files(t, settings.Out)))
}

func TestAProbeWeighsTheFirstHalfOfFineTuning(t *testing.T) {
	first := Settings{Images: digits(600, 1), Out: t.TempDir(), Recipe: Recipe{Model: "resnet", Steps: 200, NoAugment: true, Regularizer: none}}
	_, err := Train(t.Context(), first)
	require.NoError(t, err)
	clean := digits(400, 2)
	settings := Settings{Images: noisy.Flip(clean, 0.3, rand.New(rand.NewPCG(3, 0))), Pretrained: filepath.Join(first.Out, modelFile), Folds: 1, Recipe: Recipe{Freeze: true}}
	frozen, err := Train(t.Context(), settings)
	require.NoError(t, err)

	settings.Recipe, settings.Out, settings.Resume = Recipe{Steps: 100, NoAugment: true}, t.TempDir(), true
	tuned, err := Train(t.Context(), settings)
	require.NoError(t, err)
	for _, entry := range tuned.Log[2:10] { // steps 15 to 50
		require.InDelta(t, 1-float64(frozen.Flagged)/400, entry.Admitted, 1e-9)
	}
	require.NotEqual(t, frozen.Weights, tuned.Weights)
	require.Greater(t, f1(tuned.Weights, settings.Images.Labels, clean.Labels), 0.85)

	want := files(t, settings.Out)
	settings.Out = t.TempDir()
	interrupt(t, settings, 20)
	interrupt(t, settings, 51) // after which the probe is not trained again
	settings.Preparing = func(what string, _, _ int) { require.NotEqual(t, "computing features", what) }
	_, err = Train(t.Context(), settings)
	require.NoError(t, err)
	require.True(t, maps.Equal(want, files(t, settings.Out)))

	settings.Recipe, settings.Out = Recipe{Steps: 1, Regularizer: none}, t.TempDir()
	plain, err := Train(t.Context(), settings)
	require.NoError(t, err)
	require.Contains(t, strings.Join(plain.Notes, "\n"), "fine-tuned soon memorizes")
}

func TestTheModelsOwnNormalizationIsUsed(t *testing.T) {
	data := shadeFolders(t)
	features := func(config string) []float32 {
		settings := Settings{Data: data, Pretrained: repository(t, data, config), Features: &Features{}, Recipe: Recipe{Freeze: true, Steps: 1}}
		_, err := Train(t.Context(), settings)
		require.NoError(t, err)
		return settings.Features.Training[0]
	}
	usual := features(`{}`)
	require.Equal(t, usual, features(`{"pretrained_cfg": {"mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}}`))
	require.NotEqual(t, usual, features(`{"pretrained_cfg": {"mean": [0, 0, 0], "std": [1, 1, 1]}}`))
}

func TestPretrainedWeightsThatCannotBeUsedAreNamed(t *testing.T) {
	t.Setenv("HF_HUB_OFFLINE", "1")
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	data, frozen := shadeFolders(t), Recipe{Freeze: true}
	for want, settings := range map[string]Settings{
		"run once with a network":         {Pretrained: "timm/resnet18.a1_in1k"},
		"weights/absent.safetensors":      {Pretrained: "weights/absent.safetensors"},
		"the normalization of":            {Pretrained: repository(t, data, `{"pretrained_cfg": 3}`)},
		"each must be positive":           {Pretrained: repository(t, data, `{"pretrained_cfg": {"mean": [0.5], "std": [0.5]}}`)},
		"freeze needs pretrained weights": {Recipe: Recipe{Model: "resnet", Freeze: true}},
		"freeze is for the models":        {Recipe: Recipe{Model: "mlp", Freeze: true}},
		"features for 1 training":         {Pretrained: repository(t, data, `{}`), Recipe: frozen, Features: &Features{Training: [][]float32{{1}}}},
	} {
		settings.Data = data
		_, err := Train(t.Context(), settings)
		require.ErrorContains(t, err, want)
	}
}

func TestAFrozenBackboneNamesAnUnreadableImageBeforeTheFirstStep(t *testing.T) {
	data := shadeFolders(t)
	settings := Settings{Data: data, Out: filepath.Join(t.TempDir(), "run"), Pretrained: repository(t, data, "{}"), Recipe: Recipe{Freeze: true}}
	path := filepath.Join(data, "val", "dark", "2.png")
	require.NoError(t, os.Truncate(path, 45)) // its header is whole
	_, err := Train(t.Context(), settings)
	require.ErrorContains(t, err, path)
	require.NoDirExists(t, settings.Out)
}

// normedBackbone returns the starting weights of a tiny ResNet with batch norm.
func normedBackbone(t *testing.T) nn.Tensors {
	backbone := &resnet.Model{Body: resnet.Body{Backbone: resnet.Tiny, Norm: resnet.BatchNorm}, Classes: 2, Height: 1, Width: 1}
	b := nn.NewBuilder(gorgonia.NewGraph(), 1)
	backbone.Logits(b, nn.Tensors{"images": nn.NewTensor(1, 1, 1, 3)}, false)
	step, err := b.Step(nil)
	require.NoError(t, err)
	weights := nn.Tensors{}
	for _, node := range slices.Concat(step.Params, step.Held) {
		weights[node.Name()] = nn.Tensor{Shape: node.Shape(), Data: node.Value().Data().([]float32)}
	}
	return weights
}

func TestADetectorIsScoredWithItsPretrainedBatchNorm(t *testing.T) {
	weights, path := normedBackbone(t), filepath.Join(t.TempDir(), "backbone.safetensors")
	require.NoError(t, safetensors.WriteFile(path, weights, nil))

	data := sceneFolder(t, scenes.Settings{})
	for _, freeze := range []bool{false, true} {
		settings := Settings{Data: data, Out: t.TempDir(), Pretrained: path, Recipe: Recipe{Model: "faster-rcnn", Freeze: freeze, Steps: 1, Regularizer: none}}
		result, err := Train(t.Context(), settings)
		require.NoError(t, err)
		predicted, err := Predict(t.Context(), settings.Out, PredictSettings{Data: data})
		require.NoError(t, err)
		require.NotEmpty(t, result.Detections)
		require.True(t, slices.Equal(predicted.Found.Detections, result.Detections))
		after, _, err := safetensors.ReadFile(filepath.Join(settings.Out, modelFile))
		require.NoError(t, err)
		require.Equal(t, freeze, slices.Equal(weights["c.conv2.weight"].Data, after["backbone.body.c.conv2.weight"].Data))
	}
}

func TestAFileSaysTheEpsilonOfItsNorms(t *testing.T) {
	weights := normedBackbone(t)
	settings := Settings{
		Data: sceneFolder(t, scenes.Settings{}), Out: t.TempDir(), Pretrained: filepath.Join(t.TempDir(), "backbone.safetensors"),
		Recipe: Recipe{Model: "faster-rcnn", Steps: 1, Regularizer: none},
	}
	require.NoError(t, safetensors.WriteFile(settings.Pretrained, weights, map[string]string{"eps": "tiny"}))
	_, err := Train(t.Context(), settings)
	require.ErrorContains(t, err, `the eps "tiny"`)

	require.NoError(t, safetensors.WriteFile(settings.Pretrained, weights, map[string]string{"eps": "0.5625"}))
	_, err = Train(t.Context(), settings)
	require.NoError(t, err)
	after, _, err := safetensors.ReadFile(filepath.Join(settings.Out, modelFile))
	require.NoError(t, err)
	require.InDelta(t, 0.8, after["backbone.body.stem.1.weight"].Data[0], 1e-5) // 1/√(1 + ε)
}
