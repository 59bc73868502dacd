package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// inferenceContract holds the JSON fields of inference that scripts rely on.
type inferenceContract struct {
	fitContract
	Intervals struct{ Coefficients map[string][2]float64 } `json:"intervals"`
	PValues   struct{ Coefficients map[string]float64 }    `json:"p_values"`
	Plain     struct{ Coefficients map[string]float64 }    `json:"plain"`
	Tests     []struct{ Term string }                      `json:"tests"`
	IDs       []string                                     `json:"outlier_ids"`
	Warnings  []string                                     `json:"warnings"`
}

// decay has mass = 10·exp(−0.2t), and events at the rate exp(1 + 0.05t) a year. Row 4 is off in both.
func decay() string {
	text := "name,t,lab,years,mass,events\n"
	for i := range 30 {
		t, years := float64(i)/2, float64(1+i%4)
		mass, events := 10*math.Exp(-0.2*t+0.01*float64(i%3-1)), math.Round(10*years*math.Exp(1+0.05*t))
		if i == 3 {
			mass, events = 90, 2000
		}
		text += fmt.Sprintf("00%d,%v,%s,%v,%v,%v\n", i, t, []string{"a", "b"}[i%2], 10*years, mass, events)
	}
	return text
}

func TestAFormulaIsFittedSavedAndApplied(t *testing.T) {
	out := t.TempDir()
	args := []string{"fit", "-", "--formula", "log(mass) ~ t * lab", "--id", "name"}
	got := splJSON[inferenceContract](t, decay(), append(args, "--out", out, "--figures", "svg", "--width", "3.25")...)
	require.InDelta(t, -0.2, got.Coefficients["t"], 0.002)
	require.Less(t, got.PValues.Coefficients["t"], 1e-9)
	require.Greater(t, got.PValues.Coefficients["t:lab=b"], 0.05)
	require.Less(t, got.Plain.Coefficients["t:lab=b"], -0.03)
	require.Equal(t, []string{"003"}, got.IDs)
	require.Equal(t, "lab", got.Tests[0].Term)
	narrow := splJSON[inferenceContract](t, decay(), append(args, "--level", "0.5")...)
	require.Greater(t, narrow.Intervals.Coefficients["t"][0], got.Intervals.Coefficients["t"][0])
	for _, name := range []string{"residuals.svg", "leverage.svg", "qq.svg"} {
		figure, err := os.ReadFile(filepath.Join(out, name))
		require.NoError(t, err)
		require.Regexp(t, `(?s)width="234pt".*>003<`, string(figure))
	}

	const rows = "lab,t,name\nb,5,=x\na,NA,y\n"
	requireFailure(t, spl(t, rows, "predict", "--run", out, "-"), "row 2", "--skip-missing")
	printed := spl(t, rows, "predict", "--run", out, "-", "--skip-missing", "--interval", "prediction", "--id", "name")
	require.Regexp(t, `^file,row,prediction,low,high,id\n.*,1,1\.30\d*,1\.2[78]\d*,1\.32\d*,'=x\n.*,2,,,,y\n$`, printed.stdout)
}

func TestCountsTakeOffsetsAndTrials(t *testing.T) {
	out := t.TempDir()
	got := splJSON[inferenceContract](t, decay(), "fit", "-", "--columns", "t", "--loss", "poisson", "--offset", "log(years)", "--out", out, "--figures", "svg")
	require.InDeltaSlice(t, []float64{1, 0.05}, []float64{got.Intercept, got.Coefficients["t"]}, 0.01)
	require.Equal(t, []int{4}, got.Outliers)
	row := splJSON[tablePredictions](t, "t,years\n0,100\n", "predict", "--run", out, "-", "--interval", "confidence").Rows[0]
	require.InEpsilon(t, 100*math.E, *row.Value, 0.01)
	require.Less(t, row.Interval[0], *row.Value)
	requireFailure(t, spl(t, decay(), "fit", "-", "--formula", "mass ~ t", "--loss", "poisson"), "row 1 of mass", "not a count")

	const doses = "dose,dead,of\n0,2,20\n1,5,20\n2,10,20\n3,15,20\n4,18,20\n"
	printed := spl(t, doses, "fit", "-", "--loss", "binomial", "--trials", "of")
	require.Regexp(t, `(?s)odds ratio.*dose +1\.1`, printed.stdout)
	require.Contains(t, spl(t, doses, "fit", "-", "--loss", "logistic", "--exclude", "of").stderr, "if they are counts")
}

