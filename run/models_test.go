package run

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/coco"
	"github.com/go-spl/spl/dataset/imageset"
	"github.com/go-spl/spl/dataset/scenes"
	"github.com/go-spl/spl/metrics"
	"github.com/go-spl/spl/nn/safetensors"
	"github.com/go-spl/spl/spld"
	"github.com/go-spl/spl/train"
)

// sceneFolder returns a COCO folder of a few small scenes.
func sceneFolder(t *testing.T, settings scenes.Settings) string {
	t.Helper()
	dir := t.TempDir()
	settings.Train, settings.Val, settings.Size = 6, 2, 48
	training, heldOut, err := scenes.Generate(settings)
	require.NoError(t, err)
	require.NoError(t, errors.Join(training.Write(dir), heldOut.Write(dir)))
	return dir
}

// everyPart is a short run of a detector with the sampler, a pace and priors.
func everyPart(data, out string) Settings {
	return Settings{
		Data: data, Out: out, Resume: true, CheckpointEvery: 3,
		Recipe: Recipe{Model: "faster-rcnn", Steps: 10, Batch: 2, WarmUp: 2, Sampler: "diverse", Regularizer: "linear", Share: 0.9, Validations: 2},
		Priors: Priors{Region: true, Group: "classes", Norm: spld.Half},
	}
}

func table(t *testing.T, text string) (header []string, rows [][]string) {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	require.NoError(t, err)
	return rows[0], rows[1:]
}

func TestDetectorsFolderAgreesWithItself(t *testing.T) {
	settings := everyPart(sceneFolder(t, scenes.Settings{}), t.TempDir())
	settings.Model, settings.Steps, settings.Rate = "mask-rcnn", 20, 0.005
	result, err := Train(t.Context(), settings)
	require.NoError(t, err)
	written := files(t, settings.Out)
	require.Len(t, written, 14+logEntries)

	var stored Metrics
	require.NoError(t, json.Unmarshal([]byte(written[metricsFile]), &stored))
	require.Equal(t, result.Metrics, stored)
	require.Equal(t, metrics.COCO, stored.Protocol)
	require.Positive(t, *stored.AP50, "or the comparisons below could not fail")
	require.Equal(t, stored.Precision, result.Log[19].Precision)
	require.NotNil(t, result.Log[9].MaskAP50)
	require.Nil(t, result.Log[10].AP50)

	training, err := imageset.Open(settings.Data, "train")
	require.NoError(t, err)
	header, rows := table(t, written["weights.csv"])
	require.Equal(t, "id loss weight reason objects objectness proposal class box mask missed confused draws difficulty", strings.Join(header, " "))
	require.Len(t, rows, training.Len())
	draws, objects := 0, make([]int, len(training.Classes))
	for i, row := range rows {
		n, err := strconv.Atoi(row[12])
		require.NoError(t, err)
		require.Equal(t, training.Examples[i].ID, row[0])
		require.Equal(t, result.Weights[i] < 0.5, row[3] != "")
		for _, o := range training.Examples[i].Objects {
			objects[o.Class] += n
		}
		draws += n
	}
	require.Equal(t, 40, draws)
	require.Equal(t, objects, result.Objects)

	predicted, err := Predict(t.Context(), settings.Out, PredictSettings{Data: settings.Data})
	require.NoError(t, err)
	require.Equal(t, stored.Precision, predicted.Precision)
	reread, err := coco.ReadResults(filepath.Join(settings.Out, "detections.json"), predicted.Found.Set)
	require.NoError(t, err)
	for masks, want := range map[bool][]float64{false: {*stored.AP50, *stored.AP}, true: {*stored.MaskAP50, *stored.MaskAP}} {
		rescored, err := metrics.Evaluate(t.Context(), predicted.Found.Set, reread, metrics.Settings{Masks: masks})
		require.NoError(t, err)
		require.Equal(t, want, []float64{rescored.AP50, rescored.AP})
	}

	// The exported weights start a run that, at a rate of next to nothing, finds the same.
	again, err := Train(t.Context(), Settings{
		Data: settings.Data, Pretrained: filepath.Join(settings.Out, "model.safetensors"),
		Recipe: Recipe{Model: "mask-rcnn", Steps: 1, Batch: 1, Rate: 1e-30, Regularizer: none},
	})
	require.NoError(t, err)
	require.Equal(t, stored.Precision, again.Precision)
}

