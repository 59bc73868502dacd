package formula_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/formula"
	"github.com/go-spl/spl/dataset/table"
)

const cells = "x,g,h,Unit Price,y\n1,a,1,2,3\n2,b,2,0,1\n4,c,1,5,4\n8,a,2,1,2\n9,b,1,3,6\n"

func read(t testing.TB, text string) *dataset.Table {
	t.Helper()
	rows, err := table.Read(strings.NewReader(text), "t.csv", table.Options{})
	require.NoError(t, err)
	return rows
}

func names(t *testing.T, design *formula.Design) (all []string) {
	t.Helper()
	terms, err := design.Formula.Terms()
	require.NoError(t, err)
	for _, term := range terms {
		all = append(all, term.Names...)
	}
	return all
}

// The columns and their order are those of R's model.matrix.
func TestColumnsAreRs(t *testing.T) {
	for text, want := range map[string]string{
		"y ~ g * x":                       "g=b|g=c|x|g=b:x|g=c:x",
		"Y ~ x:g":                         "x:g=a|x:g=b|x:g=c",
		"y ~ g/x":                         "g=b|g=c|g=a:x|g=b:x|g=c:x",
		"y ~ 0 + g + factor(h)":           "g=a|g=b|g=c|h=2",
		`y ~ relevel(g, ref = "b") - 1`:   "g=b|g=a|g=c",
		"y ~ relevel(factor(h), ref=2)":   "h=1",
		"y ~ (x + h + log(x))^2 - x:h":    "x|h|log(x)|x:log(x)|h:log(x)",
		"log(y) ~ . - g":                  "x|h|Unit Price",
		"y ~ I(x^2) + sqrt(`unit price`)": "I(x^2)|sqrt(`Unit Price`)",
		"y ~ poly(x,2) + offset(h)":       "poly(x, 2)1|poly(x, 2)2",
		"y ~ 1":                           "",
	} {
		design, err := formula.New(read(t, cells), text, formula.Settings{})
		require.NoError(t, err, text)
		require.Equal(t, want, strings.Join(names(t, design), "|"), text)
	}
}

func TestValuesAreRsAndCarryToAnotherTable(t *testing.T) {
	design, err := formula.New(read(t, cells), `log(y) ~ poly(x, 2) + scale(x) + relevel(g, ref = "c") * h`, formula.Settings{Offset: "log(x)"})
	require.NoError(t, err)
	want := []float64{-0.3928495, -0.0559942, -0.7856989, 0, 1, 2, 0, 2}
	require.InDeltaSlice(t, want, design.X.RawRowView(1), 1e-6)
	require.InDelta(t, math.Log(3), design.Y[0], 1e-15)

	raw, rows, err := read(t, "h,G,x\n2,b,2\n").EncodeRows(design.Formula.Features, false)
	require.NoError(t, err)
	x, offsets, err := design.Formula.Apply(raw, rows)
	require.NoError(t, err)
	require.Equal(t, design.X.RawRowView(1), x.RawRowView(0))
	require.Equal(t, []float64{math.Ln2}, offsets)
}

func TestACategoryIsComparedWithItsLevels(t *testing.T) {
	for text, want := range map[string][]float64{
		`y ~ I(g == "b")`: {0, 1, 0, 0, 1}, `y ~ ifelse("a" != g, x, 0) + relevel(g, "c")`: {0, 2, 4, 0, 9},
		"y ~ I(h == 2) + factor(h)": {0, 1, 0, 1, 0}, "y ~ I(h == 2)": {0, 1, 0, 1, 0},
	} {
		design, err := formula.New(read(t, cells), text, formula.Settings{})
		require.NoError(t, err, text)
		require.Equal(t, want, mat.Col(nil, 0, design.X), text)
	}
	design, err := formula.New(read(t, "ill,y\nFALSE,1\nTRUE,2\n"), "y ~ I(ill == TRUE)", formula.Settings{})
	require.NoError(t, err)
	raw, rows, err := read(t, "ill,z\nTRUE,0\n").EncodeRows(design.Formula.Features, false) // where it is the only level
	require.NoError(t, err)
	x, _, err := design.Formula.Apply(raw, rows)
	require.NoError(t, err)
	require.Equal(t, []float64{1}, x.RawRowView(0))
}

