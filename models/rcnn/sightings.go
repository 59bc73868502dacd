package rcnn

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/regularizer"
)

// A sighting is what the box head makes of a true box or a proposal.
type sighting struct {
	slot   int
	logits []float32
	object float64     // the probability of any class
	box    dataset.Box // where the head would move it, in the annotations' coordinates
}

// sightingsOf returns the evidence on the ith image of a batch.
func sightingsOf(batch, evidence nn.Tensors, i int) (onBoxes, others []sighting) {
	probes, outputs := evidence[logitsOutput].Shape[1], evidence[logitsOutput].Shape[2]
	wide := make([]float64, outputs)
	for k, slot := range evidence[probedOutput].Data[i*probes:][:probes] {
		if slot < 0 {
			continue
		}
		logits := evidence[logitsOutput].Data[(i*probes+k)*outputs:][:outputs]
		for class, z := range logits {
			wide[class] = float64(z)
		}
		s := sighting{int(slot), logits, -math.Expm1(wide[0] - floats.LogSumExp(wide)), placementOf(batch, i).undo(evidence[foundOutput].Data[4*(i*probes+k):])}
		if k < probes-places {
			onBoxes = append(onBoxes, s)
		} else {
			others = append(others, s)
		}
	}
	return onBoxes, others
}

func (s sighting) on(box dataset.Box) bool { return s.box.IoU(box) >= roiHigh }

// unknown returns the sightings that lie on none of the boxes, nor on an earlier sighting.
func unknown(sightings []sighting, boxes []dataset.Box) (kept []sighting) {
	for _, s := range sightings {
		if !s.box.Empty() && !slices.ContainsFunc(boxes, s.on) {
			kept, boxes = append(kept, s), append(boxes, s.box)
		}
	}
	return kept
}

// These were found by trial.
const (
	// The head moves a right box less than to rightIoU. Past that, its support falls by this power.
	rightIoU, steepness = 0.8, 8
	// From this IoU with a box, an unannotated object may be the one that was meant.
	rivalIoU = 0.2
	// The hardest objects look misplaced at first, and once dropped would never be learned.
	// So an annotation starts with these odds in its favour.
	leniency = 3
)

// oddsAt returns the log-odds that there is an object just at the annotated box of this sighting.
// The head learns to take a box beside an object for that object. But then it would move the
// box far, or it finds the object itself among the unannotated ones, as the box's rival.
func (s sighting) oddsAt(box dataset.Box, unannotated []sighting) float32 {
	rival := 0.0
	for _, other := range unannotated {
		if other.box.IoU(box) >= rivalIoU {
			rival = max(rival, other.object)
		}
	}
	return logOdds(s.object*math.Pow(min(1, s.box.IoU(box)/rightIoU), steepness)) + float32(math.Log(leniency*(1-rival+tiniest)))
}

const tiniest = 1e-9

func logOdds(p float64) float32 { return float32(math.Log((p + tiniest) / (1 - p + tiniest))) }

// follow moves an image's places to its unannotated objects, and returns the probability of one at
// each. A sighting draws the place that it overlaps halfway. A new one takes a place that still counts
// as background, so an object must be seen again to outweigh that place's history.
func follow(places []dataset.Box, weights []float32, sightings []sighting) []float64 {
	objects, moved := make([]float64, len(places)), make([]bool, len(places))
	var fresh []sighting
	for _, s := range sightings {
		if k := slices.IndexFunc(places, s.on); k < 0 {
			fresh = append(fresh, s)
		} else if !moved[k] {
			places[k], objects[k], moved[k] = halfway(places[k], s.box), s.object, true
		}
	}
	for k := range places {
		if !moved[k] && weights[k] >= regularizer.Admitted && len(fresh) > 0 {
			places[k], objects[k], fresh = fresh[0].box, fresh[0].object, fresh[1:]
		}
	}
	return objects
}

// halfway rounds to float32, as which places are stored.
func halfway(a, b dataset.Box) dataset.Box {
	mean := func(x, y float64) float64 { return float64(float32((x + y) / 2)) }
	return dataset.Box{X: mean(a.X, b.X), Y: mean(a.Y, b.Y), W: mean(a.W, b.W), H: mean(a.H, b.H)}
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
