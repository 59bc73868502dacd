package run

import (
	"cmp"
	"context"
	"fmt"

	"github.com/go-spl/spl/train"
)

const logEntries = 20

// history is the log, and the losses gathered for its next entry.
type history struct {
	Log       []Entry `json:"log"`
	LossSum   float64 `json:"loss_sum"`
	LossCount int     `json:"loss_count"`
	TermSums  Terms   `json:"term_sums,omitzero"`
}

// add takes the terms by name.
func (t *Terms) add(terms map[string]float64) {
	t.Objectness += terms["objectness"]
	t.Proposal += terms["proposal"]
	t.Class += terms["class"]
	t.Box += terms["box"]
	t.Mask += terms["mask"]
}

func (t Terms) over(n float64) Terms {
	return Terms{t.Objectness / n, t.Proposal / n, t.Class / n, t.Box / n, t.Mask / n}
}

// record adds a step to the log. The score of the last entry is left to finish.
func (r *runner) record(p train.Progress) error {
	steps, h := r.saved.Recipe.Steps, &r.saved.history
	if r.settings.Progress != nil {
		r.settings.Progress(p.Step, steps)
	}
	h.LossSum, h.LossCount = h.LossSum+p.Loss, h.LossCount+1
	h.TermSums.add(p.Terms())
	before, after := (p.Step-1)*logEntries/steps, p.Step*logEntries/steps
	if before == after {
		return nil
	}
	n := float64(h.LossCount)
	entry := Entry{Step: p.Step, Loss: h.LossSum / n, Terms: h.TermSums.over(n), Rate: p.Rate, Lambda: p.Lambda, Admitted: p.Admitted}
	times := cmp.Or(r.saved.Recipe.Validations, logEntries)
	if r.HeldOut != nil && p.Step < steps && before*times/logEntries != after*times/logEntries {
		// Not to be cancelled: the step is taken, so its entry must be in the checkpoint.
		score, err := r.model.Score(context.Background(), false)
		if err != nil {
			return fmt.Errorf("scoring after step %d: %w", p.Step, err)
		}
		entry.take(score)
	}
	if *h = (history{Log: append(h.Log, entry)}); p.Step < steps {
		r.announce(entry)
	}
	if r.folder == "" {
		return nil
	}
	return r.folder.writeLog(h.Log)
}

func (r *runner) announce(entry Entry) {
	if r.settings.Logged != nil {
		r.settings.Logged(entry)
	}
}
