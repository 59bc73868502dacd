package metrics

import (
	"cmp"
	"slices"

	"github.com/go-spl/spl/dataset"
)

// leafObjects is the most objects that are quicker to try than to look up.
const leafObjects = 32

// An index finds the objects of one image that a detection touches, so that
// matching does not take the square of their number. It is a tree of bounding boxes.
type index struct {
	bounds  extent
	objects []object // of a leaf
	halves  []index
}

// An extent is the least and the greatest x, and then y.
type extent [2][2]float64

func extentOf(b dataset.Box) extent { return extent{{b.X, b.MaxX()}, {b.Y, b.MaxY()}} }

func (e extent) join(other extent) extent {
	for axis := range e {
		e[axis] = [2]float64{min(e[axis][0], other[axis][0]), max(e[axis][1], other[axis][1])}
	}
	return e
}

func (e extent) misses(other extent) bool {
	return e[0][0] > other[0][1] || other[0][0] > e[0][1] || e[1][0] > other[1][1] || other[1][0] > e[1][1]
}

// reach covers all that an overlap may be measured by.
func (c *class) reach(box dataset.Box, mask *dataset.Mask) extent {
	if c.masks && mask != nil {
		return extentOf(box).join(extentOf(mask.Bounds()))
	}
	return extentOf(box)
}

// A placed is an object and its reach.
type placed struct {
	object
	extent
}

// newIndex halves the objects along their longer side, until few are left.
func newIndex(objects []placed) (x index) {
	x.bounds = objects[0].extent
	for _, o := range objects {
		x.bounds = x.bounds.join(o.extent)
	}
	if len(objects) <= leafObjects {
		for _, o := range objects {
			x.objects = append(x.objects, o.object)
		}
		return x
	}
	axis := 0
	if b := x.bounds; b[1][1]-b[1][0] > b[0][1]-b[0][0] {
		axis = 1
	}
	slices.SortFunc(objects, func(a, b placed) int { return cmp.Compare(a.extent[axis][0], b.extent[axis][0]) })
	x.halves = []index{newIndex(objects[:len(objects)/2]), newIndex(objects[len(objects)/2:])}
	return x
}

func (x *index) appendNear(near []object, e extent, touches func(object) bool) []object {
	if x.bounds.misses(e) {
		return near
	}
	for _, o := range x.objects {
		if touches(o) {
			near = append(near, o)
		}
	}
	for i := range x.halves {
		near = x.halves[i].appendNear(near, e, touches)
	}
	return near
}

// near returns the objects that a detection may overlap, in their own order, which
// breaks ties. They are valid until the next call.
func (c *class) near(d detection) []object {
	all := c.inImage[d.Image]
	if len(all) <= leafObjects {
		return all
	}
	if c.indexes[d.Image] == nil {
		objects := make([]placed, len(all))
		for i, o := range all {
			objects[i] = placed{o, c.reach(o.Box, o.Mask)}
		}
		c.indexes[d.Image] = new(newIndex(objects))
	}
	c.found = c.indexes[d.Image].appendNear(c.found[:0], c.reach(d.Box, d.Mask), func(o object) bool { return c.masks || d.Box.Intersection(o.Box) > 0 })
	slices.SortFunc(c.found, func(a, b object) int { return a.index - b.index })
	return c.found
}
