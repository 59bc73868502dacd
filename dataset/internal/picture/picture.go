// Package picture decodes image files without trusting their headers, and holds
// the measures by which the sizes of images and masks are limited.
package picture

import (
	"bufio"
	"fmt"
	"image"
	"image/color"
	_ "image/gif" // the formats that image.Decode knows
	_ "image/jpeg"
	_ "image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	_ "golang.org/x/image/bmp" // and the rarer ones
	_ "golang.org/x/image/tiff"
	_ "golang.org/x/image/webp"
)

const (
	// MaxSide is the largest width or height of an image. Its square fits a uint32.
	MaxSide = 1<<16 - 1

	// MaxPixels is the largest image that is ever unpacked.
	MaxPixels = 1 << 27

	// Up to this size a header is believed, however short its file.
	alwaysPlausible = 1 << 22
)

var extensions = []string{".jpg", ".jpeg", ".jpe", ".jfif", ".jif", ".pjpeg", ".png", ".apng", ".bmp", ".dib", ".gif", ".tif", ".tiff", ".webp"}

// IsImage reports whether name has the extension of an image that Read knows.
func IsImage(name string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(name)))
}

// Holds reports whether the file at path is an image: by its extension or, if that
// says nothing, by its header.
func Holds(path string) bool {
	if extension := strings.ToLower(filepath.Ext(path)); slices.Contains([]string{".xml", ".json", ".txt", ".csv"}, extension) {
		return false
	} else if slices.Contains(extensions, extension) {
		return true
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // opening a pipe would wait for ever
		return false
	}
	_, _, err := Size(path)
	return err == nil
}

// Size returns the size of the image at path, from its header alone.
func Size(path string) (width, height int, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, 0, err
	}
	defer file.Close() //nolint:errcheck // only read from
	header, err := readHeader(file)
	return header.Width, header.Height, err
}

// Read decodes the image at path. Errors name the file.
func Read(path string) (image.Image, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read from
	if _, err := readHeader(file); err != nil {
		return nil, err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	decoded, format, err := image.Decode(bufio.NewReader(file))
	if err != nil {
		return nil, explain(path, format, err)
	}
	return decoded, nil
}

// Brightest returns the greatest value in a 16-bit image, but for a thousandth of
// its pixels, since a sensor has some that are stuck. It is false for any other file.
func Brightest(path string) (most uint16, deep bool) {
	file, err := os.Open(path)
	if err != nil {
		return 0, false
	}
	defer file.Close() //nolint:errcheck // only read from
	header, _ := readHeader(file)
	if m := header.ColorModel; m != color.Gray16Model && m != color.RGBA64Model && m != color.NRGBA64Model {
		return 0, false
	}
	decoded, _ := Read(path)
	pixels, deep := decoded.(image.RGBA64Image)
	if !deep {
		return 0, false
	}
	counts, n := make([]int, math.MaxUint16+1), header.Width*header.Height
	for i := range n {
		c := pixels.RGBA64At(i%header.Width, i/header.Width)
		counts[max(c.R, c.G, c.B)]++
	}
	most = math.MaxUint16
	for spare := n / 1000; counts[most] <= spare; most-- {
		spare -= counts[most]
	}
	return most, true
}

func readHeader(file *os.File) (image.Config, error) {
	info, err := file.Stat()
	if err != nil {
		return image.Config{}, err
	}
	header, format, err := image.DecodeConfig(file)
	if err != nil {
		return image.Config{}, explain(file.Name(), format, err)
	}
	w, h := header.Width, header.Height
	switch {
	case min(w, h) < 1 || max(w, h) > MaxSide || w*h > MaxPixels:
		return image.Config{}, fmt.Errorf("%s: the image is %d×%d pixels; the limits are 1 to %d a side and %d in all", file.Name(), w, h, MaxSide, MaxPixels)
	case w*h > alwaysPlausible && int64(w*h/densest(format, header.ColorModel)) > info.Size():
		return image.Config{}, fmt.Errorf("%s: the image is cut short, or packed more densely than the limit: %d bytes cannot hold %d×%d pixels", file.Name(), info.Size(), w, h)
	}
	return header, nil
}

// densest returns the most pixels that a byte of a file can hold, with room to spare.
func densest(format string, model color.Model) int {
	_, isPalette := model.(color.Palette)
	switch {
	case format == "bmp": // not compressed
		return 8
	case format == "jpeg": // at least a bit for each 8×8 block
		return 600
	case format == "png" && !isPalette && model != color.GrayModel && model != color.NRGBAModel:
		return 600 // two bytes a pixel or more, which deflate packs 1,032 to one at best
	}
	return 10_000 // as for a blank PNG of one bit a pixel
}

// Crossings returns about how many columns of an image the sides of the
// polygons cross. That is what filling them costs, in time and in memory.
func Crossings(width int, polygons [][]float64) float64 {
	crossings := 0.0
	for _, polygon := range polygons {
		for i := 0; i+1 < len(polygon); i += 2 {
			crossings += min(math.Abs(polygon[i]-polygon[(i+2)%len(polygon)]), float64(width))
		}
	}
	return crossings
}
