//go:build peer && !gpu

package xla_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"
	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/scenes"
	"github.com/go-spl/spl/models/mlp"
	"github.com/go-spl/spl/models/rcnn"
	"github.com/go-spl/spl/models/resnet"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/cpu"
	"github.com/go-spl/spl/nn/internal/op"
	"github.com/go-spl/spl/nn/internal/optest"
	"github.com/go-spl/spl/nn/xla/internal/lower"
	"github.com/go-spl/spl/nn/xla/internal/pjrt"
)

// h100 returns the CUDA plugin's own description of the card, which lies in its file as text.
var h100 = sync.OnceValue(func() string {
	const start, end = "gpu_device_info {", `device_description_str: "NVIDIA H100 80GB HBM3"`
	plugin, _ := os.ReadFile(os.Getenv("SPL_CUDA_PLUGIN"))
	before, _, found := bytes.Cut(plugin, []byte(end))
	if from := bytes.LastIndex(before, []byte(start)); found && from >= 0 {
		return string(before[from:]) + end
	}
	return ""
})

// compileForH100 returns XLA's optimized program.
func compileForH100(t *testing.T, step nn.Step, settings lower.Settings) []byte {
	t.Helper()
	require.NotEmpty(t, h100(), "SPL_CUDA_PLUGIN must name the xla_cuda_plugin.so of JAX")
	program, err := lower.Step(step, settings)
	require.NoError(t, err)
	source := pjrt.Source{Module: program.Module, Spread: program.Spread, Deterministic: settings.Deterministic}
	optimized, err := pjrt.CompileFor(os.Getenv("SPL_CUDA_PLUGIN"), h100(), settings.Replicas, source)
	require.NoError(t, err)
	return optimized
}

var inFloat32, inBFloat16 = lower.Settings{Replicas: 1}, lower.Settings{Replicas: 1, Mixed: true}

func TestOpsCompileForAnH100(t *testing.T) {
	for _, c := range optest.Cases() {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			step, err := c.Step()
			require.NoError(t, err)
			compileForH100(t, step, inFloat32)
			if uses(t, step, op.Scatter, op.RoIAlignGrad) {
				compileForH100(t, step, lower.Settings{Replicas: 1, Deterministic: true})
			}
			if uses(t, step, op.Affine, op.Conv) {
				compileForH100(t, step, inBFloat16)
			}
		})
	}
	for name := range stockCases {
		t.Run(name, func(t *testing.T) {
			compileForH100(t, stockStep(t, name), inFloat32) // one at a time, as Gorgonia's gradients share constants
		})
	}
}

// Each model's training step is compiled for one GPU in one precision, and for eight in the
// other. To save time, the step that predicts is compiled only in the default precision.
func TestModelsCompileForAnH100(t *testing.T) {
	for name, steps := range map[string]func(t *testing.T, batch int) (training, predicting nn.Step){
		"mlp": mlpSteps, "resnet": resnetSteps, "faster-rcnn": detectorSteps(false), "mask-rcnn": detectorSteps(true),
	} {
		for _, settings := range []lower.Settings{inFloat32, inBFloat16} {
			if settings.Mixed != (name == "faster-rcnn") { // so that each pairing has a detector
				settings.Replicas = 8
			}
			t.Run(fmt.Sprintf("%s %+v", name, settings), func(t *testing.T) {
				t.Parallel()
				training, predicting := steps(t, max(2, settings.Replicas))
				exchanged := collectives(t, compileForH100(t, training, settings))
				if settings.Mixed && name != "faster-rcnn" { // whose predictions are the first part of Mask R-CNN's
					compileForH100(t, predicting, settings)
				}
				if settings.Replicas == 1 {
					require.Empty(t, exchanged)
					return
				}
				params, all := 0, 0
				for _, param := range training.Params {
					params += param.Shape().TotalSize()
				}
				for _, values := range exchanged {
					all += values
				}
				t.Logf("%d parameters, and exchanges of %v", params, exchanged)
				require.InEpsilon(t, params, all, 0.05, "the GPUs should exchange the gradients, and little else")
			})
		}
	}
}

// collectives counts the values that a compiled program's devices exchange, by the kind of op.
func collectives(t *testing.T, optimized []byte) map[string]int {
	const module, computations, instructions, opcode, shape = 1, 3, 2, 2, 3 // the fields, from the outside in
	counts := map[string]int{}
	for _, computation := range fields(t, fields(t, optimized, module)[0], computations) {
		for _, instruction := range fields(t, computation, instructions) {
			name := string(fields(t, instruction, opcode)[0])
			for _, kind := range []string{"all-reduce", "all-gather", "all-to-all", "reduce-scatter", "collective-permute"} {
				if name == kind || name == kind+"-done" {
					counts[kind] += values(t, fields(t, instruction, shape)[0])
				}
			}
		}
	}
	return counts
}

