package vstep

import (
	"cmp"
	"math"
	"slices"

	"github.com/go-spl/spl/internal/order"
	"github.com/go-spl/spl/mm"
)

// Groups are the samples by group, and the norm that rewards their diversity.
type Groups struct {
	members [][]int
	samples int
	// half chooses Σ √Σv over the groups in place of Σ √Σv².
	half bool
}

// WithGroups returns the weigher with diversity over the samples that have the same
// label, a number from 0. It is package spld's way in.
func (w Weigher) WithGroups(labels []int, half bool, gamma *float64) (mm.Prior, error) {
	if w.Samples != 0 && w.Samples != len(labels) {
		return nil, Mismatch("group labels", len(labels), "samples in the other priors", w.Samples)
	}
	if gamma != nil {
		w.Gamma = new(*gamma)
	}
	g := &Groups{members: make([][]int, slices.Max(labels)+1), samples: len(labels), half: half}
	for i, label := range labels {
		g.members[label] = append(g.members[label], i)
	}
	// In one array, small groups do not each cost a cache miss.
	all := slices.Concat(g.members...)
	for k, members := range g.members {
		g.members[k], all = all[:len(members)], all[len(members):]
	}
	w.Samples, w.Groups = len(labels), g
	return &w, nil
}

func (g *Groups) norm(weights []float64) (norm float64) {
	for _, members := range g.members {
		var sum float64
		for _, i := range members {
			if g.half {
				sum += weights[i]
			} else {
				sum += weights[i] * weights[i]
			}
		}
		norm += math.Sqrt(sum)
	}
	return norm
}

// bonus returns, in units of γ, how far beyond λ hard weights admit the sample
// that has so many before it in its group.
func (g *Groups) bonus(before int) float64 {
	if g.half {
		return 0.5 / math.Sqrt(float64(before)+0.5)
	}
	return 1 / (math.Sqrt(float64(before+1)) + math.Sqrt(float64(before)))
}

// balance trades part of a cutoff on the losses for a γ, so that hard weights
// admit as many samples as before. The two pull equally in a group that has its
// even share of those samples.
func (g *Groups) balance(losses []float64, cutoff float64) (lowered, gamma float64) {
	admitted := countUpTo(losses, cutoff)
	ratio := 2 * math.Sqrt(max(1, float64(admitted)/float64(len(g.members))))
	if admitted == 0 || admitted == g.samples {
		return cutoff, min(ratio*cutoff, math.MaxFloat64)
	}
	// A sample's entry is the lowered cutoff at which it comes in.
	entries := make([]float64, 0, g.samples)
	for _, members := range g.members {
		start := len(entries)
		for _, i := range members {
			entries = append(entries, losses[i])
		}
		slices.Sort(entries[start:])
		for before := range members {
			entries[start+before] /= 1 + ratio*g.bonus(before)
		}
	}
	// Stop midway to the next entry, so that rounding decides nothing.
	last, next := order.Quantile(entries, nil, float64(admitted)/float64(g.samples)), math.Inf(1)
	for _, entry := range entries {
		if entry > last && entry < next {
			next = entry
		}
	}
	lowered = min(cutoff, last/2+next/2)
	return lowered, min(ratio*lowered, math.MaxFloat64)
}

// diversify solves the problem with diversity alone, one group at a time.
func (s *step) diversify(dst, losses []float64) {
	if s.stepped() {
		for _, members := range s.Groups.members {
			s.admitByRank(dst, losses, members)
		}
		return
	}
	if s.sums == nil {
		s.sums = make([]float64, len(s.Groups.members))
		for k, members := range s.Groups.members {
			s.sums[k] = float64(len(members)) / 2
		}
	}
	for k, members := range s.Groups.members {
		s.sums[k] = s.findSum(dst, losses, members, s.sums[k])
	}
}

// A member is a sample of the group being solved, copied so that the passes over
// the group stay in the cache.
type member struct {
	index        int
	loss, weight float64
}

// admitByRank gives one group its hard weights. Only the samples near enough to
// λ to have a chance are sorted. Ties go to the lower index.
func (s *step) admitByRank(dst, losses []float64, members []int) {
	admitted := 0
	for _, i := range members {
		dst[i] = 0
		if losses[i] <= s.lambda {
			dst[i] = 1
			admitted++
		}
	}
	s.group = s.group[:0]
	for _, i := range members {
		if losses[i] > s.lambda && s.rankWeight(losses[i], admitted) > 0 {
			s.group = append(s.group, member{index: i, loss: losses[i]})
		}
	}
	slices.SortFunc(s.group, func(a, b member) int {
		if a.loss == b.loss {
			return a.index - b.index
		}
		return cmp.Compare(a.loss, b.loss)
	})
	for k, sample := range s.group {
		if dst[sample.index] = s.rankWeight(sample.loss, admitted+k); dst[sample.index] < 1 {
			break
		}
	}
}

// rankWeight is the hard weight of a loss beyond λ, with so many before it in its group.
func (s *step) rankWeight(loss float64, before int) float64 {
	if s.Groups.half {
		root := *s.Gamma / 2 / (loss - s.lambda)
		return clip(root*root - float64(before))
	}
	if loss <= s.lambda+*s.Gamma*s.Groups.bonus(before) {
		return 1
	}
	return 0
}

// findSum gives one group its soft weights, and returns their sum S. The norm's
// slope takes γ/2√S off each loss, so S is a fixed point. At S = 0 the slope is
// infinite and every weight is 1, so no group is ever left with nothing.
func (s *step) findSum(dst, losses []float64, members []int, guess float64) float64 {
	s.group = s.group[:0]
	for _, i := range members {
		s.group = append(s.group, member{index: i, loss: losses[i]})
	}
	surplus := func(sum float64) float64 {
		relief, total := *s.Gamma/2/math.Sqrt(sum), 0.0
		for k := range s.group {
			m := &s.group[k]
			m.weight = s.weight(m.index, m.loss-relief)
			total += m.weight
		}
		return total - sum
	}
	last, other, jump := fixedPoint(surplus, guess, rounding/8)
	for _, m := range s.group {
		dst[m.index] = m.weight
	}
	if jump {
		surplus(other.x)
		for _, m := range s.group {
			dst[m.index] = across(last, other, dst[m.index], m.weight)
		}
	}
	return last.x
}