func TestOtherDetectorRunIsRefused(t *testing.T) {
	settings := everyPart(sceneFolder(t, scenes.Settings{}), t.TempDir())
	interrupt(t, settings, 1)
	before := files(t, settings.Out)
	for want, change := range map[string]func(*Settings){
		"already holds a run":                  func(s *Settings) { s.Resume = false },
		"model is mask-rcnn, not faster-rcnn":  func(s *Settings) { s.Model = "mask-rcnn" },
		"sampler is inverse, not diverse":      func(s *Settings) { s.Sampler = "inverse" },
		"sampler-gamma is 0.1, not unset":      func(s *Settings) { s.SamplerGamma = new(0.1) },
		"backbone is resnet18, not tiny":       func(s *Settings) { s.Backbone = "ResNet-18" },
		"region is unset, not difficulty":      func(s *Settings) { s.Priors.Region = false },
		"difficulty is sha256:":                func(s *Settings) { s.Scores = []float64{1, 2, 3, 4, 5, 6} },
		"training images differ":               func(s *Settings) { s.Data = sceneFolder(t, scenes.Settings{Seed: 1}) },
		"training labels differ":               func(s *Settings) { s.Data = sceneFolder(t, scenes.Settings{Noise: scenes.Noise{Shifted: 0.2}}) },
		"there are 0 held-out images, not 2":   func(s *Settings) { s.ValSplit = none },
		"either the difficulty or a curriculu": func(s *Settings) { s.Priors.Curriculum = "a.csv" },
	} {
		other := settings
		change(&other)
		_, err := Train(t.Context(), other)
		require.ErrorContains(t, err, want)
	}
	require.True(t, before[checkpointFile] == files(t, settings.Out)[checkpointFile])
}

func TestDataThatDoesNotSuitTheModelIsRefused(t *testing.T) {
	data := sceneFolder(t, scenes.Settings{})
	boxes := func(objects ...dataset.Object) *dataset.Set {
		return &dataset.Set{Classes: []dataset.Class{{Name: "0", Number: 1}, {Name: "1", Number: 2}}, Examples: []dataset.Example{{ID: "a", Objects: objects}}}
	}
	box, faster := dataset.Box{W: 1, H: 1}, Recipe{Model: "faster-rcnn"}
	for want, settings := range map[string]Settings{
		"choose the model faster-rcnn":      {Data: data, Recipe: Recipe{Model: "resnet"}},
		"has a class but no boxes":          {Images: digits(3, 1), Recipe: faster},
		"no training image has a mask":      {Set: boxes(dataset.Object{Box: box}), Recipe: Recipe{Model: "mask-rcnn"}},
		"a has an object of class 2":        {Set: boxes(dataset.Object{Box: box, Class: 2}), Recipe: faster},
		"no training image has an object":   {Set: boxes(), Recipe: faster},
		"image a has annotations but no fi": {Set: boxes(dataset.Object{Box: box}), Recipe: faster},
		"2 difficulty scores for 6":         {Data: data, Scores: []float64{1, 2}, Recipe: Recipe{Model: "faster-rcnn", Sampler: "diverse"}},
		"hidden and dropout do nothing":     {Recipe: Recipe{Model: "resnet", Hidden: []int{3}}},
		`unknown backbone "vgg"`:            {Recipe: Recipe{Model: "resnet", Backbone: "vgg"}},
		`unknown pace "slow"`:               {Recipe: Recipe{Pace: "slow"}},
		`unknown preset "coco"`:             {Preset: "coco"},
		`"easy"`:                            {Recipe: Recipe{Sampler: "easy"}},
	} {
		settings.Out = filepath.Join(t.TempDir(), "run")
		_, err := Train(t.Context(), settings)
		require.ErrorContains(t, err, want)
		require.NoDirExists(t, settings.Out)
	}
}

func TestUnreadableImageIsNamedBeforeTheFirstStep(t *testing.T) {
	for _, name := range []string{"train/000004.png", "val/000008.png"} {
		settings := everyPart(sceneFolder(t, scenes.Settings{}), filepath.Join(t.TempDir(), "run"))
		path := filepath.Join(settings.Data, name)
		require.NoError(t, os.Truncate(path, 200)) // its header is whole
		_, err := Train(t.Context(), settings)
		require.ErrorContains(t, err, path)
		require.NoDirExists(t, settings.Out)
	}
}

func TestDivergedDetectorNamesItsImages(t *testing.T) {
	settings := everyPart(sceneFolder(t, scenes.Settings{}), "")
	settings.Resume, settings.Rate = false, 1e30
	_, err := Train(t.Context(), settings)
	var bad *train.NonFiniteError
	require.ErrorAs(t, err, &bad)
	require.ErrorContains(t, err, "at step 2 the loss is not finite, in the images 00000"+strconv.Itoa(bad.IDs[0]+1))
}

