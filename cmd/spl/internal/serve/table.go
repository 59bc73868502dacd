package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-spl/spl/dataset/priors"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/online"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/spld"
)

// A table is an [online.Table] that takes its default rule, and the batch size for its
// schedule, from the first step reported. Until then it only stands in for that one.
type table struct {
	*online.Table
	choices
	history
}

// choices are what table.open was given.
type choices struct {
	Samples, Classes, Steps, Every int
	WarmUp                         int `json:"warm_up"`
	Regularizer                    string
	Gamma, Cutoff, Share           float64
	Diversity                      *float64
	Judged                         []string

	groups     []int
	curriculum []float64
	objects    [][]int
}

// A history is what the reports have shown, besides what the table keeps.
type history struct {
	// Kind is empty before the first step.
	Kind kind
	// FirstBatch and LargestBatch are numbers of samples.
	FirstBatch, LargestBatch int
	VSteps                   int
}

// A kind is what the steps report.
type kind string

const ofLogits, ofLosses, ofTerms kind = "logits", "losses", "terms"

// The limits of a table or a sampler.
const maxSamples, maxClasses = 100_000_000, 1 << 24

func (s *session) openTable(_ context.Context, r *request) (*reply, error) {
	c := choices{groups: numbers[int](r, "groups"), curriculum: numbers[float64](r, "curriculum"), objects: lists(r, "objects", numbers[int](r, "objects"))}
	if err := settings(r, &c); err != nil {
		return nil, err
	}
	if err := c.validate(); err != nil {
		return nil, err
	}
	t, err := c.open(history{})
	if err != nil {
		return nil, err
	}
	s.table = t
	return t.status(), nil
}

func (c choices) validate() error {
	switch {
	case c.Classes != 0 && (c.Classes < 2 || c.Classes > maxClasses):
		return fmt.Errorf("classes is %d; it must lie between 2 and %d", c.Classes, maxClasses)
	case c.Steps < 0:
		return fmt.Errorf("steps is %d; it cannot be negative", c.Steps)
	case c.Cutoff < 0:
		return fmt.Errorf("the cutoff is %v; it must be positive", c.Cutoff)
	case c.Share < 0 || c.Share > 1:
		return fmt.Errorf("the share is %v; it must be over 0 and at most 1", c.Share)
	case c.Cutoff != 0 && c.Share != 0:
		return errors.New("give a cutoff or a share, not both")
	case c.Diversity != nil && c.groups == nil:
		return errors.New("diversity needs groups")
	}
	return checkSamples(c.Samples, length("groups", c.groups), length("curriculum", c.curriculum), length("objects", c.objects))
}

// A check says whether an array suits a number of samples.
type check func(samples int) error

func length[T any](name string, values []T) check {
	return func(samples int) error {
		if values != nil && len(values) != samples {
			return fmt.Errorf("%s has %d entries, but there are %d samples", name, len(values), samples)
		}
		return nil
	}
}

func checkSamples(samples int, checks ...check) (err error) {
	if samples < 1 || samples > maxSamples {
		return fmt.Errorf("samples is %d; it must lie between 1 and %d", samples, maxSamples)
	}
	for _, check := range checks {
		err = cmp.Or(err, check(samples))
	}
	return err
}

