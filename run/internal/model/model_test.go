package model

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/online"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/run/internal/data"
	"github.com/go-spl/spl/train"
)

func TestReasonsNameTheLikeliestFault(t *testing.T) {
	const images = 40
	d := &detector{needs: data.Needs{Masks: true}}
	set := &dataset.Set{Classes: data.NumberedClasses(1), Examples: slices.Repeat([]dataset.Example{{Objects: []dataset.Object{{Mask: &dataset.Mask{}}}}}, images)}
	result := &train.Result{Terms: map[string][]float64{}, Losses: make([]float64, images), Weights: slices.Repeat([]float64{1}, images), Lambda: 3}
	for _, term := range termNames {
		result.Terms[term] = slices.Repeat([]float64{0.1}, images)
	}
	for id, term := range []string{"missed", "confused", "mask", "objectness"} {
		result.Terms[term][id], result.Terms["class"][id] = 0.9, 5
	}
	result.Terms["box"][4] = 100
	judge := d.Table(set, online.Plan{}, "").Judge
	require.NoError(t, judge.Losses(result.Losses, &online.State{Terms: result.Terms, Seen: slices.Repeat([]bool{true}, images)}))
	clear(result.Weights[:5])
	result.Table.Seen = slices.Repeat([]bool{true}, images)
	outcome := &Outcome{Result: *result, Regularizer: regularizer.Hard{}}
	require.NoError(t, d.explain(outcome))
	require.Equal(t, []string{"empty boxes", "wrong classes", "wrong masks", "poor fit", "prior", ""}, outcome.Reasons[:6])
}

func TestHavingAMaskAmongImagesWithoutIsNoFault(t *testing.T) {
	const images, masked = 40, 10
	d := &detector{needs: data.Needs{Masks: true}}
	set := &dataset.Set{Classes: data.NumberedClasses(1), Examples: slices.Repeat([]dataset.Example{{Objects: []dataset.Object{{}}}}, images)}
	state := &online.State{Terms: map[string][]float64{}, Seen: slices.Repeat([]bool{true}, images)}
	for _, term := range termNames {
		state.Terms[term] = make([]float64, images)
	}
	for id := range masked {
		set.Examples[id].Objects, state.Terms["mask"][id] = []dataset.Object{{Mask: &dataset.Mask{}}}, 0.6
	}
	state.Terms["mask"][0] = 2
	losses := make([]float64, images)
	require.NoError(t, d.Table(set, online.Plan{}, "").Judge.Losses(losses, state))
	require.Greater(t, losses[0], 3.0)
	require.Less(t, slices.Max(losses[1:]), 1.0)
}

func TestDrawingsKeepToTheirFolderAndSpareTheImages(t *testing.T) {
	dir := t.TempDir()
	var examples []dataset.Example
	for _, id := range []string{"../a", "b c", "B/c", "", "é"} {
		examples = append(examples, dataset.Example{ID: id})
	}
	for i, path := range drawingPaths(dir, examples) {
		require.Equal(t, filepath.Join(dir, []string{"__a", "b_c", "B_c~3", "~4", "é"}[i]+drawingSuffix), path)
	}
	for _, name := range []string{"a.png", "a.found.png"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	set, err := data.Request{Files: []string{dir}}.Open(nil)
	require.NoError(t, err)
	_, err = Draw(t.Context(), set, nil, dir, 9, 0)
	require.ErrorContains(t, err, "would overwrite the image "+filepath.Join(dir, "a.found.png"))
}

func TestMisclassifiedImagesThatAreKeptGetANote(t *testing.T) {
	notes := func(cutoff float64, losses, weights []float64) []string {
		outcome := &Outcome{Result: train.Result{Lambda: 4, Losses: losses, Weights: weights}, Cutoff: cutoff}
		require.NoError(t, new(classifier).explain(outcome))
		return outcome.Notes
	}
	require.Empty(t, notes(0, []float64{0, 5, 0, 5}, []float64{1, 0, 1, 0}))
	require.Equal(t, []string{"the model disputes 2 more labels than are flagged: those with a loss over 1"},
		notes(0, []float64{0, 2, 3, 5}, []float64{1, 1, 1, 0}))
	require.Empty(t, notes(4, []float64{0, 2, 3, 5}, []float64{1, 1, 1, 0}), "the user chose this cutoff")
}
