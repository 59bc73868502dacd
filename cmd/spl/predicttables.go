package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/models/linear"
)

// A tablePrediction has a value for a regression, and a class for a classifier.
type tablePrediction struct {
	File  string   `json:"file"`
	Row   int      `json:"row"`
	Value *float64 `json:"value,omitempty"`
	Class string   `json:"class,omitempty"`
}

type tablePredictions struct {
	Target string            `json:"target"`
	Rows   []tablePrediction `json:"predictions"`
}

func (cmd *predictCommand) predictTables(c *console, modelPath string) error {
	if cmd.Data+cmd.Split != "" || !strings.EqualFold(cmd.Devices.Device, "cpu") {
		return fmt.Errorf("%s is a linear model, which takes tables as files; --data, --split and --device are for networks", modelPath)
	}
	model, err := linear.Load(modelPath)
	if err != nil {
		return err
	}
	result := tablePredictions{Target: model.Target}
	for _, path := range cmd.Files {
		table, err := cmd.Table.read(c, path)
		if err != nil {
			return err
		}
		values, err := model.PredictTable(table)
		if err != nil {
			return cellHints{}.add(err)
		}
		for _, note := range table.Notes() {
			c.warn("%s", note)
		}
		for i, value := range values {
			row := tablePrediction{File: path, Row: i + 1, Value: &values[i]}
			if model.Classes != nil {
				row.Value, row.Class = nil, model.Classes[int(value)]
			}
			result.Rows = append(result.Rows, row)
		}
	}
	return deliver(c, cmd.Out, result, result.writeCSV)
}

func (p tablePredictions) writeCSV(w io.Writer) error {
	return output.CSV(w, []string{"file", "row", "prediction"}, len(p.Rows), func(i int) []string {
		row := p.Rows[i]
		prediction := output.Text(row.Class)
		if row.Value != nil {
			prediction = output.Number(*row.Value)
		}
		return []string{output.Text(sourceName(row.File)), strconv.Itoa(row.Row), prediction}
	})
}
