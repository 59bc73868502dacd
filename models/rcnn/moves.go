package rcnn

import (
	"math"
	"slices"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/regularizer"
)

// A move takes a misplaced box to its object.
type move struct {
	slot   int
	to     dataset.Box
	weight float32
}

// moves pairs an image's boxes that have lost their weight, given by slot, with its
// unannotated objects. Each object takes the box that overlaps it most.
func moves(boxes []dataset.Box, ofBoxes []float32, places []dataset.Box, ofPlaces []float32) (found []move) {
	for k, place := range places {
		if ofPlaces[k] >= regularizer.Admitted {
			continue
		}
		best, most := -1, rivalIoU
		for slot, box := range boxes {
			free := ofBoxes[slot] < regularizer.Admitted && !slices.ContainsFunc(found, func(m move) bool { return m.slot == slot })
			if iou := box.IoU(place); free && iou >= most {
				best, most = slot, iou
			}
		}
		if best >= 0 {
			found = append(found, move{best, mend(boxes[best], place), 1 - ofPlaces[k]})
		}
	}
	return found
}

// mend changes only what an object contradicts of a box's centre and sides. The model
// learns nothing from a box that is all its own, but it does from what is left of the annotation.
func mend(box, object dataset.Box) dataset.Box {
	const shift, stretch = 0.2, 1.5 // beyond the model's own errors, as a share of a side and a factor
	along := func(start, side, objectStart, objectSide float64) (float64, float64) {
		centre := start + side/2
		if found := objectStart + objectSide/2; math.Abs(centre-found) > shift*objectSide {
			centre = found
		}
		if max(side/objectSide, objectSide/side) > stretch {
			side = objectSide
		}
		return centre - side/2, side
	}
	box.X, box.W = along(box.X, box.W, object.X, object.W)
	box.Y, box.H = along(box.Y, box.H, object.Y, object.H)
	return box
}
