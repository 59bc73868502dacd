package difficulty

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/internal/order"
)

// The features. Every format has what they need, and none depends on the image's
// resolution. Difficult objects and crowds count: people search among those too.
const (
	logObjects   = iota
	logClasses   // how many different ones
	logLeastArea // of any box, as a share of the image
	logClassArea // the mean, over the classes, for each one's largest box
	offCentre    // the boxes' mean distance from the centre, in a unit square
	atEdge       // the share of the boxes that reach the image's edge
	numFeatures
)

// featureNames are the features' names in a saved model, so a name never changes
// its meaning.
var featureNames = [numFeatures]string{"log_objects", "log_classes", "log_least_area", "log_class_area", "off_centre", "at_edge"}

// A featureVector is an example's features. One that cannot be known is NaN.
type featureVector [numFeatures]float64

const (
	edgeMargin = 0.01 // of the image's side: boxes drawn to the edge miss it by a few pixels
	leastArea  = 1e-6 // keeps a sliver of a box from deciding the score
)

// A reader describes the examples of one set, and counts what it had to assume.
type reader struct {
	width, height  float64 // for an example that has no size
	empty, unsized int
}

func newReader(set *dataset.Set) (*reader, error) {
	if set == nil || set.Len() == 0 {
		return nil, errors.New("the set has no images")
	}
	// Without any size to go by, the images are as large as their boxes ever reach.
	r := &reader{}
	var widths, heights []float64
	for _, example := range set.Examples {
		if hasSize(&example) {
			widths, heights = append(widths, float64(example.Width)), append(heights, float64(example.Height))
		}
		for _, object := range example.Objects {
			if object.Class < 0 || object.Class >= len(set.Classes) {
				return nil, fmt.Errorf("image %q has an object of class %d, but the set has %d classes", example.ID, object.Class, len(set.Classes))
			}
			if hasBox(object) {
				r.width, r.height = max(r.width, object.Box.MaxX(), 1), max(r.height, object.Box.MaxY(), 1)
			}
		}
	}
	if len(widths) > 0 {
		r.width, r.height = order.Median(widths, nil), order.Median(heights, nil)
	}
	return r, nil
}

func hasSize(example *dataset.Example) bool { return example.Width > 0 && example.Height > 0 }

func hasBox(object dataset.Object) bool {
	return !object.Box.Empty() && finite(object.Box.MaxX()) && finite(object.Box.MaxY())
}

func (r *reader) describe(example *dataset.Example) featureVector {
	unknown := math.NaN()
	d := featureVector{logLeastArea: unknown, logClassArea: unknown, offCentre: unknown, atEdge: unknown}
	classes := distinctClasses(example.Objects)
	d[logObjects], d[logClasses] = math.Log(float64(max(len(example.Objects), 1))), math.Log(float64(max(len(classes), 1)))

	boxed := slices.DeleteFunc(slices.Clone(example.Objects), func(o dataset.Object) bool { return !hasBox(o) })
	switch {
	case len(example.Objects) == 0:
		r.empty++
	case len(boxed) > 0:
		width, height := r.size(example, boxed)
		d.measure(boxed, width, height)
	}
	return d
}

// size returns the example's size or else the set's, grown to hold the boxes.
func (r *reader) size(example *dataset.Example, boxed []dataset.Object) (width, height float64) {
	if hasSize(example) {
		return float64(example.Width), float64(example.Height)
	}
	r.unsized++
	width, height = r.width, r.height
	for _, object := range boxed {
		width, height = max(width, object.Box.MaxX()), max(height, object.Box.MaxY())
	}
	return width, height
}

// measure fills in the features that need boxes.
func (d *featureVector) measure(boxed []dataset.Object, width, height float64) {
	classes := distinctClasses(boxed)
	largest := slices.Repeat([]float64{leastArea}, len(classes))
	least, distances, touching := 1.0, 0.0, 0.0
	within := func(x float64) float64 { return min(max(x, 0), 1) }
	for _, object := range boxed {
		left, right := within(object.Box.X/width), within(object.Box.MaxX()/width)
		top, bottom := within(object.Box.Y/height), within(object.Box.MaxY()/height)
		area := max((right-left)*(bottom-top), leastArea)
		class, _ := slices.BinarySearch(classes, object.Class)
		least, largest[class] = min(least, area), max(largest[class], area)
		distances += math.Hypot((left+right-1)/2, (top+bottom-1)/2)
		if min(left, top, 1-right, 1-bottom) < edgeMargin {
			touching++
		}
	}
	d[logLeastArea], d[logClassArea] = math.Log(least), 0
	for _, area := range largest {
		d[logClassArea] += math.Log(area) / float64(len(largest))
	}
	d[offCentre], d[atEdge] = distances/float64(len(boxed)), touching/float64(len(boxed))
}

func (r *reader) notes() (notes []string) {
	if r.empty > 0 {
		notes = append(notes, fmt.Sprintf("images without objects (%d) get the difficulty of a typical image with one", r.empty))
	}
	if r.unsized > 0 {
		notes = append(notes, fmt.Sprintf("for their difficulty, images without a size (%d) are taken to be at least %.0f×%.0f", r.unsized, r.width, r.height))
	}
	return notes
}

// distinctClasses returns the objects' classes, each once, in rising order.
func distinctClasses(objects []dataset.Object) []int {
	classes := make([]int, len(objects))
	for i, object := range objects {
		classes[i] = object.Class
	}
	slices.Sort(classes)
	return slices.Compact(classes)
}
