//go:build peer

package experiments

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/models/linear"
)

// These ask for what the README claims. They need no peer, but are too slow to run with every test.

func TestContaminationGrid(t *testing.T) {
	r := report(t, "contamination", Settings{Seed: 1})
	require.InDelta(t, 58, r.Metrics["grid_cells"], 0)
	require.GreaterOrEqual(t, r.Metrics["grid_passed"], 57.0)
	require.GreaterOrEqual(t, r.Metrics["further_passed"], 50.0)
	require.GreaterOrEqual(t, r.Metrics["least_efficiency"], 0.95)
	for _, miss := range r.Tables[1].Rows[:58-int(r.Metrics["grid_passed"])] { // the grid's come first
		require.Equal(t, "tight leverage 45 2000 20", strings.Join(miss[:4], " "))
	}
}

func TestShortTablesFindBothOutliers(t *testing.T) {
	score, err := scoreShort(t.Context(), shortShapes[0], 1, 4000)
	require.NoError(t, err)
	require.GreaterOrEqual(t, score.found, 0.92)
	require.GreaterOrEqual(t, score.efficiency, 0.95)
}

func TestIntervalsCover(t *testing.T) {
	for _, c := range intervalCases()[:3] {
		covered, _, err := c.score(t.Context(), 1, 1000)
		require.NoError(t, err)
		t.Logf("%s: %.3f", c.name, covered)
		require.InDelta(t, 0.95, covered, 0.02, c.name)
	}
}

// BenchmarkTightLeverage checks that lmrob and ltsReg miss the grid's one miss too, on
// the same five tables. They take two minutes.
func BenchmarkTightLeverage(b *testing.B) {
	peers := []estimator{inR(b, "lmrob"), inR(b, "ltsReg")}
	ratios, err := cell{tightLeverage, 45, 2000, 20}.errorRatios(b.Context(), peers, 1, 5)
	require.NoError(b, err)
	for k, peer := range peers {
		require.Greater(b, ratios[k], nearOracle, peer.name)
		b.ReportMetric(ratios[k], peer.name+"/oracle")
	}
}

// inR fits by a function of robustbase, with its default settings.
func inR(b *testing.B, function string) estimator {
	b.Helper()
	path := filepath.Join(b.TempDir(), "rows.txt")
	program := "suppressMessages(library(robustbase)); set.seed(1); cat(coef(suppressWarnings(" + function + "(V1 ~ ., read.table(commandArgs(TRUE)[1])))))"
	return estimator{function, func(ctx context.Context, d regressionData) (linear.Plane, error) {
		var text strings.Builder
		for i, y := range d.y {
			fmt.Fprintln(&text, y, strings.Trim(fmt.Sprint(d.x.RawRowView(i)), "[]"))
		}
		require.NoError(b, os.WriteFile(path, []byte(text.String()), 0o600))
		out, err := exec.CommandContext(ctx, "Rscript", "-e", program, path).Output()
		require.NoError(b, err, "Rscript, with robustbase, must be on the PATH")
		var estimates []float64
		require.NoError(b, json.Unmarshal([]byte("["+strings.Join(strings.Fields(string(out)), ",")+"]"), &estimates))
		require.Len(b, estimates, 1+d.x.RawMatrix().Cols)
		return linear.Plane{Intercept: estimates[0], Coefficients: estimates[1:]}, nil
	}}
}
