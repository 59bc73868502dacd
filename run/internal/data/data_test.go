package data

import (
	"image"
	"image/color"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
)

func TestColourSurvivesAPicture(t *testing.T) {
	shape, pixels := Shape{Height: 1, Width: 2, Channels: 3}, []uint8{1, 2, 3, 4, 5, 6}
	require.Equal(t, color.RGBA{2, 4, 6, 255}, shape.picture(pixels).At(1, 0))
	got := make([]uint8, shape.Size())
	shape.fit(got, shape.picture(pixels).(*image.RGBA))
	require.Equal(t, pixels, got)
}

func TestGalleryReadsWhatItCannotKeep(t *testing.T) {
	set := &dataset.Set{}
	for i := range 6 {
		picture := &image.Gray{Pix: []uint8{uint8(40 * i), 9}, Stride: 2, Rect: image.Rect(0, 0, 2, 1)}
		set.Examples = append(set.Examples, dataset.Example{Load: func() (image.Image, error) { return picture, nil }})
	}
	shape := Shape{4, 5, 3}
	whole, err := splitOf(set).Gallery(t.Context(), shape, GalleryBytes)
	require.NoError(t, err)
	part, err := splitOf(set).Gallery(t.Context(), shape, 3*shape.Size()-1)
	require.NoError(t, err)
	require.Equal(t, 2, part.Kept.Len())
	ids := []int{5, 0, 2}
	images, at, err := part.Fetch(ids)
	require.NoError(t, err)
	for i, id := range ids {
		require.Equal(t, whole.Kept.Image(id), images.Image(at[i]))
	}
}

func TestFolderGivesImagesOfAnyName(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"two\nlines.png", "B.PNG", ".hidden.png"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	got, err := imageFiles(dir)
	require.NoError(t, err)
	require.Len(t, got, 2)
}

func TestAClassIsDroppedIfNearlyAllItsImagesAreFlagged(t *testing.T) {
	images := splitOfImages(&dataset.Images{Labels: []int{0, 0, 2, 2}, Classes: 3})
	require.Empty(t, images.Dropped([]float64{1, 0, 1, 0}))
	require.Equal(t, []string{"2"}, images.Dropped([]float64{1, 1, 0, 0}))

	crowd := &dataset.Set{Classes: NumberedClasses(1), Examples: []dataset.Example{{Objects: make([]dataset.Object, 99)}, {Objects: make([]dataset.Object, 1)}}}
	require.Empty(t, splitOf(crowd).Dropped([]float64{0, 1}))
}
