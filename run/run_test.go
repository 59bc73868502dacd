package run

import (
	"context"
	"encoding/binary"
	"encoding/csv"
	"encoding/json"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/noisy"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/train"
)

func digits(n int, seed uint64) *dataset.Images {
	return noisy.Digits(n, rand.New(rand.NewPCG(seed, 0)))
}

// writeIDX adds a split to the IDX folder dir.
func writeIDX(t *testing.T, dir, split string, images *dataset.Images) {
	t.Helper()
	write := func(name string, values []byte, shape ...int) {
		content := []byte{0, 0, 8, byte(len(shape))}
		for _, n := range shape {
			content = binary.BigEndian.AppendUint32(content, uint32(n))
		}
		require.NoError(t, os.WriteFile(filepath.Join(dir, split+name), append(content, values...), 0o600))
	}
	var labels []byte
	for _, label := range images.Labels {
		labels = append(labels, byte(label))
	}
	write("-images-idx3-ubyte", images.Pixels, images.Len(), images.Height, images.Width)
	write("-labels-idx1-ubyte", labels, images.Len())
}

// small returns a quick run on an IDX folder of its own.
func small(t *testing.T) Settings {
	t.Helper()
	dir := t.TempDir()
	writeIDX(t, dir, "train", noisy.Flip(digits(12, 1), 0.2, rand.New(rand.NewPCG(1, 1))))
	writeIDX(t, dir, "t10k", digits(9, 2))
	return Settings{Data: dir, Out: filepath.Join(t.TempDir(), "run"), Recipe: Recipe{Hidden: []int{8}, Steps: 60, Batch: 5, Rate: 0.02}}
}

// interrupt cancels a run during the given step.
func interrupt(t *testing.T, settings Settings, step int) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	settings.Progress = func(done, _ int) {
		if done == step {
			cancel()
		}
	}
	_, err := Train(ctx, settings)
	require.ErrorIs(t, err, context.Canceled)
	require.ErrorContains(t, err, "can be resumed")
}

func files(t *testing.T, dir string) map[string]string {
	t.Helper()
	contents := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		contents[name] = string(content)
		return err
	}))
	return contents
}

// f1 is that of the weights under one half, as flags of the wrong labels.
func f1(weights []float64, labels, truth []int) float64 {
	var both, either float64
	for i, v := range weights {
		if flagged, wrong := v < 0.5, labels[i] != truth[i]; flagged && wrong {
			both++
		} else if flagged || wrong {
			either++
		}
	}
	return 2 * both / (2*both + either)
}

func TestFolderNamesTheWrongLabels(t *testing.T) {
	clean := digits(1500, 1)
	images, data, out := noisy.Flip(clean, 0.3, rand.New(rand.NewPCG(1, 1))), t.TempDir(), t.TempDir()
	writeIDX(t, data, "train", images)
	writeIDX(t, data, "t10k", digits(300, 2))
	result, err := Train(t.Context(), Settings{Data: data, Out: out, Recipe: Recipe{Hidden: []int{48}, Steps: 400}})
	require.NoError(t, err)

	written := files(t, out)
	var metrics Metrics
	require.NoError(t, json.Unmarshal([]byte(written[metricsFile]), &metrics))
	require.Equal(t, result.Metrics, metrics)
	require.Greater(t, *metrics.Accuracy, 0.85)
	require.Equal(t, logEntries, strings.Count(written[logFile], "\n"))
	require.True(t, strings.HasPrefix(written[curvesFile], "\x89PNG") && strings.HasPrefix(written["suspects.png"], "\x89PNG"))

	rows, err := csv.NewReader(strings.NewReader(written["weights.csv"])).ReadAll()
	require.NoError(t, err)
	require.Equal(t, []string{"id", "label", "loss", "weight", "predicted", "cutoff"}, rows[0])
	var weights []float64
	for i, row := range rows[1:] {
		require.Equal(t, []string{strconv.Itoa(i + 1), strconv.Itoa(images.Labels[i])}, row[:2])
		loss, _ := strconv.ParseFloat(row[2], 64)
		weight, _ := strconv.ParseFloat(row[3], 64)
		cutoff, _ := strconv.ParseFloat(row[5], 64)
		require.InDelta(t, math.Exp(-loss), weight, 1e-12)
		require.Equal(t, loss > cutoff, weight < regularizer.Admitted)
		weights = append(weights, weight)
	}
	require.Len(t, weights, images.Len())
	require.Greater(t, f1(weights, images.Labels, clean.Labels), 0.85)

	predicted, err := Predict(t.Context(), out, PredictSettings{Data: data})
	require.NoError(t, err)
	require.Equal(t, metrics.Accuracy, predicted.Accuracy)
}

