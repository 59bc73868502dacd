package linear

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/go-spl/spl/internal/output"
)

const (
	fileFormat  = "spl-linear"
	fileVersion = 2
	maxFileSize = 1 << 28
)

// A modelFile is a saved model, as JSON.
type modelFile struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Predictor
}

// Save writes the model to path as JSON, atomically.
func (p *Predictor) Save(path string) error {
	if err := p.validate(); err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	return output.JSON(path, modelFile{fileFormat, fileVersion, *p})
}

// Load reads a model that any release saved, of up to 256 MB.
func Load(path string) (*Predictor, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	p, err := decode(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

func decode(r io.Reader) (*Predictor, error) {
	var saved modelFile
	err := json.NewDecoder(io.LimitReader(r, maxFileSize)).Decode(&saved)
	switch {
	case saved.Format == fileFormat && saved.Version > fileVersion:
		return nil, fmt.Errorf("the model has format version %d, and this release reads up to %d; upgrade spl", saved.Version, fileVersion)
	case err != nil:
		return nil, fmt.Errorf("not a whole saved linear model: %w", err)
	case saved.Format != fileFormat || saved.Version < 1:
		return nil, fmt.Errorf("not a saved linear model: its format is %q, version %d", saved.Format, saved.Version)
	}
	return &saved.Predictor, saved.validate()
}
