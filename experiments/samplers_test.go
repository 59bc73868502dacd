package experiments

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/run"
	"github.com/go-spl/spl/spld"
)

func writeSample(t *testing.T, path, text string) string {
	require.NoError(t, output.File(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}))
	return path
}

// vocLayout has so many images in trainval, each with a person and the first with
// a dog too, and three more in test. Its val split is part of trainval.
func vocLayout(t *testing.T, training int) string {
	dir := filepath.Join(t.TempDir(), "VOC2007")
	const object = `<object><name>%s</name><bndbox><xmin>%d</xmin><ymin>5</ymin><xmax>%d</xmax><ymax>30</ymax></bndbox></object>`
	var ids []string
	for i := range training + 3 {
		id, objects := fmt.Sprintf("%06d", i+1), fmt.Sprintf(object, "person", 2, 20)
		if i == 0 || i == training {
			objects += fmt.Sprintf(object, "dog", 25, 45)
		}
		writeSample(t, filepath.Join(dir, "Annotations", id+".xml"), "<annotation><size><width>48</width><height>48</height></size>"+objects+"</annotation>")
		require.NoError(t, output.File(filepath.Join(dir, "JPEGImages", id+".jpg"), func(w io.Writer) error {
			return jpeg.Encode(w, image.NewGray(image.Rect(0, 0, 48, 48)), nil)
		}))
		ids = append(ids, id)
	}
	for split, listed := range map[string][]string{"trainval": ids[:training], "val": ids[:1], "test": ids[training:]} {
		writeSample(t, filepath.Join(dir, "ImageSets", "Main", split+".txt"), strings.Join(listed, "\n"))
	}
	return dir
}

// cityscapesLayout has so many images in train and three in val, each with a car and a rider.
func cityscapesLayout(t *testing.T, training int) string {
	const road, rider, car = 7, 25000, 26000
	dir, instances := t.TempDir(), image.NewGray16(image.Rect(0, 0, 48, 48))
	for y := range 48 {
		for x := range 48 {
			instances.SetGray16(x, y, color.Gray16{Y: []uint16{car, road, rider}[x/16]})
		}
	}
	for split, n := range map[string]int{"train": training, "val": 3} {
		for i := range n {
			for folder, suffix := range map[string]string{"gtFine": "gtFine_instanceIds", "leftImg8bit": "leftImg8bit"} {
				path := filepath.Join(dir, folder, split, "ulm", fmt.Sprintf("ulm_%06d_%06d_%s.png", n, i, suffix))
				require.NoError(t, output.File(path, func(w io.Writer) error { return png.Encode(w, instances) }))
			}
		}
	}
	return dir
}

func samplersTable(t *testing.T, report *Report, name string) [][]string {
	i := slices.IndexFunc(report.Tables, func(table Table) bool { return table.Name == "samplers-"+name })
	require.GreaterOrEqual(t, i, 0, name)
	return report.Tables[i].Rows
}

// shrunkenStudy has the tiny backbone and small images, whatever the preset.
func shrunkenStudy(t *testing.T, settings Settings) *samplerStudy {
	study, err := newSamplerStudy(t.Context(), settings)
	require.NoError(t, err)
	study.shared.Backbone, study.shared.Size, study.shared.MaxSize = "tiny", 48, 48
	study.scenes.Train, study.scenes.Val = 12, 3
	return study
}

func TestSamplersReadThePapersLayouts(t *testing.T) {
	for _, c := range []struct {
		preset, data, splits string
		objects              [][]string
	}{
		{"voc", vocLayout(t, 1), "of trainval, scored on the 3 of test", [][]string{{"voc", "dog", "2"}, {"voc", "person", "2"}}},
		{"Cityscapes", cityscapesLayout(t, 1), "of train, scored on the 3 of val", [][]string{{"cityscapes", "rider", "2"}, {"cityscapes", "car", "2"}}},
	} {
		settings := Settings{Data: c.data, Preset: c.preset, Steps: 2, Repeats: 1, Methods: []string{"diverse-spl"}}
		report, err := shrunkenStudy(t, settings).compare(t.Context(), settings)
		require.NoError(t, err)
		require.Contains(t, report.Findings[0], c.splits)
		require.Contains(t, report.Findings[0], "not reproduced")
		require.ElementsMatch(t, c.objects, samplersTable(t, report, "objects"))
		require.Len(t, samplersTable(t, report, "thirds"), 3)
	}
}

func TestEachSamplerMethodHasItsOwnRun(t *testing.T) {
	study := shrunkenStudy(t, Settings{Steps: 100})
	recipe := func(method string) run.Settings {
		return study.runSettings(trial{trialKey: trialKey{maskDetector, method, 7}})
	}
	for _, method := range samplerMethods[:6] {
		got := recipe(method)
		require.Equal(t, []any{maskDetector, method, "none", uint64(7)}, []any{got.Model, got.Sampler, got.Regularizer, got.Seed})
		require.Zero(t, got.Priors)
	}
	paced := recipe(pacedDraws)
	require.Equal(t, []any{"diverse", "hard", run.Priors{Region: true, Group: "classes", Norm: spld.Half}}, []any{paced.Sampler, paced.Regularizer, paced.Priors})
	require.Equal(t, new(0.0), recipe("alpha 0").Alpha)
	require.Equal(t, new(0.05), recipe("gamma 5/steps").SamplerGamma)
	require.InDelta(t, 10, recipe("k 10").K, 0)
	require.Nil(t, recipe("k 10").Alpha)
}

