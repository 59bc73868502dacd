//go:build peer

package data

import (
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/imageset"
	"github.com/go-spl/spl/models/rcnn"
	"github.com/go-spl/spl/models/resnet"
	"github.com/go-spl/spl/nn"
)

// BenchmarkLoading makes a run's training batches from JPEG files of Pascal VOC, none
// of them kept in memory. With -cpu 1 it gives the images a second of one core.
func BenchmarkLoading(b *testing.B) {
	dir := b.TempDir()
	output, err := exec.Command("tar", "-xf", "../../../../shared/data/voc100.tar.xz", "-C", dir, "--no-same-owner").CombinedOutput()
	require.NoError(b, err, string(output))
	set, err := imageset.Open(filepath.Join(dir, "voc100"), "")
	require.NoError(b, err)
	for i := range set.Examples { // the set has no masks, and any shape costs about the same
		e := &set.Examples[i]
		for j := range e.Objects {
			box := e.Objects[j].Box
			e.Objects[j].Mask, err = dataset.MaskFromPolygons(e.Width, e.Height, [][]float64{{box.X, box.Y, box.MaxX(), box.Y, box.MaxX(), box.MaxY(), box.X, box.MaxY()}})
			require.NoError(b, err)
		}
	}
	files := set.Len()
	set.Examples = slices.Repeat(set.Examples, 100) // too many for a detector to keep

	measure := func(name string, batch int, load func(nn.Tensors, []int, *rand.Rand) error) {
		b.Run(name, func(b *testing.B) {
			rng, inputs := rand.New(rand.NewPCG(1, 1)), nn.Tensors{}
			for b.Loop() {
				require.NoError(b, load(inputs, rng.Perm(files)[:batch], rng))
			}
			b.ReportMetric(float64(b.N*batch)/b.Elapsed().Seconds(), "images/s")
		})
	}
	for _, name := range []string{"faster-rcnn", "mask-rcnn"} {
		model, err := rcnn.New(resnet.ResNet50, set, name == "mask-rcnn")
		require.NoError(b, err)
		measure(name, 16, model.Batches(set).Inputs)
	}
	model := &resnet.Model{Body: resnet.Body{Backbone: resnet.ResNet50}, Classes: 2, Height: 224, Width: 224, Augment: true}
	set.Examples = set.Examples[:files]
	for name, bytes := range map[string]int{"resnet": 0, "resnet in memory": GalleryBytes} {
		gallery, err := splitOf(set).Gallery(b.Context(), Shape{model.Height, model.Width, 3}, bytes)
		require.NoError(b, err)
		measure(name, 32, func(dst nn.Tensors, ids []int, rng *rand.Rand) error {
			images, at, err := gallery.Fetch(ids)
			if err != nil {
				return err
			}
			return model.Inputs(dst, images, at, rng)
		})
	}
}
