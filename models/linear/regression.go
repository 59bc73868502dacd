package linear

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/mm/robust"
	"github.com/go-spl/spl/models/internal/influence"
	"github.com/go-spl/spl/models/linear/internal/leastsq"
	"github.com/go-spl/spl/regularizer"
)

// admitWithin is the residual, in σ, up to which a row is near the plane, as in package robust.
const admitWithin = 2.5

// A regression is a fit of a numeric y on its way. Its models are in scaled units.
type regression struct {
	problem
	weights []float64 // the sample weights over the largest; nil if all alike
	aliased []int

	all, sample *leastsq.Model
	drawn       []float64 // how much each row of the sample counts; nil if all alike
}

func regress(ctx context.Context, p problem) (*Result, error) {
	r, err := newRegression(ctx, p)
	if err != nil {
		return nil, err
	}
	found, err := r.search(ctx)
	if err != nil {
		return nil, lostToRounding(err)
	}
	if p.Loss == Squared && !p.penalized() && p.Regularizer == nil && p.Pace == nil && p.Prior == nil {
		result, err := r.finish(ctx, found)
		return result, lostToRounding(err)
	}
	result, err := r.customFinish(ctx, found)
	if p.Pace == nil {
		err = lostToRounding(err)
	}
	return result, err
}

// lostToRounding explains a pace of our own choosing that admitted nobody. Each is
// set to admit half the rows, and a fit only lowers their loss, unless wild values
// have drowned its digits.
func lostToRounding(err error) error {
	if none, ok := errors.AsType[*mm.NoneAdmittedError](err); ok && !none.ByPrior {
		return leastsq.ErrRange
	}
	return err
}

func newRegression(ctx context.Context, p problem) (*regression, error) {
	r := &regression{problem: p, weights: relative(p.SampleWeights)}
	if err := p.checkRows(); err != nil { // even with a penalty: a fit that passes through its rows cannot tell which are hard
		return nil, err
	}
	r.all = leastsq.New(p.x, p.y, leastsq.Options{Weights: r.weights, NoIntercept: p.NoIntercept})
	if r.aliased = r.all.DropAliased(ctx, r.weights); ctx.Err() == nil && r.all.Rank() == 0 {
		return nil, fmt.Errorf("there is nothing to fit: no intercept, and all %d columns are 0", columns(p.x))
	}
	r.sample, r.drawn = r.all.Sample(robust.Counts(r.weights, r.all.Rank()), p.Seed)
	return r, ctx.Err()
}

func (p problem) checkRows() error {
	rows, q := countPositive(len(p.y), p.SampleWeights), columns(p.x)+int(indicator(!p.NoIntercept))
	if rows < q {
		return fmt.Errorf("there are more columns than rows: %d columns make %d parameters, but there are only %d rows", columns(p.x), q, rows)
	}
	return nil
}

// search finds the majority's plane on the sample, and leaves both models there.
func (r *regression) search(ctx context.Context) (*robust.Result, error) {
	counts := robust.Counts(r.drawn, r.all.Rank())
	found, err := robust.Search(ctx, r.sample, robust.Settings{
		Parameters: r.all.Rank(), SampleWeights: r.drawn, MinShare: r.MinShare, Starts: r.sample.Starts(ctx, counts), Seed: r.Seed,
		Progress: func(done, total int) { r.Progress(done, total+1) }, // the finish is one more
	})
	if err != nil {
		return nil, err
	}
	err = r.sample.CentreLevels(ctx, counts, max(found.Scale, 10*r.sample.Rounding()))
	if r.all.SetParameters(r.sample.Parameters()); found.Scale == 0 {
		r.all.ExpectExact()
	}
	return found, err
}

// finish is the default ending, on all rows.
func (r *regression) finish(ctx context.Context, found *robust.Result) (*Result, error) {
	if r.MinShare == 0 && found.Scale > 0 {
		r.all.BarBadLeverage(ctx, r.sample, robust.Counts(r.drawn, r.all.Rank()), admitWithin*found.Scale)
	}
	fit, err := robust.Finish(ctx, r.all, found, robust.Settings{Parameters: r.all.Rank(), SampleWeights: r.weights, MinShare: r.MinShare})
	if err != nil {
		return nil, err
	}
	unit := r.all.Unit()
	inData := func(loss float64) float64 { return min(loss*unit*unit, math.MaxFloat64) }
	for i, point := range fit.Path {
		fit.Path[i].Lambda, fit.Path[i].Objective, fit.Path[i].Parameters = inData(point.Lambda), inData(point.Objective), r.all.Unscale(point.Parameters)
	}
	return r.result(ctx, fit, 1)
}

