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
	// Top may stand in for Logits, where those are costly to fetch. Classes is then their number.
	Top     []Top
	Classes int
}

// record changes nothing unless the whole batch is sound.
func (t *Table) record(b Batch, step int) (err error) {
	s, judged := &t.state, t.settings.Judge != nil
	if b.Logits != nil || b.Top != nil {
		if b, err = b.summarize(judged); err != nil {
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
	if s.Labels == nil && b.Top != nil {
		s.Labels = make([]int, len(s.Seen))
	}
	if s.Evidence == nil && b.Top != nil {
		s.Evidence = make(evidence, len(s.Seen))
	}
	for i, id := range b.IDs {
		s.Seen[id], s.Visited[id] = true, step
		if !judged {
			s.Losses[id] = float64(b.Losses[i])
		}
		if b.Top != nil {
			if label := b.Labels[i]; label != s.Labels[id] { // the evidence was on another
				s.Labels[id], s.Evidence[id] = label, history{}
			}
			s.Evidence[id].visit(&b.Top[i], b.Labels[i], b.Classes)
		}
	}
	for name, term := range b.Terms {
		kept := s.Terms[name]
		for i, id := range b.IDs {
			kept[id] = float64(term[i])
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

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func validLoss(loss float64) bool { return loss >= 0 && finite(loss) }
