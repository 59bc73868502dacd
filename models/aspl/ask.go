package aspl

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

const (
	// maxAsked stops an inconsistent oracle from using up the budget on one sample.
	maxAsked = 3
	// One query in so many looks for a new class. More would be wasted: they mostly
	// find atypical members of the known classes.
	exploreEvery = 10
)

// choose returns the next round's queries, by margin sampling. Annotations that the
// SVMs contradict come first, but take at most half of it while other samples remain.
func (l *Learner) choose() []Query {
	var contradicted, unknown []int
	answered := 0 // samples
	for i, r := range l.records {
		answered += min(r.asked, 1)
		switch {
		case r.final:
		case r.annotation == "":
			unknown = append(unknown, i)
		case l.settings.Patience > 0 && r.contradictions >= l.settings.Patience:
			contradicted = append(contradicted, i)
		}
	}
	best, margin := l.margins()
	slices.SortStableFunc(contradicted, func(a, b int) int { return cmp.Compare(best[b], best[a]) })
	slices.SortStableFunc(unknown, func(a, b int) int { return cmp.Compare(margin[a], margin[b]) })
	l.interleaveByClass(unknown)
	for k := range min(len(unknown), l.settings.Batch) {
		if rest := unknown[k:]; (answered+k)%exploreEvery == 0 {
			novel := slices.MinFunc(rest, func(a, b int) int { return cmp.Compare(best[a], best[b]) })
			copy(rest[1:], rest[:slices.Index(rest, novel)])
			rest[0] = novel
		}
	}

	first := min(len(contradicted), (l.settings.Batch+1)/2)
	chosen := slices.Concat(contradicted[:first], unknown, contradicted[first:])
	queries := make([]Query, min(len(chosen), l.settings.Batch))
	for k, i := range chosen[:len(queries)] {
		queries[k] = Query{Index: i, Disputed: l.records[i].annotation}
		if c := l.best(i); c != nil {
			queries[k].Guess = c.name
		}
	}
	return queries
}

// margins returns each sample's best score, and its margin over the second best.
// With fewer than two classes scores mean nothing, and both are drawn at random.
func (l *Learner) margins() (best, margin []float64) {
	best, margin = make([]float64, len(l.records)), make([]float64, len(l.records))
	random := rand.New(rand.NewPCG(l.settings.Seed, uint64(l.rounds)))
	for i := range best {
		if len(l.classes) < 2 {
			best[i], margin[i] = random.Float64(), random.Float64()
			continue
		}
		first, second := math.Inf(-1), math.Inf(-1)
		for _, c := range l.classes {
			first, second = max(first, c.scores[i]), max(second, min(first, c.scores[i]))
		}
		best[i], margin[i] = first, first-second
	}
	return best, margin
}

// interleaveByClass reorders the samples so that each guessed class gives its first, then
// each its second. The smallest margins tend to come from one class.
func (l *Learner) interleaveByClass(samples []int) {
	ranks, taken := make([]int, len(l.records)), map[*class]int{}
	for _, i := range samples {
		c := l.best(i)
		ranks[i] = taken[c]
		taken[c]++
	}
	slices.SortStableFunc(samples, func(a, b int) int { return ranks[a] - ranks[b] })
}

// ask puts the next pending question, which stays pending unless it is answered.
func (l *Learner) ask(ctx context.Context, oracle Oracle) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	q := l.pending[0]
	answer, err := oracle.Label(ctx, q)
	if err != nil {
		return &OracleError{q, err}
	}
	r := &l.records[q.Index]
	r.asked++
	r.final = answer == "" || answer == r.annotation || r.asked >= maxAsked
	r.annotation, r.contradictions = cmp.Or(answer, r.annotation), 0
	l.pending, l.stale = l.pending[1:], true
	return nil
}

// best returns the class with the highest score for a sample, or nil if there is none.
func (l *Learner) best(i int) (best *class) {
	for _, c := range l.classes {
		if best == nil || c.scores[i] > best.scores[i] {
			best = c
		}
	}
	return best
}
