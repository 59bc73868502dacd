package output

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// CheckFile refuses a path that [File] could not write, or that is one of the
// inputs. It is for before the work, and changes nothing. An empty path passes.
func CheckFile(path string, inputs ...string) error {
	if path == "" {
		return nil
	}
	old, err := replaceable(path)
	if err == nil {
		err = writable(filepath.Dir(path))
	}
	if err != nil {
		return fmt.Errorf("--out cannot be %s: %w", path, err)
	}
	return spareInputs(inputs, old)
}

// replaceable returns the file at path, or nil if there is none yet.
func replaceable(path string) (fs.FileInfo, error) {
	old, err := os.Lstat(path)
	switch {
	case path != "" && os.IsPathSeparator(path[len(path)-1]), err == nil && old.IsDir():
		return nil, errors.New("cannot write to a directory")
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, cause(err)
	case old.Mode()&fs.ModeSymlink != 0:
		return nil, errors.New("cannot write to a symbolic link directly")
	case !old.Mode().IsRegular():
		return nil, errors.New("cannot write to a device, pipe or socket")
	}
	return old, nil
}

// writable makes and removes a file in dir, or in the nearest folder above it that exists.
func writable(dir string) error {
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		return writable(filepath.Dir(dir))
	}
	probe, err := os.CreateTemp(dir, ".spl-*.partial")
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", dir, cause(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// spareInputs compares files and not names, so that links and letter case hide nothing.
func spareInputs(inputs []string, targets ...fs.FileInfo) error {
	for _, input := range inputs {
		source, _ := os.Stat(input) // nil is the same as no file
		for _, target := range targets {
			if os.SameFile(source, target) {
				return fmt.Errorf("--out would overwrite the input %s", input)
			}
		}
	}
	return nil
}

// StartsWith reports whether there is a file at path that begins with start.
func StartsWith(path, start string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close() //nolint:errcheck // only read from
	var text strings.Builder
	_, err = io.CopyN(&text, file, int64(len(start)))
	return err == nil && text.String() == start
}
