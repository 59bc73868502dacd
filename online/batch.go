package online

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/go-spl/spl/mm"
)

// A Batch is what a model has said of some samples, before any weighting. A table
// with a judge needs Terms or Logits, and one without needs Losses or Logits.
type Batch struct {
	IDs    []int
	Losses []float32
	// Terms are named parts of the loss, the same in every batch.
	Terms map[string][]float32
	// Logits have a row for each id, and Labels a class. Their loss is the multiclass
	// hinge, max(0, 1 + the best other logit − the label's). Unlike cross-entropy, it
	// is over 1 just when the model prefers another class, however similar.
	Logits []float32
	Labels []int
}

// The terms that a judge is given for logits: the hinge loss, and the two classes
// with the highest logits.
const hingeTerm, firstTerm, secondTerm = "hinge", "first", "second"

// record changes nothing unless the whole batch is sound.
func (t *Table) record(b Batch, step int) (err error) {
	s, judged := &t.state, t.settings.Judge != nil
	if b.Logits != nil {
		if b, err = t.summarize(b); err != nil {
			return err
		}
	}
	if err := t.check(b); err != nil {
		return err
	}
	if s.Terms == nil && len(b.Terms) > 0 {
		s.Terms = map[string][]float64{}
		for name := range b.Terms {
			s.Terms[name] = make([]float64, len(s.Seen))
		}
	}
	if s.Labels == nil && judged && b.Logits != nil {
		s.Labels = make([]int, len(s.Seen))
	}
	for i, id := range b.IDs {
		s.Seen[id], s.Visited[id] = true, step
		if !judged {
			s.Losses[id] = float64(b.Losses[i])
		} else if b.Logits != nil {
			s.Labels[id] = b.Labels[i]
		}
		for name, term := range b.Terms {
			s.Terms[name][id] = float64(term[i])
		}
	}
	return nil
}

func (t *Table) check(b Batch) error {
	if err := t.checkBatch(b.IDs, len(b.IDs)); err != nil {
		return err
	}
	names, kept := slices.Sorted(maps.Keys(b.Terms)), slices.Sorted(maps.Keys(t.state.Terms))
	if (t.state.Step > 0 || kept != nil) && !slices.Equal(names, kept) && (b.Terms != nil || t.settings.Judge != nil) {
		return fmt.Errorf("the model has the loss terms %q, but the run so far has had %q", names, kept)
	}
	for _, name := range names {
		term := b.Terms[name]
		if len(term) != len(b.IDs) {
			return fmt.Errorf("the batch has %d ids but %d values of %q", len(b.IDs), len(term), name)
		}
		if i := slices.IndexFunc(term, func(x float32) bool { return !finite(float64(x)) }); i >= 0 {
			return fmt.Errorf("the term %q: %w", name, &mm.LossError{Index: b.IDs[i], Loss: float64(term[i])})
		}
	}
	if t.settings.Judge != nil {
		return nil
	}
	if err := t.checkBatch(b.IDs, len(b.Losses)); err != nil {
		return err
	}
	if i := slices.IndexFunc(b.Losses, func(x float32) bool { return !validLoss(float64(x)) }); i >= 0 {
		return &mm.LossError{Index: b.IDs[i], Loss: float64(b.Losses[i])}
	}
	return nil
}

func (t *Table) checkBatch(ids []int, values int) error {
	if len(ids) != values {
		return fmt.Errorf("the batch has %d ids but %d values", len(ids), values)
	}
	for _, id := range ids {
		if id < 0 || id >= len(t.state.Losses) {
			return fmt.Errorf("id %d is not in the table, whose ids run from 0 to %d", id, len(t.state.Losses)-1)
		}
	}
	return nil
}

// summarize gives a batch the losses of its logits and, for a judge, their terms.
func (t *Table) summarize(b Batch) (Batch, error) {
	n := len(b.IDs)
	classes := len(b.Logits) / max(1, n)
	if classes < 2 || len(b.Logits) != n*classes || len(b.Labels) != n {
		return b, fmt.Errorf("the batch has %d ids, %d labels and %d logits; each id needs a label, and a logit for each of two classes or more", n, len(b.Labels), len(b.Logits))
	}
	hinge, first, second := make([]float32, n), make([]float32, n), make([]float32, n)
	for i, label := range b.Labels {
		if label < 0 || label >= classes {
			return b, fmt.Errorf("id %d has the label %d, outside the classes 0 to %d", b.IDs[i], label, classes-1)
		}
		logits := b.Logits[i*classes:][:classes]
		best := likeliest(logits, -1)
		first[i], second[i] = float32(best), float32(likeliest(logits, best))
		hinge[i] = max(0, 1+(logits[likeliest(logits, label)]-logits[label]))
	}
	if b.Losses = hinge; t.settings.Judge != nil {
		terms := map[string][]float32{hingeTerm: hinge, firstTerm: first, secondTerm: second}
		maps.Copy(terms, b.Terms)
		b.Terms = terms
	}
	return b, nil
}

// likeliest returns the first class with the highest logit, or one with a NaN, but for the class to skip.
func likeliest(logits []float32, skip int) int {
	best := -1
	for class, z := range logits {
		if class != skip && (best < 0 || z > logits[best] || math.IsNaN(float64(z))) {
			best = class
		}
	}
	return best
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func validLoss(loss float64) bool { return loss >= 0 && finite(loss) }
