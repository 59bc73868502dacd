package safetensors

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/nn"
)

// WriteFile is [Write] to a file, which is either whole or untouched whatever fails.
func WriteFile(path string, tensors nn.Tensors, metadata map[string]string) error {
	return output.File(path, func(w io.Writer) error { return Write(w, tensors, metadata) })
}

// Write writes the tensors, and the metadata unless that is empty. The same
// arguments give the same bytes. If it refuses a tensor, it writes nothing.
func Write(w io.Writer, tensors nn.Tensors, metadata map[string]string) error {
	names := slices.Sorted(maps.Keys(tensors))
	header, err := encodeHeader(names, tensors, metadata)
	if err != nil {
		return err
	}
	if _, err := w.Write(header); err != nil {
		return err
	}
	buffer := make([]byte, 4*chunk)
	for _, name := range names {
		for values := range slices.Chunk(tensors[name].Data, chunk) {
			for i, x := range values {
				little.PutUint32(buffer[4*i:], math.Float32bits(x))
			}
			if _, err := w.Write(buffer[:4*len(values)]); err != nil {
				return err
			}
		}
	}
	return nil
}

// encodeHeader returns all that comes before the values.
func encodeHeader(names []string, tensors nn.Tensors, metadata map[string]string) ([]byte, error) {
	fields := map[string]any{}
	for key, value := range metadata {
		if !utf8.ValidString(key) || !utf8.ValidString(value) {
			return nil, fmt.Errorf("the metadata under %q is not UTF-8", key)
		}
		fields[metadataKey] = metadata
	}
	var at int64
	for _, name := range names {
		t := tensors[name]
		if err := checkTensor(name, t); err != nil {
			return nil, fmt.Errorf("tensor %q: %w", name, err)
		}
		end := at + 4*int64(len(t.Data))
		fields[name] = entry{Type: "F32", Shape: append([]int{}, t.Shape...), Offsets: []int64{at, end}}
		at = end
	}
	text, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	for len(text)%8 != 0 { // so that a reader that maps the file finds the values aligned
		text = append(text, ' ')
	}
	if len(text) > maxHeader {
		return nil, fmt.Errorf("the header would have %d bytes, and the limit is %d", len(text), maxHeader)
	}
	return append(little.AppendUint64(nil, uint64(len(text))), text...), nil
}

func checkTensor(name string, t nn.Tensor) error {
	if name == metadataKey || !utf8.ValidString(name) {
		return errors.New("the format does not allow that name")
	}
	if _, err := count(t.Shape); err != nil {
		return err
	}
	return cmp.Or(t.Check(t.Shape...), checkFinite(t.Data))
}
