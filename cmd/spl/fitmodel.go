package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/formula"
	"github.com/go-spl/spl/dataset/priors"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/mm/robust"
	"github.com/go-spl/spl/models/curve"
	"github.com/go-spl/spl/models/inference"
	"github.com/go-spl/spl/models/linear"
)

// A fitting is a table on its way to a fit.
type fitting struct {
	*fitCommand
	table    *dataset.Table
	settings linear.Settings
	samples  priors.Samples
}

func (f *fitting) selection() dataset.Selection {
	return dataset.Selection{
		Target: f.Target, Columns: f.Columns, Exclude: f.excluded(f.table), Categories: f.Category,
		Weight: f.Weight, Classes: f.settings.Loss.Classifies(), DropMissing: f.DropMissing,
	}
}

// design returns the columns of a linear model. Its Formula is nil if no flag needs one.
func (f *fitting) design(s dataset.Selection) (design *formula.Design, err error) {
	if f.Formula+f.Offset+f.Trials != "" {
		design, err = formula.New(f.table, f.Formula, formula.Settings{Selection: s, Offset: f.Offset, Trials: f.Trials})
	} else if plain, plainErr := f.table.Design(s); plainErr == nil {
		design = &formula.Design{Design: *plain}
	} else {
		err = plainErr
	}
	if cell, ok := errors.AsType[*dataset.CellError](err); ok && cell.Problem == dataset.TextTarget && f.settings.Loss == linear.Binomial && !s.Classes {
		s.Classes = true // such as yes and no
		return f.design(s)
	}
	return design, err
}

// usePriors drops the rows that lack a prior's cell, and puts the prior in the settings.
func (f *fitting) usePriors(c *console, design *formula.Design) (err error) {
	if f.DropMissing {
		before := slices.Clone(design.Rows)
		if err := f.Priors.columns().DropMissing(f.table, &design.Design); err != nil {
			return err
		}
		for _, column := range []*[]float64{&design.Offsets, &design.Trials} {
			for i := 0; *column != nil && i < len(design.Rows); i++ {
				was, _ := slices.BinarySearch(before, design.Rows[i])
				(*column)[i] = (*column)[was]
			}
			*column = (*column)[:min(len(*column), len(design.Rows))]
		}
	}
	f.samples = priors.Samples{Count: len(design.Rows), Rows: design.Rows, Dropped: design.Dropped}
	if f.Priors.given() {
		f.settings.Prior, err = f.Priors.weigher(c, f.table, &f.samples, f.settings.Regularizer)
		f.settings.Regularizer = nil // the prior holds it
	}
	return err
}

// explain names the file in a fit's error, and its rows in a prior's.
func (f *fitting) explain(err error) error {
	return fmt.Errorf("%s: %w", sourceName(f.File), f.samples.Explain(err))
}

func (f *fitting) fitLinear(ctx context.Context, c *console) (*fitReport, error) {
	design, err := f.design(f.selection())
	if err == nil {
		err = f.usePriors(c, design)
	}
	if err != nil {
		return nil, fitHints.add(err)
	}
	if classes := len(design.Classes); classes > 10 && 2*classes > len(design.Y) {
		return nil, fmt.Errorf("%s: column %q has %d values in %d rows, too many to be classes; for amounts, use --loss squared, and for counts poisson or binomial",
			f.table.Source(), design.Target, classes, len(design.Y))
	}
	result, err := linear.FitFormula(ctx, design, f.settings)
	if err != nil {
		return nil, f.explain(err)
	}
	report := &fitReport{Result: result, design: design, terms: result.Terms(), intercept: !design.NoIntercept && !f.NoIntercept}
	for _, term := range report.terms {
		report.names = append(report.names, term.Names...)
	}
	if !result.Loss.Classifies() {
		s := f.settings
		s.Prior, s.SampleWeights, s.Offsets, s.Trials, s.NoIntercept = nil, design.Weights, design.Offsets, design.Trials, !report.intercept
		if plain, err := linear.FitPlain(ctx, design.X, design.Y, s); err == nil { // which a wild cell may overflow
			report.plain = &plain
		}
	}
	return report, ctx.Err()
}

