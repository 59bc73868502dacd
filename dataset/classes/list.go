package classes

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/internal/picture"
	"github.com/go-spl/spl/dataset/internal/reading"
	"github.com/go-spl/spl/dataset/table"
)

// ListOptions say how to read a list of images. The zero value detects everything.
type ListOptions struct {
	// File is the column of the images' paths. By default it is the first that
	// holds a name such as x.jpg, or else the one named id, image, file or the like.
	File string

	// Label is the column of the classes. By default it is the one named label,
	// class, category or target; or else the first with "label" or "class" in its
	// name, with a note if there are several; or else the other of two columns.
	// Without any of those, columns of 0 and 1 are taken as one for each class.
	Label string

	// Table settles what the file's layout leaves ambiguous.
	Table table.Options
}

const splitColumn = "split"

// ReadList reads a table with a row for each image. If it has a column "split",
// only the rows of the given split are taken, which may be "" unless there are several.
//
// Paths start from the table's folder, or from a folder there that is named
// images or like the table; their extensions may be left out. Images that are
// not there, as when the paths are another machine's, are looked for by name. The
// classes are the sorted labels of all the rows, in numerical order if they are numbers. An
// example's ID is its path as listed, without the extension.
func ReadList(file, split string, options ListOptions) (*dataset.Set, error) {
	list, err := readList(file, options)
	if err != nil {
		return nil, err
	}
	if split, err = reading.PickSplit(file, split, list.splitNames()); err != nil {
		return nil, err
	}
	set := &dataset.Set{Source: file, Split: split, Format: dataset.ClassList, Notes: list.notes}
	index := reading.SetClasses(set, sortedLabels(list.labels))
	var paths []string
	for row, name := range list.paths {
		if list.splits == nil || strings.EqualFold(list.splits[row], split) {
			paths = append(paths, path.Clean(reading.Slashed(name)))
			set.Examples = append(set.Examples, dataset.Example{Objects: []dataset.Object{{Class: index[list.labels[row]]}}})
		}
	}
	if repeated := reading.Repeated(paths); repeated != nil {
		return nil, fmt.Errorf("%s lists images more than once (%d): %s; a list of classes has one row for each image, and tables of boxes are not read",
			file, len(repeated), reading.Some(repeated))
	}
	files, locate := make([]string, len(paths)), findImages(file, split, paths)
	for i, name := range paths {
		files[i] = locate(name)
	}
	reading.Locate(set, filepath.Dir(file), paths, files)
	for i := range files {
		set.Examples[i].File = files[i]
	}
	identify(set, paths)
	return set, nil
}

// A list is the columns of a table that matter.
type list struct {
	file                  string
	paths, labels, splits []string
	notes                 []string
}

