package coco

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/internal/cells"
	"github.com/go-spl/spl/dataset/internal/picture"
)

// An identifier is an id as written: a whole number or a string. Its zero value is a missing one.
type identifier struct {
	text     string
	number   int64
	isNumber bool
}

func (id *identifier) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == 'n' {
		return json.Unmarshal(data, &id.text)
	}
	// Arrays of floats give ids such as 42.0.
	digits := bytes.TrimSuffix(data, []byte(".0"))
	number, err := strconv.ParseInt(string(digits), 10, 64)
	if err != nil {
		return fmt.Errorf("the id %s is neither a string nor a whole number of up to 63 bits", cells.Quote(string(data)))
	}
	*id = identifier{number: number, isNumber: true}
	return nil
}

func (id identifier) MarshalJSON() ([]byte, error) {
	if id.isNumber {
		return strconv.AppendInt(nil, id.number, 10), nil
	}
	return json.Marshal(id.text)
}

func numbered(number int64) identifier { return identifier{number: number, isNumber: true} }

func (id identifier) missing() bool { return id == identifier{} }

// plain returns "42" as 42, and any other id as it is.
func (id identifier) plain() identifier {
	if id.isNumber {
		return id
	}
	if number, err := strconv.ParseInt(id.text, 10, 64); err == nil {
		return numbered(number)
	}
	return id
}

// name returns the id without quotes.
func (id identifier) name() string {
	if id.isNumber {
		return strconv.FormatInt(id.number, 10)
	}
	return id.text
}

func (id identifier) String() string {
	if id.isNumber {
		return id.name()
	}
	return cells.Quote(id.text)
}

// A number may be quoted, as by scripts that copy it from XML. It is given unless missing or null.
type number struct {
	value float64
	given bool
}

func (n *number) UnmarshalJSON(data []byte) (err error) {
	if data[0] != 'n' {
		n.value, err = parseNumber(data)
		n.given = true
	}
	return err
}

func parseNumber(data []byte) (float64, error) {
	value, err := strconv.ParseFloat(string(bytes.Trim(data, `"`)), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, fmt.Errorf("%s is not a finite number", cells.Quote(string(data)))
	}
	return value, nil
}

func (n number) side() (int, error) {
	if n.value < 0 || n.value > picture.MaxSide || n.value != math.Trunc(n.value) {
		return 0, fmt.Errorf("a side of %g pixels is not a whole number from 0 to %d", n.value, picture.MaxSide)
	}
	return int(n.value), nil
}

