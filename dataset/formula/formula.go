// Package formula makes a regression's design from a table and a formula in R's notation:
//
//	log(price) ~ area * town + poly(age, 2)
//
// On the right, + adds a term and - removes one; a:b is an interaction; a*b is
// a + b + a:b; a/b is a + a:b; (a + b + c)^2 has all interactions of two; the dot
// stands for every column not otherwise in use; and - 1 or + 0 drops the
// intercept. Arithmetic goes inside a function, such as log(x) or I(x^2). Besides,
//
//	factor(g), relevel(g, ref = "b")   a category, and its baseline; a column of text is one anyway
//	I(g == "b")                        1 for one level, and 0 for the others
//	poly(x, 3), poly(x, 3, raw = TRUE) orthogonal polynomials, or plain powers
//	scale(x)                           x less its mean, over its standard deviation
//	offset(log(years))                 a term whose coefficient is 1
//	cbind(successes, failures) ~       a binomial response
//
// Columns are named as in R, but for a level, which is "town=north".
package formula

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/internal/expression"
)

// A Formula makes the same columns from any table. It is saved with a model.
type Formula struct {
	// Text has the dot spelled out.
	Text string `json:"text"`
	// Features are the table's columns that the right side reads.
	Features []dataset.Feature `json:"features"`
	// Constants are what poly and scale took from the first table, by term.
	Constants map[string][]float64 `json:"constants,omitempty"`
}

// A Term is a part of a formula, such as a category or an interaction.
type Term struct {
	Name string
	// Columns are its places in the design, and Names theirs.
	Columns []int
	Names   []string
	// Levels are those of a term that is one category. The first has no column, if
	// there are more levels than columns.
	Levels []string
}

// Terms returns the terms, in the order of their columns.
func (f *Formula) Terms() ([]Term, error) {
	plan, err := f.plan()
	if err != nil {
		return nil, err
	}
	return plan.terms, nil
}

// Apply returns the design's columns and the offsets, which are nil if there are
// none. Raw holds the Features, as [dataset.Table.Encode] gives them, for the rows
// that an error should name.
func (f *Formula) Apply(raw *mat.Dense, rows []int) (x *mat.Dense, offsets []float64, err error) {
	plan, err := f.plan()
	if err != nil {
		return nil, nil, err
	}
	values := decode(f.Features, raw, len(rows))
	for _, v := range plan.variables {
		if i := v.firstUndefined(values); i >= 0 {
			return nil, nil, undefined(rows[i], v.name, v.value(values[i]))
		}
	}
	return plan.matrix(values, rows)
}

func undefined(row int, name string, value float64) error {
	return fmt.Errorf("row %d: %.200s is %v, not a finite number", row, name, value)
}

// decode returns each row's value for each feature: a number, or a level's index.
func decode(features []dataset.Feature, raw *mat.Dense, n int) [][]float64 {
	values, all := make([][]float64, n), make([]float64, n*len(features))
	for i := range values {
		var cells []float64
		if raw != nil {
			cells = raw.RawRowView(i)
		}
		values[i] = all[i*len(features) : (i+1)*len(features)]
		for j, f := range features {
			if len(f.Levels) == 0 {
				values[i][j], cells = cells[0], cells[1:]
				continue
			}
			for k, cell := range cells[:len(f.Levels)-1] {
				if cell != 0 {
					values[i][j] = float64(k + 1)
				}
			}
			cells = cells[len(f.Levels)-1:]
		}
	}
	return values
}

// sides parses a formula into its response and its right side.
func sides(text string) (left, right *expression.Node, err error) {
	root, err := expression.Parse(text)
	if err != nil {
		return nil, nil, err
	}
	if !root.Is("~") || root.Args[0].Is("~") {
		return nil, nil, errors.New("a formula needs one ~ between the response and the terms, as in y ~ a + b")
	}
	return root.Args[0], root.Args[1], nil
}

func finite(x float64) bool { return !math.IsNaN(x - x) }
