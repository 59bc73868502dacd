package model

import (
	"cmp"
	"math"
	"path/filepath"

	"github.com/go-spl/spl/audit"
	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/models/rcnn"
)

// weighBoxes gives the boxes weights. Those that a reviewer has checked keep theirs, and so
// does their image, which is then not wrong as a whole.
func (d *detector) weighBoxes() (err error) {
	set := d.job.Training.Set
	if d.boxes, err = rcnn.NewBoxWeights(set, d.job.BoxWeigher); err != nil {
		return err
	}
	checked := audit.CheckedBoxes(set, d.job.Corrections)
	for _, image := range d.job.Confirmed() {
		for _, object := range set.Examples[image].Objects {
			checked[image] = append(checked[image], object.Box)
		}
	}
	for image, boxes := range checked {
		if boxes != nil {
			d.confirmed = append(d.confirmed, image)
		}
		for _, box := range boxes {
			err = cmp.Or(err, d.boxes.Confirm(image, box))
		}
	}
	return err
}

func (d *detector) writeBoxes(dir string, boxes []rcnn.WeightedBox) error {
	set, header := d.job.Training, []string{"id", "label", "x", "y", "width", "height", "weight", "class_weight"}
	return output.CSVFile(filepath.Join(dir, boxesFile), header, len(boxes), func(i int) []string {
		b, e := boxes[i], &set.Examples[boxes[i].Image]
		row := []string{output.Text(e.ID), ""}
		if b.Object >= 0 {
			row[1] = output.Text(set.Classes[e.Objects[b.Object].Class].Name)
		} else {
			b.Box = dataset.Corners(math.Round(b.Box.X), math.Round(b.Box.Y), math.Round(b.Box.MaxX()), math.Round(b.Box.MaxY()))
		}
		for _, x := range []float64{b.Box.X, b.Box.Y, b.Box.W, b.Box.H, b.Weight, b.ClassWeight} {
			row = append(row, output.Number(x))
		}
		return row
	})
}
