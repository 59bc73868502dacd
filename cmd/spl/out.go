package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/imageset"
	"github.com/go-spl/spl/internal/output"
)

// checkOutFile refuses an --out that is unusable, an input, or part of one. An
// input folder or data set is more than the files that get read, so where there
// is one, --out replaces nothing within it, no image and no annotations. The
// exception is an earlier result of the command, which begins with one of starts.
func checkOutFile(out string, starts []string, data string, inputs ...string) error {
	inputs = append([]string{imageset.Path(data)}, inputs...)
	if err := output.CheckFile(out, inputs...); err != nil {
		return err
	}
	old, err := os.Stat(out)
	if err != nil || slices.ContainsFunc(starts, func(start string) bool { return output.StartsWith(out, start) }) {
		return nil //nolint:nilerr // there is nothing to lose
	}
	if i := slices.IndexFunc(inputs, func(dir string) bool { return within(out, dir) }); i >= 0 {
		return fmt.Errorf("--out would overwrite the input %s, which is part of %s; choose another file", out, inputs[i])
	}
	if data == "" {
		return nil
	}
	// These are the parts that are no data set alone: labels, lists of images and of classes.
	isPart := old.Size() > 0 && slices.Contains([]string{".txt", ".names", ".yaml", ".yml", ".xml"}, strings.ToLower(filepath.Ext(out)))
	_, notImage := dataset.ReadImage(out)
	_, notData := imageset.Open(out, "")
	if _, divided := errors.AsType[*dataset.SplitError](notData); isPart || notImage == nil || notData == nil || divided {
		return fmt.Errorf("--out would overwrite %s, which looks like part of a data set; choose another file", out)
	}
	return nil
}

// within reports whether a file lies under dir, as its path was typed or once links are followed.
func within(file, dir string) bool {
	folder, _ := os.Stat(dir) // nil is the same as no file
	typed, _ := filepath.Abs(file)
	followed, _ := filepath.EvalSymlinks(typed)
	for _, path := range []string{typed, followed} {
		for ; path != filepath.Dir(path); path = filepath.Dir(path) {
			if above, _ := os.Stat(filepath.Dir(path)); os.SameFile(above, folder) {
				return true
			}
		}
	}
	return false
}