func TestRidgeZeroMeansZero(t *testing.T) {
	const table = "x,sick\n0,no\n0,no\n0,no\n0,yes\n1,no\n1,yes\n1,yes\n1,yes\n"
	out := t.TempDir()
	require.Contains(t, spl(t, table, "fit", "-", "--loss", "logistic").stdout, "ridge 0.5")
	for _, flags := range []string{"--loss binomial", "--loss logistic --ridge 0 --figures svg --out " + out} {
		got := splJSON[inferenceContract](t, table, append([]string{"fit", "-"}, strings.Fields(flags)...)...)
		require.InDelta(t, math.Log(9), got.Coefficients["x"], 1e-3)
	}
	row := splJSON[tablePredictions](t, "x\n1\n", "predict", "--run", out, "-", "--probabilities").Rows[0]
	require.InDelta(t, 0.75, row.Probabilities["yes"], 1e-3)
	separated := spl(t, "x,y\n1,0\n2,0\n3,1\n4,1\n", "fit", "-", "--loss", "logistic", "--ridge", "0")
	require.Contains(t, separated.stderr, "separated")
	require.Contains(t, separated.stdout, "diverged")
}

func TestACurveIsFittedSavedAndApplied(t *testing.T) {
	out := t.TempDir()
	args := []string{"fit", "-", "--target", "mass", "--curve", "top * exp(-rate * t)", "--start"}
	got := splJSON[inferenceContract](t, decay(), append(args, "top=5,rate=1", "--out", out, "--figures", "pdf")...)
	require.InEpsilonSlice(t, []float64{10, 0.2}, []float64{got.Coefficients["top"], got.Coefficients["rate"]}, 0.01)
	require.Contains(t, got.Outliers, 4)
	require.Less(t, got.Intervals.Coefficients["rate"][0], got.Coefficients["rate"])
	require.FileExists(t, filepath.Join(out, "fit.pdf"))
	row := splJSON[tablePredictions](t, "T\n5\n", "predict", "--run", out, "-", "--interval", "confidence").Rows[0]
	require.InDelta(t, 10/math.E, *row.Value, 0.02)
	requireFailure(t, spl(t, decay(), append(args, "top=5")...), `"rate"`, "--start")
	requireFailure(t, spl(t, decay(), append(args, "top=5,rate")...), "name=value")
	requireFailure(t, spl(t, decay(), append(args, "top=5,rate=1", "--loss", "poisson")...), "--curve")
}

func TestManyOutliersPutTheModelInDoubt(t *testing.T) {
	table := houses()
	for i := range 12 {
		table += fmt.Sprintf("x,%d,0a,%d\n", i, 500+i*i)
	}
	require.Contains(t, spl(t, table, "fit", "-", "--formula", "price ~ area + town").stderr, "the model itself is in doubt")
	require.Empty(t, spl(t, houses(), "fit", "-", "--formula", "price ~ area + town").stderr)
}