// open returns an empty table for a run with that history.
func (c choices) open(h history) (_ *table, err error) {
	plan := online.Plan{Samples: c.Samples, Batch: h.FirstBatch, Steps: c.Steps}
	s := online.Generic(plan)
	switch {
	case h.Kind == ofLogits && c.Classes == 0:
		return nil, errors.New("logits need a table that was opened with the number of classes")
	case h.Kind != ofTerms && h.Kind != "" && (c.Judged != nil || c.objects != nil):
		return nil, fmt.Errorf("judged and objects are for a loss in terms, and the steps report %s", h.Kind)
	case h.Kind == ofLogits:
		s = online.Classifier(c.Classes, plan)
	case h.Kind == ofTerms:
		s.Judge, s.Pace = online.Spread{Terms: c.Judged, Objects: c.objects}, nil
	}
	s.WarmUp = cmp.Or(c.WarmUp, s.WarmUp)
	if s.Weigher, err = c.weigher(s.Weigher, h.Kind); err != nil {
		return nil, err
	}
	every, half := plan.Gradual(min(s.WarmUp, c.Steps))
	if every > 0 && c.Every > 0 { // as many steps as before, in other v-steps
		half = 1 + (half-1)*every/c.Every
	}
	if c.curriculum != nil {
		s.Every, s.Opening = every, half
	}
	if c.Share != 0 {
		s.Every, s.Pace = every, mm.Share{To: c.Share, Paces: half}
	} else if c.Cutoff != 0 {
		s.Pace = mm.Cutoff{Loss: c.Cutoff}
	}
	s.Every = cmp.Or(c.Every, s.Every)
	opened, err := online.NewTable(c.Samples, s)
	return &table{opened, c, h}, err
}

func (c choices) weigher(usual mm.Weigher, k kind) (mm.Weigher, error) {
	r, err := named(c.Regularizer, c.Gamma)
	switch {
	case err != nil:
		return nil, err
	case c.groups == nil && c.curriculum == nil && r == nil:
		return usual, nil
	case c.groups == nil && c.curriculum == nil:
		return mm.Plain(r), nil
	case r == nil && k == ofLogits:
		r = regularizer.Exp{}
	}
	choice := priors.Choice{Samples: priors.Samples{Count: c.Samples}, Regularizer: r, Groups: c.groups, Diversity: c.Diversity, Curriculum: c.curriculum}
	prior, _, err := choice.Weigher()
	if errors.Is(err, spld.ErrNeedsHalf) {
		choice.Norm = string(spld.Half)
		prior, _, err = choice.Weigher()
	}
	return prior, err
}

// maxGathered bounds the samples that a client is asked to gather, and so its memory.
const maxGathered = 1 << 20

// status tells a client when to report next, and whether its weights are out of date.
func (t *table) status() *reply {
	return &reply{Results: map[string]float64{"due": float64(t.due()), "v_steps": float64(t.VSteps), "top": float64(min(t.Classes, online.Kept))}}
}

// due returns the steps until a v-step can be due, if no batch is larger than those so far.
func (t *table) due() int {
	if t.Kind == "" {
		return 1
	}
	steps, samples := t.Due()
	return max(1, min(max(steps, (samples+t.LargestBatch-1)/t.LargestBatch), maxGathered/t.LargestBatch))
}

func (t *table) weights(_ context.Context, r *request) (*reply, error) {
	ids, weights := make([]int, t.Samples), make([]float32, t.Samples)
	for id := range ids {
		ids[id] = id
	}
	err := cmp.Or(r.noSettings(), t.Weights(weights, ids))
	return addFloats(new(reply), "weights", weights), err
}

// report takes any number of steps, and runs the v-steps among them as they fall due.
func (t *table) report(_ context.Context, r *request) (*reply, error) {
	steps, err := t.readSteps(r)
	if err != nil || len(steps.counts) == 0 {
		return t.status(), err
	}
	next := new(*t)
	switch {
	case t.Kind == "":
		next, err = t.open(history{Kind: steps.kind, FirstBatch: steps.counts[0]})
	case t.Kind != steps.kind:
		err = fmt.Errorf("these steps report %s, but the earlier ones reported %s; one table takes one kind", steps.kind, t.Kind)
	}
	if err != nil {
		return nil, err
	}
	// A step that is refused changes nothing, so one alone needs no copy to go back to.
	undo := func() error { return nil }
	if len(steps.counts) > 1 || t.due() == 1 || steps.counts[0] > t.LargestBatch {
		before := next.State()
		undo = func() error { return next.Restore(before) }
	}
	for batch := range steps.batches {
		due, err := next.Step(batch)
		if due {
			next.VSteps, err = next.VSteps+1, next.VStep()
		}
		if err != nil {
			return nil, errors.Join(err, undo())
		}
	}
	next.LargestBatch = max(next.LargestBatch, slices.Max(steps.counts))
	*t = *next
	return t.status(), nil
}
