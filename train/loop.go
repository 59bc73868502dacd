package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/online"
)

// loop is a run in progress.
type loop struct {
	Settings
	problem    Problem
	engine     nn.Engine
	table      *online.Table
	draws      []int // by sample, if they are counted
	stream     stream
	step       int                   // how many are done, counting the one under way
	sampler    []byte                // its state as of step, though it may have drawn further
	difficulty []float64             // what the sampler was last given, if anything
	programs   map[string]nn.Program // by the batch's shapes
	admitted   float64               // the table's share, which only a v-step changes
}

func newLoop(engine nn.Engine, problem Problem, settings Settings) (*loop, error) {
	if engine == nil || problem.Batch == nil || problem.Build == nil {
		return nil, errors.New("training needs an engine, and a problem with both Batch and Build")
	}
	settings, err := settings.resolve(problem.Samples)
	if err != nil {
		return nil, err
	}
	table, err := online.NewTable(problem.Samples, settings.Table)
	if err == nil {
		err = table.Confirm(settings.Confirmed)
	}
	if err != nil {
		return nil, err
	}
	l := &loop{
		Settings: settings, problem: problem, engine: engine, table: table,
		stream:   stream{seed: settings.Seed, samples: problem.Samples},
		programs: map[string]nn.Program{},
	}
	if settings.Resume != nil {
		if err := l.resume(settings.Resume); err != nil {
			return nil, err
		}
	}
	if (l.Table.Judge != nil || l.Sampler != nil) && l.draws == nil {
		l.draws = make([]int, problem.Samples)
	}
	if l.Sampler != nil {
		l.sampler, err = l.Sampler.State()
	}
	l.admitted = table.Admitted()
	return l, err
}

func (l *loop) resume(from *State) error {
	switch {
	case from.Step < 0 || from.Step > l.Steps:
		return fmt.Errorf("cannot resume from step %d of %d", from.Step, l.Steps)
	case from.Table.Draws != nil && (len(from.Table.Draws) != l.problem.Samples || slices.Min(from.Table.Draws) < 0):
		return fmt.Errorf("resuming: the state needs a count of draws for each of %d samples", l.problem.Samples)
	case l.Sampler == nil && len(from.Sampler) > 0:
		return errors.New("cannot resume without the sampler that the run had")
	case l.Sampler != nil && len(from.Sampler) == 0:
		return errors.New("cannot resume with a sampler: the run had none")
	case (l.problem.Parts == nil) != (len(from.Parts) == 0):
		return errors.New("cannot resume: only one of the problem and the state has weights for parts")
	case l.Sampler != nil:
		if err := cmp.Or(l.setDifficulty(from.Difficulty), l.Sampler.Restore(from.Sampler)); err != nil {
			return fmt.Errorf("resuming: %w", err)
		}
	}
	if l.problem.Parts != nil {
		if err := l.problem.Parts.Restore(from.Parts); err != nil {
			return fmt.Errorf("resuming the parts: %w", err)
		}
	}
	table := from.Table
	table.Step = from.Step // which released checkpoints lack
	if err := errors.Join(l.table.Restore(table), l.engine.Restore(from.Engine)); err != nil {
		return fmt.Errorf("resuming: %w", err)
	}
	l.step, l.draws = from.Step, slices.Clone(table.Draws)
	return nil
}

// train takes the steps that are left.
func (l *loop) train(ctx context.Context) (err error) {
	for l.step < l.Steps && err == nil {
		if err = l.rescore(ctx); err == nil {
			err = l.trainUntil(ctx, l.stretchEnd())
		}
	}
	return err
}

func (l *loop) trainUntil(ctx context.Context, last int) error {
	first := l.step
	batches := l.newFeed(last-first, func(b *batch, index int) error { return l.draw(b, first+index) })
	defer batches.close()
	for l.step < last {
		if ctx.Err() != nil {
			if err := l.checkpoint(); err != nil {
				return err
			}
			return fmt.Errorf("%w after step %d of %d", ctx.Err(), l.step, l.Steps)
		}
		if err := l.takeStep(ctx, batches); err != nil {
			return err
		}
		if l.step == l.Steps || l.CheckpointEvery > 0 && l.step%l.CheckpointEvery == 0 {
			if err := l.checkpoint(); err != nil {
				return err
			}
		}
	}
	return nil
}

