package online

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/go-spl/spl/internal/order"
	"github.com/go-spl/spl/mm"
)

// Disputed is a single pace for the multiclass hinge loss, which picks its own
// cutoff. A label is disputed when its loss is over 1, that is, when the model
// prefers another class.
//
// If many labels are disputed after the warm-up, most of those are wrong, and
// it pays to leave them all out: the cutoff is 1. If few are, most of those are
// hard but right, and the model needs them: the cutoff is Lenient, which leaves
// out only the gross errors. In between, it moves geometrically.
//
// The rule is this library's own. It cannot tell wrong labels from classes that
// overlap, so on clean data that the model gets a quarter wrong it is strict.
type Disputed struct {
	// Few and Many are the disputed shares at which the cutoff is Lenient and 1.
	// Zero means 0.15 and 0.25.
	Few, Many float64
	// Lenient is at least 1. Zero means 4, at which the model gives another
	// class 20 times the label's probability.
	Lenient float64
}

// Next implements [mm.Pace].
func (d Disputed) Next(p mm.Progress) (lambda float64, done bool, err error) {
	few, many, lenient := cmp.Or(d.Few, 0.15), cmp.Or(d.Many, 0.25), cmp.Or(d.Lenient, 4)
	if !(few < many && lenient >= 1) {
		return 0, false, fmt.Errorf("the pace %+v needs Few under Many, and Lenient at least 1", Disputed{few, many, lenient})
	}
	if p.Paces > 0 {
		return p.Lambda, true, nil
	}
	disputed := 0.0
	for _, loss := range p.Losses {
		if loss > 1 {
			disputed++
		}
	}
	share := disputed / float64(max(1, len(p.Losses)))
	lambda, err = age(p, math.Pow(lenient, min(1, max(0, (many-share)/(many-few)))))
	return lambda, false, err
}

// Fence is a pace for a loss of any kind and scale. At each v-step it admits all but
// the losses that lie far above the bulk, which must be over half of them.
//
// Most losses are skewed like a gamma distribution, whose cube root is nearly normal
// (Wilson and Hilferty). The fence stands some deviations above the median of the
// cube roots. For squared normal residuals, the default comes to 3.1σ. Losses of 0
// are admitted, and say nothing of the others' scale.
type Fence struct {
	// Deviations is positive. Zero means 3.
	Deviations float64
}

// Next implements [mm.Pace].
func (f Fence) Next(p mm.Progress) (lambda float64, done bool, err error) {
	deviations := cmp.Or(f.Deviations, 3)
	if !(deviations > 0 && finite(deviations)) {
		return 0, false, fmt.Errorf("the fence is at %v deviations; that must be positive and finite", deviations)
	}
	var roots []float64
	for _, loss := range p.Losses {
		if loss > 0 {
			roots = append(roots, math.Cbrt(loss))
		}
	}
	slices.Sort(roots)
	// The deviation is taken from below the median, where no outlier is. What falls
	// outside is set aside, and the fence is found again without it.
	fence := 1.0
	for n, all := len(roots), len(roots); n > 0; {
		median := roots[n/2]
		fence = median + deviations*max((median-roots[n/4])/order.NormalQuartile, leastDeviation*median)
		within := sort.Search(n, func(i int) bool { return roots[i] > fence })
		if within == n || 2*within < all {
			break
		}
		n = within
	}
	lambda, err = age(p, fence*fence*fence)
	return lambda, false, err
}

// age returns the λ that admits the losses up to the cutoff.
func age(p mm.Progress, cutoff float64) (float64, error) {
	if p.Weigher == nil {
		p.Weigher = mm.Plain(nil)
	}
	return p.Weigher.Age(cutoff)
}

// heldShare goes on admitting its last share. A network's losses keep falling, so
// a λ that stood still would let in more and more.
type heldShare struct{ mm.Share }

func (s heldShare) Next(p mm.Progress) (float64, bool, error) {
	lambda, done, err := s.Share.Next(mm.Progress{Paces: p.Paces, Losses: p.Losses, Weigher: p.Weigher})
	if done {
		lambda, _, err = mm.Share{To: s.To, Paces: 1}.Next(mm.Progress{Losses: p.Losses, Weigher: p.Weigher})
	}
	return lambda, false, err
}

// pace returns the pace that a table follows.
func (s Settings) pace() mm.Pace {
	switch pace := s.Pace.(type) {
	case mm.Share:
		return heldShare{pace}
	case *mm.Share:
		return heldShare{*pace}
	case nil:
		if s.Judge != nil {
			return mm.Cutoff{Loss: spreadCutoff}
		}
		return Disputed{}
	}
	return s.Pace
}
