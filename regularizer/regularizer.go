// Package regularizer holds the self-paced regularizers.
//
// Self-paced learning gives each sample a weight v in [0, 1], found from the
// sample's loss l and the learner's age λ:
//
//	v*(l, λ) = argmin over v of v·l + f(v, λ)
//
// The regularizer f rewards taking a sample in. Easy samples, whose loss is
// small, get a weight near 1; hard ones get a weight near 0 until λ has grown.
// Throughout the library a sample counts as admitted when its weight is at
// least one half.
//
// Each built-in regularizer gives f, v* and the latent loss F(l) = ∫₀ˡ v* in
// closed form. To add your own, implement [Regularizer], or give f alone as a
// [Func], and run [Check] on it in a test.
package regularizer

import (
	"fmt"
	"math"

	"github.com/go-spl/spl/internal/search"
)

// Admitted is the least weight at which a sample counts as admitted.
const Admitted = 0.5

// A Regularizer is a function f(v, λ), convex in v, with its minimizer v*.
// The methods assume an age that [Validate] accepts.
//
// A regularizer may also have these methods, as the built-in ones do:
//
//	Latent(loss, lambda float64) float64 // F in closed form
//	Validate(lambda float64) error       // refuses bad settings or ages
type Regularizer interface {
	// Value returns f(v, λ) for v in [0, 1].
	Value(v, lambda float64) float64
	// Weight returns v*(loss, λ). It is 1 for a loss of 0 or less.
	Weight(loss, lambda float64) float64
}

// Validate reports whether r can be used at the age lambda.
func Validate(r Regularizer, lambda float64) error {
	if !positive(lambda) {
		return fmt.Errorf("lambda is %v; it must be positive and finite", lambda)
	}
	if v, ok := r.(interface{ Validate(float64) error }); ok {
		return v.Validate(lambda)
	}
	return nil
}

// Age returns the least λ at which r admits a sample with the given loss. It
// lets a pace speak in units of loss whatever the regularizer's own units are.
func Age(r Regularizer, loss float64) (float64, error) {
	const youngest, oldest = 1e-300, 1e307
	if loss != 0 && !positive(loss) {
		return 0, fmt.Errorf("no age admits a loss of %v", loss)
	}
	admits := func(lambda float64) bool { return r.Weight(loss, lambda) >= Admitted }
	// Bracket from the loss outwards: a user's formula may overflow far from it.
	hi := max(min(loss, 0.5), youngest)
	for ; ; hi *= 2 {
		if err := Validate(r, hi); err != nil {
			return 0, fmt.Errorf("admitting a loss of %v: %w", loss, err)
		}
		if admits(hi) {
			break
		}
		if hi > oldest {
			return 0, fmt.Errorf("%T gives a loss of %v a weight under one half at every age; use a scale-free form", r, loss)
		}
	}
	for hi > youngest && admits(hi/2) {
		hi /= 2
	}
	return search.Least(hi/2, hi, admits), nil
}

func positive(x float64) bool { return x > 0 && x <= math.MaxFloat64 }

// clip cuts v down to [0, 1]. It compares, as min and max are slow for their care of NaN and −0.
func clip(v float64) float64 {
	switch {
	case v <= 0:
		return 0
	case v > 1:
		return 1
	}
	return v
}

// negligible is a ratio l/λ under which F(l) rounds to l. Returning l there
// also covers a ratio that underflows.
const negligible = 1e-100

// over checks that a setting is finite and above its limit.
func over(what string, value, limit float64) error {
	if !positive(value - limit) {
		return fmt.Errorf("%s is %v; it must be finite and over %v", what, value, limit)
	}
	return nil
}
