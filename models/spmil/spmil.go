// Package spmil learns which instances make a bag positive: self-paced
// multiple-instance learning, after Zhang et al. 2015.
//
// Only bags have labels. No instance of a negative bag is positive, and at least
// one of a positive bag is. In co-saliency, bags are images, instances are their
// regions, and the positive ones show the object that the positive images share.
// This library's formulation minimizes
//
//	½‖w‖²/C + Σ vᵢ·hinge(yᵢ·scoreᵢ) + Σ f(vᵢ, λ) − γ·Σ_bags √Σvᵢ + μ·vᵀLv
//
// over an SVM w, the labels y and the weights v in turn, while λ grows. The weights
// keep doubtful labels out until the SVM is ready for them. Diversity, γ, makes it
// learn from every bag, not only from the easy ones. Smoothness, μ, gives similar
// neighbours similar weights. With every weight at 1 the method is mi-SVM.
package spmil

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/models/internal/features"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/spcl"
	"github.com/go-spl/spl/spld"
)

// A Bag is a set of instances with one label.
type Bag struct {
	// Instances has a row of features for each. The features of all bags are centred
	// and scaled as a whole, so their units do not matter, but give the columns similar scales.
	Instances *mat.Dense
	Positive  bool
	// Cue is a first guess, from 0 to 1, at whether each instance of a positive bag
	// is positive, such as its saliency. Labels start on the cue's side of ½, and
	// weights at twice its distance from there. Nil means all 1.
	Cue []float64
	// Edges join neighbouring instances, by their rows. An edge of length d has the
	// weight exp(−d²/2) among the scaled features, so dissimilar neighbours hardly count.
	Edges []spcl.Edge
}

// Settings tune [Fit]. The zero value works. The age, γ and μ are in units of the
// hinge loss, which is 1 on the boundary.
type Settings struct {
	// C is the SVM's cost. Zero means 3, the best in the experiments' BenchmarkTuneSPMIL.
	C float64
	// Regularizer is f. Nil means hard weights.
	Regularizer regularizer.Regularizer
	// Pace moves λ. Nil means 0.6, 0.9 and 1.35: from within the margin to past the boundary.
	Pace mm.Pace
	// Diversity is γ. Nil means 1, and 0 leaves the prior out.
	Diversity *float64
	// Smoothness is μ. Nil means 0.2, and 0 leaves the prior out.
	Smoothness *float64
	// Plain gives every instance the weight 1 throughout, which is mi-SVM. It takes
	// none of the four settings above.
	Plain bool
	// Recorder, if not nil, sees every v-step, with the instances bag after bag. Its
	// objective never rises within a pace. An error from it ends the search.
	Recorder func(mm.Iteration) error
}

// A Result is the classifier of instances, and what it makes of the bags.
type Result struct {
	// Intercept and Coefficients give an instance's score, in the features' own units.
	Intercept    float64
	Coefficients []float64
	// Scores, Positive and Weights are by bag and then by instance. Positive holds
	// the last labels, and Weights their weights.
	Scores   [][]float64
	Positive [][]bool
	Weights  [][]float64
	// Status and Path say how the search went.
	Status mm.Status
	Path   []mm.Point
}

// Score returns the score of each instance of a new bag. Those over 0 are taken
// to be positive, and so is a bag that has one.
func (r *Result) Score(instances *mat.Dense) ([]float64, error) {
	if len(r.Coefficients) == 0 {
		return nil, errors.New("the result has no coefficients")
	}
	if err := features.Check(instances, len(r.Coefficients)); err != nil {
		return nil, err
	}
	return features.Scores(instances, r.Intercept, r.Coefficients), nil
}

// A BagError is a fault in one bag.
type BagError struct {
	Index int // counts from 0
	Err   error
}

func (e *BagError) Error() string { return fmt.Sprintf("the bag at index %d: %v", e.Index, e.Err) }

func (e *BagError) Unwrap() error { return e.Err }

const (
	// The tolerance on the weights is coarse, since only labels and scores are wanted.
	tolerance     = 0.02
	maxIterations = 50
)

