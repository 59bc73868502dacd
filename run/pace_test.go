package run

import (
	"encoding/csv"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset/noisy"
	"github.com/go-spl/spl/regularizer"
)

func TestARunResumesUnderThePaceItStartedWith(t *testing.T) {
	results := map[string]*Result{}
	for pace, other := range map[string]string{"cutoff": "pairs", "pairs": "noise", "noise": "pairs"} {
		settings := small(t)
		settings.Pace, settings.Resume = pace, true
		want, err := Train(t.Context(), Settings{Data: settings.Data, Recipe: settings.Recipe})
		require.NoError(t, err)

		interrupt(t, settings, 7)
		settings.Pace = other
		_, err = Train(t.Context(), settings)
		require.ErrorContains(t, err, "cannot resume")
		settings.Pace = ""
		results[pace], err = Train(t.Context(), settings)
		require.NoError(t, err)
		require.Equal(t, want, results[pace])
	}
	require.NotEqual(t, results["cutoff"].Losses, results["pairs"].Losses)
}

func TestANamedRegularizerKeepsThePacePairs(t *testing.T) {
	for asked, want := range map[[2]string][2]string{
		{"", ""}: {"noise", "exp"}, {"", "Hard"}: {"pairs", "hard"}, {"", "linear"}: {"pairs", "linear"},
		{"pairs", ""}: {"pairs", "hard"}, {"Noise", "hard"}: {"noise", "hard"}, {"cutoff", ""}: {"", "hard"},
	} {
		got, _, err := Settings{Recipe: Recipe{Pace: asked[0], Regularizer: asked[1]}}.asked()
		require.NoError(t, err)
		require.Equal(t, want, [2]string{got.Pace, got.Regularizer}, asked)
	}
}

func TestPairsWriteEachImagesCutoff(t *testing.T) {
	settings := small(t)
	settings.Pace = "pairs"
	result, err := Train(t.Context(), settings)
	require.NoError(t, err)
	rows, err := csv.NewReader(strings.NewReader(files(t, settings.Out)["weights.csv"])).ReadAll()
	require.NoError(t, err)
	for id, row := range rows[1:] {
		cutoff, err := strconv.ParseFloat(row[5], 64)
		require.NoError(t, err)
		require.GreaterOrEqual(t, cutoff, 1.0)
		require.Equal(t, regularizer.Hard{}.Weight(result.Losses[id]/cutoff, result.Lambda), result.Weights[id])
	}
}

func TestVersion1ResumesWithoutAGivenCutoff(t *testing.T) {
	settings := sampleRun(edited(t, `"cutoff":1`, `"cutoff":0`))
	settings.Cutoff = 0
	got, err := Train(t.Context(), settings)
	require.NoError(t, err)
	require.Empty(t, got.Recipe.Pace)
	require.Equal(t, []float64{1, 1, 1, 1, 1, 1, 0}, got.Weights)
}

func TestPairsRefuseWhatTheyCannotUse(t *testing.T) {
	for want, recipe := range map[string]Recipe{
		"is for classifiers":        {Model: "faster-rcnn"},
		"is for the pace cutoff":    {Cutoff: 2},
		"a share for the paces":     {Share: 0.5},
		"with the regularizer none": {Regularizer: none},
	} {
		recipe.Pace = "Pairs"
		_, err := Train(t.Context(), Settings{Recipe: recipe})
		require.ErrorContains(t, err, want)
	}
}

// A network that is trained on such labels gives the two classes 0.6 and 0.4, which a soft rule takes for doubt.
func TestOneCommonMixUpIsFound(t *testing.T) {
	clean := digits(2000, 1)
	images := noisy.Confuse(clean, 0.4, map[int]int{1: 0}, rand.New(rand.NewPCG(1, 1)))
	result, err := Train(t.Context(), Settings{Images: images, Recipe: Recipe{Hidden: []int{48}, Steps: 400}})
	require.NoError(t, err)
	require.Greater(t, f1(result.Weights, images.Labels, clean.Labels), 0.6)
}
