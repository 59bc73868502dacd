package experiments

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBalancedDrawsHelpRareDigits(t *testing.T) {
	report, err := Run(t.Context(), "long-tail", Settings{
		Repeats: 1, Steps: 200, Cases: []string{tailCase, noisyTailCase}, Methods: []string{"uniform", "balanced-spl"},
	})
	require.NoError(t, err)
	got := report.Metrics
	require.Greater(t, got["long_tail_balanced_spl_rare_accuracy"], got["long_tail_uniform_rare_accuracy"]+0.05)
	require.Greater(t, got["noisy_tail_balanced_spl_weight_of_right_common_labels"], got["noisy_tail_balanced_spl_weight_of_wrong_common_labels"]+0.5)
	require.NotContains(t, got, "long_tail_balanced_spl_weight_of_wrong_rare_labels")
}

func TestTheTailFallsAHundredfold(t *testing.T) {
	study, err := newTailStudy(Settings{})
	require.NoError(t, err)
	counts := make([]int, 10)
	for _, label := range imagesWhere(study.clean, firstOfEachClass(study.clean, study.tail)).Labels {
		counts[label]++
	}
	require.InDelta(t, 100, float64(counts[0])/float64(counts[9]), 7)
	require.IsDecreasing(t, counts)

	byLosses := study.runSettings(trial{trialKey: trialKey{Method: easyFirst + byLosses}})
	require.Equal(t, []any{"curriculum", true, "none"}, []any{byLosses.Sampler, byLosses.DifficultyFromLosses, byLosses.Regularizer})
	require.Equal(t, "classes", study.runSettings(trial{trialKey: trialKey{Method: balancedDraws + andSPLD}}).Priors.Group)
}
