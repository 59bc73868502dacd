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
	"github.com/go-spl/spl/online"
	"github.com/go-spl/spl/run/internal/data"
	"github.com/go-spl/spl/run/internal/model"
	"github.com/go-spl/spl/train"
)

// runner is a run in progress.
type runner struct {
	*data.Data
	settings   Settings
	engine     nn.Engine
	model      model.Model
	needs      data.Needs
	difficulty []float64 // nil if nothing uses it
	folder     folder
	release    func()     // lets other runs have the folder
	saved      checkpoint // its log grows as the run goes on
}

// Train carries out a run. When the context is cancelled it writes a
// checkpoint and returns an error that wraps the context's. A run that is
// resumed, on the same kind of processor, writes the same bytes as one left alone.
func Train(ctx context.Context, settings Settings) (result *Result, err error) {
	asked, network, err := settings.check()
	if err != nil {
		return nil, err
	}
	r := &runner{settings: settings, model: network, needs: network.Traits().Needs, folder: folder(settings.Out), release: func() {}}
	defer func() { r.release() }()
	if r.engine, err = device.Open(settings.GPU.on(settings.Device)); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.engine.Close()) }()

	loop, err := r.prepare(ctx, asked)
	if err != nil {
		return nil, err
	}
	problem := network.Problem(&loop)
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
func (s Settings) check() (Recipe, model.Model, error) {
	asked, network, err := s.asked()
	if err != nil {
		return asked, nil, err
	}
	recipe, err := asked.resolve(network, math.MaxInt32, s.source().Generated(), s.Pretrained != "")
	if err == nil {
		_, err = recipe.loopSettings(online.Settings{}, math.MaxInt32, s.Own)
	}
	switch {
	case err != nil:
	case s.Resume && s.Out == "":
		err = errors.New("there is no folder to resume from")
	case s.CheckpointEvery < 0:
		err = fmt.Errorf("the checkpoints are %d steps apart; that cannot be negative", s.CheckpointEvery)
	case s.Difficulty != "" && s.Scores != nil:
		err = errors.New("give the difficulty either as a file or as scores")
	case s.Out != "" && !s.Resume:
		err = folder(s.Out).checkUnused(network.Traits().Files)
	}
	return asked, network, err
}

// prepare readies the data, the model and the folder.
func (r *runner) prepare(ctx context.Context, asked Recipe) (loop train.Settings, err error) {
	s := r.settings
	pretrained, err := model.ReadPretrained(s.Pretrained)
	if err != nil {
		return loop, err
	}
	if r.Data, err = s.source().Load(r.needs); err != nil {
		return loop, err
	}
	if pretrained != nil {
		asked.Backbone = cmp.Or(asked.Backbone, pretrained.Backbone())
	} else if s.Preset != "" {
		r.Notes = append(r.Notes, "the preset is meant to start from ImageNet weights, and no pretrained file was given")
	}
	if s.Resume && s.Pace == "" && slices.Contains(model.Rules, asked.Pace) && r.folder.startedWithOneCutoff() {
		asked.Pace = ""
	}
	n := r.Training.Len()
	recipe, err := asked.resolve(r.model, n, s.source().Generated(), pretrained != nil)
	if err != nil {
		return loop, err
	}
	if loop, err = recipe.loopSettings(r.model.Table(r.Training.Set, recipe.plan(n), recipe.Pace), n, s.Own); err != nil {
		return loop, err
	}
	if r.saved.description, err = describe(ctx, s, recipe, r.Data, r.needs.Masks); err != nil {
		return loop, err
	}
	prepared, err := r.model.Prepare(ctx, model.Job{Data: r.Data, Options: recipe.options(), Engine: r.engine, Pretrained: pretrained})
	if err != nil {
		return loop, err
	}
	r.saved.Stored, r.saved.Known, loop.Start, loop.Recorder = prepared.Stored, prepared.Known, prepared.Start, r.record
	if err := cmp.Or(r.saved.Inputs.addFile("pretrained", s.Pretrained), r.useDifficulty(ctx, &loop)); err != nil {
		return loop, err
	}
	if err := r.usePriors(ctx, s.Priors, &loop); err != nil {
		return loop, err
	}
	return loop, r.useMachine(&loop)
}

// useMachine sets how batches are loaded and checkpoints are kept, and claims the folder.
func (r *runner) useMachine(loop *train.Settings) (err error) {
	const mostPrefetched = 12
	s, traits := r.settings, r.model.Traits()
	gpu := s.GPU.on(s.Device).GPU()
	if gpu || !traits.Light {
		loop.Prefetch = min(runtime.GOMAXPROCS(0), mostPrefetched)
	}
	if r.folder == "" {
		return nil
	}
	loop.Checkpoint = func(state *train.State) error { return r.saved.write(r.folder.path(checkpointFile), state) }
	if loop.CheckpointEvery = cmp.Or(s.CheckpointEvery, 1000); !gpu && !traits.Light {
		loop.CheckpointEvery = cmp.Or(s.CheckpointEvery, 200)
	}
	release, err := output.Hold(s.Out)
	if err != nil {
		return err
	}
	r.release = release
	earlier, err := r.folder.claim(r.saved.description, traits.Files, s.Resume)
	if earlier != nil {
		r.saved.history, loop.Resume = earlier.history, earlier.state
	}
	return err
}
