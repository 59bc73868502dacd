package coco

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/go-spl/spl/dataset/internal/reading"
)

// A document is a COCO file as written: a data set, or a bare list of results.
type document struct {
	isList      bool
	keys        []string // of a data set
	images      []imageEntry
	categories  []category
	annotations []annotation
}

type imageEntry struct {
	ID       identifier `json:"id"`
	FileName string     `json:"file_name"`
	Width    number     `json:"width"`
	Height   number     `json:"height"`
}

type category struct {
	ID   identifier `json:"id"`
	Name identifier `json:"name"` // the classes of digits are often written as numbers
}

func (c *category) name() string { return norm.NFC.String(strings.TrimSpace(c.Name.name())) }

// An annotation is an object or, with a score, a detection.
type annotation struct {
	Image        identifier   `json:"image_id"`
	Category     identifier   `json:"category_id"`
	Box          bbox         `json:"bbox"`
	Segmentation segmentation `json:"segmentation"`
	Area         number       `json:"area"`
	Score        number       `json:"score"`
	Crowd        flag         `json:"iscrowd"`
	Attributes   attributes   `json:"attributes"`
	Angle        angle        `json:"angle"`
	Rotation     angle        `json:"rotation"`
	FileName     fileName     `json:"file_name"` // of a result's image
}

func (e *imageEntry) check() error { return needID("id", e.ID) }
func (c *category) check() error   { return needID("id", c.ID) }

func (a *annotation) check() error {
	if err := needID("image_id", a.Image); err != nil {
		return err
	}
	return needID("category_id", a.Category)
}

func needID(field string, id identifier) error {
	if id.missing() {
		return fmt.Errorf("it has no %s, so this is not COCO's format for boxes and masks, but perhaps that of Create ML or Label Studio; export it as COCO", field)
	}
	return nil
}

func readDocument(path string) (*document, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read from
	doc, err := decode(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return doc, nil
}

// decode reads one entry at a time, so that the text is never all in memory
// and an error can say which entry it is in.
func decode(r io.Reader) (*document, error) {
	decoder := json.NewDecoder(reading.Text(r))
	doc := &document{}
	first, err := decoder.Token()
	switch {
	case errors.Is(err, io.EOF):
		return nil, errors.New("the file is empty")
	case err != nil:
		return nil, fmt.Errorf("not JSON: %w", err)
	case first == json.Delim('['):
		doc.isList = true
		doc.annotations, err = decodeItems(decoder, "result", (*annotation).check)
	case first == json.Delim('{'):
		err = doc.decodeFields(decoder)
	default:
		return nil, errors.New("not COCO's JSON: it starts with neither { nor [")
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("the file is cut short: %w", err)
	}
	if err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more follows the first JSON value; a COCO file is one list or object, not one a line")
	}
	return doc, nil
}

func (doc *document) decodeFields(decoder *json.Decoder) error {
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		doc.keys = append(doc.keys, key)
		switch key {
		case "images":
			doc.images, err = decodeList(decoder, "image", (*imageEntry).check)
		case "categories":
			doc.categories, err = decodeList(decoder, "category", (*category).check)
		case "annotations":
			doc.annotations, err = decodeList(decoder, "annotation", (*annotation).check)
		default:
			err = decoder.Decode(new(json.RawMessage))
		}
		if err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}

func decodeList[T any](decoder *json.Decoder, noun string, check func(*T) error) ([]T, error) {
	token, err := decoder.Token()
	if err != nil || token == nil {
		return nil, err
	}
	if token != json.Delim('[') {
		return nil, fmt.Errorf("not COCO's JSON: its %s entries are not in a list", noun)
	}
	return decodeItems(decoder, noun, check)
}

// pythonNonFinite matches the decoder's words for NaN and ±Infinity, which are
// not JSON, but which Python writes for a network that has diverged.
var pythonNonFinite = regexp.MustCompile(`character ('[NI]' looking for beginning of value|'I' in numeric literal)`)

// decodeItems reads the rest of a list, after its opening bracket.
func decodeItems[T any](decoder *json.Decoder, noun string, check func(*T) error) ([]T, error) {
	var items []T
	for decoder.More() {
		items = append(items, *new(T))
		item := &items[len(items)-1]
		err := decoder.Decode(item)
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("not COCO's JSON: a JSON %s is out of place at %q", wrong.Value, "."+wrong.Field)
		}
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && pythonNonFinite.MatchString(syntax.Error()) {
			err = fmt.Errorf("it seems to hold NaN or Infinity, but every number must be finite: %w", err)
		}
		if err == nil {
			err = check(item)
		}
		if err != nil {
			return nil, fmt.Errorf("%s %d: %w", noun, len(items), err)
		}
	}
	_, err := decoder.Token()
	return items, err
}
