// Package mospl finds a model's whole front of self-paced fits: multi-objective
// self-paced learning (Li et al., 2016).
//
// Self-paced learning trades two aims, a small loss and many samples admitted, and
// a pace picks one trade. [Solve] keeps the aims apart instead. For each of several
// counts k it looks for the fit whose k smallest losses sum to the least, and
// returns them all. The sum climbs sharply where the good samples run out, so the
// knee of this front finds their share.
//
// The counts help one another out of local minima. Each borrows a neighbour's
// losses, refits the model to the k easiest samples, and offers the fit to the
// counts nearby, which take it if it is better for them. This search and the rule
// for the knee are our formulation, not the paper's evolutionary algorithm.
package mospl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/go-spl/spl/mm"
)

// Settings tune [Solve]. The zero value works.
type Settings struct {
	// From and To are the least and the greatest share of the samples to admit.
	// Zero means 0.5 and 1.
	From, To float64
	// Points is the number of shares, evenly spaced, up to 1,000. Zero means 21.
	Points int
	// Starts are the first fits, which are dealt out among the shares, and each also
	// refined at the least share. Nil means one fit to all the samples. A model with
	// local minima needs several.
	Starts []mm.Start
	// MaxGenerations limits the rounds over all the shares. Zero means 100.
	MaxGenerations int
}

// A Point is one trade between the two aims.
type Point struct {
	// Count is the number of samples admitted, and Admitted their share.
	Count    int
	Admitted float64
	// Loss is the sum of their losses, plus the model's penalty if it has one.
	Loss float64
	// Lambda is the greatest of their losses: the age at which hard weights admit them.
	Lambda float64
	// Weights are 1 for the admitted samples and 0 for the others.
	Weights []float64
	// Parameters are the model's, if it is [mm.Parametric].
	Parameters []float64
}

// A Result is a front.
type Result struct {
	// Front holds the points that no other beats in both aims, by rising count.
	Front []Point
	// Knee is the index in Front of the point after which the loss grows fastest,
	// on log-log axes. A front always has one, with outliers or without, and it comes
	// late if the outliers shade into the good samples. So look at the front.
	Knee int
	// Fits counts the calls of the model's Fit.
	Fits int
	// Status is mm.Converged once no share can gain from its neighbours, or else
	// mm.IterationLimit.
	Status mm.Status
}

const maxPoints = 1000

// Solve finds the model's front under hard weights, and leaves the model at its
// knee. One that is not [mm.Parametric] is taken there by fitting it to the knee's
// weights. Memory is a few times Points losses for each sample.
func Solve(ctx context.Context, model mm.Model, settings Settings) (*Result, error) {
	if model == nil || model.Len() < 1 {
		return nil, errors.New("there is no model, or it has no samples")
	}
	counts, err := settings.counts(model.Len())
	if err != nil {
		return nil, err
	}
	s := &search{model: model, counts: counts, slots: make([]*candidate, len(counts))}
	if err := s.begin(ctx, settings.Starts); err != nil {
		return nil, err
	}
	result := &Result{Status: mm.IterationLimit}
	for range cmp.Or(settings.MaxGenerations, 100) {
		improved, err := s.generation(ctx)
		if err != nil {
			return nil, err
		}
		if !improved {
			result.Status = mm.Converged
			break
		}
	}
	// Offering every fit to every slot matters if the search was cut short.
	for _, c := range slices.Clone(s.slots) {
		s.offer(c, 0, len(s.slots))
	}
	result.Front = s.front()
	result.Knee = knee(result.Front)
	at := result.Front[result.Knee]
	if parametric, ok := model.(mm.Parametric); ok {
		parametric.SetParameters(at.Parameters)
	} else if _, err := s.fit(ctx, at.Weights); err != nil {
		return nil, err
	}
	result.Fits = s.fits
	return result, nil
}

// counts returns the distinct numbers of samples to admit, rising.
func (s Settings) counts(n int) ([]int, error) {
	to, points := cmp.Or(s.To, 1), cmp.Or(s.Points, 21)
	from := cmp.Or(s.From, 0.5)
	switch {
	case !(0 < from && from < to && to <= 1):
		return nil, fmt.Errorf("the shares run from %v to %v; they must rise, from over 0 to at most 1", from, to)
	case points < 2 || points > maxPoints:
		return nil, fmt.Errorf("the number of points is %d; it must lie between 2 and %d", points, maxPoints)
	case s.MaxGenerations < 0:
		return nil, fmt.Errorf("the limit on generations is %d; it must be positive", s.MaxGenerations)
	}
	counts := make([]int, points)
	for i := range counts {
		share := from + (to-from)*float64(i)/float64(points-1)
		counts[i] = max(1, int(math.Round(share*float64(n))))
	}
	return slices.Compact(counts), nil
}

// knee returns the point after which the front is steepest on log-log axes, where
// the loss's units play no part.
func knee(front []Point) (index int) {
	// Among exact fits the losses are rounding errors, whose ratios mean nothing.
	floor := 1e-18*front[len(front)-1].Loss + 1e-300
	steepest := math.Inf(-1)
	for i := range len(front) - 1 {
		here, next := front[i], front[i+1]
		slope := math.Log((next.Loss+floor)/(here.Loss+floor)) / math.Log(float64(next.Count)/float64(here.Count))
		if slope > steepest {
			index, steepest = i, slope
		}
	}
	return index
}
