package picture

import (
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// foreign lists how the formats begin that cannot be read. Each byte stands as a Latin-1 character.
var foreign = []struct {
	name  string
	start *regexp.Regexp
}{
	{"an AVIF image", regexp.MustCompile(`^(?s).{4}ftypavi`)},
	{"a HEIC image", regexp.MustCompile(`^(?s).{4}ftyp(he[iv]|m[is]f1)`)},
	{"a JPEG 2000 image", regexp.MustCompile(`^(?s)(.{4}jP  |\xff\x4f\xff\x51)`)},
	{"a JPEG XL image", regexp.MustCompile(`^(?s)(.{4}JXL |\xff\x0a)`)},
	{"a Netpbm (PPM, PGM or PBM) image", regexp.MustCompile(`^P[1-7]\s`)},
	{"a DICOM image", regexp.MustCompile(`^(?s).{128}DICM`)},
	{"a BigTIFF image", regexp.MustCompile(`^(II\+\x00|MM\x00\+)`)},
	{"an animated WebP image", regexp.MustCompile(`^(?s)RIFF.{4}WEBPVP8X.*ANIM`)},
	{"an OpenEXR image", regexp.MustCompile(`^v/1\x01`)},
	{"a Photoshop image", regexp.MustCompile(`^8BPS`)},
	{"an SVG drawing", regexp.MustCompile(`^(?s)\s*(<\?xml.*)?<svg`)},
	{"a PDF document", regexp.MustCompile(`^%PDF`)},
	{"a web page", regexp.MustCompile(`^(?i)\s*<(!doctype )?html`)},
	{"a Git LFS pointer", regexp.MustCompile(`^version https://git-lfs`)},
	{"a NumPy array", regexp.MustCompile(`^\x93NUMPY`)},
	{"an HDF5 file", regexp.MustCompile(`^\x89HDF`)},
	{"a MATLAB file", regexp.MustCompile(`^MATLAB `)},
	{"a Parquet table", regexp.MustCompile(`^PAR1`)},
}

// Foreign names the format of a file that cannot be read, such as "a HEIC image", or returns "".
func Foreign(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close() //nolint:errcheck // only read from
	start, _ := io.ReadAll(charmap.ISO8859_1.NewDecoder().Reader(io.LimitReader(file, 256)))
	for _, format := range foreign {
		if format.start.Match(start) {
			return format.name
		}
	}
	return ""
}

// explain says why a file could not be decoded. Only the decoders of JPEG and PNG
// tell a fault in the file from a feature that they lack, so any other file is
// called damaged only if it ends too soon.
func explain(path, format string, err error) error {
	_, badJPEG := errors.AsType[jpeg.FormatError](err)
	_, badPNG := errors.AsType[png.FormatError](err)
	kind := "this kind of " + strings.ToUpper(format)
	switch name := Foreign(path); {
	case name != "":
		return fmt.Errorf("%s is %s, which cannot be read; give a PNG or JPEG image", path, name)
	case errors.Is(err, image.ErrFormat):
		return fmt.Errorf("%s: not a readable JPEG, PNG, BMP, GIF, TIFF or WebP image: %w", path, err)
	case badJPEG || badPNG || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s: the image is damaged: %w", path, err)
	case strings.HasSuffix(err.Error(), "compression value 7"), strings.HasSuffix(err.Error(), "compression value 6"):
		kind = "JPEG-compressed TIFF"
	}
	return fmt.Errorf("%s: %s is not supported; convert it to PNG (%w)", path, kind, err)
}
