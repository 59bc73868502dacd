package main

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/models/linear"
	"github.com/go-spl/spl/plots"
)

// fitFigures are those that a fit may have. A figure that does not apply is nil.
var fitFigures = []struct {
	name string
	draw func(*fitReport, context.Context) (*plot.Plot, error)
}{
	{"residuals", (*fitReport).drawResiduals}, {"leverage", (*fitReport).drawLeverage}, {"qq", (*fitReport).drawQQ},
	{"fit", (*fitReport).drawFit}, {"path", (*fitReport).drawPath},
}

func (r *fitReport) residualData() plots.ResidualData {
	data := plots.ResidualData{Fitted: r.Fitted, Residuals: r.Residuals, Cutoff: r.Cutoff, Flagged: r.flagged(), Rows: r.design.Rows}
	if r.ids != nil {
		data.Names = r.rowNames()
	}
	if r.Loss.Counts() {
		data.Labels.Y = "deviance residual"
	}
	return data
}

func (r *fitReport) drawResiduals(context.Context) (*plot.Plot, error) {
	if r.Residuals == nil {
		return nil, nil
	}
	data := r.residualData()
	data.Labels.X = "fitted " + r.Target
	return plots.Residuals(data)
}

func (r *fitReport) drawLeverage(ctx context.Context) (*plot.Plot, error) {
	if r.Residuals == nil {
		return nil, nil
	}
	distances, cutoff, err := linear.RobustDistances(ctx, r.design.X)
	if distances == nil || err != nil {
		return nil, err
	}
	return plots.Leverage(r.residualData(), distances, cutoff)
}

func (r *fitReport) drawQQ(context.Context) (*plot.Plot, error) {
	if r.Residuals == nil || r.ExactShare > 0 {
		return nil, nil
	}
	return plots.QQ(r.residualData(), r.Scale)
}

// byTerm reports whether the model is a function of one term's column, such as log(x).
func (r *fitReport) byTerm() bool {
	return r.curve == nil && len(r.names) == 1 && r.design.Offsets == nil
}

// drawFit draws a model of one term, or else of one column, over its data, beside the plain fit.
func (r *fitReport) drawFit(context.Context) (*plot.Plot, error) {
	names, x := r.names, r.design.X
	switch {
	case r.curve != nil:
		names = dataset.ColumnNames(r.design.Features)
	case r.Formula != nil && !r.byTerm():
		names, x = dataset.ColumnNames(r.Formula.Features), r.design.Raw
	}
	if r.Residuals == nil || len(names) != 1 || x == nil {
		return nil, nil
	}
	data := plots.Scatter{X: mat.Col(nil, 0, x), Y: r.design.Y, Flagged: r.flagged(), Labels: plots.Labels{X: names[0], Y: r.Target}}
	if r.byTerm() && !r.Loss.Counts() {
		lines := []plots.Line{{Name: "self-paced", Intercept: r.Intercept, Slope: r.Coefficients[0]}}
		if r.plain != nil {
			lines = append(lines, plots.Line{Name: r.plainName(), Intercept: r.plain.Intercept, Slope: r.plain.Coefficients[0]})
		}
		return plots.Fits(data, lines)
	}
	if r.design.Trials != nil && floats.Max(data.Y) > 1 {
		data.Y, data.Labels.Y = make([]float64, len(data.X)), "proportion"
		for i, trials := range r.design.Trials {
			data.Y[i] = r.design.Y[i] / math.Max(trials, 1)
		}
	}
	grid := gridOver(data.X)
	var curves []plots.Series
	for k, plane := range []*linear.Plane{&r.Plane, r.plain} {
		if y := r.along(grid, plane); y != nil {
			curves = append(curves, plots.Series{Name: []string{"self-paced", r.plainName()}[k], X: grid, Y: y})
		}
	}
	if curves == nil {
		return nil, nil
	}
	return plots.FittedCurves(data, curves)
}

// gridOver returns places at which to draw a curve: evenly spaced, and as densely
// as the data, of which a skewed column has most within one even step.
func gridOver(x []float64) []float64 {
	const points = 300
	sorted := slices.Sorted(slices.Values(x))
	grid := floats.Span(make([]float64, points), sorted[0], sorted[len(x)-1])
	for k := range points {
		grid = append(grid, sorted[k*len(x)/points])
	}
	slices.Sort(grid)
	return slices.Compact(grid)
}

// along returns the model's values at those of its one column, under some
// coefficients. It returns nil if they are nil, or the model is not defined all along.
func (r *fitReport) along(grid []float64, plane *linear.Plane) (values []float64) {
	rows := linear.Rows{X: mat.NewDense(len(grid), 1, grid), Len: len(grid)}
	switch {
	case plane == nil:
		return nil
	case r.curve != nil:
		values, _ = r.curve.With(plane.Coefficients).Predict(rows.X)
		return values
	case r.Formula != nil && !r.byTerm():
		var err error
		if rows.X, rows.Offsets, err = r.Formula.Apply(rows.X, make([]int, len(grid))); err != nil {
			return nil
		}
	}
	values, _ = (&linear.Predictor{Loss: r.Loss, Plane: *plane}).PredictRows(rows)
	return values
}

func (r *fitReport) drawPath(context.Context) (*plot.Plot, error) {
	if len(r.names) == 0 || r.Loss.Counts() && len(r.Path) < 2 { // counts have one pace by default
		return nil, nil
	}
	return plots.Coefficients(r.Path, r.estimateNames(""))
}
