package rcnn

import (
	"slices"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/regularizer"
)

// A sighting is what the box head makes of a proposal that lies on no box.
type sighting struct {
	box  dataset.Box
	odds float32 // the log-odds of an object
}

// nothing is the log-odds at a place without a sighting.
const nothing = -30

// follow moves an image's places to the sightings that lie on no known box, and returns the
// log-odds at each. A sighting goes to the place that it overlaps. A new one takes a place that
// still counts as background, so an object must be seen again to outweigh that place's history.
func follow(places []dataset.Box, weights []float32, sightings []sighting, known []dataset.Box) []float32 {
	odds, moved := slices.Repeat([]float32{nothing}, len(places)), make([]bool, len(places))
	var fresh []sighting
	for _, s := range sightings {
		near := func(box dataset.Box) bool { return box.IoU(s.box) >= roiHigh }
		if s.box.Empty() || slices.ContainsFunc(known, near) {
			continue
		}
		known = append(slices.Clip(known), s.box)
		if k := slices.IndexFunc(places, near); k < 0 {
			fresh = append(fresh, s)
		} else if !moved[k] {
			places[k], odds[k], moved[k] = s.box, s.odds, true
		}
	}
	for k := range places {
		if !moved[k] && weights[k] >= regularizer.Admitted && len(fresh) > 0 {
			places[k], odds[k], fresh = fresh[0].box, fresh[0].odds, fresh[1:]
		}
	}
	return odds
}

// A placement is one image's row of placementInput.
type placement []float32

func placementOf(batch nn.Tensors, i int) placement { return batch[placementInput].Data[4*i:][:4] }

// put writes the corners at which a box of the annotations lands.
func (p placement) put(corners []float32, box dataset.Box) {
	left, right := p[0]*float32(box.X)+p[1], p[0]*float32(box.MaxX())+p[1]
	copy(corners, []float32{min(left, right), p[2]*float32(box.Y) + p[3], max(left, right), p[2]*float32(box.MaxY()) + p[3]})
}

// undo is the reverse. Its box is exact in float32, as which it is stored.
func (p placement) undo(corners []float32) dataset.Box {
	left, right, top, bottom := (corners[0]-p[1])/p[0], (corners[2]-p[1])/p[0], (corners[1]-p[3])/p[2], (corners[3]-p[3])/p[2]
	left, right = min(left, right), max(left, right)
	return dataset.Box{X: float64(left), Y: float64(top), W: float64(right - left), H: float64(bottom - top)}
}
