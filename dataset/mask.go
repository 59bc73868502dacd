package dataset

import (
	"fmt"
	"image"
	"sync"

	"github.com/go-spl/spl/dataset/internal/picture"
)

// Mask is a set of pixels of an image, kept as runs down its columns, as COCO
// does. It never changes, and is safe for concurrent use.
type Mask struct {
	width, height int

	once     sync.Once
	polygons [][]float64 // nil unless it was made from them

	// edges holds the start and the end of each run of set pixels, strictly
	// rising. Pixel (x, y) is at position x·height + y.
	edges  []uint32
	area   int
	bounds image.Rectangle
}

// MaskFromRuns returns the mask that has runs[0] clear pixels, then runs[1] set
// ones, and so on, going down each column from the left. The runs must add up
// to width·height.
func MaskFromRuns(width, height int, runs []uint32) (*Mask, error) {
	if err := checkMaskSize(width, height); err != nil {
		return nil, err
	}
	edges := make([]uint32, 0, len(runs))
	var position uint64
	for i, run := range runs {
		position += uint64(run)
		if i%2 == 1 || i+1 < len(runs) { // a last, clear run starts nothing
			edges = toggle(edges, uint32(position))
		}
	}
	if position != uint64(width*height) {
		return nil, fmt.Errorf("the runs cover %d pixels, but a mask of %d×%d has %d", position, width, height, width*height)
	}
	return &Mask{width: width, height: height, edges: edges}, nil
}

// MaskFromBitmap returns the mask, for an image of the given size, of the
// bitmap's pixels that are at least half opaque. The bitmap's bounds say where
// in the image it lies, so it need only cover the object.
func MaskFromBitmap(width, height int, bitmap *image.Alpha) (*Mask, error) {
	if err := checkMaskSize(width, height); err != nil {
		return nil, err
	}
	var edges []uint32
	within := bitmap.Rect.Intersect(image.Rect(0, 0, width, height))
	for x := within.Min.X; x < within.Max.X; x++ {
		inside := false
		for y := within.Min.Y; y < within.Max.Y; y++ {
			if set := bitmap.Pix[bitmap.PixOffset(x, y)] >= 128; set != inside {
				edges, inside = toggle(edges, uint32(x*height+y)), set
			}
		}
		if inside {
			edges = toggle(edges, uint32(x*height+within.Max.Y))
		}
	}
	return &Mask{width: width, height: height, edges: edges}, nil
}

func checkMaskSize(width, height int) error {
	if min(width, height) < 1 || max(width, height) > picture.MaxSide {
		return fmt.Errorf("a mask cannot be %d×%d pixels; each side must be from 1 to %d", width, height, picture.MaxSide)
	}
	return nil
}

// toggle adds an edge, or cancels the last one if that would leave a run of no pixels.
func toggle(edges []uint32, position uint32) []uint32 {
	if last := len(edges) - 1; last >= 0 && edges[last] == position {
		return edges[:last]
	}
	return append(edges, position)
}

// Size returns the size of the mask's image.
func (m *Mask) Size() (width, height int) { return m.width, m.height }

// Area returns the number of set pixels.
func (m *Mask) Area() int {
	m.once.Do(m.prepare)
	return m.area
}

// Bounds returns the smallest box around the set pixels, or the zero Box if there are none.
func (m *Mask) Bounds() Box {
	m.once.Do(m.prepare)
	return Corners(float64(m.bounds.Min.X), float64(m.bounds.Min.Y), float64(m.bounds.Max.X), float64(m.bounds.Max.Y))
}

// Intersection returns the number of pixels set in both masks, without
// decoding either. Masks of different sizes share none.
func (m *Mask) Intersection(other *Mask) int {
	m.once.Do(m.prepare)
	other.once.Do(other.prepare)
	if m.width != other.width || m.height != other.height || !m.bounds.Overlaps(other.bounds) {
		return 0
	}
	shared := 0
	for a, b := m.edges, other.edges; len(a) > 1 && len(b) > 1; {
		if start, end := max(a[0], b[0]), min(a[1], b[1]); start < end {
			shared += int(end - start)
		}
		if a[1] < b[1] {
			a = a[2:]
		} else {
			b = b[2:]
		}
	}
	return shared
}

// Runs returns the mask in the form that MaskFromRuns takes.
func (m *Mask) Runs() []uint32 {
	m.once.Do(m.prepare)
	runs := make([]uint32, 0, len(m.edges)+1)
	var position uint32
	for _, edge := range m.edges {
		runs, position = append(runs, edge-position), edge
	}
	if rest := uint32(m.width*m.height) - position; rest > 0 {
		runs = append(runs, rest)
	}
	return runs
}

// Bitmap decodes the mask, to 255 for a set pixel and 0 for a clear one. The
// bitmap covers only the mask's Bounds, in the coordinates of the image; its
// AlphaAt method gives 0 outside them. It takes a byte for each of its pixels, so
// load the image first, which checks its size, if the annotations are not trusted.
func (m *Mask) Bitmap() *image.Alpha {
	m.once.Do(m.prepare)
	bitmap := image.NewAlpha(m.bounds)
	for i := 0; i < len(m.edges); i += 2 {
		x, y := int(m.edges[i])/m.height, int(m.edges[i])%m.height
		for range m.edges[i+1] - m.edges[i] {
			bitmap.Pix[bitmap.PixOffset(x, y)] = 255
			if y++; y == m.height {
				x, y = x+1, 0
			}
		}
	}
	return bitmap
}

// prepare does the work that is put off until a mask is first used.
func (m *Mask) prepare() {
	if m.polygons != nil {
		m.edges = rasterise(m.width, m.height, m.polygons)
	}
	if len(m.edges) == 0 {
		return
	}
	height := uint32(m.height)
	top, bottom := height, uint32(0)
	for i := 0; i < len(m.edges); i += 2 {
		y, length := m.edges[i]%height, m.edges[i+1]-m.edges[i]
		m.area += int(length)
		if y+length > height { // the run goes on in the next column
			y, length = 0, height
		}
		top, bottom = min(top, y), max(bottom, y+length)
	}
	left, right := m.edges[0]/height, (m.edges[len(m.edges)-1]-1)/height+1
	m.bounds = image.Rect(int(left), int(top), int(right), int(bottom))
}
