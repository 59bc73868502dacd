package yolo

import (
	"bytes"
	"image"
	"image/jpeg"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
)

// layOut writes the files. An image is 200×100 as stored, and its text is put before its pixels.
func layOut(t *testing.T, files map[string]string) string {
	var picture bytes.Buffer
	require.NoError(t, jpeg.Encode(&picture, image.NewGray(image.Rect(0, 0, 200, 100)), nil))
	dir := t.TempDir()
	for name, text := range files {
		if strings.HasSuffix(name, ".jpg") {
			text = picture.String()[:2] + text + picture.String()[2:]
		}
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

const dogLine = "1 0.25 0.5 0.125 0.25\n"

var dog = dataset.Object{Class: 1, Box: dataset.Box{X: 37.5, Y: 37.5, W: 25, H: 25}, Area: 625}

func TestTheUsualLayoutsAreRead(t *testing.T) {
	const list = "names: [cat, dog]\n"
	for name, c := range map[string]struct{ yaml, image, labels string }{
		"Ultralytics":     {"path: ../datasets/pets\ntrain: images/train # 1 image\ntest:\nnames:\n  0: cat\n  1: dog\n", "images/train/a.jpg", "labels/train/a.txt"},
		"Roboflow":        {"train: ../train/images\nval: ../valid/images\nnc: 2\nnames: ['cat', 'dog']\nroboflow:\n  version: 1\n", "train/images/a.jpg", "train/labels/a.txt"},
		"another machine": {`train: C:\Users\x\pets\train\images` + "\n" + list, "train/images/a.jpg", "train/labels/a.txt"},
		"a root":          {"path: pets\ntrain: [images]\n" + list, "pets/images/day 1/a.jpg", "pets/labels/day 1/a.txt"},
		"side by side":    {"train: photos\n" + list, "photos/a.jpg", "photos/a.txt"},
		"a list":          {"train: train.txt\n" + list, "images/a.jpg", "labels/a.txt"},
		"Windows":         {"\ufefftrain: .\\images\r\nnames:\r\n  '1': dog\r\n  '0': cat\r\n", "images/a.jpg", "labels/a.txt"},
	} {
		dir := layOut(t, map[string]string{"data.yaml": c.yaml, c.image: "", c.labels: dogLine, "train.txt": "./images/a.jpg\n"})
		for _, path := range []string{dir, filepath.Join(dir, "data.yaml")} {
			set, err := Read(path, "")
			require.NoError(t, err, name)
			require.Equal(t, "train", set.Split, name)
			require.Equal(t, []dataset.Class{{Name: "cat", Number: 1}, {Name: "dog", Number: 2}}, set.Classes, name)
			require.Equal(t, []dataset.Example{{ID: "a", Number: 1, Width: 200, Height: 100, File: filepath.Join(dir, c.image), Objects: []dataset.Object{dog}}}, set.Examples, name)
		}
	}
}

const twoClasses = "train: images\nnames: [cat, dog]\n"

func TestPolygonsBackgroundsAndDirt(t *testing.T) {
	set, err := Read(layOut(t, map[string]string{
		"data.yaml": twoClasses, "images/a/1.jpg": "", "images/b/1.jpg": "", "images/b/2.jpg": "", "labels/b/2.txt": "",
		"labels/a/1.txt": "0 0 0 0.25 0 0.25 0.5 0 0.5\r\n\r\n1.0\t0.25 0.5 0.125 0.25 \r\n1.0 0.25 0.5 0.125 0.25\r\n0 0.5 0.5 0 0",
	}), "train")
	require.NoError(t, err)
	require.Equal(t, "a/1", set.Examples[0].ID)
	require.Equal(t, []int{1, 1}, set.Counts())
	square := set.Examples[0].Objects[0]
	require.Equal(t, dataset.Box{W: 50, H: 50}, square.Box)
	require.Equal(t, 2500, square.Mask.Area())
	require.InDelta(t, 2500, square.Area, 1e-9)
	require.Equal(t, dog, set.Examples[0].Objects[1])
	for _, want := range []string{"no objects (1): b/1", "no area or lie outside their image (1): line 5", "repeated (1): line 4"} {
		require.Contains(t, strings.Join(set.Notes, "\n"), want)
	}
}

func TestAPoseIsReadAsItsBox(t *testing.T) {
	set, err := Read(layOut(t, map[string]string{
		"data.yaml": twoClasses + "kpt_shape: [2, 3]\n", "images/a.jpg": "", "labels/a.txt": strings.TrimSpace(dogLine) + " 0.1 0.1 2 0.2 0.2 1",
	}), "")
	require.NoError(t, err)
	require.Equal(t, []dataset.Object{dog}, set.Examples[0].Objects)
}

func TestLabelsReferToTheUprightImage(t *testing.T) {
	const quarterTurn = "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	set, err := Read(layOut(t, map[string]string{"data.yaml": twoClasses, "images/a.jpg": quarterTurn, "labels/a.txt": dogLine}), "")
	require.NoError(t, err)
	require.Equal(t, dataset.Box{X: 18.75, Y: 75, W: 12.5, H: 50}, set.Examples[0].Objects[0].Box)
	pixels, err := set.Examples[0].Image()
	require.NoError(t, err)
	require.Equal(t, image.Pt(100, 200), pixels.Rect.Size())
}

func TestSplitsAreListedAndNeverConfused(t *testing.T) {
	dir := layOut(t, map[string]string{
		"data.yaml": "train: images\nval: images\ntest: ../test/images\nnc: 2\n", "images/a.jpg": "", "labels/a.txt": dogLine,
	})
	_, err := Read(dir, "test")
	require.Equal(t, &dataset.SplitError{Source: dir, Split: "test", Splits: []string{"train", "val"}}, err)
	set, err := Read(dir, "valid")
	require.NoError(t, err)
	require.Equal(t, []string{"class_0", "class_1"}, set.ClassNames())
	require.Contains(t, strings.Join(set.Notes, "\n"), "the split val has the training images")
}

func TestFaultsAreNamed(t *testing.T) {
	for want, file := range map[string][2]string{
		`a.txt, line 2: the class is "2"`:   {"labels/a.txt", dogLine + "2 0.5 0.5 0.1 0.1"},
		`the class is "dog"`:                {"labels/a.txt", "dog 0.5 0.5 0.1 0.1"},
		`"50" is not a fraction`:            {"labels/a.txt", "0 50 50 10 10"},
		`"0,5" is not a fraction`:           {"labels/a.txt", "0 0,5 0,5 0,1 0,1"},
		`"nan" is not a fraction`:           {"labels/a.txt", "0 nan 0.5 0.1 0.1"},
		"with no score":                     {"labels/a.txt", "0 0.5 0.5 0.1 0.1 0.93"},
		"nc is 3, but there are 2 names":    {"data.yaml", twoClasses + "nc: 3"},
		"lack class 0":                      {"data.yaml", "train: images\nnames: {1: cat, 2: dog}"},
		"several classes have the name cat": {"data.yaml", "train: images\nnames: [cat, cat]"},
		"no split: train (photos)":          {"data.yaml", "train: photos\nnc: 2"},
		"data.yaml: yaml: line":             {"data.yaml", "train: images\nnames: [cat"},
		"no image of the split train has":   {"data.yaml", "train: other\nnc: 2"},
		"need the size of each image":       {"images/b.png", "not an image"},
		"would share their labels":          {"images/a.png", ""},
	} {
		files := map[string]string{"data.yaml": twoClasses, "images/a.jpg": "", "labels/a.txt": dogLine, "other/b.jpg": ""}
		files[file[0]] = file[1]
		_, err := Read(layOut(t, files), "")
		require.ErrorContains(t, err, want)
	}
}

func FuzzParsers(f *testing.F) {
	f.Add(twoClasses, dogLine+"0 0 0 0.25 0 0.25 0.5")
	f.Add("val: [a, b]\nnames: {0: a}\nkpt_shape: [1, 2]", "0 0.5 0.5 1 1 0 0")
	f.Fuzz(func(t *testing.T, yaml, labels string) {
		c, err := parseConfig(yaml)
		image := labelledImage{Example: dataset.Example{Width: 20, Height: 10}}
		if err == nil && c.parseLabels(&image, "a.txt", labels) == nil {
			require.False(t, slices.ContainsFunc(image.Objects, func(o dataset.Object) bool { return o.Box.Empty() || o.Class >= len(c.classes) }))
		}
	})
}