func TestResumedRunWritesTheSameBytes(t *testing.T) {
	settings := small(t)
	settings.Optimizer, settings.Regularizer = "adamw", "linear"
	_, err := Train(t.Context(), settings)
	require.NoError(t, err)
	want := files(t, settings.Out)

	settings.Out, settings.Resume = t.TempDir(), true
	interrupt(t, settings, 7) // in the warm-up, between log entries
	early := files(t, settings.Out)[checkpointFile]
	interrupt(t, settings, 42)
	// A run that is killed leaves a log that is ahead of its checkpoint.
	require.NoError(t, os.WriteFile(filepath.Join(settings.Out, checkpointFile), []byte(early), 0o600))
	interrupt(t, settings, 41)
	interrupt(t, settings, 60) // after the last checkpoint, before the results
	_, err = Train(t.Context(), settings)
	require.NoError(t, err)
	got := files(t, settings.Out)
	require.Len(t, got, len(want))
	for name := range want {
		require.True(t, want[name] == got[name], "%s differs", name)
	}
}

func TestOtherRunIsRefusedAndNothingChanges(t *testing.T) {
	settings := small(t)
	interrupt(t, settings, 5)
	before := files(t, settings.Out)
	otherData := func(split string, images *dataset.Images) func(*Settings) {
		return func(s *Settings) { s.Data = small(t).Data; writeIDX(t, s.Data, split, images) }
	}
	for want, change := range map[string]func(*Settings){
		"already holds a run":         func(s *Settings) { s.Resume = false },
		"steps is 61, not 60":         func(s *Settings) { s.Steps++ },
		"seed is 1, not 0":            func(s *Settings) { s.Seed++ },
		"hidden is [8 8], not [8]":    func(s *Settings) { s.Hidden = []int{8, 8} },
		"regularizer is log, not exp": func(s *Settings) { s.Regularizer = "LOG" },
		"warm-up is 3, not 30":        func(s *Settings) { s.WarmUp = 3 },
		"0 held-out images, not 9":    func(s *Settings) { s.ValSplit = "none" },
		"training labels differ":      otherData("train", noisy.Flip(digits(12, 1), 1, rand.New(rand.NewPCG(2, 2)))),
		"dropout is 0, not 0.25":      func(s *Settings) { s.Dropout = new(0.0) },
		"training images differ":      otherData("train", digits(12, 3)),
		"13 training images, not 12":  otherData("train", digits(13, 1)),
	} {
		other := settings
		other.Resume = true
		change(&other)
		_, err := Train(t.Context(), other)
		require.ErrorContains(t, err, want)
	}
	require.True(t, maps.Equal(before, files(t, settings.Out)))

	settings.Data, settings.Resume, settings.CheckpointEvery = small(t).Data, true, 7
	interrupt(t, settings, 6) // the same data elsewhere are welcome
}

func TestOtherFilesAreNotOverwritten(t *testing.T) {
	for _, name := range []string{settingsFile, logFile, metricsFile, "weights.csv", checkpointFile, curvesFile, bestFile, eventsFolder, "confusion.csv"} {
		for _, resume := range []bool{false, true} {
			settings := small(t)
			settings.Out, settings.Resume = t.TempDir(), resume
			require.NoError(t, os.WriteFile(filepath.Join(settings.Out, name), []byte("{}"), 0o600))
			_, err := Train(t.Context(), settings)
			require.ErrorContains(t, err, settings.Out)
			require.Equal(t, map[string]string{name: "{}"}, files(t, settings.Out))
		}
	}
}

func TestDivergedRunNamesRowsAndCanBeRetried(t *testing.T) {
	settings := small(t)
	settings.Rate = 1e30
	_, err := Train(t.Context(), settings)
	var bad *train.NonFiniteError
	require.ErrorAs(t, err, &bad)
	require.ErrorContains(t, err, "at step 2 the loss is not finite, in rows "+strconv.Itoa(bad.IDs[0]+1)+",")
	settings.Rate = 0.01
	interrupt(t, settings, 1)
}

