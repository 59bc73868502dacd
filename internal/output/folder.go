package output

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A Folder is where a command keeps results that belong together. They replace
// the earlier ones whole or not at all, and replace only what spl wrote and
// nobody has changed since, which a hidden record of checksums tells.
type Folder struct {
	Dir    string
	Files  []Named // those known before the work
	Inputs []string
}

// Named is a file of a [Folder].
type Named struct {
	Name string

	// Start is how the file begins. It tells spl's files from a user's where there
	// is no record of them, as the first release kept none. Figures have no Start:
	// they count as spl's when the files that have one do.
	Start string

	// Optional says that the work may not produce the file, so that a user's own
	// of that name is no reason to refuse the work.
	Optional bool
}

// Check refuses a folder that Replace would. It is for before the work, and
// changes nothing. An empty Dir passes.
func (f Folder) Check() error {
	if f.Dir == "" {
		return nil
	}
	if err := writable(f.Dir); err != nil {
		return fmt.Errorf("--out cannot be %s: %w", f.Dir, err)
	}
	var certain []string
	for _, file := range f.Files {
		if !file.Optional {
			certain = append(certain, file.Name)
		}
	}
	_, _, err := f.earlier(certain)
	return err
}

// earlier returns the names of spl's own files that are to go when the coming
// ones are written. Any other file in their way is an error.
func (f Folder) earlier(coming []string) (names []string, r record, err error) {
	if r, err = readRecord(f.Dir); err != nil {
		return nil, r, err
	}
	var files []fs.FileInfo
	var refusal error
	unrecorded := f.holdsUnrecorded(r)
	for _, name := range f.withNamed(coming) {
		path := filepath.Join(f.Dir, name)
		old, err := replaceable(path)
		if old != nil && !unrecorded {
			var sum string
			if sum, err = checksum(path); err == nil && sum != r.Sums[name] {
				err = errors.New("spl did not write it, or it has been changed since; move it, or choose another folder")
			}
		}
		switch {
		case err == nil && old != nil:
			names = append(names, name)
		case err != nil && slices.Contains(coming, name):
			refusal = cmp.Or(refusal, fmt.Errorf("--out would overwrite %s: %w", path, err))
		default:
			continue
		}
		files = append(files, old)
	}
	return names, r, cmp.Or(spareInputs(f.Inputs, files...), refusal)
}

// holdsUnrecorded reports whether the record knows none of the files, and yet they begin as spl's do.
func (f Folder) holdsUnrecorded(r record) (found bool) {
	for _, file := range f.Files {
		path := filepath.Join(f.Dir, file.Name)
		old, _ := replaceable(path)
		telling := old != nil && file.Start != ""
		if r.Sums[file.Name] != "" || telling && !StartsWith(path, file.Start) {
			return false
		}
		found = found || telling
	}
	return found
}

// withNamed returns the names of Files, and then the others.
func (f Folder) withNamed(others []string) (names []string) {
	for _, file := range f.Files {
		names = append(names, file.Name)
	}
	return append(names, slices.DeleteFunc(slices.Clone(others), func(name string) bool { return slices.Contains(names, name) })...)
}

// Replace has write put the files into an empty draft folder, and then moves
// them into Dir. Earlier Files that were not written again are removed, or they
// would pass for the new results. It returns the paths, in the order of Files.
func (f Folder) Replace(ctx context.Context, write func(draft string) error) (paths []string, err error) {
	release, err := Hold(f.Dir)
	if err != nil {
		return nil, err
	}
	defer release()
	draft := filepath.Join(f.Dir, ".spl-draft.partial")
	if err := cmp.Or(os.RemoveAll(draft), os.Mkdir(draft, 0o777)); err != nil { // a killed writer may have left one
		return nil, err
	}
	discard := func() { _ = os.RemoveAll(draft) } // or else the next writer will
	early := sync.OnceFunc(discard)
	defer func() { early(); discard() }() // so that early cannot run once the folder is another's
	keep := context.AfterFunc(ctx, early) // the program may end before write does
	if err = write(draft); !keep() || ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), draft, filepath.Clean(f.Dir)))
	}
	entries, err := os.ReadDir(draft)
	if err != nil {
		return nil, err
	}
	var written []string
	for _, entry := range entries {
		written = append(written, entry.Name())
	}
	for _, name := range f.withNamed(written) {
		if slices.Contains(written, name) {
			paths = append(paths, filepath.Join(f.Dir, name))
		}
	}
	return paths, f.commit(ctx, draft, written)
}

// commit moves every old file out before it moves a new one in, so that not even
// a crash leaves the two mixed.
func (f Folder) commit(ctx context.Context, draft string, written []string) error {
	old, r, err := f.earlier(written)
	if err != nil {
		return err
	}
	var moves [][2]string
	leave := func(name string) {
		if info, err := os.Stat(filepath.Join(f.Dir, name)); err == nil {
			_ = os.Chmod(filepath.Join(draft, name), info.Mode().Perm()) // its successor, if any, keeps its permissions
			moves = append(moves, [2]string{filepath.Join(f.Dir, name), filepath.Join(draft, fmt.Sprint(".old", len(moves)))})
		}
	}
	for _, name := range old {
		delete(r.Sums, name)
		leave(name)
	}
	for _, name := range written {
		if r.Sums[name], err = checksum(filepath.Join(draft, name)); err != nil {
			return err
		}
	}
	if err := cmp.Or(JSON(filepath.Join(draft, recordName), r), ctx.Err()); err != nil {
		return err
	}
	leave(recordName)
	for _, name := range append([]string{recordName}, written...) {
		moves = append(moves, [2]string{filepath.Join(draft, name), filepath.Join(f.Dir, name)})
	}
	return moveAll(moves)
}

// moveAll renames each pair's first to its second, or puts them all back.
func moveAll(moves [][2]string) error {
	for i, move := range moves {
		if err := os.Rename(move[0], move[1]); err != nil {
			for _, done := range slices.Backward(moves[:i]) {
				err = errors.Join(err, os.Rename(done[1], done[0]))
			}
			return err
		}
	}
	return nil
}

// Hold makes a folder if need be, and refuses it to any other caller until release
// is called or the process dies. On Windows it refuses nobody.
func Hold(dir string) (release func(), err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	release, free := tryLock(dir)
	if !free {
		return nil, fmt.Errorf("another run is writing to %s: wait for it, or choose another folder", dir)
	}
	return release, nil
}
