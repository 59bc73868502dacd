package run

import (
	"context"
	"encoding/json"
	"io"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/run/internal/model"
)

// Found is what a detector found. Give both fields to coco.WriteResults for a file
// of COCO results, or to metrics.Evaluate.
type Found struct {
	// Set is the data that was given or, for files, a set of them with the model's
	// classes. A file's ID is its name without the extension, unless two share that.
	Set        *dataset.Set
	Detections []dataset.Detection
}

// MarshalJSON gives a list of file, id, class, score and bbox, which is x, y, width
// and height. It leaves out the masks.
func (f *Found) MarshalJSON() ([]byte, error) {
	type row struct {
		File  string     `json:"file,omitempty"`
		ID    string     `json:"id"`
		Class string     `json:"class"`
		Score float64    `json:"score"`
		Box   [4]float64 `json:"bbox"`
	}
	rows := make([]row, len(f.Detections))
	for i, d := range f.Detections {
		e := &f.Set.Examples[d.Image]
		rows[i] = row{e.File, e.ID, f.Set.Classes[d.Class].Name, d.Score, [4]float64{d.Box.X, d.Box.Y, d.Box.W, d.Box.H}}
	}
	return json.Marshal(rows)
}

func (f *Found) writeCSV(w io.Writer) error {
	return output.CSV(w, []string{"file", "id", "class", "score", "x", "y", "width", "height"}, len(f.Detections), func(i int) []string {
		d := f.Detections[i]
		e := &f.Set.Examples[d.Image]
		row := []string{output.Text(e.File), output.Text(e.ID), output.Text(f.Set.Classes[d.Class].Name)}
		for _, x := range []float64{d.Score, d.Box.X, d.Box.Y, d.Box.W, d.Box.H} {
			row = append(row, output.Number(x))
		}
		return row
	})
}

// Draw writes into dir the first so many images, with the detections whose score
// is at least the threshold, and returns their paths. Each is named ID.found.png.
// It refuses to replace one of the set's own images.
func (f *Found) Draw(ctx context.Context, dir string, images int, threshold float64) ([]string, error) {
	return model.Draw(ctx, f.Set, f.Detections, dir, images, threshold)
}
