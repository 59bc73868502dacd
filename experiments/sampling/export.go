package sampling

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"gonum.org/v1/plot"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/plots"
	"github.com/go-spl/spl/sampler"
)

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
