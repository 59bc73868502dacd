package rcnn

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/online"
	"github.com/go-spl/spl/regularizer"
)

// BoxWeights gives self-paced weights to single boxes. Give it to package train as a
// problem's Parts, together with [Losses.Evidence].
//
// It asks the box head two questions of each annotated box, and has a table of [online.Boxes] for each:
//
//   - Is there an object just there? That weight scales all the losses of
//     the anchors, RoIs and masks that are matched to the box.
//   - Is it of that class? That weight scales only the loss for the
//     choice among the classes. So a box with the wrong class still shows where an object is.
//
// Eight places in each image are samples of the first table too. They follow the likeliest
// objects that have no box, and their weights scale the losses of the background there.
//
// A box that has lost its weight beside such an object is moved to it, and counts there.
type BoxWeights struct {
	set               *dataset.Set
	presence, classes *online.Table
	first             []int                 // by image, the id of its first box; and then that of the first place
	places            []dataset.Box         // by image and place, in the annotations' coordinates
	empty             map[int][]dataset.Box // by image, where a person has found no object
}

// NewBoxWeights returns weights of 1 for a set's boxes. If weigher is not nil, it gives each table's
// v-step. It is told the class of each sample, which is −1 for a place in the background.
func NewBoxWeights(set *dataset.Set, weigher func(classes []int) (mm.Weigher, error)) (*BoxWeights, error) {
	w := &BoxWeights{set: set, first: []int{0}, places: make([]dataset.Box, places*set.Len()), empty: map[int][]dataset.Box{}}
	var classes []int
	for i := range set.Examples {
		for _, object := range set.Examples[i].Objects {
			classes = append(classes, object.Class)
		}
		w.first = append(w.first, len(classes))
	}
	table := func(classes []int, settings online.Settings) (_ *online.Table, err error) {
		if weigher != nil {
			if settings.Weigher, err = weigher(classes); err != nil {
				return nil, err
			}
		}
		return online.NewTable(len(classes), settings)
	}
	all := slices.Concat(classes, slices.Repeat([]int{-1}, len(w.places)))
	var errs [2]error
	w.presence, errs[0] = table(all, online.Boxes(2, all))
	w.classes, errs[1] = table(classes, online.Boxes(len(set.Classes), classes))
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, fmt.Errorf("the weights of the boxes: %w", err)
	}
	return w, nil
}

func (w *BoxWeights) placeIDs(image int) []int {
	ids := make([]int, places)
	for k := range ids {
		ids[k] = w.first[w.set.Len()] + image*places + k
	}
	return ids
}

// boxIDs returns those in the filled slots of the batch's first images.
func (w *BoxWeights) boxIDs(batch nn.Tensors, images []int) ([][]int, error) {
	objects, ids := batch[objectsInput], make([][]int, len(images))
	if len(objects.Shape) != 2 || objects.Shape[0] < len(images) {
		return nil, fmt.Errorf("the batch is not one that Batches.Inputs made of %d images", len(images))
	}
	for i, image := range images {
		indexes := objects.Data[i*objects.Shape[1]:][:objects.Shape[1]]
		if image < 0 || image >= w.set.Len() || int(slices.Max(indexes)) >= len(w.set.Examples[image].Objects) {
			return nil, fmt.Errorf("image %d of the batch is not of the set that has the weights", i+1)
		}
		for _, index := range indexes {
			if index >= 0 {
				ids[i] = append(ids[i], w.first[image]+int(index))
			}
		}
	}
	return ids, nil
}

// Weigh adds the weights to a batch that [Batches.Inputs] made of the given images.
func (w *BoxWeights) Weigh(batch nn.Tensors, images []int) error {
	boxes, err := w.boxIDs(batch, images)
	if err != nil {
		return err
	}
	n, slots := len(images), batch[objectsInput].Shape[1]
	ofBoxes, ofClasses, corners, ofPlaces := nn.NewTensor(n, slots), nn.NewTensor(n, slots), nn.NewTensor(n, places, 4), nn.NewTensor(n, places)
	for i, image := range images {
		ids, weights := boxes[i], ofPlaces.Data[i*places:][:places]
		err = cmp.Or(err, w.presence.Weights(weights, w.placeIDs(image)),
			w.presence.Weights(ofBoxes.Data[i*slots:][:len(ids)], ids), w.classes.Weights(ofClasses.Data[i*slots:][:len(ids)], ids))
		for k, place := range w.places[image*places:][:places] {
			if weights[k] < 1 && !place.Empty() { // one of full weight would hide a neighbour of less
				placementOf(batch, i).put(corners.Data[4*(i*places+k):], place)
			}
		}
	}
	batch[boxWeightsInput], batch[classWeightsInput], batch[placesInput], batch[placeWeightsInput] = ofBoxes, ofClasses, corners, ofPlaces
	w.move(batch, images, boxes)
	return err
}

// move adds the boxes to learn from to a batch that has its weights. ids are those of boxIDs.
func (w *BoxWeights) move(batch nn.Tensors, images []int, ids [][]int) {
	slots := batch[objectsInput].Shape[1]
	mended, moved := nn.NewTensor(len(images), slots, 4), nn.NewTensor(len(images), slots)
	copy(mended.Data, batch[boxesInput].Data)
	for i, image := range images {
		placed, size := placementOf(batch, i), batch[sizesInput].Data[2*i:]
		boxes, weights := make([]dataset.Box, len(ids[i])), batch[boxWeightsInput].Data[i*slots:]
		for slot := range boxes {
			boxes[slot] = placed.undo(mended.Data[4*(i*slots+slot):])
		}
		for _, m := range moves(boxes, weights, w.places[image*places:][:places], batch[placeWeightsInput].Data[i*places:]) {
			var to [4]float32
			placed.put(to[:], m.to)
			// Jitter has kept only the annotated box in view.
			if to = [4]float32{max(to[0], 0), max(to[1], 0), min(to[2], size[1]), min(to[3], size[0])}; to[0] < to[2] && to[1] < to[3] {
				copy(mended.Data[4*(i*slots+m.slot):], to[:])
				weights[m.slot], moved.Data[i*slots+m.slot] = m.weight, 1
			}
		}
	}
	batch[mendedInput], batch[movedInput] = mended, moved
}

