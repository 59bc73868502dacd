package imageset_test

import (
	"context"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/imageset"
)

// twoImages returns a set whose files have one name, in the folders of the classes 0 and 1.
func twoImages(t *testing.T, format dataset.Format, ids [2]string, objects ...[]dataset.Object) *dataset.Set {
	set := &dataset.Set{Split: "train", Format: format, Numbered: true, Classes: []dataset.Class{{Name: "0", Number: 1}, {Name: "1", Number: 2}}}
	for i, id := range ids {
		pixels := image.NewGray(image.Rect(0, 0, 40, 20))
		pixels.Pix[0] = uint8(100 + i)
		file, err := os.Create(filepath.Join(t.TempDir(), "a.png"))
		require.NoError(t, err)
		require.NoError(t, png.Encode(file, pixels))
		require.NoError(t, file.Close())
		set.Examples = append(set.Examples, dataset.Example{ID: id, Number: int64(i + 1), Width: 40, Height: 20, File: file.Name(), Objects: objects[i]})
	}
	return set
}

func TestEveryFormatReadsBackAsWritten(t *testing.T) {
	outline := [][]float64{{0, 0, 10, 0, 10, 5}}
	mask, err := dataset.MaskFromPolygons(40, 20, outline)
	require.NoError(t, err)
	triangle, box := dataset.Object{Class: 1, Box: dataset.Box{W: 10, H: 5}, Mask: mask}, dataset.Object{Box: dataset.Box{X: 2.5, Y: 5, W: 20, H: 10}}
	difficult, zero, one := dataset.Object{Class: 1, Box: box.Box, Difficult: true}, []dataset.Object{{}}, []dataset.Object{{Class: 1}}
	for _, set := range []*dataset.Set{
		twoImages(t, dataset.VOC, [2]string{"a.b", "c"}, []dataset.Object{box, difficult}, nil),
		twoImages(t, dataset.COCO, [2]string{"a", "a-2"}, []dataset.Object{triangle, box}, nil),
		twoImages(t, dataset.YOLO, [2]string{"x/a", "y/a"}, []dataset.Object{triangle, box}, []dataset.Object{box}),
		twoImages(t, dataset.ClassFolders, [2]string{"train/0/a", "train/1/a"}, zero, one),
		twoImages(t, dataset.ClassList, [2]string{"=a", "x/a"}, one, zero),
		twoImages(t, dataset.IDX, [2]string{"1", "2"}, one, zero),
	} {
		dir := filepath.Join(t.TempDir(), "new")
		require.NoError(t, imageset.Write(t.Context(), dir, set), set.Format)
		got, err := imageset.Open(dir, "train")
		require.NoError(t, err, set.Format)
		require.Equal(t, set.Format, got.Format)
		require.Equal(t, set.Classes, got.Classes, set.Format)
		require.Equal(t, 2, got.Len(), set.Format)
		for i, e := range got.Examples {
			want := set.Examples[i]
			pixels, err := e.Image()
			require.NoError(t, err, set.Format)
			require.Equal(t, []any{want.ID, uint8(100 + i), len(want.Objects)}, []any{e.ID, pixels.Pix[0], len(e.Objects)}, set.Format)
			for j, o := range want.Objects {
				require.Equal(t, []any{o.Class, o.Box, o.Difficult}, []any{e.Objects[j].Class, e.Objects[j].Box, e.Objects[j].Difficult}, set.Format)
				if o.Mask != nil {
					require.Equal(t, outline, e.Objects[j].Mask.Polygons(), set.Format)
				}
			}
		}
	}
}

func TestTheTestSplitOfIDXReadsBackAlone(t *testing.T) {
	set, dir := twoImages(t, dataset.IDX, [2]string{"1", "2"}, []dataset.Object{{Class: 1}}, []dataset.Object{{Class: 1}}), t.TempDir()
	set.Split = "t10k"
	require.NoError(t, imageset.Write(t.Context(), dir, set))
	got, err := imageset.Open(dir, "test")
	require.NoError(t, err)
	require.Equal(t, []int{0, 2}, got.Counts())
}

func TestARelabelledImageTakesNoOtherImagesName(t *testing.T) {
	one, dir := []dataset.Object{{Class: 1}}, t.TempDir()
	set := twoImages(t, dataset.ClassFolders, [2]string{"train/0/a", "train/1/a"}, one, one)
	require.NoError(t, imageset.Write(t.Context(), dir, set))
	for name, want := range map[string]uint8{"a.png": 101, "a-2.png": 100} {
		pixels, err := dataset.ReadImage(filepath.Join(dir, "train", "1", name))
		require.NoError(t, err)
		require.Equal(t, want, pixels.Pix[0])
	}
	require.ErrorContains(t, imageset.Write(t.Context(), dir, set), "new or empty folder")
}

func TestWritingStaysInItsFolderAndLeavesNoPart(t *testing.T) {
	parent := t.TempDir()
	set := twoImages(t, dataset.ClassList, [2]string{"../../a", "/b"}, []dataset.Object{{}}, []dataset.Object{{}})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, imageset.Write(cancelled, filepath.Join(parent, "cut"), set), context.Canceled)
	require.NoError(t, imageset.Write(t.Context(), filepath.Join(parent, "new"), set))
	entries, err := os.ReadDir(parent)
	require.NoError(t, err)
	require.Len(t, entries, 1)
	require.FileExists(t, filepath.Join(parent, "new", "_a.png"))
}
