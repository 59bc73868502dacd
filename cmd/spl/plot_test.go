package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/plots"
	"github.com/go-spl/spl/regularizer"
)

// plotSVG runs "spl plot" with the arguments, and returns the figure as SVG.
func plotSVG(t *testing.T, args string) (string, outcome) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "figure.SVG")
	got := spl(t, "", append([]string{"plot", "--out", path}, strings.Fields(args)...)...)
	require.Zero(t, got.code, got.stderr)
	require.Contains(t, got.stdout, path)
	file, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(file), got
}

func TestPlotDefaultsToAllRegularizers(t *testing.T) {
	for _, args := range []string{"weights", "latent", "surrogate", "weights --lambda 2", "Latent --gamma 2"} {
		figure, got := plotSVG(t, args)
		for _, name := range regularizer.Names() {
			require.Contains(t, figure, name, args)
		}
		require.Equal(t, args == "weights --lambda 2", strings.Contains(got.stderr, "ζ fixed"), args)
	}
}

func TestPlotFlags(t *testing.T) {
	for args, words := range map[string][]string{
		"weights --regularizer Hard,scad --regularizer exp --gamma 2": {">hard<", ">scad (γ = 2)<", ">exp<", "λ = 1<"},
		"weights --regularizer logarithmic":                           {"λ = 0.8<"},
		"latent --regularizer polynomial --gamma 3 --max-loss 500":    {"polynomial (t = 3)", ">500<"},
		"weights --regularizer linear --lambda 0.5,2":                 {"linear, λ = 0.5", "linear, λ = 2"},
		"surrogate --regularizer log --at 1,70":                       {">80<"},
		"hard":                                                        {"capped norm"},
		"linear --lambda 2 --gamma 5":                                 {"MCP", "λ = 2, γ = 5"},
		"mixture":                                                     {"SCAD"},
	} {
		figure, _ := plotSVG(t, args)
		for _, word := range words {
			require.Contains(t, figure, word, args)
		}
	}
}

func TestPlotReportsGaps(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pairs.pdf")
	result := splJSON[plotResult](t, "", "plot", "penalties", "--gamma", "4", "--out", path)
	require.Equal(t, path, result.File)
	require.FileExists(t, path)
	require.Len(t, result.Gaps, 5)
	for _, gap := range result.Gaps {
		require.InDelta(t, map[plots.Pair]float64{plots.SCAD: 0.5}[gap.Pair], gap.Largest, 1e-8, gap.Pair)
	}
	_, got := plotSVG(t, "scad --gamma 4")
	require.Regexp(t, `largest gap 0.5 .* 0.253`, got.stdout)
}

func TestPlotRefusals(t *testing.T) {
	path := filepath.Join(t.TempDir(), "figure.png")
	for args, word := range map[string]string{
		"pie":                              "choose from weights",
		"weights --regularizer soft":       `"soft"`,
		"weights --lambda 0":               "--lambda",
		"weights --lambda NaN":             "--lambda",
		"weights --lambda Inf":             "+Inf",
		"weights --max-loss -1":            "--max-loss",
		"weights --at 1":                   "--at",
		"weights -r hard --gamma 2":        "no gamma",
		"mcp --gamma 0":                    "--gamma",
		"mcp --regularizer hard":           "--regularizer",
		"scad --gamma 0.5":                 "γ > 1",
		"mcp --out figure.gif":             ".png, .svg or .pdf",
		"latent -r logarithmic --lambda 1": "logarithmic",
	} {
		requireFailure(t, spl(t, "", append([]string{"plot", "--out", path}, strings.Fields(args)...)...), word)
		require.NoFileExists(t, path)
	}
}

func TestAFormulaForRhoKeepsItsSize(t *testing.T) {
	for args, tick := range map[string]string{"psi -p 100*abs(r)": ">100<", "rho -p 100*pmin(r^2,4)": ">400<", "weights -p 100*pmin(r^2,4)": ">0.8<"} {
		figure, _ := plotSVG(t, args)
		require.Contains(t, figure, tick, args)
	}
}
