package audit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-spl/spl/dataset"
)

// A Correction is a reviewed finding, with the suggestion as the reviewer left it.
type Correction struct {
	Finding
	// Accept says that the suggestion replaces the annotation. Otherwise the annotation is right.
	Accept bool
}

func (c Correction) removes() bool { return c.Accept && c.Suggestion == "" && c.SuggestedBox.Empty() }

func (c Correction) removesImage() bool { return c.removes() && c.Box.Empty() }

// Apply returns a copy of the set with the accepted corrections made, in their order,
// and a note that counts them. A box that is moved or added has no mask. A correction
// that does not fit the set is an error, unless the set has its result already.
//
// Confirmed has a value for each image of the copy. It is true where a reviewer has
// vouched for the whole annotation: by giving or keeping its label, or by rejecting a
// [WrongImage] finding.
func Apply(set *dataset.Set, corrections []Correction) (corrected *dataset.Set, confirmed []bool, err error) {
	corrected = new(*set)
	corrected.Examples = slices.Clone(set.Examples)
	images, classes := imageIndex(set), classIndex(set)
	vouched, removed, accepted := map[int]bool{}, map[int]bool{}, 0
	for _, c := range corrections {
		i, err := images.find(c.ID)
		if err = cmp.Or(c.validate(), err); err != nil {
			return nil, nil, fmt.Errorf("a correction does not fit %s: %w", nameOf(set), err)
		}
		if c.Accept {
			accepted++
		}
		if c.Kind == WrongLabel || c.Kind == WrongImage {
			removed[i] = c.removesImage()
			vouched[i] = !removed[i]
		}
		if c.Kind == WrongImage {
			continue
		}
		if err := c.edit(&corrected.Examples[i], classes); err != nil {
			return nil, nil, fmt.Errorf("a correction of image %s does not fit %s: %w", c.ID, nameOf(set), err)
		}
	}
	kept := corrected.Examples[:0]
	for i, e := range corrected.Examples {
		if !removed[i] {
			kept, confirmed = append(kept, e), append(confirmed, vouched[i])
		}
	}
	if len(kept) == 0 {
		return nil, nil, errors.New("the corrections leave no image")
	}
	corrected.Examples = kept
	corrected.Notes = append(slices.Clip(set.Notes),
		fmt.Sprintf("corrections: %d accepted, %d rejected, %d images removed", accepted, len(corrections)-accepted, set.Len()-len(kept)))
	return corrected, confirmed, nil
}

// CheckedBoxes returns, for each image of a set that has had the corrections, the boxes on which
// the reviewer has ruled. Each is now either an annotation, or a place that rightly has none.
func CheckedBoxes(corrected *dataset.Set, corrections []Correction) [][]dataset.Box {
	images, boxes := imageIndex(corrected), make([][]dataset.Box, corrected.Len())
	for _, c := range corrections {
		switch i, err := images.find(c.ID); {
		case err != nil || c.Kind == WrongLabel || c.Kind == WrongImage: // the image may have been removed
		case c.Accept:
			boxes[i] = append(boxes[i], cmp.Or(c.SuggestedBox, c.Box))
		default:
			boxes[i] = append(boxes[i], cmp.Or(c.Box, c.SuggestedBox))
		}
	}
	return boxes
}

func nameOf(set *dataset.Set) string {
	return cmp.Or(strings.TrimSpace(set.Source+" "+set.Split), "the data")
}

// edit makes the correction in a copy of the example's objects.
func (c Correction) edit(e *dataset.Example, classes index) error {
	label, labelErr := classes.find(cmp.Or(c.Label, c.Suggestion))
	class, classErr := classes.find(cmp.Or(c.Suggestion, c.Label))
	if err := cmp.Or(labelErr, classErr); err != nil {
		return err
	}
	box := cmp.Or(c.SuggestedBox, c.Box)
	if whole := (dataset.Box{W: float64(e.Width), H: float64(e.Height)}); c.Accept && !c.SuggestedBox.Empty() && !whole.Empty() && box.Intersection(whole) == 0 {
		return fmt.Errorf("the suggested box lies outside its %d×%d pixels", e.Width, e.Height)
	}
	if c.Kind == Missing && slices.ContainsFunc(e.Objects, func(o dataset.Object) bool { return o.Box.Empty() }) {
		return errors.New("it has a class, and takes no box")
	}
	j, done := findObject(e.Objects, label, c.Box), !c.removes() && findObject(e.Objects, class, box) >= 0
	e.Objects = slices.Clone(e.Objects)
	switch {
	case c.Kind == Missing:
		if c.Accept && !done {
			e.Objects = append(e.Objects, dataset.Object{Class: class, Box: box, Area: box.Area()})
		}
	case j < 0 && c.Accept && done:
	case j < 0 && c.Box.Empty():
		return fmt.Errorf("its label is not %q", c.Label)
	case j < 0:
		return fmt.Errorf("it has no %q at x %g, y %g, of %g×%g", c.Label, c.Box.X, c.Box.Y, c.Box.W, c.Box.H)
	case !c.Accept || c.removesImage():
	case c.removes():
		e.Objects = slices.Delete(e.Objects, j, j+1)
	default:
		o := &e.Objects[j]
		if o.Class = class; distance(box, c.Box) > 0 {
			o.Box, o.Area, o.Mask = box, box.Area(), nil
		}
	}
	return nil
}

// findObject returns the index of the object of that class at that box, or −1. It
// allows half a pixel, in case a spreadsheet has rounded the box.
func findObject(objects []dataset.Object, class int, box dataset.Box) int {
	found, least := -1, 0.5
	for j, o := range objects {
		if d := distance(o.Box, box); o.Class == class && d <= least && o.Box.Empty() == box.Empty() {
			found, least = j, d
		}
	}
	return found
}

func distance(a, b dataset.Box) float64 {
	return max(math.Abs(a.X-b.X), math.Abs(a.Y-b.Y), math.Abs(a.W-b.W), math.Abs(a.H-b.H))
}
