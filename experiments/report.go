package experiments

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"gonum.org/v1/plot"

	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/plots"
)

// A Report is what an experiment found.
type Report struct {
	Name string `json:"name"`
	// Findings are the results in a few sentences.
	Findings []string `json:"findings"`
	// Metrics are the headline numbers, by name.
	Metrics map[string]float64 `json:"metrics"`
	Tables  []Table            `json:"tables"`
	Figures []Figure           `json:"-"`
}

// A Table is a result in rows and columns.
type Table struct {
	// Name is the file's name, without its extension.
	Name   string     `json:"name"`
	Header []string   `json:"header"`
	Rows   [][]string `json:"rows"`
	// Raw marks a long table that is saved but not printed.
	Raw bool `json:"-"`
}

// A Figure is a plot with its file's name, without the extension.
type Figure struct {
	Name string
	Plot *plot.Plot
}

// figure returns a function that adds what a plots function returned.
func (r *Report) figure(name string) func(*plot.Plot, error) error {
	return func(p *plot.Plot, err error) error {
		r.Figures = append(r.Figures, Figure{name, p})
		return err
	}
}

// panels gathers what plots functions returned, with the first of their errors.
type panels struct {
	plots []*plot.Plot
	err   error
}

func (p *panels) add(panel *plot.Plot, err error) {
	p.plots, p.err = append(p.plots, panel), cmp.Or(p.err, err)
}

// addPanels adds the panels as one figure, unless there are none.
func (r *Report) addPanels(name string, columns int, p panels) error {
	switch {
	case p.err != nil || len(p.plots) == 0:
		return p.err
	case len(p.plots) == 1:
		return r.figure(name)(p.plots[0], nil)
	}
	return r.figure(name)(plots.Panels(columns, p.plots...))
}

// Print writes the tables and findings as text.
func (r *Report) Print(w io.Writer) error {
	text := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, table := range r.Tables {
		if table.Raw {
			continue
		}
		fmt.Fprintln(text, strings.Join(table.Header, "\t"))
		for _, row := range table.Rows {
			fmt.Fprintln(text, strings.Join(row, "\t"))
		}
		fmt.Fprintln(text)
	}
	for _, finding := range r.Findings {
		fmt.Fprintln(text, finding)
	}
	return text.Flush()
}

// Save writes each table as CSV and each figure as PNG into dir, and returns
// the files' paths.
func (r *Report) Save(dir string) ([]string, error) { return r.SaveAs(dir, plots.Page{}, "png") }

// SaveAs is Save with the figures on a page, as "png", "svg" or "pdf".
func (r *Report) SaveAs(dir string, page plots.Page, format string) ([]string, error) {
	var paths []string
	for _, table := range r.Tables {
		path := filepath.Join(dir, table.Name+".csv")
		if err := output.CSVFile(path, table.Header, len(table.Rows), func(i int) []string { return table.Rows[i] }); err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	for _, figure := range r.Figures {
		path := filepath.Join(dir, figure.Name+"."+format)
		if err := page.Save(figure.Plot, path); err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}
