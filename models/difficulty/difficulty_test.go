package difficulty

import (
	"context"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/models/linear"
)

func box(class int, x, y, w, h float64) dataset.Object {
	return dataset.Object{Class: class, Box: dataset.Box{X: x, Y: y, W: w, H: h}}
}

// setOf returns images of 200×100 pixels, of cats, dogs and dining tables.
func setOf(images ...[]dataset.Object) *dataset.Set {
	set := &dataset.Set{Classes: []dataset.Class{{Name: "cat"}, {Name: "dog"}, {Name: "Dining Table"}}}
	for i, objects := range images {
		set.Examples = append(set.Examples, dataset.Example{ID: "image" + strconv.Itoa(i), Width: 200, Height: 100, Objects: objects})
	}
	return set
}

func scored(t *testing.T, model *Model, set *dataset.Set) *Result {
	t.Helper()
	result, err := model.Score(t.Context(), set)
	require.NoError(t, err)
	return result
}

var busy = []dataset.Object{box(0, 50, 25, 100, 50), box(0, 0, 0, 20, 10), box(2, 160, 40, 80, 20)}

func TestFeaturesByHand(t *testing.T) {
	got := (&reader{}).describe(&setOf(busy).Examples[0])
	// The last box is cut to 40×20 by the edge.
	want := featureVector{math.Log(3), math.Log(2), math.Log(0.01), math.Log(0.25*0.04) / 2, (0.45*math.Sqrt2 + 0.4) / 3, 2.0 / 3}
	require.InDeltaSlice(t, want[:], got[:], 1e-12)
}

func TestDefaultOrdersImagesAsPeopleWould(t *testing.T) {
	result := scored(t, Default(), setOf(
		[]dataset.Object{box(0, 20, 10, 160, 80)},
		nil,
		[]dataset.Object{box(0, 170, 10, 20, 10)},
		[]dataset.Object{box(0, 170, 10, 20, 10), box(1, 10, 80, 20, 10)},
	))
	require.IsIncreasing(t, result.Scores)
	require.Equal(t, []string{"images without objects (1) get the difficulty of a typical image with one"}, result.Notes)
	require.Contains(t, Default().Credit(), "Ionescu")
}

func TestAMissingSizeIsBorrowed(t *testing.T) {
	small := []dataset.Object{box(0, 10, 10, 20, 10)}
	set := setOf(small, small, []dataset.Object{box(0, 0, 0, 200, 100)})
	want := scored(t, Default(), set).Scores
	for i := range set.Examples { // from the other images, and at last from the boxes
		set.Examples[i].Width, set.Examples[i].Height = 0, 0
		result := scored(t, Default(), set)
		require.Equal(t, want, result.Scores)
		require.Contains(t, result.Notes[0], "200×100")
	}
}

func TestOddBoxesGiveFiniteScores(t *testing.T) {
	result := scored(t, Default(), setOf(
		[]dataset.Object{box(0, -50, -50, 10, 10)}, []dataset.Object{box(0, math.NaN(), 0, 5, 5)},
		[]dataset.Object{box(0, 0, 0, 1e300, 1e-300)}, slices.Repeat(busy, 5000),
	))
	for _, score := range result.Scores {
		require.InDelta(t, 1, score, 1)
	}
}

func TestClassificationImages(t *testing.T) {
	set := setOf([]dataset.Object{{Class: 0}}, []dataset.Object{{Class: 1}}, []dataset.Object{{Class: 2}})
	result := scored(t, Default(), set)
	require.True(t, allEqual(result.Scores))
	require.Len(t, result.Notes, 1)
	require.Contains(t, result.Notes[0], "all the difficulty scores are equal")

	// A ridge of 1 on one image a class halves each rank's distance from the mean.
	model, err := Fit(t.Context(), set, []float64{7, 900, 3}, Settings{})
	require.NoError(t, err)
	require.InDeltaSlice(t, []float64{0.5, 0.75, 0.25}, scored(t, model, set).Scores, 1e-9)

	set.Classes = []dataset.Class{{Name: "dining_table"}, {Name: "DOG"}, {Name: "yak"}}
	result = scored(t, model, set)
	require.InDeltaSlice(t, []float64{0.25, 0.75, 0.5}, result.Scores, 1e-9)
	require.Contains(t, result.Notes[0], `"yak"`)
}

// planted returns images in which small objects and dogs are hard.
func planted(seed uint64) (*dataset.Set, []float64) {
	random := rand.New(rand.NewPCG(seed, 0))
	images, scores := make([][]dataset.Object, 500), make([]float64, 500)
	for i := range images {
		side, class := 5*math.Exp(2*random.Float64()), random.IntN(3)
		images[i], scores[i] = []dataset.Object{box(class, 100*random.Float64(), 30, side, side)}, 1/side
		if class == 1 {
			scores[i] *= 3
		}
	}
	return setOf(images...), scores
}

