package run

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestARunResumesUnderThePaceItStartedWith(t *testing.T) {
	results := map[string]*Result{}
	for pace, other := range map[string]string{"cutoff": "pairs", "pairs": "cutoff"} {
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
