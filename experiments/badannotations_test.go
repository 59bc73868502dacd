package experiments

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset/scenes"
	"github.com/go-spl/spl/dataset/splits"
	"github.com/go-spl/spl/run"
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

func TestAShareOfTheBoxesIsCorrupted(t *testing.T) {
	clean, _, err := scenes.Generate(scenes.Settings{Train: 30, Val: 1, MaxObjects: 1})
	require.NoError(t, err)
	for fault, want := range map[string][3]int{relabelledBoxes: {6, 0, 0}, shiftedBoxes: {0, 6, 0}, missingBoxes: {0, 0, 6}, mixedBoxes: {2, 2, 2}} {
		set, corrupted := corruptBoxes(clean.Set, fault, 0.2, rand.New(rand.NewPCG(1, 0)))
		var got [3]int
		for id, e := range set.Examples {
			require.Equal(t, clean.Truth[id], clean.Set.Examples[id].Objects, "the set given is left alone")
			before := got
			switch was := clean.Truth[id][0]; {
			case len(e.Objects) == 0:
				got[2]++
			case e.Objects[0].Class != was.Class:
				got[0]++
			case e.Objects[0].Box != was.Box:
				require.InDelta(t, 1./3, was.Box.IoU(e.Objects[0].Box), 1e-9)
				got[1]++
			}
			require.Equal(t, got != before, corrupted[id])
		}
		require.Equal(t, want, got, fault)
	}
}

func TestRemovingBoxesLeavesTheAugmentationAlone(t *testing.T) {
	training, heldOut, err := scenes.Generate(scenes.Settings{Seed: 1, Train: 20, Val: 2, Size: 48})
	require.NoError(t, err)
	for i := range training.Set.Examples { // 2,000 objects are just enough to go without jitter
		e := &training.Set.Examples[i]
		e.Objects = slices.Repeat(e.Objects[:1], 100)
	}
	missing := trial{trialKey{missingBoxes, unweighted, 1}, t.TempDir()}
	_, err = tryAnnotations(t.Context(), missing, splits.Pair{Training: training.Set, HeldOut: heldOut.Set}, run.Settings{Recipe: run.Recipe{Model: boxDetector, Steps: 1}})
	require.NoError(t, err)
	written, err := os.ReadFile(filepath.Join(missing.dir, "settings.json"))
	require.NoError(t, err)
	require.Contains(t, string(written), `"jitter": 0,`)
}

func TestFlagNumbers(t *testing.T) {
	clean, _, err := scenes.Generate(scenes.Settings{Train: 5, Val: 1, MaxObjects: 1})
	require.NoError(t, err)
	require.Equal(t, map[string]float64{
		"precision": 1.0 / 3, "recall": 0.5, "share flagged": 0.6, "objects in a flagged image": 1, "objects in a kept image": 1,
	}, flagNumbers(clean.Set, []float64{0, 0.4, 0, 0.5, 1}, []bool{true, false, false, true, false}))
}

func TestBadAnnotationsReportsEveryMethod(t *testing.T) {
	dir := t.TempDir()
	training, heldOut, err := scenes.Generate(scenes.Settings{Train: 8, Val: 2, Size: 48})
	require.NoError(t, err)
	require.NoError(t, training.Write(dir))
	require.NoError(t, heldOut.Write(dir))
	report, err := Run(t.Context(), "bad-annotations", Settings{Data: dir, Steps: 2, Repeats: 1, Cases: []string{"swapped"}})
	require.NoError(t, err)
	require.Contains(t, report.Metrics, "swapped_plain_ap50")
	require.Contains(t, report.Metrics, "swapped_self_paced_recall")
	require.Contains(t, report.Metrics, "swapped_whole_images_ap")
}