// startingCurve reads --curve and --start.
func (f *fitting) startingCurve() (start curve.Curve, err error) {
	if f.Formula+f.Offset+f.Trials != "" || len(f.Columns)+len(f.Category) > 0 || f.settings.Loss != linear.Squared || f.settings.Ridge+f.Lasso != 0 || f.NoIntercept {
		return start, errors.New("--curve is the whole model; it goes with no --formula, --columns, --category, --offset, --trials, --loss, --ridge, --lasso or --no-intercept")
	}
	start.Expression = f.Curve
	if target, right, ok := strings.Cut(f.Curve, "~"); ok { // as nls has it
		if f.Target != "" {
			return start, errors.New("the curve names the target before its ~; do not give --target beside it")
		}
		f.Target, start.Expression = strings.Trim(target, " `"), strings.TrimSpace(right)
	}
	for _, pair := range f.Start {
		name, text, _ := strings.Cut(pair, "=")
		value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil {
			return start, fmt.Errorf("--start has %q; write name=value, as in top=10,rate=0.2", pair)
		}
		start.Parameters = append(start.Parameters, curve.Parameter{Name: strings.TrimSpace(name), Value: value})
	}
	return start, nil
}

func (f *fitting) fitCurve(ctx context.Context, c *console) (*fitReport, error) {
	start, err := f.startingCurve()
	if err != nil {
		return nil, err
	}
	if f.Columns, err = start.Columns(); err != nil {
		return nil, fmt.Errorf("%w (see --start)", err)
	}
	design, err := f.design(f.selection())
	if column, ok := errors.AsType[*dataset.ColumnError](err); ok && slices.Contains(f.Columns, column.Name) {
		return nil, fmt.Errorf("%w; if it is a parameter, give it a value in --start", err)
	}
	if err == nil {
		err = f.usePriors(c, design)
	}
	if err != nil {
		return nil, fitHints.add(err)
	}
	s := f.settings
	settings := robust.Settings{MinShare: s.MinShare, Seed: s.Seed, Progress: s.Progress, Weigher: s.Prior, Pace: s.Pace}
	if s.Regularizer != nil {
		settings.Weigher = mm.Plain(s.Regularizer)
	}
	fitted, fit, err := curve.FitTable(ctx, start, &design.Design, settings)
	if err != nil {
		return nil, f.explain(err)
	}
	report := &fitReport{Result: asPlane(fit, design), design: design, curve: fitted, plain: &linear.Plane{Coefficients: fit.Plain}}
	for _, parameter := range fitted.Parameters {
		report.names = append(report.names, parameter.Name)
	}
	return report, nil
}

// asPlane presents a curve's parameters as the coefficients of a plane without an intercept.
func asPlane(fit *curve.Result, design *formula.Design) *linear.Result {
	result := &linear.Result{
		Predictor: linear.Predictor{Loss: linear.Squared, Plane: linear.Plane{Coefficients: fit.Parameters}, Target: design.Target},
		Weights:   fit.Weights, Outliers: fit.Outliers, Fitted: fit.Fitted, Residuals: fit.Residuals,
		Scale: fit.Scale, Cutoff: fit.Cutoff, Status: fit.Status, Path: slices.Clone(fit.Path),
	}
	if fit.Scale == 0 {
		result.ExactShare = mm.Progress{Weights: fit.Weights, SampleWeights: design.Weights}.Admitted()
	}
	for i, point := range result.Path {
		result.Path[i].Parameters = append([]float64{0}, point.Parameters...)
	}
	if c := fit.Covariance; c != nil {
		result.Covariance = &inference.Covariance{Errors: append([]float64{0}, c.Errors...), Correlations: [][]float64{{}}, Freedom: c.Freedom}
		for _, row := range c.Correlations {
			result.Covariance.Correlations = append(result.Covariance.Correlations, append([]float64{0}, row...))
		}
	}
	return result
}

// fit fits the model that the flags ask for, and names its rows.
func (f *fitting) fit(ctx context.Context, c *console) (report *fitReport, err error) {
	var ids []string
	if f.ID != "" {
		if ids, err = f.table.Labels(f.ID); err != nil {
			return nil, err
		}
	}
	switch {
	case f.Curve != "":
		report, err = f.fitCurve(ctx, c)
	case len(f.Start) > 0:
		err = errors.New("--start needs a --curve")
	default:
		report, err = f.fitLinear(ctx, c)
	}
	if err != nil {
		return nil, err
	}
	report.ids, report.level = ids, cmp.Or(f.Level, 0.95)
	report.tests = report.testTerms()
	return report, ctx.Err()
}
