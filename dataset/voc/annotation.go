package voc

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/unicode/norm"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/internal/cells"
	"github.com/go-spl/spl/dataset/internal/picture"
	"github.com/go-spl/spl/dataset/internal/reading"
)

const (
	maxFileBytes = 32 << 20
	maxDepth     = 100 // of elements within elements; a part's box is at 5
)

// document is an annotation file as written. Only the direct children of an
// <object> are matched, so the names and boxes of its <part>s are passed over.
type document struct {
	Folder   string          `xml:"folder"`
	Filename string          `xml:"filename"`
	Width    string          `xml:"size>width"`
	Height   string          `xml:"size>height"`
	Objects  []writtenObject `xml:"object"`
	Wrapped  *struct{}       `xml:"objects>object"`
}

type writtenObject struct {
	Name       string       `xml:"name"`
	Difficult  string       `xml:"difficult"`
	Truncated  string       `xml:"truncated"`
	Boxes      []writtenBox `xml:"bndbox"`
	Oriented   *struct{}    `xml:"robndbox"`
	Attributes []struct {
		Name  string `xml:"name"`
		Value string `xml:"value"`
	} `xml:"attributes>attribute"`
	writtenTurn
}

// writtenTurn is a rotation in no agreed unit or direction. Tools put it in the object or in its box.
type writtenTurn struct {
	Angle    string `xml:"angle"`
	Rotation string `xml:"rotation"`
}

type writtenBox struct {
	XMin string `xml:"xmin"`
	YMin string `xml:"ymin"`
	XMax string `xml:"xmax"`
	YMax string `xml:"ymax"`
	writtenTurn
}

// annotation is what one file says.
type annotation struct {
	folder, filename string
	width, height    int
	objects          []object
}

// object is an object whose class has no index yet.
type object struct {
	dataset.Object
	name string
	note string // what was done about its rotation, if it has one
}

func readAnnotation(path string) (annotation, error) {
	file, err := os.Open(path)
	if err != nil {
		return annotation{}, err
	}
	defer file.Close() //nolint:errcheck // only read from
	limited := &io.LimitedReader{R: file, N: maxFileBytes}
	a, err := parse(limited)
	if err != nil && limited.N == 0 {
		err = fmt.Errorf("an annotation file may have at most %d MiB", maxFileBytes>>20)
	}
	if err != nil {
		return annotation{}, fmt.Errorf("%s: %w", path, err)
	}
	return a, nil
}

func parse(r io.Reader) (annotation, error) {
	doc, err := decode(r)
	if err != nil {
		return annotation{}, err
	}
	a := annotation{folder: strings.TrimSpace(doc.Folder), filename: strings.TrimSpace(doc.Filename)}
	if a.width, err = parseSide("width", doc.Width); err != nil {
		return annotation{}, err
	}
	if a.height, err = parseSide("height", doc.Height); err != nil {
		return annotation{}, err
	}
	for i, written := range doc.Objects {
		o, err := written.parse()
		if err != nil {
			return annotation{}, fmt.Errorf("object %d: %w", i+1, err)
		}
		a.objects = append(a.objects, o)
	}
	return a, nil
}

func decode(r io.Reader) (doc document, err error) {
	source := xml.NewDecoder(reading.Text(r))
	decoder := xml.NewTokenDecoder(&shallow{source: source})
	source.CharsetReader = func(charset string, text io.Reader) (io.Reader, error) {
		// A byte-order mark has been obeyed already, and ASCII is a part of UTF-8.
		if name := strings.ToLower(charset); strings.HasPrefix(name, "utf") || strings.HasSuffix(name, "ascii") {
			return text, nil
		}
		encoding, err := htmlindex.Get(charset)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(text), nil
	}
	root, err := nextElement(decoder)
	switch {
	case errors.Is(err, io.EOF):
		return doc, errors.New("not a Pascal VOC annotation: there is no XML in it")
	case err != nil:
		return doc, err
	case root.Name.Local == "annotations":
		return doc, errors.New("this is CVAT's XML, with <annotations> at its root; export the task as Pascal VOC or COCO")
	case root.Name.Local != "annotation":
		return doc, fmt.Errorf("not a Pascal VOC annotation: its root is <%s>, not <annotation>", root.Name.Local)
	}
	if err := decoder.DecodeElement(&doc, &root); err != nil {
		return doc, err
	}
	if doc.Wrapped != nil {
		return doc, errors.New("not a Pascal VOC annotation: its objects are inside <objects>, not directly in <annotation>")
	}
	if extra, err := nextElement(decoder); err == nil {
		return doc, fmt.Errorf("<%s> follows the end of the annotation; a file describes one image", extra.Name.Local)
	}
	return doc, nil
}

