package model

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/online"
	"github.com/go-spl/spl/train"
)

// tuned adapts a pretrained ResNet of which every layer learns. It memorizes wrong labels
// as fast as it learns right ones, and so never disputes them. Under the pace Noise, a
// linear probe therefore judges the labels for the first half of the run. The network then
// has learned without the doubted images, and can judge those for itself.
type tuned struct {
	residual
	probed []float64 // the probe's loss for each image, or nil if no step that is left needs it
}

func (t *tuned) lastProbed() (step int) { return t.job.Steps / 2 }

// Table ends the warm-up once every image has been seen, as the probe has done the learning.
func (t *tuned) Table(set *dataset.Set, plan online.Plan, pace string) online.Settings {
	table := t.residual.Table(set, plan, pace)
	if pace == Noise && plan.Batch > 0 {
		table.WarmUp = min(table.WarmUp, (plan.Samples+plan.Batch-1)/plan.Batch)
	}
	return table
}

func (t *tuned) Prepare(ctx context.Context, job Job) (ready Prepared, err error) {
	if ready, err = t.residual.Prepare(ctx, job); err != nil || job.Pace != Noise || job.StepsDone > t.lastProbed() {
		return ready, err
	}
	if t.probed, err = probe(ctx, job); err != nil {
		return ready, fmt.Errorf("judging the labels on frozen features: %w", err)
	}
	return ready, nil
}

// probe trains the last layer alone, with the defaults of a frozen run, and returns its table's losses.
func probe(ctx context.Context, job Job) (_ []float64, err error) {
	f, own, samples := &frozen{}, *job.Data, job.Training.Len()
	own.HeldOut, own.Notes = nil, nil
	job.Data, job.Features, job.Earlier = &own, &Features{}, nil
	asked := Options{Backbone: job.Backbone, Pace: Noise, Samples: samples, Pretrained: true}
	if job.Size != 0 {
		asked.Size = max(job.Size, leastFrozenSide)
	}
	if job.Options, err = f.Resolve(asked); err != nil {
		return nil, err
	}
	if job.Engine, err = job.NewEngine(); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, job.Engine.Close()) }()
	if _, err := f.Prepare(ctx, job); err != nil {
		return nil, err
	}
	loop := train.Settings{
		Steps: job.Steps, Batch: job.Batch, Optimizer: nn.SGD{Momentum: 0.9}, Rate: job.Rate, Seed: job.Seed, Confirmed: job.Confirmed(),
		Table: f.Table(job.Training.Set, online.Plan{Samples: samples, Batch: job.Batch, Steps: job.Steps}, Noise),
	}
	result, err := train.Run(ctx, job.Engine, f.Problem(&loop), loop)
	if err != nil {
		return nil, err
	}
	return result.Losses, nil
}

func (t *tuned) Problem(loop *train.Settings) train.Problem {
	if t.probed != nil {
		loop.Table.Judge = handover{t.probed, t.lastProbed(), loop.Table.Judge}
	}
	return t.residual.Problem(loop)
}

func (t *tuned) Conclude(ctx context.Context, o *Outcome) error {
	if t.job.Pace != Noise && t.job.Folds <= 1 {
		o.Notes = append(o.Notes, "a network that is fine-tuned soon memorizes wrong labels, so the findings may miss most: keep the default weights, or freeze it")
	}
	return t.residual.Conclude(ctx, o)
}

// A handover gives fixed losses up to a step, and then those of another judge.
type handover struct {
	losses []float64
	until  int
	then   online.Judge
}

func (h handover) Losses(dst []float64, table *online.State) error {
	if table.Step > h.until {
		return h.then.Losses(dst, table)
	}
	copy(dst, h.losses)
	return nil
}
