package audit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/scores"
	"github.com/go-spl/spl/dataset/table"
)

// ReadProbabilities reads a classifier's outputs for [Probabilities], and says what
// it assumed. The file is a table, or a matrix from numpy.save with the extension .npy.
//
// A table's rows are matched with the images by a column of ids or files, and its
// columns with the classes by name. Without those, and in a matrix, the order is the set's.
func ReadProbabilities(path string, set *dataset.Set) (probabilities *mat.Dense, notes []string, err error) {
	labels, err := labelsOf(set)
	if err != nil {
		return nil, nil, err
	}
	read := readTable
	if strings.EqualFold(filepath.Ext(path), ".npy") {
		read = readMatrix
	}
	if probabilities, notes, err = read(path, set); err != nil {
		return nil, nil, err
	}
	if err := checkProbabilities(set, probabilities); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	agreement, chance := 0.0, 1/float64(len(set.Classes))
	for i, label := range labels {
		if floats.MaxIdx(probabilities.RawRowView(i)) == label {
			agreement += 1 / float64(len(labels))
		}
	}
	if agreement < chance+0.1*(1-chance) {
		notes = append(notes, fmt.Sprintf("%s agrees with only %.0f%% of the labels, as chance would; check the order of its rows and columns", path, 100*agreement))
	}
	return probabilities, notes, nil
}

func readMatrix(path string, set *dataset.Set) (*mat.Dense, []string, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	probabilities, err := decodeNPY(file)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return probabilities, []string{rowOrder(path, set), columnOrder(path, set)}, nil
}

func readTable(path string, set *dataset.Set) (probabilities *mat.Dense, notes []string, err error) {
	t, err := table.ReadFile(path, table.Options{Verbatim: idNames})
	// A doubtful first row, such as 0,1,2, is the classes' names.
	if doubt, ok := errors.AsType[*table.FormatError](err); ok && doubt.Option == "Header" {
		t, err = table.ReadFile(path, table.Options{Verbatim: idNames, Header: table.WithHeader})
	}
	if err != nil {
		return nil, nil, err
	}
	id := idColumn(t, set)
	names, byName, err := classColumns(t, set, id)
	if err != nil {
		return nil, nil, err
	}
	rows, byID, err := imageRows(t, set, id)
	if err != nil {
		return nil, nil, err
	}
	if notes = t.Notes(); !byID {
		notes = append(notes, rowOrder(path, set))
	}
	if !byName {
		notes = append(notes, columnOrder(path, set))
	}
	probabilities = mat.NewDense(len(rows), len(names), nil)
	for class, name := range names {
		values, err := t.Numbers(name)
		if err != nil {
			return nil, nil, err
		}
		for i, row := range rows {
			probabilities.Set(i, class, values[int(row)])
		}
	}
	return probabilities, notes, nil
}

func rowOrder(path string, set *dataset.Set) string {
	return fmt.Sprintf("%s has no ids, so its rows are taken in the data's order, from %s to %s", path, set.Examples[0].ID, set.Examples[set.Len()-1].ID)
}

func columnOrder(path string, set *dataset.Set) string {
	return fmt.Sprintf("%s does not name the classes, so its columns are taken in the data's order, from %s to %s", path, set.Classes[0].Name, set.Classes[len(set.Classes)-1].Name)
}

var idNames = []string{"id", "image_id", "image", "file", "filename", "file_name", "path", "name"}

// idColumn returns the column that names the rows, or "".
func idColumn(t *dataset.Table, set *dataset.Set) string {
	names, classes := t.Names(), classIndex(set)
	for _, usual := range idNames {
		j := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, usual) })
		if _, err := classes.find(usual); err != nil && j >= 0 {
			return names[j]
		}
	}
	if _, err := t.Numbers(names[0]); t.HasRowNames() || err != nil && len(names) > len(set.Classes) {
		return names[0]
	}
	return ""
}

// classColumns returns the column of each class.
func classColumns(t *dataset.Table, set *dataset.Set, id string) (names []string, byName bool, err error) {
	others := slices.DeleteFunc(t.Names(), func(name string) bool { return name == id })
	index := newIndex("column", others)
	var lacking []string
	for _, class := range set.Classes {
		if j, err := index.find(class.Name); err == nil {
			names = append(names, others[j])
		} else {
			lacking = append(lacking, class.Name)
		}
	}
	switch {
	case lacking == nil:
		return names, true, nil
	case len(others) == len(set.Classes) && (names == nil || countsFrom(0, others)):
		return others, false, nil
	}
	return nil, false, fmt.Errorf("%s has no column for the class %q; give each of the %d classes a column with its name, or give only %[3]d columns in their order",
		t.Source(), lacking[0], len(set.Classes))
}

// imageRows returns the row of each image, from 0.
func imageRows(t *dataset.Table, set *dataset.Set, id string) (rows []float64, byID bool, err error) {
	for row := range t.Len() {
		rows = append(rows, float64(row))
	}
	if id == "" {
		return rows, false, nil
	}
	ids, err := t.Labels(id)
	if err != nil {
		return nil, false, err
	}
	// pandas and R number the rows in an unnamed column.
	if t.HasRowNames() && id == t.Names()[0] && (countsFrom(0, ids) || countsFrom(1, ids)) {
		return rows, false, nil
	}
	for row := range ids {
		ids[row] = strings.TrimPrefix(ids[row], "'")
	}
	rows, err = (&scores.File{Source: t.Source(), IDs: ids, Scores: rows}).Align(set)
	return rows, true, err
}

func countsFrom(first int, names []string) bool {
	for k, name := range names {
		if name != strconv.Itoa(first+k) {
			return false
		}
	}
	return true
}
