package main

import (
	"context"
	"math"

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

// drawFit draws a model of one column over its data, beside the plain fit.
func (r *fitReport) drawFit(context.Context) (*plot.Plot, error) {
	features, x := r.design.Features, r.design.X
	if r.Formula != nil {
		features, x = r.Formula.Features, r.design.Raw
	}
	if r.Residuals == nil || len(dataset.ColumnNames(features)) != 1 || r.Formula != nil && features[0].Levels != nil {
		return nil, nil
	}
	data := plots.Scatter{X: mat.Col(nil, 0, x), Y: r.design.Y, Flagged: r.flagged(), Labels: plots.Labels{X: dataset.ColumnNames(features)[0], Y: r.Target}}
	if r.curve == nil && r.Formula == nil && !r.Loss.Counts() {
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
	grid := floats.Span(make([]float64, 300), floats.Min(data.X), floats.Max(data.X))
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
	case r.Formula != nil:
		var err error
		if rows.X, rows.Offsets, err = r.Formula.Apply(rows.X, make([]int, len(grid))); err != nil {
			return nil
		}
	}
	values, _ = (&linear.Predictor{Loss: r.Loss, Plane: *plane}).PredictRows(rows)
	return values
}

func (r *fitReport) drawPath(context.Context) (*plot.Plot, error) {
	if len(r.names) == 0 {
		return nil, nil
	}
	return plots.Coefficients(r.Path, r.estimateNames(""))
}
