package train

import (
	"context"
	"fmt"
)

// A rescorable is a [Sampler] that takes new difficulties, as those of package sampler do.
type rescorable interface {
	SetDifficulty(scores []float64) error
}

// stretchEnd returns the step up to which batches can be drawn ahead: the next at
// which the sampler is given the losses, or else the last.
func (l *loop) stretchEnd() int {
	if l.Rescore == 0 {
		return l.Steps
	}
	return l.step + min(l.Steps-l.step, l.Rescore-l.step%l.Rescore)
}

// rescore makes the table's losses the sampler's difficulties, if that is due. It first
// evaluates the samples that have not been drawn since the last time, or one that was
// hard for an early model would be neglected for that alone. Doing it twice, as a
// resumed run may, changes nothing.
func (l *loop) rescore(ctx context.Context) (err error) {
	if l.Rescore == 0 || l.step == 0 || l.step%l.Rescore != 0 {
		return nil
	}
	// A checkpoint falls between steps, so this must end even if it is cancelled.
	if err := l.evaluate(context.WithoutCancel(ctx), l.table.Stale(l.Rescore), fmt.Sprint("rescore ", l.step)); err != nil {
		return err
	}
	table := l.table.State()
	losses := table.Losses
	if judge := l.Table.Judge; judge != nil { // whose last word may be old, or yet to come
		losses = make([]float64, len(losses))
		if err := judge.Losses(losses, &table); err != nil {
			return err
		}
	}
	if err := l.setDifficulty(losses); err != nil {
		return err
	}
	l.sampler, err = l.Sampler.State()
	return err
}

// setDifficulty does nothing with nil.
func (l *loop) setDifficulty(scores []float64) error {
	if scores == nil {
		return nil
	}
	sampler, ok := l.Sampler.(rescorable)
	if !ok {
		return fmt.Errorf("%T takes no difficulties", l.Sampler)
	}
	l.difficulty = scores
	return sampler.SetDifficulty(scores)
}
