package run

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/go-spl/spl/run/internal/model"
	"github.com/go-spl/spl/train"
)

// earlier returns the checkpoint to go on from, or nil.
func (s Settings) earlier() (*checkpoint, error) {
	if !s.Resume {
		return nil, nil
	}
	c, err := readCheckpoint(folder(s.Out).path(checkpointFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return c, err
}

// adopt returns the recipe that the checkpoint's run began with, as far as the caller
// leaves that open: a default that has since changed does not stop a run from resuming.
// If the run is to be longer than it was first planned, steps is its length.
func (c *checkpoint) adopt(asked Recipe, s Settings) (_ Recipe, steps int) {
	if c == nil {
		return asked, 0
	}
	was := c.Recipe
	if s.Pace == "" && slices.Contains(model.Rules, asked.Pace) && (was.Pace == "" || slices.Contains(model.Rules, was.Pace)) {
		asked.Pace = was.Pace
		asked = s.withRegularizer(asked)
	}
	if asked.Steps > was.Steps && c.state.Step == was.Steps || asked.Steps == was.Steps && c.PlannedSteps != 0 {
		steps, asked.Steps = asked.Steps, cmp.Or(c.PlannedSteps, was.Steps)
	}
	return asked, steps
}

// lengthen makes the run so many steps long. The warm-ups, the pace and the sampler keep
// their schedules, and the learning rate goes on as in a run of that length.
func (r *runner) lengthen(steps int, earlier *checkpoint, loop *train.Settings) {
	if steps != 0 {
		r.saved.PlannedSteps = r.saved.Recipe.Steps
		r.saved.Recipe.Steps, earlier.Recipe.Steps, loop.Steps = steps, steps, steps
	}
}

// resume goes on from the checkpoint. That of a finished run lacks its last score, and
// what the run wrote at its end is no longer the end.
func (r *runner) resume(ctx context.Context, earlier *checkpoint, loop *train.Settings, ended bool) error {
	if r.saved.history, loop.Resume = earlier.history, earlier.state; !ended || earlier.state.Step == loop.Steps {
		return nil
	}
	if err := os.Remove(r.folder.path(metricsFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := r.engine.Restore(earlier.state.Engine); err != nil {
		return err
	}
	_, err := r.scoreLast(ctx)
	return err
}
