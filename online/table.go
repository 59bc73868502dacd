package online

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/regularizer"
)

// Settings tune a [Table]. The zero value is for logits or the multiclass hinge
// loss alone: it admits every loss up to 1, and so may admit everything if the loss
// is of another kind. Use [Generic] for those.
type Settings struct {
	// Weigher is the v-step. It is given the whole table in the order of the
	// ids, with a loss of 0 for samples not yet seen. Nil means hard weights.
	Weigher mm.Weigher
	// Pace is asked for λ before each v-step, and sees only the samples seen so
	// far. Once it is done, the v-steps go on at its last λ, but an [mm.Share] goes on
	// at its last share. Nil means Disputed{}, or with a Judge the cutoff that suits
	// [Spread].
	Pace mm.Pace
	// WarmUp is the number of steps before the first v-step. Until then every
	// weight is 1, since an untrained model's losses say nothing. Zero means
	// [WarmUpPasses] passes over the samples, or three under [Noise].
	WarmUp int
	// Every is the number of steps from one v-step to the next. Zero means one
	// pass over the samples.
	Every int
	// Opening is the number of v-steps over which the growing budget of an
	// [mm.Prior] goes from room for half the samples to room for all, whatever the
	// pace does. Zero means 10.
	Opening int
	// Judge makes the losses from the reported terms, before each v-step. Nil means
	// that the reported losses are used as they are.
	Judge Judge
}

// A Judge makes one loss for each sample out of a model's several terms.
type Judge interface {
	// Losses writes into dst, by id, the losses that the pace and the weigher are
	// to see: finite and not negative. Those of samples not yet seen are ignored.
	// It must not change the table, and must depend on nothing else that changes.
	Losses(dst []float64, table *State) error
}

// A Table turns the losses of minibatches into self-paced weights. Samples are
// known by ids that count from 0. It is for one goroutine at a time.
type Table struct {
	settings  Settings
	state     State
	confirmed []int
}

// NewTable returns a table for the given number of samples.
func NewTable(samples int, settings Settings) (*Table, error) {
	switch {
	case samples < 1:
		return nil, fmt.Errorf("there are %d samples to train on", samples)
	case settings.WarmUp < 0:
		return nil, fmt.Errorf("the warm-up is %d steps; it cannot be negative", settings.WarmUp)
	case settings.Every < 0:
		return nil, fmt.Errorf("the v-steps are %d steps apart; that cannot be negative", settings.Every)
	case settings.Opening < 0:
		return nil, fmt.Errorf("the budget opens over %d v-steps; that cannot be negative", settings.Opening)
	}
	settings.Opening = cmp.Or(settings.Opening, 10)
	if settings.Weigher == nil {
		settings.Weigher = mm.Plain(regularizer.Hard{})
	}
	settings.Pace = settings.pace()
	return &Table{settings: settings, state: State{
		Losses:  make([]float64, samples),
		Weights: slices.Repeat([]float64{1}, samples),
		Seen:    make([]bool, samples),
		Visited: make([]int, samples),
	}}, nil
}

// Weights writes the weights of a batch's samples into dst. Divide the batch's
// weighted loss by their sum, which may be 0.
func (t *Table) Weights(dst []float32, ids []int) error {
	if err := t.checkBatch(ids, len(dst)); err != nil {
		return err
	}
	for i, id := range ids {
		dst[i] = float32(t.state.Weights[id])
	}
	return nil
}

// Report records one step's losses, before weighting, and runs the v-step if it
// is due. A loss that is negative or not finite is an [mm.LossError] whose index
// is the sample's id, and nothing is recorded.
func (t *Table) Report(ids []int, losses []float32) error {
	return t.report(Batch{IDs: ids, Losses: losses})
}

// ReportLogits is Report for a classifier. The logits have a row for each id.
func (t *Table) ReportLogits(ids []int, logits []float32, labels []int) error {
	return t.report(Batch{IDs: ids, Logits: logits, Labels: labels})
}

// ReportTerms is Report for a table with a judge. Each term has a value for each id.
func (t *Table) ReportTerms(ids []int, terms map[string][]float32) error {
	return t.report(Batch{IDs: ids, Terms: terms})
}

func (t *Table) report(b Batch) error {
	if due, err := t.Step(b); err != nil || !due {
		return err
	}
	return t.VStep()
}

// Step is the first half of a report: it records a training step, and says whether
// [Table.VStep] is due. In between, a loop may [Table.Record] fresher losses.
func (t *Table) Step(b Batch) (due bool, err error) {
	s := &t.state
	if err := t.record(b, s.Step+1); err != nil {
		return false, err
	}
	s.Step, s.Steps, s.Reported = s.Step+1, s.Steps+1, s.Reported+len(b.IDs)
	steps, samples := t.Due()
	return steps == 0 && samples == 0, nil
}

// Due returns what is left until the next v-step: a number of steps or, if the
// settings give none, of samples. The other is 0.
func (t *Table) Due() (steps, samples int) {
	steps, passes := t.settings.Every, 1
	if t.state.Paces == 0 {
		steps, passes = t.settings.WarmUp, t.settings.warmUpPasses()
	}
	if steps == 0 {
		return 0, max(0, passes*len(t.state.Losses)-t.state.Reported)
	}
	return max(0, steps-t.state.Steps), 0
}

// Record takes a batch that the model has evaluated without learning from it.
func (t *Table) Record(b Batch) error { return t.record(b, t.state.Step) }

// Stale returns the ids of the samples that have not been seen in the last so many steps.
func (t *Table) Stale(steps int) (ids []int) {
	for id, seen := range t.state.Seen {
		if !seen || t.state.Step-t.state.Visited[id] >= steps {
			ids = append(ids, id)
		}
	}
	return ids
}

// Confirm keeps the weights of some samples at 1 from the next v-step on, whatever their
// losses: those that a person has checked. Like the settings, it is no part of the state.
func (t *Table) Confirm(ids []int) error {
	err := t.checkBatch(ids, len(ids))
	if err == nil {
		t.confirmed = append(t.confirmed, ids...)
	}
	return err
}

// Lambda returns the age, which is 0 during the warm-up.
func (t *Table) Lambda() float64 { return t.state.Lambda }

// Admitted returns the share of the samples whose weight is at least one half.
func (t *Table) Admitted() float64 { return mm.Progress{Weights: t.state.Weights}.Admitted() }
