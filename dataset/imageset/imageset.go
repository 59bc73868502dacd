// Package imageset opens a set of annotated images without being told its format.
//
// It recognises Pascal VOC, COCO, YOLO, Cityscapes, class folders, lists of images
// and IDX folders from what is at the path, and hands over to that format's
// package. Anything else is refused, with what it seems to be.
package imageset

import (
	"errors"
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/internal/reading"
)

// Open reads a split of the data set at path, which is its root folder, or a
// COCO JSON, VOC XML, YOLO YAML or CSV file. The split may be "" unless there are several;
// the error is then a *dataset.SplitError that lists them, as it is for an
// unknown one. The path of a CSV file may end in #COLUMN, to choose the column
// of labels.
func Open(path, split string) (*dataset.Set, error) {
	read, path, err := recognise(path)
	if err != nil {
		return nil, err
	}
	split = strings.TrimSpace(split)
	set, err := read(path, split)
	// The path may be the split's own folder, as in data/train with the split train.
	if lacking, ok := errors.AsType[*dataset.SplitError](err); ok && len(lacking.Splits) == 0 && reading.Above(path, split) != "" {
		if set, err = read(path, ""); err == nil {
			set.Split = split
		}
	}
	if err != nil {
		return nil, err
	}
	noteOddBoxes(set)
	noteIgnoredClasses(set)
	noteDarkImages(set)
	return set, nil
}

// Path returns the file or folder that [Open] reads for path: that without any #COLUMN.
func Path(path string) string {
	for cut := len(path) - 1; cut > 0 && !reading.Exists(path); cut-- { // both the file's name and the column's may have a #
		if path[cut] == '#' && reading.Exists(path[:cut]) && !reading.IsDir(path[:cut]) {
			return path[:cut]
		}
	}
	return path
}
