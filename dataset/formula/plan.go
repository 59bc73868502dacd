package formula

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/internal/cells"
	"github.com/go-spl/spl/internal/expression"
)

// maxCells bounds a design at 4 GiB, as a table's is.
const maxCells = 1 << 29

// A plan is a right side, made ready for the values of some features.
type plan struct {
	variables []*variable // those in use, offsets included
	offsets   []*variable
	terms     []Term
	factors   [][]factor // of each term
	width     int
	intercept bool
}

// A factor is a variable as one term codes it.
type factor struct {
	*variable
	whole bool
	width int
}

// plan returns the formula's, with its constants.
func (f *Formula) plan() (*plan, error) {
	_, right, err := sides(f.Text)
	if err != nil {
		return nil, err
	}
	p, err := newPlan(right, f.Features)
	if err != nil {
		return nil, err
	}
	for _, v := range p.variables {
		if v.constants = f.Constants[v.name]; v.learns() && len(v.constants) != 2*v.degree+1 {
			return nil, fmt.Errorf("the formula lacks the constants of %.200s", v.name)
		}
	}
	return p, nil
}

func newPlan(right *expression.Node, features []dataset.Feature) (*plan, error) {
	e, products, err := expand(right)
	if err != nil {
		return nil, err
	}
	p := &plan{intercept: e.intercept}
	variables := make([]*variable, len(e.variables))
	for _, j := range joined(products...) {
		if variables[j], err = newVariable(e.variables[j], features); err != nil {
			return nil, err
		}
		p.variables = append(p.variables, variables[j])
	}
	for _, offset := range e.offsets {
		v := &variable{name: "the offset " + offset.Label()}
		if v.value, err = compile(offset, features); err != nil {
			return nil, err
		}
		p.variables, p.offsets = append(p.variables, v), append(p.offsets, v)
	}
	constant := e.intercept
	for k, product := range products {
		var factors []factor
		for _, j := range product {
			// A category loses its baseline if the rest of the term is in the model already.
			f := factor{variable: variables[j]}
			if f.levels != nil && len(product) == 1 {
				f.whole, constant = !constant, true
			} else if f.levels != nil {
				f.whole = !spans(products[:k], product, j)
			}
			factors = append(factors, f)
		}
		if err := p.add(factors); err != nil {
			return nil, err
		}
	}
	p.makeNamesUnique()
	return p, nil
}

// add appends a term. The first factor's columns vary fastest, as in R.
func (p *plan) add(factors []factor) error {
	term, parts := Term{Names: []string{""}}, make([]string, len(factors))
	for k, f := range factors {
		own := f.names(f.whole)
		if parts[k], factors[k].width = f.name, len(own); p.width+len(own)*len(term.Names) > maxColumns {
			return errTooMany
		}
		var names []string
		for _, name := range own {
			for _, before := range term.Names {
				names = append(names, before+strings.Repeat(":", min(k, 1))+name)
			}
		}
		term.Names = names
	}
	if term.Name = strings.Join(parts, ":"); len(factors) == 1 {
		term.Levels = factors[0].levels
	}
	for range term.Names {
		term.Columns, p.width = append(term.Columns, p.width), p.width+1
	}
	p.terms, p.factors = append(p.terms, term), append(p.factors, factors)
	return nil
}

func (p *plan) makeNamesUnique() {
	var names []string
	for _, term := range p.terms {
		names = append(names, term.Names...)
	}
	cells.Unique(names)
	for _, term := range p.terms {
		names = names[copy(term.Names, names):]
	}
}

// matrix returns the columns and the offsets for the features' values.
func (p *plan) matrix(values [][]float64, rows []int) (x *mat.Dense, offsets []float64, err error) {
	if int64(p.width)*int64(len(rows)) > maxCells {
		return nil, nil, fmt.Errorf("the formula would make a matrix of %d rows and %d columns, over the limit of 4 GiB", len(rows), p.width)
	}
	if p.width > 0 && len(rows) > 0 {
		x = mat.NewDense(len(rows), p.width, nil)
	}
	if p.offsets != nil {
		offsets = make([]float64, len(rows))
	}
	var product, own, next []entry
	for i, row := range values {
		for _, offset := range p.offsets {
			offsets[i] += offset.value(row)
		}
		for k, term := range p.terms {
			product = append(product[:0], entry{0, 1})
			stride := 1
			for _, f := range p.factors[k] {
				own, next = f.entries(own[:0], row, f.whole), next[:0]
				for _, b := range own {
					for _, a := range product {
						next = append(next, entry{a.column + stride*b.column, a.value * b.value})
					}
				}
				product, next, stride = next, product, stride*f.width
			}
			if j := slices.IndexFunc(product, func(e entry) bool { return !finite(e.value) }); j >= 0 {
				return nil, nil, undefined(rows[i], term.Name, product[j].value)
			}
			for _, e := range product {
				x.Set(i, term.Columns[e.column], e.value)
			}
		}
	}
	return x, offsets, nil
}
