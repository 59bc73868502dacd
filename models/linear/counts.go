package linear

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/mm/robust"
	"github.com/go-spl/spl/models/linear/internal/glm"
	"github.com/go-spl/spl/models/linear/internal/leastsq"
	"github.com/go-spl/spl/regularizer"
)

const (
	// countCutoff is the deviance residual, in σ, from which a count has no weight. The
	// bisquare's efficiency under the model is then about 96%.
	countCutoff = 5
	// countHalfWeight is where a regularizer of the user's gives half weight, about as ours does.
	countHalfWeight = 3
	// countTolerance is the change in a weight at which the fit has converged.
	countTolerance = 1e-5
	// maxCount keeps counts whole in a float64.
	maxCount = 1e15
)

// A countError is a row whose y is no count, or no count of its trials.
type countError struct {
	index     int
	y, trials float64 // trials is +Inf for the Poisson loss
}

func (e *countError) Error() string { return fmt.Sprintf("y at index %d: %s", e.index, e.reason()) }

func (e *countError) reason() string {
	switch {
	case math.IsInf(e.trials, 1):
		return fmt.Sprintf("%v is not a count: the poisson loss needs a whole number from 0 to 1e15", e.y)
	case !isCount(e.trials):
		return fmt.Sprintf("%v is not a number of trials, which is whole and from 0 to 1e15", e.trials)
	case e.trials == 1:
		return fmt.Sprintf("%v is neither 0 nor 1; counts and proportions need their trials", e.y)
	}
	return fmt.Sprintf("%v is not a number of successes in %v trials, nor are all the values proportions of their trials", e.y, e.trials)
}

func isCount(y float64) bool { return y >= 0 && y <= maxCount && y == math.Trunc(y) }

// counts checks the data of a Poisson or binomial fit. Proportions become counts,
// and a row of no trials gets no weight.
func (p problem) counts() (glm.Data, error) {
	d := glm.Data{X: p.x, Y: p.y, Trials: p.Trials, Offsets: p.Offsets, Options: leastsq.Options{Weights: p.SampleWeights, NoIntercept: p.NoIntercept, Ridge: p.Ridge}}
	if p.Loss != Poisson && d.Trials == nil {
		d.Trials = slices.Repeat([]float64{1}, len(p.y))
	}
	if p.Trials != nil && floats.Min(p.y) >= 0 && floats.Max(p.y) <= 1 && slices.ContainsFunc(p.y, func(y float64) bool { return !isCount(y) }) {
		d.Y = floats.MulTo(make([]float64, len(p.y)), p.y, p.Trials)
		for i, y := range d.Y {
			if d.Y[i] = math.Round(y); !(math.Abs(y-d.Y[i]) <= 0.0051*p.Trials[i]) { // as if written with two decimals
				return d, &countError{i, p.y[i], p.Trials[i]}
			}
		}
	}
	for i, y := range d.Y {
		if d.Trials == nil && !isCount(y) {
			return d, &countError{i, y, math.Inf(1)}
		}
		if d.Trials != nil && !(isCount(y) && isCount(d.Trials[i]) && y <= d.Trials[i]) {
			return d, &countError{i, p.y[i], min(d.Trials[i], math.MaxFloat64)}
		}
	}
	if slices.Contains(d.Trials, 0) {
		d.Weights = make([]float64, len(p.y))
		for i, trials := range d.Trials {
			d.Weights[i] = weightOf(p.SampleWeights, i) * indicator(trials > 0)
		}
		return d, checkWeights(d.Weights, len(p.y))
	}
	return d, nil
}

func countsStep(p problem) (mm.Parametric, error) {
	data, err := p.counts()
	if err != nil {
		return nil, err
	}
	return glm.New(data), nil
}

// fitLogistic is the binomial fit for two classes without a ridge. The classifier's
// own weights would drop the rows where the classes overlap, and leave no optimum.
func fitLogistic(ctx context.Context, p problem) (*Result, error) {
	if p.Ridge > 0 || floats.Max(p.y) != 1 || slices.ContainsFunc(p.y, func(y float64) bool { return y != 0 && y != 1 }) || floats.Min(p.y) == 1 {
		return classify(ctx, p)
	}
	result, err := fitCounts(ctx, p)
	if err == nil {
		result.Fitted, result.Residuals, result.Scale, result.Cutoff = nil, nil, 0, 0
	}
	return result, err
}

