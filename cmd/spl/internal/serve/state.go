package serve

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/go-spl/spl/online"
)

// A table's state is a line of JSON, and then a savedTable in Go's gob encoding, which
// is exact and takes a tenth of the time of JSON.
const stateFormat, stateVersion = "spl-table", 1

type stateHeader struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// Checksum is the CRC-32 of the rest.
	Checksum uint32 `json:"checksum"`
}

type savedTable struct {
	// Choices has those that a restored table must share, by name.
	Choices map[string]string
	History history
	Table   online.State
}

// described returns the choices that give the weights their meaning. The schedule is
// not among them, so that a run can be made longer.
func (c choices) described() map[string]string {
	diversity := "unset"
	if c.Diversity != nil {
		diversity = fmt.Sprint(*c.Diversity)
	}
	return map[string]string{
		"samples": fmt.Sprint(c.Samples), "classes": fmt.Sprint(c.Classes), "regularizer": fmt.Sprintf("%q", c.Regularizer),
		"gamma": fmt.Sprint(c.Gamma), "cutoff": fmt.Sprint(c.Cutoff), "share": fmt.Sprint(c.Share), "diversity": diversity,
		"judged": fmt.Sprintf("%q", c.Judged), "groups": digest(c.groups), "curriculum": digest(c.curriculum), "objects": digest(c.objects),
	}
}

func digest[T any](values []T) string {
	if values == nil {
		return "unset"
	}
	return fmt.Sprintf("of digest %.6x", sha256.Sum256(fmt.Append(nil, values)))
}

func (t *table) save(_ context.Context, r *request) (*reply, error) {
	var body bytes.Buffer
	if err := errors.Join(r.noSettings(), gob.NewEncoder(&body).Encode(savedTable{t.described(), t.history, t.State()})); err != nil {
		return nil, err
	}
	header, err := json.Marshal(stateHeader{stateFormat, stateVersion, crc32.ChecksumIEEE(body.Bytes())})
	return new(reply).add("state", "uint8", append(append(header, '\n'), body.Bytes()...)), err
}

func (t *table) restore(_ context.Context, r *request) (*reply, error) {
	state := r.raw("state")
	if err := r.noSettings(); err != nil {
		return nil, err
	}
	saved, err := decodeState(state)
	if err != nil {
		return nil, err
	}
	now := t.described()
	for _, name := range slices.Sorted(maps.Keys(saved.Choices)) {
		if saved.Choices[name] != now[name] {
			return nil, fmt.Errorf("the state has %s %s, and this table %s", name, saved.Choices[name], now[name])
		}
	}
	restored, err := t.open(saved.History)
	if err == nil {
		err = restored.Restore(saved.Table)
	}
	if err != nil {
		return nil, err
	}
	*t = *restored
	return t.status(), nil
}

func decodeState(state []byte) (saved savedTable, err error) {
	var header stateHeader
	line, body, _ := bytes.Cut(state, []byte{'\n'})
	switch {
	case json.Unmarshal(line, &header) != nil || header.Format != stateFormat:
		return saved, errors.New("this is not the state of a table")
	case header.Version > stateVersion:
		return saved, fmt.Errorf("the table's state has format version %d, and this release reads up to %d; upgrade it", header.Version, stateVersion)
	case header.Checksum != crc32.ChecksumIEEE(body) || gob.NewDecoder(bytes.NewReader(body)).Decode(&saved) != nil,
		saved.History.Kind != "" && saved.History.LargestBatch < 1:
		return saved, errors.New("the table's state is damaged")
	}
	return saved, nil
}
