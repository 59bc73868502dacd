package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/models/linear"
	"github.com/go-spl/spl/regularizer"
)

type fitCommand struct {
	File string `arg:"" help:"A table, or - for standard input."`
	Out  string `short:"o" placeholder:"DIR" help:"Save model.json, weights.csv and the plots here."`

	Target      string   `group:"Columns" placeholder:"COL" help:"The column to predict, by name or number (default: the last that no other flag names)."`
	Columns     []string `group:"Columns" placeholder:"COL" help:"The predictors (default: all others)."`
	Exclude     []string `group:"Columns" placeholder:"COL" help:"Columns to leave out."`
	Category    []string `group:"Columns" placeholder:"COL" help:"Predictors whose values are levels, not amounts."`
	Weight      string   `group:"Columns" placeholder:"COL" help:"A column of sample weights."`
	ID          string   `group:"Columns" placeholder:"COL" help:"A column that names the rows."`
	DropMissing bool     `group:"Columns" help:"Leave out, and report, rows with a missing or non-numeric cell."`

	Formula     string   `group:"Model" placeholder:"'Y ~ TERMS'" help:"The target and the terms in R's notation, such as 'log(y) ~ a * b + poly(x, 2)'."`
	Loss        string   `group:"Model" default:"squared" placeholder:"NAME" help:"squared (default) or absolute; poisson for counts; binomial for successes or proportions; logistic or hinge (SVM) to classify."`
	Offset      string   `group:"Model" placeholder:"COL" help:"A column, or an expression such as 'log(years)', to add to the linear predictor."`
	Trials      string   `group:"Model" placeholder:"COL" help:"The binomial loss's trials (default: 1 for each row)."`
	Curve       string   `group:"Model" placeholder:"EXPR" help:"Fit a curve, such as 'top * exp(-rate * t)'."`
	Start       []string `group:"Model" placeholder:"NAME=VALUE" help:"The curve's parameters, with starting values. Its other names are columns."`
	Level       float64  `group:"Model" placeholder:"P" help:"The confidence intervals' level (default 0.95)."`
	Ridge       *float64 `group:"Model" placeholder:"R" help:"Penalty on the coefficients' squares (default: 0.5 for a classifier, else 0)."`
	Lasso       float64  `group:"Model" placeholder:"L" help:"Penalty on their absolute values (L1)."`
	NoIntercept bool     `group:"Model" help:"Hold the intercept at 0."`

	MinShare    float64   `group:"Weights" placeholder:"S" help:"Least share of the rows to keep (default: just over 0.5)."`
	Regularizer string    `group:"Weights" placeholder:"NAME" help:"Finish with one of ${regularizers}."`
	Gamma       *float64  `group:"Weights" placeholder:"G" help:"The setting of scad, mcp, mixture, polynomial or logarithmic."`
	Pace        paceFlags `group:"Weights" embed:""`

	Priors tablePriorFlags `group:"Priors" embed:""`

	Figures figureFlags `group:"Figures" embed:""`

	Table tableFlags `group:"Reading" embed:""`
}

func (*fitCommand) Help() string {
	return `Needs no settings: it learns from the easiest rows first, admits the others while they agree, and reports the rest as outliers. Rows count from 1, without the header.

Examples:
  spl fit stars.csv
  spl fit houses.csv --target price --exclude id --category district --out houses
  spl fit houses.csv --formula 'log(price) ~ log(area) * district' --id address
  spl fit claims.csv --target claims --loss poisson --offset 'log(holders)'
  spl fit decay.csv --target mass --curve 'top * exp(-rate * t)' --start top=10,rate=0.2
  spl fit data.csv --regularizer linear --pace share --share 0.9
  spl fit flowers.csv --target species --loss logistic
  spl fit survey.csv --target income --group region --curriculum doubt --norm half
  cat data.tsv | spl fit - --json`
}

var fitHints = cellHints{
	dataset.Missing: "--drop-missing", dataset.NotNumber: "--drop-missing", dataset.Infinite: "--drop-missing",
	dataset.TextColumn: "--category or --exclude", dataset.TextTarget: "--target or --loss logistic",
}

func (cmd *fitCommand) Run(ctx context.Context, c *console) error {
	cmd.Loss, cmd.Pace.Pace, cmd.Pace.Schedule = strings.ToLower(cmd.Loss), strings.ToLower(cmd.Pace.Pace), strings.ToLower(cmd.Pace.Schedule)
	settings, err := cmd.settings(c.seed)
	if err != nil {
		return err
	}
	style, err := cmd.Figures.style()
	if err := cmp.Or(err, checkLevel(cmd.Level), cmd.checkFolder(style.format)); err != nil {
		return err
	}
	verbatim := verbatimID(cmd.ID)
	if cmd.Priors.hasEdges() && !cmd.predicts("id") {
		verbatim = append(verbatim, "id")
	}
	table, err := cmd.Table.read(c, cmd.File, verbatim...)
	if err != nil {
		return err
	}
	update, finish := c.progress("fitting")
	settings.Progress = update
	report, err := (&fitting{fitCommand: cmd, table: table, settings: settings}).fit(ctx, c)
	finish()
	if err != nil {
		return err
	}
	if cmd.Priors.given() && cmd.Pace.Share != nil {
		noteShareHeldDown(c, report.Weights, *cmd.Pace.Share)
	}
	if cmd.Out != "" {
		save := func(dir string) error { return report.save(ctx, dir, style) }
		if report.saved, err = cmd.folder(style.format).Replace(ctx, save); err != nil {
			return err
		}
	}
	for _, warning := range report.warnings() {
		c.warn("%s", warning)
	}
	if c.json {
		return printJSON(c, report.json())
	}
	return report.print(c.stdout)
}

