package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"

	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/models/linear"
	"github.com/go-spl/spl/plots"
)

// modelFile is the saved model in the folder of a fit.
const modelFile = "model.json"

// folder lists every file that a fit may write.
func (cmd *fitCommand) folder() output.Folder {
	return output.Folder{Dir: cmd.Out, Inputs: []string{cmd.File, cmd.Priors.Shared.Order, cmd.Priors.Shared.Graph}, Files: []output.Named{
		{Name: modelFile, Start: "{\n  \"format\": \"spl-linear\""}, {Name: "weights.csv", Start: "row,weight,outlier,"},
		{Name: "residuals.png", Optional: linear.Loss(cmd.Loss).Classifies()}, {Name: "fit.png", Optional: true}, {Name: "path.png"},
	}}
}

// checkFolder also spares a training run that has yet to write its weights.csv.
func (cmd *fitCommand) checkFolder() error {
	if _, err := os.Stat(filepath.Join(cmd.Out, "settings.json")); err == nil && cmd.Out != "" {
		return fmt.Errorf("%s holds a training run, whose weights.csv would be lost; choose another folder", cmd.Out)
	}
	return cmd.folder().Check()
}

// save writes the model, the rows' weights and the plots into dir.
func (r *fitReport) save(dir string) error {
	flagged := make([]bool, len(r.Weights))
	for _, i := range r.Outliers {
		flagged[i] = true
	}
	figure := func(draw func([]bool) (*plot.Plot, error)) func(string) error {
		return func(path string) error {
			p, err := draw(flagged)
			if err != nil {
				return fmt.Errorf("drawing %s: %w", path, err)
			}
			return plots.Save(p, path)
		}
	}
	files := []struct {
		name    string
		applies bool
		write   func(path string) error
	}{
		{modelFile, true, r.Save},
		{"weights.csv", true, func(path string) error { return r.saveWeights(path, flagged) }},
		{"residuals.png", r.Residuals != nil, figure(r.drawResiduals)},
		{"fit.png", r.Residuals != nil && len(r.names) == 1, figure(r.drawLine)},
		{"path.png", len(r.names) > 0, figure(r.drawPath)},
	}
	for _, file := range files {
		if !file.applies {
			continue
		}
		if err := file.write(filepath.Join(dir, file.name)); err != nil {
			return err
		}
	}
	return nil
}

// saveWeights writes a line for each row of the table, so that the two can be
// put side by side. A dropped row has only its number and the weight 0.
func (r *fitReport) saveWeights(path string, flagged []bool) error {
	header := []string{"row", "weight", "outlier", "fitted", "residual"}
	if r.Residuals == nil {
		header = []string{"row", "weight", "outlier", "label"}
	}
	return output.CSVFile(path, header, len(r.design.Rows)+len(r.design.Dropped), func(line int) []string {
		cells := []string{strconv.Itoa(line + 1), "0", "", "", ""}[:len(header)]
		i, kept := slices.BinarySearch(r.design.Rows, line+1)
		if !kept {
			return cells
		}
		cells[1], cells[2] = output.Number(r.Weights[i]), strconv.FormatBool(flagged[i])
		if r.Residuals == nil {
			cells[3] = output.Text(r.Classes[int(r.design.Y[i])])
		} else {
			cells[3], cells[4] = output.Number(r.Fitted[i]), output.Number(r.Residuals[i])
		}
		return cells
	})
}

func (r *fitReport) drawResiduals(flagged []bool) (*plot.Plot, error) {
	return plots.Residuals(plots.ResidualData{
		Fitted: r.Fitted, Residuals: r.Residuals, Cutoff: r.Cutoff, Flagged: flagged, Rows: r.design.Rows,
		Labels: plots.Labels{X: "fitted " + r.Target},
	})
}

func (r *fitReport) drawLine(flagged []bool) (*plot.Plot, error) {
	data := plots.Scatter{X: mat.Col(nil, 0, r.design.X), Y: r.design.Y, Flagged: flagged, Labels: plots.Labels{X: r.names[0], Y: r.Target}}
	return plots.Fits(data, []plots.Line{{Name: "self-paced", Intercept: r.Intercept, Slope: r.Coefficients[0]}})
}

func (r *fitReport) drawPath([]bool) (*plot.Plot, error) {
	if r.PerClass == nil {
		return plots.Coefficients(r.Path, append([]string{""}, r.names...))
	}
	var names []string
	for _, class := range r.Classes {
		names = append(names, "")
		for _, name := range r.names {
			names = append(names, class+": "+name)
		}
	}
	return plots.Coefficients(r.Path, names)
}