// values counts those of a ShapeProto.
func values(t *testing.T, shape []byte) (count int) {
	const dimensions, tuple = 3, 4
	for _, part := range fields(t, shape, tuple) {
		count += values(t, part)
	}
	if count > 0 {
		return count
	}
	count = 1
	for packed := bytes.Join(fields(t, shape, dimensions), nil); len(packed) > 0; {
		length, n := protowire.ConsumeVarint(packed)
		count, packed = count*int(length), packed[n:]
	}
	return count
}

// fields returns the contents of a message's fields of one number.
func fields(t *testing.T, message []byte, wanted protowire.Number) (found [][]byte) {
	for len(message) > 0 {
		number, _, length := protowire.ConsumeField(message)
		require.NoError(t, protowire.ParseError(length))
		if number == wanted {
			content, _ := protowire.ConsumeBytes(message[protowire.SizeTag(number):])
			found = append(found, content)
		}
		message = message[length:]
	}
	return found
}

// trainingStep lowers the weighted mean of some losses, with all that the optimizer can do.
func trainingStep(t *testing.T, b *nn.Builder, losses *gorgonia.Node, others outputs) nn.Step {
	others["losses"] = losses
	step, err := b.TrainingStep(b.WeightedMean(losses, b.Input("weights", losses.Shape()...)), nn.AdamW{}, others)
	require.NoError(t, err)
	step.ClipNorm = 10
	return step
}

func classifierSteps(t *testing.T, batch int, logits func(b *nn.Builder, training bool) *gorgonia.Node) (training, predicting nn.Step) {
	b := newBuilder()
	predicting, err := b.Step(outputs{"logits": logits(b, false)})
	require.NoError(t, err)
	b = newBuilder()
	return trainingStep(t, b, b.CrossEntropy(logits(b, true), b.Input("labels", batch)), outputs{}), predicting
}

func mlpSteps(t *testing.T, batch int) (training, predicting nn.Step) {
	images := &dataset.Images{Height: 28, Width: 28, Channels: 1, Classes: 10, Labels: []int{0}, Pixels: make([]uint8, 28*28)}
	model, err := mlp.New(images, 256)
	require.NoError(t, err)
	model.Dropout = 0.25
	return classifierSteps(t, batch, func(b *nn.Builder, training bool) *gorgonia.Node {
		inputs, rng := nn.Tensors{}, map[bool]*rand.Rand{true: rand.New(rand.NewPCG(1, 1))}
		require.NoError(t, model.Inputs(inputs, images, make([]int, batch), rng[training]))
		return model.Logits(b, inputs)
	})
}

func resnetSteps(t *testing.T, batch int) (training, predicting nn.Step) {
	model, _ := residual(resnet.Tiny)
	return classifierSteps(t, batch, func(b *nn.Builder, training bool) *gorgonia.Node {
		return model.Logits(b, nn.Tensors{"images": {Shape: []int{batch, model.Height, model.Width, 3}}}, training)
	})
}

// Faster R-CNN has the frozen norms of a pretrained backbone, and Mask R-CNN group norm.
func detectorSteps(masks bool) func(t *testing.T, batch int) (training, predicting nn.Step) {
	return func(t *testing.T, batch int) (training, predicting nn.Step) {
		split, _, err := scenes.Generate(scenes.Settings{Seed: 1, Train: 1, Val: 1, Size: 64})
		require.NoError(t, err)
		model, err := rcnn.New(resnet.Tiny, split.Set, masks)
		require.NoError(t, err)
		if !masks {
			model.Norm, model.FrozenStages = resnet.FrozenNorm, 2
		}
		inputs, b, engine := nn.Tensors{}, newBuilder(), &stepCatcher{Engine: cpu.New()}
		require.NoError(t, model.Batches(split.Set).Inputs(inputs, make([]int, batch), rand.New(rand.NewPCG(1, 1))))
		_, err = model.Predictor(engine).Detect(t.Context(), split.Set)
		require.NoError(t, err)
		weights, err := rcnn.NewBoxWeights(split.Set, nil)
		require.NoError(t, err)
		require.NoError(t, weights.Weigh(inputs, make([]int, batch)))
		losses := model.Losses(b, inputs)
		return trainingStep(t, b, losses.Batch.Total, losses.Evidence()), engine.step
	}
}

// A stepCatcher keeps the last step that it compiled.
type stepCatcher struct {
	nn.Engine
	step nn.Step
}

func (c *stepCatcher) Compile(step nn.Step) (nn.Program, error) {
	c.step = step
	return c.Engine.Compile(step)
}
