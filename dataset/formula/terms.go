package formula

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/go-spl/spl/internal/expression"
)

// maxColumns bounds the terms and the columns of a design, as a fit does.
const maxColumns = 5000

// A product is a term: the sorted indices of its variables. The intercept has none.
type product []int

// An expansion is a right side as a list of products.
type expansion struct {
	variables []*expression.Node
	index     map[string]int // of each variable, by its text
	offsets   []*expression.Node
	intercept bool
}

// expand returns the products of a right side, those of fewer variables first.
func expand(right *expression.Node) (*expansion, []product, error) {
	e := &expansion{index: map[string]int{}, intercept: true}
	products, err := e.products(right, true)
	slices.SortStableFunc(products, func(a, b product) int { return cmp.Compare(len(a), len(b)) })
	return e, products, err
}

// products expands a node, which is being added or else removed.
func (e *expansion) products(n *expression.Node, adding bool) ([]product, error) {
	switch {
	case n.Kind == expression.Number && (n.Value == 0 || n.Value == 1):
		e.intercept = adding == (n.Value == 1)
		return nil, nil
	case n.Kind == expression.Number || n.Kind == expression.String:
		return nil, fmt.Errorf("%s is not a term; arithmetic goes in I(), and a column's name in `backticks`", n)
	case n.Is("offset") && len(n.Args) == 1 && adding:
		e.offsets = append(e.offsets, n.Args[0])
		return nil, nil
	case n.Kind != expression.Operator:
		text := n.String()
		if _, known := e.index[text]; !known {
			e.index[text], e.variables = len(e.variables), append(e.variables, n)
		}
		return []product{{e.index[text]}}, nil
	case len(n.Args) == 1 && n.Is("-"):
		_, err := e.products(n.Args[0], !adding)
		return nil, err
	}
	left, err := e.products(n.Args[0], adding)
	if err != nil || len(n.Args) == 1 {
		return left, err
	}
	if n.Is("^") {
		return power(n, left)
	}
	right, err := e.products(n.Args[1], adding != n.Is("-"))
	if err != nil {
		return nil, err
	}
	return combine(n, left, right)
}

func combine(n *expression.Node, left, right []product) ([]product, error) {
	switch {
	case n.Is("+"):
		return union(left, right)
	case n.Is("-"):
		return slices.DeleteFunc(left, func(p product) bool { return holds(right, p) }), nil
	case n.Is("|"):
		return nil, fmt.Errorf("| has no meaning between the terms of %.200s: there are no random effects, so add the group as a term; a logical or goes in I()", n)
	case len(left) == 0 || len(right) == 0:
		return nil, fmt.Errorf("%.200s needs a term on each side; arithmetic goes in I()", n)
	case n.Is(":"):
		return cross(nil, left, right)
	case n.Is("*"):
		both, err := union(slices.Clone(left), right)
		if err != nil {
			return nil, err
		}
		return cross(both, left, right)
	case n.Is("/"):
		return cross(left, []product{joined(left...)}, right)
	}
	return nil, fmt.Errorf("%q has no meaning between terms; put %.200s in I()", n.Text, n)
}

func power(n *expression.Node, base []product) (all []product, err error) {
	exponent := n.Args[1]
	if exponent.Kind != expression.Number || exponent.Value < 1 || exponent.Value != math.Trunc(exponent.Value) || len(base) < 2 {
		// R would silently take x^2 for x.
		return nil, fmt.Errorf("in a formula ^ crosses terms, as in (a + b)^2; for a power, write I(%.200s)", n)
	}
	all = base
	for range int(min(exponent.Value, float64(len(base)))) - 1 {
		if all, err = cross(slices.Clone(all), all, base); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// cross adds to a list each product of one from the left and one from the right.
func cross(list, left, right []product) (_ []product, err error) {
	if len(left)*len(right) > 10*maxColumns {
		return nil, errTooMany
	}
	for _, a := range left {
		for _, b := range right {
			if list, err = union(list, []product{joined(a, b)}); err != nil {
				return nil, err
			}
		}
	}
	return list, nil
}

var errTooMany = fmt.Errorf("the formula makes more than %d columns", maxColumns)

func union(list, more []product) ([]product, error) {
	for _, p := range more {
		if !holds(list, p) {
			list = append(list, p)
		}
		if len(list) > maxColumns {
			return nil, errTooMany
		}
	}
	return list, nil
}

func holds(list []product, p product) bool {
	return slices.ContainsFunc(list, func(other product) bool { return slices.Equal(p, other) })
}

func joined(products ...product) product {
	all := slices.Concat(products...)
	slices.Sort(all)
	return slices.Compact(all)
}

// spans reports whether one of the products has all of p's variables but the given one.
func spans(products []product, p product, but int) bool {
	return slices.ContainsFunc(products, func(other product) bool {
		return !slices.ContainsFunc(p, func(v int) bool { return v != but && !slices.Contains(other, v) })
	})
}
