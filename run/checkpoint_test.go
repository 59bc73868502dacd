package run

import (
	"archive/zip"
	"bytes"
	"fmt"
	"image"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
)

// version1 is a run's folder as the first release wrote it, stopped after step
// 25 of sampleRun. It must never be written again.
const version1 = "testdata/version1"

// sampleRun learns which of two pixels is the brighter. The last label is wrong.
func sampleRun(out string) Settings {
	images := &dataset.Images{
		Height: 1, Width: 2, Channels: 1, Classes: 2,
		Pixels: []uint8{200, 10, 20, 220, 180, 30, 0, 190, 210, 40, 30, 200, 195, 25}, Labels: []int{0, 1, 0, 1, 0, 1, 1},
	}
	recipe := Recipe{Model: "mlp", Hidden: []int{4}, Dropout: new(0.125), Steps: 40, Batch: 7, Optimizer: "sgd", Rate: 0.01, Regularizer: "hard", WarmUp: 20, Cutoff: 1, Seed: 1}
	return Settings{Images: images, Recipe: recipe, Out: out, Resume: true}
}

func sampleBytes(t testing.TB) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(version1, checkpointFile))
	require.NoError(t, err)
	return content
}

func TestVersion1Resumes(t *testing.T) {
	settings, first := sampleRun(t.TempDir()), 0
	require.NoError(t, os.CopyFS(settings.Out, os.DirFS(version1)))
	settings.Progress = func(done, _ int) {
		if first == 0 {
			first = done
		}
	}
	got, err := Train(t.Context(), settings)
	require.NoError(t, err)
	require.Equal(t, 26, first)
	require.Equal(t, []float64{1, 1, 1, 1, 1, 1, 0}, got.Weights)

	settings.Out, settings.Resume = "", false
	want, err := Train(t.Context(), settings)
	require.NoError(t, err)
	require.InDeltaSlice(t, want.Losses, got.Losses, 1e-4)
	require.Len(t, got.Log, len(want.Log))
}

// edited returns a folder with the sample, whose manifest has old replaced.
func edited(t *testing.T, old, replacement string) string {
	t.Helper()
	content := sampleBytes(t)
	from, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	require.NoError(t, err)
	var changed bytes.Buffer
	to := zip.NewWriter(&changed)
	for _, file := range from.File {
		text, err := fs.ReadFile(from, file.Name)
		require.NoError(t, err)
		if file.Name == "run.json" {
			require.Contains(t, string(text), old)
			text = []byte(strings.ReplaceAll(string(text), old, replacement))
		}
		entry, err := to.CreateHeader(&zip.FileHeader{Name: file.Name})
		require.NoError(t, err)
		_, err = entry.Write(text)
		require.NoError(t, err)
	}
	require.NoError(t, to.Close())
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, checkpointFile), changed.Bytes(), 0o600))
	return dir
}

func TestUnusableCheckpointsAreNamed(t *testing.T) {
	data := t.TempDir()
	writeIDX(t, data, "train", sampleRun("").Images)
	for want, edit := range map[string][2]string{
		"format version 4, and this release reads up to 3": {`"version":1,"settings":{`, `"version":4,"settings":7,"other":{`},
		"not the checkpoint of a run":                      {formatName, "other"},
		"do not fill the shape [5]":                        {`"fc1.bias":[4]`, `"fc1.bias":[5]`},
		"22 parameters, but it holds 18":                   {`"fc1.bias":[4],`, ``},
		"no entry params/fc9.bias":                         {`"fc1.bias"`, `"fc9.bias"`},
		"does not suit the graph":                          {`"fc1.weight":[4,2]`, `"fc1.weight":[2,4]`},
		"121066002 parameters, but it holds 22":            {`"hidden":[4]`, `"hidden":[11000,11000]`},
		"stopped before its first step":                    {`"step":25`, `"step":0`},
		"does not suit its images":                         {`"width":2`, `"width":3`},
	} {
		_, err := Predict(t.Context(), edited(t, edit[0], edit[1]), PredictSettings{Data: data, Split: "train"})
		require.ErrorContains(t, err, want)
	}
}

func TestDamageNeverGoesUnseen(t *testing.T) {
	content := sampleBytes(t)
	want, err := decodeCheckpoint(bytes.NewReader(content), int64(len(content)))
	require.NoError(t, err)
	for at := 0; at < len(content); at += 3 {
		_, err := decodeCheckpoint(bytes.NewReader(content), int64(at))
		require.Error(t, err, "cut at %d", at)
		content[at] ^= 1
		if got, err := decodeCheckpoint(bytes.NewReader(content), int64(len(content))); err == nil {
			require.Equal(t, want, got, "byte %d", at) // a byte that nothing reads
		}
		content[at] ^= 1
	}
}

func FuzzCheckpoint(f *testing.F) {
	f.Add(sampleBytes(f))
	f.Fuzz(func(t *testing.T, content []byte) {
		if c, err := decodeCheckpoint(bytes.NewReader(content), int64(len(content))); err == nil {
			require.Positive(t, c.Classes)
		}
	})
}

