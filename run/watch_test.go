package run

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/go-spl/spl/dataset/noisy"
)

func TestHeldOutScoresAgreeWithThePredictions(t *testing.T) {
	settings := small(t)
	result, err := Train(t.Context(), settings)
	require.NoError(t, err)
	got, err := Predict(t.Context(), settings.Out, PredictSettings{Data: settings.Data, Probabilities: true})
	require.NoError(t, err)

	loss, counts, sizes := 0.0, map[[2]int]int{}, map[int]float64{}
	for i, row := range got.Rows {
		require.InDelta(t, 1, floats.Sum(got.Probabilities[i]), 1e-6)
		require.Equal(t, []string{strconv.Itoa(i + 1), strconv.Itoa(*row.Label)}, []string{row.ImageID, row.LabelName})
		loss -= math.Log(got.Probabilities[i][*row.Label]) / float64(len(got.Rows))
		counts[[2]int{*row.Label, row.Class}]++
		sizes[*row.Label]++
	}
	require.InDelta(t, loss, *result.HeldOutLoss, 1e-5)
	require.Len(t, result.PerClass, len(sizes))
	for label, size := range sizes {
		require.Equal(t, float64(counts[[2]int{label, label}])/size, result.PerClass[strconv.Itoa(label)])
	}
	header, rows := table(t, files(t, settings.Out)["confusion.csv"])
	require.Equal(t, append([]string{"label"}, got.Classes...), header)
	for label, row := range rows {
		for class, cell := range row[1:] {
			require.Equal(t, strconv.Itoa(counts[[2]int{label, class}]), cell)
		}
	}

	var text strings.Builder
	require.NoError(t, got.WriteCSV(&text))
	require.True(t, strings.HasPrefix(text.String(), "file,id,class,probability,label,image_id,label_name,p_0,p_1,"), text.String())
}

func TestTheBestModelIsKeptBesideTheLast(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	settings := Settings{ // a plain run that memorizes, and gets worse
		Images: noisy.Flip(digits(300, 1), 0.5, rng), HeldOut: digits(200, 2), Out: t.TempDir(),
		Recipe: Recipe{Hidden: []int{64}, Dropout: new(0.0), Steps: 200, Regularizer: none},
	}
	result, err := Train(t.Context(), settings)
	require.NoError(t, err)
	best := slices.MaxFunc(result.Log, func(a, b Entry) int { return cmp.Compare(*a.Accuracy, *b.Accuracy) })
	require.Equal(t, best.Step, result.BestStep)
	require.Greater(t, *best.Accuracy, *result.Accuracy)

	data := t.TempDir()
	writeIDX(t, data, "t10k", settings.HeldOut)
	got, err := Predict(t.Context(), settings.Out, PredictSettings{Data: data, Best: true})
	require.NoError(t, err)
	require.Equal(t, best.Accuracy, got.Accuracy)
	_, err = Predict(t.Context(), version1, PredictSettings{Data: data, Best: true})
	require.ErrorContains(t, err, "has no best.zip")
}

func TestCurvesAreDrawnDuringALongRun(t *testing.T) {
	r := &runner{folder: folder(t.TempDir()), drawn: time.Now()}
	r.saved.Log = []Entry{{Step: 1, Loss: 1}}
	require.NoError(t, r.publish())
	require.False(t, r.folder.has(curvesFile))
	r.drawn = r.drawn.Add(-time.Minute)
	require.NoError(t, r.publish())
	require.True(t, r.folder.has(curvesFile))
}

func TestAShareOfEachClassIsHeldOut(t *testing.T) {
	images := digits(200, 1)
	for i := range images.Labels {
		images.Labels[i] = min(i/100+i/160+i/199, 3) // 100, 60, 39 and 1
	}
	settings := Settings{Images: images, ValShare: 0.2, Out: t.TempDir(), Recipe: Recipe{Hidden: []int{4}, Steps: 4, Sampler: "curriculum"}}
	settings.Difficulty = curriculumFile(t, 200)
	result, err := Train(t.Context(), settings)
	require.NoError(t, err)
	require.Equal(t, []int{160, 40}, []int{result.Samples, result.HeldOut})
	header, rows := table(t, files(t, settings.Out)["weights.csv"])
	left := make([]int, 4)
	for _, row := range rows { // which keep their ids
		id, _ := strconv.Atoi(row[0])
		require.Equal(t, []string{strconv.Itoa(images.Labels[id-1]), strconv.Itoa(id % 5)}, []string{row[1], row[slices.Index(header, "difficulty")]})
		left[images.Labels[id-1]]++
	}
	require.Equal(t, []int{80, 48, 31, 1}, left)

	for want, bad := range map[string]Settings{
		"between 0 and 1": {Images: images, ValShare: 1},
		"holds out none":  {Images: images, ValShare: 1e-4},
		"either a share":  {Images: images, HeldOut: images, ValShare: 0.1},
	} {
		_, err := Train(t.Context(), bad)
		require.ErrorContains(t, err, want)
	}
}

func TestAFinishedRunTakesMoreSteps(t *testing.T) {
	settings := small(t)
	settings.Resume, settings.Decay, settings.Sampler = true, "constant", "diverse"
	first, err := Train(t.Context(), settings)
	require.NoError(t, err)
	broken := settings
	broken.Out = t.TempDir()
	require.NoError(t, os.CopyFS(broken.Out, os.DirFS(settings.Out)))

	settings.Steps, broken.Steps = 100, 100
	longer, err := Train(t.Context(), settings)
	require.NoError(t, err)
	require.Equal(t, 100, longer.Steps)
	require.Equal(t, first.Log, longer.Log[:len(first.Log)])

	// At a constant rate it is the run that was planned so, with the same schedules.
	planned := Settings{Data: settings.Data, Recipe: settings.Recipe}
	planned.WarmUp, planned.SamplerGamma = first.Recipe.WarmUp, new(1.0/60)
	want, err := Train(t.Context(), planned)
	require.NoError(t, err)
	require.Equal(t, want.Losses, longer.Losses)

	interrupt(t, broken, 77)
	require.NoFileExists(t, filepath.Join(broken.Out, metricsFile))
	_, err = Train(t.Context(), broken)
	require.NoError(t, err)
	require.True(t, maps.Equal(files(t, settings.Out), files(t, broken.Out)))

	settings.Steps = 80
	_, err = Train(t.Context(), settings)
	require.ErrorContains(t, err, "steps is 80, not 100")
}
