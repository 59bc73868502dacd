// Package spld makes self-paced weights diverse.
//
// Plain weights admit the easiest samples, which tend to be alike: a group that
// the model does not yet fit gets no weight, and so is never fitted. Self-paced
// learning with diversity subtracts γ times a norm that is largest when the
// weights are spread over the groups. The fewer samples a group has admitted, the
// larger the loss at which it admits its next.
//
// Groups come from labels, by [Groups], or from features, by [Cluster].
package spld

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/spcl"
)

// A Norm measures how well weights are spread over groups.
type Norm string

// The norms. The empty one is L21.
const (
	// L21 is Σ √Σvᵢ² over the groups, as in Jiang et al. 2014. In each group, the
	// sample of rank r by loss is admitted if l ≤ λ + γ/(√r + √(r−1)). The problem
	// is not convex, and that rule solves it only for hard weights with no other prior.
	L21 Norm = "l21"
	// Half is the ℓ0.5,1 norm, which this library takes to be Σ √Σvᵢ over the
	// groups. It equals L21 on weights of 0 and 1, but its problem is convex. So it
	// goes with any regularizer, a region and smoothness.
	Half Norm = "half"
)

// Diversity is the prior that rewards weights for being spread over groups.
type Diversity struct {
	// Groups holds each sample's group, as any number.
	Groups []int
	// Norm measures the spread. Empty means L21.
	Norm Norm
	// Gamma is γ, in units of the loss. With hard weights it allows a λ of 0.
	//
	// Nil means that the pace sets both γ and λ. Where the pace's λ alone would
	// admit k samples, λ is lowered and γ set so that the two together admit k, and
	// pull equally in a group that has its even share of them. The count is exact
	// for hard weights with no other prior, ties aside.
	Gamma *float64
}

// ErrNeedsHalf is wrapped by the error for a combination that is exact with the
// [Half] norm but not with [L21].
var ErrNeedsHalf = errors.New("use the ℓ0.5,1 norm (half), which is exact with any regularizer, a region and smoothness")

// New returns the v-step under diversity, together with the regularizer and
// priors of with, whose zero value is hard weights alone. What [spcl.New] says of
// its result holds here too.
//
// It refuses what it cannot solve exactly: diversity with an order, and [L21]
// with anything but hard weights alone.
func New(d Diversity, with spcl.Prior) (mm.Prior, error) {
	base, err := spcl.New(with)
	if err != nil {
		return nil, err
	}
	if len(d.Groups) == 0 {
		return nil, errors.New("diversity needs a group for each sample, and there are none")
	}
	prior, err := base.(solver).WithGroups(Groups(d.Groups), d.Norm == Half, d.Gamma)
	if err = cmp.Or(err, d.validate(with)); err != nil {
		return nil, err
	}
	return prior, nil
}

// A solver is what spcl.New returns. All priors are solved as one problem, so it
// takes the groups too.
type solver interface {
	WithGroups(labels []int, half bool, gamma *float64) (mm.Prior, error)
}

func (d Diversity) validate(with spcl.Prior) error {
	switch {
	case d.Gamma != nil && !(*d.Gamma >= 0 && *d.Gamma <= math.MaxFloat64):
		return fmt.Errorf("the diversity is %v; it must be finite and not negative", *d.Gamma)
	case d.Norm != "" && d.Norm != L21 && d.Norm != Half:
		return fmt.Errorf("unknown norm %q; choose l21 or half", d.Norm)
	case d.Gamma != nil && *d.Gamma == 0: // no diversity, so nothing to refuse
		return nil
	case with.Order != nil:
		return errors.New("diversity cannot be solved exactly with an order; give the order as a curriculum region, which works with the ℓ0.5,1 norm (half)")
	case d.Norm == Half:
		return nil
	}
	const refusal = "ℓ2,1 diversity cannot be solved exactly with %s; %w"
	switch {
	case with.Regularizer != nil && with.Regularizer != regularizer.Hard{}:
		return fmt.Errorf(refusal, "soft weights", ErrNeedsHalf)
	case with.Costs != nil:
		return fmt.Errorf(refusal, "a curriculum region", ErrNeedsHalf)
	case with.Graph != nil:
		return fmt.Errorf(refusal, "smoothness", ErrNeedsHalf)
	}
	return nil
}

// Groups numbers the distinct labels from 0, in the order in which they first
// appear, and returns each sample's number.
func Groups[Label comparable](labels []Label) []int {
	groups, numbers := make([]int, len(labels)), map[Label]int{}
	for i, label := range labels {
		number, known := numbers[label]
		if !known {
			number = len(numbers)
			numbers[label] = number
		}
		groups[i] = number
	}
	return groups
}
