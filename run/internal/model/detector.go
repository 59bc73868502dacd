package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/audit"
	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/coco"
	"github.com/go-spl/spl/models/rcnn"
	"github.com/go-spl/spl/models/resnet"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/online"
	"github.com/go-spl/spl/plots"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/run/internal/data"
	"github.com/go-spl/spl/train"
)

// detector adapts package rcnn.
type detector struct {
	needs data.Needs
	known data.Known
	model *rcnn.Model

	job       Job
	predictor *rcnn.Predictor
	checker   *rcnn.Predictor // for the training images
	judge     online.Spread
	boxes     *rcnn.BoxWeights // nil if only images are weighed
	confirmed []int            // the images with a box that a reviewer has checked
}

// termNames are those of what a detector reports of each image, as [online.Detector] has them.
var termNames = []string{"objectness", "proposal", "class", "box", "mask", "missed", "confused"}

func (d *detector) Traits() Traits {
	return Traits{Needs: d.needs, Pace: Boxes, Exports: true, Files: []string{weightsFile, boxesFile, suspectsFile, detectionsFile, foundFile}}
}

// Resolve gives the 12 passes that are usual on COCO, and torchvision's rate for the batch.
func (d *detector) Resolve(o Options) (Options, error) {
	o.Batch, o.Clip = cmp.Or(o.Batch, 4), cmp.Or(o.Clip, new(10.0))
	o.Steps = cmp.Or(o.Steps, min(max(1000, 12*o.Samples/max(1, o.Batch)), MaxSteps))
	if o.Batch = min(o.Batch, o.Samples); o.Pace == Noise || o.Pace == Pairs {
		return o, fmt.Errorf("the pace %s is for classifiers, not %s", o.Pace, d.needs.Model)
	}
	if o.Folds != 0 {
		return o, fmt.Errorf("folds are for classifiers, not %s", d.needs.Model)
	}
	if o.NoAugment && o.Jitter != nil {
		return o, errors.New("jitter does nothing with no-augment")
	}
	if o.Freeze && !o.Pretrained {
		return o, errNothingToFreeze
	}
	return o.convolutional(d.needs.Model, min(0.02, 0.005*float64(max(1, o.Batch))/4), 0.0002)
}

func (d *detector) Table(set *dataset.Set, plan online.Plan, _ string) online.Settings {
	masks := 0
	if d.needs.Masks {
		masks = data.CountMasks(set)
	}
	table := online.Detector(set.ObjectClasses(), masks, plan)
	d.judge = table.Judge.(online.Spread)
	return table
}

func (d *detector) Prepare(_ context.Context, job Job) (ready Prepared, err error) {
	m, err := rcnn.New(resnet.Backbone(job.Backbone), job.Training.Set, d.needs.Masks)
	if err != nil {
		return ready, err
	}
	switch {
	case job.Size != 0: // the longer side then has torchvision's room
		m.MinSize, m.MaxSize = job.Size, cmp.Or(job.MaxSize, min(job.Size*1333/800, MaxSide))
	case job.MaxSize != 0:
		m.MinSize, m.MaxSize = job.MaxSize, job.MaxSize
	}
	if m.Jitter = *cmp.Or(job.Jitter, &m.Jitter); job.NoAugment {
		m.NoFlip, m.Jitter = true, 0
	}
	if err := m.Validate(); err != nil {
		return ready, err
	}
	if ready.Start, err = job.start(&m.Body, job.Pretrained.adapter(m)); err != nil {
		return ready, err
	}
	if job.Freeze {
		if m.Norm != resnet.FrozenNorm {
			return ready, errors.New("freeze needs a backbone with batch norm, such as timm/resnet18.a1_in1k")
		}
		if m.FrozenStages = 5; m.Backbone == resnet.Tiny { // the stem and all the others
			m.FrozenStages = 4
		}
	}
	// A predictor copies the model, which pretrained weights have changed by now.
	d.model, d.job, d.predictor = m, job, m.Predictor(job.Engine)
	boxes := *m
	boxes.Masks = false // which cost most, and are not checked
	d.checker = boxes.Predictor(job.Engine)
	d.checker.Progress = func(done, total int) { job.Progress("checking the boxes", done, total) }
	ready.Stored.Detector, ready.Known = m, job.Training.Known()
	if job.Pace == Boxes {
		err = d.weighBoxes()
	}
	return ready, cmp.Or(err, m.Validate())
}

