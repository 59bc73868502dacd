package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/dataset/matrix"
	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/models/spmf"
)

// maxCompleted limits the cells of a completed matrix, unless a quarter are observed.
const maxCompleted = 1e7

func (cmd *factorizeCommand) folder() output.Folder {
	return output.Folder{Dir: cmd.Out, Inputs: []string{cmd.File}, Files: []output.Named{
		{Name: "row-factors.csv"}, {Name: "column-factors.csv", Start: "column,factor1"}, {Name: "outliers.csv", Start: "row,column,value,fitted,weight\n"},
		{Name: "fitted.csv"}, {Name: "completed.csv"},
	}}
}

// A factorization is a fit with the names of its rows and columns.
type factorization struct {
	data    *matrix.Matrix
	fit     *spmf.Result
	summary *factorizeJSON
}

func newFactorization(data *matrix.Matrix, fit *spmf.Result) factorization {
	rowsOf := func(m *mat.Dense) (rows [][]float64) {
		for i := range m.RawMatrix().Rows {
			rows = append(rows, m.RawRowView(i))
		}
		return rows
	}
	s := &factorizeJSON{
		Rows: len(data.RowNames), Columns: len(data.ColumnNames), Entries: len(data.Entries), Rank: fit.U.RawMatrix().Cols, Scale: fit.Scale, Status: fit.Status,
		RowNames: data.RowNames, ColumnNames: data.ColumnNames, RowFactors: rowsOf(fit.U), ColumnFactors: rowsOf(fit.W),
		EmptyRows: namesAt(data.RowNames, fit.EmptyRows), EmptyColumns: namesAt(data.ColumnNames, fit.EmptyColumns),
		Outliers: []oddCell{}, Files: []string{},
	}
	for _, i := range fit.Outliers {
		e := data.Entries[i]
		s.Outliers = append(s.Outliers, oddCell{data.RowNames[e.Row], data.ColumnNames[e.Column], e.Value, fit.At(e.Row, e.Column), fit.Weights[i]})
	}
	slices.SortStableFunc(s.Outliers, func(a, b oddCell) int { return cmp.Compare(b.distance(), a.distance()) })
	return factorization{data, fit, s}
}

func namesAt(names []string, indices []int) []string {
	picked := make([]string, len(indices))
	for k, i := range indices {
		picked[k] = names[i]
	}
	return picked
}

// warn names the rows and columns whose factors cannot be trusted.
func (f factorization) warn(c *console) {
	if s := f.summary; s.Scale == 0 && len(s.Outliers) > 0 {
		c.warn("the fit is exact on %.4g%% of the entries, so every other entry is an outlier; if those are only tied values, such as zeros, "+
			"leave them empty or give --regularizer none", 100*(1-float64(len(s.Outliers))/float64(s.Entries)))
	}
	for _, side := range []struct {
		kind  string
		names []string
		line  func(matrix.Entry) int
	}{
		{"rows", f.data.RowNames, func(e matrix.Entry) int { return e.Row }},
		{"columns", f.data.ColumnNames, func(e matrix.Entry) int { return e.Column }},
	} {
		all, odd := make([]int, len(side.names)), make([]int, len(side.names))
		for _, e := range f.data.Entries {
			all[side.line(e)]++
		}
		for _, i := range f.fit.Outliers {
			odd[side.line(f.data.Entries[i])]++
		}
		warnOf := func(doubt string, applies func(i int) bool) {
			const shown = 5
			var names []string
			for i, name := range side.names {
				if applies(i) {
					names = append(names, strconv.Quote(name))
				}
			}
			if len(names) > shown {
				names = append(names[:shown], fmt.Sprintf("and %d more", len(names)-shown))
			}
			if len(names) > 0 {
				c.warn("these %s %s: %s", side.kind, doubt, strings.Join(names, ", "))
			}
		}
		warnOf("have no value, and are left empty", func(i int) bool { return all[i] == 0 })
		warnOf("have no more values than the rank, so any would fit", func(i int) bool { return all[i] > 0 && all[i] <= f.summary.Rank })
		warnOf("are half or more outliers, as other units or too low a rank would cause", func(i int) bool { return odd[i] > 0 && 2*odd[i] >= all[i] })
	}
}

// save writes the files into dir.
func (f factorization) save(c *console, dir string) error {
	s := f.summary
	err := cmp.Or(
		saveFactors(filepath.Join(dir, "row-factors.csv"), f.data.Corner, s.RowNames, s.RowFactors, f.fit.EmptyRows),
		saveFactors(filepath.Join(dir, "column-factors.csv"), "column", s.ColumnNames, s.ColumnFactors, f.fit.EmptyColumns),
		f.saveOutliers(filepath.Join(dir, "outliers.csv")))
	if cells := float64(s.Rows) * float64(s.Columns); cells > max(maxCompleted, 4*float64(s.Entries)) {
		c.warn("the whole matrix has %.2g cells, too many to write; a cell is the dot product of its row's and its column's factors", cells)
		return err
	}
	return cmp.Or(err, f.saveMatrix(filepath.Join(dir, "fitted.csv"), nil), f.saveMatrix(filepath.Join(dir, "completed.csv"), f.inliers()))
}

func saveFactors(path, kind string, names []string, factors [][]float64, empty []int) error {
	header := []string{kind}
	for k := range factors[0] {
		header = append(header, fmt.Sprint("factor", k+1))
	}
	return output.CSVFile(path, header, len(names), func(i int) []string {
		cells := make([]string, len(header))
		cells[0] = output.Text(names[i])
		if _, isEmpty := slices.BinarySearch(empty, i); !isEmpty {
			for k, x := range factors[i] {
				cells[k+1] = output.Number(x)
			}
		}
		return cells
	})
}

func (f factorization) saveOutliers(path string) error {
	return output.CSVFile(path, []string{"row", "column", "value", "fitted", "weight"}, len(f.summary.Outliers), func(i int) []string {
		odd := f.summary.Outliers[i]
		return []string{output.Text(odd.Row), output.Text(odd.Column), output.Number(odd.Value), output.Number(odd.Fitted), output.Number(odd.Weight)}
	})
}

// inliers lists each row's entries but for the outliers.
func (f factorization) inliers() map[int][]matrix.Entry {
	rows := map[int][]matrix.Entry{}
	for i, e := range f.data.Entries {
		if _, odd := slices.BinarySearch(f.fit.Outliers, i); !odd {
			rows[e.Row] = append(rows[e.Row], e)
		}
	}
	return rows
}

// saveMatrix writes the product of the factors, but for the kept entries of each row.
func (f factorization) saveMatrix(path string, kept map[int][]matrix.Entry) error {
	return output.CSVFile(path, append([]string{f.data.Corner}, f.data.ColumnNames...), f.summary.Rows, func(i int) []string {
		cells := make([]string, 1+f.summary.Columns)
		cells[0] = output.Text(f.data.RowNames[i])
		if _, isEmpty := slices.BinarySearch(f.fit.EmptyRows, i); isEmpty {
			return cells
		}
		for j := range f.summary.Columns {
			cells[1+j] = output.Number(f.fit.At(i, j))
		}
		for _, j := range f.fit.EmptyColumns {
			cells[1+j] = ""
		}
		for _, e := range kept[i] {
			cells[1+e.Column] = output.Number(e.Value)
		}
		return cells
	})
}
