package mm

import (
	"cmp"
	"fmt"
	"math"

	"github.com/go-spl/spl/internal/order"
	"github.com/go-spl/spl/regularizer"
)

// A Pace chooses the next age. The built-in paces are pure functions of the
// [Progress], so saving its Paces and Lambda saves their state.
type Pace interface {
	// Next returns the next λ, or done to stop at the last one. It must not be
	// done before its first pace, nor change the model or the slices in p.
	Next(p Progress) (lambda float64, done bool, err error)
}

// Progress is what a pace knows.
type Progress struct {
	// Paces counts the paces so far, and Lambda is the last one's age.
	Paces  int
	Lambda float64
	// Settled says that the last pace changed no weight.
	Settled bool
	// Losses are the model's now, and Weights those that it was last fitted to.
	Losses, Weights []float64
	// SampleWeights are the problem's; nil means all 1.
	SampleWeights []float64
	// Weigher turns a loss into the age that admits it. Nil means hard weights.
	Weigher Weigher
}

func (p Progress) age(loss float64) (float64, error) { return cmp.Or(p.Weigher, Plain(nil)).Age(loss) }

// Admitted returns the share of the samples whose weight is at least one half.
func (p Progress) Admitted() float64 {
	var in, all float64
	for i, v := range p.Weights {
		n := count(p.SampleWeights, i)
		all += n
		if v >= regularizer.Admitted {
			in += n
		}
	}
	return in / all
}

// Admit returns the least age that admits the given share of the samples. Tied
// losses are admitted together.
func (p Progress) Admit(share float64) (float64, error) {
	if err := checkShare("the share to admit", share); err != nil {
		return 0, err
	}
	if len(p.Losses) == 0 {
		return 0, errNoSamples
	}
	return p.age(order.Quantile(p.Losses, p.SampleWeights, share))
}

// reached reports whether the last pace admitted the share, or would have but for
// a prior. To make up for what a prior holds back, λ would have to grow until
// the outliers were in.
func (p Progress) reached(share float64) bool {
	if p.Admitted() >= share {
		return true
	}
	if _, ok := p.Weigher.(Prior); !ok {
		return false
	}
	needed, err := p.Admit(share)
	return err == nil && p.Lambda >= needed
}

func checkShare(what string, share float64) error {
	if !(share > 0 && share <= 1) {
		return fmt.Errorf("%s is %v; it must be over 0 and at most 1", what, share)
	}
	return nil
}

// Fixed is a single pace at a given age.
type Fixed struct{ Lambda float64 }

// Next implements [Pace].
func (f Fixed) Next(p Progress) (float64, bool, error) { return f.Lambda, p.Paces > 0, nil }

// Cutoff is a single pace at the age that admits the samples up to a given loss,
// whatever the regularizer.
type Cutoff struct{ Loss float64 }

// Next implements [Pace].
func (c Cutoff) Next(p Progress) (float64, bool, error) {
	lambda, err := p.age(c.Loss)
	return lambda, p.Paces > 0, err
}

// Geometric multiplies λ by a factor at each pace: the original self-paced
// algorithm, with the stopping rule that it lacks.
type Geometric struct {
	// Lambda is the first age. Zero means the one that admits half the samples.
	Lambda float64
	// Factor is over 1. Zero means 1.3.
	Factor float64
	// Until is the admitted share at which to stop. Zero means 0.8, or no such
	// stop if MaxLambda is set. Samples that only a [Prior] holds back count too.
	Until float64
	// MaxLambda is the age at which to stop. Zero means none.
	MaxLambda float64
}

// Next implements [Pace].
func (g Geometric) Next(p Progress) (float64, bool, error) {
	factor, until := cmp.Or(g.Factor, 1.3), cmp.Or(g.Until, 0.8)
	if !(factor > 1) {
		return 0, false, fmt.Errorf("the geometric pace's factor is %v; it must be over 1", factor)
	}
	if err := checkShare("the geometric pace's last share", until); err != nil {
		return 0, false, err
	}
	limit := cmp.Or(g.MaxLambda, math.MaxFloat64)
	if p.Paces == 0 {
		lambda, err := g.first(p, min(until, 0.5))
		return min(lambda, limit), false, err
	}
	full := (g.Until != 0 || g.MaxLambda == 0) && p.reached(until)
	return min(p.Lambda*factor, limit), full || p.Lambda >= limit, nil
}

func (g Geometric) first(p Progress, share float64) (float64, error) {
	if g.Lambda != 0 {
		return g.Lambda, nil
	}
	// Hinge losses are mostly 0, and no factor gets anywhere from there.
	least := math.Inf(1)
	for _, loss := range p.Losses {
		if loss > 0 {
			least = min(least, loss)
		}
	}
	lambda, err := p.Admit(share)
	if err != nil || math.IsInf(least, 1) {
		return lambda, err
	}
	floor, err := p.age(least / 2)
	return max(lambda, floor), err
}

// Share admits a share of the samples that grows on a schedule. With From equal
// to To and hard weights, its paces are the concentration steps of trimmed least
// squares.
type Share struct {
	// From and To are the first and last shares. Zero means 0.8 for To, and the
	// lesser of 0.5 and To for From.
	From, To float64
	// Paces is the number of paces. Zero means 10.
	Paces int
	// Schedule is the curve between the two shares. Empty means linear.
	Schedule Schedule
}

// Next implements [Pace].
func (s Share) Next(p Progress) (float64, bool, error) {
	to, paces := cmp.Or(s.To, 0.8), cmp.Or(s.Paces, 10)
	from := cmp.Or(s.From, min(0.5, to))
	err := cmp.Or(checkShare("the last share", to), checkShare("the first share", from), s.Schedule.Validate())
	switch {
	case err != nil:
		return 0, false, err
	case paces < 1:
		return 0, false, fmt.Errorf("the number of paces is %d; it must be positive", paces)
	case p.Paces >= paces || from == to && p.Settled:
		return p.Lambda, true, nil
	}
	share := to
	if p.Paces < paces-1 {
		share = from + (to-from)*s.Schedule.At(float64(p.Paces)/float64(paces-1))
	}
	lambda, err := p.Admit(share)
	return lambda, false, err
}
