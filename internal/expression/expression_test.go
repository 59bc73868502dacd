package expression

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestValuesAndSpellingAreRs(t *testing.T) {
	for text, want := range map[string]struct {
		spelled string
		value   float64
	}{
		"-x**2":                    {"-x^2", -4},
		"2^-x*8":                   {"2^-x * 8", 2},
		"2^x^3":                    {"2^x^3", 256},
		"1-x-3":                    {"1 - x - 3", -4},
		"12 / x / 3":               {"12/x/3", 2},
		"log(1+`a b`,base=x)":      {"log(1 + `a b`, base = x)", 2},
		"ifelse(x>=2&x!=3,1e1,.5)": {"ifelse(x >= 2 & x != 3, 10, 0.5)", 10},
		"cos(pi) − pmax(x, 3)":     {"cos(pi) - pmax(x, 3)", -4},
	} {
		node, err := Parse(text)
		require.NoError(t, err)
		require.Equal(t, want.spelled, node.String())
		f, err := node.Compile([]string{"x", "a b"})
		require.NoError(t, err)
		require.InDelta(t, want.value, f([]float64{2, 3}), 1e-12, text)
	}
}

func TestBadExpressionsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"": "ends where", "x +": "ends where", "(x": `")"`, "x y": "backticks", "2x": "operator", "x $ 2": `"$"`, "1e999": "range",
		"y": "y is not one", "foo(x)": `unknown function "foo"`, "sqrt(x, x)": "number of arguments", "x:x": "no meaning", `"x"`: "text",
		strings.Repeat("(", 200) + "x": "nested", strings.Repeat("x+", 1<<18): "limit",
	} {
		node, err := Parse(text)
		if err == nil {
			_, err = node.Compile([]string{"x"})
		}
		require.ErrorContains(t, err, want, "%.20s", text)
	}
}

// What is spelled reads back as the same expression.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"-x^2 + log(`a\\`b`, base = 2)", `y ~ relevel(g, ref = 'a"') * (x + 1):z`, "x < -.5e3"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		node, err := Parse(text)
		if err != nil {
			return
		}
		again, err := Parse(node.String())
		require.NoError(t, err)
		require.Equal(t, node, again)
		if value, err := node.Compile([]string{"x"}); err == nil {
			value([]float64{math.Pi})
		}
	})
}
