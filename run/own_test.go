package run_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/dataset/noisy"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/run"
)

// A module of its own can import nothing internal, as a user's cannot.
func TestAnotherModuleTrainsAndResumesItsOwnNetwork(t *testing.T) {
	root, err := filepath.Abs("..")
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/user")))
	for _, args := range [][]string{{"mod", "init", "example.com/user"}, {"work", "init", ".", root}, {"run", "."}} {
		command := exec.CommandContext(t.Context(), "go", args...)
		command.Dir = dir
		out, err := command.CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	for _, name := range []string{"weights.csv", "model.safetensors", "checkpoint.zip", "metrics.json", "curves.png", "suspects.png"} {
		alone, err := os.ReadFile(filepath.Join(dir, "alone", name))
		require.NoError(t, err)
		resumed, err := os.ReadFile(filepath.Join(dir, "resumed", name))
		require.NoError(t, err)
		require.True(t, bytes.Equal(alone, resumed), name)
	}
	_, err = run.Predict(t.Context(), filepath.Join(dir, "alone"), run.PredictSettings{Files: []string{filepath.Join(dir, "alone", "curves.png")}})
	require.ErrorContains(t, err, "needs its network")
}

// halves admits the even ids alone.
type halves struct{ mm.Weigher }

func (halves) Weigh(dst, _ []float64, _ float64) error {
	for id := range dst {
		dst[id] = float64(1 - id%2)
	}
	return nil
}

func TestOwnPartsSetTheWeights(t *testing.T) {
	settings := run.Settings{Images: noisy.Digits(20, rand.New(rand.NewPCG(1, 1))), Recipe: run.Recipe{Hidden: []int{4}, Steps: 6}, Out: t.TempDir(), Resume: true}
	settings.Own = run.Own{Regularizer: regularizer.Exp{}, Pace: mm.Fixed{Lambda: 2}}
	result, err := run.Train(t.Context(), settings)
	require.NoError(t, err)
	for id, loss := range result.Losses {
		require.Equal(t, regularizer.Exp{}.Weight(loss, 2), result.Weights[id])
	}

	settings.Own.Regularizer, settings.Own.Prior = nil, halves{mm.Plain(nil)}
	_, err = run.Train(t.Context(), settings)
	require.ErrorContains(t, err, "own prior is run_test.halves, not unset")
	settings.Out = t.TempDir()
	result, err = run.Train(t.Context(), settings)
	require.NoError(t, err)
	require.Equal(t, slices.Repeat([]float64{1, 0}, 10), result.Weights)
}

func TestOwnPartsThatClashAreRefused(t *testing.T) {
	oneLogit := func(b *nn.Builder, x *gorgonia.Node, _ int) *gorgonia.Node { return b.Linear("fc", x, 1) }
	for want, settings := range map[string]run.Settings{
		"but the model is resnet":       {Own: run.Own{Network: oneLogit}, Recipe: run.Recipe{Model: "resnet"}},
		"do nothing with a network":     {Own: run.Own{Network: oneLogit}, Recipe: run.Recipe{Backbone: "tiny"}},
		"logits have the shape (32, 1)": {Own: run.Own{Network: oneLogit}},
		"needs its network":             {Recipe: run.Recipe{Model: "own"}},
		"place of the pace":             {Own: run.Own{Pace: mm.Share{}}, Recipe: run.Recipe{Cutoff: 2}},
		"place of the regularizer":      {Own: run.Own{Regularizer: regularizer.Exp{}}, Recipe: run.Recipe{Regularizer: "hard"}},
		"is the whole v-step":           {Own: run.Own{Prior: halves{}}, Priors: run.Priors{Group: "classes"}},
	} {
		_, err := run.Train(t.Context(), settings)
		require.ErrorContains(t, err, want)
	}
}
