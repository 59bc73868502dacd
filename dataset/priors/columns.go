package priors

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/spld"
)

// Columns name the columns of a table that priors use. An empty one is not in use.
type Columns struct{ Group, Curriculum string }

// Read returns the groups and the curriculum of the samples. The rows that were
// dropped may lack them.
func (c Columns) Read(t *dataset.Table, s Samples) (groups []int, curriculum []float64, err error) {
	if c.Group != "" {
		numbers, err := s.cells(t, c.Group, true)
		if err != nil {
			return nil, nil, err
		}
		groups = spld.Groups(numbers)
	}
	if c.Curriculum != "" {
		curriculum, err = s.cells(t, c.Curriculum, false)
	}
	return groups, curriculum, err
}

func (s Samples) cells(t *dataset.Table, name string, labels bool) ([]float64, error) {
	column, err := readColumn(t, name, labels, len(s.Dropped) > 0)
	if err != nil {
		return nil, err
	}
	values := make([]float64, s.Count)
	for i := range values {
		values[i] = column.Y[s.row(i)-1-countBelow(column.Dropped, s.row(i))]
	}
	return values, nil
}

func countBelow(sorted []int, row int) int {
	n, _ := slices.BinarySearch(sorted, row)
	return n
}

// readColumn returns a column as a design's Y, with a number for each label.
func readColumn(t *dataset.Table, name string, labels, dropMissing bool) (column *dataset.Design, err error) {
	column = &dataset.Design{}
	if labels {
		var texts []string
		texts, err = t.Labels(name)
		for _, group := range spld.Groups(texts) {
			column.Y = append(column.Y, float64(group))
		}
	} else {
		column.Y, err = t.Numbers(name)
	}
	if cell, ok := errors.AsType[*dataset.CellError](err); ok && dropMissing {
		others := slices.DeleteFunc(t.Names(), func(other string) bool { return other == cell.Column })
		column, err = t.Design(dataset.Selection{Target: name, Exclude: others, Classes: labels, DropMissing: true})
		if e, ok := errors.AsType[*dataset.CellError](err); ok && e.Problem == dataset.TextTarget {
			return nil, fmt.Errorf("%s: the curriculum, column %q, holds more words than numbers", t.Source(), cell.Column)
		}
	}
	return column, err
}

// DropMissing takes out of a design the rows that lack a group or a curriculum.
func (c Columns) DropMissing(t *dataset.Table, d *dataset.Design) error {
	for k, name := range []string{c.Group, c.Curriculum} {
		if name == "" {
			continue
		}
		column, err := readColumn(t, name, k == 0, true)
		if err != nil {
			return err
		}
		if err := drop(d, column.Dropped); err != nil {
			return err
		}
	}
	return nil
}

func drop(d *dataset.Design, rows []int) error {
	kept := 0
	for i, row := range d.Rows {
		if _, missing := slices.BinarySearch(rows, row); missing {
			d.Dropped = append(d.Dropped, row)
			continue
		}
		d.Rows[kept], d.Y[kept] = row, d.Y[i]
		if d.X != nil {
			d.X.SetRow(kept, d.X.RawRowView(i))
		}
		if d.Weights != nil {
			d.Weights[kept] = d.Weights[i]
		}
		kept++
	}
	if kept == 0 {
		return errors.New("every row was dropped: those that have the priors' cells lack another")
	}
	slices.Sort(d.Dropped)
	d.Rows, d.Y, d.Weights = d.Rows[:kept], d.Y[:kept], d.Weights[:min(kept, len(d.Weights))]
	if d.X != nil {
		d.X = d.X.Slice(0, kept, 0, d.X.RawMatrix().Cols).(*mat.Dense)
	}
	if d.Classes != nil {
		renumberClasses(d)
	}
	return nil
}

// renumberClasses forgets the classes that have no row left.
func renumberClasses(d *dataset.Design) {
	left := slices.Compact(slices.Sorted(slices.Values(d.Y)))
	for k, class := range left {
		d.Classes[k] = d.Classes[int(class)]
	}
	d.Classes = d.Classes[:len(left)]
	for i, class := range d.Y {
		k, _ := slices.BinarySearch(left, class)
		d.Y[i] = float64(k)
	}
}
