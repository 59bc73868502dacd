package formula

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/internal/expression"
)

// Settings are those of [New]. The zero value works.
type Settings struct {
	// Selection's Exclude limits the dot, and its DropMissing also drops the rows for
	// which a term is not finite. Its Target and Columns go only with an empty formula.
	dataset.Selection
	// Offset and Trials are each a column, an expression such as log(years), or
	// empty. Offset is added to the formula as offset(…).
	Offset, Trials string
}

// A Design is a table made ready for a regression by a formula. X has the
// formula's columns, Target is its left side, and Features is nil.
type Design struct {
	dataset.Design
	Formula *Formula
	// Raw is the right side's column, if that reads just one and it is numeric. A plot needs it.
	Raw *mat.Dense
	// Offsets and Trials are nil if there are none.
	Offsets, Trials []float64
	NoIntercept     bool
}

// New returns the design of a formula on a table. An empty formula stands for
// the sum of the columns that the settings select.
func New(t *dataset.Table, text string, settings Settings) (*Design, error) {
	m, err := read(t, text, settings)
	if err != nil {
		return nil, err
	}
	raw, features, err := m.rawDesign(t, settings.Selection)
	if err != nil {
		return nil, err
	}
	values := decode(raw.Features, raw.X, len(raw.Y))
	for i, y := range raw.Y {
		values[i] = append(slices.Clip(values[i]), y)
	}
	plan, err := newPlan(m.right, raw.Features[:features])
	if err != nil {
		return nil, err
	}
	response, err := m.response(append(slices.Clip(raw.Features), dataset.Feature{Name: raw.Target}))
	if err != nil {
		return nil, err
	}
	d := &Design{Design: *raw, NoIntercept: !plan.intercept}
	d.Target, d.Features = m.left.Label(), nil
	d.Formula = &Formula{Text: operator("~", m.left, m.right).String(), Features: raw.Features[:features]}
	if values, err = d.keepDefined(values, slices.Concat(response, plan.variables), settings.DropMissing); err == nil {
		err = d.fill(plan, values, response)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Source(), err)
	}
	return d, nil
}

// droppable is a term's error that passes for a cell's, as DropMissing gets past both.
type droppable struct {
	error
	cell *dataset.CellError
}

func (e droppable) Unwrap() error { return e.cell }

// keepDefined refuses, or drops, the rows for which a variable is not finite.
func (d *Design) keepDefined(values [][]float64, variables []*variable, drop bool) ([][]float64, error) {
	kept := 0
	for i, row := range values {
		k := slices.IndexFunc(variables, func(v *variable) bool { return !finite(v.value(row)) })
		switch {
		case k >= 0 && (!drop || kept == 0 && i == len(values)-1):
			return nil, droppable{undefined(d.Rows[i], variables[k].name, variables[k].value(row)), &dataset.CellError{Row: d.Rows[i], Column: variables[k].name, Problem: dataset.Infinite}}
		case k >= 0:
			d.Dropped = append(d.Dropped, d.Rows[i])
			continue
		case d.Weights != nil:
			d.Weights[kept] = d.Weights[i]
		}
		values[kept], d.Rows[kept] = row, d.Rows[i]
		kept++
	}
	slices.Sort(d.Dropped)
	d.Rows, d.Weights = d.Rows[:kept], d.Weights[:min(kept, len(d.Weights))]
	return values[:kept], nil
}

// fill evaluates both sides. The response is y, and then the trials if there are any.
func (d *Design) fill(plan *plan, values [][]float64, response []*variable) (err error) {
	d.Y = d.Y[:len(values)]
	for i, row := range values {
		if d.Y[i] = response[0].value(row); len(response) > 1 {
			d.Trials = append(d.Trials, response[1].value(row))
		}
	}
	for _, v := range plan.variables {
		if !v.learns() {
			continue
		}
		if err := v.learn(values); err != nil {
			return err
		}
		if d.Formula.Constants == nil {
			d.Formula.Constants = map[string][]float64{}
		}
		d.Formula.Constants[v.name] = v.constants
	}
	if features := d.Formula.Features; len(features) == 1 && features[0].Levels == nil {
		d.Raw = mat.NewDense(len(values), 1, nil)
		d.Raw.Apply(func(i, _ int, _ float64) float64 { return values[i][0] }, d.Raw)
	}
	d.X, d.Offsets, err = plan.matrix(values, d.Rows)
	return err
}

// response returns y, and then the trials if there are any.
func (m *model) response(features []dataset.Feature) (response []*variable, err error) {
	parts := []*expression.Node{m.left}
	switch {
	case m.left.Is("cbind") && (len(m.left.Args) != 2 || m.trials != nil):
		return nil, errors.New("write cbind(successes, failures), and give no trials beside it")
	case m.left.Is("cbind"):
		parts = []*expression.Node{m.left.Args[0], operator("+", m.left.Args...)}
	case m.trials != nil:
		parts = append(parts, m.trials)
	}
	for _, part := range parts {
		v := &variable{name: part.Label()}
		if v.value, err = compile(part, features); err != nil {
			return nil, err
		}
		response = append(response, v)
	}
	return response, nil
}

// rawDesign returns the table's columns that the model reads. The right side's
// are its first features, which it counts. Columns of text become categories.
func (m *model) rawDesign(t *dataset.Table, s dataset.Selection) (raw *dataset.Design, features int, err error) {
	used, categories, err := m.rightColumns()
	if err != nil {
		return nil, 0, err
	}
	features = len(used)
	left := slices.DeleteFunc(m.columns(m.left), func(name string) bool { return slices.Contains(used, name) })
	if len(left) == 0 || s.Classes && m.left.Kind != expression.Name {
		return nil, 0, fmt.Errorf("the response %.200s needs a column that the terms do not use; classes need a bare one", m.left)
	}
	for _, name := range slices.Concat(left[1:], m.columns(m.trials)) {
		if name != left[0] && !slices.Contains(used, name) {
			used = append(used, name)
		}
	}
	for _, name := range s.Categories {
		own, err := t.Lookup(name)
		if err != nil {
			return nil, 0, err
		}
		if slices.Contains(used[:features], own) {
			categories = append(categories, own)
		}
	}
	s.Target, s.Columns, s.Categories = left[0], used, categories
	s.Exclude = slices.DeleteFunc(t.Names(), func(name string) bool { return len(used) > 0 || name == s.Target })
	for {
		raw, err = t.Design(s)
		cell, ok := errors.AsType[*dataset.CellError](err)
		if !ok || cell.Problem != dataset.TextColumn || !m.mayBeCategory(cell.Column) {
			return raw, features, err
		}
		s.Categories = append(s.Categories, cell.Column)
	}
}
