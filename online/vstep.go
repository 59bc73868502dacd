package online

import (
	"fmt"
	"slices"

	"github.com/go-spl/spl/mm"
)

// VStep judges the samples, moves the pace on, and sets the weights. A report calls it when it is due.
func (t *Table) VStep() error {
	if err := t.judge(); err != nil {
		return err
	}
	t.state.Steps, t.state.Reported = 0, 0
	if err := t.pace(); err != nil {
		return fmt.Errorf("pace %d: %w", t.state.Paces+1, err)
	}
	t.state.VSteps++
	return t.weigh(min(1, 0.5+0.5*float64(t.state.VSteps)/float64(t.settings.Opening)))
}

// Finish brings the losses and weights up to date at the end of training, at the
// last λ. Any budget is open, so that the weights judge the samples and not their
// place in a curriculum.
func (t *Table) Finish() error {
	if err := t.judge(); err != nil || t.state.Paces == 0 {
		return err
	}
	return t.weigh(1)
}

// judge has any judge set the losses.
func (t *Table) judge() error {
	if t.settings.Judge == nil {
		return nil
	}
	losses := make([]float64, len(t.state.Losses))
	if err := t.settings.Judge.Losses(losses, &t.state); err != nil {
		return err
	}
	for id, loss := range losses {
		if !t.state.Seen[id] {
			losses[id] = 0
		} else if !validLoss(loss) {
			return fmt.Errorf("%T: %w", t.settings.Judge, &mm.LossError{Index: id, Loss: loss})
		}
	}
	t.state.Losses = losses
	return nil
}

// pace moves λ on.
func (t *Table) pace() error {
	s := &t.state
	if s.PaceDone {
		return nil
	}
	lambda, done, err := t.settings.Pace.Next(mm.Progress{
		Paces: s.Paces, Lambda: s.Lambda, Settled: s.Settled,
		Losses: s.ofSeen(s.Losses), Weights: s.ofSeen(s.Weights), Weigher: t.settings.Weigher,
	})
	switch {
	case err != nil:
		return err
	case done && s.Paces == 0:
		return fmt.Errorf("%T was done before it gave a λ", t.settings.Pace)
	case done:
		s.PaceDone = true
	default:
		s.Paces, s.Lambda = s.Paces+1, lambda
	}
	return nil
}

// weigh is the v-step at the present λ, with room for a share of the samples.
func (t *Table) weigh(room float64) error {
	s := &t.state
	weigher, lambda, err := mm.Stage{Losses: s.Losses, Lambda: s.Lambda, Room: room}.Weigher(t.settings.Weigher)
	if err != nil {
		return err
	}
	weights := slices.Clone(s.Weights)
	if err := weigher.Weigh(weights, s.Losses, lambda); err != nil {
		return err
	}
	for id, v := range weights {
		if !s.Seen[id] {
			weights[id] = 1
		} else if !(v >= 0 && v <= 1) {
			return fmt.Errorf("%T gave id %d the weight %v, outside [0, 1]", t.settings.Weigher, id, v)
		}
	}
	for _, id := range t.confirmed {
		weights[id] = 1
	}
	if slices.Max(weights) == 0 {
		none := &mm.NoneAdmittedError{Lambda: s.Lambda, LeastLoss: slices.Min(s.Losses)}
		if prior, ok := t.settings.Weigher.(mm.Prior); ok {
			needed, err := prior.Age(none.LeastLoss)
			none.ByPrior = err == nil && needed <= s.Lambda
		}
		return none
	}
	s.Settled, s.Weights = slices.Equal(weights, s.Weights), weights
	return nil
}