// parseNumbers appends the items of a flat list of numbers, given without its
// brackets. Most of a COCO file is such lists, and this is several times as
// fast as reflection. The decoder has already checked the syntax.
func parseNumbers(values []float64, items []byte) ([]float64, error) {
	if len(bytes.TrimSpace(items)) == 0 {
		return values, nil
	}
	for item := range bytes.SplitSeq(items, []byte{','}) {
		value, err := parseNumber(bytes.TrimSpace(item))
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

type flag bool

func (f *flag) UnmarshalJSON(data []byte) error {
	switch strings.Trim(string(data), `"`) {
	case "1", "1.0", "true":
		*f = true
	case "0", "0.0", "false", "null":
	default:
		return fmt.Errorf("iscrowd is %s, not 0 or 1", cells.Quote(string(data)))
	}
	return nil
}

// The fields that COCO does not define may hold anything. What is not of their usual type counts as absent.
type (
	angle      float64
	fileName   string
	attributes struct{ rotation angle } // CVAT's, in degrees about the box's centre
)

func (a *angle) UnmarshalJSON(data []byte) error {
	value, _ := parseNumber(data)
	*a = angle(value)
	return nil
}

func (f *fileName) UnmarshalJSON(data []byte) error {
	_ = json.Unmarshal(data, (*string)(f))
	return nil
}

func (a *attributes) UnmarshalJSON(data []byte) error {
	var written struct{ Rotation angle }
	_ = json.Unmarshal(data, &written)
	a.rotation = written.Rotation
	return nil
}

// A bbox is given unless it is missing, null or empty.
type bbox struct {
	dataset.Box
	given bool
}

func (b *bbox) UnmarshalJSON(data []byte) error {
	if data[0] == 'n' {
		return nil
	}
	if data[0] == '[' {
		v, err := parseNumbers(make([]float64, 0, 4), data[1:len(data)-1])
		if err == nil && len(v) == 4 {
			*b = bbox{dataset.Box{X: v[0], Y: v[1], W: v[2], H: v[3]}, true}
		}
		if err == nil && (len(v) == 4 || len(v) == 0) {
			return nil
		}
	}
	return fmt.Errorf("the bbox %s is not [x, y, width, height]", cells.Quote(string(data)))
}

// A segmentation is run lengths, which know their image's size, or polygons, or neither.
type segmentation struct {
	runs     *dataset.Mask
	polygons [][]float64
}

func (s *segmentation) UnmarshalJSON(data []byte) (err error) {
	switch data[0] {
	case '{':
		s.runs, err = parseRuns(data)
	case '[':
		s.polygons, err = parsePolygons(data[1 : len(data)-1])
	case 'n':
	default:
		if string(data) != `""` {
			err = fmt.Errorf("%s is neither polygons nor run lengths", cells.Quote(string(data)))
		}
	}
	if err != nil {
		return fmt.Errorf("segmentation: %w", err)
	}
	return nil
}

// parsePolygons reads the items of a list of polygons, or of one polygon that lacks the outer list.
func parsePolygons(items []byte) (polygons [][]float64, err error) {
	for len(items) > 0 {
		var polygon []byte
		polygon, items, _ = bytes.Cut(items, []byte{']'})
		polygon = bytes.TrimPrefix(bytes.TrimLeft(polygon, ", \t\r\n"), []byte{'['})
		values, err := parseNumbers(make([]float64, 0, bytes.Count(polygon, []byte{','})+1), polygon)
		if err != nil {
			return nil, fmt.Errorf("a polygon must be a flat list x1, y1, x2, y2, …: %w", err)
		}
		if len(values) > 0 {
			polygons = append(polygons, values)
		}
	}
	if len(polygons) > 1 && !slices.ContainsFunc(polygons, func(p []float64) bool { return len(p) != 2 }) {
		return nil, errors.New("a polygon must be a flat list x1, y1, x2, y2, …, not a list of points")
	}
	return polygons, nil
}

func parseRuns(data []byte) (*dataset.Mask, error) {
	var written struct {
		Size   []int           `json:"size"`
		Counts json.RawMessage `json:"counts"`
	}
	err := json.Unmarshal(data, &written)
	if err == nil && written.Size == nil && written.Counts == nil {
		return nil, nil
	}
	if err != nil || len(written.Size) != 2 || written.Counts == nil {
		return nil, errors.New(`run lengths need "size": [height, width] and "counts"`)
	}
	var runs []uint32
	if text := written.Counts; text[0] == '"' {
		compressed := string(text[1 : len(text)-1])
		if strings.Contains(compressed, `\`) {
			err = json.Unmarshal(text, &compressed)
		}
		if err == nil {
			runs, err = decodeRuns(compressed)
		}
	} else if json.Unmarshal(text, &runs) != nil {
		err = errors.New("the counts are neither a string nor a list of whole numbers from 0")
	}
	if err != nil {
		return nil, err
	}
	return dataset.MaskFromRuns(written.Size[1], written.Size[0], runs)
}

// mask returns the segmentation as a mask of the example, or nil if there is none.
func (s segmentation) mask(e *dataset.Example, budget *outlineBudget) (*dataset.Mask, error) {
	sizeKnown := e.Width > 0 && e.Height > 0
	switch {
	case s.runs != nil:
		if width, height := s.runs.Size(); sizeKnown && (width != e.Width || height != e.Height) {
			return nil, fmt.Errorf("its mask is %d×%d pixels, but image %s is %d×%d", width, height, e.ID, e.Width, e.Height)
		}
		return s.runs, nil
	case s.polygons == nil:
		return nil, nil
	case !sizeKnown:
		return nil, fmt.Errorf("its polygons need the width and height of image %s", e.ID)
	}
	if budget.spent += picture.Crossings(e.Width, s.polygons); budget.spent > budget.limit {
		return nil, fmt.Errorf("the outlines so far cross more than %.0f columns of pixels, the limit for a file of this many entries", budget.limit)
	}
	return dataset.MaskFromPolygons(e.Width, e.Height, s.polygons)
}

// An outlineBudget keeps a small file from claiming wide images and filling the
// memory with their masks. It counts the columns of pixels that polygons cross.
type outlineBudget struct{ spent, limit float64 }

func newOutlineBudget(entries int) *outlineBudget {
	return &outlineBudget{limit: 1<<24 + 1<<14*float64(entries)}
}
