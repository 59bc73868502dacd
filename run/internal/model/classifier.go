package model

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/online"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/run/internal/data"
	"github.com/go-spl/spl/train"
)

// The paces that only one kind of model has. Noise is a classifier's default, and Boxes a detector's.
const (
	Noise = "noise"
	Pairs = "pairs"
	Boxes = "boxes"
)

// Rules lists them.
var Rules = []string{Noise, Pairs, Boxes}

// classifier is what the adapters of classifiers share.
type classifier struct {
	network
	known     data.Known
	needs     data.Needs
	fixedSize bool // the model has seen images of only one size, and none resized

	job               Job
	lazy              bool // each image is read only once, so none is kept
	training, heldOut *data.Gallery
	cutoffs           []float64 // the training images' last, under the Rules
	light             bool      // as its traits say
	verdict           *online.Verdict
}

func (o Options) forClassifier(model string) error {
	if o.Pace == Boxes {
		return fmt.Errorf("the pace %s is for detectors, not %s", o.Pace, model)
	}
	if o.MaxSize != 0 {
		return fmt.Errorf("max-size does nothing with the model %s, whose images all have one size", model)
	}
	if o.Jitter != nil {
		return fmt.Errorf("jitter is for detectors, not %s", model)
	}
	return nil
}

func suits(known data.Known, classes int) bool {
	return known.Image.Valid() && classes == known.Classes && classes >= 1 && classes <= data.MaxClasses && (known.Names == nil || len(known.Names) == classes)
}

func (*classifier) Table(set *dataset.Set, plan online.Plan, pace string) online.Settings {
	if pace == Noise {
		return online.Classifier(len(set.Classes), plan)
	}
	table := online.Settings{WarmUp: online.Generic(plan).WarmUp} // the other paces go by the hinge loss
	if pace == Pairs {
		table.Judge, table.Pace = online.Pairs{Classes: len(set.Classes)}, mm.Cutoff{Loss: 1}
	}
	return table
}

// load reads the job's images, by default at their usual size up to the longest side.
func (c *classifier) load(ctx context.Context, job Job, longest int) (known data.Known, err error) {
	switch c.job, known = job, job.Training.Known(); {
	case job.Training.Images != nil:
		known.Image = data.ShapeOf(job.Training.Images)
	case job.Size != 0:
		known.Image = data.Shape{Height: job.Size, Width: job.Size, Channels: 3}
	default:
		if known.Image, err = data.UsualShape(job.Training.Set, longest); err != nil {
			return known, err
		}
	}
	bytes := data.GalleryBytes
	if c.lazy {
		bytes = 0
	}
	if c.training, err = job.Training.Gallery(ctx, known.Image, bytes); err == nil && job.HeldOut != nil {
		c.heldOut, err = job.HeldOut.Gallery(ctx, known.Image, bytes/4)
	}
	return known, err
}

// Problem takes the gradient from cross-entropy, and gives the table the logits.
func (c *classifier) Problem(loop *train.Settings) train.Problem {
	labels := c.job.Training.Labels()
	if loop.Resume != nil && loop.Resume.Table.Labels == nil { // as before format 3
		loop.Resume.Table.Labels = labels
	}
	return train.Problem{
		Samples: len(labels),
		Batch: func(dst nn.Tensors, ids []int, rng *rand.Rand) error {
			column := dst.Resize("labels", len(ids))
			for i, id := range ids {
				column[i] = float32(labels[id])
			}
			return c.inputs(dst, c.training, ids, rng)
		},
		Build: func(b *nn.Builder, batch nn.Tensors) (train.Losses, error) {
			logits, labels := c.logits(b, batch, true), b.Input("labels", batch["labels"].Shape...)
			return train.Losses{Train: b.CrossEntropy(logits, labels), Logits: logits, Labels: labels}, nil
		},
	}
}

func (c *classifier) Conclude(ctx context.Context, o *Outcome) error {
	return cmp.Or(c.explain(o), c.review(ctx, o))
}

// explain gives the outcome the hinge losses, and says what the weights have let through.
func (c *classifier) explain(o *Outcome) (err error) {
	if o.Terms = nil; !o.Sampled { // passes draw every image alike
		o.Draws = nil
	}
	switch c.job.Pace {
	case Noise:
		c.cutoffs = slices.Repeat([]float64{math.Ln2}, len(o.Losses))
	case Pairs:
		o.Losses, c.cutoffs, err = online.Pairs{Classes: c.known.Classes}.Cutoffs(&o.Table)
	}
	kept := 0
	for id, loss := range o.Losses {
		if loss > 1 && o.Weights[id] >= regularizer.Admitted {
			kept++
		}
	}
	const notable = 0.02 // of all the images
	if o.Lambda > 0 && c.job.Pace == "" && o.Cutoff == 0 && float64(kept) >= notable*float64(len(o.Losses)) {
		o.Notes = append(o.Notes, fmt.Sprintf("the model disputes %d more labels than are flagged: those with a loss over 1", kept))
	}
	return err
}

func (c *classifier) Write(ctx context.Context, dir string, o *Outcome) error {
	set, labels := c.job.Training, c.job.Training.Labels()
	guesses, err := c.classify(ctx, c.training, data.Evenly(set.Len(), set.Len()))
	if err != nil {
		return err
	}
	nameOf := func(class int) string { return set.Classes[class].Name }
	columns := []column{
		{"label", func(i int) string { return output.Text(nameOf(labels[i])) }},
		numbers("loss", o.Losses), numbers("weight", o.Weights),
		{"predicted", func(i int) string { return output.Text(nameOf(guesses[i].class)) }},
	}
	if c.cutoffs != nil {
		columns = append(columns, numbers("cutoff", c.cutoffs))
	}
	if err := cmp.Or(writeWeights(dir, set, o, columns...), c.writeConfusion(dir, o.confusion)); err != nil {
		return err
	}
	return c.saveSuspects(filepath.Join(dir, suspectsFile))
}

func (c *classifier) Predict(ctx context.Context, engine nn.Engine, batch int, request data.Request) (*Predictions, error) {
	queue, images, err := request.Queue(ctx, c.known, c.needs, c.fixedSize)
	if err != nil {
		return nil, err
	}
	const mostAtOnce = 100
	n := len(queue.Rows)
	if err := c.start(engine, min(batch, mostAtOnce, n)); err != nil {
		return nil, err
	}
	result := &Predictions{Score: Score{Notes: queue.Notes}}
	var labelled, right float64
	return result, c.each(ctx, images, data.Evenly(n, n), func(logits []float32) {
		g := likeliest(logits)
		row := Prediction{Row: queue.Rows[len(result.Rows)], Class: g.class, Probability: g.probability}
		if c.known.Names != nil {
			row.Name = c.known.Names[g.class].Name
		}
		if result.Rows = append(result.Rows, row); row.Label != nil {
			if labelled++; *row.Label == g.class {
				right++
			}
			result.Accuracy = new(right / labelled)
		}
		if request.Probabilities {
			result.Probabilities = append(result.Probabilities, softmax(logits))
		}
		if request.Progress != nil {
			request.Progress(len(result.Rows), n)
		}
	})
}
