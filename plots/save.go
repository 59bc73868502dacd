package plots

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/go-spl/spl/internal/output"
)

const pageMargin vg.Length = 6

const pngDPI = 300

// Save writes p to path as PNG, SVG or PDF, as the extension says in any letter
// case. The file is either whole or untouched, whatever fails.
//
// A single figure is about 6 by 3.5 inches, one with panels is larger, and a PNG
// has 300 dots per inch. For another size, use [Page.Save].
func Save(p *plot.Plot, path string) error { return Page{}.Save(p, path) }

// Save is the package's [Save] on this page. It does not change p.
func (page Page) Save(p *plot.Plot, path string) error {
	file, err := page.render(p, strings.ToLower(filepath.Ext(path)))
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", path, err)
	}
	return output.File(path, func(w io.Writer) error {
		_, err := w.Write(file)
		return err
	})
}

func (page Page) render(p *plot.Plot, extension string) (file []byte, err error) {
	if p == nil {
		return nil, errors.New("the plot is nil")
	}
	if err := page.Validate(); err != nil {
		return nil, err
	}
	size, zoom := page.measure(layoutOf(p))
	width, height := size.X, size.Y
	var canvas vg.CanvasWriterTo
	mend := func(file []byte) []byte { return file }
	switch extension {
	case ".png":
		canvas = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(pngDPI))}
	case ".svg":
		canvas, mend = vgsvg.New(width, height), mendSVG
	case ".pdf":
		canvas, mend = vgpdf.New(width, height), undate
	default:
		return nil, errors.New("the name must end in .png, .svg or .pdf")
	}
	// Gonum reports a plot that cannot be drawn, such as 0 on a log axis, by a panic.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("drawing failed: %v", cause)
		}
	}()
	page.draw(draw.New(canvas), *p, zoom)
	var buffer bytes.Buffer
	if _, err := canvas.WriteTo(&buffer); err != nil {
		return nil, err
	}
	return mend(buffer.Bytes()), nil
}

// mendSVG names fonts of the same widths for readers who lack Liberation Sans, and
// corrects the type of images. Quotes in text are escaped, so text cannot match.
func mendSVG(file []byte) []byte {
	return []byte(strings.NewReplacer(
		`"font-family:Liberation Sans;`, `"font-family:Liberation Sans,Arial,Helvetica,sans-serif;`,
		`"data:image/jpg;`, `"data:image/png;`,
	).Replace(string(file)))
}

var pdfDate = regexp.MustCompile(`/(Creation|Mod)Date \(D:\d{14}\)`)

// undate blanks a PDF's dates, so that the same figure gives the same bytes. The
// length is kept, as a PDF finds its parts by their offsets.
func undate(file []byte) []byte {
	return pdfDate.ReplaceAllFunc(file, func(date []byte) []byte { return bytes.Repeat([]byte(" "), len(date)) })
}
