package experiments

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"

	"github.com/go-spl/spl/models/linear"
)

// shortShapes holds the rows, the predictors and the outliers of each short table.
var shortShapes = [][3]int{{20, 5, 2}, {17, 4, 2}, {10, 1, 1}, {12, 2, 1}, {15, 2, 3}, {25, 5, 4}, {30, 3, 6}, {30, 8, 3}, {50, 10, 5}}

// A shortScore is how the default fit does on tables of one shape.
type shortScore struct{ found, efficiency, falseFlags float64 }

// scoreShort fits each draw twice: clean, and with its first rows moved by ±8σ.
func scoreShort(ctx context.Context, shape [3]int, seed uint64, draws int) (score shortScore, err error) {
	var plainError, ownError float64
	for draw := range uint64(draws) {
		d := cell{clean, 0, shape[0], shape[1]}.draw(seed<<32 + draw)
		plain, err := leastSquares(ctx, d.x, d.y, nil)
		if err != nil {
			return score, err
		}
		fit, err := linear.Fit(ctx, d.x, d.y, linear.Settings{})
		if err != nil {
			return score, err
		}
		plainError, ownError = plainError+squaredError(plain), ownError+squaredError(fit.Plane)
		score.falseFlags += float64(len(fit.Outliers)) / float64(draws)
		outliers, rng := shape[2], rand.New(rand.NewPCG(seed, draw))
		for i := range outliers {
			d.y[i] += 8 * float64(2*rng.IntN(2)-1)
		}
		if fit, err = linear.Fit(ctx, d.x, d.y, linear.Settings{}); err != nil {
			return score, err
		}
		if len(fit.Outliers) >= outliers && fit.Outliers[outliers-1] == outliers-1 {
			score.found += 1 / float64(draws)
		}
	}
	score.efficiency = plainError / ownError
	return score, nil
}

// shortTables scores the default fit on tables of few rows for their columns.
func shortTables(ctx context.Context, settings Settings) (*Report, error) {
	report, step := &Report{Metrics: map[string]float64{}}, settings.counter(len(shortShapes))
	table := Table{Name: "short-tables", Header: []string{"rows", "predictors", "outliers of 8σ", "draws", "all found", "efficiency if clean", "rows flagged if clean"}}
	for k, shape := range shortShapes {
		draws := cmp.Or(settings.Repeats, 500)
		if k == 0 { // the headline: efficiency is lost in a few draws, so it needs many
			draws *= 8
		}
		score, err := scoreShort(ctx, shape, settings.Seed, draws)
		if err != nil {
			return nil, err
		}
		if k == 0 {
			report.Metrics["found"], report.Metrics["efficiency"] = score.found, score.efficiency
		}
		table.Rows = append(table.Rows, []string{
			strconv.Itoa(shape[0]), strconv.Itoa(shape[1]), strconv.Itoa(shape[2]), strconv.Itoa(draws),
			fmt.Sprintf("%.1f%%", 100*score.found), fmt.Sprintf("%.3f", score.efficiency), fmt.Sprintf("%.2f", score.falseFlags),
		})
		step()
	}
	report.Tables = []Table{table}
	return report, nil
}
