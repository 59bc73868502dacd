package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/run/internal/model"
	"github.com/go-spl/spl/run/internal/tensorboard"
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
	if *h = (history{Log: append(h.Log, entry)}); p.Step == steps {
		return nil
	}
	r.announce(entry)
	return r.publish()
}

// scoreLast gives the log's last entry its score, on all the held-out images.
func (r *runner) scoreLast(ctx context.Context) (score model.Score, err error) {
	if r.HeldOut != nil {
		if score, err = r.model.Score(ctx, true); err != nil {
			return score, fmt.Errorf("scoring the held-out images: %w", err)
		}
	}
	if len(r.saved.Log) == 0 {
		return score, errors.New("the checkpoint has no log")
	}
	last := &r.saved.Log[len(r.saved.Log)-1]
	last.take(score)
	r.announce(*last)
	return score, r.publish()
}

func (r *runner) announce(entry Entry) {
	if r.settings.Logged != nil {
		r.settings.Logged(entry)
	}
}

// publish shows the log's last entry in the folder, and keeps the model if it is the best so far.
func (r *runner) publish() (err error) {
	if r.folder == "" {
		return nil
	}
	log := r.saved.Log
	last := log[len(log)-1]
	if last.Step == r.saved.Recipe.Steps || time.Since(r.drawn) > 3*time.Second { // or drawing would slow a short run
		err, r.drawn = saveCurves(r.folder.path(curvesFile), log), time.Now()
	}
	if err = cmp.Or(err, r.folder.writeLog(log), tensorboard.Write(r.folder.path(eventsFolder), last.Step, last.scalars())); err != nil || bestStep(log) != last.Step {
		return err
	}
	learned, err := r.engine.State()
	if err != nil {
		return err
	}
	best := &train.State{Step: last.Step, Engine: nn.State{Params: learned.Params}}
	return cmp.Or(r.saved.write(r.folder.path(bestFile), best), r.model.Export(r.folder.path(bestModelFile), learned.Params))
}

// bestStep returns the first with the highest accuracy or AP, or 0 if none was scored.
func bestStep(log []Entry) (step int) {
	best := -1.0
	for _, e := range log {
		if score := cmp.Or(e.Accuracy, e.AP); score != nil && *score > best {
			step, best = e.Step, *score
		}
	}
	return step
}

func (e Entry) scalars() map[string]float64 {
	scalars := map[string]float64{"train/loss": e.Loss, "train/learning_rate": e.Rate, "weights/lambda": e.Lambda, "weights/admitted": e.Admitted}
	for name, value := range map[string]*float64{"accuracy": e.Accuracy, "loss": e.HeldOutLoss, "ap50": e.AP50, "ap": e.AP, "mask_ap50": e.MaskAP50, "mask_ap": e.MaskAP} {
		if value != nil {
			scalars["held_out/"+name] = *value
		}
	}
	return scalars
}
