// Package archive is the file of a checkpoint: a zip archive without compression,
// whose checksums show any damage. run.json holds a manifest, and params/NAME and
// moments/NAME hold each tensor as little-endian float32.
package archive

import (
	"archive/zip"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"slices"

	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/nn"
)

const manifestEntry, paramsEntry, momentsEntry = "run.json", "params/", "moments/"

// Index is the part of a manifest that describes the tensors.
type Index struct {
	Updates int              `json:"updates"`
	Params  map[string][]int `json:"params"` // the tensors' shapes
	Moments map[string][]int `json:"moments"`
}

// IndexOf returns the index of what an engine has learned.
func IndexOf(learned nn.State) Index {
	return Index{learned.Updates, shapes(learned.Params), shapes(learned.Moments)}
}

// Write replaces the file at path, atomically.
func Write(path string, manifest []byte, learned nn.State) error {
	return output.File(path, func(w io.Writer) error {
		archive := zip.NewWriter(w)
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: manifestEntry})
		if err == nil {
			_, err = entry.Write(manifest)
		}
		return cmp.Or(err, writeTensors(archive, paramsEntry, learned.Params), writeTensors(archive, momentsEntry, learned.Moments), archive.Close())
	})
}

func shapes(tensors nn.Tensors) map[string][]int {
	byName := map[string][]int{}
	for name, t := range tensors {
		byName[name] = t.Shape
	}
	return byName
}

func writeTensors(archive *zip.Writer, prefix string, tensors nn.Tensors) error {
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: prefix + name})
		if err == nil {
			err = binary.Write(entry, binary.LittleEndian, tensors[name].Data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Read gives the manifest to parse, and returns the tensors of the index that it finds there.
func Read(r io.ReaderAt, size int64, parse func(manifest []byte) (Index, error)) (learned nn.State, err error) {
	zipped, err := zip.NewReader(r, size)
	if err != nil {
		return learned, err
	}
	archive := &entries{zipped, size}
	text, err := archive.read(manifestEntry)
	if err != nil {
		return learned, err
	}
	index, err := parse(text)
	if err != nil {
		return learned, err
	}
	if learned.Params, err = archive.tensors(paramsEntry, index.Params); err != nil {
		return learned, err
	}
	learned.Updates = index.Updates
	learned.Moments, err = archive.tensors(momentsEntry, index.Moments)
	return learned, err
}

// entries reads an archive's files, in all no more bytes than the archive has.
type entries struct {
	archive fs.FS
	left    int64
}

func (e *entries) read(name string) ([]byte, error) {
	info, err := fs.Stat(e.archive, name)
	if err != nil {
		return nil, fmt.Errorf("it has no entry %s", name)
	}
	if info.Size() < 0 || info.Size() > e.left {
		return nil, fmt.Errorf("its entry %s is compressed or damaged", name)
	}
	e.left -= info.Size()
	content, err := fs.ReadFile(e.archive, name)
	if err != nil {
		return nil, fmt.Errorf("its entry %s: %w", name, err)
	}
	return content, nil
}

func (e *entries) tensors(prefix string, shapes map[string][]int) (nn.Tensors, error) {
	tensors := nn.Tensors{}
	for name, shape := range shapes {
		content, err := e.read(prefix + name)
		if err != nil {
			return nil, err
		}
		t := nn.Tensor{Shape: shape, Data: make([]float32, len(content)/4)}
		for i := range t.Data {
			t.Data[i] = math.Float32frombits(binary.LittleEndian.Uint32(content[4*i:]))
		}
		if err := t.Check(shape...); err != nil {
			return nil, fmt.Errorf("its entry %s: %w", prefix+name, err)
		}
		tensors[name] = t
	}
	return tensors, nil
}
