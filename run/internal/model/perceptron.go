package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/models/mlp"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/run/internal/data"
	"github.com/go-spl/spl/train"
)

// perceptron adapts package mlp.
type perceptron struct{ classifier }

func (*perceptron) Traits() Traits {
	return Traits{Needs: data.Needs{Model: "mlp"}, Pace: Rules[0], Light: true, Files: []string{weightsFile, suspectsFile, confusionFile}}
}

func (*perceptron) Resolve(o Options) (Options, error) {
	o.Steps, o.Batch = cmp.Or(o.Steps, 4000), min(cmp.Or(o.Batch, 100), o.Samples)
	o.Dropout, o.Optimizer = cmp.Or(o.Dropout, new(0.25)), cmp.Or(o.Optimizer, "sgd")
	if o.defaultRate(0.1, smallAdamRate); len(o.Hidden) == 0 {
		o.Hidden = []int{256}
	}
	switch {
	case o.Backbone != "" || o.NoAugment:
		return o, errors.New("the model mlp has no backbone and no augmentation: choose resnet, faster-rcnn or mask-rcnn")
	case o.Pretrained:
		return o, errors.New("pretrained weights are for the models resnet, faster-rcnn and mask-rcnn")
	}
	return o, o.forClassifier("mlp")
}

func (p *perceptron) Prepare(ctx context.Context, job Job) (ready Prepared, err error) {
	if job.Training.Images != nil && job.Size != 0 {
		return ready, errors.New("the model mlp takes these images at their own size")
	}
	p.light = true
	const longestSide = 32 // beyond which the first layer is most of the cost, and of no use
	if ready.Known, err = p.load(ctx, job, longestSide); err != nil {
		return ready, err
	}
	some := *p.training.Kept // enough to find the mean image
	some.Classes = ready.Known.Classes
	if ready.Stored.Perceptron, err = mlp.New(&some, job.Hidden...); err != nil {
		return ready, err
	}
	ready.Stored.Perceptron.Dropout = *job.Dropout
	if err := p.Restore(ready.Stored, ready.Known, &train.State{}); err != nil {
		return ready, err
	}
	return ready, p.start(job.Engine, job.Batch)
}

func (*perceptron) Export(string, nn.Tensors) error { return nil }

func (p *perceptron) Restore(stored Stored, known data.Known, state *train.State) error {
	m := stored.Perceptron
	if m == nil || len(m.Center) != known.Image.Size() || !suits(known, m.Classes) {
		return errUnsuited
	}
	p.known, p.needs, p.fixedSize = known, p.Traits().Needs, known.Names == nil
	p.network = network{inputs: fromImages(m.Inputs), logits: func(b *nn.Builder, batch nn.Tensors, _ bool) *gorgonia.Node { return m.Logits(b, batch) }}
	// A model of another size than its values is refused before anything of that size is made.
	inputs, claimed, held := len(m.Center), 0, 0
	p.values = inputs
	for _, width := range slices.Concat(m.Hidden, []int{m.Classes}) {
		inputs, claimed, p.values = width, claimed+(inputs+1)*width, p.values+width
	}
	for _, t := range state.Engine.Params {
		held += len(t.Data)
	}
	if err := m.Validate(); err != nil || state.Step == 0 || held == claimed {
		return err
	}
	return fmt.Errorf("its model has %d parameters, but it holds %d values", claimed, held)
}
