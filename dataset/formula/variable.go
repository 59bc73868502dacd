package formula

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/internal/expression"
)

// maxDegree bounds a polynomial's degree, far above any that fits well.
const maxDegree = 30

// A variable is one factor of a product: a number, a category or a polynomial.
type variable struct {
	name  string
	value expression.Func // a category's gives the index of its level among the feature's

	levels []string // a category's, with the baseline first
	place  []int    // where in levels each of the feature's stands

	degree int // a polynomial's; scale is one of degree 1
	raw    bool
	// constants are each degree's centre a and divisor b in the three-term
	// recurrence of orthogonal polynomials, after the constant p₀.
	constants []float64
	scaled    bool
}

// categoryOf returns the name in factor(name) or relevel(name, …), or "".
func categoryOf(n *expression.Node) string {
	if !n.Is("factor") && !n.Is("as.factor") && !n.Is("relevel") {
		return ""
	}
	if n.Args[0].Kind == expression.Name {
		return n.Args[0].Text
	}
	return categoryOf(n.Args[0])
}

func newVariable(n *expression.Node, features []dataset.Feature) (v *variable, err error) {
	v = &variable{name: n.Label()}
	column := categoryOf(n)
	if n.Kind == expression.Name {
		column = n.Text
	}
	if j := slices.IndexFunc(features, func(f dataset.Feature) bool { return f.Name == column }); j >= 0 && len(features[j].Levels) > 0 {
		v.name, v.value = column, func(values []float64) float64 { return values[j] }
		return v, v.setLevels(n, features[j].Levels)
	}
	inner := n
	switch {
	case n.Is("factor") || n.Is("as.factor") || n.Is("relevel"):
		return nil, fmt.Errorf("%.200s needs a column's name", n)
	case n.Is("scale") && len(n.Args) > 1:
		return nil, fmt.Errorf("cannot use %.200s; write scale(x), or to centre alone I(x - 5)", n)
	case n.Is("scale"):
		inner, v.degree, v.scaled = n.Args[0], 1, true
	case n.Is("poly"):
		inner, err = n.Args[0], v.setDegree(n)
	}
	if err == nil {
		v.value, err = compile(inner, features)
	}
	return v, err
}

func (v *variable) setLevels(n *expression.Node, levels []string) (err error) {
	baseline := 0
	switch {
	case n.Is("relevel") && len(n.Args) == 2 && len(n.Args[1].Args) == 0:
		if baseline, err = levelIndex(n.Args[1], v.name, levels); err != nil {
			return err
		}
	case n.Is("relevel") || len(n.Args) > 1:
		return fmt.Errorf(`cannot use %.200s; write factor(g), or relevel(g, ref = "level")`, n)
	}
	v.levels = slices.Concat(levels[baseline:baseline+1], levels[:baseline], levels[baseline+1:])
	for k := range levels {
		switch {
		case k < baseline:
			v.place = append(v.place, k+1)
		case k == baseline:
			v.place = append(v.place, 0)
		default:
			v.place = append(v.place, k)
		}
	}
	return nil
}

func (v *variable) setDegree(n *expression.Node) error {
	for _, arg := range n.Args[1:] {
		switch {
		case arg.Key == "raw" && isTruth(arg):
			v.raw = arg.Text[0] == 'T'
		case (arg.Key == "" || arg.Key == "degree") && arg.Kind == expression.Number && arg.Value == math.Trunc(arg.Value) && v.degree == 0:
			v.degree = int(min(arg.Value, maxDegree+1))
		default:
			return fmt.Errorf("cannot use %.200s; write poly(x, 2) or poly(x, 2, raw = TRUE)", n)
		}
	}
	if v.degree < 1 || v.degree > maxDegree {
		return fmt.Errorf("%.200s needs a degree from 1 to %d", n, maxDegree)
	}
	return nil
}

func isTruth(n *expression.Node) bool {
	return n.Kind == expression.Name && slices.Contains([]string{"TRUE", "T", "FALSE", "F"}, n.Text)
}

// learns reports whether the variable takes constants from the data.
func (v *variable) learns() bool { return v.degree > 0 && !v.raw }

// learn finds the constants that make the polynomial's columns orthonormal on the
// rows or, for scale, of variance 1.
func (v *variable) learn(values [][]float64) error {
	n := len(values)
	x, previous, p := make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range x {
		x[i] = v.value(values[i])
	}
	if distinct := len(slices.Compact(slices.Sorted(slices.Values(x)))); distinct <= v.degree {
		return fmt.Errorf("%.200s needs more than the %d distinct values that there are", v.name, distinct)
	}
	centre := stat.Mean(x, nil) // taken out first, so that a far origin costs no digits
	floats.AddConst(-centre, x)
	floats.AddConst(1/math.Sqrt(float64(n)), p)
	v.constants = []float64{p[0]}
	var b float64
	for range v.degree {
		var a float64
		for i := range x {
			a += x[i] * p[i] * p[i]
		}
		for i := range x {
			previous[i] = (x[i]-a)*p[i] - b*previous[i]
		}
		b = floats.Norm(previous, 2)
		floats.Scale(1/b, previous)
		previous, p, v.constants = p, previous, append(v.constants, a+centre, b)
	}
	if v.scaled {
		v.constants[0] *= math.Sqrt(float64(n - 1))
	}
	return nil
}

// names returns those of the variable's columns. A whole category has one for its baseline too.
func (v *variable) names(whole bool) (names []string) {
	for k, level := range v.levels {
		if whole || k > 0 {
			names = append(names, v.name+"="+level)
		}
	}
	if v.levels == nil && v.degree <= 1 {
		return []string{v.name}
	}
	for k := range v.degree {
		names = append(names, v.name+strconv.Itoa(k+1))
	}
	return names
}

// An entry is a cell of a row that is not known to be 0.
type entry struct {
	column int
	value  float64
}

// entries appends the variable's cells for a row.
func (v *variable) entries(dst []entry, values []float64, whole bool) []entry {
	x := v.value(values)
	switch {
	case v.levels != nil && whole:
		return append(dst, entry{v.place[int(x)], 1})
	case v.levels != nil && v.place[int(x)] > 0:
		return append(dst, entry{v.place[int(x)] - 1, 1})
	case v.levels == nil && v.degree == 0:
		return append(dst, entry{0, x})
	case v.raw:
		for k := range v.degree {
			dst = append(dst, entry{k, math.Pow(x, float64(k+1))})
		}
	case v.degree > 0:
		previous, p, b := 0.0, v.constants[0], 0.0
		for k := range v.degree {
			next := (x-v.constants[2*k+1])*p - b*previous
			b = v.constants[2*k+2]
			previous, p = p, next/b
			dst = append(dst, entry{k, p})
		}
	}
	return dst
}

// firstUndefined returns the first row for which the variable is not finite, or -1.
func (v *variable) firstUndefined(values [][]float64) int {
	return slices.IndexFunc(values, func(row []float64) bool { return !finite(v.value(row)) })
}
