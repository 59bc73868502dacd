package dataset_test

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/jpeg"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
)

// exifOf returns a directory of two tags, the second being the orientation.
func exifOf(order binary.ByteOrder, orientation uint16) []byte {
	mark := map[binary.ByteOrder]uint16{binary.LittleEndian: 0x4949, binary.BigEndian: 0x4d4d}[order]
	var tiff []byte
	for _, field := range []any{
		[]uint16{mark, 42}, uint32(8), uint16(2),
		[]uint16{0x0100, 3}, uint32(1), []uint16{3, 0},
		[]uint16{0x0112, 3}, uint32(1), []uint16{orientation, 0},
	} {
		tiff, _ = binary.Append(tiff, order, field)
	}
	return tiff
}

// photo returns an example whose 3×2 stored pixels have the shades 0 to 5.
func photo(t *testing.T, exif []byte, width, height int) dataset.Example {
	t.Helper()
	var plain bytes.Buffer
	shades := &image.Gray{Pix: []byte{0, 50, 100, 150, 200, 250}, Stride: 3, Rect: image.Rect(0, 0, 3, 2)}
	require.NoError(t, jpeg.Encode(&plain, shades, &jpeg.Options{Quality: 100}))
	segments := append([]byte("\xff\xd8\xff\xfe\x00\x04hi\xff\xe1\x00"), byte(8+len(exif)))
	path := filepath.Join(t.TempDir(), "photo.jpg")
	require.NoError(t, os.WriteFile(path, slices.Concat(segments, []byte("Exif\x00\x00"), exif, plain.Bytes()[2:]), 0o600))
	return dataset.Example{ID: "photo", File: path, Width: width, Height: height}
}

// shadesUpright returns each image's shades, with a slash after each row.
func shadesUpright(t *testing.T, examples ...dataset.Example) (all []string) {
	t.Helper()
	set := dataset.Set{Examples: examples}
	set.TurnUpright()
	for _, e := range set.Examples {
		picture, err := e.Image()
		require.NoError(t, err)
		var text []byte
		for row := range slices.Chunk(picture.Pix, picture.Stride) {
			for pixel := range slices.Chunk(row, 4) {
				text = append(text, '0'+byte((int(pixel[0])+25)/50))
			}
			text = append(text, '/')
		}
		all = append(all, string(text))
	}
	return all
}

// The expected shades are those of Pillow's exif_transpose.
func TestTurnUprightFollowsEveryOrientation(t *testing.T) {
	const stored = "012/345/"
	for orientation, want := range []string{stored, stored, "210/543/", "543/210/", "345/012/", "03/14/25/", "30/41/52/", "52/41/30/", "25/14/03/", stored} {
		for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
			require.Equal(t, []string{want}, shadesUpright(t, photo(t, exifOf(order, uint16(orientation)), 0, 0)), orientation)
		}
	}
	exif := exifOf(binary.BigEndian, 6)
	for cut := range exif {
		require.Equal(t, []string{stored}, shadesUpright(t, photo(t, exif[:cut], 0, 0)), cut)
	}
}

func TestTurnUprightFollowsTheAnnotatedSizes(t *testing.T) {
	quarter, half := exifOf(binary.BigEndian, 6), photo(t, exifOf(binary.BigEndian, 3), 3, 2)
	asShown, asStored := photo(t, quarter, 2, 3), photo(t, quarter, 3, 2)
	require.Equal(t, []string{"543/210/", "30/41/52/"}, shadesUpright(t, half, asShown))
	require.Equal(t, []string{"012/345/", "30/41/52/", "012/345/"}, shadesUpright(t, half, asShown, asStored))
	_, err := asShown.Image()
	require.ErrorContains(t, err, "is 3×2 pixels, but its annotations are for 2×3")
}

func TestOrientationAsALongAndAfterFillBytes(t *testing.T) {
	want := shadesUpright(t, photo(t, exifOf(binary.BigEndian, 6), 0, 0))
	long := exifOf(binary.BigEndian, 0)
	long[len(long)-9], long[len(long)-1] = 4, 6
	require.Equal(t, want, shadesUpright(t, photo(t, long, 0, 0)))

	filled := photo(t, exifOf(binary.LittleEndian, 6), 0, 0)
	file, err := os.ReadFile(filled.File)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filled.File, bytes.Replace(file, []byte("\xff\xe1"), []byte("\xff\xff\xff\xe1"), 1), 0o600))
	require.Equal(t, want, shadesUpright(t, filled))
}
