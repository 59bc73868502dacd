// Package sampling runs samplers on a data set: it compares them, draws the
// comparison, and exports a schedule.
package sampling

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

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

// maxRows holds 100 epochs of ImageNet, and keeps a mistyped number from filling a disk.
const maxRows = 1 << 27

// Export writes the first settings.Steps batches to path as CSV, a row for each
// draw: the batch's number and the image's index, both from 0, and the image's id.
func Export(ctx context.Context, path string, set *dataset.Set, examples *sampler.Examples, settings sampler.Settings) error {
	stream, err := sampler.New(examples, settings)
	if err != nil {
		return err
	}
	if settings.Steps > maxRows/max(settings.Batch, 1) {
		return fmt.Errorf("%d batches of %d are too many for a schedule, which holds %d draws", settings.Steps, settings.Batch, maxRows)
	}
	return output.File(path, func(w io.Writer) error {
		// A failed write is remembered, and reported by Error.
		file := csv.NewWriter(w)
		_ = file.Write([]string{"step", "index", "id"})
		var batch []int
		for step := 0; step < settings.Steps && ctx.Err() == nil && file.Error() == nil; step++ {
			batch = stream.Next(batch[:0])
			for _, i := range batch {
				_ = file.Write([]string{strconv.Itoa(step), strconv.Itoa(i), idCell(set.Examples[i].ID)})
			}
		}
		file.Flush()
		return cmp.Or(ctx.Err(), file.Error())
	})
}

// idCell guards an id's own apostrophe too, so that a reader can always drop the first.
func idCell(id string) string {
	if strings.HasPrefix(id, "'") {
		return "'" + id
	}
	return output.Text(id)
}

// FolderFiles returns the paths that ExportFolder may write in dir.
func FolderFiles(dir string) (schedule, difficulty, objects, table string) {
	in := func(name string) string { return filepath.Join(dir, name) }
	return in("schedule.csv"), in("difficulty.png"), in("objects.png"), in("objects.csv")
}

// ExportFolder writes the schedule and a comparison of all the samplers, and
// returns the files' paths.
func ExportFolder(ctx context.Context, dir string, set *dataset.Set, examples *sampler.Examples, settings sampler.Settings) ([]string, error) {
	schedule, difficulty, objects, table := FolderFiles(dir)
	if err := Export(ctx, schedule, set, examples, settings); err != nil {
		return nil, err
	}
	all, err := Compare(ctx, set, examples, settings, sampler.Kinds()...)
	if err != nil {
		return nil, err
	}
	if err := saveFigure(difficulty, all.DifficultyFigure); err != nil {
		return nil, err
	}
	header, rows := all.Table()
	if len(rows) == 0 {
		return []string{schedule, difficulty}, nil
	}
	if err := saveFigure(objects, all.ObjectsFigure); err != nil {
		return nil, err
	}
	err = output.CSVFile(table, header, len(rows), func(i int) []string { return rows[i] })
	return []string{schedule, difficulty, objects, table}, err
}

func saveFigure(path string, draw func() (*plot.Plot, error)) error {
	p, err := draw()
	if err != nil {
		return fmt.Errorf("drawing %s: %w", path, err)
	}
	return plots.Save(p, path)
}
