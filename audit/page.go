package audit

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed" // for the page's parts
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"net/url"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/image/draw"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/internal/output"
)

var (
	//go:embed page/review.html
	pageHTML string
	//go:embed page/review.css
	pageCSS string
	//go:embed page/review.js
	pageJS string
)

const (
	// maxShown is days of reviewing. The table has the rest.
	maxShown = 20_000
	// maxEmbedded bytes of images open in about a second, and hold a thousand photographs.
	maxEmbedded = 32 << 20
	// Images are shrunk to these long sides. A small box needs more pixels than a class does.
	labelSide, boxSide = 320, 960
	// Up to this many pixels, JPEG's blocks would hide the image, and PNG is as small.
	maxLossless = 64 * 64
)

// A page is the data that review.js shows. All of it reaches the document as text.
type page struct {
	Title   string   `json:"title"`
	Key     string   `json:"key"` // under which the browser keeps the decisions
	Total   int      `json:"total"`
	Columns []string `json:"columns"`
	// Classes are the names, and ClassCells the same as they are written in a table.
	Classes    []string      `json:"classes"`
	ClassCells []string      `json:"classCells"`
	Applied    [][]string    `json:"applied"`
	Findings   []pageFinding `json:"findings"`
	Images     []pageImage   `json:"images"`
}

type pageFinding struct {
	Image int      `json:"image"`
	Row   []string `json:"row"`
}

type pageImage struct {
	ID     string `json:"id"`
	Source string `json:"source,omitempty"` // a URL, of data or of a file
	Error  string `json:"error,omitempty"`
	// Width and Height are those that the boxes refer to, or 0 if unknown.
	Width  int `json:"width"`
	Height int `json:"height"`
	// Boxes are all its annotations, each as class, x, y, width and height.
	Boxes [][5]float32 `json:"boxes,omitempty"`
}

// newPage takes each finding with its example.
func newPage(ctx context.Context, set *dataset.Set, findings []Finding, examples []*dataset.Example, applied []Correction) (*page, error) {
	p := &page{Title: filepath.Base(nameOf(set)), Total: len(findings), Columns: append(slices.Clip(columns), decisionColumn), Classes: set.ClassNames()}
	for _, name := range p.Classes {
		p.ClassCells = append(p.ClassCells, output.Text(name))
	}
	for _, c := range applied {
		p.Applied = append(p.Applied, append(c.row(), map[bool]string{true: accept, false: reject}[c.Accept]))
	}
	var shown []*dataset.Example
	places, digest := map[*dataset.Example]int{}, sha256.New()
	for k, f := range findings[:min(len(findings), maxShown)] {
		if _, ok := places[examples[k]]; !ok {
			places[examples[k]], shown = len(shown), append(shown, examples[k])
		}
		p.Findings = append(p.Findings, pageFinding{places[examples[k]], f.row()})
		fmt.Fprintf(digest, "%q", p.Findings[k].Row)
	}
	p.Key = fmt.Sprintf("spl-review-1-%x", digest.Sum(nil)[:12])
	return p, p.addImages(ctx, shown)
}

// addImages encodes a few at a time, until the page is full.
func (p *page) addImages(ctx context.Context, examples []*dataset.Example) error {
	size := 0
	for chunk := range slices.Chunk(examples, runtime.GOMAXPROCS(0)) {
		if err := ctx.Err(); err != nil {
			return err
		}
		links := func(e *dataset.Example) bool { return size >= maxEmbedded && e.File != "" }
		embedded := make([]pageImage, len(chunk))
		var group sync.WaitGroup
		for j, e := range chunk {
			if !links(e) {
				group.Go(func() { embedded[j] = embed(e) })
			}
		}
		group.Wait()
		for j, e := range chunk { // in order, so that the number of cores changes nothing
			shown := embedded[j]
			if size += len(shown.Source); links(e) {
				shown = link(e)
			}
			p.Images = append(p.Images, shown)
		}
	}
	return nil
}

func describe(e *dataset.Example) pageImage {
	shown := pageImage{ID: e.ID, Width: e.Width, Height: e.Height}
	for _, o := range e.Objects {
		if b := o.Box; !b.Empty() {
			shown.Boxes = append(shown.Boxes, [5]float32{float32(o.Class), float32(b.X), float32(b.Y), float32(b.W), float32(b.H)})
		}
	}
	return shown
}

func link(e *dataset.Example) pageImage {
	shown := describe(e)
	path, _ := filepath.Abs(e.File) // the page says so if it finds no image
	shown.Source = (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
	return shown
}

// embed gives an image that cannot be read its error, since its findings still stand.
func embed(e *dataset.Example) pageImage {
	shown := describe(e)
	pixels, err := e.Image()
	if err == nil {
		shown.Width, shown.Height = pixels.Rect.Dx(), pixels.Rect.Dy()
		side := boxSide
		if len(e.Objects) == 1 && shown.Boxes == nil {
			side = labelSide
		}
		shown.Source, err = dataURL(shrink(pixels, side))
	}
	if err != nil {
		shown.Error = err.Error()
	}
	return shown
}

func shrink(pixels *image.RGBA, side int) *image.RGBA {
	long := max(pixels.Rect.Dx(), pixels.Rect.Dy())
	if long <= side {
		return pixels
	}
	small := image.NewRGBA(image.Rect(0, 0, max(1, pixels.Rect.Dx()*side/long), max(1, pixels.Rect.Dy()*side/long)))
	draw.BiLinear.Scale(small, small.Rect, pixels, pixels.Rect, draw.Src, nil)
	return small
}

// pngEncoder reuses its compressors, which take far longer to make than a small image to encode.
var pngEncoder = png.Encoder{CompressionLevel: png.BestSpeed, BufferPool: &pngBuffers{}}

type pngBuffers struct{ pool sync.Pool }

func (p *pngBuffers) Get() *png.EncoderBuffer {
	buffer, _ := p.pool.Get().(*png.EncoderBuffer)
	return buffer
}

func (p *pngBuffers) Put(buffer *png.EncoderBuffer) { p.pool.Put(buffer) }

func dataURL(pixels *image.RGBA) (_ string, err error) {
	var encoded bytes.Buffer
	format := "jpeg"
	if pixels.Rect.Dx()*pixels.Rect.Dy() <= maxLossless {
		format, err = "png", pngEncoder.Encode(&encoded, pixels)
	} else {
		err = jpeg.Encode(&encoded, pixels, &jpeg.Options{Quality: 80})
	}
	return "data:image/" + format + ";base64," + base64.StdEncoding.EncodeToString(encoded.Bytes()), err
}

func (p *page) write(w io.Writer) error {
	data, err := json.Marshal(p) // which escapes <, so no name can end the element
	if err != nil {
		return err
	}
	_, err = strings.NewReplacer("{{css}}", pageCSS, "{{js}}", pageJS, "{{data}}", string(data)).WriteString(w, pageHTML)
	return err
}