// Record takes the values of [Losses.Evidence] for a batch that begins with the given images.
func (w *BoxWeights) Record(batch, evidence nn.Tensors, images []int) error {
	boxes, err := w.boxIDs(batch, images)
	if err != nil {
		return err
	}
	if len(evidence[logitsOutput].Shape) != 3 {
		return errors.New("the model gives no evidence on its boxes: add Losses.Evidence to its outputs")
	}
	var presence, classes online.Batch
	add := func(b *online.Batch, id, label int, logits ...float32) {
		b.IDs, b.Labels, b.Logits = append(b.IDs, id), append(b.Labels, label), append(b.Logits, logits...)
	}
	for i, image := range images {
		objects, known := w.set.Examples[image].Objects, slices.Clone(w.empty[image])
		for _, object := range objects {
			known = append(known, object.Box)
		}
		onBoxes, others := sightingsOf(batch, evidence, i)
		others = unknown(others, known)
		for _, s := range onBoxes {
			id, box := boxes[i][s.slot], placementOf(batch, i).undo(batch[boxesInput].Data[4*(i*batch[boxesInput].Shape[1]+s.slot):])
			add(&presence, id, 1, 0, s.oddsAt(box, others))
			if len(w.set.Classes) > 1 {
				add(&classes, id, objects[id-w.first[image]].Class, s.logits[1:]...)
			}
		}
		ids, weights := w.placeIDs(image), make([]float32, places)
		err = cmp.Or(err, w.presence.Weights(weights, ids))
		for k, p := range follow(w.places[image*places:][:places], weights, others) {
			add(&presence, ids[k], 0, 0, logOdds(p))
		}
	}
	if classes.IDs != nil {
		err = cmp.Or(err, w.classes.Record(classes))
	}
	return cmp.Or(err, w.presence.Record(presence))
}

// VStep sets the weights from what has been recorded.
func (w *BoxWeights) VStep() error { return cmp.Or(w.presence.VStep(), w.classes.VStep()) }

// Confirm says that a person has checked a box of an image. If the image has an object just
// there, its weights stay 1. If not, the background there goes on counting as such.
func (w *BoxWeights) Confirm(image int, box dataset.Box) error {
	const sameIoU = 0.8 // a spreadsheet may have rounded the box
	if image < 0 || image >= w.set.Len() {
		return fmt.Errorf("there is no image with the id %d among %d", image, w.set.Len())
	}
	best, most := -1, sameIoU
	for j, object := range w.set.Examples[image].Objects {
		if iou := object.Box.IoU(box); iou >= most {
			best, most = j, iou
		}
	}
	if best < 0 {
		w.empty[image] = append(w.empty[image], box)
		return nil
	}
	ids := []int{w.first[image] + best}
	return cmp.Or(w.presence.Confirm(ids), w.classes.Confirm(ids))
}

// A WeightedBox is an annotated object, or a place in the background.
type WeightedBox struct {
	// Image is an index in the set, and Object one among its objects, or −1 for a place.
	Image, Object int
	Box           dataset.Box
	// Weight is that of the box, and ClassWeight that of its class, which is 1 for a place.
	Weight, ClassWeight float64
}

// Boxes returns, image by image, every object and then the places whose weight is under one half.
func (w *BoxWeights) Boxes() (boxes []WeightedBox) {
	weights, ofClasses := w.presence.State().Weights, w.classes.State().Weights
	for image := range w.set.Examples {
		for j, object := range w.set.Examples[image].Objects {
			boxes = append(boxes, WeightedBox{image, j, object.Box, weights[w.first[image]+j], ofClasses[w.first[image]+j]})
		}
		for k, id := range w.placeIDs(image) {
			if place := w.places[image*places+k]; weights[id] < regularizer.Admitted && !place.Empty() {
				boxes = append(boxes, WeightedBox{image, -1, place, weights[id], 1})
			}
		}
	}
	return boxes
}

type storedWeights struct {
	Presence online.State `json:"presence"`
	Classes  online.State `json:"classes"`
	Places   [][4]float32 `json:"places"` // x, y, width and height
}

// State returns all that has been gathered, as JSON.
func (w *BoxWeights) State() ([]byte, error) {
	stored := storedWeights{w.presence.State(), w.classes.State(), make([][4]float32, len(w.places))}
	for i, p := range w.places {
		stored.Places[i] = [4]float32{float32(p.X), float32(p.Y), float32(p.W), float32(p.H)}
	}
	return json.Marshal(stored)
}

// Restore goes back to what State returned.
func (w *BoxWeights) Restore(state []byte) error {
	var stored storedWeights
	if err := json.Unmarshal(state, &stored); err != nil {
		return err
	}
	if len(stored.Places) != len(w.places) {
		return fmt.Errorf("the state has %d places of the background, but the images have %d", len(stored.Places), len(w.places))
	}
	for i, p := range stored.Places {
		w.places[i] = dataset.Box{X: float64(p[0]), Y: float64(p[1]), W: float64(p[2]), H: float64(p[3])}
	}
	return cmp.Or(w.presence.Restore(stored.Presence), w.classes.Restore(stored.Classes))
}
