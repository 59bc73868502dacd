//go:build peer

package experiments

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// These ask for what the README claims. They need no peer, but are too slow to run with every test.

func TestContaminationGrid(t *testing.T) {
	r := report(t, "contamination", Settings{Seed: 1})
	require.InDelta(t, 58, r.Metrics["grid_cells"], 0)
	require.GreaterOrEqual(t, r.Metrics["grid_passed"], 56.0)
	require.GreaterOrEqual(t, r.Metrics["further_passed"], 50.0)
	require.GreaterOrEqual(t, r.Metrics["least_efficiency"], 0.95)
	for _, miss := range r.Tables[1].Rows[:58-int(r.Metrics["grid_passed"])] { // the grid's come first
		require.Contains(t, []string{"tight leverage 40 2000 20", "tight leverage 45 2000 20"}, strings.Join(miss[:4], " "))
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

// BenchmarkTightLeverage measures the error of the better of lmrob and ltsReg, over the
// oracle's, in the two cells that the default may miss.
func BenchmarkTightLeverage(b *testing.B) {
	const program = `suppressMessages(library(robustbase)); d <- read.table(commandArgs(TRUE)[1]); set.seed(1)
for (fit in list(lmrob, ltsReg)) cat(sum((coef(suppressWarnings(fit(V1 ~ ., d))) - 1)^2), "")`
	for _, percent := range []int{40, 45} {
		d, path := cell{tightLeverage, percent, 2000, 20}.draw(1), filepath.Join(b.TempDir(), "rows.txt")
		var text strings.Builder
		for i, y := range d.y {
			fmt.Fprintln(&text, y, strings.Trim(fmt.Sprint(d.x.RawRowView(i)), "[]"))
		}
		require.NoError(b, os.WriteFile(path, []byte(text.String()), 0o600))
		out, err := exec.CommandContext(b.Context(), "Rscript", "-e", strings.ReplaceAll(program, "\n", "; "), path).Output()
		require.NoError(b, err, "Rscript, with robustbase, must be on the PATH")
		var lmrob, lts float64
		_, err = fmt.Sscan(string(out), &lmrob, &lts)
		require.NoError(b, err)
		oracle, err := leastSquares(b.Context(), d.x, d.y, d.inliers)
		require.NoError(b, err)
		b.ReportMetric(math.Sqrt(min(lmrob, lts)/squaredError(oracle)), fmt.Sprint("R/oracle-at-", percent))
	}
}
