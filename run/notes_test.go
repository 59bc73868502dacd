package run

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLabelsThatCannotBeLearnedAreNamed(t *testing.T) {
	settings := sampleRun(t.TempDir())
	settings.HeldOut = sampleRun("").Images
	settings.Images.Labels = []int{1, 1, 1, 1, 1, 1, 1}
	result, err := Train(t.Context(), settings)
	require.NoError(t, err)
	require.Equal(t, []string{
		"every training image has the label 1, so there is nothing to tell apart",
		"held-out images have labels that no training image has, which lowers the accuracy: 0",
	}, result.Notes)
}

func TestABatchThatIsCutDownIsNoted(t *testing.T) {
	settings := sampleRun(t.TempDir())
	settings.Batch = 50
	result, err := Train(t.Context(), settings)
	require.NoError(t, err)
	require.Contains(t, result.Notes, "the batch of 50 is cut down to the 7 training images")
}
