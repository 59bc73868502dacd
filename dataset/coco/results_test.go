package coco_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/coco"
)

func pets(numbered bool) *dataset.Set {
	return &dataset.Set{
		Source: "pets", Format: dataset.COCO, Numbered: numbered,
		Classes: []dataset.Class{{Name: "cat", Number: 3}, {Name: "Dog", Number: 18}, {Name: "DOG", Number: 19}},
		Examples: []dataset.Example{
			{ID: "a", Number: 1 << 40, File: "val/a_left.png", Width: 5, Height: 4},
			{ID: "000007", Number: 0, File: "val/000007.jpg", Width: 5, Height: 4},
			{ID: "0", Number: 9, File: "val/0.jpg", Width: 5, Height: 4},
		},
	}
}

// found gives the image and class of the only result in a file, or else the error.
func found(t *testing.T, set *dataset.Set, text string) string {
	path := filepath.Join(t.TempDir(), "r.json")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	detections, err := coco.ReadResults(path, set)
	if err != nil {
		require.ErrorContains(t, err, "r.json: ")
		return err.Error()
	}
	require.Len(t, detections, 1)
	return fmt.Sprintf("image %d, class %d", detections[0].Image, detections[0].Class)
}

func result(image, category string) string {
	return fmt.Sprintf(`[{"image_id":%s,"category_id":%s,"score":0.5,"bbox":[1,1,2,2]}]`, image, category)
}

func TestIDsInResults(t *testing.T) {
	for _, c := range []struct{ image, category, want string }{
		{`1099511627776`, `3`, "image 0, class 0"},
		{`0`, `18.0`, "image 1, class 1"},
		{`"9"`, `"19"`, "image 2, class 2"},
		{`"000007"`, `"Dog"`, "image 1, class 1"},
		{`"x\\a_left.PNG"`, `" CAT"`, "image 0, class 0"},
		{`"0.jpg"`, `3`, "image 2, class 0"},
		{`"0"`, `3`, "one image's id and another's file"},
		{`7`, `3`, `result 1: the image_id 7 is not an image of pets, whose ids are like 1099511627776 or "a"`},
		{`9`, `1`, "the category_id 1 is not a class of pets, which has 3 cat, 18 Dog"},
		{`9`, `"dog"`, "could mean more than one"},
		{`9.5`, `3`, "neither a string nor a whole number"},
		{`null`, `3`, "it has no image_id"},
	} {
		require.Contains(t, found(t, pets(true), result(c.image, c.category)), c.want)
	}
	// A place among the sorted IDs is no id that a detector could know.
	require.Contains(t, found(t, pets(false), result(`9`, `3`)), "is not an image")
	require.Equal(t, "image 2, class 0", found(t, pets(false), result(`0`, `3`)))
}

func TestAnIDThatIsAnotherClassesNameIsRefused(t *testing.T) {
	digits := pets(true)
	digits.Classes = []dataset.Class{{Name: "0", Number: 1}, {Name: "1", Number: 2}}
	require.Contains(t, found(t, digits, result(`9`, `"1"`)), "one category's id and another's name")
	require.Equal(t, "image 2, class 0", found(t, digits, result(`9`, `1`)))
	require.Equal(t, "image 2, class 1", found(t, digits, result(`9`, `"2"`)))
	digits.Classes = []dataset.Class{{Name: "02", Number: 1}, {Name: "03", Number: 2}}
	require.Contains(t, found(t, digits, result(`9`, `"02"`)), "one category's id and another's name")
}

func TestAResultsFilePrevailsOverItsID(t *testing.T) {
	for image, want := range map[string]string{
		`0,"file_name":"0.jpg"`: "image 2", `7,"file_name":"/data/val/000007.jpg"`: "image 1", `9,"file_name":"0.jpg"`: "image 2", `9,"file_name":null`: "image 2",
		`9,"file_name":"z.jpg"`: `its file_name is "z.jpg", but its image_id 9 is that of val/0.jpg`,
	} {
		require.Contains(t, found(t, pets(true), result(image, `3`)), want)
	}
}

func TestAResultsFileTellsNamesakesApart(t *testing.T) {
	set := pets(true)
	set.Examples[0].ID, set.Examples[0].File = "day1/x", "val/day1/x.jpg"
	set.Examples[2].ID, set.Examples[2].File = "day2/x", "val/day2/x.jpg"
	require.Equal(t, "image 0, class 0", found(t, set, result(`9,"file_name":"C:\\data\\day1\\x.jpg"`, `3`)))
	require.Equal(t, "image 2, class 0", found(t, set, result(`9,"file_name":"x.jpg"`, `3`)))
	set.Examples[0].ID, set.Examples[0].File = "5", "val/x.png"
	set.Examples[2].ID, set.Examples[2].File = "9", "val/x.jpg"
	require.Equal(t, "image 0, class 0", found(t, set, result(`9,"file_name":"x.png"`, `3`)))
}

func TestResultsInADataSetGoByName(t *testing.T) {
	require.Equal(t, "image 1, class 0", found(t, pets(true),
		`{"images":[{"id":9,"file_name":"000007.jpg"}],"categories":[{"id":18,"name":"cat"}],"annotations":`+result(`9`, `18`)+`}`))
}

func TestResultsReadBack(t *testing.T) {
	mask, err := dataset.MaskFromRuns(5, 4, []uint32{5, 2, 2, 2, 9})
	require.NoError(t, err)
	want := []dataset.Detection{
		{Image: 2, Class: 2, Score: 1.0 / 3, Box: dataset.Box{X: -0.1, Y: 1e-9, W: 2.5}},
		{Image: 0, Class: 1, Score: -2, Box: dataset.Box{W: 1, H: 1}, Mask: mask},
		{Image: 1, Box: mask.Bounds(), Mask: mask, BoxFromMask: true},
	}
	path := filepath.Join(t.TempDir(), "r.json")
	for _, set := range []*dataset.Set{pets(true), pets(false)} {
		require.NoError(t, coco.WriteResults(path, set, want))
		for _, bad := range []dataset.Detection{{Image: 3}, {Score: math.NaN()}} {
			require.ErrorContains(t, coco.WriteResults(path, set, []dataset.Detection{bad}), "detection 1")
		}
		got, err := coco.ReadResults(path, set)
		require.NoError(t, err)
		require.Equal(t, mask.Area(), got[1].Mask.Intersection(mask))
		require.Equal(t, want, got)
	}
	require.NoError(t, coco.WriteResults(path, pets(true), nil))
	got, err := coco.ReadResults(path, pets(true))
	require.NoError(t, err)
	require.Empty(t, got)
}
