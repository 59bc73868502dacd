package difficulty

import (
	"bytes"
	_ "embed" // for the default model
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/go-spl/spl/internal/output"
)

const (
	fileFormat  = "spl-difficulty"
	fileVersion = 1
	maxFileSize = 1 << 26

	byAnnotations = "annotations"
	byImage       = "image"
)

// A modelFile is a saved model, as JSON. Method names the field that holds its
// numbers, so a new kind of estimator needs no new version. They are pointers, so
// that validate can name one that is null or missing, which would otherwise read as 0.
type modelFile struct {
	header
	Method      string           `json:"method"`
	Credit      string           `json:"credit,omitempty"`
	Annotations *annotationModel `json:"annotations,omitempty"`
	Image       *imageModel      `json:"image,omitempty"`
}

// A header is the part of the file that no version changes.
type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

func (f *modelFile) validate() error {
	switch f.Method {
	case byAnnotations:
		return f.Annotations.validate()
	case byImage:
		return f.Image.validate()
	case "":
		return errors.New("the difficulty model is empty")
	default:
		return fmt.Errorf("the model uses the method %q, which this release lacks; upgrade spl", f.Method)
	}
}

//go:embed default.json
var defaultFile []byte

// Default returns the built-in model, which needs no class names. It was fitted on
// the PASCAL VOC team's annotations of VOC 2012 train, and on the search times that
// Ionescu et al. (2016) collected from crowd workers for those images.
func Default() *Model {
	model, err := decode(bytes.NewReader(defaultFile))
	if err != nil {
		panic("difficulty: the embedded model is damaged: " + err.Error())
	}
	return model
}

// Save writes the model to path as JSON, atomically.
func (m *Model) Save(path string) error {
	if err := m.stored.validate(); err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	return output.JSON(path, m.stored)
}

// Load reads a model of up to 64 MB that this release or an earlier one saved.
func Load(path string) (*Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	model, err := decode(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return model, nil
}

func decode(r io.Reader) (*Model, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("not a saved difficulty model: it is over %d MB", maxFileSize>>20)
	}
	// The header is read alone first, as a newer version may have changed the rest.
	var saved modelFile
	switch err := json.Unmarshal(data, &saved.header); {
	case err != nil:
		return nil, fmt.Errorf("not a whole saved difficulty model: %w", err)
	case saved.Format != fileFormat || saved.Version < 1:
		return nil, fmt.Errorf("not a saved difficulty model: its format is %q, version %d", saved.Format, saved.Version)
	case saved.Version > fileVersion:
		return nil, fmt.Errorf("the model has format version %d, and this release reads up to %d; upgrade spl", saved.Version, fileVersion)
	}
	if err := json.Unmarshal(data, &saved); err != nil {
		return nil, fmt.Errorf("the model is damaged: %w", err)
	}
	return &Model{stored: saved}, saved.validate()
}
