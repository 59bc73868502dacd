package data

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/spld"
)

// thumbnailSide is the most cells along a side of an image, for clustering.
const thumbnailSide = 7

// Clusters returns each image's, among so many that k-means finds on thumbnails.
func (s *Split) Clusters(ctx context.Context, clusters int, seed uint64) ([]int, error) {
	shape := Shape{thumbnailSide, thumbnailSide, 3}
	if s.Images != nil {
		shape = ShapeOf(s.Images)
	}
	small, err := s.Gallery(ctx, shape, math.MaxInt)
	if err != nil {
		return nil, err
	}
	return spld.Cluster(thumbnails(small.Kept), clusters, seed)
}

// RarestClasses returns the rarest class in each image, which is the one that most
// needs the image. Those without objects have a number of their own.
func (s *Split) RarestClasses() []int {
	counts, groups := s.Counts(), slices.Repeat([]int{len(s.Classes)}, s.Len())
	for i, classes := range s.ObjectClasses() {
		if classes != nil {
			groups[i] = slices.MinFunc(classes, func(a, b int) int { return cmp.Or(counts[a]-counts[b], a-b) })
		}
	}
	return groups
}

// thumbnails returns each image as a row of the sums over a coarse grid.
func thumbnails(images *dataset.Images) *mat.Dense {
	height, width := min(images.Height, thumbnailSide), min(images.Width, thumbnailSide)
	cells := make([]int, 0, ShapeOf(images).Size()) // by pixel
	for line := range images.Channels * images.Height {
		channel, y := line/images.Height, line%images.Height
		for x := range images.Width {
			cells = append(cells, (channel*height+y*height/images.Height)*width+x*width/images.Width)
		}
	}
	features := mat.NewDense(images.Len(), images.Channels*height*width, nil)
	for i := range images.Len() {
		row := features.RawRowView(i)
		for k, pixel := range images.Image(i) {
			row[cells[k]] += float64(pixel)
		}
	}
	return features
}
