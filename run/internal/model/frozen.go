package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/models/resnet"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/run/internal/data"
	"github.com/go-spl/spl/train"
)

// frozen adapts a pretrained ResNet of which only the last layer learns. The body sees
// each image once, and the layer is trained on the features that it gives.
type frozen struct{ residual }

// Features is run.Features.
type Features struct{ Training, HeldOut [][]float32 }

var errNothingToFreeze = errors.New("freeze needs pretrained weights, such as timm/resnet18.a1_in1k")

func (f *frozen) Traits() Traits {
	traits := f.residual.Traits()
	traits.Light, traits.ReadsFirst = true, true
	return traits
}

// Resolve gives the last layer 40 epochs, with dropout on its inputs, which slows the memorizing of wrong labels.
func (f *frozen) Resolve(o Options) (Options, error) {
	if !o.Pretrained {
		return o, errNothingToFreeze
	}
	if o.NoAugment {
		return o, errors.New("no-augment does nothing with freeze, which sees each image once, as it is")
	}
	o.Batch = min(cmp.Or(o.Batch, 100), o.Samples)
	o.Steps = cmp.Or(o.Steps, min(max(500, 40*o.Samples/max(1, o.Batch)), MaxSteps))
	o.Optimizer, o.RateWarmUp = cmp.Or(o.Optimizer, "sgd"), cmp.Or(o.RateWarmUp, new(0))
	o.defaultRate(0.03, smallAdamRate)
	dropout := cmp.Or(o.Dropout, new(0.25))
	o.Dropout, o.WeightDecay = nil, cmp.Or(o.WeightDecay, new(0.0))
	o, err := f.residual.Resolve(o)
	if o.Dropout = dropout; !(*dropout >= 0 && *dropout <= 0.9) {
		err = fmt.Errorf("the dropout is %v; it must be between 0 and 0.9", *dropout)
	}
	return o, err
}

// leastFrozenSide is the long side to which smaller images are enlarged. ImageNet's
// features are poor on thumbnails, and a frozen network cannot adapt to them.
const leastFrozenSide = 128

func (f *frozen) Prepare(ctx context.Context, job Job) (ready Prepared, err error) {
	f.lazy, f.light, job.NoAugment = true, true, true
	if ready, err = f.residual.Prepare(ctx, job); err != nil {
		return ready, err
	}
	if m := ready.Stored.ResNet; job.Size == 0 && m.Backbone != resnet.Tiny {
		long := min(max(m.Height, m.Width), leastFrozenSide)
		m.Height, m.Width = m.Height*leastFrozenSide/long, m.Width*leastFrozenSide/long
	}
	m, features := ready.Stored.ResNet, job.Features
	maps.DeleteFunc(ready.Start, func(name string, _ nn.Tensor) bool { return strings.HasPrefix(name, "fc.") })
	if err := job.Engine.Restore(nn.State{Params: ready.Start}); err != nil {
		return ready, err
	}
	if ready.Start = nil; features.Training == nil {
		if err := f.compute(ctx, m, features); err != nil {
			return ready, err
		}
	}
	if err := features.check(job, m.Channels()); err != nil {
		return ready, err
	}
	ready.Stored.Head = newHead(features.Training)
	if err := f.Restore(ready.Stored, ready.Known, nil); err != nil {
		return ready, err
	}
	f.sample, f.values = 0, m.Channels()
	f.inputs = func(dst nn.Tensors, from *data.Gallery, ids []int, rng *rand.Rand) error {
		rows := features.Training
		if from != f.training {
			rows = features.HeldOut
		}
		ready.Stored.Head.inputs(dst.Resize("features", len(ids), m.Channels()), rows, ids, *job.Dropout, rng)
		return nil
	}
	f.logits = func(b *nn.Builder, batch nn.Tensors, _ bool) *gorgonia.Node {
		return b.Linear("fc", b.Input("features", batch["features"].Shape...), m.Classes)
	}
	return ready, f.start(job.Engine, job.Batch)
}

// featureBatch keeps a batch's activations near the processor's cache.
const featureBatch = 16

// compute runs the body on the training and held-out images.
func (f *frozen) compute(ctx context.Context, m *resnet.Model, features *Features) error {
	body := network{inputs: fromImages(m.Inputs), logits: m.Pooled, engine: f.job.Engine, batch: min(featureBatch, f.training.Len())}
	var rows [][]float32
	for _, images := range []*data.Gallery{f.training, f.heldOut} {
		err := body.each(ctx, images, data.Evenly(images.Len(), images.Len()), func(row []float32) {
			rows = append(rows, slices.Clone(row))
			f.job.Progress("computing features", len(rows), f.training.Len()+f.heldOut.Len())
		})
		if err != nil {
			return err
		}
	}
	features.Training, features.HeldOut = slices.Clip(rows[:f.training.Len()]), rows[f.training.Len():]
	return nil
}

func (f Features) check(job Job, channels int) error {
	if len(f.Training) != job.Training.Len() || job.HeldOut != nil && len(f.HeldOut) != job.HeldOut.Len() {
		return fmt.Errorf("there are features for %d training and %d held-out images, which are not the run's", len(f.Training), len(f.HeldOut))
	}
	if slices.ContainsFunc(slices.Concat(f.Training, f.HeldOut), func(row []float32) bool { return len(row) != channels }) {
		return fmt.Errorf("the backbone gives %d features, and those given are another's", channels)
	}
	return nil
}

func (f *frozen) Restore(stored Stored, known data.Known, state *train.State) error {
	if err := f.residual.Restore(stored, known, state); err != nil {
		return err
	}
	m, head := stored.ResNet, stored.Head
	if head == nil || len(head.Center) != m.Channels() {
		return errUnsuited
	}
	f.logits = func(b *nn.Builder, batch nn.Tensors, _ bool) *gorgonia.Node {
		return head.logits(b, m.Pooled(b, batch, false), m.Classes)
	}
	return nil
}

// Export folds the head's standardization into its layer, which leaves an ordinary ResNet.
func (f *frozen) Export(path string, params nn.Tensors) error {
	params, head := maps.Clone(params), f.stored.Head
	weight, bias := params["fc.weight"].Clone(), params["fc.bias"].Clone()
	for i := range weight.Data {
		weight.Data[i] *= head.Scale
		bias.Data[i/len(head.Center)] -= weight.Data[i] * head.Center[i%len(head.Center)]
	}
	params["fc.weight"], params["fc.bias"] = weight, bias
	return f.residual.Export(path, params)
}
