package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-spl/spl/dataset/priors"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/nn/xla"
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
	t.Objectness += terms[objectnessTerm]
	t.Proposal += terms[proposalTerm]
	t.Class += terms[classTerm]
	t.Box += terms[boxTerm]
	t.Mask += terms[maskTerm]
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
	if r.heldOut != nil && p.Step < steps && before*times/logEntries != after*times/logEntries {
		// Not to be cancelled: the step is taken, so its entry must be in the checkpoint.
		score, err := r.task.score(context.Background(), false)
		if err != nil {
			return fmt.Errorf("scoring after step %d: %w", p.Step, err)
		}
		entry.take(score.Metrics)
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

// explain says an error of the loop in the terms of the run's folder.
func (r *runner) explain(err error) error {
	if bad, ok := errors.AsType[*train.NonFiniteError](err); ok {
		return nonFiniteImages{bad, r.training}
	}
	if empty, ok := errors.AsType[*mm.NoneAdmittedError](err); ok && !empty.ByPrior {
		return noneAdmitted{empty}
	}
	if errors.Is(err, context.Canceled) && r.folder != "" {
		return fmt.Errorf("%w; the checkpoint in %s can be resumed", err, r.folder)
	}
	if errors.Is(err, xla.ErrOutOfMemory) && r.folder != "" && r.folder.has(checkpointFile) {
		return fmt.Errorf("%w; the checkpoint in %s is whole, and can be resumed with the same settings once there is room", err, r.folder)
	}
	return r.training.samples().Explain(err)
}

// samples names the images as weights.csv does.
func (s *split) samples() priors.Samples {
	samples := priors.Samples{Count: s.Len()}
	for i := 0; i < s.Len() && s.images == nil; i++ {
		samples.IDs = append(samples.IDs, s.Examples[i].ID)
	}
	return samples
}

// noneAdmitted gives the advice that suits a network, which has no penalty to lower.
type noneAdmitted struct{ cause *mm.NoneAdmittedError }

func (e noneAdmitted) Unwrap() error { return e.cause }

func (e noneAdmitted) Error() string {
	return fmt.Sprintf("every image has a weight of 0, and the least loss is %.3g: try a higher cutoff or a longer warm-up", e.cause.LeastLoss)
}

// nonFiniteImages names the images as weights.csv does.
type nonFiniteImages struct {
	cause *train.NonFiniteError
	in    *split
}

func (e nonFiniteImages) Unwrap() error { return e.cause }

func (e nonFiniteImages) Error() string {
	kind, ids := "rows", []string{}
	if e.in.images == nil {
		kind = "the images"
	}
	for _, id := range e.cause.IDs {
		ids = append(ids, e.in.Examples[id].ID)
	}
	return fmt.Sprintf("at step %d the loss is not finite, in %s %s: try a lower learning rate", e.cause.Step, kind, listed(ids))
}
