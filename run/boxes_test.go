package run

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/scenes"
	"github.com/go-spl/spl/models/rcnn"
)

func TestSingleBoxesLoseTheirWeightUnlessConfirmed(t *testing.T) {
	split, _, err := scenes.Generate(scenes.Settings{Seed: 1, Train: 100, Size: 64, Classes: 2, MaxObjects: 2})
	require.NoError(t, err)
	set := split.Set
	const each = 8 // images with a wrong class, a box beside its object, and a missing box
	for i := range 3 * each {
		switch e := &set.Examples[i]; i / each {
		case 0:
			e.Objects[0].Class = 1 - e.Objects[0].Class
		case 1:
			box := &e.Objects[0].Box
			if box.X += 0.6 * box.W; box.MaxX() > 64 {
				box.X -= 1.2 * box.W
			}
		default:
			e.Objects = e.Objects[1:]
		}
	}
	// The reviewer keeps the first fault of each kind.
	text := "id,kind,label,suggestion,x,y,width,height,suggested_x,suggested_y,suggested_width,suggested_height,decision\n"
	spell := func(b dataset.Box) string { return fmt.Sprintf("%g,%g,%g,%g", b.X, b.Y, b.W, b.H) }
	for _, e := range []dataset.Example{set.Examples[0], set.Examples[each]} {
		text += fmt.Sprintf("%s,spurious,%s,,%s,,,,,reject\n", e.ID, set.Classes[e.Objects[0].Class].Name, spell(e.Objects[0].Box))
	}
	text += fmt.Sprintf("%s,missing,,disc,,,,,%s,reject\n", set.Examples[2*each].ID, spell(split.Truth[2*each][0].Box))

	settings := Settings{Set: set, Out: t.TempDir(), Corrections: textFile(t, text), Recipe: Recipe{Model: "faster-rcnn", Steps: 400, Batch: 2}}
	result, err := Train(t.Context(), settings)
	require.NoError(t, err)
	var found [3]int
	others := 0
	for _, b := range result.BoxWeights {
		switch kind := b.Image / each; {
		case b.Weight*b.ClassWeight == 1:
		case kind == 0 && b.Object == 0 && b.ClassWeight == 0, kind == 1 && b.Object == 0 && b.Weight == 0,
			kind == 2 && b.Object < 0 && b.Box.IoU(split.Truth[b.Image][0].Box) >= 0.5:
			require.NotZero(t, b.Image%each, "the reviewer kept that of image %d", b.Image)
			found[kind]++
		case kind != 1: // whose objects are left without a box
			others++
		}
	}
	require.Positive(t, slices.Min(found[:]), found)
	require.Greater(t, found[0]+found[1]+found[2], others, found)
	require.Equal(t, []float64{1, 1}, []float64{result.Weights[0], result.Weights[each]})

	header, rows := table(t, files(t, settings.Out)["boxes.csv"])
	require.Equal(t, "id label x y width height weight class_weight", strings.Join(header, " "))
	require.Len(t, rows, len(result.BoxWeights))
	require.Equal(t, fmt.Sprintf("000001,%s,%s,1,1", set.Classes[set.Examples[0].Objects[0].Class].Name, spell(set.Examples[0].Objects[0].Box)), strings.Join(rows[0], ","))
}

// Rescoring evaluates images between the steps, which the boxes' tables record too.
func TestBoxesResumeExactlyWhileTheSamplerIsRescored(t *testing.T) {
	settings := Settings{Data: sceneFolder(t, scenes.Settings{}), ValSplit: none, Out: t.TempDir(), Resume: true, Recipe: Recipe{
		Model: "faster-rcnn", Steps: 6, Batch: 2, Size: 32, WarmUp: 2, Regularizer: "linear", Sampler: "balanced", DifficultyFromLosses: true,
	}}
	_, err := Train(t.Context(), settings)
	require.NoError(t, err)
	want := files(t, settings.Out)
	settings.Out = t.TempDir()
	for _, step := range []int{1, 4, 6} {
		interrupt(t, settings, step)
	}
	_, err = Train(t.Context(), settings)
	require.NoError(t, err)
	for name, got := range files(t, settings.Out) {
		require.True(t, want[name] == got, name)
	}
}

func TestBoxesTakeTheRegularizerAndDiversity(t *testing.T) {
	data := sceneFolder(t, scenes.Settings{})
	boxes := func(pace, regularizer string, priors Priors) []rcnn.WeightedBox {
		recipe := Recipe{Model: "faster-rcnn", Steps: 6, Batch: 2, Pace: pace, Regularizer: regularizer}
		result, err := Train(t.Context(), Settings{Data: data, ValSplit: none, Recipe: recipe, Priors: priors})
		require.NoError(t, err)
		return result.BoxWeights
	}
	require.Nil(t, boxes("cutoff", "linear", Priors{}))
	soft := func(b rcnn.WeightedBox) bool { return b.Weight > 0 && b.Weight < 1 }
	require.False(t, slices.ContainsFunc(boxes("", "", Priors{}), soft))
	linear := boxes("", "linear", Priors{})
	require.True(t, slices.ContainsFunc(linear, soft))
	require.False(t, slices.ContainsFunc(boxes("", "linear", Priors{Group: "classes", Norm: "half", Diversity: new(1e4)}), soft))

	for _, model := range []string{"mlp", "resnet"} {
		_, err := Train(t.Context(), Settings{Recipe: Recipe{Model: model, Pace: "Boxes"}})
		require.ErrorContains(t, err, "the pace boxes is for detectors")
	}
}

func TestJitterIsRefusedWhereItCannotApply(t *testing.T) {
	for want, recipe := range map[string]Recipe{
		"jitter is for detectors, not mlp":    {Model: "mlp", Jitter: new(0.1)},
		"jitter is for detectors, not resnet": {Model: "resnet", Jitter: new(0.1)},
		"jitter does nothing with no-augment": {Model: "faster-rcnn", Jitter: new(0.1), NoAugment: true},
		"the jitter is 0.6":                   {Model: "faster-rcnn", Jitter: new(0.6)},
	} {
		_, err := Train(t.Context(), Settings{Recipe: recipe})
		require.ErrorContains(t, err, want)
	}
}