func TestEveryKindOfImageTrains(t *testing.T) {
	r, one := image.Rect(0, 0, 64, 48), []dataset.Object{{Box: dataset.Box{X: 8, Y: 8, W: 24, H: 24}}}
	var crowd []dataset.Object
	for i := range 300 {
		crowd = append(crowd, dataset.Object{Box: dataset.Box{X: float64(i % 20 * 3), Y: float64(i / 20 * 3), W: 3, H: 3}, Class: 1})
	}
	set := &dataset.Set{Classes: []dataset.Class{{Name: "0", Number: 1}, {Name: "1", Number: 2}}}
	for i, picture := range []draw.Image{
		image.NewGray(r), image.NewPaletted(r, palette.Plan9), image.NewCMYK(r), image.NewRGBA64(r), image.NewNRGBA(r), image.NewRGBA(r), image.NewRGBA(r),
	} {
		draw.Draw(picture, image.Rect(8, 8, 32, 32), image.NewUniform(color.NRGBA{200, 90, 0, 180}), image.Point{}, draw.Src)
		set.Examples = append(set.Examples, dataset.Example{ID: strconv.Itoa(i), Objects: one, Load: func() (image.Image, error) { return picture, nil }})
	}
	set.Examples[5].Objects, set.Examples[6].Objects = nil, crowd
	result, err := Train(t.Context(), Settings{Set: set, HeldOutSet: set, Recipe: Recipe{Model: "faster-rcnn", Steps: 7, Batch: 1, Regularizer: "exp", Validations: 1}})
	require.NoError(t, err)
	require.Equal(t, slices.Repeat([]int{1}, 7), result.Draws)
	require.Equal(t, []int{5, 300}, result.Objects)
	for id := range set.Examples {
		require.Positive(t, result.Terms["class"][id])
		require.Equal(t, id != 5, result.Terms["proposal"][id] > 0)
	}
}

func TestPresetsYieldToWhatIsGiven(t *testing.T) {
	for preset, model := range map[string]string{"VOC": "faster-rcnn resnet101", "cityscapes": "mask-rcnn resnet50"} {
		asked, _, err := Settings{Preset: preset, Recipe: Recipe{Steps: 7, Sampler: "shuffle"}}.check()
		require.NoError(t, err)
		require.Equal(t, model, asked.Model+" "+asked.Backbone)
		require.Equal(t, []any{7, 4, "", 6e-5}, []any{asked.Steps, asked.Batch, asked.Sampler, *asked.SamplerGamma})
	}
}

func savePNG(t *testing.T, path string, picture image.Image) {
	t.Helper()
	var content strings.Builder
	require.NoError(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), png.Encode(&content, picture)))
	require.NoError(t, os.WriteFile(path, []byte(content.String()), 0o600))
}

// shadeFolders returns class folders of dark and light images in several sizes.
// Only the second class is held out.
func shadeFolders(t *testing.T) string {
	dir := t.TempDir()
	for i, name := range []string{"train/dark/1", "train/dark/2", "train/dark/3", "train/=light/1", "train/=light/2", "train/=light/3", "val/dark/1", "val/dark/2"} {
		picture := image.NewGray(image.Rect(0, 0, 12+i, 16))
		for j := range picture.Pix {
			if picture.Pix[j] = uint8(j * 7 % 20); strings.Contains(name, "light") {
				picture.Pix[j] += 200
			}
		}
		savePNG(t, filepath.Join(dir, name+".png"), picture)
	}
	return dir
}

func TestClassifiersTakeFoldersSamplersAndPriors(t *testing.T) {
	data := shadeFolders(t)
	for _, model := range []string{"mlp", "resnet"} {
		settings := everyPart(data, t.TempDir())
		settings.Model, settings.Steps, settings.Batch, settings.WarmUp, settings.Rate, settings.CheckpointEvery = model, 20, 4, 15, 0.005, 0
		settings.Difficulty = textFile(t, "train/dark/1,1\ntrain/dark/2,2\ntrain/dark/3,3\ntrain/=light/1,1\ntrain/=light/2,2\ntrain/=light/3,3\n")
		result, err := Train(t.Context(), settings)
		require.NoError(t, err)
		require.Equal(t, 1.0, *result.Accuracy, model)
		header, rows := table(t, files(t, settings.Out)["weights.csv"])
		require.Equal(t, "id label loss weight predicted draws difficulty", strings.Join(header, " "))
		require.Equal(t, []string{"train/=light/2", "'=light", "'=light", "2"}, []string{rows[1][0], rows[1][1], rows[1][4], rows[1][6]})

		got, err := Predict(t.Context(), settings.Out, PredictSettings{Files: []string{filepath.Join(data, "train/=light")}, Data: data})
		require.NoError(t, err)
		require.Len(t, got.Rows, 5)
		require.Equal(t, []any{"=light", "dark", 1.0}, []any{got.Rows[0].Name, got.Rows[4].Name, *got.Accuracy})
		if model == "resnet" {
			weights, _, err := safetensors.ReadFile(filepath.Join(settings.Out, "model.safetensors"))
			require.NoError(t, err)
			require.Equal(t, []int{2}, weights["fc.bias"].Shape)
		}
	}
}
