// Package run carries out one training run from its settings, and applies the
// result to new images.
//
// [Train] picks the data, the model and its defaults, and runs the loop of
// package train. A sampler decides which images are drawn, and self-paced weights
// how much each counts. The run writes a folder that explains itself:
//
//	settings.json      what was run, on which data
//	log.jsonl          a line of progress for each twentieth of the run
//	tensorboard/       the same, for TensorBoard
//	curves.png         the same, drawn
//	metrics.json       the accuracy or average precision on the held-out images
//	confusion.csv      a classifier's classes for those images, by their labels
//	findings.csv       the annotations to check, the surest first
//	review.html        a page on which to accept or reject them
//	suspects.png       the first of them
//	weights.csv        each training image's loss and weight
//	boxes.csv          the weights of a detector's boxes
//	checkpoint.zip     all that is needed to resume, or to predict
//	model.safetensors  a ResNet's or detector's weights, under torchvision's names
//	best.zip           the model that scored best, also as best.safetensors
//	detections.json    what a detector finds in the held-out images
//	detections.png     the same, drawn on a few of them
//
// [Predict] applies the model in such a folder.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"time"

	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/nn"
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
	drawn      time.Time  // when the curves last were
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
	r := &runner{settings: settings, model: network, needs: network.Traits().Needs, folder: folder(settings.Out), drawn: time.Now()}
	defer func() {
		if r.release != nil {
			r.release()
		}
	}()
	if r.engine, err = settings.engine(); err != nil {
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
		result, err = r.finish(ctx, table, loop)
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
	recipe, err := asked.resolve(network, math.MaxInt32, s)
	if err == nil {
		_, err = recipe.loopSettings(online.Settings{}, math.MaxInt32, s.Own)
	}
	switch {
	case err != nil:
	case s.Resume && s.Out == "":
		err = errors.New("there is no folder to resume from")
	case s.Folds < 0:
		err = fmt.Errorf("the number of folds is %d; it must be positive", s.Folds)
	case s.CheckpointEvery < 0:
		err = fmt.Errorf("the checkpoints are %d steps apart; that cannot be negative", s.CheckpointEvery)
	case s.Difficulty != "" && s.Scores != nil:
		err = errors.New("give the difficulty either as a file or as scores")
	case s.Out != "" && !s.Resume:
		err = folder(s.Out).checkUnused(network.Traits())
	}
	return asked, network, err
}

// prepare readies the data, the model and the folder.
func (r *runner) prepare(ctx context.Context, asked Recipe) (loop train.Settings, err error) {
	s := r.settings
	if s.Resume && r.folder.has(checkpointFile) { // which another run must not replace once it is read
		if err := r.hold(); err != nil {
			return loop, err
		}
	}
	earlier, err := s.earlier()
	if err != nil {
		return loop, err
	}
	job := model.Job{Seed: asked.Seed, Engine: r.engine, Features: (*model.Features)(cmp.Or(s.Features, &Features{})), Progress: s.preparing, NewEngine: s.engine, BoxWeigher: r.boxWeigher}
	if r.Data, err = s.source().Load(r.needs); err != nil {
		return loop, err
	}
	if job.Pretrained, err = model.ReadPretrained(ctx, s.Pretrained, s.preparing); err != nil {
		return loop, err
	}
	if job.Pretrained != nil {
		asked.Backbone = cmp.Or(asked.Backbone, job.Pretrained.Backbone())
	} else if s.Preset != "" {
		r.Notes = append(r.Notes, "the preset is meant to start from ImageNet weights, and no pretrained file was given")
	}
	asked, steps := earlier.adopt(asked, s)
	if loop, err = r.plan(ctx, asked, job.Pretrained); err != nil {
		return loop, err
	}
	if job.Data, job.Options = r.Data, r.saved.Recipe.options(s); earlier != nil {
		job.Earlier, job.StepsDone = &earlier.Stored, earlier.state.Step
	}
	prepared, err := r.model.Prepare(ctx, job)
	if err != nil {
		return loop, err
	}
	r.saved.Stored, r.saved.Known, loop.Start, loop.Recorder = prepared.Stored, prepared.Known, prepared.Start, r.record
	loop.Confirmed = r.Confirmed()
	ended := earlier != nil && earlier.state.Step == earlier.Recipe.Steps
	r.lengthen(steps, earlier, &loop)
	if err := r.useMachine(&loop, earlier); err != nil || earlier == nil {
		return loop, err
	}
	err = r.resume(ctx, earlier, &loop, ended)
	return loop, err
}

// plan resolves the recipe for the data, and describes the run.
func (r *runner) plan(ctx context.Context, asked Recipe, pretrained *model.Pretrained) (loop train.Settings, err error) {
	s := r.settings
	n := r.Training.Len()
	recipe, err := asked.resolve(r.model, n, s)
	if err != nil {
		return loop, err
	}
	if recipe.Batch < asked.Batch {
		r.Notes = append(r.Notes, fmt.Sprintf("the batch of %d is cut down to the %d training images", asked.Batch, n))
	}
	if loop, err = recipe.loopSettings(r.model.Table(r.Training.Set, recipe.plan(n), recipe.Pace), n, s.Own); err != nil {
		return loop, err
	}
	if r.saved.description, err = describe(ctx, s, recipe, r.Data, r.needs); err != nil {
		return loop, err
	}
	if pretrained != nil {
		err = r.saved.Inputs.AddFile("pretrained", pretrained.Path)
	}
	if err := cmp.Or(err, r.saved.Inputs.AddFile("corrections", s.Corrections), r.useDifficulty(ctx, &loop)); err != nil {
		return loop, err
	}
	err = r.usePriors(ctx, s.Priors, &loop)
	return loop, err
}

// useMachine sets how batches are loaded and checkpoints are kept, and claims the folder.
func (r *runner) useMachine(loop *train.Settings, earlier *checkpoint) error {
	const prefetchedEach, mostPrefetched = 12, 256
	s, traits := r.settings, r.model.Traits()
	gpu := s.GPU.On(s.Device).GPU()
	if gpu || !traits.Light {
		loop.Prefetch = min(runtime.GOMAXPROCS(0), prefetchedEach*max(1, s.GPU.Replicas), mostPrefetched)
	}
	if r.folder == "" {
		return nil
	}
	loop.Checkpoint = func(state *train.State) error { return r.saved.write(r.folder.path(checkpointFile), state) }
	if loop.CheckpointEvery = cmp.Or(s.CheckpointEvery, 1000); !gpu && !traits.Light {
		loop.CheckpointEvery = cmp.Or(s.CheckpointEvery, 200)
	}
	if err := r.hold(); err != nil {
		return err
	}
	return r.folder.claim(r.saved.description, traits, earlier)
}

// hold keeps other runs out of the folder.
func (r *runner) hold() (err error) {
	if r.release == nil {
		r.release, err = output.Hold(r.settings.Out)
	}
	return err
}
