package model

import (
	"path/filepath"
	"slices"
	"strconv"

	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/run/internal/data"
)

// A column is one of weights.csv.
type column struct {
	name string
	cell func(row int) string
}

func numbers(name string, values []float64) column {
	return column{name, func(i int) string { return output.Number(values[i]) }}
}

// singles is for values that were computed in float32.
func singles(name string, values []float64) column {
	return column{name, func(i int) string { return strconv.FormatFloat(values[i], 'g', -1, 32) }}
}

func counts(name string, values []int) column {
	return column{name, func(i int) string { return strconv.Itoa(values[i]) }}
}

// writeWeights puts the ids before the given columns, and after them any draws and difficulty.
func writeWeights(dir string, set *data.Split, result *Outcome, columns ...column) error {
	columns = slices.Insert(columns, 0, column{"id", func(i int) string { return output.Text(set.Examples[i].ID) }})
	if result.Draws != nil {
		columns = append(columns, counts("draws", result.Draws))
	}
	if result.Difficulty != nil {
		columns = append(columns, numbers("difficulty", result.Difficulty))
	}
	header, row := make([]string, len(columns)), make([]string, len(columns))
	for j, c := range columns {
		header[j] = c.name
	}
	return output.CSVFile(filepath.Join(dir, weightsFile), header, set.Len(), func(i int) []string {
		for j, c := range columns {
			row[j] = c.cell(i)
		}
		return row
	})
}
