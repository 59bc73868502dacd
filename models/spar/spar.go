// Package spar reranks search results without labels: self-paced reranking
// (Jiang et al. 2014).
//
// The top of a ranking is often relevant, and its tail seldom. Pseudo-relevance
// feedback takes that for the truth, and trains on it once. SPaR treats the labels
// y as unknowns, shared by an SVM for each of m modalities, and minimizes
//
//	Σⱼ ½‖wⱼ‖² + C·Σᵢ Σⱼ vᵢ·hinge(yᵢ·scoreᵢⱼ) + m·C·Σᵢ f(vᵢ, λ)
//
// over the SVMs, the labels and the weights v in turn. An item has weight only
// where the modalities agree on it, so each modality corrects the others.
//
// The rest is this library's formulation. The first labels are the top of the
// ranking and a sample of its lower half. The pace goes by rank: from a blend of the
// first ranking and the SVMs' scores, it takes a growing number of items at the top
// as positives, holds back as many under them, and takes the rest as negatives. A
// negative's loss is scaled so that the two classes count alike, and neither class
// may shrink below that number. The final score is the mean over the modalities,
// blended with the first ranking.
package spar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/go-spl/spl/internal/order"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/models/internal/features"
	"github.com/go-spl/spl/regularizer"
)

// A Problem is one query's results.
type Problem struct {
	// Scores give the first ranking: the higher, the better. Only their order matters.
	Scores []float64
	// Modalities each have a row of features for each item. A modality is centred
	// and scaled as a whole, so its units do not matter, but give its columns similar scales.
	Modalities []*mat.Dense
}

// Settings tune [Rerank]. The zero value works.
type Settings struct {
	// Positives is the number of top items first taken as relevant, at most half of
	// them. Zero means 20, or a tenth of the items if that is less.
	Positives int
	// Growth is how many times more pseudo-positives the last pace takes. It is at
	// least 1. Zero means 2.
	Growth float64
	// Paces is their number. Zero means 3.
	Paces int
	// Plain trains once on the first labels, which is pseudo-relevance feedback. It
	// takes no Growth, Paces or Weigher.
	Plain bool
	// C is the SVMs' cost. Zero means 12, the best in the experiments' BenchmarkTuneSPaR.
	C float64
	// Weigher is the v-step. Nil means linear soft weights. For a partial order on
	// the items' weights, take one from [github.com/go-spl/spl/spcl.New].
	Weigher mm.Weigher
	// Blend is the first ranking's share in the final score, from 0 to 1. Nil means 0.2.
	Blend *float64
	// Seed picks the first pseudo-negatives.
	Seed uint64
	// Recorder, if not nil, sees every v-step. Its objective is over m·C, and never
	// rises within a pace. An error from it ends the search.
	Recorder func(mm.Iteration) error
}

// A Result is the new ranking. All its slices but Ranking are in the problem's order.
type Result struct {
	// Ranking lists the items' indices, the best first. Ties keep the first ranking's order.
	Ranking []int
	// Scores are the final ones: the higher, the better.
	Scores []float64
	// Relevant holds the last pseudo-labels, and Weights their weights. A label
	// of weight 0 was not learnt from, and says nothing.
	Relevant []bool
	Weights  []float64
	// Status says how the last pace ended.
	Status mm.Status
}

// Rerank returns the new ranking. When the context is cancelled it returns the
// context's error.
func Rerank(ctx context.Context, problem Problem, settings Settings) (*Result, error) {
	if err := problem.validate(); err != nil {
		return nil, err
	}
	settings, err := settings.filled(len(problem.Scores))
	if err != nil {
		return nil, err
	}
	m, err := newModel(problem.Modalities, settings.C)
	if err != nil {
		return nil, err
	}
	first := order.Descending(problem.Scores)
	result := &Result{Relevant: m.positive, Weights: m.start(first, settings.Positives, settings.Seed), Status: mm.Converged}
	if err := m.train(ctx, result.Weights); err != nil {
		return nil, err
	}
	for pace := 0; pace < settings.Paces && !settings.Plain; pace++ {
		ranking := descending(blend(m.mean, problem.Scores, initialShare), problem.Scores)
		solved, err := m.pace(ctx, pace, ranking, settings)
		if err != nil {
			return nil, err
		}
		result.Weights, result.Status = solved.Weights, solved.Status
	}
	result.Scores = blend(m.mean, problem.Scores, *settings.Blend)
	result.Ranking = descending(result.Scores, problem.Scores)
	return result, nil
}

func (p Problem) validate() error {
	n := len(p.Scores)
	if n < 2 {
		return fmt.Errorf("reranking needs at least 2 items, and there are %d", n)
	}
	if i := slices.IndexFunc(p.Scores, math.IsNaN); i >= 0 {
		return fmt.Errorf("the score at index %d is NaN", i)
	}
	if slices.Min(p.Scores) == slices.Max(p.Scores) {
		return errors.New("the scores are all equal, so there is no first ranking to learn from")
	}
	if len(p.Modalities) == 0 {
		return errors.New("there are no modalities")
	}
	for j, x := range p.Modalities {
		if err := features.Check(x, 0); err != nil {
			return fmt.Errorf("modality %d: %w", j, err)
		}
		if rows, _ := x.Dims(); rows != n {
			return fmt.Errorf("modality %d has %d rows, but there are %d scores", j, rows, n)
		}
	}
	return nil
}

const maxPaces = 1000

func (s Settings) filled(items int) (Settings, error) {
	if s.Plain && (s.Growth != 0 || s.Paces != 0 || s.Weigher != nil) {
		return s, errors.New("a plain fit takes no growth, paces or weigher")
	}
	s.Positives = cmp.Or(s.Positives, max(1, min(20, items/10)))
	s.Growth, s.Paces, s.C = cmp.Or(s.Growth, 2), cmp.Or(s.Paces, 3), cmp.Or(s.C, 12)
	s.Blend = cmp.Or(s.Blend, new(0.2))
	if s.Weigher == nil {
		s.Weigher = mm.Plain(regularizer.Linear{})
	}
	switch {
	case s.Positives < 1 || s.Positives > items/2:
		return s, fmt.Errorf("the number of first positives is %d; among %d items it must be from 1 to %d", s.Positives, items, items/2)
	case !(s.Growth >= 1 && s.Growth <= math.MaxFloat64):
		return s, fmt.Errorf("the growth is %v; it must be finite and at least 1", s.Growth)
	case s.Paces < 1 || s.Paces > maxPaces:
		return s, fmt.Errorf("the number of paces is %d; it must be from 1 to %d", s.Paces, maxPaces)
	case !(*s.Blend >= 0 && *s.Blend <= 1):
		return s, fmt.Errorf("the blend is %v; it must be from 0 to 1", *s.Blend)
	}
	return s, nil
}

// blend mixes standardized scores with the first ranking, each place in which
// counts as its quantile of the standard normal distribution.
func blend(scores, first []float64, share float64) []float64 {
	mean, deviation := stat.PopMeanStdDev(scores, nil)
	if floats.Min(scores) == floats.Max(scores) {
		deviation = math.Inf(1) // the features tell nothing
	}
	blended := order.Ranks(first)
	for i, rank := range blended {
		place := distuv.UnitNormal.Quantile((rank + 0.5) / float64(len(first)))
		blended[i] = share*place + (1-share)*(scores[i]-mean)/deviation
	}
	return blended
}

// descending returns the indices from the highest score down. Ties go by the
// second scores, and then by index.
func descending(scores, second []float64) []int {
	indices := order.Descending(second)
	slices.SortStableFunc(indices, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return indices
}
