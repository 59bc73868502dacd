package linear

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/models/inference"
	"github.com/go-spl/spl/models/linear/internal/leastsq"
)

// A Spread is what a model needs to put intervals around its predictions.
type Spread struct {
	// Covariance is that of the fit at the row Centre and of the coefficients. About
	// the centre it keeps its digits, however far the data lie from 0.
	Centre     []float64             `json:"centre"`
	Covariance *inference.Covariance `json:"covariance"`
	// Scale is the noise's standard deviation, and 0 for counts.
	Scale float64 `json:"scale"`
}

// maxSpreadColumns bounds a saved model's covariance, at 50 MB.
const maxSpreadColumns = 2000

// setCovariance takes that of the estimates, unless it is nil.
func (r *Result) setCovariance(covariance *inference.Covariance, spread *Spread) {
	if r.Covariance = covariance; covariance == nil || r.PerClass != nil {
		return
	}
	r.StandardErrors = &StandardErrors{covariance.Errors[0], covariance.Errors[1:]}
	if spread.Covariance != nil && len(spread.Centre) <= maxSpreadColumns {
		r.Spread = spread
	}
}

// Test tests that a whole term, such as a category or an interaction, has no effect.
func (r *Result) Test(term string) (inference.Test, error) {
	if r.Covariance == nil {
		return inference.Test{}, errors.New("the fit has no standard errors")
	}
	for _, t := range r.Terms() {
		if t.Name != term {
			continue
		}
		// The classes' planes sum to 0, so the last adds nothing.
		var indices []int
		for k, plane := range r.planes()[:max(1, len(r.PerClass)-1)] {
			for _, j := range t.Columns {
				indices = append(indices, k*(len(plane.Coefficients)+1)+1+j)
			}
		}
		return r.Covariance.Test(r.Estimates(), indices)
	}
	return inference.Test{}, fmt.Errorf("the model has no term %q", term)
}

// Intervals returns the predictions for the rows, with their intervals at a level
// such as 0.95. Two classes have those of the probability of the second.
func (p *Predictor) Intervals(rows Rows, level float64) ([]inference.Prediction, error) {
	if p.Spread == nil {
		return nil, errors.New("the model has no standard errors, and so no intervals: it is penalized, exact, separated, of three classes or more, of over 2,000 columns, or from an older release")
	}
	scores, errs, contrast := make([]float64, rows.Len), make([]float64, rows.Len), make([]float64, 1+len(p.Coefficients))
	err := p.score(rows, func(i int, all []float64) {
		contrast[0] = 1
		floats.SubTo(contrast[1:], row(rows.X, i), p.Spread.Centre)
		scores[i], errs[i] = all[len(all)-1], p.Spread.Covariance.StandardError(contrast)
	})
	if err != nil {
		return nil, err
	}
	predictions, err := p.Spread.Covariance.Predict(scores, errs, p.Spread.Scale, level)
	mean := p.Loss.family().mean
	if p.Loss.Classifies() {
		mean = Binomial.family().mean
	}
	if mean != nil {
		for i, e := range predictions {
			predictions[i] = inference.Prediction{Value: clamped(mean(e.Value)), Confidence: [2]float64{clamped(mean(e.Confidence[0])), clamped(mean(e.Confidence[1]))}}
		}
	}
	return predictions, err
}

// RobustDistances returns each row's distance from the centre of x, by the minimum
// covariance determinant, and the distance that 2.5% of normal rows exceed. A row
// beyond that is a leverage point. Columns that have one value in half the rows, as
// a level's have, are left out; if that leaves none, the distances are nil.
func RobustDistances(ctx context.Context, x *mat.Dense) (distances []float64, cutoff float64, err error) {
	if err := checkFinite(x); err != nil || columns(x) == 0 {
		return nil, 0, err
	}
	model := leastsq.New(x, make([]float64, x.RawMatrix().Rows), leastsq.Options{})
	model.DropAliased(ctx, nil)
	distances, cutoff = model.RobustDistances(ctx)
	return distances, cutoff, ctx.Err()
}

// FitPlain returns the ordinary fit to all rows, to set beside a self-paced one:
// least squares, or for counts maximum likelihood. Of the settings it heeds those that
// describe the data and the model. It takes no classifier.
func FitPlain(ctx context.Context, x *mat.Dense, y []float64, settings Settings) (Plane, error) {
	p, err := newProblem(x, y, settings)
	if err != nil {
		return Plane{}, err
	}
	if p.Loss.Classifies() {
		return Plane{}, errors.New("for a plain classifier, give Fit the pace mm.Share{From: 1, To: 1}")
	}
	weights := p.SampleWeights
	if weights == nil {
		weights = slices.Repeat([]float64{1}, len(y))
	}
	if !p.Loss.Counts() {
		p.Loss = Squared
	}
	step, err := p.step()
	if err == nil {
		err = step.Fit(ctx, weights)
	}
	if err != nil {
		return Plane{}, err
	}
	plane := newPredictor(p.Loss, columns(x), step.Parameters()).Plane
	if !plane.finite() {
		return Plane{}, leastsq.ErrRange
	}
	return plane, nil
}
