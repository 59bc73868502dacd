// Package matrix reads a matrix with gaps from a table: either the matrix
// itself, or triples of row, column and value.
package matrix

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-spl/spl/dataset"
)

// Options say how a table holds a matrix. Messages call them by the flags of spl factorize.
type Options struct {
	Layout  string   // "matrix" or "triples"; by default the columns tell
	ID      string   // the column that names the rows; by default one called id, one of text, or an unnamed first one
	Exclude []string // columns that are no part of the matrix
}

// An Entry is an observed cell. Rows and columns count from 0.
type Entry struct {
	Row, Column int
	Value       float64
}

// A Matrix has named rows and columns, and an entry for each cell that is not a gap.
type Matrix struct {
	Entries               []Entry
	RowNames, ColumnNames []string
	Corner                string   // heads the column of row names
	Notes                 []string // what was assumed, for the user
}

// FromTable returns the matrix that a table holds.
func FromTable(table *dataset.Table, o Options) (*Matrix, error) {
	names, layout, column := table.Names(), strings.ToLower(o.Layout), "col"
	if table.Has("column") {
		column = "column"
	}
	forMatrix := o.ID != "" || len(o.Exclude) > 0
	switch named := table.Has("row") && table.Has(column) && table.Has("value"); {
	case !slices.Contains([]string{"", "matrix", "triples"}, layout):
		return nil, fmt.Errorf("unknown layout %q; choose from matrix, triples", o.Layout)
	case layout == "matrix" || layout == "" && forMatrix:
		return o.readMatrix(table)
	case forMatrix:
		return nil, errors.New("--id and --exclude are for a matrix, not for triples")
	case named:
		return readTriples(table, "row", column, "value")
	case layout == "triples" && len(names) == 3:
		return readTriples(table, names[0], names[1], names[2])
	case layout == "triples":
		return nil, fmt.Errorf("%s has %d columns; triples need just three, or three named row, column and value", table.Source(), len(names))
	case len(names) == 3:
		return nil, fmt.Errorf("%s has three columns, so it could be a matrix or triples of row, column and value; say which with --layout", table.Source())
	}
	return o.readMatrix(table)
}

func (o Options) readMatrix(table *dataset.Table) (m *Matrix, err error) {
	m = &Matrix{ColumnNames: table.Names(), Corner: "row", Notes: table.Notes()}
	for _, name := range o.Exclude {
		excluded, err := table.Lookup(name)
		if err != nil {
			return nil, err
		}
		m.ColumnNames = slices.DeleteFunc(m.ColumnNames, func(kept string) bool { return kept == excluded })
	}
	if len(m.ColumnNames) == 0 {
		return nil, fmt.Errorf("every column of %s is excluded", table.Source())
	}
	at, err := m.findRowNames(table, o.ID)
	if err != nil {
		return nil, err
	}
	if at < 0 {
		for i := range table.Len() {
			m.RowNames = append(m.RowNames, strconv.Itoa(i+1))
		}
	} else {
		if m.RowNames, err = table.Labels(m.ColumnNames[at]); err != nil {
			return nil, err
		}
		m.Corner = m.ColumnNames[at]
		m.ColumnNames = slices.Delete(m.ColumnNames, at, at+1)
	}
	columns, err := table.WithGaps(m.ColumnNames...)
	if err != nil {
		return nil, err
	}
	if at < 0 && countsUp(columns[0]) {
		m.Notes = append(m.Notes, fmt.Sprintf("column %q counts up like row numbers, but was taken as data (see --id)", m.ColumnNames[0]))
	}
	for i := range m.RowNames {
		for j, values := range columns {
			if !math.IsNaN(values[i]) {
				m.Entries = append(m.Entries, Entry{Row: i, Column: j, Value: values[i]})
			}
		}
	}
	return m, nil
}

// findRowNames returns the index of the column that names the rows, or -1.
func (m *Matrix) findRowNames(table *dataset.Table, id string) (int, error) {
	if name, err := table.Lookup(cmp.Or(id, "id")); err == nil || id != "" {
		at := slices.Index(m.ColumnNames, name)
		if err == nil && id != "" && at < 0 {
			err = fmt.Errorf("--id and --exclude both name the column %q", name)
		}
		return at, err
	}
	if first := table.Names()[0]; table.HasRowNames() || strings.EqualFold(first, "row") {
		return slices.Index(m.ColumnNames, first), nil
	}
	_, err := table.WithGaps(m.ColumnNames...)
	cell, ok := errors.AsType[*dataset.CellError](err)
	if !ok || cell.Problem != dataset.NotNumber {
		return -1, nil
	}
	labels, err := table.Labels(cell.Column) // a column with gaps names nothing
	if gap, ok := errors.AsType[*dataset.CellError](err); ok && cell.Column == m.ColumnNames[0] {
		return -1, fmt.Errorf("%w; nor can that column name the rows, as row %d has no name", cell, gap.Row)
	}
	words := slices.DeleteFunc(labels, func(label string) bool {
		_, err := strconv.ParseFloat(label, 64)
		return err == nil
	})
	if 2*len(words) <= table.Len() { // a few words among numbers are slips, to be reported
		return -1, nil
	}
	return slices.Index(m.ColumnNames, cell.Column), nil
}

func countsUp(values []float64) bool {
	for i, value := range values {
		if value != values[0]+float64(i) {
			return false
		}
	}
	return len(values) > 2
}

func readTriples(table *dataset.Table, row, column, value string) (*Matrix, error) {
	rows, rowNames, rowErr := numberLabels(table, row)
	columns, columnNames, columnErr := numberLabels(table, column)
	values, err := table.WithGaps(value)
	if err := cmp.Or(rowErr, columnErr, err); err != nil {
		return nil, err
	}
	m := &Matrix{RowNames: rowNames, ColumnNames: columnNames, Corner: "row", Notes: table.Notes()}
	for i, x := range values[0] {
		if !math.IsNaN(x) {
			m.Entries = append(m.Entries, Entry{Row: rows[i], Column: columns[i], Value: x})
		}
	}
	return m, nil
}

// numberLabels returns each cell's index among a column's distinct labels, and those:
// rising if they are numbers, and otherwise as they first appear.
func numberLabels(table *dataset.Table, column string) (indices []int, distinct []string, err error) {
	labels, err := table.Labels(column)
	if err != nil {
		return nil, nil, err
	}
	index := map[string]int{}
	for i, label := range labels {
		if _, seen := index[label]; !seen {
			index[label], distinct = i, append(distinct, label)
		}
	}
	if numbers, err := table.Numbers(column); err == nil {
		slices.SortStableFunc(distinct, func(a, b string) int { return cmp.Compare(numbers[index[a]], numbers[index[b]]) })
	}
	for k, label := range distinct {
		index[label] = k
	}
	indices = make([]int, len(labels))
	for i, label := range labels {
		indices[i] = index[label]
	}
	return indices, distinct, nil
}
