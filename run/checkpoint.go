package run

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/go-spl/spl/online"
	"github.com/go-spl/spl/run/internal/archive"
	"github.com/go-spl/spl/run/internal/model"
	"github.com/go-spl/spl/train"
)

// A checkpoint is a whole run between two steps. Version 1 had only the perceptron,
// and version 2 no frozen network, no weights for boxes, no normalization but ImageNet's, and one length.
type checkpoint struct {
	description
	history
	model.Stored

	state *train.State
}

type manifest struct {
	checkpoint
	archive.Index
	Step       int             `json:"step"`
	Table      online.State    `json:"table"`
	Sampler    json.RawMessage `json:"sampler,omitempty"`
	Boxes      json.RawMessage `json:"boxes,omitempty"`
	Difficulty []float64       `json:"difficulty,omitempty"`
}

func (c checkpoint) write(path string, state *train.State) error {
	text, err := json.Marshal(manifest{c, archive.IndexOf(state.Engine), state.Step, state.Table, state.Sampler, state.Parts, state.Difficulty})
	if err != nil {
		return err
	}
	return archive.Write(path, text, state.Engine)
}

// readCheckpoint returns an fs.ErrNotExist only if there is no file.
func readCheckpoint(path string) (*checkpoint, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // only read from
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	c, err := decodeCheckpoint(file, info.Size())
	if err != nil {
		return nil, fmt.Errorf("cannot use the checkpoint %s: %w", path, err)
	}
	return c, nil
}

func decodeCheckpoint(r io.ReaderAt, size int64) (*checkpoint, error) {
	var m manifest
	learned, err := archive.Read(r, size, func(text []byte) (archive.Index, error) {
		err := checkVersion(text)
		if err == nil {
			err = json.Unmarshal(text, &m)
		}
		return m.Index, err
	})
	if err != nil {
		return nil, err
	}
	m.state = &train.State{Step: m.Step, Engine: learned, Table: m.Table, Sampler: m.Sampler, Parts: m.Boxes, Difficulty: m.Difficulty}
	network, err := model.Named(m.Recipe.Model, nil, false, m.Recipe.Freeze)
	if err != nil {
		return nil, err
	}
	return &m.checkpoint, network.Restore(m.Stored, m.Known, m.state)
}

// checkVersion reads the version alone, since a newer manifest may differ in all else.
func checkVersion(text []byte) error {
	var header struct {
		Format  string
		Version int
	}
	switch err := json.Unmarshal(text, &header); {
	case err != nil:
		return err
	case header.Format != formatName || header.Version < 1:
		return errors.New("it is not the checkpoint of a run")
	case header.Version > formatVersion:
		return fmt.Errorf("it has format version %d, and this release reads up to %d: use a newer spl", header.Version, formatVersion)
	}
	return nil
}