// customFinish ends with the user's loss, penalty, regularizer, prior or pace, in
// the data's units.
func (r *regression) customFinish(ctx context.Context, found *robust.Result) (*Result, error) {
	unit := r.all.Unit()
	if unit < 1e-140 || unit > 1e140 {
		return nil, errors.New("y is too large or too small for a float64 to hold its square; rescale it")
	}
	sigma, err := r.followCurriculum(ctx, found.Scale)
	if err != nil {
		return nil, err
	}
	settings := robust.Settings{Parameters: r.all.Rank(), SampleWeights: r.weights, MinShare: r.MinShare, Pace: r.Pace, Absolute: r.Loss == Absolute}
	if settings.Weigher = r.weigher(r.Regularizer); r.Prior == nil && r.Regularizer == nil && r.Pace == nil {
		settings.Weigher = mm.Plain(regularizer.Polynomial{})
	}
	if r.penalized() { // beside which the weights' size matters
		settings.SampleWeights = r.SampleWeights
	}
	start, rounding := r.all.Unscale(r.all.Parameters()), r.all.Rounding()*unit
	step, err := r.customStep()
	if err != nil {
		return nil, err
	}
	model := &Model{spec: r.Spec, columns: columns(r.x), step: step}
	model.SetParameters(start)
	fit, err := robust.Finish(ctx, rounded{model, rounding}, &robust.Result{Scale: sigma * unit}, settings)
	if err != nil {
		return nil, err
	}
	if err := r.checkPriorLeft(fit.Weights); err != nil {
		return nil, err
	}
	if own, ok := step.(leastsq.InUnits); !ok || own.Model != r.all {
		r.all.SetParameters(r.all.Rescale(model.Parameters()))
	}
	return r.result(ctx, fit, unit)
}

// rounded tells [robust.Finish] a model's rounding error.
type rounded struct {
	*Model
	rounding float64
}

func (m rounded) Rounding() float64 { return m.rounding }

// customStep returns the w-step. A penalty shares an effect among aliased columns,
// and otherwise they stay out of the fit.
func (r *regression) customStep() (mm.Parametric, error) {
	p := r.problem
	switch {
	case r.penalized():
		r.all, r.aliased = leastsq.New(r.x, r.y, leastsq.Options{Weights: r.weights, NoIntercept: r.NoIntercept}), nil
	case r.Loss == Squared:
		return leastsq.InUnits{Model: r.all}, nil
	case r.aliased != nil:
		p.x = mat.DenseCopyOf(r.x)
		for _, j := range r.aliased {
			p.x.SetCol(j, make([]float64, len(r.y)))
		}
	}
	return p.step()
}

// result reports the plane of r.all, and the fit that led there. In that fit's
// units, a scaled residual of 1 has the size unit.
func (r *regression) result(ctx context.Context, fit *robust.Result, unit float64) (*Result, error) {
	toData := r.all.Unit() / unit
	result := &Result{
		Predictor: newPredictor(r.Loss, columns(r.x), r.all.Unscale(r.all.Parameters())),
		Weights:   fit.Weights, Outliers: fit.Outliers, Aliased: r.aliased, Status: fit.Status, Path: fit.Path,
		Scale: clamped(fit.Scale * toData), Cutoff: clamped(fit.Cutoff * toData), Residuals: make([]float64, len(r.y)),
	}
	r.all.Residuals(result.Residuals)
	for i, w := range r.weights {
		result.Weights[i] *= indicator(w > 0)
	}
	if fit.Scale == 0 {
		result.ExactShare = mm.Progress{Weights: fit.Weights, SampleWeights: r.weights}.Admitted()
	} else if !r.penalized() {
		rows, err := influence.Of(fit, influence.Residuals{Values: result.Residuals, Unit: unit, Absolute: r.Loss == Absolute}, r.weights)
		if err != nil {
			return nil, err
		}
		if freedom := rows.Freedom(r.all.Rank()); freedom > 0 {
			atZero, central := r.all.Covariance(ctx, r.all.LastNormal(ctx, rows.Weights), rows, freedom)
			result.setCovariance(atZero, &Spread{Centre: r.all.Centre(), Covariance: central, Scale: result.Scale})
		}
	}
	result.Fitted = fit.Losses // whose room is no longer needed
	for i, residual := range result.Residuals {
		result.Residuals[i] = clamped(residual * r.all.Unit())
		result.Fitted[i] = clamped(r.y[i] - result.Residuals[i])
		if math.Abs(residual) > 1e3 { // so far out that the subtraction loses the fit's digits
			result.Fitted[i] = clamped(result.value(row(r.x, i)))
			result.Residuals[i] = clamped(r.y[i] - result.Fitted[i])
		}
	}
	result.RSquared = r.rSquared(result)
	return result, ctx.Err()
}

// rSquared is the explained variance over itself and σ². The explained variance is
// that of the fitted values under the rows' weights, about 0 if there is no intercept.
func (r *regression) rSquared(result *Result) float64 {
	var total, mean, explained float64
	for i, v := range result.Weights {
		if w := v * weightOf(r.weights, i); w > 0 {
			total += w
			mean += indicator(!r.NoIntercept) * w / total * (result.Fitted[i] - mean)
		}
	}
	for i, v := range result.Weights {
		if v > 0 {
			deviation := bounded((result.Fitted[i] - mean) / r.all.Unit())
			explained += v * weightOf(r.weights, i) / total * deviation * deviation
		}
	}
	// σ² is per degree of freedom, and the usual R² has it per row.
	noise := math.Pow(result.Scale/r.all.Unit(), 2) * max(0, 1-float64(r.all.Rank())/float64(countPositive(len(r.y), result.Weights)))
	if explained == 0 {
		return 0
	}
	return explained / (explained + noise)
}

// relative returns the weights divided by the largest, or nil if all are equal.
func relative(weights []float64) []float64 {
	if weights == nil || floats.Min(weights) == floats.Max(weights) {
		return nil
	}
	largest := slices.Max(weights)
	return mapped(weights, func(w float64) float64 { return max(w/largest, indicator(w > 0)/far) }) // a square must not underflow
}
