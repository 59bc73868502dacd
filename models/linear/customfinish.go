package linear

import (
	"cmp"
	"context"
	"errors"

	"gonum.org/v1/gonum/floats"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/regularizer"
)

// customFinish ends the fit with the user's loss, penalty, regularizer, prior or
// pace, in the data's units. It starts from the search's plane.
func (r *regression) customFinish(ctx context.Context, searched *candidate) (*Result, error) {
	best, err := r.followCurriculum(ctx, searched)
	if err != nil {
		return nil, err
	}
	step, err := r.customStep()
	if err != nil {
		return nil, err
	}
	model := &Model{spec: r.Spec, columns: columns(r.all.x), step: step}
	start, sigma, err := r.customStart(ctx, model, best)
	if err != nil {
		return nil, err
	}
	f := r.Regularizer
	if f == nil && r.Pace == nil {
		f = regularizer.Polynomial{}
	} else if f == nil {
		f = regularizer.Hard{}
	}
	pace, err := r.customPace(sigma)
	if err != nil {
		return nil, err
	}
	problem := mm.Problem{Model: model, Weigher: r.weigher(f), Pace: pace, SampleWeights: r.customWeights()}
	solved, err := mm.Solve(ctx, problem, mm.Settings{Starts: []mm.Start{start}, MaxIterations: maxFinishSteps})
	if err != nil {
		return nil, err
	}
	if err := r.checkPriorLeft(solved.Weights); err != nil {
		return nil, err
	}
	losses := r.adopt(model, solved.Losses)
	if best == searched { // a curriculum's plane may hold fewer rows than the half that this assumes
		sigma = r.settleSigma(losses, sigma)
	}
	if sigma <= exactWithin*r.all.rounding() {
		return r.customExact(solved, losses), nil
	}
	result := r.result(solved, sigma)
	if r.Loss == Squared && r.Ridge+r.Lasso == 0 && r.Prior == nil {
		solved.Losses = losses
		result.StandardErrors = r.standardErrors(solved, inUnits{f, r.all.yUnit}, sigma)
	}
	return result, nil
}

// customStep returns the w-step. Without a penalty it shares the scaling that
// has put the aliased columns out of the fit.
func (r *regression) customStep() (mm.Parametric, error) {
	if r.Loss == Squared && r.Ridge+r.Lasso == 0 {
		return unscaled{r.all}, nil
	}
	if r.Ridge+r.Lasso > 0 { // a penalty shares an effect among aliased columns
		rows, _ := drawRows(r.all.Len(), r.weights, searchRows, r.Seed)
		s := newScaling(r.all.x, r.all.y, r.weights, rows, !r.NoIntercept)
		parameters := r.all.unscale(r.all.beta)
		r.all, r.aliased = newSquares(r.all.x, r.all.y, &s), nil
		r.all.beta = s.rescale(parameters)
	}
	return newStep(r.all.x, r.all.y, r.Spec)
}

// customWeights returns the sample weights. Their size matters only beside a penalty.
func (r *regression) customWeights() []float64 {
	if r.Ridge+r.Lasso > 0 || r.weights == nil {
		return r.SampleWeights
	}
	total := floats.Sum(r.weights)
	return mapped(r.weights, func(w float64) float64 { return w * float64(r.rows) / total })
}

// customStart fits the model to the rows that the search would admit, and
// returns that start with its σ in scaled units. A penalty moves the plane, so σ
// may be larger than the search's.
func (r *regression) customStart(ctx context.Context, model *Model, best *candidate) (mm.Start, float64, error) {
	admitted, losses := make([]float64, r.all.Len()), make([]float64, r.all.Len())
	limit := r.search.admitsUpTo(best)
	r.all.Losses(losses)
	counted := make([]float64, len(losses))
	weights := r.customWeights()
	for i, loss := range losses {
		admitted[i] = indicator(loss <= limit*limit)
		counted[i] = admitted[i] * weightOf(weights, i)
	}
	model.SetParameters(r.all.unscale(r.all.beta))
	if err := model.Fit(ctx, counted); err != nil {
		return mm.Start{}, 0, err
	}
	model.Losses(losses)
	now := r.scalePace().Sigma(mm.Progress{Losses: r.adopt(model, losses), Weights: admitted, SampleWeights: r.counts})
	return mm.Start{Weights: admitted, Parameters: model.Parameters()}, max(best.sigma, now, r.all.rounding()), nil
}

// adopt moves r.all to the model's plane, and returns its scaled squared
// residuals in the room of the model's losses.
func (r *regression) adopt(model *Model, losses []float64) []float64 {
	if m, ok := model.step.(unscaled); !ok || m.squares != r.all {
		r.all.beta = r.all.rescale(model.Parameters())
	}
	r.all.Losses(losses)
	return losses
}

// customPace returns the user's pace, or one that gives half weight at 2.5σ.
// That is near the usual tuning, for 95% efficiency, of every robust loss.
func (r *regression) customPace(sigma float64) (mm.Pace, error) {
	lossAt := func(residual float64) float64 {
		if residual *= r.all.yUnit; r.Loss == Squared {
			residual *= residual
		}
		return min(residual, largestLoss)
	}
	pace := r.Pace
	if scale, ok := pace.(*mm.Scale); ok {
		pace = *scale
	}
	switch chosen := pace.(type) {
	case nil:
		pace = mm.Cutoff{Loss: lossAt(admitWithin * r.search.widen * sigma)}
	case mm.Scale:
		if r.Loss != Squared {
			return nil, errors.New("the scale pace needs the squared loss")
		}
		chosen.Parameters = cmp.Or(chosen.Parameters, r.scalePace().Parameters)
		pace = chosen
	}
	return floored{pace, lossAt(exactWithin * r.all.rounding())}, nil
}

// customExact reports a plane on which most rows lie. They are all equally easy,
// whatever a pace has made of their rounding errors.
func (r *regression) customExact(solved *mm.Result, losses []float64) *Result {
	limit := exactWithin * r.all.rounding()
	proportional{r.all}.Losses(losses)
	solved.Weights = mapped(losses, func(loss float64) float64 { return indicator(loss <= limit*limit) })
	result := r.result(solved, 0)
	result.ExactShare = mm.Progress{Weights: solved.Weights, SampleWeights: r.weights}.Admitted()
	return result
}

// inUnits gives a regularizer whose age is in the data's units a scaled loss.
type inUnits struct {
	regularizer.Regularizer
	unit float64
}

func (f inUnits) Weight(loss, lambda float64) float64 {
	return f.Regularizer.Weight(loss*f.unit*f.unit, lambda)
}
