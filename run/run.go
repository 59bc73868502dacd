// Package run carries out one training run from its settings, and applies the
// result to new images.
//
// [Train] picks the data, the model and its defaults, and runs the loop of
// package train. A sampler decides which images are drawn, and self-paced weights
// how much each counts. The run writes a folder that explains itself:
//
//	settings.json      what was run, on which data
//	log.jsonl          a line of progress for each twentieth of the run
//	metrics.json       the accuracy or average precision on the held-out images
//	weights.csv        each training image's loss and weight
//	checkpoint.zip     all that is needed to resume, or to predict
//	curves.png         the score, admitted share and loss against the step
//	suspects.png       the images with the lowest weights
//	model.safetensors  a ResNet's or detector's weights, under torchvision's names
//	detections.json    what a detector finds in the held-out images
//	detections.png     the same, drawn on a few of them
//
// The rows of weights.csv with a weight under one half are the annotations to
// check. [Predict] applies the model in such a folder.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/device"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/train"
)

// A task is a kind of model at work on a run's data.
type task interface {
	// problem returns what to train, and adds to the loop what the model needs of it.
	problem(loop *train.Settings) train.Problem
	// score rates the model on the held-out images, or on a sample of them.
	score(ctx context.Context, all bool) (*Result, error)
	// conclude adds to a result what only this kind of model knows.
	conclude(result *Result, table *train.Result) error
	// write writes the files that depend on the kind of model.
	write(ctx context.Context, to folder, result *Result) error
}

// runner is a run in progress.
type runner struct {
	*data
	settings   Settings
	engine     nn.Engine
	task       task
	difficulty []float64 // nil if nothing uses it
	folder     folder
	release    func()     // lets other runs have the folder
	saved      checkpoint // its log grows as the run goes on
}

// Train carries out a run. When the context is cancelled it writes a
// checkpoint and returns an error that wraps the context's. A run that is
// resumed, on the same kind of processor, writes the same bytes as one left alone.
func Train(ctx context.Context, settings Settings) (result *Result, err error) {
	asked, err := settings.check()
	if err != nil {
		return nil, err
	}
	r := &runner{settings: settings, folder: folder(settings.Out), release: func() {}}
	defer func() { r.release() }()
	if r.engine, err = device.Open(settings.GPU.on(settings.Device)); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.engine.Close()) }()

	loop, err := r.prepare(ctx, asked)
	if err != nil {
		return nil, err
	}
	problem := r.task.problem(&loop)
	table, err := train.Run(ctx, r.engine, problem, loop)
	if err == nil {
		result, err = r.finish(ctx, table)
	}
	if err != nil {
		return nil, r.explain(err)
	}
	return result, nil
}

// check finds the mistakes that show before any data is read, and returns the recipe asked for.
func (s Settings) check() (Recipe, error) {
	asked, err := s.asked()
	if err != nil {
		return asked, err
	}
	unlimited := circumstances{samples: math.MaxInt32, generated: s.generated()}
	if _, err := asked.resolve(unlimited).loopSettings(unlimited.samples); err != nil {
		return asked, err
	}
	switch {
	case s.Resume && s.Out == "":
		err = errors.New("there is no folder to resume from")
	case s.CheckpointEvery < 0:
		err = fmt.Errorf("the checkpoints are %d steps apart; that cannot be negative", s.CheckpointEvery)
	case s.Pretrained != "" && asked.Model == perceptron:
		err = errors.New("pretrained weights are for the models resnet, faster-rcnn and mask-rcnn")
	case s.Difficulty != "" && s.Scores != nil:
		err = errors.New("give the difficulty either as a file or as scores")
	case s.Out != "" && !s.Resume:
		err = folder(s.Out).checkUnused(asked)
	}
	return asked, err
}