// draw chooses the samples of the step that follows the given number.
func (l *loop) draw(b *batch, done int) (err error) {
	b.rng = randomFor(l.Seed, "batch", done+1)
	if l.Sampler == nil {
		b.ids = slices.Grow(b.ids[:0], l.Batch)[:l.Batch]
		l.stream.batch(b.ids, done)
		return nil
	}
	b.ids = l.Sampler.Next(b.ids[:0])
	if len(b.ids) != l.Batch {
		return fmt.Errorf("the sampler does not suit the run: its batch has %d ids, not %d", len(b.ids), l.Batch)
	}
	if i := slices.IndexFunc(b.ids, func(id int) bool { return id < 0 || id >= l.problem.Samples }); i >= 0 {
		return fmt.Errorf("the sampler does not suit the run: id %d is not in the table, whose ids run from 0 to %d", b.ids[i], l.problem.Samples-1)
	}
	if l.Checkpoint != nil { // by the time of a checkpoint, the sampler has moved on
		b.sampler, err = l.Sampler.State()
	}
	return err
}

func (l *loop) takeStep(ctx context.Context, batches *feed) error {
	rate := l.rate(l.step)
	l.step++
	progress, err := l.learn(ctx, batches, rate)
	if _, named := errors.AsType[*NonFiniteError](err); err != nil && !named {
		err = fmt.Errorf("step %d: %w", l.step, err)
	}
	if err != nil || l.Recorder == nil {
		return err
	}
	progress.Lambda, progress.Admitted = l.table.Lambda(), l.admitted
	return l.Recorder(progress)
}

// learn trains on the next batch, and reports it to the table.
func (l *loop) learn(ctx context.Context, batches *feed, rate float64) (Progress, error) {
	out, err := l.run(batches, rate, true)
	if err != nil {
		return Progress{}, err
	}
	l.sampler = out.sampler
	for i := 0; i < len(out.ids) && l.draws != nil; i++ {
		l.draws[out.ids[i]]++
	}
	progress := Progress{Step: l.step, Loss: float64(out.tensors[meanOutput].Data[0]), Rate: rate}
	report, err := l.report(out, len(out.ids))
	if err != nil {
		return progress, err
	}
	if l.Recorder != nil && len(report.Terms) > 0 {
		progress.terms = &map[string]float64{}
		for name, term := range report.Terms {
			(*progress.terms)[name] = weightedMean(term, out.weights)
		}
	}
	due, err := l.table.Step(report)
	if err == nil && due {
		err = l.vStep(ctx)
	}
	return progress, err
}

func weightedMean(values, weights []float32) float64 {
	var sum, total float64
	for i, v := range weights {
		sum, total = sum+float64(v)*float64(values[i]), total+float64(v)
	}
	if total == 0 {
		return 0
	}
	return sum / total
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// checkpoint hands out a copy of the run. An update can overflow a step before any
// loss shows it, and such a model must not replace a good checkpoint.
func (l *loop) checkpoint() error {
	learned, err := l.engine.State()
	if err != nil {
		return err
	}
	for _, tensors := range []nn.Tensors{learned.Params, learned.Moments} {
		for _, name := range slices.Sorted(maps.Keys(tensors)) {
			if slices.ContainsFunc(tensors[name].Data, func(x float32) bool { return !finite(float64(x)) }) {
				return fmt.Errorf("after step %d, %s is not finite: try a lower learning rate", l.step, name)
			}
		}
	}
	if l.Checkpoint == nil {
		return nil
	}
	state := &State{Step: l.step, Engine: learned, Table: l.tableState(), Sampler: slices.Clone(l.sampler), Difficulty: slices.Clone(l.difficulty)}
	if l.problem.Parts != nil {
		if state.Parts, err = l.problem.Parts.State(); err != nil {
			return err
		}
	}
	return l.Checkpoint(state)
}

func (l *loop) tableState() online.State {
	state := l.table.State()
	state.Draws = slices.Clone(l.draws)
	return state
}
