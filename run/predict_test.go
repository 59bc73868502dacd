package run

import (
	"bytes"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// savePair writes an image with one bright pixel, in the format that its name says.
func savePair(t *testing.T, name string, picture draw.Image, bright int) string {
	t.Helper()
	picture.Set(1-bright, 0, color.Gray{20})
	picture.Set(bright, 0, color.Gray{200})
	var content bytes.Buffer
	if strings.HasSuffix(name, ".JPG") {
		require.NoError(t, jpeg.Encode(&content, picture, nil))
	} else {
		require.NoError(t, png.Encode(&content, picture))
	}
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, content.Bytes(), 0o600))
	return path
}

func TestPredictReadsEveryKindOfPicture(t *testing.T) {
	r := image.Rect(0, 0, 2, 1)
	var paths []string
	for _, picture := range []draw.Image{image.NewGray(r), image.NewGray16(r), image.NewNRGBA(r), image.NewPaletted(r, palette.Plan9)} {
		paths = append(paths, savePair(t, "a.png", picture, 0), savePair(t, "b.JPG", picture, 1))
	}
	got, err := Predict(t.Context(), version1, PredictSettings{Files: paths})
	require.NoError(t, err)
	require.Len(t, got.Rows, len(paths))
	for i, row := range got.Rows {
		require.Greater(t, row.Probability, 0.6)
		require.Equal(t, Prediction{File: paths[i], ID: 1, Class: i % 2, Probability: row.Probability}, row)
	}
	require.Nil(t, got.Accuracy)
	require.Contains(t, got.Notes[0], "after step 25 of 40")
}

func TestPredictReadsIDX(t *testing.T) {
	data := t.TempDir()
	writeIDX(t, data, "train", sampleRun("").Images)
	for _, settings := range []PredictSettings{
		{Data: data, Split: "train"}, {Files: []string{data}, Split: "TRAIN"}, {Files: []string{filepath.Join(data, "train-images-idx3-ubyte")}},
	} {
		got, err := Predict(t.Context(), version1, settings)
		require.NoError(t, err)
		require.Equal(t, 6.0/7, *got.Accuracy)
		require.Equal(t, []int{7, 0, 1}, []int{got.Rows[6].ID, got.Rows[6].Class, *got.Rows[6].Label})
	}

	alone := filepath.Join(t.TempDir(), "new.idx")
	require.NoError(t, os.Rename(filepath.Join(data, "train-images-idx3-ubyte"), alone))
	got, err := Predict(t.Context(), version1, PredictSettings{Files: []string{alone}})
	require.NoError(t, err)
	require.Len(t, got.Rows, 7)
	require.Nil(t, got.Rows[6].Label)
	require.Nil(t, got.Accuracy)
}

func TestPredictNamesWhatItCannotRead(t *testing.T) {
	for want, settings := range map[string]PredictSettings{
		"nothing to classify":         {},
		"missing.png":                 {Files: []string{"missing.png"}},
		"predict.go: not a readable":  {Files: []string{"predict.go"}},
		"big.png: the image is 3×2":   {Files: []string{savePair(t, "big.png", image.NewGray(image.Rect(0, 0, 3, 2)), 0)}},
		"are 16×16 pixels in grey, b": {Data: small(t).Data},
		`unknown split "val"`:         {Files: []string{"a.png"}, Split: "val"},
		`device "tpu"`:                {Device: "tpu"},
	} {
		_, err := Predict(t.Context(), version1, settings)
		require.ErrorContains(t, err, want)
	}
	_, err := Predict(t.Context(), "testdata", PredictSettings{})
	require.ErrorContains(t, err, "testdata is not the folder of a run")
}

func TestFileNamesStayTextInCSV(t *testing.T) {
	var text strings.Builder
	rows := []Prediction{{File: "=a.png", ID: 1, Class: 2, Probability: 0.5}, {File: "b", ID: 2, Probability: 1, Label: new(3)}}
	require.NoError(t, (&Predictions{Rows: rows}).WriteCSV(&text))
	require.Equal(t, "file,id,class,probability,label\n'=a.png,1,2,0.5,\nb,2,0,1,3\n", text.String())
}

func TestPredictNeedsOnlyItsSplitAndNamesUnknownLabels(t *testing.T) {
	data, images := t.TempDir(), sampleRun("").Images
	images.Labels[2] = 9
	writeIDX(t, data, "t10k", images)
	got, err := Predict(t.Context(), version1, PredictSettings{Data: data})
	require.NoError(t, err)
	require.Equal(t, 5.0/7, *got.Accuracy)
	require.Contains(t, got.Notes, data+": row 3 has the label 9, but the model knows only 0 to 1")
}