// A counting is a fit of counts on its way.
type counting struct {
	problem
	model *glm.Model
	// binary says that every row is one trial. Such rows cannot be overdispersed.
	binary bool
}

func fitCounts(ctx context.Context, p problem) (*Result, error) {
	data, err := p.counts()
	if err == nil && !p.penalized() {
		data.Weights = relative(data.Weights)
		p.SampleWeights = data.Weights
		err = p.checkRows()
	}
	if err != nil {
		return nil, err
	}
	c := &counting{problem: p, model: glm.New(data), binary: data.Trials != nil && floats.Max(data.Trials) == 1}
	c.SampleWeights = data.Weights
	var aliased []int
	if !p.penalized() {
		aliased = c.model.Design.DropAliased(ctx, data.Weights)
	}
	starts, sigma, err := c.starts(ctx)
	if err != nil {
		return nil, err
	}
	c.Progress(2, 3)
	solved, weigher, err := c.finish(ctx, starts, sigma)
	if err != nil {
		return nil, err
	}
	result, err := c.result(ctx, solved, weigher)
	if err != nil {
		return nil, err
	}
	result.Aliased = aliased
	return result, nil
}

// lessons returns the rows to start from: all; those that are not leverage points;
// and those that a robust regression of the transformed counts admits.
func (c *counting) lessons(ctx context.Context) [][]float64 {
	lessons := [][]float64{nil}
	if distances, cutoff, _ := RobustDistances(ctx, c.x); distances != nil && floats.Max(distances) > cutoff {
		lessons = append(lessons, mapped(distances, func(d float64) float64 { return indicator(d <= cutoff) }))
	}
	if !c.binary {
		settings := Settings{Spec: Spec{NoIntercept: c.NoIntercept}, SampleWeights: c.SampleWeights, Seed: c.Seed}
		if fit, err := Fit(ctx, c.x, c.model.Transformed(), settings); err == nil && fit.ExactShare == 0 {
			lessons = append(lessons, fit.Weights)
		}
	}
	return lessons
}

// starts returns the fits to the lessons, each after a few steps of reweighting,
// and the least σ among them.
func (c *counting) starts(ctx context.Context) (starts []mm.Start, sigma float64, err error) {
	const steps = 4 // enough to shed gross outliers, which is all that σ needs
	sigma = math.Inf(1)
	weights := make([]float64, len(c.y))
	for _, lesson := range c.lessons(ctx) {
		c.Progress(min(len(starts), 1), 3)
		for i := range weights {
			weights[i] = weightOf(lesson, i) * weightOf(c.SampleWeights, i)
		}
		if err := c.model.Restart(ctx, weights); err != nil {
			return nil, 0, err
		}
		if lesson != nil && !c.penalized() && c.model.Separated(ctx, weights) {
			continue // a start at infinity never comes back
		}
		for step := 0; step < steps && !c.binary; step++ {
			f, lambda := c.weights(c.sigma())
			problem := mm.Problem{Model: c.model, Weigher: mm.Plain(f), Pace: mm.Fixed{Lambda: lambda}, SampleWeights: c.SampleWeights}
			if _, err := mm.Solve(ctx, problem, mm.Settings{Starts: []mm.Start{{Parameters: c.model.Parameters()}}, MaxIterations: 1}); err != nil {
				return nil, 0, err
			}
		}
		starts, sigma = append(starts, mm.Start{Parameters: c.model.Parameters()}), min(sigma, c.sigma())
	}
	return starts, sigma, nil
}

// weights returns the default regularizer, and its age. Rows of one trial get Bianco
// and Yohai's, as weights that reach 0 would drop the overlap that keeps the fit finite.
func (c *counting) weights(sigma float64) (regularizer.Regularizer, float64) {
	if c.binary {
		return glm.CrouxHaesbroeck{}, 1
	}
	return regularizer.Polynomial{}, countCutoff * countCutoff * sigma * sigma
}

// sigma returns the root of the dispersion, which is at least the model's own 1.
func (c *counting) sigma() float64 {
	if c.binary {
		return 1
	}
	return math.Sqrt(c.model.Dispersion())
}

