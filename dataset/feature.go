package dataset

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/dataset/internal/cells"
)

// maxIndicatorCells bounds what categories may add to a design, at 4 GiB. They
// are the one way in which a small file can ask for a huge matrix.
const maxIndicatorCells = 1 << 29

// Feature is a predictor: a table's column, and how it becomes columns of X.
type Feature struct {
	Name string `json:"name"`

	// Levels is empty for a number, which takes one column. For a category, the
	// first level is the baseline and each of the others takes a 0/1 column.
	Levels []string `json:"levels,omitempty"`
}

func (f Feature) width() int {
	if len(f.Levels) == 0 {
		return 1
	}
	return len(f.Levels) - 1
}

// ColumnNames returns a unique name for each column of the features' matrix:
// "name" for a number, and "name=level" for each level but the baseline.
func ColumnNames(features []Feature) []string {
	var names []string
	for _, f := range features {
		if len(f.Levels) == 0 {
			names = append(names, f.Name)
			continue
		}
		for _, level := range f.Levels[1:] {
			names = append(names, f.Name+"="+level)
		}
	}
	cells.Unique(names)
	return names
}

// Encode returns the matrix of the given features for every row of the table,
// or nil if they take no columns. It finds the columns by name, in any order. A
// cell that cannot be used, such as an unknown level, gives a *CellError, and
// an absent column a *ColumnError.
func (t *Table) Encode(features []Feature) (*mat.Dense, error) {
	x, _, err := t.EncodeRows(features, false)
	return x, err
}

// EncodeRows is Encode, and also returns the rows' numbers, from 1. With
// skipMissing it leaves out the rows in which one of the features is missing.
func (t *Table) EncodeRows(features []Feature, skipMissing bool) (_ *mat.Dense, rows []int, err error) {
	x := t.index()
	columns := make([]*cells.Column, len(features))
	taken := map[*cells.Column]bool{}
	for i, f := range features {
		c, err := x.named(f.Name)
		if err != nil {
			return nil, nil, err
		}
		if taken[c] {
			return nil, nil, fmt.Errorf("%s: column %s matches two of the model's features", t.Source(), cells.Quote(c.Name))
		}
		columns[i], taken[c] = c, true
	}
	rows = make([]int, 0, t.Len())
	for row := range t.Len() {
		missing := false
		for j := 0; skipMissing && j < len(columns); j++ {
			missing = missing || variable{columns[j], len(features[j].Levels) > 0}.problem(row) == Missing
		}
		if !missing {
			rows = append(rows, row+1)
		}
	}
	matrix, err := t.encode(features, columns, rows)
	return matrix, rows, err
}

// encode builds the matrix of features, held in columns, for rows counted from 1.
func (t *Table) encode(features []Feature, columns []*cells.Column, rows []int) (*mat.Dense, error) {
	width := 0
	levels := make([]map[string]int, len(features))
	for j, f := range features {
		width += f.width()
		if len(f.Levels) > 0 {
			levels[j] = positions(f.Levels)
		}
	}
	if int64(width-len(features))*int64(len(rows)) > maxIndicatorCells {
		return nil, fmt.Errorf("%s: the categories would make a matrix of %d rows and %d columns, over the limit of 4 GiB; use fewer levels",
			t.Source(), len(rows), width)
	}

	// Filling a few rows at a time, column by column, keeps them in the cache.
	const rowsAtOnce = 128
	data := make([]float64, len(rows)*width)
	for first := 0; first < len(rows); first += rowsAtOnce {
		some := rows[first:min(first+rowsAtOnce, len(rows))]
		dst := data[first*width:]
		for j, c := range columns {
			if err := t.encodeColumn(dst, width, c, levels[j], some); err != nil {
				return nil, err
			}
			dst = dst[features[j].width():]
		}
	}
	if len(data) == 0 {
		return nil, nil
	}
	return mat.NewDense(len(rows), width, data), nil
}

// encodeColumn writes a feature to the first columns of dst, whose rows are
// stride apart. A numeric feature has no levels.
func (t *Table) encodeColumn(dst []float64, stride int, c *cells.Column, levels map[string]int, rows []int) error {
	if levels == nil {
		if row := c.Numbers(dst, stride, rows); row > 0 {
			_, kind := c.At(row - 1)
			return t.cellError(c, row-1, numberProblem(kind))
		}
		return nil
	}
	for i, row := range rows {
		_, kind := c.At(row - 1)
		switch level, known := levels[c.Label(row-1)]; {
		case labelProblem(kind) != 0:
			return t.cellError(c, row-1, labelProblem(kind))
		case !known:
			return t.cellError(c, row-1, UnknownLevel)
		case level > 0:
			dst[i*stride+level-1] = 1
		}
	}
	return nil
}

func positions(labels []string) map[string]int {
	position := make(map[string]int, len(labels))
	for i, label := range labels {
		position[label] = i
	}
	return position
}