// A shallow passes tokens on, and refuses deep nesting, of which a decoder remembers every level.
type shallow struct {
	source *xml.Decoder
	depth  int
}

func (s *shallow) Token() (xml.Token, error) {
	token, err := s.source.Token()
	switch token.(type) {
	case xml.StartElement:
		s.depth++
	case xml.EndElement:
		s.depth--
	}
	if s.depth > maxDepth {
		return nil, fmt.Errorf("its elements are nested deeper than the limit of %d", maxDepth)
	}
	return token, err
}

func nextElement(decoder *xml.Decoder) (xml.StartElement, error) {
	for {
		token, err := decoder.Token()
		if start, ok := token.(xml.StartElement); ok || err != nil {
			return start, err
		}
	}
}

func (w writtenObject) parse() (o object, err error) {
	if o.name = norm.NFC.String(strings.TrimSpace(w.Name)); o.name == "" {
		return o, errors.New("it has no <name>")
	}
	if len(w.Boxes) == 0 && w.Oriented != nil {
		return o, errors.New("it has a rotated box, <robndbox>, as roLabelImg writes them; convert it to an upright <bndbox>")
	}
	if len(w.Boxes) != 1 {
		return o, fmt.Errorf("it has %d <bndbox> elements, not 1", len(w.Boxes))
	}
	if o.Difficult, err = parseFlag("difficult", w.Difficult); err != nil {
		return o, err
	}
	if o.Truncated, err = parseFlag("truncated", w.Truncated); err != nil {
		return o, err
	}
	o.Box, err = w.Boxes[0].parse()
	o.Area = o.Box.Area()
	if angle, _ := parseNumber("", cmp.Or(w.Angle, w.Rotation, w.Boxes[0].Angle, w.Boxes[0].Rotation, "0")); angle != 0 {
		o.note = reading.Unturned
	}
	for _, attribute := range w.Attributes { // as CVAT writes them
		if degrees, _ := parseNumber("", attribute.Value); strings.TrimSpace(attribute.Name) == "rotation" && degrees != 0 {
			o.Box, o.note = reading.Turn(o.Box, degrees), reading.Turned
		}
	}
	return o, err
}

// parse returns the zero Box for a point or a line. By the inclusive convention
// those would be a pixel wide, but they are stray clicks.
func (w writtenBox) parse() (dataset.Box, error) {
	tags := [...]string{"xmin", "ymin", "xmax", "ymax"}
	var v [len(tags)]float64
	for i, text := range [...]string{w.XMin, w.YMin, w.XMax, w.YMax} {
		var err error
		if v[i], err = parseNumber(tags[i], text); err != nil {
			return dataset.Box{}, err
		}
	}
	if v[2] <= v[0] || v[3] <= v[1] {
		return dataset.Box{}, nil
	}
	return dataset.Corners(v[0]-1, v[1]-1, v[2], v[3]), nil
}

func parseNumber(tag, text string) (float64, error) {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, fmt.Errorf("<%s> is %s, not a number", tag, cells.Quote(text))
	}
	return value, nil
}

// parseSide returns 0 for a side that is not given.
func parseSide(tag, text string) (int, error) {
	if strings.TrimSpace(text) == "" {
		return 0, nil
	}
	value, err := parseNumber(tag, text)
	if err != nil || value < 0 || value > picture.MaxSide || value != math.Trunc(value) {
		return 0, fmt.Errorf("<%s> is %s, not a whole number from 0 to %d", tag, cells.Quote(text), picture.MaxSide)
	}
	return int(value), nil
}

func parseFlag(tag, text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "", "0", "0.0", "false", "no", "unspecified":
		return false, nil
	case "1", "1.0", "true", "yes":
		return true, nil
	}
	// Files converted from KITTI give the share that is cut off.
	if share, err := parseNumber(tag, text); tag == "truncated" && err == nil {
		return share > 0, nil
	}
	return false, fmt.Errorf("<%s> is %s, not 0 or 1", tag, cells.Quote(text))
}
