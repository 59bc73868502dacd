//go:build peer && linux

package benchmarks

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/coco"
	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/models/rcnn"
	"github.com/go-spl/spl/models/resnet"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/safetensors"
	"github.com/go-spl/spl/train"
)

// The tiny jobs have the sizes and the crowding of BCCD and of Penn-Fudan.
var (
	tinyBoxes = job{Task: "detector", Backbone: resnet.Tiny, Width: 320, Height: 240, Classes: 3, Objects: 13, Batch: 4, Untimed: 5, Timed: 40}
	tinyMasks = job{Task: "detector", Backbone: resnet.Tiny, Masks: true, Width: 192, Height: 192, Classes: 1, Objects: 3, Batch: 4, Untimed: 5, Timed: 40}
)

// BenchmarkDetector sets our training step beside torchvision's.
func BenchmarkDetector(b *testing.B) {
	compare(b, "tiny/faster", tinyBoxes)
	compare(b, "tiny/mask", tinyMasks)
	large := job{Task: "detector", Backbone: resnet.ResNet50, Width: 512, Height: 384, Classes: 8, Objects: 8, Batch: 2, Untimed: 2, Timed: 2}
	compare(b, "resnet50/faster", large)
	large.Masks = true
	compare(b, "resnet50/mask", large)
}

// BenchmarkDetectorMemory sets the peak memory of a run of 1,000 steps beside
// that of its first 250. A growth of 1 is flat memory.
func BenchmarkDetectorMemory(b *testing.B) {
	j := tinyMasks
	j.Folder, j.Threads, j.Untimed, j.Timed = b.TempDir(), runtime.NumCPU(), 1, 1
	j.writeScenes(b)
	j.pytorch(b)
	j.Untimed, j.Timed = 250, 750
	for b.Loop() {
		c := j.spl(b)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(c.Peak/1e6, "peak-MB")
		b.ReportMetric(c.Peak/c.EarlyPeak, "growth")
	}
}

// writeScenes draws ellipses on noise, in a colour for each class.
func (j job) writeScenes(tb testing.TB) {
	tb.Helper()
	rng := rand.New(rand.NewPCG(1, 1))
	set := &dataset.Set{}
	for class := range j.Classes {
		set.Classes = append(set.Classes, dataset.Class{Name: fmt.Sprint("class", class+1), Number: int64(class + 1)})
	}
	for i := range 16 {
		example := dataset.Example{ID: fmt.Sprint(i + 1), Number: int64(i + 1), Width: j.Width, Height: j.Height}
		example.File = filepath.Join(j.Folder, example.ID+".png")
		picture := image.NewRGBA(image.Rect(0, 0, j.Width, j.Height))
		for at := range j.Width * j.Height {
			picture.Set(at%j.Width, at/j.Width, color.Gray{Y: uint8(rng.IntN(128))})
		}
		for range j.Objects {
			w, h := (0.1+0.3*rng.Float64())*float64(j.Height), (0.1+0.3*rng.Float64())*float64(j.Height)
			box := dataset.Box{X: rng.Float64() * (float64(j.Width) - w), Y: rng.Float64() * (float64(j.Height) - h), W: w, H: h}
			mask, err := dataset.MaskFromPolygons(j.Width, j.Height, drawOutline(rng, box))
			require.NoError(tb, err)
			class := rng.IntN(j.Classes)
			paint := color.RGBA{uint8(255 - 30*class), uint8(100 * class), uint8(rng.IntN(256)), 255}
			draw.DrawMask(picture, picture.Rect, image.NewUniform(paint), image.Point{}, mask.Bitmap(), image.Point{}, draw.Over)
			example.Objects = append(example.Objects, dataset.Object{Class: class, Box: box, Mask: mask, Area: float64(mask.Area())})
		}
		require.NoError(tb, output.File(example.File, func(w io.Writer) error { return png.Encode(w, picture) }))
		set.Examples = append(set.Examples, example)
	}
	require.NoError(tb, coco.Write(filepath.Join(j.Folder, "truth.json"), set))
}

// detector returns our detector with the peer's starting weights, which must fit it exactly.
func (j job) detector(tb testing.TB) (*rcnn.Model, nn.Tensors) {
	tb.Helper()
	model := &rcnn.Model{
		Body: resnet.Body{Backbone: j.Backbone}, Classes: j.Classes, Masks: j.Masks,
		MinSize: j.Height, MaxSize: j.Width, Padding: 32,
	}
	file, _, err := safetensors.ReadFile(j.weights())
	require.NoError(tb, err)
	start, err := model.Adapt(file)
	require.NoError(tb, err)
	require.Empty(tb, slices.Concat(start.Fresh, start.Unused))
	return model, start.Params
}

func (j job) trainDetector(tb testing.TB) cost {
	tb.Helper()
	set, err := coco.Read(filepath.Join(j.Folder, "truth.json"), "")
	require.NoError(tb, err)
	model, start := j.detector(tb)
	problem := train.Problem{
		Samples: set.Len(), Batch: model.Batches(set).Inputs,
		Build: func(b *nn.Builder, batch nn.Tensors) (train.Losses, error) {
			losses := model.Losses(b, batch)
			terms := map[string]*gorgonia.Node{"class": losses.Image.Class, "box": losses.Image.Box, "missed": losses.Missed}
			return train.Losses{Train: losses.Batch.Total, Table: losses.Image.Total}.WithTerms(terms), nil
		},
	}
	settings := train.Settings{Start: start, Optimizer: nn.SGD{Momentum: 0.9, WeightDecay: 1e-4}, ClipNorm: 10}
	if j.Backbone == resnet.Tiny {
		settings.Optimizer = nn.AdamW{WeightDecay: 0.01}
	}
	return j.train(tb, problem, settings)
}