// atAge fits at a fixed age, with the correction for that age, and keeps the start that ends lowest.
func (c *counting) atAge(ctx context.Context, f regularizer.Regularizer, lambda float64, starts ...mm.Start) (*mm.Result, error) {
	c.model.Correct(f, lambda)
	problem := mm.Problem{Model: c.model, Weigher: mm.Plain(f), Pace: mm.Fixed{Lambda: lambda}, SampleWeights: c.SampleWeights}
	return mm.Solve(ctx, problem, mm.Settings{Starts: starts, Tolerance: countTolerance, MaxIterations: 500})
}

// finish goes on from the best start with any regularizer, prior or pace of the user's.
func (c *counting) finish(ctx context.Context, starts []mm.Start, sigma float64) (*mm.Result, mm.Weigher, error) {
	f, lambda := c.weights(sigma)
	solved, err := c.atAge(ctx, f, lambda, starts...)
	if err != nil || c.Regularizer == nil && c.Pace == nil && c.Prior == nil {
		return solved, mm.Plain(f), err
	}
	c.model.Correct(nil, 0)
	weigher := c.weigher(c.Regularizer)
	problem := mm.Problem{Model: c.model, Weigher: weigher, Pace: c.Pace, SampleWeights: c.SampleWeights}
	if c.Pace == nil {
		problem.Pace = mm.Cutoff{Loss: countHalfWeight * countHalfWeight * sigma * sigma}
	}
	paced, err := mm.Solve(ctx, problem, mm.Settings{Starts: []mm.Start{{Parameters: c.model.Parameters()}}, Tolerance: countTolerance})
	if err != nil || c.Prior != nil { // whose weights are no function of one count, as the correction needs
		return paced, weigher, err
	}
	if solved, err = c.atAge(ctx, cmp.Or(c.Regularizer, regularizer.Regularizer(regularizer.Hard{})), paced.Lambda, mm.Start{Parameters: c.model.Parameters()}); err == nil {
		solved.Path = append(paced.Path, solved.Path...)
	}
	return solved, weigher, err
}

func (c *counting) result(ctx context.Context, solved *mm.Result, weigher mm.Weigher) (*Result, error) {
	result := &Result{
		Predictor: newPredictor(c.Loss, columns(c.x), c.model.Parameters()),
		Weights:   solved.Weights, Scale: c.sigma(), Status: solved.Status, Path: solved.Path,
	}
	result.Fitted, result.Residuals = c.model.Fitted()
	result.Outliers, result.Cutoff = robust.Outliers(solved.Losses, c.SampleWeights, result.Scale)
	for i, w := range c.SampleWeights {
		result.Weights[i] *= indicator(w > 0)
	}
	if c.penalized() {
		return result, ctx.Err()
	}
	if result.Separated = c.model.Separated(ctx, solved.Weights); result.Separated {
		result.Status = Diverged
		return result, ctx.Err()
	}
	weigher, lambda, err := mm.Stage{Losses: solved.Losses, Lambda: solved.Lambda}.Weigher(weigher)
	if err != nil {
		return nil, err
	}
	atZero, central, err := c.model.Covariance(ctx, func(dst, losses []float64) error { return weigher.Weigh(dst, losses, lambda) }, result.Scale)
	result.setCovariance(atZero, &Spread{Centre: c.model.Design.Centre(), Covariance: central})
	return result, err
}

// checkCounts refuses offsets and trials that do not suit the loss or the rows.
func (p problem) checkCounts() error {
	for _, column := range []struct {
		name   string
		values []float64
		suits  bool
	}{{"offsets", p.Offsets, !p.Loss.Classifies()}, {"trials", p.Trials, p.Loss.family().takesTrials}} {
		switch {
		case column.values == nil:
		case !column.suits:
			return fmt.Errorf("the %s loss takes no %s; the binomial loss does", p.Loss, column.name)
		case len(column.values) != len(p.y):
			return fmt.Errorf("there are %d %s for %d rows", len(column.values), column.name, len(p.y))
		case slices.ContainsFunc(column.values, func(v float64) bool { return !finite(v) }):
			return errors.New("the " + column.name + " must be finite")
		}
	}
	return nil
}
