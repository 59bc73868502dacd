package model

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/go-spl/spl/audit"
	"github.com/go-spl/spl/internal/order"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/online"
	"github.com/go-spl/spl/plots"
	"github.com/go-spl/spl/train"
)

const (
	// smallSet is the number of images under which a network memorizes their labels
	// within a few visits, and leaves little evidence against the wrong ones.
	smallSet = 2000
	// usualFolds cost a light model next to nothing on a small set.
	usualFolds = 5
	// Under this percentage, a model's own mistakes can outnumber the wrong labels of a usual data set.
	notableAgreement = 80
	// A light model's folds take so many epochs, but at least so many steps.
	foldEpochs, foldSteps = 12, 200
)

// review scores the labels by the logits of the whole run, or else out of fold.
func (c *classifier) review(ctx context.Context, o *Outcome) (err error) {
	set, folds := c.job.Training, c.job.Folds
	small := set.Len() < smallSet
	if folds == 0 && small && c.light && o.Regularizer != nil {
		folds = usualFolds
	}
	switch folds = min(folds, set.Len()); {
	case folds > 1:
		c.verdict, err = c.reviewOutOfFold(ctx, o, folds)
	case o.Table.Evidence == nil:
		o.Notes = append(o.Notes, "the run is of an earlier release, which kept no evidence on the labels: for findings, train anew")
		return nil
	default:
		c.verdict, err = o.Table.Review()
	}
	if err != nil {
		return err
	}
	if c.job.Earlier != nil && slices.Contains(c.verdict.Suggested, -1) {
		o.Notes = append(o.Notes, "the run is of an earlier release, so the findings cover only the images seen since it was resumed")
	}
	if misclassified := o.misclassified(); folds <= 1 && misclassified > max(1-notableAgreement/100., 3*c.verdict.Share) {
		o.Notes = append(o.Notes, fmt.Sprintf("the model still misclassifies %.0f%% of the training images, and is too unsure to blame their labels: "+
			"the findings and the estimated share miss wrong ones, so train longer or at a higher rate", 100*misclassified))
	}
	if small && folds <= 1 && o.Regularizer != nil {
		o.Notes = append(o.Notes, "a network soon memorizes so few images, so wrong labels may be missed: freeze a pretrained one, or ask for 5 folds")
	}
	for _, id := range c.job.Confirmed() {
		c.verdict.Wrong[id] = 0
	}
	o.WrongShare = &c.verdict.Share
	o.Findings, err = audit.Labels(set.Set, c.verdict.Wrong, c.verdict.Suggested)
	return err
}

// misclassified returns the share of the training images that were, at their last visit.
func (o *Outcome) misclassified() (share float64) {
	hinge := o.Table.Terms["hinge"]
	if hinge == nil {
		hinge = o.Table.Losses
	}
	for _, loss := range hinge {
		if loss > 1 {
			share += 1 / float64(len(hinge))
		}
	}
	return share
}

// reviewOutOfFold judges each label by a plainly trained model that has not seen its image.
func (c *classifier) reviewOutOfFold(ctx context.Context, o *Outcome, folds int) (*online.Verdict, error) {
	n, run := c.training.Len(), o.Loop
	loop := train.Settings{
		Steps: run.Steps, Batch: run.Batch, Optimizer: run.Optimizer, Rate: run.Rate, Decay: run.Decay, RateWarmUp: run.RateWarmUp,
		ClipNorm: run.ClipNorm, Start: run.Start, Seed: run.Seed, Prefetch: run.Prefetch, Plain: true,
	}
	if c.light {
		loop.Steps = min(run.Steps, max(foldSteps, foldEpochs*n/run.Batch))
	}
	// Dealt class by class, every fold has its share of each.
	labels, dealt := c.job.Training.Labels(), rand.New(rand.NewPCG(run.Seed, 2)).Perm(n)
	slices.SortStableFunc(dealt, func(a, b int) int { return labels[a] - labels[b] })
	probabilities := make([][]float64, n)
	for fold := range folds {
		var own, rest []int
		for place, id := range dealt {
			if place%folds == fold {
				own = append(own, id)
			} else {
				rest = append(rest, id)
			}
		}
		if err := c.predictFold(ctx, probabilities, own, rest, loop); err != nil {
			return nil, fmt.Errorf("fold %d: %w", fold+1, err)
		}
		c.job.Progress("checking the labels out of fold", fold+1, folds)
	}
	agreed := 0.0
	for id, row := range probabilities {
		if row[labels[id]] == slices.Max(row) {
			agreed += 100 / float64(n)
		}
	}
	if agreed < notableAgreement {
		o.Notes = append(o.Notes, fmt.Sprintf("out of fold the model agrees with only %.0f%% of the labels: unless most of the rest are wrong, "+
			"it is too weak to judge them, and many findings and much of the estimated share are its own mistakes", agreed))
	}
	return online.Review(probabilities, labels)
}

// predictFold trains on the rest, and puts the probabilities of its own images into dst.
func (c *classifier) predictFold(ctx context.Context, dst [][]float64, own, rest []int, loop train.Settings) (err error) {
	network := c.network
	if network.engine, err = c.job.NewEngine(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, network.engine.Close()) }()
	problem := c.Problem(&loop)
	batch := problem.Batch
	problem.Samples, problem.Batch = len(rest), func(dst nn.Tensors, places []int, rng *rand.Rand) error {
		ids := make([]int, len(places))
		for i, place := range places {
			ids[i] = rest[place]
		}
		return batch(dst, ids, rng)
	}
	if _, err := train.Run(ctx, network.engine, problem, loop); err != nil {
		return err
	}
	network.program = nil
	return network.each(ctx, c.training, own, func(logits []float32) { dst[own[0]], own = softmax(logits), own[1:] })
}

func softmax(logits []float32) []float64 {
	g, probabilities := likeliest(logits), make([]float64, len(logits))
	for class, z := range logits {
		probabilities[class] = g.probability * math.Exp(float64(z-logits[g.class]))
	}
	return probabilities
}

// saveSuspects shows the labels that are likeliest to be wrong.
func (c *classifier) saveSuspects(path string) error {
	if c.verdict == nil {
		return nil
	}
	const shown = 40
	set, ids := c.job.Training, order.Descending(c.verdict.Wrong)
	return saveSheet(path, "The labels likeliest to be wrong", plots.Sheet, ids[:min(shown, len(ids))], func(id int) (plots.Picture, error) {
		caption := fmt.Sprintf("%s\nlabel %s", set.Caption(id), set.Classes[set.Examples[id].Objects[0].Class].Name)
		if other := c.verdict.Suggested[id]; other >= 0 {
			caption += fmt.Sprintf("\n%.2f: %s?", c.verdict.Wrong[id], set.Classes[other].Name)
		}
		picture, err := c.training.Picture(id)
		return plots.Picture{Image: picture, Caption: caption}, err
	})
}