func (d *detector) Problem(loop *train.Settings) train.Problem {
	loop.FinalPass, loop.Confirmed = true, append(loop.Confirmed, d.confirmed...)
	d.precompileAfterAStep(loop)
	batches := d.model.Batches(d.job.Training.Set)
	problem := train.Problem{
		Samples: d.job.Training.Len(), Batch: batches.Inputs, Shape: batches.Shape,
		Build: func(b *nn.Builder, batch nn.Tensors) (train.Losses, error) {
			l, terms := d.model.Losses(b, batch), map[string]*gorgonia.Node{}
			for i, term := range []*gorgonia.Node{l.Image.Objectness, l.Image.Proposal, l.Image.Class, l.Image.Box, l.Image.Mask, l.Missed, l.Confused} {
				if d.model.Masks || termNames[i] != "mask" {
					terms[termNames[i]] = term
				}
			}
			return train.Losses{Train: l.Batch.Total}.WithTerms(terms).WithEvidence(l.Evidence()), nil
		},
	}
	if d.boxes != nil {
		problem.Parts = d.boxes
	}
	return problem
}

// precompileAfterAStep starts on the programs that predict, once the engine holds the model.
func (d *detector) precompileAfterAStep(loop *train.Settings) {
	record, precompile := loop.Recorder, sync.OnceValue(func() (err error) {
		if d.job.HeldOut != nil {
			err = d.predictor.Precompile(d.job.HeldOut.Set)
		}
		return cmp.Or(err, d.checker.Precompile(d.job.Training.Set))
	})
	loop.Recorder = func(p train.Progress) error {
		if err := precompile(); err != nil || record == nil {
			return err
		}
		return record(p)
	}
}

func (d *detector) Score(ctx context.Context, all bool) (Score, error) {
	set := d.job.HeldOut.Set
	if !all {
		set = sampleOf(set, 200)
	}
	found, err := d.predictor.Detect(ctx, set)
	if err != nil {
		return Score{}, err
	}
	return evaluate(ctx, set, inClassesOf(set, found, d.job.Training.Classes), d.model.Masks)
}

// Conclude compares the boxes with what the model finds in the training images. An image
// whose boxes it takes for background, and which is flagged, is wrong as a whole.
func (d *detector) Conclude(ctx context.Context, o *Outcome) error {
	set := d.job.Training.Set
	found, err := d.checker.Detect(ctx, set)
	if err := cmp.Or(err, d.explain(o)); err != nil {
		return err
	}
	if d.boxes != nil {
		o.BoxWeights = d.boxes.Boxes()
	}
	o.Findings, err = audit.Detections(set, found)
	for id, reason := range o.Reasons {
		if e := &set.Examples[id]; reason == "empty boxes" { // the score is one half at 3 deviations, the default cutoff
			o.Findings = append(o.Findings, audit.Finding{ID: e.ID, File: e.File, Kind: audit.WrongImage, Score: 1 - math.Exp2(-o.Losses[id]/3)})
		}
	}
	slices.SortStableFunc(o.Findings, func(a, b audit.Finding) int { return cmp.Compare(b.Score, a.Score) })
	return err
}

// explain says why each image is flagged, if it is.
func (d *detector) explain(o *Outcome) error {
	faults, err := d.judge.Faults(&online.State{Terms: o.Terms, Seen: o.Table.Seen})
	for id, weight := range o.Weights {
		if weight >= regularizer.Admitted {
			faults[id] = ""
		} else if o.Regularizer.Weight(o.Losses[id], o.Lambda) >= regularizer.Admitted {
			faults[id] = "prior"
		}
	}
	o.Reasons = faults
	return err
}

