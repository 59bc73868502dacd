package rcnn

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/models/internal/pixels"
)

// A view is a picture and its objects as the network sees them.
type view struct {
	*picture
	x, y    pixels.Span
	objects []dataset.Object // with their boxes in the view's coordinates
	indexes []int            // of those among the example's
}

// view returns the whole picture at the model's size.
func (m *Model) view(p *picture) view {
	width, height := m.resized(p.width, p.height)
	return view{picture: p, x: pixels.Whole(width), y: pixels.Whole(height)}
}

func (m *Model) trainingView(p *picture, example *dataset.Example, rng *rand.Rand) (view, error) {
	v := m.view(p)
	for index, object := range example.Objects {
		if object.Class < 0 || object.Class >= m.Classes {
			return v, fmt.Errorf("image %s has an object of class %d, but the model has %d classes", example.ID, object.Class+1, m.Classes)
		}
		box := object.Box
		object.Box = dataset.Corners(max(box.X, 0), max(box.Y, 0), min(box.MaxX(), float64(p.width)), min(box.MaxY(), float64(p.height)))
		// The margin keeps a box from vanishing when it is rounded to float32.
		if least := 1e-5 * float64(max(p.width, p.height)); !object.Ignored() && object.Box.W > least && object.Box.H > least {
			v.objects, v.indexes = append(v.objects, object), append(v.indexes, index)
		}
	}
	v.x.Flip = !m.NoFlip && rng.IntN(2) == 1
	if m.Jitter > 0 {
		v.jitter(m.Jitter, rng)
	}
	for i := range v.objects {
		v.objects[i].Box = v.place(v.objects[i].Box)
	}
	return v, nil
}

// place returns where a box of the annotations lies in the view.
func (v *view) place(box dataset.Box) dataset.Box {
	left, right := v.x.Place(box.X, v.width), v.x.Place(box.MaxX(), v.width)
	return dataset.Corners(min(left, right), v.y.Place(box.Y, v.height), max(left, right), v.y.Place(box.MaxY(), v.height))
}

// jitter zooms and moves the picture within its frame, cutting no object.
func (v *view) jitter(share float64, rng *rand.Rand) {
	left, top, right, bottom := float64(v.width), float64(v.height), 0.0, 0.0
	for _, object := range v.objects {
		left, right = min(left, object.Box.X), max(right, object.Box.MaxX())
		top, bottom = min(top, object.Box.Y), max(bottom, object.Box.MaxY())
	}
	zoom := 1 + share*(2*rng.Float64()-1)
	if len(v.objects) > 0 {
		zoom = min(zoom, float64(v.width)/(right-left), float64(v.height)/(bottom-top))
	}
	v.x.Length = max(int(zoom*float64(v.x.Frame)), 1)
	v.y.Length = max(int(zoom*float64(v.y.Frame)), 1)
	if len(v.objects) == 0 {
		return
	}
	all := v.place(dataset.Corners(left, top, right, bottom))
	v.x.Offset = drawOffset(v.x, all.X, all.MaxX(), rng)
	v.y.Offset = drawOffset(v.y, all.Y, all.MaxY(), rng)
}

// drawOffset returns an offset that leaves a small picture inside its frame, or
// has a large one fill it, and keeps the part between from and to in view.
func drawOffset(s pixels.Span, from, to float64, rng *rand.Rand) int {
	slack := s.Frame - s.Length
	lowest := max(min(slack, 0), -int(from))
	highest := min(max(slack, 0), s.Frame-int(math.Ceil(to)))
	return lowest + rng.IntN(max(highest-lowest, 0)+1)
}
