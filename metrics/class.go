package metrics

import (
	"cmp"
	"context"
	"iter"
	"math/bits"
	"slices"

	"github.com/go-spl/spl/dataset"
)

// A class is the objects and detections of one class, ready to be matched.
type class struct {
	masks   bool
	objects []object         // image by image
	inImage map[int][]object // parts of objects
	ranked  []detection      // the most confident first
	indexes map[int]*index   // of the crowded images
	found   []object         // room for near
	stopped func() error
}

// detections yields the ranked detections, until the evaluation is cancelled.
func (c *class) detections(yield func(int, detection) bool) {
	for i, d := range c.ranked {
		if c.stopped() != nil || !yield(i, d) {
			return
		}
	}
}

type object struct {
	*dataset.Object
	index int     // in class.objects
	size  float64 // in pixels

	// ignored objects are neither hits nor misses, under every protocol.
	ignored bool
}

type detection struct {
	*dataset.Detection
	example *dataset.Example
}

// A ranking holds what detections are sorted by, so that sorting follows no pointers.
type ranking struct {
	score float64
	image int64 // 0 if the image does not break ties
	index int
}

func (a ranking) compare(b ranking) int {
	switch {
	case a.score > b.score:
		return -1
	case a.score < b.score:
		return 1
	}
	return cmp.Or(cmp.Compare(a.image, b.image), cmp.Compare(a.index, b.index))
}

// classes yields each class that has an object in the images, with its index.
func (e *evaluation) classes(ctx context.Context, images []int) iter.Seq2[int, *class] {
	chosen := make([]bool, e.set.Len())
	objects := make([][]object, len(e.set.Classes))
	owners := make([][]int, len(e.set.Classes)) // the image of each object
	for _, image := range images {
		chosen[image] = true
		for i := range e.set.Examples[image].Objects {
			o := &e.set.Examples[image].Objects[i]
			objects[o.Class] = append(objects[o.Class], object{o, len(objects[o.Class]), e.sizeOf(o), o.Ignored() || e.masks && o.Mask == nil})
			owners[o.Class] = append(owners[o.Class], image)
		}
	}
	rankings := e.rankings(chosen)
	return func(yield func(int, *class) bool) {
		for i := range objects {
			if len(objects[i]) > 0 && !yield(i, &class{e.masks, objects[i], byImage(objects[i], owners[i]), e.rank(rankings[i]), map[int]*index{}, nil, ctx.Err}) {
				return
			}
		}
	}
}

// sizeOf makes up for an Area left unset in a program. In a COCO file, 0 means 0.
func (e *evaluation) sizeOf(o *dataset.Object) float64 {
	switch {
	case o.Area > 0 || e.set.Format == dataset.COCO && e.protocol == COCO:
		return o.Area
	case o.Mask != nil:
		return float64(o.Mask.Area())
	}
	return o.Box.Area()
}

func byImage(objects []object, owners []int) map[int][]object {
	inImage := map[int][]object{}
	start := 0
	for i, image := range owners {
		if i+1 == len(owners) || owners[i+1] != image {
			inImage[image], start = objects[start:i+1], i+1
		}
	}
	return inImage
}

// rankings sorts the detections on the chosen images into classes. VOC leaves
// equal scores in the order given; COCO first orders them by the image's id.
func (e *evaluation) rankings(chosen []bool) [][]ranking {
	rankings := make([][]ranking, len(e.set.Classes))
	for i := range e.detections {
		d := &e.detections[i]
		if !chosen[d.Image] {
			continue
		}
		r := ranking{score: d.Score, index: i}
		if e.protocol == COCO {
			r.image = e.set.Examples[d.Image].Number
		}
		rankings[d.Class] = append(rankings[d.Class], r)
	}
	return rankings
}

func (e *evaluation) rank(rankings []ranking) []detection {
	slices.SortFunc(rankings, ranking.compare)
	ranked := make([]detection, len(rankings))
	for i, r := range rankings {
		d := &e.detections[r.index]
		ranked[i] = detection{d, &e.set.Examples[d.Image]}
	}
	return ranked
}

// count returns the number of objects that pass a test.
func (c *class) count(test func(object) bool) (n int) {
	for _, o := range c.objects {
		if test(o) {
			n++
		}
	}
	return n
}

// An overlap is how a detection and an object meet, in pixels.
type overlap struct{ shared, detection, object float64 }

// overlap compares masks if it is asked to and the object has one, and else boxes.
func (c *class) overlap(d detection, o object) overlap {
	if c.masks && o.Mask != nil {
		return overlap{float64(d.Mask.Intersection(o.Mask)), float64(d.Mask.Area()), float64(o.Mask.Area())}
	}
	return overlap{d.Box.Intersection(o.Box), d.Box.Area(), o.Box.Area()}
}

// iou returns the intersection over the union.
func (o overlap) iou() float64 {
	if o.shared == 0 {
		return 0
	}
	return o.shared / (o.detection + o.object - o.shared)
}

// inside returns the share of the detection that lies on the object.
func (o overlap) inside() float64 {
	if o.shared == 0 {
		return 0
	}
	return o.shared / o.detection
}

// A candidate is an object that a detection may be matched with.
type candidate struct {
	object
	iou float64
}

// orCloser returns the candidate, or its rival if that overlaps more.
func (c candidate) orCloser(rival candidate) candidate {
	if rival.iou > c.iou {
		return rival
	}
	return c
}

// levels is a set of a protocol's overlap thresholds: bit t stands for the t-th.
type levels uint16

const allLevels = ^levels(0)

func (l levels) has(t int) bool { return l>>t&1 == 1 }
func (l levels) count() int     { return bits.OnesCount16(uint16(l)) }
func (l *levels) add(t int)     { *l |= 1 << t }

// A verdict says at which thresholds a detection is a hit, and at which it is
// excused. At the others it is false.
type verdict struct{ hit, excused levels }
