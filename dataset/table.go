package dataset

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/go-spl/spl/dataset/internal/cells"
)

// Table is a whole table in memory, at about 8 bytes a cell. Package
// dataset/table reads one from a file. It is safe for concurrent use.
//
// Wherever a column is named, the exact name is tried first; then the name
// without regard to letter case and padding, if only one column has it; then a
// column number, from 1.
type Table cells.Table

func (t *Table) columns() []*cells.Column { return (*cells.Table)(t).Columns() }

// Source returns the name of the table's file, as errors give it.
func (t *Table) Source() string { return (*cells.Table)(t).Source() }

// Notes returns what the reader assumed or left out, such as a title or a row
// of totals, one sentence each. A program should show them to its user.
func (t *Table) Notes() []string { return slices.Clone((*cells.Table)(t).Notes()) }

// Len returns the number of rows.
func (t *Table) Len() int {
	if len(t.columns()) == 0 {
		return 0
	}
	return t.columns()[0].Len()
}

// Names returns the names of the columns, which are unique.
func (t *Table) Names() []string {
	names := make([]string, len(t.columns()))
	for i, c := range t.columns() {
		names[i] = c.Name
	}
	return names
}

// Has reports whether name picks a column.
func (t *Table) Has(name string) bool {
	_, err := t.index().find(name)
	return err == nil
}

// Lookup returns the table's own name for the column that name picks, or a *ColumnError.
func (t *Table) Lookup(name string) (string, error) {
	c, err := t.index().find(name)
	if err != nil {
		return "", err
	}
	return c.Name, nil
}

// Numbers returns a column as finite numbers. The error is a *ColumnError, or a
// *CellError for the first cell that is not one.
func (t *Table) Numbers(name string) ([]float64, error) {
	c, err := t.index().find(name)
	if err != nil {
		return nil, err
	}
	values := make([]float64, c.Len())
	for row := range values {
		v, kind := c.At(row)
		if kind != cells.Number {
			return nil, t.cellError(c, row, numberProblem(kind))
		}
		values[row] = v
	}
	return values, nil
}

// WithGaps returns several columns as numbers, with NaN for a missing cell. The
// error is a *ColumnError, or a *CellError for a cell that is neither.
func (t *Table) WithGaps(names ...string) ([][]float64, error) {
	columns, err := t.index().findAll(names)
	if err != nil {
		return nil, err
	}
	values := make([][]float64, len(columns))
	for j, c := range columns {
		values[j] = make([]float64, c.Len())
		for row := range values[j] {
			v, kind := c.At(row)
			if problem := numberProblem(kind); problem == Missing {
				v = math.NaN()
			} else if problem != 0 {
				return nil, t.cellError(c, row, problem)
			}
			values[j][row] = v
		}
	}
	return values, nil
}

// HasRowNames reports whether the first column names the rows, as R and pandas
// write them.
func (t *Table) HasRowNames() bool { return len(t.columns()) > 0 && t.columns()[0].RowNames }

// Labels returns a column as text. Equal numbers get one label, so 1 and 1.0
// are both "1", but what may be an identifier stays as typed: 007, 12E3,
// 10.100.200.250 and whole numbers of over 15 digits.
//
// The error is a *ColumnError, or a *CellError for the
// first cell that is missing or not UTF-8.
func (t *Table) Labels(name string) ([]string, error) {
	c, err := t.index().find(name)
	if err != nil {
		return nil, err
	}
	labels := make([]string, c.Len())
	for row := range labels {
		if _, kind := c.At(row); labelProblem(kind) != 0 {
			return nil, t.cellError(c, row, labelProblem(kind))
		}
		labels[row] = c.Label(row)
	}
	return labels, nil
}

// Texts is [Table.Labels] for a column with gaps: a missing cell is "".
func (t *Table) Texts(name string) ([]string, error) {
	c, err := t.index().find(name)
	if err != nil {
		return nil, err
	}
	texts := make([]string, c.Len())
	for row := range texts {
		switch _, kind := c.At(row); labelProblem(kind) {
		case 0:
			texts[row] = c.Label(row)
		case BadEncoding:
			return nil, t.cellError(c, row, BadEncoding)
		}
	}
	return texts, nil
}

// numberProblem returns what keeps a cell from being used as a number, or 0.
func numberProblem(kind cells.Kind) Problem {
	switch kind {
	case cells.Number:
		return 0
	case cells.Missing, cells.Placeholder:
		return Missing
	case cells.Infinite:
		return Infinite
	case cells.Ambiguous:
		return AmbiguousNumber
	case cells.BadEncoding:
		return BadEncoding
	}
	return NotNumber
}

// labelProblem returns what keeps a cell from being used as a label, or 0.
func labelProblem(kind cells.Kind) Problem {
	switch kind {
	case cells.Missing:
		return Missing
	case cells.BadEncoding:
		return BadEncoding
	}
	return 0
}

// cellError describes the cell of c in row, counted from 0.
func (t *Table) cellError(c *cells.Column, row int, problem Problem) error {
	return &CellError{Source: t.Source(), Row: row + 1, Column: c.Name, Cell: c.Label(row), Problem: problem}
}

// index finds a table's columns by name.
type index struct {
	table *Table
	exact map[string]*cells.Column
	loose map[string][]*cells.Column
}

func (t *Table) index() index {
	x := index{table: t, exact: map[string]*cells.Column{}, loose: map[string][]*cells.Column{}}
	for _, c := range t.columns() {
		x.exact[c.Name] = c
		key := fold(c.Name)
		x.loose[key] = append(x.loose[key], c)
	}
	return x
}

// named returns the column with the given name, and takes no column number.
func (x index) named(name string) (*cells.Column, error) {
	if c, ok := x.exact[name]; ok {
		return c, nil
	}
	if matches := x.loose[fold(name)]; len(matches) == 1 {
		return matches[0], nil
	}
	return nil, &ColumnError{Source: x.table.Source(), Name: name, Names: x.table.Names()}
}

// find returns the column with the given name or number.
func (x index) find(name string) (*cells.Column, error) {
	columns := x.table.columns()
	number, err := strconv.Atoi(strings.TrimSpace(name))
	if err == nil && 1 <= number && number <= len(columns) && x.loose[fold(name)] == nil {
		return columns[number-1], nil
	}
	return x.named(name)
}

func (x index) findAll(names []string) ([]*cells.Column, error) {
	columns := make([]*cells.Column, len(names))
	for i, name := range names {
		c, err := x.find(name)
		if err != nil {
			return nil, err
		}
		columns[i] = c
	}
	return columns, nil
}

// fold removes the differences between texts that a reader would not notice or mind.
func fold(text string) string {
	return strings.ToLower(strings.Join(strings.Fields(norm.NFKC.String(text)), " "))
}
