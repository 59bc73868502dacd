package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/models/linear"
)

// modelFile is the saved model in the folder of a fit.
const modelFile = "model.json"

// folder lists every file that a fit may write.
func (cmd *fitCommand) folder(format string) output.Folder {
	files := []output.Named{{Name: modelFile, Start: "{\n  \"format\": \"spl-"}, {Name: "weights.csv", Start: "row,weight,outlier,"}}
	for _, figure := range fitFigures {
		certain := figure.name == "path" && !linear.Loss(cmd.Loss).Counts() || figure.name == "residuals" && !linear.Loss(cmd.Loss).Classifies()
		files = append(files, output.Named{Name: figure.name + "." + format, Optional: !certain})
	}
	return output.Folder{Dir: cmd.Out, Inputs: []string{cmd.File, cmd.Priors.Shared.Order, cmd.Priors.Shared.Graph}, Files: files}
}

// checkFolder also spares a training run that has yet to write its weights.csv.
func (cmd *fitCommand) checkFolder(format string) error {
	if _, err := os.Stat(filepath.Join(cmd.Out, "settings.json")); err == nil && cmd.Out != "" {
		return fmt.Errorf("%s holds a training run, whose weights.csv would be lost; choose another folder", cmd.Out)
	}
	return cmd.folder(format).Check()
}

// save writes the model, the rows' weights and the figures into dir.
func (r *fitReport) save(ctx context.Context, dir string, style figureStyle) error {
	saveModel := r.Save
	if r.curve != nil {
		saveModel = r.curve.Save
	}
	if err := cmp.Or(saveModel(filepath.Join(dir, modelFile)), r.saveWeights(filepath.Join(dir, "weights.csv"))); err != nil {
		return err
	}
	for _, figure := range fitFigures {
		name := figure.name + "." + style.format
		p, err := figure.draw(r, ctx)
		if err = cmp.Or(ctx.Err(), err); err == nil && p != nil {
			err = style.page.Save(p, filepath.Join(dir, name))
		}
		if err != nil {
			return fmt.Errorf("drawing %s: %w", name, err)
		}
	}
	return nil
}

// saveWeights writes a line for each row of the table, so that the two can be
// put side by side. A dropped row has only its number and the weight 0.
func (r *fitReport) saveWeights(path string) error {
	flagged, header := r.flagged(), []string{"row", "weight", "outlier", "fitted", "residual"}
	if r.Residuals == nil {
		header = []string{"row", "weight", "outlier", "label"}
	}
	if r.ids != nil {
		header = append(header, "id")
	}
	return output.CSVFile(path, header, len(r.design.Rows)+len(r.design.Dropped), func(line int) []string {
		cells := []string{strconv.Itoa(line + 1), "0", "", "", "", ""}[:len(header)]
		if r.ids != nil {
			cells[len(cells)-1] = output.Text(r.ids[line])
		}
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
