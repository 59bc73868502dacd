package run

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/spld"
)

func textFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "prior.csv")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func curriculumFile(t *testing.T, images int) string {
	text := "id,score\n"
	for id := images; id > 0; id-- {
		text += fmt.Sprintf("%d,%d\n", id, id%5)
	}
	return textFile(t, text)
}

func TestRunWithPriorsResumesExactly(t *testing.T) {
	settings := small(t)
	settings.Priors = Priors{Clusters: 3, Norm: spld.Half, Curriculum: curriculumFile(t, 12), Graph: textFile(t, "from,to\n1,2\n2,12\n")}
	_, err := Train(t.Context(), settings)
	require.NoError(t, err)
	want := files(t, settings.Out)

	settings.Out, settings.Resume = t.TempDir(), true
	interrupt(t, settings, 36) // while the budget is opening
	other := settings
	other.Priors.Graph = textFile(t, "from,to\n1,2\n")
	_, err = Train(t.Context(), other)
	require.ErrorContains(t, err, "graph is sha256:")
	settings.Priors.Curriculum = curriculumFile(t, 12) // a file may move
	_, err = Train(t.Context(), settings)
	require.NoError(t, err)
	require.Equal(t, want, files(t, settings.Out))
}

func TestCurriculumHoldsImagesBackAndThenOpens(t *testing.T) {
	settings := small(t)
	settings.Out, settings.Cutoff, settings.Priors.Curriculum = "", 1e6, curriculumFile(t, 12)
	result, err := Train(t.Context(), settings)
	require.NoError(t, err)
	require.Less(t, result.Log[10].Admitted, 0.8)
	require.Equal(t, 1.0, result.Log[16].Admitted)
	require.Zero(t, result.Flagged)
}

func TestBadPriorsAreRefused(t *testing.T) {
	for want, priors := range map[string]Priors{
		"no score for the image with id 12": {Curriculum: curriculumFile(t, 11)},
		`has the id "13"`:                   {Curriculum: curriculumFile(t, 13)},
		"row 1 → row 2 → row 1":             {Order: textFile(t, "1,2\n2,1\n")},
		"needs a curriculum":                {Budget: new(1.0)},
		"unknown group":                     {Group: "colours"},
		"(half)":                            {Group: "Classes", Norm: "l21", Curriculum: curriculumFile(t, 12)},
	} {
		settings := small(t)
		settings.Priors = priors
		_, err := Train(t.Context(), settings)
		require.ErrorContains(t, err, want)
		require.NoDirExists(t, settings.Out)
	}
}