func TestPlotTakesFormulasAndAPage(t *testing.T) {
	for args, words := range map[string][]string{
		"psi": {">tukey<", ">geman-mcclure<", "ψ(r)"},
		"rho -p huber,log(1+pmin(r,9)^2) -r lambda*(v^2/2-v)": {">huber, at", "log(1+pmin(r,9)^2)", "lambda*(v^2/2-v)"},
		"welsch --title Mine --width 4 --height 3":            {">Mine<", `width="288pt" height="216pt"`},
		"weights -r hard --font-size 19":                      {"scale(2,2)"},
	} {
		figure, _ := plotSVG(t, args)
		for _, word := range words {
			require.Contains(t, figure, word, args)
		}
	}
	path := filepath.Join(t.TempDir(), "own.pdf")
	gaps := splJSON[plotResult](t, "", "plot", "equivalence", "-r", "lambda*(v - log(v))", "-p", "cauchy,log(1 + l/lambda),welsch", "--lambda", "2", "--out", path).Gaps
	require.Equal(t, []bool{true, true, false}, []bool{gaps[0].Exact, gaps[1].Exact, gaps[2].Exact})
	requireFailure(t, spl(t, "", "plot", "weights", "-r", "lambda*sqrt(v)", "--out", path), "convex")
	requireFailure(t, spl(t, "", "plot", "psi", "--width", "500", "--out", path), "40 inches")
}

func TestTheReportSaysWhatEachNumberIs(t *testing.T) {
	fit := func(args ...string) outcome { return spl(t, decay(), append([]string{"fit", "-"}, args...)...) }
	require.Contains(t, fit("--formula", "mass ~ t", "--ridge", "1").stdout, "penalized least squares")
	require.Regexp(t, `\(aliased\) +0\n`, fit("--formula", "mass ~ t + I(2 * t)").stdout)
	require.Contains(t, fit("--formula", "mass ~ factor(name)").stderr, "a parameter for every row")
	requireFailure(t, fit("--formula", "mass ~ log(t)"), "row 1: log(t) is -Inf", "--drop-missing")
	require.Contains(t, fit("--formula", "mass ~ log(t)", "--drop-missing").stderr, "a term that is not finite: 1\n")
	requireFailure(t, fit("--curve", "mass ~ a * t", "--start", "a=1", "--target", "mass"), "do not give --target")
}

func TestTheFitIsDrawnAgainstItsOneTermOrColumn(t *testing.T) {
	for text, label := range map[string]string{"log(mass) ~ sqrt(t)": ">sqrt(t)<", "mass ~ poly(t, 2)": ">t<", "mass ~ t + offset(t^2)": ">t<"} {
		out := t.TempDir()
		require.Zero(t, spl(t, decay(), "fit", "-", "--formula", text, "--out", out, "--figures", "svg").code, text)
		figure, err := os.ReadFile(filepath.Join(out, "fit.svg"))
		require.NoError(t, err, text)
		require.Contains(t, string(figure), label, text)
	}
	require.Subset(t, gridOver([]float64{1e6, 1, 2, 3}), []float64{1, 2, 3, 1e6})
}

// Where a share leaves out just the gross outliers, any cutoff in the gap gives the same fit.
func TestAShareHasTheStandardErrorsOfItsRows(t *testing.T) {
	width := func(args ...string) float64 {
		got := splJSON[inferenceContract](t, decay(), append([]string{"fit", "-", "--formula", "log(mass) ~ t"}, args...)...)
		return got.Intervals.Coefficients["t"][1] - got.Intervals.Coefficients["t"][0]
	}
	require.InEpsilon(t, width("--lambda", "1"), width("--share", "0.966"), 1e-6)
	require.InEpsilon(t, width("--lambda", "1e6"), width("--share", "1"), 1e-6)
}

func TestAnExperimentsFiguresTakeThePageFlags(t *testing.T) {
	out := t.TempDir()
	got := spl(t, "", "experiment", "classic-tables", "--out", out, "--figures", "SVG", "--width", "3.25", "--title", "Mine")
	require.Zero(t, got.code, got.stderr)
	files, err := filepath.Glob(filepath.Join(out, "*.svg"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	figure, err := os.ReadFile(files[0])
	require.NoError(t, err)
	require.Regexp(t, `(?s)width="234pt".*>Mine<`, string(figure))
	requireFailure(t, spl(t, "", "experiment", "classic-tables", "--out", out, "--figures", "gif"), "png, svg or pdf")
}