// version2 has the folders of three runs on twoShades, as they were first written: a
// perceptron's after step 25, and a ResNet's and a detector's before the first step,
// while they are still small. They must never be written again.
const version2 = "testdata/version2"

// twoShades is the run that the sample of the given model is part of.
func twoShades(model, out string) Settings {
	set := &dataset.Set{Classes: []dataset.Class{{Name: "dark", Number: 3}, {Name: "light", Number: 7}}}
	for i := range 6 {
		picture := &image.Gray{Pix: slices.Repeat([]uint8{uint8(i%2*200 + i)}, 4), Stride: 2, Rect: image.Rect(0, 0, 2, 2)}
		object := dataset.Object{Class: i % 2}
		if model == "faster-rcnn" {
			object.Box = dataset.Box{W: 1, H: 2}
		}
		set.Examples = append(set.Examples, dataset.Example{
			ID: fmt.Sprint("image ", i), Objects: []dataset.Object{object}, Load: func() (image.Image, error) { return picture, nil },
		})
	}
	s := Settings{Set: set, Scores: []float64{1, 2, 3, 4, 5, 6}, Out: out, Resume: true}
	if s.Recipe = (Recipe{Model: model, Steps: 2, Batch: 2, Size: 32, Sampler: "diverse"}); model == "mlp" {
		s.Hidden, s.Steps, s.Size, s.Rate = []int{4}, 40, 0, 0.01
	}
	return s
}

func TestVersion2Resumes(t *testing.T) {
	for model, steps := range map[string]int{"mlp": 15, "faster-rcnn": 2} {
		settings := twoShades(model, t.TempDir())
		require.NoError(t, os.CopyFS(settings.Out, os.DirFS(filepath.Join(version2, model))))
		settings.Progress = func(int, int) { steps-- }
		got, err := Train(t.Context(), settings)
		require.NoError(t, err)
		require.Zero(t, steps)
		settings.Pace, settings.SamplerGamma = "cutoff", new(5/float64(settings.Steps)) // which the samples were started with
		want, err := Train(t.Context(), Settings{Set: settings.Set, Scores: settings.Scores, Recipe: settings.Recipe})
		require.NoError(t, err)
		require.Equal(t, want.Draws, got.Draws)
		require.InDeltaSlice(t, want.Losses, got.Losses, 1e-4)
	}
	got, err := Predict(t.Context(), filepath.Join(version2, "mlp"), PredictSettings{Set: twoShades("mlp", "").Set})
	require.NoError(t, err)
	require.Equal(t, []any{"light", 1.0}, []any{got.Rows[1].Name, *got.Accuracy})
}

func TestAVersion2ResNetGoesOnUnderItsRuleAndWithoutAugmentation(t *testing.T) {
	settings := twoShades("resnet", t.TempDir())
	require.NoError(t, os.CopyFS(settings.Out, os.DirFS(filepath.Join(version2, "resnet"))))
	interrupt(t, settings, 1) // from here it is of today's version
	got, err := Train(t.Context(), settings)
	require.NoError(t, err)

	settings.Out, settings.Resume, settings.Pace, settings.SamplerGamma = "", false, "pairs", new(2.5)
	augmented, err := Train(t.Context(), settings)
	require.NoError(t, err)
	settings.NoAugment = true
	want, err := Train(t.Context(), settings)
	require.NoError(t, err)
	require.Equal(t, want.Losses, got.Losses)
	require.NotEqual(t, augmented.Losses, got.Losses)
}

// midEpoch is the run of the samples version2/pairs and version3, which were stopped after
// step 31, within an epoch, and of version2/finished. They must never be written again.
func midEpoch(out string) Settings {
	settings := sampleRun(out)
	settings.Regularizer, settings.Cutoff, settings.Batch, settings.Steps = "", 0, 2, 32
	return settings
}

func TestSamplesResumeUnderTheirOwnRule(t *testing.T) {
	for sample, pace := range map[string]string{version2 + "/pairs": "pairs", version2 + "/finished": "pairs", "testdata/version3": "noise"} {
		settings := midEpoch(t.TempDir())
		require.NoError(t, os.CopyFS(settings.Out, os.DirFS(sample)))
		got, err := Train(t.Context(), settings)
		require.NoError(t, err)
		_, gotRows := table(t, files(t, settings.Out)["weights.csv"])

		settings.Out, settings.Pace = t.TempDir(), pace
		want, err := Train(t.Context(), settings)
		require.NoError(t, err)
		require.InDeltaSlice(t, want.Weights, got.Weights, 1e-4, sample)
		_, wantRows := table(t, files(t, settings.Out)["weights.csv"])
		for i, row := range wantRows {
			require.Equal(t, row[5], gotRows[i][5], "%s: the cutoff of row %d", sample, i+1)
		}
	}
}