// prepare readies the data, the model and the folder.
func (r *runner) prepare(ctx context.Context, asked Recipe) (loop train.Settings, err error) {
	s := r.settings
	pretrained, err := readPretrained(s.Pretrained)
	if err != nil {
		return loop, err
	}
	if pretrained != nil {
		asked.Backbone = cmp.Or(asked.Backbone, backboneOf(pretrained))
	}
	if r.data, err = loadData(s, asked); err != nil {
		return loop, err
	}
	if s.Preset != "" && pretrained == nil {
		r.notes = append(r.notes, "the preset is meant to start from ImageNet weights, and no pretrained file was given")
	}
	if s.Resume && s.Pace == "" && asked.Pace == pairsPace && r.folder.startedWithOneCutoff() {
		asked.Pace = ""
	}
	recipe := asked.resolve(circumstances{r.training.Len(), s.generated(), pretrained != nil})
	if loop, err = recipe.loopSettings(r.training.Len()); err != nil {
		return loop, err
	}
	if r.saved.description, err = describe(ctx, s, recipe, r.data); err != nil {
		return loop, err
	}
	if loop.Start, err = r.chooseModel(ctx, pretrained); err != nil {
		return loop, err
	}
	if err := r.useDifficulty(ctx, &loop); err != nil {
		return loop, err
	}
	if err := r.usePriors(ctx, s.Priors, &loop); err != nil {
		return loop, err
	}
	loop.Recorder = r.record
	gpu := s.GPU.on(s.Device).GPU()
	if gpu || recipe.Model != perceptron { // whose batches take less time than handing them over
		loop.Prefetch = min(runtime.GOMAXPROCS(0), mostPrefetched)
	}
	if r.folder == "" {
		return loop, nil
	}

	loop.Checkpoint, loop.CheckpointEvery = r.checkpoint, cmp.Or(s.CheckpointEvery, 1000)
	if !gpu && recipe.Model != perceptron {
		loop.CheckpointEvery = cmp.Or(s.CheckpointEvery, 200)
	}
	release, err := output.Hold(s.Out)
	if err != nil {
		return loop, err
	}
	r.release = release
	earlier, err := r.folder.claim(r.saved.description, s.Resume)
	if earlier != nil {
		r.saved.history, loop.Resume = earlier.history, earlier.state
	}
	return loop, err
}

const mostPrefetched = 12

func (r *runner) checkpoint(state *train.State) error {
	r.saved.state = state
	err := r.saved.write(r.folder.path(checkpointFile))
	r.saved.state = nil // a large model's is hundreds of megabytes
	return err
}

// finish comes after the last checkpoint, so a run that stops in it loses nothing.
func (r *runner) finish(ctx context.Context, table *train.Result) (result *Result, err error) {
	result = &Result{}
	if r.heldOut != nil {
		if result, err = r.task.score(ctx, true); err != nil {
			return nil, fmt.Errorf("scoring the held-out images: %w", err)
		}
	}
	result.Samples, result.HeldOut, result.Lambda, result.Steps = r.training.Len(), r.saved.HeldOut.Count, table.Lambda, r.saved.Recipe.Steps
	result.Losses, result.Weights, result.Draws, result.Difficulty = table.Losses, table.Weights, table.Draws, r.difficulty
	result.Log, result.Recipe, result.Classes = r.saved.Log, r.saved.Recipe, r.training.ClassNames()
	result.Split, result.ValSplit = r.saved.Split, r.saved.ValSplit
	if last := len(result.Log) - 1; last >= 0 {
		result.Log[last].take(result.Metrics)
		r.announce(result.Log[last])
	}
	for _, v := range table.Weights {
		if v < regularizer.Admitted {
			result.Flagged++
		}
	}
	result.Objects = r.objectsDrawn(table.Draws)
	if err := r.task.conclude(result, table); err != nil {
		return nil, err
	}
	result.Notes = slices.Concat(r.notes, result.Notes, r.generatedNotes(result.Weights))
	if r.folder == "" {
		return result, nil
	}
	return result, r.write(ctx, result)
}

// objectsDrawn counts them by class. It is nil without the draws.
func (r *runner) objectsDrawn(draws []int) []int {
	if draws == nil {
		return nil
	}
	objects := make([]int, len(r.training.Classes))
	for id, e := range r.training.Examples {
		for _, o := range e.Objects {
			if !o.Ignored() {
				objects[o.Class] += draws[id]
			}
		}
	}
	return objects
}
