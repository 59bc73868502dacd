package experiments

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRankingAP(t *testing.T) {
	// The relevant items come first and third.
	assert.InDelta(t, (1+2.0/3)/2, rankingAP([]float64{0.2, 0.9, 0.1, 0.5}, []bool{true, true, false, false}), 1e-12)
}

func TestPictureExperimentsLearn(t *testing.T) {
	for name, c := range map[string]struct {
		run           func(context.Context, Settings) (*Report, error)
		only          string
		methods       []string
		worse, better string
	}{
		"spar":  {onPictures(reranking), threeImages, []string{notReranked, sparFree}, "three_images_no_reranking_map", "three_images_spar_map"},
		"spmil": {onPictures(cosaliency), rightBags, []string{cueAlone, spmilWhole}, "right_bags_the_cue_alone_ap", "right_bags_sp_mil_ap"},
		"aspl":  {onPictures(activeLearning), exactOracle, []string{asplWhole}, "a_sound_oracle_aspl_mean_accuracy", "a_sound_oracle_aspl_final_accuracy"},
	} {
		report, err := c.run(t.Context(), Settings{Seed: 1, Repeats: 1, Cases: []string{c.only}, Methods: c.methods})
		require.NoError(t, err)
		require.Contains(t, report.Metrics, c.worse)
		assert.Greater(t, report.Metrics[c.better], report.Metrics[c.worse]+0.05, name)
		assert.NotEmpty(t, report.Figures)
	}
}
