package data

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"image/color"
	"slices"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/run/internal/resize"
)

// Shape is that of images in memory.
type Shape struct {
	Height   int `json:"height"`
	Width    int `json:"width"`
	Channels int `json:"channels"`
}

// ShapeOf returns that of the images.
func ShapeOf(images *dataset.Images) Shape {
	return Shape{images.Height, images.Width, images.Channels}
}

// Size is the number of values in an image.
func (s Shape) Size() int { return s.Height * s.Width * s.Channels }

// Valid reports whether there can be such images.
func (s Shape) Valid() bool {
	return min(s.Height, s.Width) > 0 && max(s.Height, s.Width) <= 1<<24 && (s.Channels == 1 || s.Channels == 3)
}

func (s Shape) String() string {
	colours := cmp.Or(map[int]string{1: "grey", 3: "RGB"}[s.Channels], fmt.Sprintf("%d channels, not 1 or 3", s.Channels))
	return fmt.Sprintf("%d×%d pixels in %s", s.Width, s.Height, colours)
}

// blank returns n black images.
func (s Shape) blank(n int) *dataset.Images {
	return &dataset.Images{Height: s.Height, Width: s.Width, Channels: s.Channels, Pixels: make([]uint8, n*s.Size())}
}

// picture returns pixels, which are laid out by channel, as an image.
func (s Shape) picture(pixels []uint8) image.Image {
	bounds, plane := image.Rect(0, 0, s.Width, s.Height), s.Width*s.Height
	if s.Channels == 1 {
		return &image.Gray{Pix: pixels, Stride: s.Width, Rect: bounds}
	}
	picture := image.NewRGBA(bounds)
	for at := range plane {
		picture.SetRGBA(at%s.Width, at/s.Width, color.RGBA{pixels[at], pixels[plane+at], pixels[2*plane+at], 255})
	}
	return picture
}

// fit writes a picture into pixels, by channel, stretched to the shape. Colour
// becomes grey if the shape is.
func (s Shape) fit(pixels []uint8, picture *image.RGBA) {
	if picture.Rect.Size() != image.Pt(s.Width, s.Height) {
		picture = resize.Stretch(picture, s.Width, s.Height)
	}
	plane := s.Width * s.Height
	for y := range s.Height {
		row := picture.Pix[y*picture.Stride:]
		for at := y * s.Width; at < (y+1)*s.Width; at, row = at+1, row[4:] {
			if s.Channels == 1 {
				pixels[at] = color.GrayModel.Convert(color.RGBA{row[0], row[1], row[2], 255}).(color.Gray).Y
			} else {
				pixels[at], pixels[plane+at], pixels[2*plane+at] = row[0], row[1], row[2]
			}
		}
	}
}

// UsualShape returns the size of a typical one of the set's images, scaled down
// until no side is over longest.
func UsualShape(set *dataset.Set, longest int) (Shape, error) {
	const looks = 15
	var heights, widths []int
	for _, i := range Evenly(set.Len(), looks) {
		picture, err := set.Examples[i].Image()
		if err != nil {
			return Shape{}, err
		}
		heights, widths = append(heights, picture.Rect.Dy()), append(widths, picture.Rect.Dx())
	}
	slices.Sort(heights)
	slices.Sort(widths)
	height, width := heights[len(heights)/2], widths[len(widths)/2]
	side := max(height, width, longest)
	return Shape{max(1, height*longest/side), max(1, width*longest/side), 3}, nil
}

// A Gallery gives a split's images in one shape. It keeps as many in memory as
// its bound allows, and reads the others whenever they are asked for. It is safe
// for concurrent use.
type Gallery struct {
	set  *dataset.Set
	Kept *dataset.Images // the first of the set's
}

// GalleryBytes is the bound of a run's galleries.
const GalleryBytes = 1 << 30

// Gallery keeps up to so many bytes of the images.
func (s *Split) Gallery(ctx context.Context, shape Shape, bytes int) (*Gallery, error) {
	if s.Images != nil && ShapeOf(s.Images) == shape {
		return &Gallery{s.Set, s.Images}, nil
	}
	g := &Gallery{s.Set, shape.blank(min(s.Len(), bytes/shape.Size()))}
	return g, ForEach(ctx, g.Kept.Len(), func(id int) error { return g.read(g.Kept.Image(id), id) })
}

// Len returns the number of images, which is 0 for nil.
func (g *Gallery) Len() int {
	if g == nil {
		return 0
	}
	return g.set.Len()
}

func (g *Gallery) read(pixels []uint8, id int) error {
	picture, err := g.set.Examples[id].Image()
	if err == nil {
		ShapeOf(g.Kept).fit(pixels, picture)
	}
	return err
}

// Fetch returns images that hold those with the given ids, and where they are in them.
func (g *Gallery) Fetch(ids []int) (*dataset.Images, []int, error) {
	if slices.Max(ids) < g.Kept.Len() {
		return g.Kept, ids, nil
	}
	images := ShapeOf(g.Kept).blank(len(ids))
	return images, Evenly(len(ids), len(ids)), ForEach(context.Background(), len(ids), func(i int) error {
		if ids[i] >= g.Kept.Len() {
			return g.read(images.Image(i), ids[i])
		}
		copy(images.Image(i), g.Kept.Image(ids[i]))
		return nil
	})
}

// Picture returns an image as the network sees it.
func (g *Gallery) Picture(id int) (image.Image, error) {
	images, at, err := g.Fetch([]int{id})
	if err != nil {
		return nil, err
	}
	return ShapeOf(images).picture(images.Image(at[0])), nil
}
