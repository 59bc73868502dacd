package difficulty

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"sync"

	"golang.org/x/image/draw"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/models/internal/pixels"
	"github.com/go-spl/spl/nn"
)

const (
	defaultSide, leastSide, greatestSide = 224, 64, 1024 // 224 is ImageNet's
	// batchPixels bounds the network's memory, whatever the images' side.
	batchPixels = 8 * defaultSide * defaultSide
	// The pyramid has grids of 1×1, 2×2 and 3×3 cells.
	levels, cells = 3, 1 + 4 + 9
)

func checkSide(side int) error {
	if side < leastSide || side > greatestSide || side%32 != 0 {
		return fmt.Errorf("the images' size is %d; it must be a multiple of 32, from %d to %d", side, leastSide, greatestSide)
	}
	return nil
}

// describe gives use the descriptor of each image in turn, for it to keep.
func (n *Network) describe(ctx context.Context, set *dataset.Set, side int, use func(i int, descriptor []float32) error) error {
	if n.engine == nil {
		return errors.New("the network is empty: make it with NewNetwork")
	}
	n.mutex.Lock()
	defer n.mutex.Unlock()
	batch := max(1, batchPixels/(side*side))
	images := nn.NewTensor(batch, side, side, 3)
	program, err := n.program(images)
	if err != nil {
		return err
	}
	for first := 0; first < set.Len(); first += batch {
		examples := set.Examples[first:min(set.Len(), first+batch)]
		if err := cmp.Or(ctx.Err(), load(images, examples)); err != nil {
			return err
		}
		outputs, err := program.Run(nn.Tensors{imagesInput: images}, 0)
		if err != nil {
			return err
		}
		for i, example := range examples {
			descriptor, length := pool(outputs[mapsOutput], i)
			if !finite(length) {
				return fmt.Errorf("the network's features of image %q are not finite: its weights are damaged", example.ID)
			}
			if err := use(first+i, descriptor); err != nil {
				return err
			}
		}
		if n.Progress != nil {
			n.Progress(first+len(examples), set.Len())
		}
	}
	return nil
}

// load stretches the examples to fill the first images of a batch.
func load(batch nn.Tensor, examples []dataset.Example) error {
	side, errs := batch.Shape[1], make([]error, len(examples))
	var loaders sync.WaitGroup
	slots := make(chan struct{}, 8) // a photograph can be far larger than its place in the batch
	for i := range examples {
		loaders.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			var whole *image.RGBA
			if whole, errs[i] = examples[i].Image(); errs[i] != nil {
				return
			}
			square := image.NewRGBA(image.Rect(0, 0, side, side))
			draw.BiLinear.Scale(square, square.Rect, whole, whole.Rect, draw.Src, nil)
			size := 3 * side * side
			pixels.FromRGBA(square).Draw(batch.Data[i*size:][:size], side, pixels.Whole(side), pixels.Whole(side))
		})
	}
	loaders.Wait()
	return cmp.Or(errs...)
}

// pool returns the mean of each channel of one square feature map over each cell
// of the pyramid, scaled to a length of 1, and the length before. Where a side
// does not divide evenly the cells overlap, as in PyTorch's adaptive pooling.
func pool(maps nn.Tensor, index int) (descriptor []float32, length float64) {
	side, channels := maps.Shape[1], maps.Shape[3]
	values := maps.Data[index*side*side*channels:]
	descriptor = make([]float32, cells*channels)
	rest := descriptor
	for grid := 1; grid <= levels; grid++ {
		span := func(i int) (from, to int) { return i * side / grid, ((i+1)*side + grid - 1) / grid }
		for cell := range grid * grid {
			top, bottom := span(cell / grid)
			left, right := span(cell % grid)
			share := 1 / float32((bottom-top)*(right-left))
			for y := top; y < bottom; y++ {
				for x := left; x < right; x++ {
					axpy(rest[:channels], share, values[(y*side+x)*channels:][:channels])
				}
			}
			rest = rest[channels:]
		}
	}
	if length = math.Sqrt(dot(descriptor, descriptor)); length > 0 {
		scale(descriptor, 1/length)
	}
	return descriptor, length
}