func TestPolynomialsIgnoreTheOrigin(t *testing.T) {
	var near, far strings.Builder
	for i := range 20 {
		fmt.Fprintf(&near, "%d,%d\n", i*i, i)
		fmt.Fprintf(&far, "%d,%d\n", 1_700_000_000+i*i, i)
	}
	var x [2]*mat.Dense
	for k, text := range []string{near.String(), far.String()} {
		design, err := formula.New(read(t, "t,y\n"+text), "y ~ poly(t, 4)", formula.Settings{})
		require.NoError(t, err)
		x[k] = design.X
	}
	require.True(t, mat.EqualApprox(x[0], x[1], 1e-7))
}

func TestTrialsAndDroppedRows(t *testing.T) {
	design, err := formula.New(read(t, cells), "cbind(h, y) ~ log(`Unit Price`)", formula.Settings{Selection: dataset.Selection{DropMissing: true, Weight: "x"}})
	require.NoError(t, err)
	require.Equal(t, []int{2}, design.Dropped)
	require.Equal(t, [][]float64{{1, 1, 2, 1}, {4, 5, 4, 7}, {1, 4, 8, 9}}, [][]float64{design.Y, design.Trials, design.Weights})

	design, err = formula.New(read(t, cells), "", formula.Settings{Selection: dataset.Selection{Categories: []string{"g"}}, Trials: "y", Offset: "h"})
	require.NoError(t, err)
	require.Equal(t, "`Unit Price` ~ x + g + offset(h)", design.Formula.Text)
}

func TestBadFormulasAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"y + x": "needs one ~", "y ~ z": `"z"`, "y ~ x^2": "I(x^2)", "y ~ 2*x": "I()", "y ~ log(y)": "do not use", "y ~ log(g)": "not a number",
		"y ~ log(`Unit Price`)": "t.csv: row 2: log(`Unit Price`) is -Inf", "y ~ relevel(g, ref = 'd')": "a, b, c", "y ~ poly(h, 2)": "2 distinct",
		"y ~ poly(x, 0)": "degree", "y ~ factor(x + 1)": "column's name", "y ~ g + I(g > 1)": "g is not one", "y ~ x | g": "no meaning",
		"y ~ x + (1 | g)": "random effects", "scale(y) ~ x": "on the right", "y ~ I(scale(x)^2)": "by itself", "y ~ scale(x, scale = FALSE)": "write scale(x)",
		"y ~ I(g == 'd')": "a, b, c", "y ~ I(x == 'a')": "is text",
	} {
		_, err := formula.New(read(t, cells), text, formula.Settings{})
		require.ErrorContains(t, err, want, text)
	}
}

// Whatever makes a design makes the same one again from its saved form.
func FuzzNew(f *testing.F) {
	for _, seed := range []string{"log(y) ~ g * poly(x, 2, raw = TRUE) - 1", "cbind(h, y) ~ (.)^2 + offset(x)", "y ~ relevel(factor(h), 2) / scale(x)", "y ~ x:I(g != 'a')"} {
		f.Add(seed)
	}
	rows := read(f, cells)
	f.Fuzz(func(t *testing.T, text string) {
		design, err := formula.New(rows, text, formula.Settings{})
		if err != nil {
			return
		}
		raw, numbers, err := rows.EncodeRows(design.Formula.Features, false)
		require.NoError(t, err)
		x, offsets, err := design.Formula.Apply(raw, numbers)
		require.NoError(t, err)
		require.Equal(t, design.X, x)
		require.Equal(t, design.Offsets, offsets)
	})
}

func Example() {
	rows, _ := table.Read(strings.NewReader("town,area,price\nnorth,50,90\nsouth,80,200\n"), "houses", table.Options{})
	design, err := formula.New(rows, "log(price) ~ area * town", formula.Settings{})
	if err != nil {
		panic(err)
	}
	fmt.Println(design.Target, design.X.RawRowView(1))
	// Output: log(price) [80 1 80]
}
