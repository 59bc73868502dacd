// Package latentsvm trains a structural SVM with hidden variables, easy examples
// first (Kumar, Packer and Koller, 2010).
//
// An example has an input x and a label y, but also a value h that nobody has
// recorded: where the motif lies, or how the image is turned. The model scores each
// (y, h) by w·Φ(x, y, h) and predicts the best. [Fit] minimizes
//
//	½‖w‖² + (C/n)·Σ vᵢξᵢ
//	ξᵢ = max over y, h of [Δ(yᵢ, y, h) + w·Φ(xᵢ, y, h)] − max over h of w·Φ(xᵢ, yᵢ, h)
//
// The second maximum makes the problem non-convex. The usual method, CCCP, imputes
// every h, solves the convex problem that is left, and repeats, so it learns from
// many wrong imputations at once. Self-paced weights v hold the examples with a
// large slack ξ back until the model is good enough to impute them. By default all
// are in at the end: the aim is a better minimum of the same objective. We
// impute after every w-step, where the paper does so once for each pace.
//
// You supply Φ, Δ and the two maximizations, as a [Task]. The first guesses at h
// matter: if they are no better than chance, w = 0 can be a minimum.
package latentsvm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/go-spl/spl/mm"
)

// A Task is a problem with inputs X, labels Y and hidden values H. Its functions
// are called from one goroutine, and must neither change nor keep w. An error from
// any of them ends the fit.
type Task[X, Y, H any] interface {
	// Dimension returns the length of w.
	Dimension() int
	// Features writes Φ(x, y, h) into dst, which comes zeroed. Zeros are not stored,
	// so a sparse map is cheap. For an intercept, include a constant.
	Features(dst []float64, x X, y Y, h H) error
	// Loss returns Δ, the cost of predicting y and h. It is not negative, and is 0
	// if y is the truth.
	Loss(truth, y Y, h H) float64
	// Impute returns the h that maximizes w·Φ(x, y, h).
	Impute(w []float64, x X, y Y) (H, error)
	// Rival is loss-augmented inference: the y and h that maximize Δ(truth, y, h) + w·Φ(x, y, h).
	Rival(w []float64, x X, truth Y) (Y, H, error)
}

// An Example is an input with its label.
type Example[X, Y, H any] struct {
	Input X
	Label Y
	// Hidden is the first guess at the hidden value.
	Hidden H
}

// Settings tune [Fit]. The zero value works.
type Settings struct {
	// C weighs the mean slack against ½‖w‖². Zero means 100.
	C float64
	// Weigher is the v-step on the slacks. Nil means hard weights.
	Weigher mm.Weigher
	// Pace moves λ, in units of slack. Nil means admitting half the examples, and
	// growing by 1.3 until all are in. A pace that stops sooner leaves the rest out.
	Pace mm.Pace
	// Plain gives every example the weight 1 throughout, which is CCCP. It takes no
	// Weigher and no Pace.
	Plain bool
	// Tolerance is the relative duality gap at which a convex problem is solved, and
	// the relative gain at which the imputations have settled. Zero means 0.01.
	Tolerance float64
	// Recorder, if not nil, sees every v-step, with the objective times n/C. An error
	// from it ends the fit.
	Recorder func(mm.Iteration) error
}

// A Result is a fitted model. To predict, maximize W·Φ(x, y, h) over y and h.
type Result[H any] struct {
	W []float64
	// Hidden, Slacks and Weights have a value for each example.
	Hidden          []H
	Slacks, Weights []float64
	// Objective is ½‖w‖² + (C/n)·Σ ξᵢ over all the examples, whatever their weights.
	Objective float64
	// Fits counts the convex problems solved.
	Fits int
	// Status says how the search ended, and Path lists its paces.
	Status mm.Status
	Path   []mm.Point
}

// An ExampleError is a fault in what the task gave for one example.
type ExampleError struct {
	Index int // counts from 0
	Err   error
}

func (e *ExampleError) Error() string {
	return fmt.Sprintf("the example at index %d: %v", e.Index, e.Err)
}

func (e *ExampleError) Unwrap() error { return e.Err }

const (
	// warmUpRounds are spent on all the examples, so that the slacks mean something.
	warmUpRounds = 2
	maxRounds    = 200
)

// Fit trains a model on the examples, which it does not change. It makes no random
// choice. With one label among the examples, the model learns to predict that one.
func Fit[X, Y, H any](ctx context.Context, task Task[X, Y, H], examples []Example[X, Y, H], settings Settings) (*Result[H], error) {
	settings.C, settings.Tolerance = cmp.Or(settings.C, 100), cmp.Or(settings.Tolerance, 0.01)
	switch {
	case !(settings.C >= 1e-100 && settings.C <= 1e100):
		return nil, fmt.Errorf("the cost C is %v; it must lie between 1e-100 and 1e100", settings.C)
	case !(settings.Tolerance > 0 && settings.Tolerance < 1):
		return nil, fmt.Errorf("the tolerance is %v; it must lie between 0 and 1", settings.Tolerance)
	case settings.Plain && (settings.Weigher != nil || settings.Pace != nil):
		return nil, errors.New("a plain fit takes no weigher and no pace")
	}
	m, err := newModel(task, examples, settings)
	if err != nil {
		return nil, err
	}
	solved, err := settings.pace(ctx, m)
	if err != nil {
		return nil, err
	}
	if settings.Pace == nil {
		solved.Weights = slices.Repeat([]float64{1}, m.Len()) // soft weights only tend to 1
	}
	// The weights have settled, but the imputations may not have.
	settled, err := m.descend(ctx, solved.Weights, maxRounds)
	if err != nil {
		return nil, err
	}
	if solved.Status != mm.PaceLimit {
		solved.Status = mm.Converged
		if !settled {
			solved.Status = mm.IterationLimit
		}
	}
	return &Result[H]{
		W: m.w, Hidden: m.hidden, Slacks: m.slacks, Weights: solved.Weights, Fits: m.rounds, Status: solved.Status, Path: solved.Path,
		Objective: m.objective(slices.Repeat([]float64{1}, m.Len())),
	}, nil
}

// pace alternates weights and rounds of CCCP until the pace ends.
func (s Settings) pace(ctx context.Context, model mm.Model) (*mm.Result, error) {
	problem := mm.Problem{Model: model, Weigher: s.Weigher, Pace: s.Pace}
	if s.Plain {
		problem.Pace = mm.Fixed{Lambda: math.MaxFloat64}
	} else if s.Pace == nil {
		problem.Pace = mm.Geometric{Until: 1}
	}
	for {
		solved, err := mm.Solve(ctx, problem, mm.Settings{Tolerance: 0.01, MaxIterations: 10, Recorder: s.Recorder})
		none, ok := errors.AsType[*mm.NoneAdmittedError](err)
		if !ok || none.ByPrior || s.Pace != nil {
			return solved, err
		}
		// With fewer examples w is shorter, which can lift every slack past λ. The
		// default pace then restarts from a larger λ.
		problem.Pace = mm.Geometric{Until: 1, Lambda: 2 * max(none.Lambda, none.LeastLoss)}
	}
}
