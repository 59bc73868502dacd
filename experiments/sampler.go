package experiments

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/go-spl/spl/dataset/scenes"
	"github.com/go-spl/spl/experiments/sampling"
	"github.com/go-spl/spl/models/difficulty"
	"github.com/go-spl/spl/sampler"
)

// samplerDraws shows what each sampler draws from generated scenes, with the paper's
// settings and the built-in estimator's scores.
func samplerDraws(ctx context.Context, settings Settings) (*Report, error) {
	const steps = 10000
	train, _, err := scenes.Generate(scenes.Settings{Seed: settings.Seed, Train: 2000, Classes: 6})
	if err != nil {
		return nil, err
	}
	set := train.Set
	estimate, err := difficulty.Default().Score(ctx, set)
	if err != nil {
		return nil, err
	}
	stream := sampler.Settings{Seed: settings.Seed, Steps: steps, Gamma: new(6e-5), Ramp: 4 * steps}
	c, err := sampling.Compare(ctx, set, set.ForSampler(estimate.Scores), stream, sampler.Kinds()...)
	if err != nil {
		return nil, err
	}
	report := &Report{Metrics: map[string]float64{}}
	header, rows := c.Table()
	summary := Table{Name: "sampler-summary", Header: []string{"sampler", "mean difficulty", "commonest class ÷ rarest"}}
	for _, run := range c.Runs {
		least, most := math.MaxInt, 0
		for _, class := range c.Classes() {
			least, most = min(least, run.Objects[class]), max(most, run.Objects[class])
		}
		name, imbalance := string(run.Settings.Kind), float64(most)/float64(max(least, 1))
		report.Metrics[name+"_mean_difficulty"], report.Metrics[name+"_imbalance"] = run.MeanDifficulty, imbalance
		summary.Rows = append(summary.Rows, []string{name, fmt.Sprintf("%.3f", run.MeanDifficulty), fmt.Sprintf("%.1f", imbalance)})
	}
	report.Tables = []Table{{Name: "sampler-objects", Header: header, Rows: rows}, summary}
	report.Findings = []string{fmt.Sprintf(
		"In the first %d batches of a long run, the plain curriculum draws %.1f objects of its commonest class for each of its rarest, and with diversity %.1f.",
		steps, report.Metrics["curriculum_imbalance"], report.Metrics["diverse_imbalance"])}
	return report, errors.Join(
		report.figure("sampler-objects")(c.ObjectsFigure()),
		report.figure("sampler-difficulty")(c.DifficultyFigure()),
	)
}