// splitNames gives a table without a split column the split that its name shows, if any.
func (l *list) splitNames() []string {
	if stem := reading.TrimExt(filepath.Base(l.file)); l.splits == nil && reading.Role(stem) != "" {
		return []string{stem}
	}
	var names []string
	for _, split := range l.splits {
		names = append(names, strings.ToLower(split))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// readTable settles what a table of text alone cannot show, by knowing that its rows name images.
func readTable(file string, options table.Options) (*dataset.Table, error) {
	t, err := table.ReadFile(file, options)
	// Lines such as "1.jpg cat" pass for one column. But "my cat.jpg" is one.
	if err == nil && options.Separator == 0 && len(t.Names()) == 1 && !picture.IsImage(reading.Cell(t, t.Names()[0], 0)) {
		options.Separator = ' '
		t, err = table.ReadFile(file, options)
	}
	if options.Header != table.DetectHeader {
		return t, err
	}
	// A doubtful first row is safe to take as the header, since one that names an image is put back.
	if doubt, ok := errors.AsType[*table.FormatError](err); ok && doubt.Option == "Header" {
		options.Header = table.WithHeader
		t, err = table.ReadFile(file, options)
	}
	if err == nil && slices.ContainsFunc(t.Names(), picture.IsImage) {
		options.Header = table.NoHeader
		return table.ReadFile(file, options)
	}
	return t, err
}

func readList(file string, options ListOptions) (*list, error) {
	t, err := readTable(file, options.Table)
	if err != nil {
		return nil, err
	}
	if box := reading.Column(t, "xmin", "x_min", "bbox"); box != "" && options.Label == "" {
		return nil, fmt.Errorf("%s is a table of boxes, with a column %s, as Open Images and TensorFlow use; convert it to COCO or Pascal VOC", file, box)
	}
	l := &list{file: file, notes: t.Notes()}
	fileColumn := cmp.Or(options.File, findFileColumn(t))
	if fileColumn == "" {
		return nil, fmt.Errorf("%s is not a list of images: none of its columns names image files (%s)", file, reading.Some(t.Names()))
	}
	if l.paths, err = t.Labels(fileColumn); err != nil {
		return nil, err
	}
	if l.labels, err = l.findLabels(t, fileColumn, options.Label); err != nil {
		return nil, err
	}
	if t.Has(splitColumn) {
		l.splits, err = t.Labels(splitColumn)
	}
	return l, err
}

func findFileColumn(t *dataset.Table) string {
	for _, name := range t.Names() {
		if picture.IsImage(reading.Cell(t, name, 0)) {
			return name
		}
	}
	return reading.Column(t, reading.IDColumns...)
}

func (l *list) findLabels(t *dataset.Table, fileColumn, labelColumn string) ([]string, error) {
	if name := cmp.Or(labelColumn, reading.Column(t, "label", "class", "category", "target")); name != "" {
		return t.Labels(name)
	}
	others := slices.DeleteFunc(t.Names(), func(name string) bool { return name == fileColumn || strings.EqualFold(name, splitColumn) })
	if len(others) == 0 {
		return nil, fmt.Errorf("%s lists images, but has no column for their classes", l.file)
	}
	if len(others) == 1 {
		if values, err := t.Numbers(others[0]); err == nil && slices.ContainsFunc(values, func(v float64) bool { return v != float64(int64(v)) }) {
			return nil, fmt.Errorf("%s is not a list of classes: its column %s holds fractions, as scores do", l.file, others[0])
		}
		return t.Labels(others[0])
	}
	likely := reading.ColumnsWith(t, "label", "class")
	flags := slices.DeleteFunc(slices.Clone(others), func(name string) bool { return flagsIn(t, name) == nil })
	if len(flags) > 1 && !slices.ContainsFunc(likely, func(name string) bool { return !slices.Contains(flags, name) }) {
		// Two columns such as label and noisy_label are two opinions, not two classes.
		if labels, err := l.oneHot(t, flags); err == nil || len(likely) == 0 || len(flags) > 2 {
			return labels, err
		}
	}
	if len(likely) == 0 {
		return nil, fmt.Errorf("%s has no column named label or class; say which holds the classes: %s", l.file, reading.Some(others))
	}
	if len(likely) > 1 {
		l.notes = append(l.notes, fmt.Sprintf("%s: took the classes from the column %s, and not from %s", l.file, likely[0], reading.Some(likely[1:])))
	}
	return t.Labels(likely[0])
}

// flagsIn returns a column of nothing but 0 and 1, or false and true, and otherwise nil.
func flagsIn(t *dataset.Table, column string) (flags []bool) {
	cells, _ := t.Labels(column) // none, if it has a gap
	for _, cell := range cells {
		flag, err := strconv.ParseBool(cell)
		if err != nil || strings.EqualFold(cell, "f") || strings.EqualFold(cell, "t") {
			return nil
		}
		flags = append(flags, flag)
	}
	return flags
}

// oneHot labels each row with the name of the one column that is set in it.
func (l *list) oneHot(t *dataset.Table, columns []string) ([]string, error) {
	labels, counts := make([]string, t.Len()), make([]int, t.Len())
	for _, name := range columns {
		for row, set := range flagsIn(t, name) {
			if set {
				labels[row], counts[row] = name, counts[row]+1
			}
		}
	}
	if row := slices.IndexFunc(counts, func(n int) bool { return n != 1 }); row >= 0 {
		return nil, fmt.Errorf("%s has one-hot columns, but row %d is in %d classes, and multi-label data is not read; mend it, or say which holds the classes, as in %s#%s",
			l.file, row+1, counts[row], l.file, columns[0])
	}
	return labels, nil
}

func sortedLabels(labels []string) []string {
	names := slices.Compact(slices.Sorted(slices.Values(labels)))
	values := map[string]float64{}
	for _, name := range names {
		value, err := strconv.ParseFloat(name, 64)
		if err != nil {
			return names
		}
		values[name] = value
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(values[a], values[b]) })
	return names
}

// findImages returns the rule that leads from the first listed paths to files.
func findImages(file, split string, paths []string) func(name string) string {
	const sampled = 20
	under := func(folder, extension string) func(string) string {
		return func(name string) string {
			if name = filepath.FromSlash(name) + extension; filepath.IsAbs(name) {
				return name
			}
			return filepath.Join(filepath.Dir(file), folder, name)
		}
	}
	stem := reading.TrimExt(filepath.Base(file))
	for _, folder := range []string{".", split, stem, stem + "_images", "images", filepath.Join("images", split)} {
		for _, extension := range []string{"", ".jpg", ".png", ".jpeg"} {
			locate := under(folder, extension)
			if slices.ContainsFunc(paths[:min(sampled, len(paths))], func(name string) bool { return reading.Exists(locate(name)) }) {
				return locate
			}
		}
	}
	return under(".", "")
}
