package experiments

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset/scenes"
)

func TestCorruptedAnnotationsAreJustThoseMarked(t *testing.T) {
	clean, _, err := scenes.Generate(scenes.Settings{Train: 20, Val: 1})
	require.NoError(t, err)
	for fault, want := range map[string]int{cleanAnnotations: 0, swappedAnnotations: 6, rotatedAnnotations: 6} {
		set, corrupted := corruptAnnotations(clean.Set, fault, 0.3, rand.New(rand.NewPCG(1, 0)))
		changed := 0
		for id, e := range set.Examples {
			require.Equal(t, clean.Truth[id], clean.Set.Examples[id].Objects, "the set given is left alone")
			was := clean.Truth[id][0]
			require.Equal(t, corrupted[id], e.Objects[0].Box != was.Box || e.Objects[0].Class != was.Class, fault)
			if corrupted[id] {
				changed++
			}
		}
		require.Equal(t, want, changed)
	}
}

func TestFlagNumbers(t *testing.T) {
	clean, _, err := scenes.Generate(scenes.Settings{Train: 5, Val: 1, MaxObjects: 1})
	require.NoError(t, err)
	require.Equal(t, map[string]float64{
		"precision": 1.0 / 3, "recall": 0.5, "share flagged": 0.6, "objects in a flagged image": 1, "objects in a kept image": 1,
	}, flagNumbers(clean.Set, []float64{0, 0.4, 0, 0.5, 1}, []bool{true, false, false, true, false}))
}

func TestBadAnnotationsReportsBothMethods(t *testing.T) {
	dir := t.TempDir()
	training, heldOut, err := scenes.Generate(scenes.Settings{Train: 8, Val: 2, Size: 48})
	require.NoError(t, err)
	require.NoError(t, training.Write(dir))
	require.NoError(t, heldOut.Write(dir))
	report, err := Run(t.Context(), "bad-annotations", Settings{Data: dir, Steps: 2, Repeats: 1, Cases: []string{"swapped"}})
	require.NoError(t, err)
	require.Contains(t, report.Metrics, "swapped_plain_ap50")
	require.Contains(t, report.Metrics, "swapped_self_paced_recall")
}
