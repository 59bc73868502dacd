package audit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/table"
	"github.com/go-spl/spl/internal/output"
)

// The columns of findings.csv. Corrections add decisionColumn.
var (
	boxColumns          = []string{"x", "y", "width", "height"}
	suggestedBoxColumns = []string{"suggested_x", "suggested_y", "suggested_width", "suggested_height"}
	columns             = slices.Concat([]string{"id", "file", "kind", "score", "label", "suggestion"}, boxColumns, suggestedBoxColumns)
)

const decisionColumn, accept, reject = "decision", "accept", "reject"

// row returns the finding's cells, in the order of the columns.
func (f Finding) row() []string {
	cells := []string{output.Text(f.ID), output.Text(f.File), string(f.Kind), rounded(f.Score, 1e6), output.Text(f.Label), output.Text(f.Suggestion)}
	for _, b := range []dataset.Box{f.Box, f.SuggestedBox} {
		if b.Empty() {
			cells = append(cells, "", "", "", "")
		} else { // to a hundredth of a pixel, which must leave the box an area
			cells = append(cells, rounded(b.X, 100), rounded(b.Y, 100), rounded(max(b.W, 0.01), 100), rounded(max(b.H, 0.01), 100))
		}
	}
	return cells
}

func rounded(x, scale float64) string {
	return strconv.FormatFloat(math.Round(x*scale)/scale, 'f', -1, 64)
}

// ReadCorrections reads the file that the review page saves: rows of findings.csv,
// each with a decision, accept or reject. It may have been through a spreadsheet, or
// be findings.csv itself with that column added. Rows without a decision are skipped.
func ReadCorrections(path string) ([]Correction, error) {
	texts := []string{decisionColumn, "id", "kind", "label", "suggestion", "file", "version"}
	t, err := table.ReadFile(path, table.Options{Header: table.WithHeader, Verbatim: texts})
	if err != nil {
		return nil, err
	}
	needed := slices.Clone(texts[:5])
	if boxes := slices.Concat(boxColumns, suggestedBoxColumns); slices.ContainsFunc(boxes, t.Has) {
		needed = append(needed, boxes...)
	}
	for _, name := range needed {
		if !t.Has(name) {
			return nil, fmt.Errorf("%s has no column %s, so it is not the corrections.csv that review.html saves", path, name)
		}
	}
	c := correctionTable{texts: map[string][]string{}, numbers: map[string][]float64{}}
	if err := c.read(t, texts); err != nil {
		return nil, err
	}
	var corrections []Correction
	for row := range t.Len() {
		if c.text(decisionColumn, row) == "" {
			continue
		}
		correction, err := c.at(row)
		if err != nil {
			return nil, fmt.Errorf("%s, row %d: %w", path, row+1, err)
		}
		corrections = append(corrections, correction)
	}
	if corrections == nil {
		return nil, fmt.Errorf("%s has no decision in any row; write %s or %s", path, accept, reject)
	}
	return corrections, nil
}

// A correctionTable is a file's columns by name. One that the file lacks is empty.
type correctionTable struct {
	texts   map[string][]string
	numbers map[string][]float64
}

func (c correctionTable) read(t *dataset.Table, texts []string) (err error) {
	for _, name := range texts {
		if t.Has(name) && err == nil {
			c.texts[name], err = t.Texts(name)
		}
	}
	if err != nil {
		return err
	}
	names := slices.DeleteFunc(slices.Concat([]string{"score"}, boxColumns, suggestedBoxColumns), func(name string) bool { return !t.Has(name) })
	values, err := t.WithGaps(names...)
	for j := range values {
		c.numbers[names[j]] = values[j]
	}
	return err
}

// text undoes [output.Text].
func (c correctionTable) text(column string, row int) string {
	if c.texts[column] == nil {
		return ""
	}
	cell := c.texts[column][row]
	if bare := strings.TrimPrefix(cell, "'"); output.Text(bare) == cell {
		return bare
	}
	return cell
}

func (c correctionTable) number(column string, row int) (value float64, given bool) {
	if c.numbers[column] == nil || math.IsNaN(c.numbers[column][row]) {
		return 0, false
	}
	return c.numbers[column][row], true
}

func (c correctionTable) box(names []string, row int) (dataset.Box, error) {
	var v [4]float64
	given := 0
	for j, name := range names {
		if value, ok := c.number(name, row); ok {
			v[j], given = value, given+1
		}
	}
	box := dataset.Box{X: v[0], Y: v[1], W: v[2], H: v[3]}
	if given > 0 && (given < len(v) || box.Empty()) {
		return box, fmt.Errorf("%s must be all empty, or a box with an area", strings.Join(names, ", "))
	}
	return box, nil
}

func (c correctionTable) at(row int) (Correction, error) {
	// Version 1 has no such column, and a format that changes a column's meaning adds it.
	if version := c.text("version", row); version != "" && version != "1" {
		return Correction{}, fmt.Errorf("it has format version %s, and this release reads version 1; upgrade spl", version)
	}
	decision := strings.ToLower(c.text(decisionColumn, row))
	if decision != accept && decision != reject {
		return Correction{}, fmt.Errorf("the decision is %q; it must be %s or %s", decision, accept, reject)
	}
	score, _ := c.number("score", row)
	box, boxErr := c.box(boxColumns, row)
	suggested, suggestedErr := c.box(suggestedBoxColumns, row)
	f := Finding{
		ID: c.text("id", row), File: c.text("file", row), Kind: Kind(strings.ToLower(c.text("kind", row))), Score: score,
		Label: c.text("label", row), Box: box, Suggestion: c.text("suggestion", row), SuggestedBox: suggested,
	}
	return Correction{Finding: f, Accept: decision == accept}, cmp.Or(boxErr, suggestedErr, f.validate())
}

// validate checks that a finding has the parts of its kind, and no others.
func (f Finding) validate() error {
	hasLabel, hasBox := f.Kind != Missing && f.Kind != WrongImage, f.Kind == WrongClass || f.Kind == WrongBox || f.Kind == Spurious
	switch {
	case !slices.Contains(kinds, f.Kind):
		return fmt.Errorf("the kind is %q; it must be one of %v", f.Kind, kinds)
	case !isProbability(f.Score):
		return fmt.Errorf("the score is %v; it must lie between 0 and 1", f.Score)
	case hasLabel != (f.Label != "") || hasBox == f.Box.Empty():
		return fmt.Errorf("the kind %s takes %s label and %s box", f.Kind, article[hasLabel], article[hasBox])
	case f.Kind == Missing && (f.Suggestion == "" || f.SuggestedBox.Empty()):
		return fmt.Errorf("the kind %s takes a suggestion and a suggested box", f.Kind)
	case f.Kind == WrongImage && f.Suggestion != "":
		return fmt.Errorf("the kind %s takes no suggestion", f.Kind)
	case !hasBox && f.Kind != Missing && !f.SuggestedBox.Empty():
		return fmt.Errorf("the kind %s takes no suggested box", f.Kind)
	}
	return nil
}

var article = map[bool]string{true: "a", false: "no"}
