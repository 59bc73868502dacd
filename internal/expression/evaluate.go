package expression

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// A Func evaluates an expression, given the values of its names.
type Func func(values []float64) float64

var unary = map[string]func(float64) float64{
	"(": identity, "+": identity, "I": identity, "-": func(x float64) float64 { return -x },
	"log": math.Log, "ln": math.Log, "log2": math.Log2, "log10": math.Log10, "log1p": math.Log1p, "exp": math.Exp, "expm1": math.Expm1,
	"sqrt": math.Sqrt, "abs": math.Abs, "floor": math.Floor, "round": math.RoundToEven,
	"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "atan": math.Atan, "tanh": math.Tanh, "asinh": math.Asinh,
	"plogis": func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
	"qlogis": func(p float64) float64 { return math.Log(p / (1 - p)) },
	"pnorm":  func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 },
}

var binary = map[string]func(a, b float64) float64{
	"+": func(a, b float64) float64 { return a + b }, "-": func(a, b float64) float64 { return a - b },
	"*": func(a, b float64) float64 { return a * b }, "/": func(a, b float64) float64 { return a / b },
	"^": math.Pow, "pmin": math.Min, "pmax": math.Max, "min": math.Min, "max": math.Max,
	"log": func(x, base float64) float64 { return math.Log(x) / math.Log(base) },
	"<":   test(func(a, b float64) bool { return a < b }), "<=": test(func(a, b float64) bool { return a <= b }),
	">": test(func(a, b float64) bool { return a > b }), ">=": test(func(a, b float64) bool { return a >= b }),
	"==": test(func(a, b float64) bool { return a == b }), "!=": test(func(a, b float64) bool { return a != b }),
	"&": test(func(a, b float64) bool { return a != 0 && b != 0 }), "|": test(func(a, b float64) bool { return a != 0 || b != 0 }),
}

func identity(x float64) float64 { return x }

// test makes a comparison worth 1 or 0. An undefined operand leaves it undefined.
func test(holds func(a, b float64) bool) func(a, b float64) float64 {
	return func(a, b float64) float64 {
		switch {
		case math.IsNaN(a) || math.IsNaN(b):
			return math.NaN()
		case holds(a, b):
			return 1
		}
		return 0
	}
}

// Compile returns n as a function of the named values. The name pi, unless it is
// among them, is the constant.
func (n *Node) Compile(names []string) (Func, error) {
	switch slot := slices.Index(names, n.Text); {
	case n.Kind == Number:
		return func([]float64) float64 { return n.Value }, nil
	case n.Kind == Name && slot >= 0:
		return func(values []float64) float64 { return values[slot] }, nil
	case n.Kind == Name && n.Text == "pi":
		return func([]float64) float64 { return math.Pi }, nil
	case n.Kind == Name:
		return nil, fmt.Errorf("%s is not one of the numbers here: %.200s", n, strings.Join(names, ", "))
	case n.Kind == String:
		return nil, fmt.Errorf("%s is text, where a number should be; a column's name goes in `backticks`", n)
	}
	args := make([]Func, len(n.Args))
	for i, arg := range n.Args {
		if arg.Key != "" && (n.Text != "log" || arg.Key != "base" || i != 1) {
			return nil, fmt.Errorf("%s takes no argument named %s", n.Text, arg.Key)
		}
		var err error
		if args[i], err = arg.Compile(names); err != nil {
			return nil, err
		}
	}
	return n.apply(args)
}

func (n *Node) apply(args []Func) (Func, error) {
	one, two := unary[n.Text], binary[n.Text]
	switch {
	case len(args) == 1 && one != nil:
		return func(v []float64) float64 { return one(args[0](v)) }, nil
	case len(args) == 2 && two != nil:
		return func(v []float64) float64 { return two(args[0](v), args[1](v)) }, nil
	case len(args) == 3 && n.Text == "ifelse":
		return func(v []float64) float64 {
			switch condition := args[0](v); {
			case math.IsNaN(condition):
				return condition
			case condition != 0:
				return args[1](v)
			}
			return args[2](v)
		}, nil
	case n.Kind == Operator:
		return nil, fmt.Errorf("%q has no meaning in the arithmetic of %.200s", n.Text, n)
	case one != nil || two != nil || n.Text == "ifelse":
		return nil, fmt.Errorf("%.200s has the wrong number of arguments", n)
	}
	known := slices.DeleteFunc(slices.Sorted(maps.Keys(unary)), func(name string) bool { return !isName(name) })
	return nil, fmt.Errorf("unknown function %q; choose from %s, pmin, pmax, ifelse", n.Text, strings.Join(known, ", "))
}
