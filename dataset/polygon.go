package dataset

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/go-spl/spl/dataset/internal/picture"
)

// COCO's masks are defined by how its tools fill a polygon: the vertices are
// rounded to a grid five times finer than the pixels, each side is traced as a
// digital line on that grid, and a pixel is set when an odd number of sides
// cross its column's centre above it. Only the crossings matter, so they are
// found directly here, and a side costs no more than the columns that it spans.
const (
	fineness = 5
	centre   = fineness / 2 // column x is crossed between fine columns 5x+2 and 5x+3

	maxCoordinate = 1e8
	maxCrossings  = 1 << 22
)

// MaskFromPolygons returns the union of polygons, each x₁, y₁, x₂, y₂, … in the
// coordinates of a Box, with the very pixels that COCO's tools give it. The
// polygons are kept, not copied, and are filled when the mask is first used.
func MaskFromPolygons(width, height int, polygons [][]float64) (*Mask, error) {
	if err := checkMaskSize(width, height); err != nil {
		return nil, err
	}
	for i, polygon := range polygons {
		if len(polygon)%2 != 0 {
			return nil, fmt.Errorf("polygon %d has %d coordinates, which do not make pairs", i+1, len(polygon))
		}
		for _, value := range polygon {
			if !(math.Abs(value) <= maxCoordinate) {
				return nil, fmt.Errorf("polygon %d has the coordinate %g; the limit is ±%g", i+1, value, maxCoordinate)
			}
		}
	}
	if crossings := picture.Crossings(width, polygons); crossings > maxCrossings {
		return nil, fmt.Errorf("the outline crosses %.0f columns of pixels; the limit is %d", crossings, maxCrossings)
	}
	return &Mask{width: width, height: height, polygons: polygons}, nil
}

// Polygons returns those that the mask was made from, or nil. They must not be changed.
func (m *Mask) Polygons() [][]float64 { return m.polygons }

// rasterise returns the edges of the union of the polygons.
func rasterise(width, height int, polygons [][]float64) []uint32 {
	if len(polygons) == 1 {
		return fill(width, height, polygons[0])
	}
	var runs [][2]uint32
	for _, polygon := range polygons {
		for run := range slices.Chunk(fill(width, height, polygon), 2) {
			runs = append(runs, [2]uint32(run))
		}
	}
	slices.SortFunc(runs, func(a, b [2]uint32) int { return cmp.Compare(a[0], b[0]) })
	edges := make([]uint32, 0, 2*len(runs))
	for _, run := range runs {
		if last := len(edges) - 1; last >= 0 && run[0] <= edges[last] {
			edges[last] = max(edges[last], run[1])
		} else {
			edges = append(edges, run[0], run[1])
		}
	}
	return edges
}

// fill returns the edges of one polygon.
func fill(width, height int, polygon []float64) []uint32 {
	var crossings []uint32
	for i := 0; i < len(polygon); i += 2 {
		next := (i + 2) % len(polygon)
		s := newSide(snap(polygon[i], polygon[i+1]), snap(polygon[next], polygon[next+1]))
		left, right := min(s.from.x, s.to.x), max(s.from.x, s.to.x)
		for x := pixelFrom(left); x < width && x*fineness+centre < right; x++ {
			y := min(pixelFrom(s.rowLeaving(x*fineness+centre)), height)
			crossings = append(crossings, uint32(x*height+y))
		}
	}
	slices.Sort(crossings)
	edges := crossings[:0]
	for _, position := range crossings {
		edges = toggle(edges, position)
	}
	return edges
}

// pixelFrom returns the first pixel, from 0, whose centre is not before a fine coordinate.
func pixelFrom(fine int) int { return max(0, (fine-centre+fineness-1)/fineness) }

type finePoint struct{ x, y int }

// The conversions to float64 here and below forbid fused multiply-adds, which round differently.
func snap(x, y float64) finePoint {
	return finePoint{int(float64(fineness*x) + 0.5), int(float64(fineness*y) + 0.5)}
}

// A side is a digital line. It is walked in rising order of x, or of y if it is steep.
type side struct {
	from, to finePoint
	steep    bool
	slope    float64 // how far the other coordinate moves in a step
}

func newSide(a, b finePoint) side {
	steep := max(a.y-b.y, b.y-a.y) > max(a.x-b.x, b.x-a.x)
	if steep && a.y > b.y || !steep && a.x > b.x {
		a, b = b, a
	}
	dx, dy := float64(b.x-a.x), float64(b.y-a.y)
	if steep {
		return side{a, b, true, dx / dy}
	}
	return side{a, b, false, dy / dx}
}

// across returns the coordinate that began at start, after some steps.
func (s side) across(start, steps int) int {
	return int(float64(start) + float64(s.slope*float64(steps)) + 0.5)
}

// rowLeaving returns the upper fine row of the step between fine columns x and x+1.
func (s side) rowLeaving(x int) int {
	if !s.steep {
		return min(s.across(s.from.y, x-s.from.x), s.across(s.from.y, x+1-s.from.x))
	}
	crossed := func(steps int) bool { return (s.across(s.from.x, steps) > x) == (s.slope > 0) }
	// The exact line says where to look, and rounding may move the answer by a step.
	steps := int((float64(x-s.from.x) + 0.5) / s.slope)
	for crossed(steps) {
		steps--
	}
	for !crossed(steps + 1) {
		steps++
	}
	return s.from.y + steps
}
