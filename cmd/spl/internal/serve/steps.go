package serve

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-spl/spl/online"
)

// steps are the training steps of one report, end to end.
type steps struct {
	kind   kind
	counts []int // of each step's samples
	all    online.Batch
}

func (t *table) readSteps(r *request) (s steps, err error) {
	all, terms := &s.all, numbers[float32](r, "terms")
	all.IDs, s.counts = numbers[int](r, "ids"), numbers[int](r, "ids_counts")
	all.Losses, all.Labels, all.Logits = numbers[float32](r, "losses"), numbers[int](r, "labels"), numbers[float32](r, "logits")
	all.Top, all.Classes = t.readTops(r, len(all.IDs)), t.Classes
	var given struct{ Terms []string }
	if err := settings(r, &given); err != nil {
		return s, err
	}
	n := len(all.IDs)
	if s.counts == nil {
		s.counts = []int{n}
	}
	if err := checkCounts("ids_counts", s.counts, n); err != nil {
		return s, err
	}
	if slices.Contains(s.counts, 0) {
		return s, errors.New("a step has no ids")
	}
	classifies := all.Labels != nil || all.Logits != nil || all.Top != nil
	switch {
	case classifies && all.Losses == nil && terms == nil:
		s.kind, err = ofLogits, width("labels", all.Labels, n, 1)
		if t.Classes != 0 && (all.Top == nil || all.Logits != nil) {
			err = cmp.Or(err, width("logits", all.Logits, n, t.Classes))
		}
	case !classifies && all.Losses != nil && terms == nil:
		s.kind, err = ofLosses, width("losses", all.Losses, n, 1)
	case !classifies && all.Losses == nil && terms != nil:
		s.kind = ofTerms
		if all.Terms, err = columns(terms, given.Terms, n); err == nil {
			err = t.checkJudged(*all)
		}
	default:
		err = errors.New("a report needs either losses, or terms, or labels with their logits")
	}
	return s, err
}

// checkJudged refuses now what the judge would refuse only at the end of the warm-up, and then at every step.
func (t *table) checkJudged(b online.Batch) error {
	given := slices.Sorted(maps.Keys(b.Terms))
	judged := t.Judged
	if len(judged) == 0 {
		judged = given
	}
	for _, name := range judged {
		term, ok := b.Terms[name]
		if !ok {
			return fmt.Errorf("judged names the term %q, but the terms are %q", name, given)
		}
		if i := slices.IndexFunc(term, func(x float32) bool { return x < 0 }); i >= 0 {
			return fmt.Errorf("the term %q is %v for id %d; one that can be negative must be left out of judged", name, term[i], b.IDs[i])
		}
	}
	return nil
}

// readTops takes the logits in short, or returns nil if they are not given so.
func (t *table) readTops(r *request, n int) []online.Top {
	label, sums := numbers[float32](r, "label_logits"), numbers[float32](r, "log_sum_exps")
	logits, classes, kept := numbers[float32](r, "top_logits"), numbers[int](r, "top_classes"), min(t.Classes, online.Kept)
	if label == nil && sums == nil && logits == nil && classes == nil {
		return nil
	}
	r.err = cmp.Or(r.err, width("label_logits", label, n, 1), width("log_sum_exps", sums, n, 1), width("top_logits", logits, n, kept), width("top_classes", classes, n, kept))
	if r.err != nil {
		return nil
	}
	tops := make([]online.Top, n)
	for i := range tops {
		tops[i].Label, tops[i].LogSumExp = label[i], sums[i]
		for j := range kept {
			tops[i].Logits[j], tops[i].Classes[j] = logits[i*kept+j], int32(max(-1, min(classes[i*kept+j], maxClasses)))
		}
	}
	return tops
}

func width[T any](name string, values []T, ids, each int) error {
	if len(values) != ids*each {
		return fmt.Errorf("%s has %d values; it needs %d for each of the %d ids", name, len(values), each, ids)
	}
	return nil
}

// columns cuts rows of terms into a column for each name.
func columns(rows []float32, names []string, ids int) (map[string][]float32, error) {
	if err := width("terms", rows, ids, len(names)); err != nil {
		return nil, err
	}
	terms := map[string][]float32{}
	for j, name := range names {
		terms[name] = make([]float32, ids)
		for i := range ids {
			terms[name][i] = rows[i*len(names)+j]
		}
	}
	if len(terms) != len(names) || len(names) == 0 {
		return nil, fmt.Errorf("the terms are named %q; each needs a name of its own", names)
	}
	return terms, nil
}

func (s steps) batches(yield func(online.Batch) bool) {
	all, from := s.all, 0
	for _, count := range s.counts {
		at := rows{from, from + count, len(all.IDs)}
		batch := online.Batch{IDs: cut(all.IDs, at), Losses: cut(all.Losses, at), Labels: cut(all.Labels, at), Logits: cut(all.Logits, at), Top: cut(all.Top, at), Classes: all.Classes}
		if all.Terms != nil {
			batch.Terms = map[string][]float32{}
		}
		for name, term := range all.Terms {
			batch.Terms[name] = cut(term, at)
		}
		if from += count; !yield(batch) {
			return
		}
	}
}

// rows are a range among so many.
type rows struct{ from, to, of int }

// cut returns those rows of a matrix, or nil of nil.
func cut[T any](matrix []T, at rows) []T {
	width := len(matrix) / at.of
	return matrix[at.from*width : at.to*width]
}
