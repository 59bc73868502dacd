package output

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// File replaces the file at path by what write produces, making its folder if
// need be. The file is either whole or untouched, whatever fails. A new file's
// permissions follow the umask, and an old one keeps its own.
//
// The content goes to a hidden draft beside it. Each path has one name for its
// draft, so what a killed writer left is cleared by the next write to that path.
func File(path string, write func(io.Writer) error) error {
	d := &draft{path: path}
	defer d.discard()
	buffer := bufio.NewWriterSize(d, 64<<10)
	err := write(buffer)
	if err == nil {
		err = buffer.Flush()
	}
	if err == nil {
		err = d.commit()
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// A draft is the next content of the file at path. Nothing is made on the disk
// until there is something to write.
type draft struct {
	path   string
	file   *os.File // nil until it is made, and once it is committed
	unlock func()
}

func draftName(path string) string {
	sum := sha256.Sum256([]byte(filepath.Base(path))) // the name itself may be too long to add to
	return filepath.Join(filepath.Dir(path), fmt.Sprintf(".spl-%x.partial", sum[:8]))
}

func (d *draft) Write(p []byte) (int, error) {
	if err := d.open(); err != nil {
		return 0, err
	}
	n, err := d.file.Write(p)
	return n, cause(err)
}

func (d *draft) open() error {
	if d.file != nil {
		return nil
	}
	old, err := replaceable(d.path)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(d.path), 0o777); err != nil {
		return err
	}
	if d.file, d.unlock, err = create(draftName(d.path)); err != nil {
		return err
	}
	if old != nil {
		_ = d.file.Chmod(old.Mode().Perm()) // some file systems have no permissions to keep
	}
	return nil
}

// create makes a new file and locks it. If there is one of that name, it waits
// for any writer that is still alive, and removes what is then left.
func create(name string) (*os.File, func(), error) {
	for {
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, nil, cause(err)
		}
		locked, unlock := lock(name)
		switch {
		case file != nil:
			// Before it was locked, another writer may have taken it for litter.
			own, statErr := file.Stat()
			if statErr == nil && os.SameFile(own, locked) {
				return file, unlock, nil
			}
			err = cmp.Or(statErr, file.Close())
		case locked != nil:
			err = os.Remove(name)
		default:
			err = nil
		}
		unlock()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, err
		}
	}
}

// commit puts the draft in place, once it is safe on the disk.
func (d *draft) commit() error {
	if err := d.open(); err != nil {
		return err
	}
	if err := cmp.Or(d.file.Sync(), d.file.Close()); err != nil {
		return cause(err)
	}
	if err := os.Rename(d.file.Name(), d.path); err != nil {
		return err
	}
	d.file = nil
	return nil
}

func (d *draft) discard() {
	if d.file != nil {
		_, _ = d.file.Close(), os.Remove(d.file.Name()) // the write has failed already
	}
	if d.unlock != nil {
		d.unlock()
	}
}

// cause leaves the draft's name, which means nothing to a user, out of an error.
func cause(err error) error {
	if named, ok := errors.AsType[*fs.PathError](err); ok {
		return named.Err
	}
	return err
}
