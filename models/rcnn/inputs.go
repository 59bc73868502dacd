package rcnn

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/models/internal/pixels"
	"github.com/go-spl/spl/nn"
)

// The tensors of a batch, for N images and G slots for their objects.
const (
	imagesInput     = "images"      // (N, height, width, 3)
	sizesInput      = "sizes"       // (N, 2): each image's height and width without the padding
	boxesInput      = "boxes"       // (N, G, 4)
	labelsInput     = "labels"      // (N, G): the class from 1, and 0 in an empty slot
	masksInput      = "masks"       // (N, G/24, height, width): a bit for each slot
	hasMaskInput    = "has_mask"    // (N, G)
	anchorKeysInput = "anchor_keys" // (N, anchors): the highest are sampled
	roiKeysInput    = "roi_keys"    // (N, proposals + G)

	// These lead back to the annotations, and are for [BoxWeights] and not the graph.
	objectsInput   = "objects"   // (N, G): each slot's index among its example's objects, or −1
	placementInput = "placement" // (N, 4): a point of the annotations lands at a·x + b, c·y + d
)

const (
	// masksPerPlane is the number of bits in a float32's whole numbers.
	masksPerPlane = 24
	// fewestSlots grows fourfold until the batch's most crowded image fits.
	fewestSlots = 2 * masksPerPlane

	maxCacheBytes = 512 << 20
)

// Batches makes training batches from a set. It is safe for concurrent use.
type Batches struct {
	model Model
	set   *dataset.Set
	cache []atomic.Pointer[picture] // nil for a large set
}

// A picture is an example's pixels, which may be fewer than it has.
type picture struct {
	pixels.Image
	width, height int // as annotated
}

// Batches returns the training batches of a set. If its shrunken images fit in
// 512 MiB they are kept, as bytes, so that each file is decoded only once.
func (m *Model) Batches(set *dataset.Set) *Batches {
	s := &Batches{model: *m, set: set}
	short, long := m.sizes()
	bytes := 0
	for i := range set.Examples {
		area := short * long
		if e := &set.Examples[i]; e.Width > 0 && e.Height > 0 {
			width, height := m.resized(e.Width, e.Height)
			area = min(width*height, e.Width*e.Height)
		}
		bytes += 4 * area
	}
	if bytes <= maxCacheBytes {
		s.cache = make([]atomic.Pointer[picture], set.Len())
	}
	return s
}

func load(example *dataset.Example) (*picture, error) {
	rgba, err := example.Image()
	if err != nil {
		return nil, err
	}
	if rgba.Rect.Empty() {
		return nil, fmt.Errorf("image %s has no pixels", example.ID)
	}
	return &picture{pixels.FromRGBA(rgba), rgba.Rect.Dx(), rgba.Rect.Dy()}, nil
}

func (s *Batches) picture(id int) (*picture, error) {
	if id < 0 || id >= s.set.Len() {
		return nil, fmt.Errorf("there is no image with the id %d among %d", id, s.set.Len())
	}
	if s.cache == nil {
		return load(&s.set.Examples[id])
	}
	if p := s.cache[id].Load(); p != nil {
		return p, nil
	}
	p, err := load(&s.set.Examples[id])
	if err != nil {
		return nil, err
	}
	if width, height := s.model.resized(p.width, p.height); width < p.width {
		p.Image = p.Resized(width, height)
	}
	s.cache[id].Store(p)
	return p, nil
}

