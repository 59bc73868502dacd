// Package sampling runs samplers on a data set: it compares them, draws the
// comparison, and exports a schedule.
package sampling

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/plots"
	"github.com/go-spl/spl/sampler"
)

// A Comparison is what several samplers draw from one set.
type Comparison struct {
	Set *dataset.Set
	// Runs has a summary for each sampler, with a count for each of the set's classes.
	Runs []*sampler.Summary
}

// Compare previews each kind with otherwise the same settings.
func Compare(ctx context.Context, set *dataset.Set, examples *sampler.Examples, settings sampler.Settings, kinds ...sampler.Kind) (*Comparison, error) {
	c := &Comparison{Set: set}
	for _, settings.Kind = range kinds {
		run, err := sampler.Preview(ctx, examples, settings)
		if err != nil {
			return nil, err
		}
		run.Objects = append(run.Objects, make([]int, len(set.Classes)-len(run.Objects))...)
		c.Runs = append(c.Runs, run)
	}
	return c, nil
}

// Classes returns the classes that have objects in the set, the commonest first.
func (c *Comparison) Classes() (classes []int) {
	counts := c.Set.Counts()
	for class, count := range counts {
		if count > 0 {
			classes = append(classes, class)
		}
	}
	slices.SortStableFunc(classes, func(a, b int) int { return cmp.Compare(counts[b], counts[a]) })
	return classes
}

// Table returns a row for each class: its name, its objects in the set, and those
// that each sampler draws.
func (c *Comparison) Table() (header []string, rows [][]string) {
	header = []string{"class", "in the data"}
	for _, run := range c.Runs {
		header = append(header, string(run.Settings.Kind))
	}
	counts := c.Set.Counts()
	for _, class := range c.Classes() {
		row := []string{output.Text(c.Set.Classes[class].Name), strconv.Itoa(counts[class])}
		for _, run := range c.Runs {
			row = append(row, strconv.Itoa(run.Objects[class]))
		}
		rows = append(rows, row)
	}
	return header, rows
}

// ObjectsFigure draws the objects of each class that each sampler draws.
func (c *Comparison) ObjectsFigure() (*plot.Plot, error) {
	var names []string
	least, most := math.MaxInt, 0 // of the bars that are not 0
	series := make([]plots.BarSeries, len(c.Runs))
	for _, class := range c.Classes() {
		names = append(names, c.Set.Classes[class].Name)
		for i, run := range c.Runs {
			count := run.Objects[class]
			series[i] = plots.BarSeries{Name: string(run.Settings.Kind), Values: append(series[i].Values, float64(count))}
			if count > 0 {
				least, most = min(least, count), max(most, count)
			}
		}
	}
	settings := c.Runs[0].Settings
	title := fmt.Sprintf("Objects drawn in %d batches of %d", settings.Steps, settings.Batch)
	// The rare classes are the point of the figure, and must not vanish beside the common ones.
	lopsided := most/50 > least
	return plots.Bars(names, series, plots.BarSettings{Labels: plots.Labels{Title: title, Y: "objects"}, LogY: lopsided})
}

// DifficultyFigure draws each sampler's mean difficulty over time.
func (c *Comparison) DifficultyFigure() (*plot.Plot, error) {
	series := make([]plots.Series, len(c.Runs))
	for i, run := range c.Runs {
		series[i].Name = string(run.Settings.Kind)
		for _, stretch := range run.Stretches {
			series[i].X = append(series[i].X, float64(stretch.From+stretch.To-1)/2)
			series[i].Y = append(series[i].Y, stretch.MeanDifficulty)
		}
	}
	return plots.Curves(series, plots.CurveSettings{Labels: plots.Labels{Title: "Difficulty of the images drawn", X: "batch", Y: "mean difficulty"}})
}