func TestFitFindsAPlantedRule(t *testing.T) {
	train, scores := planted(1)
	test, truth := planted(2)
	tau := func(settings Settings) float64 {
		model, err := Fit(t.Context(), train, scores, settings)
		require.NoError(t, err)
		path := filepath.Join(t.TempDir(), "model.json")
		require.NoError(t, model.Save(path))
		loaded, err := Load(path)
		require.NoError(t, err)
		require.Equal(t, scored(t, model, test), scored(t, loaded, test))
		tau, err := Kendall(scored(t, loaded, test).Scores, truth)
		require.NoError(t, err)
		return tau
	}
	require.Greater(t, tau(Settings{}), 0.95)
	require.InDelta(t, 0.6, tau(Settings{NoClasses: true}), 0.15)
}

func TestBadInputIsNamed(t *testing.T) {
	fit := func(set *dataset.Set, scores ...float64) error {
		_, err := Fit(t.Context(), set, scores, Settings{})
		return err
	}
	require.ErrorContains(t, fit(setOf()), "no images")
	require.ErrorContains(t, fit(setOf(busy, nil), 1), "1 scores for 2 images")
	require.ErrorContains(t, fit(setOf(busy, nil), 1, math.Inf(1)), `"image1" has the score +Inf`)
	require.ErrorContains(t, fit(setOf(busy, nil), 2, 2), "every score is 2")
	require.ErrorContains(t, fit(setOf(nil, []dataset.Object{{Class: 3}}), 1, 2), "class 3")
	_, err := new(Model).Score(t.Context(), setOf(busy))
	require.ErrorContains(t, err, "empty")

	stopped, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = Default().Score(stopped, setOf(busy))
	require.ErrorIs(t, err, context.Canceled)
}

func TestVersion1ModelLoads(t *testing.T) {
	model, err := Load("testdata/model-v1.json")
	require.NoError(t, err)
	want := 0.5 + 0.25*(math.Log(2)-0.5) - 0.125*(math.Log(0.01)+2) + (-0.2+0.1)/2
	require.InDeltaSlice(t, []float64{want}, scored(t, model, setOf(busy)).Scores, 1e-12)
}

func sampleFile(t require.TestingT) string {
	file, err := os.ReadFile("testdata/model-v1.json")
	require.NoError(t, err)
	return string(file)
}

func TestOtherFilesAreRefused(t *testing.T) {
	sample := sampleFile(t)
	for cause, file := range map[string]string{
		"version 2":        strings.Replace(sample, `"version": 1`, `"version": 2`, 1),
		`method "pixels"`:  strings.Replace(sample, `"method": "annotations"`, `"method": "pixels"`, 1),
		`feature "colour"`: strings.Replace(sample, "log_classes", "colour", 1),
		"no features":      strings.Replace(sample, `"annotations": {`, `"other": {`, 1),
		"not a whole":      sample[:100],
		"after top-level":  sample + sample,
		"over 64 MB":       strings.Repeat(" ", maxFileSize) + sample,
		"version 3":        `{"annotations": [], "format": "spl-difficulty", "version": 3}`,
		"damaged":          strings.Replace(sample, "0.25", `"0.25"`, 1),
		"its intercept":    strings.Replace(sample, `"intercept": 0.5`, `"intercept": null`, 1),
		`of "log_classes"`: strings.Replace(sample, "0.25", "null", 1),
		`"log_least_area"`: strings.Replace(sample, `"mean": -2,`, "", 1),
		`class "cat"`:      strings.Replace(sample, "-0.2,", "null,", 1),
		`"spl-linear"`:     `{"format": "spl-linear", "version": 1}`,
	} {
		path := filepath.Join(t.TempDir(), "model.json")
		require.NoError(t, os.WriteFile(path, []byte(file), 0o600))
		_, err := Load(path)
		require.ErrorContains(t, err, cause)
		require.ErrorContains(t, err, path)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(sampleFile(f))
	onPixels, err := os.ReadFile(imageSample)
	require.NoError(f, err)
	f.Add(string(onPixels))
	f.Fuzz(func(t *testing.T, file string) {
		model, err := decode(strings.NewReader(file))
		if err != nil {
			return
		}
		if result, err := model.Score(t.Context(), setOf(busy)); err == nil {
			require.True(t, finite(result.Scores[0]))
		}
	})
}

func TestTheClassLimitIsOneThatLinearTakes(t *testing.T) {
	_, err := linear.New(mat.NewDense(2, numFeatures+maxClasses, nil), []float64{0, 1}, linear.Spec{Ridge: 1})
	require.NoError(t, err)

	set := setOf(nil, nil)
	set.Classes = nil
	for class := range maxClasses + 1 {
		set.Classes = append(set.Classes, dataset.Class{Name: strconv.Itoa(class)})
		set.Examples[0].Objects = append(set.Examples[0].Objects, box(class, 1, 1, 5, 5))
	}
	_, err = Fit(t.Context(), set, []float64{0, 1}, Settings{})
	require.ErrorContains(t, err, "4001 classes are too many")
}