// Inputs puts the examples with the given indexes into dst. From rng it draws
// the flips, the jitter, and the anchors and RoIs to learn from.
//
// Boxes are clipped to their image. Those that then have no area are left out,
// as are crowds and objects marked difficult. No other is, however many there are.
func (s *Batches) Inputs(dst nn.Tensors, ids []int, rng *rand.Rand) error {
	m := &s.model
	if err := m.Validate(); err != nil {
		return err
	}
	if len(ids) == 0 || rng == nil {
		return errors.New("a training batch needs at least one image, and a source of randomness")
	}
	views, slots := make([]view, len(ids)), fewestSlots
	for i, id := range ids {
		p, err := s.picture(id)
		if err != nil {
			return err
		}
		if views[i], err = m.trainingView(p, &s.set.Examples[id], rng); err != nil {
			return err
		}
		for slots < len(views[i].objects) {
			slots *= 4
		}
	}
	width, height := m.putImages(dst, views)
	putBoxes(dst, views, slots)
	if m.Masks {
		putMasks(dst, views, slots, width, height)
	}
	drawKeys(dst.Resize(anchorKeysInput, len(ids), m.grid(width, height).anchors()), rng)
	drawKeys(dst.Resize(roiKeysInput, len(ids), m.design().training.total+slots), rng)
	return nil
}

// putImages returns the size to which it padded them.
func (m *Model) putImages(dst nn.Tensors, views []view) (width, height int) {
	sizes := dst.Resize(sizesInput, len(views), 2)
	for i, v := range views {
		width, height = max(width, m.padded(v.x.Frame)), max(height, m.padded(v.y.Frame))
		sizes[2*i], sizes[2*i+1] = float32(v.y.Frame), float32(v.x.Frame)
	}
	images, size := dst.Resize(imagesInput, len(views), height, width, 3), 3*width*height
	for i, v := range views {
		v.DrawWith(m.Mean, m.Deviation, images[i*size:][:size], width, v.x, v.y)
	}
	return width, height
}

func putBoxes(dst nn.Tensors, views []view, slots int) {
	boxes, labels := dst.Resize(boxesInput, len(views), slots, 4), dst.Resize(labelsInput, len(views), slots)
	clear(boxes)
	clear(labels)
	indexes, placements := dst.Resize(objectsInput, len(views), slots), dst.Resize(placementInput, len(views), 4)
	for slot := range indexes {
		indexes[slot] = -1
	}
	for i, v := range views {
		x, y := v.x.Place(0, v.width), v.y.Place(0, v.height)
		copy(placements[4*i:], []float32{float32(v.x.Place(1, v.width) - x), float32(x), float32(v.y.Place(1, v.height) - y), float32(y)})
		for j, object := range v.objects {
			slot, box := i*slots+j, object.Box
			copy(boxes[4*slot:], []float32{float32(box.X), float32(box.Y), float32(box.MaxX()), float32(box.MaxY())})
			labels[slot], indexes[slot] = float32(object.Class+1), float32(v.indexes[j])
		}
	}
}

func putMasks(dst nn.Tensors, views []view, slots, width, height int) {
	planes := dst.Resize(masksInput, len(views), slots/masksPerPlane, height, width)
	hasMask := dst.Resize(hasMaskInput, len(views), slots)
	clear(planes)
	clear(hasMask)
	for i, v := range views {
		for j, object := range v.objects {
			if slot := i*slots + j; object.Mask != nil {
				plane := planes[slot/masksPerPlane*width*height:]
				pixels.AddMask(plane, width, object.Mask, v.x, v.y, float32(int(1)<<(slot%masksPerPlane)))
				hasMask[slot] = 1
			}
		}
		size := slots / masksPerPlane * width * height
		for plane := range slices.Chunk(planes[i*size:][:size], width*height) {
			repeatEdges(plane, width, v.x.Frame, v.y.Frame)
		}
	}
}

// repeatEdges copies an image's last column and row into its padding. A target
// is interpolated up to the very edge, where it would otherwise fade.
func repeatEdges(plane []float32, width, columns, rows int) {
	if columns < width {
		for y := range rows {
			plane[y*width+columns] = plane[y*width+columns-1]
		}
	}
	copy(plane[rows*width:], plane[(rows-1)*width:rows*width])
}

func drawKeys(keys []float32, rng *rand.Rand) {
	for i := range keys {
		keys[i] = rng.Float32()
	}
}