func TestSweepsShareTheDiverseTrials(t *testing.T) {
	var last [2]int
	settings := Settings{
		Steps: 1, Repeats: 1, Cases: []string{boxDetector}, Methods: []string{"k-10"}, Out: t.TempDir(),
		Progress: func(done, total int) { last = [2]int{done, total} },
	}
	study := shrunkenStudy(t, settings)
	report, err := study.compare(t.Context(), settings)
	require.NoError(t, err)
	require.Equal(t, [2]int{2, 2}, last)
	var labels []string
	for _, row := range samplersTable(t, report, "sweeps") {
		labels = append(labels, row[0])
	}
	require.Equal(t, []string{"alpha 0.5 (default)", "gamma 1/steps (default)", "k 5 (default)", "k 10"}, labels)

	again, err := study.compare(t.Context(), settings)
	require.NoError(t, err)
	require.Equal(t, report.Tables, again.Tables)
	require.Contains(t, again.Findings[len(again.Findings)-1], "2 of 2 trials were taken")
}

func TestSamplerTrialResumesFromItsCheckpoint(t *testing.T) {
	study := shrunkenStudy(t, Settings{Steps: 4})
	key := trialKey{boxDetector, pacedDraws, 1}
	want, err := study.try(t.Context(), trial{trialKey: key})
	require.NoError(t, err)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var steps []int
	study.shared.Progress = func(step, _ int) {
		if steps = append(steps, step); step == 2 {
			cancel()
		}
	}
	kept := trial{key, t.TempDir()}
	_, err = study.try(ctx, kept)
	require.ErrorIs(t, err, context.Canceled)
	got, err := study.try(t.Context(), kept)
	require.NoError(t, err)
	require.Equal(t, []int{1, 2, 3, 4}, steps)
	require.Equal(t, want, got)
}

func TestDifficultyFileFeedsSamplersAndThirds(t *testing.T) {
	dir, path := vocLayout(t, 2), filepath.Join(t.TempDir(), "scores.csv")
	const training = "id,score\n000002,20\n000001,10\n"
	recipes := map[string]bool{}
	read := func(text string) *scoredData {
		study := shrunkenStudy(t, Settings{Data: dir, Difficulty: writeSample(t, path, text)})
		require.Equal(t, []string{"person", "dog"}, study.classes)
		require.Equal(t, []string{"dog"}, study.rareClasses())
		c, err := study.comparison(t.Context())
		require.NoError(t, err)
		recipes[c.recipe] = true
		return study.real
	}
	whole := read(training + "000003,3\n000004,2\n000005,1\n")
	require.Equal(t, [][]float64{{10, 20}, {3, 2, 1}}, [][]float64{whole.training, whole.heldOut})
	part := read(training)
	require.Len(t, part.heldOut, 3)
	require.Contains(t, strings.Join(part.Notes, "\n"), "built-in estimator cuts the thirds")
	require.Len(t, recipes, 2, "trials with other scores are not reused")
}

func TestSamplersRefuseWhatTheyCannotUse(t *testing.T) {
	for want, settings := range map[string]Settings{
		"are for a real data set":  {Preset: "voc"},
		"none":                     {Pretrained: filepath.Join(t.TempDir(), "none")},
		`unknown method "alpha-0"`: {Cases: []string{maskDetector}, Methods: []string{"alpha-0"}},
		`unknown preset "coco"`:    {Data: vocLayout(t, 1), Preset: "coco"},
	} {
		_, err := Run(t.Context(), "samplers", settings)
		require.ErrorContains(t, err, want)
	}
	_, err := Run(t.Context(), "paces", Settings{Preset: "voc"})
	require.ErrorContains(t, err, "takes no preset")
}

func TestVerdictsStateNullAndNegativeResults(t *testing.T) {
	r := &results{seeds: []uint64{0, 1, 2}, outcomes: map[trialKey]outcome{}}
	for method, values := range map[string][]float64{
		uniformDraws: {0.4, 0.5, 0.6}, easyFirst: {0.5, 0.5, 0.5}, hardFirst: {0.31, 0.4, 0.49}, diverseDraws: {0.51, 0.6, 0.69},
	} {
		for i, x := range values {
			r.outcomes[trialKey{"a", method, r.seeds[i]}] = outcome{Numbers: map[string]float64{overallAP.name: x}}
		}
	}
	require.Equal(t, []string{
		"a, AP50 against uniform's 0.500. None is clearly better. No clear difference: curriculum (0.00 ± 0.25). Worse: inverse (−0.100 ± 0.025).",
	}, r.verdicts("a", samplerMethods[:3], uniformDraws, overallAP))
	require.Equal(t, []string{"a, AP50 against uniform's 0.500. Better: diverse (0.100 ± 0.025)."}, r.verdicts("a", samplerMethods[3:], uniformDraws, overallAP))
}
