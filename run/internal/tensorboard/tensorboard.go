// Package tensorboard writes scalars as TensorBoard's event files.
package tensorboard

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math"
	"path/filepath"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/go-spl/spl/internal/output"
)

// Write saves one step's values in a file of their own in dir, so that a file is never
// half written or changed under a reader. It has no clock time, and so the same bytes in every run.
func Write(dir string, step int, values map[string]float64) error {
	// The fields' numbers are those of Event and Summary in TensorFlow's event.proto and summary.proto.
	const eventStep, eventVersion, eventSummary, summaryValue, valueTag, valueSimple = 2, 3, 5, 1, 1, 2
	var summary []byte
	for _, tag := range slices.Sorted(maps.Keys(values)) {
		value := protowire.AppendTag(field(nil, valueTag, []byte(tag)), valueSimple, protowire.Fixed32Type)
		summary = field(summary, summaryValue, protowire.AppendFixed32(value, math.Float32bits(float32(values[tag]))))
	}
	event := protowire.AppendVarint(protowire.AppendTag(nil, eventStep, protowire.VarintType), uint64(step))
	content := slices.Concat(record(field(nil, eventVersion, []byte("brain.Event:2"))), record(field(event, eventSummary, summary)))
	return output.File(filepath.Join(dir, fmt.Sprintf("events.out.tfevents.%010d.spl", step)), func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

func field(message []byte, number protowire.Number, content []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), content)
}

// record frames a message as a TFRecord: its length and itself, each with a masked checksum.
func record(message []byte) (framed []byte) {
	for _, part := range [][]byte{binary.LittleEndian.AppendUint64(nil, uint64(len(message))), message} {
		sum := crc32.Checksum(part, crc32.MakeTable(crc32.Castagnoli))
		framed = binary.LittleEndian.AppendUint32(append(framed, part...), (sum>>15|sum<<17)+0xa282ead8)
	}
	return framed
}