// verbatimID lists the column of names, if there is one, whose cells stay as typed.
func verbatimID(column string) []string {
	if column == "" {
		return nil
	}
	return []string{column}
}

// checkLevel accepts a confidence level, or the 0 of an absent flag.
func checkLevel(level float64) error {
	if !(level >= 0 && level < 1) {
		return fmt.Errorf("--level is %v; it must lie between 0 and 1, as 0.95 does", level)
	}
	return nil
}

// excluded adds to --exclude the columns that --id and the priors use, unless they are
// named as predictors too.
func (cmd *fitCommand) excluded(table *dataset.Table) []string {
	columns := cmd.Priors.columns()
	used := []string{cmd.ID, columns.Group, columns.Curriculum}
	if cmd.Priors.hasEdges() && table.Has("id") {
		used = append(used, "id")
	}
	return append(slices.DeleteFunc(used, func(column string) bool { return column == "" || cmd.predicts(column) }), cmd.Exclude...)
}

// predicts reports whether a flag names the column as a predictor.
func (cmd *fitCommand) predicts(column string) bool {
	return slices.ContainsFunc(slices.Concat(cmd.Columns, cmd.Category), func(name string) bool { return strings.EqualFold(name, column) })
}

func (cmd *fitCommand) settings(seed uint64) (settings linear.Settings, err error) {
	settings = linear.Settings{
		Spec:     linear.Spec{Loss: linear.Loss(cmd.Loss), Lasso: cmd.Lasso, NoIntercept: cmd.NoIntercept},
		MinShare: cmd.MinShare, Seed: seed,
	}
	if cmd.Ridge != nil {
		settings.Ridge, settings.NoRidge = *cmd.Ridge, *cmd.Ridge == 0
	}
	gamma := positiveFlag("gamma", cmd.Gamma, &err)
	switch {
	case err != nil:
		return settings, err
	case cmd.Regularizer != "":
		if settings.Regularizer, err = regularizer.Named(cmd.Regularizer, gamma); err != nil {
			return settings, err
		}
	case gamma != 0:
		return settings, errors.New("--gamma needs a --regularizer")
	}
	settings.Pace, err = cmd.Pace.pace()
	return settings, err
}

// paceFlags choose a pace. One that is not named follows from the flags given.
type paceFlags struct {
	Pace     string   `placeholder:"NAME" help:"geometric, share, scale or fixed."`
	Lambda   *float64 `placeholder:"L" help:"λ of the fixed pace, or the geometric pace's first, in units of the loss."`
	Factor   *float64 `placeholder:"F" help:"The geometric pace's factor (default 1.3)."`
	Share    *float64 `placeholder:"S" help:"The admitted share at which the share and geometric paces stop (default 0.8)."`
	Schedule string   `placeholder:"NAME" help:"The share pace's curve: linear, quadratic, root, step, exponential or logarithmic."`
	Cutoff   *float64 `placeholder:"C" help:"The scale pace admits residuals up to this many σ (default 2.5)."`
}

func (f *paceFlags) pace() (mm.Pace, error) {
	var err error
	lambda, factor := positiveFlag("lambda", f.Lambda, &err), positiveFlag("factor", f.Factor, &err)
	share, cutoff := positiveFlag("share", f.Share, &err), positiveFlag("cutoff", f.Cutoff, &err)
	if err != nil {
		return nil, err
	}
	curve := f.Schedule != ""
	// The first pace that takes every flag given.
	choices := []struct {
		name, flags string
		fits        bool
		pace        mm.Pace
	}{
		{"", "", lambda+factor+share+cutoff == 0 && !curve, nil},
		{"fixed", "--lambda, and needs it", lambda > 0 && factor+share+cutoff == 0 && !curve, mm.Fixed{Lambda: lambda}},
		{"share", "--share and --schedule", lambda+factor+cutoff == 0, mm.Share{To: share, Schedule: mm.Schedule(f.Schedule)}},
		{"geometric", "--lambda, --factor and --share", cutoff == 0 && !curve, mm.Geometric{Lambda: lambda, Factor: factor, Until: share}},
		{"scale", "--cutoff", lambda+factor+share == 0 && !curve, mm.Scale{Cutoff: cutoff}},
	}
	for _, choice := range choices {
		switch {
		case choice.fits && (f.Pace == "" || f.Pace == choice.name):
			return choice.pace, nil
		case f.Pace != "" && f.Pace == choice.name:
			return nil, fmt.Errorf("the %s pace takes only %s", f.Pace, choice.flags)
		}
	}
	if f.Pace == "" {
		return nil, errors.New("the pace's flags belong to different paces; choose one with --pace")
	}
	return nil, fmt.Errorf("unknown pace %q; choose from geometric, share, scale, fixed", f.Pace)
}
