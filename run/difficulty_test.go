package run

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset/noisy"
)

func TestDifficultyFromLossesAvoidsWrongLabelsAndResumes(t *testing.T) {
	clean := digits(400, 1)
	settings := Settings{
		Images: noisy.Flip(clean, 0.3, rand.New(rand.NewPCG(1, 1))), Out: t.TempDir(), Folds: 1, Resume: true,
		Recipe: Recipe{Hidden: []int{16}, Steps: 100, Sampler: "curriculum", SamplerGamma: new(0.0), Scaling: "rank", DifficultyFromLosses: true},
	}
	want, err := Train(t.Context(), settings)
	require.NoError(t, err)
	require.NotContains(t, strings.Join(want.Notes, "\n"), "equally difficult")
	wrong := 0
	for id, draws := range want.Draws {
		if settings.Images.Labels[id] != clean.Labels[id] {
			wrong += draws
		}
	}
	require.Less(t, float64(wrong)/(100*100), 0.15)

	whole := files(t, settings.Out)
	settings.Out = t.TempDir()
	interrupt(t, settings, 37)
	_, err = Train(t.Context(), settings)
	require.NoError(t, err)
	require.Equal(t, whole["weights.csv"], files(t, settings.Out)["weights.csv"])

	settings.Out, settings.Resume, settings.Sampler = "", false, "uniform"
	_, err = Train(t.Context(), settings)
	require.ErrorContains(t, err, "needs a sampler that draws by it")
}

func TestBalancedTakesScoresOnlyIfTheyAreGiven(t *testing.T) {
	settings := twoShades("faster-rcnn", "")
	settings.Sampler, settings.Resume, settings.Steps = "balanced", false, 1
	scored, err := Train(t.Context(), settings)
	require.NoError(t, err)
	require.Equal(t, settings.Scores, scored.Difficulty)
	settings.Scores = nil
	unscored, err := Train(t.Context(), settings)
	require.NoError(t, err)
	require.Nil(t, unscored.Difficulty)
}