// Fit learns from the bags, of which some must be positive and some negative.
// When the context is cancelled it returns the context's error.
func Fit(ctx context.Context, bags []Bag, settings Settings) (*Result, error) {
	if err := validate(bags); err != nil {
		return nil, err
	}
	if settings.Plain && (settings.Regularizer != nil || settings.Pace != nil || settings.Diversity != nil || settings.Smoothness != nil) {
		return nil, errors.New("a plain fit takes no regularizer, pace, diversity or smoothness")
	}
	m, err := newModel(bags, cmp.Or(settings.C, 3))
	if err != nil {
		return nil, err
	}
	problem, first := mm.Problem{Model: m, Pace: settings.Pace}, m.start()
	if settings.Plain {
		problem.Pace, first = mm.Fixed{Lambda: math.MaxFloat64}, slices.Repeat([]float64{1}, m.Len())
	} else if problem.Weigher, err = m.weigher(settings); err != nil {
		return nil, err
	}
	if problem.Pace == nil {
		problem.Pace = mm.Geometric{Lambda: 0.6, Factor: 1.5, MaxLambda: 1.35}
	}
	solved, err := m.solve(ctx, problem, first, settings.Recorder)
	if err != nil {
		return nil, err
	}
	result := &Result{
		Scores: byBag(m, m.scores), Positive: byBag(m, m.positive), Weights: byBag(m, solved.Weights),
		Status: solved.Status, Path: solved.Path,
	}
	result.Intercept, result.Coefficients = m.scaling.Undo(m.svm.Parameters())
	return result, nil
}

// solve follows the pace, and then stays at its last age until the labels have
// settled too, since package mm watches the weights alone.
func (m *model) solve(ctx context.Context, problem mm.Problem, first []float64, recorder func(mm.Iteration) error) (*mm.Result, error) {
	settings := mm.Settings{Starts: []mm.Start{{Weights: first}}, Tolerance: tolerance, MaxIterations: maxIterations, Recorder: recorder}
	solved, err := mm.Solve(ctx, problem, settings)
	if err != nil {
		return nil, err
	}
	pace := len(solved.Path) - 1
	last := &solved.Path[pace]
	problem.Pace = mm.Fixed{Lambda: solved.Lambda}
	if recorder != nil {
		settings.Recorder = func(it mm.Iteration) error {
			it.Pace, it.Step = pace, last.Iterations+1+it.Step
			return recorder(it)
		}
	}
	for m.relabelled && last.Iterations < maxIterations {
		settings.Starts[0].Weights = solved.Weights
		more, err := mm.Solve(ctx, problem, settings)
		if err != nil {
			return nil, err
		}
		more.Path[0].Iterations += last.Iterations + 1
		*last, solved.Weights, solved.Status = more.Path[0], more.Weights, more.Status
	}
	if m.relabelled {
		solved.Status = mm.IterationLimit
	}
	return solved, nil
}

func validate(bags []Bag) error {
	positives, columns := 0, 0
	for b, bag := range bags {
		if err := bag.validate(columns); err != nil {
			return &BagError{b, err}
		}
		if _, columns = bag.Instances.Dims(); bag.Positive {
			positives++
		}
	}
	if positives == 0 || positives == len(bags) {
		return fmt.Errorf("%d of the %d bags are positive; there must be both positive and negative ones", positives, len(bags))
	}
	return nil
}

func (b Bag) validate(columns int) error {
	if b.Instances == nil || b.Instances.IsEmpty() {
		return errors.New("it has no instances")
	}
	if err := features.Check(b.Instances, columns); err != nil {
		return err
	}
	n, _ := b.Instances.Dims()
	if b.Cue != nil && len(b.Cue) != n {
		return fmt.Errorf("it has %d cues for %d instances", len(b.Cue), n)
	}
	if i := slices.IndexFunc(b.Cue, func(cue float64) bool { return !(cue >= 0 && cue <= 1) }); i >= 0 {
		return fmt.Errorf("the cue at index %d is %v; it must be from 0 to 1", i, b.Cue[i])
	}
	_, err := spcl.NewGraph(n, b.Edges, nil)
	return err
}

// weigher returns the v-step under both priors. The bags are the groups, and their
// edges the graph, each weighted by the similarity of its ends.
func (m *model) weigher(s Settings) (mm.Weigher, error) {
	var groups []int
	var edges []spcl.Edge
	var similarities []float64
	for b, bag := range m.bags {
		groups = append(groups, slices.Repeat([]int{b}, m.starts[b+1]-m.starts[b])...)
		for _, e := range bag.Edges {
			from, to := m.starts[b]+e.From, m.starts[b]+e.To
			distance := floats.Distance(m.z.RawRowView(from), m.z.RawRowView(to), 2)
			edges, similarities = append(edges, spcl.Edge{From: from, To: to}), append(similarities, math.Exp(-distance*distance/2))
		}
	}
	graph, err := spcl.NewGraph(m.Len(), edges, similarities)
	if err != nil {
		return nil, err
	}
	return spld.New(spld.Diversity{Groups: groups, Norm: spld.Half, Gamma: cmp.Or(s.Diversity, new(1.0))},
		spcl.Prior{Regularizer: s.Regularizer, Graph: graph, Mu: cmp.Or(s.Smoothness, new(0.2))})
}
