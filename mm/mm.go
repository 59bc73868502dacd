// Package mm solves self-paced problems by alternative search.
//
// Training alternates two steps. The v-step, done by a [Weigher], turns the
// samples' losses into weights. The w-step, done by a [Model], fits the model
// to the weighted samples. At a fixed age λ this is majorization-minimization
// of the latent objective
//
//	Σ F(lᵢ) + r(w)
//
// which therefore never rises. A [Pace] then moves λ on, or stops. The pace
// matters: run until every sample is in, self-paced learning returns the
// ordinary fit and its robustness is gone.
//
// A sample counts as admitted when its weight is at least one half.
package mm

import (
	"context"
	"fmt"
)

// A Model is the w-step. The slices that it is handed belong to the solver.
type Model interface {
	// Len returns the number of samples.
	Len() int
	// Losses writes each sample's loss, finite and not negative, into dst.
	Losses(dst []float64)
	// Fit minimizes Σ weights[i]·loss[i], plus the model's penalty if it has
	// one. It must not change the weights.
	Fit(ctx context.Context, weights []float64) error
}

// A Penalized model adds a term r(w) of its own to the objective.
type Penalized interface {
	Model
	// Penalty returns r(w) for the current parameters.
	Penalty() float64
}

// A Parametric model can be copied out and put back. The solver then keeps the
// parameters at each pace, and can return to the best of several starts without
// running it again.
type Parametric interface {
	Model
	// Parameters returns a copy of the current parameters.
	Parameters() []float64
	// SetParameters restores what Parameters returned, without keeping the slice.
	SetParameters([]float64)
}

// An Adaptive model has settings of its own that follow the pace, such as a penalty
// that shrinks with the noise. Within a pace they hold, so that it has one objective.
type Adaptive interface {
	Model
	// Adapt is called as each pace begins, with the progress that the pace saw.
	Adapt(p Progress)
}

// A Weigher is the v-step. [Plain] makes one from a regularizer, and packages
// spcl and spld make ones that are a [Prior].
type Weigher interface {
	// Weigh writes into dst the weights that minimize the objective for these
	// losses at the age lambda. It must not change the losses.
	Weigh(dst, losses []float64, lambda float64) error
	// Objective returns Σ vᵢlᵢ + f(vᵢ) − f(1), plus any prior's terms, for the
	// weights v that Weigh gave. Without a prior that is Σ F(lᵢ).
	Objective(weights, losses []float64, lambda float64) float64
	// Age returns the least λ that admits a sample with the given loss, any
	// prior aside.
	Age(loss float64) (float64, error)
}

// A Problem is what [Solve] solves.
type Problem struct {
	Model Model
	// Weigher is the v-step. Nil means hard weights.
	Weigher Weigher
	// Pace moves λ. Nil means Geometric{}.
	Pace Pace
	// SampleWeights, if not nil, says how many times each sample counts: in the
	// fit, in the objective and in every share. It needs a [Plain] weigher.
	SampleWeights []float64
}

// Settings tune [Solve]. The zero value works.
type Settings struct {
	// Starts are tried in turn. The one with the least latent objective wins,
	// compared at the least of their final ages. Nil means one start, from a fit
	// to all samples.
	Starts []Start
	// Tolerance is the largest change in a weight at which a pace has
	// converged. Zero means 1e-6.
	Tolerance float64
	// MaxIterations limits the w-steps at one pace. Zero means 200.
	MaxIterations int
	// MaxPaces limits the paces of one start. Zero means 1000.
	MaxPaces int
	// Recorder, if not nil, sees every v-step. An error from it ends the search.
	Recorder func(Iteration) error
}

// A Start is a place to search from.
type Start struct {
	// Weights are the first lesson: the model is fitted to them before the first
	// pace. Nil means all 1.
	Weights []float64
	// Parameters, if not nil, take the place of that first fit. They need a
	// [Parametric] model.
	Parameters []float64
}

// An Iteration is what a recorder sees after a v-step. Its slices are read-only
// and last only for the call.
type Iteration struct {
	// Start, Pace and Step count from 0. Step is the number of w-steps made at
	// this pace so far.
	Start, Pace, Step int
	Lambda            float64
	Objective         float64
	Losses, Weights   []float64
}

// A Result is where the search ended. The model is left there too.
type Result struct {
	// Losses are the final model's, and Weights the v-step on them at Lambda.
	Weights, Losses []float64
	Lambda          float64
	Status          Status
	// Start is the index of the winning start, and Path its paces.
	Start int
	Path  []Point
}

// A Point is the state in which one pace ended.
type Point struct {
	Lambda float64 `json:"lambda"`
	// Admitted is the share of the samples whose weight is at least one half.
	Admitted float64 `json:"admitted"`
	// Objective is the latent objective, with the model's penalty and any prior's terms.
	Objective float64 `json:"objective"`
	// Iterations counts the w-steps.
	Iterations int `json:"iterations"`
	// Parameters are the model's, if it is [Parametric].
	Parameters []float64 `json:"parameters,omitempty"`
}

// A Status says why a search stopped.
type Status string

// The statuses.
const (
	// Converged means that the pace ended and the weights had settled.
	Converged Status = "converged"
	// IterationLimit means that the weights were still moving at the last pace.
	IterationLimit Status = "iteration_limit"
	// PaceLimit means that the pace had not ended after Settings.MaxPaces.
	PaceLimit Status = "pace_limit"
)

// A LossError is a loss that is NaN, infinite or negative.
type LossError struct {
	Index int // counts from 0
	Loss  float64
}

func (e *LossError) Error() string {
	return fmt.Sprintf("the loss at index %d is %v; a loss must be finite and not negative", e.Index, e.Loss)
}

// A NoneAdmittedError is a pace at which every weight is 0.
type NoneAdmittedError struct {
	Lambda, LeastLoss float64
	// ByPrior says that the least loss would be admitted but for a [Prior].
	ByPrior bool
}

func (e *NoneAdmittedError) Error() string {
	if e.ByPrior {
		return fmt.Sprintf("the prior holds back every sample that the pace admits at lambda %.4g; "+
			"raise its budget, lower its smoothness, or look for outliers early in its order", e.Lambda)
	}
	return fmt.Sprintf("the pace admits no sample: lambda is %v and the least loss is %v; let it admit more, or lower the model's penalty", e.Lambda, e.LeastLoss)
}
