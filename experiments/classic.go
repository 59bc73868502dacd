package experiments

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"

	"github.com/go-spl/spl/dataset"
	csv "github.com/go-spl/spl/dataset/table"
	"github.com/go-spl/spl/internal/classic"
	"github.com/go-spl/spl/models/linear"
	"github.com/go-spl/spl/plots"
)

// classicTables fits the textbook tables with no settings, and sets the flagged
// rows beside the known outliers.
func classicTables(ctx context.Context, settings Settings) (*Report, error) {
	report := &Report{Metrics: map[string]float64{}}
	summary := Table{Name: "classic-tables", Header: []string{"table", "rows", "known outliers", "flagged", "first slope", "by least squares"}}
	var errs []error
	for _, table := range classic.Tables() {
		cells, err := csv.Read(bytes.NewReader(table.CSV), table.Name, csv.Options{})
		if err != nil {
			return nil, err
		}
		design, err := cells.Design(dataset.Selection{})
		if err != nil {
			return nil, err
		}
		fit, err := linear.FitTable(ctx, design, linear.Settings{Seed: settings.Seed})
		if err != nil {
			return nil, err
		}
		plain, err := leastSquares(ctx, design.X, design.Y, nil)
		if err != nil {
			return nil, err
		}
		var rows []int
		flagged, found := make([]bool, len(design.Y)), 0.0
		for _, i := range fit.Outliers {
			flagged[i], rows = true, append(rows, i+1)
			if slices.Contains(table.Outliers, i+1) {
				found++
			}
		}
		report.Metrics[table.Name+"_recall"] = found / float64(len(table.Outliers))
		summary.Rows = append(summary.Rows, []string{
			table.Name, fmt.Sprint(len(design.Y)), rowList(table.Outliers), rowList(rows),
			fmt.Sprintf("%.3f", fit.Coefficients[0]), fmt.Sprintf("%.3f", plain.Coefficients[0]),
		})
		report.Findings = append(report.Findings, fmt.Sprintf("%s: %s. %s.", table.Name, table.Title, table.Credit))
		errs = append(errs, report.figure(table.Name)(drawClassic(table.Title, design, fit, plain, flagged)))
	}
	report.Tables = []Table{summary}
	return report, errors.Join(errs...)
}

// drawClassic shows the two lines if there is one predictor, and else the residuals.
func drawClassic(title string, design *dataset.Design, fit *linear.Result, plain linear.Plane, flagged []bool) (*plot.Plot, error) {
	if len(design.Features) > 1 {
		return plots.Residuals(plots.ResidualData{Fitted: fit.Fitted, Residuals: fit.Residuals, Cutoff: fit.Cutoff, Labels: plots.Labels{Title: title}})
	}
	labels := plots.Labels{Title: title, X: design.Features[0].Name, Y: design.Target}
	return plots.Fits(plots.Scatter{X: mat.Col(nil, 0, design.X), Y: design.Y, Flagged: flagged, Labels: labels}, []plots.Line{
		{Name: "self-paced", Intercept: fit.Intercept, Slope: fit.Coefficients[0]},
		{Name: "least squares", Intercept: plain.Intercept, Slope: plain.Coefficients[0]},
	})
}

func rowList(rows []int) string {
	if len(rows) == 0 {
		return "none"
	}
	return strings.Trim(fmt.Sprint(rows), "[]")
}
