package rcnn

import (
	"cmp"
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

// moves pairs an image's boxes that have lost their weight, given by slot, one to one with
// its unannotated objects. The pairs that overlap most come first.
func moves(boxes []dataset.Box, ofBoxes []float32, places []dataset.Box, ofPlaces []float32) (found []move) {
	type pair struct {
		slot, place int
		iou         float64
	}
	var pairs []pair
	for k, place := range places {
		for slot, box := range boxes {
			if max(ofBoxes[slot], ofPlaces[k]) < regularizer.Admitted && box.IoU(place) >= rivalIoU {
				pairs = append(pairs, pair{slot, k, box.IoU(place)})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(b.iou, a.iou) })
	for len(pairs) > 0 {
		best := pairs[0]
		found = append(found, move{best.slot, mend(boxes[best.slot], places[best.place]), 1 - ofPlaces[best.place]})
		pairs = slices.DeleteFunc(pairs, func(p pair) bool { return p.slot == best.slot || p.place == best.place })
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
