package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/models/curve"
	"github.com/go-spl/spl/models/inference"
	"github.com/go-spl/spl/models/linear"
)

// predictTableFlags are those for the model of a fit.
type predictTableFlags struct {
	Interval    string  `placeholder:"KIND" help:"Add the columns low and high: confidence, for the mean, or prediction, for a new row."`
	Level       float64 `placeholder:"P" help:"The interval's level (default 0.95)."`
	SkipMissing bool    `aliases:"drop-missing" help:"Leave the prediction empty for a row with a missing cell."`
	ID          string  `placeholder:"COL" help:"A column of names to copy beside the predictions."`
}

// A tablePrediction has a value for a regression, a class for a classifier, and
// neither for a row that was skipped.
type tablePrediction struct {
	File          string             `json:"file"`
	Row           int                `json:"row"`
	ID            string             `json:"id,omitempty"`
	Value         *float64           `json:"value,omitempty"`
	Class         string             `json:"class,omitempty"`
	Interval      *[2]float64        `json:"interval,omitempty"`
	Probabilities map[string]float64 `json:"probabilities,omitempty"`
}

type tablePredictions struct {
	Target string            `json:"target"`
	Rows   []tablePrediction `json:"predictions"`

	flags   predictTableFlags
	classes []string // those that have a column of probabilities
}

// A tableModel is a saved linear model or a saved curve.
type tableModel struct {
	*linear.Predictor
	curve *curve.Curve
}

func loadTableModel(path string) (tableModel, error) {
	model, err := linear.Load(path)
	if err == nil {
		return tableModel{Predictor: model}, nil
	}
	fitted, curveErr := curve.Load(path)
	switch {
	case curveErr == nil:
		return tableModel{&linear.Predictor{Loss: linear.Squared, Target: fitted.Target}, fitted}, nil
	case errors.Is(curveErr, curve.ErrNotCurve):
		return tableModel{}, err
	}
	return tableModel{}, curveErr
}

// evaluate returns the rows of a table with their values and, at a level over 0, their intervals.
func (m tableModel) evaluate(table *dataset.Table, skipMissing bool, level float64) (rows linear.Rows, values []float64, intervals []inference.Prediction, err error) {
	if m.curve == nil {
		if rows, err = m.Encode(table, skipMissing); err == nil {
			values, err = m.PredictRows(rows)
		}
		if err == nil && level > 0 {
			intervals, err = m.Intervals(rows, level)
		}
		return rows, values, intervals, err
	}
	if rows.X, rows.Numbers, err = m.curve.Encode(table, skipMissing); err == nil {
		values, err = m.curve.Predict(rows.X)
	}
	if undefined, ok := errors.AsType[*curve.UndefinedError](err); ok {
		err = fmt.Errorf("%s: row %d: the curve is %v there", table.Source(), rows.Numbers[undefined.Index], undefined.Value)
	}
	if err == nil && level > 0 {
		intervals, err = m.curve.Intervals(rows.X, level)
	}
	return rows, values, intervals, err
}

func (f *predictTableFlags) check(model tableModel, probabilities bool) error {
	switch f.Interval = strings.ToLower(f.Interval); {
	case f.Interval != "" && f.Interval != "confidence" && f.Interval != "prediction":
		return fmt.Errorf("--interval is %q; choose confidence or prediction", f.Interval)
	case f.Interval == "" && f.Level != 0:
		return errors.New("--level needs an --interval")
	case f.Interval == "prediction" && (model.Loss.Counts() || model.Loss.Classifies()):
		return fmt.Errorf("the %s loss has confidence intervals only", model.Loss)
	case probabilities && model.Loss != linear.Logistic:
		return fmt.Errorf("--probabilities needs the logistic loss, and this model's is %s", model.Loss)
	case f.Interval != "":
		f.Level = cmp.Or(f.Level, 0.95)
	}
	return checkLevel(f.Level)
}

func (cmd *predictCommand) predictTables(c *console, modelPath string) error {
	if cmd.Data+cmd.Split != "" || !strings.EqualFold(cmd.Devices.Device, "cpu") {
		return fmt.Errorf("%s is a linear model, which takes tables as files; --data, --split and --device are for networks", modelPath)
	}
	model, err := loadTableModel(modelPath)
	if err != nil {
		return err
	}
	if err := cmd.Fits.check(model, cmd.Probabilities); err != nil {
		return err
	}
	result := tablePredictions{Target: model.Target, flags: cmd.Fits}
	if cmd.Probabilities {
		result.classes = model.Classes
	}
	for _, path := range cmd.Files {
		table, err := cmd.Table.read(c, path, verbatimID(cmd.Fits.ID)...)
		if err != nil {
			return err
		}
		skipped, err := result.add(model, table, path)
		if err != nil {
			return cellHints{dataset.Missing: "--skip-missing"}.add(err)
		}
		for _, note := range table.Notes() {
			c.warn("%s", note)
		}
		if skipped > 0 {
			c.warn("%s: left %s with a missing cell empty", table.Source(), countedRows(skipped))
		}
	}
	return deliver(c, cmd.Out, result, result.writeCSV)
}

// add appends a prediction for each row of a table, and counts those left empty.
func (p *tablePredictions) add(model tableModel, table *dataset.Table, path string) (skipped int, err error) {
	rows, values, intervals, err := model.evaluate(table, p.flags.SkipMissing, p.flags.Level)
	ids := make([]string, table.Len())
	if err == nil && p.flags.ID != "" {
		ids, err = table.Labels(p.flags.ID)
	}
	var chances *mat.Dense
	if err == nil && p.classes != nil && rows.Len > 0 {
		chances, err = model.RowProbabilities(rows)
	}
	if err != nil {
		return 0, err
	}
	first := len(p.Rows)
	for i, id := range ids {
		p.Rows = append(p.Rows, tablePrediction{File: path, Row: i + 1, ID: id})
	}
	for i, number := range rows.Numbers {
		row := &p.Rows[first+number-1]
		if row.Value = &values[i]; model.Loss.Classifies() && model.Classes != nil {
			row.Value, row.Class = nil, model.Classes[int(values[i])]
		}
		switch p.flags.Interval {
		case "confidence":
			row.Interval = &intervals[i].Confidence
		case "prediction":
			row.Interval = intervals[i].Prediction
		}
		if chances != nil {
			row.Probabilities = map[string]float64{}
			for k, class := range p.classes {
				row.Probabilities[class] = chances.At(i, k)
			}
		}
	}
	return table.Len() - len(rows.Numbers), nil
}

func (p tablePredictions) writeCSV(w io.Writer) error {
	header := []string{"file", "row", "prediction"}
	if p.flags.Interval != "" {
		header = append(header, "low", "high")
	}
	for _, class := range p.classes {
		header = append(header, "probability_"+class)
	}
	if p.flags.ID != "" {
		header = append(header, "id")
	}
	return output.CSV(w, header, len(p.Rows), func(i int) []string {
		row := p.Rows[i]
		cells := []string{output.Text(sourceName(row.File)), strconv.Itoa(row.Row), output.Text(row.Class)}
		if row.Value != nil {
			cells[2] = output.Number(*row.Value)
		}
		if row.Interval != nil {
			cells = append(cells, output.Number(row.Interval[0]), output.Number(row.Interval[1]))
		}
		for _, class := range p.classes[:len(row.Probabilities)] {
			cells = append(cells, output.Number(row.Probabilities[class]))
		}
		if cells = append(cells, make([]string, len(header)-len(cells))...); p.flags.ID != "" {
			cells[len(cells)-1] = output.Text(row.ID)
		}
		return cells
	})
}
