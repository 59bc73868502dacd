package imageset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/internal/reading"
)

// Write saves the set in a new or empty folder, in the format that it was read from,
// with copies of those of its images that exist. The folder is whole or not there.
//
// It writes what a [dataset.Set] holds, so other splits are left out, and so are fields
// such as COCO's keypoints or VOC's parts. Cityscapes is written as COCO, since its
// own format has no boxes to correct.
func Write(ctx context.Context, dir string, set *dataset.Set) error {
	write := map[dataset.Format]func(*writer) error{
		dataset.VOC: (*writer).voc, dataset.COCO: (*writer).coco, dataset.Cityscapes: (*writer).coco, dataset.YOLO: (*writer).yolo,
		dataset.ClassFolders: (*writer).classFolders, dataset.ClassList: (*writer).classList, dataset.IDX: (*writer).idx,
	}[set.Format]
	if write == nil {
		return fmt.Errorf("a data set of the format %q cannot be written", set.Format)
	}
	dir = filepath.Clean(dir)
	if entries, err := os.ReadDir(dir); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is in use; a data set is written only to a new or empty folder", dir)
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), ".spl-draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft) //nolint:errcheck // at worst a hidden folder is left
	w := &writer{ctx: ctx, dir: filepath.Join(draft, "set"), set: set, taken: map[string]bool{}}
	if reading.Role(set.Split) != "" {
		w.split = set.Split
	}
	if err := write(w); err != nil {
		return err
	}
	_ = os.Remove(dir) // if it is there it is empty, and Rename reports any trouble
	return os.Rename(w.dir, dir)
}

// A writer fills the draft of a data set's folder.
type writer struct {
	ctx   context.Context
	dir   string
	set   *dataset.Set
	split string          // the set's, if it has a usual name
	taken map[string]bool // the images' paths, without extension and in lower case
}

func (w *writer) file(name string, content io.Reader) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	if !filepath.IsLocal(name) {
		return fmt.Errorf("%q cannot be the name of a file in a data set", name)
	}
	name = filepath.Join(w.dir, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// image copies an example's file into a folder, and returns its name there. That is
// the stem, with a number if it is taken, and the file's own extension.
func (w *writer) image(e *dataset.Example, folder, stem string) (string, error) {
	if stem = reading.TrimImageExt(stem); !filepath.IsLocal(stem) {
		stem = "_" + path.Base(stem)
	}
	unique := stem
	for n := 2; w.taken[strings.ToLower(path.Join(folder, unique))]; n++ {
		unique = fmt.Sprintf("%s-%d", stem, n)
	}
	w.taken[strings.ToLower(path.Join(folder, unique))] = true
	name := unique + filepath.Ext(e.File)
	file, err := os.Open(e.File)
	if errors.Is(err, fs.ErrNotExist) {
		return name, nil
	}
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // only read from
	return name, w.file(path.Join(folder, name), file)
}
