package model

import (
	"cmp"
	"context"

	"github.com/go-spl/spl/models/resnet"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/run/internal/data"
	"github.com/go-spl/spl/train"
)

// residual adapts the classifier of package resnet.
type residual struct {
	classifier
	stored Stored
}

func (*residual) Traits() Traits {
	return Traits{Needs: data.Needs{Model: "resnet"}, Pace: Rules[0], Exports: true, Files: []string{weightsFile, suspectsFile, confusionFile}}
}

func (*residual) Resolve(o Options) (Options, error) {
	o.Steps, o.Batch = cmp.Or(o.Steps, 4000), min(cmp.Or(o.Batch, 32), o.Samples)
	sgdRate, adamRate := 0.1, 0.001
	if o.Pretrained { // which large steps would undo
		sgdRate, adamRate = 0.01, 0.0002
	}
	o, err := o.convolutional("resnet", sgdRate, adamRate)
	return o, cmp.Or(err, o.forClassifier("resnet"))
}

func (r *residual) Prepare(ctx context.Context, job Job) (ready Prepared, err error) {
	const imageNetSide = 224
	if ready.Known, err = r.load(ctx, job, imageNetSide); err != nil {
		return ready, err
	}
	m, err := resnet.New(resnet.Backbone(job.Backbone), ready.Known.Classes, ready.Known.Image.Height, ready.Known.Image.Width)
	if err != nil {
		return ready, err
	}
	if job.Size != 0 {
		m.Height, m.Width = job.Size, job.Size
	}
	// A run goes on as it began, and those of format 2 had no augmentation. Grey images
	// are often digits or letters, which a mirror turns into others.
	m.Augment = !job.NoAugment && (job.Earlier == nil || job.Earlier.ResNet == nil || job.Earlier.ResNet.Augment)
	ready.Stored.ResNet, m.NoFlip = m, ready.Known.Image.Channels == 1
	if err := r.Restore(ready.Stored, ready.Known, nil); err != nil {
		return ready, err
	}
	ready.Start, err = job.start(&m.Body, m.Adapt)
	return ready, cmp.Or(err, r.start(job.Engine, job.Batch))
}

func (r *residual) Restore(stored Stored, known data.Known, _ *train.State) error {
	m := stored.ResNet
	if m == nil || max(known.Image.Height, known.Image.Width) > MaxSide || !suits(known, m.Classes) {
		return errUnsuited
	}
	r.stored, r.known, r.needs = stored, known, r.Traits().Needs
	r.network = network{inputs: fromImages(m.Inputs), logits: m.Logits, values: 3 * m.Height * m.Width, sample: 2000}
	return m.Validate()
}

func (r *residual) Export(path string, params nn.Tensors) error {
	m := r.stored.ResNet
	return r.job.export(path, params, r.needs.Model, m.Body, map[string]int{"height": m.Height, "width": m.Width})
}
