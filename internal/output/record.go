package output

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	recordName    = ".spl-written.json"
	recordVersion = 1
)

// A record lists the files that spl has written in a folder, and lies there itself.
type record struct {
	Version int               `json:"version"`
	Sums    map[string]string `json:"sha256"` // by the file's name
}

func readRecord(dir string) (record, error) {
	r, path := record{Version: recordVersion}, filepath.Join(dir, recordName)
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &r)
	}
	switch {
	case r.Version > recordVersion:
		return r, fmt.Errorf("%s has format version %d, and this release reads up to %d; upgrade spl", path, r.Version, recordVersion)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return r, fmt.Errorf("%s, the list of the files that spl wrote, cannot be read; remove it, or choose another folder: %w", path, cause(err))
	case r.Sums == nil:
		r.Sums = map[string]string{}
	}
	return r, nil
}

func checksum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // only read from
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}