func TestEveryRegularizerPutsOneHalfAtTheCutoff(t *testing.T) {
	images := noisy.Flip(digits(200, 1), 0.3, rand.New(rand.NewPCG(1, 1)))
	for _, name := range regularizer.Names() {
		result, err := Train(t.Context(), Settings{Images: images, Recipe: Recipe{Hidden: []int{8}, Steps: 30, Regularizer: name, Cutoff: 1.5}})
		require.NoError(t, err, name)
		require.True(t, result.Flagged > 0 && result.Flagged < images.Len(), name)
		for i, loss := range result.Losses {
			require.Equal(t, loss <= 1.5, result.Weights[i] >= 0.5, name)
		}
	}
}

func TestTooShortARunSaysSo(t *testing.T) {
	result, err := Train(t.Context(), Settings{Images: digits(200, 1), Recipe: Recipe{Steps: 1}})
	require.NoError(t, err)
	require.Len(t, result.Notes, 2)
	require.Equal(t, "the run made only 0.5 passes over the images, too few to trust the weights", result.Notes[0])
	require.Contains(t, result.Notes[1], "too weak to judge them")
}

func TestSplits(t *testing.T) {
	for _, c := range []struct {
		split, valSplit  string
		samples, heldOut int
		note             string
	}{
		{"", "", 12, 9, ""}, {"Test", "", 9, 0, "t10k files are trained on"}, {"t10k", "train", 9, 12, ""},
		{"", "none", 12, 0, ""}, {"", "train", 12, 12, "the very images trained on"},
	} {
		settings := small(t)
		settings.Out, settings.Split, settings.ValSplit = "", c.split, c.valSplit
		result, err := Train(t.Context(), settings)
		require.NoError(t, err)
		require.Equal(t, []int{c.samples, c.heldOut}, []int{result.Samples, result.HeldOut}, c)
		notes := strings.Join(result.Notes, "\n")
		require.Contains(t, notes, c.note)
		require.Equal(t, c.note != "", strings.Contains(notes, "is measured"), c)
		require.Equal(t, c.heldOut == 0, result.Accuracy == nil)
	}
}

func TestBadSettingsAreNamedBeforeAnythingIsWritten(t *testing.T) {
	inMemory := func(change func(*dataset.Images)) func(*Settings) {
		return func(s *Settings) { s.Data, s.Images = "", digits(3, 1); change(s.Images) }
	}
	for want, change := range map[string]func(*Settings){
		`model "yolo"`:           func(s *Settings) { s.Model = "yolo" },
		`device "tpu"`:           func(s *Settings) { s.Device = "tpu" },
		`optimizer "lion"`:       func(s *Settings) { s.Optimizer = "lion" },
		`"soft"`:                 func(s *Settings) { s.Regularizer = "soft" },
		`split "val"`:            func(s *Settings) { s.ValSplit = "val" },
		"none is given":          func(s *Settings) { s.Data, s.Split = "", "train" },
		"steps is -1":            func(s *Settings) { s.Steps = -1 },
		"rate is +Inf":           func(s *Settings) { s.Rate = math.Inf(1) },
		"warm-up is 61":          func(s *Settings) { s.WarmUp = 61 },
		"cutoff is NaN":          func(s *Settings) { s.Cutoff = math.NaN() },
		"checkpoints":            func(s *Settings) { s.CheckpointEvery = -1 },
		"do nothing":             func(s *Settings) { s.Regularizer, s.Cutoff = "none", 2 },
		"no-such-folder":         func(s *Settings) { s.Data = "no-such-folder" },
		"row 2 has the label 10": inMemory(func(i *dataset.Images) { i.Labels[1] = 10 }),
		"do not make a set":      inMemory(func(i *dataset.Images) { i.Pixels = i.Pixels[1:] }),
		"two classes or more":    inMemory(func(i *dataset.Images) { i.Labels, i.Classes = slices.Repeat([]int{0}, 3), 1 }),
	} {
		settings := small(t)
		change(&settings)
		_, err := Train(t.Context(), settings)
		require.ErrorContains(t, err, want)
		require.NoDirExists(t, settings.Out, want)
	}
}

func TestCutoffThatAdmitsNobodyGetsAdviceForANetwork(t *testing.T) {
	_, err := Train(t.Context(), Settings{Images: digits(50, 1), Recipe: Recipe{Steps: 2, Cutoff: 0.01}})
	require.ErrorAs(t, err, new(*mm.NoneAdmittedError))
	require.ErrorContains(t, err, "try a higher cutoff")
}
