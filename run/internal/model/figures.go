package model

import (
	"cmp"
	"fmt"
	"image"
	"slices"

	"gonum.org/v1/plot"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/plots"
	"github.com/go-spl/spl/run/internal/data"
)

const (
	suspectsTitle = "Lowest weights, then largest losses"
	// picturesShown is the number of a detector's suspects.
	picturesShown = 24
)

// suspects returns the ids of the images with the lowest weights. Among equal
// weights, as hard weights and plain training give, the largest losses come first.
func suspects(result *Outcome, most int) []int {
	ids := data.Evenly(len(result.Weights), len(result.Weights))
	slices.SortFunc(ids, func(a, b int) int {
		return cmp.Or(cmp.Compare(result.Weights[a], result.Weights[b]), cmp.Compare(result.Losses[b], result.Losses[a]), a-b)
	})
	return ids[:min(most, len(ids))]
}

// A layout is [plots.Sheet] or [plots.LargeSheet].
type layout func(title string, pictures []plots.Picture) (*plot.Plot, error)

func saveSheet(path, title string, lay layout, ids []int, picture func(id int) (plots.Picture, error)) (err error) {
	pictures := make([]plots.Picture, len(ids))
	for i, id := range ids {
		if pictures[i], err = picture(id); err != nil {
			return err
		}
	}
	sheet, err := lay(title, pictures)
	if err != nil {
		return err
	}
	return plots.Save(sheet, path)
}

func annotated(e *dataset.Example, marks []plots.Mark) (image.Image, error) {
	picture, err := e.Image()
	if err != nil {
		return nil, err
	}
	return plots.Annotate(picture, marks), nil
}

// annotationMarks returns the objects of an image that are trained on.
func annotationMarks(set *dataset.Set, id int, masks bool) (marks []plots.Mark) {
	for _, o := range set.Examples[id].Objects {
		if !masks {
			o.Mask = nil
		}
		if !o.Ignored() {
			marks = append(marks, plots.Mark{Box: o.Box, Mask: o.Mask, Class: o.Class, Label: set.Classes[o.Class].Name})
		}
	}
	return marks
}

// detectionMarks returns, by image, the detections with at least the given score.
func detectionMarks(set *dataset.Set, found []dataset.Detection, least float64) [][]plots.Mark {
	marks := make([][]plots.Mark, set.Len())
	for _, d := range found {
		if d.Score >= least {
			label := fmt.Sprintf("%s %.2f", set.Classes[d.Class].Name, d.Score)
			marks[d.Image] = append(marks[d.Image], plots.Mark{Box: d.Box, Mask: d.Mask, Class: d.Class, Label: label})
		}
	}
	return marks
}
