//go:build peer && linux

package benchmarks

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/models/resnet"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/safetensors"
	"github.com/go-spl/spl/run"
	"github.com/go-spl/spl/train"
)

// BenchmarkClassifier sets a ResNet's training step beside torchvision's, with
// batch norm and AdamW.
func BenchmarkClassifier(b *testing.B) {
	for _, backbone := range []resnet.Backbone{resnet.ResNet18, resnet.ResNet50} {
		compare(b, string(backbone), job{Task: "classifier", Backbone: backbone, Width: 128, Height: 128, Classes: 10, Batch: 16, Untimed: 2, Timed: 3})
	}
}

// BenchmarkFeatures sets what --freeze does with 1,000 JPEG files beside
// torchvision: reading, resizing, and a ResNet-18 up to its last layer.
func BenchmarkFeatures(b *testing.B) {
	compare(b, "resnet18", job{Task: "features", Backbone: resnet.ResNet18, Width: 224, Height: 224, Batch: 16, Timed: 1000})
}

// writeNoise writes the pixels of one batch, by channel, which every step takes.
func (j job) writeNoise(tb testing.TB) {
	tb.Helper()
	pixels := make([]byte, j.Batch*3*j.Height*j.Width)
	_, _ = rand.NewChaCha8([32]byte{}).Read(pixels) // it never fails
	require.NoError(tb, os.WriteFile(filepath.Join(j.Folder, "pixels"), pixels, 0o600))
}

func (j job) trainClassifier(tb testing.TB) cost {
	tb.Helper()
	pixels, err := os.ReadFile(filepath.Join(j.Folder, "pixels"))
	require.NoError(tb, err)
	images := &dataset.Images{Height: j.Height, Width: j.Width, Channels: 3, Pixels: pixels}
	model, err := resnet.New(j.Backbone, j.Classes, j.Height, j.Width)
	require.NoError(tb, err)
	file, _, err := safetensors.ReadFile(j.weights())
	require.NoError(tb, err)
	start, err := model.Adapt(file)
	require.NoError(tb, err)
	return j.train(tb, train.Problem{
		Samples: j.Batch,
		Batch: func(dst nn.Tensors, ids []int, _ *rand.Rand) error {
			labels := dst.Resize("labels", len(ids))
			for i, id := range ids {
				labels[i] = float32(id % j.Classes)
			}
			return model.Inputs(dst, images, ids, nil)
		},
		Build: func(b *nn.Builder, batch nn.Tensors) (train.Losses, error) {
			return train.Losses{Train: b.CrossEntropy(model.Logits(b, batch, true), b.Input("labels", j.Batch))}, nil
		},
	}, train.Settings{Start: start.Params, Optimizer: nn.AdamW{WeightDecay: 0.01}})
}

// writePhotos writes waves under grain, as JPEG files with the size of ImageNet's:
// 500×375 pixels in about 100 kB. They repeat, but never one after another.
func (j job) writePhotos(tb testing.TB) {
	tb.Helper()
	rng, files := rand.New(rand.NewPCG(1, 1)), make([]bytes.Buffer, min(j.Timed, 25))
	for i := range files {
		photo, pitch := image.NewRGBA(image.Rect(0, 0, 500, 375)), 0.2*rng.Float64()
		for at := range photo.Pix {
			x, y, channel := float64(at%photo.Stride/4), float64(at/photo.Stride), float64(at%4)
			photo.Pix[at] = uint8(100 + 90*math.Sin(pitch*x+channel)*math.Sin(y/(9+channel)) + 50*rng.Float64())
		}
		require.NoError(tb, jpeg.Encode(&files[i], photo, &jpeg.Options{Quality: 92}))
	}
	tb.Logf("a file has %d bytes", files[0].Len())
	for i := range j.Timed {
		folder := filepath.Join(j.Folder, "photos", fmt.Sprint("class", 2*i/j.Timed))
		require.NoError(tb, os.MkdirAll(folder, 0o700))
		require.NoError(tb, os.WriteFile(filepath.Join(folder, fmt.Sprintf("%04d.jpg", i)), files[i%len(files)].Bytes(), 0o600))
	}
}

// features times a whole run of one step, so unlike the peer's our time includes
// the loading of the weights.
func (j job) features(tb testing.TB) cost {
	tb.Helper()
	features, stop := &run.Features{}, measure(tb)
	_, err := run.Train(tb.Context(), run.Settings{
		Data: filepath.Join(j.Folder, "photos"), Pretrained: j.weights(), Features: features,
		Recipe: run.Recipe{Freeze: true, Size: j.Width, Steps: 1},
	})
	require.NoError(tb, err)
	require.Len(tb, features.Training, j.Timed)
	var mean float64
	for _, row := range features.Training {
		for _, v := range row {
			mean += float64(v) / float64(len(row)*j.Timed)
		}
	}
	return stop(mean)
}