func (d *detector) Write(_ context.Context, dir string, o *Outcome) error {
	set := d.job.Training
	columns := []column{
		numbers("loss", o.Losses), numbers("weight", o.Weights),
		{"reason", func(i int) string { return o.Reasons[i] }},
		{"objects", func(i int) string { return strconv.Itoa(len(d.judge.Objects[i])) }},
	}
	for _, term := range termNames {
		if values := o.Terms[term]; values != nil {
			columns = append(columns, singles(term, values))
		}
	}
	if err := writeWeights(dir, set, o, columns...); err != nil {
		return err
	}
	if d.boxes != nil {
		if err := d.writeBoxes(dir, o.BoxWeights); err != nil {
			return err
		}
	}
	err := saveSheet(filepath.Join(dir, suspectsFile), suspectsTitle, plots.LargeSheet, suspects(o, picturesShown), func(id int) (plots.Picture, error) {
		caption := fmt.Sprintf("%s\nweight %.2f, loss %.1f", set.Examples[id].ID, o.Weights[id], o.Losses[id])
		if reason := o.Reasons[id]; reason != "" {
			caption += ": " + reason
		}
		picture, err := annotated(&set.Examples[id], annotationMarks(set.Set, id, d.model.Masks))
		return plots.Picture{Image: picture, Caption: caption}, err
	})
	if err != nil || d.job.HeldOut == nil {
		return err
	}
	return writeDetections(dir, d.job.HeldOut.Set, o.Detections)
}

func writeDetections(dir string, set *dataset.Set, found []dataset.Detection) error {
	if err := coco.WriteResults(filepath.Join(dir, detectionsFile), set, found); err != nil {
		return err
	}
	const shownScore = 0.5
	marks := detectionMarks(set, found, shownScore)
	title := fmt.Sprint("Found in held-out images, with a score of at least ", shownScore)
	return saveSheet(filepath.Join(dir, foundFile), title, plots.LargeSheet, data.Evenly(set.Len(), picturesShown/2), func(id int) (plots.Picture, error) {
		picture, err := annotated(&set.Examples[id], marks[id])
		return plots.Picture{Image: picture, Caption: set.Examples[id].ID}, err
	})
}

func (d *detector) Export(path string, params nn.Tensors) error {
	return d.job.export(path, params, d.needs.Model, d.model.Body, map[string]int{"min_size": d.model.MinSize, "max_size": d.model.MaxSize})
}

func (d *detector) Restore(stored Stored, known data.Known, _ *train.State) error {
	if d.model, d.known = stored.Detector, known; d.model == nil || d.model.Classes != len(known.Names) {
		return errUnsuited
	}
	return d.model.Validate()
}

func (d *detector) Predict(ctx context.Context, engine nn.Engine, _ int, request data.Request) (*Predictions, error) {
	if request.Probabilities {
		return nil, errors.New("the probabilities of all classes are a classifier's: a detector gives each detection one class and its score")
	}
	classes := d.known.List()
	set, err := request.Open(classes)
	if err != nil {
		return nil, err
	}
	notes := slices.Clone(set.Notes)
	var lacking []string
	for i, match := range data.MatchClasses(classes, set.Classes) {
		if match < 0 {
			lacking = append(lacking, classes[i].Name)
		}
	}
	if len(lacking) == len(classes) {
		return nil, fmt.Errorf("%s has none of the model's classes, which are %s: give its images as files", set.Source, data.Listed(lacking))
	}
	if len(lacking) > 0 {
		notes = append(notes, fmt.Sprintf("%s lacks some of the model's classes, which are left out: %s", set.Source, data.Listed(lacking)))
	}
	predictor := d.model.Predictor(engine)
	predictor.Progress = request.Progress
	found, err := predictor.Detect(ctx, set)
	if err != nil {
		return nil, err
	}
	score := Score{Detections: inClassesOf(set, found, classes)}
	if data.CountObjects(set) > 0 && d.needs.Check(set) == nil { // or there is nothing to score against
		score, err = evaluate(ctx, set, score.Detections, d.model.Masks)
	}
	score.Notes = append(notes, score.Notes...)
	return &Predictions{Score: score, Set: set}, err
}
