// Package curve fits curves to data with outliers: non-linear least squares under
// the self-paced default of package robust.
//
// [Fit] takes the curve as a Go function, and [FitTable] as an expression such as
// top * exp(-rate * t). Both need a guess at the parameters, and no derivatives.
package curve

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
	"github.com/go-spl/spl/models/inference"
	"github.com/go-spl/spl/models/internal/influence"
)

// A Func is a curve's value at a row x. It must change neither slice. It may be
// NaN where it is undefined.
type Func func(x, parameters []float64) float64

// maxParameters bounds the work of a fit, far above what a curve needs.
const maxParameters = 200

// A Result is a fitted curve with what the fit found. Its indices count from 0.
type Result struct {
	robust.Result
	// Parameters are the estimates. Covariance is their sandwich covariance, which
	// holds under uneven noise; it is nil if the fit is exact, or the rows leave a
	// parameter open.
	Parameters []float64
	Covariance *inference.Covariance
	// Plain are the parameters by least squares on all rows, from the estimates on.
	Plain []float64
	// Fitted and Residuals add up to y.
	Fitted, Residuals []float64
}

// Fit fits y by f of the rows of x, from the given parameters on. It finds a local
// optimum, so they should be of about the right size. The zero settings work.
func Fit(ctx context.Context, f Func, x *mat.Dense, y, start []float64, settings robust.Settings) (*Result, error) {
	m, err := newModel(f, x, y, start, settings.SampleWeights)
	if err != nil {
		return nil, err
	}
	if settings.SampleWeights != nil {
		settings.SampleWeights = m.sampleWeights
	}
	search := settings
	sample := m.sample()
	search.SampleWeights = sample.sampleWeights
	if sample != m {
		search.Starts = slices.DeleteFunc(slices.Clone(search.Starts), func(s mm.Start) bool { return s.Parameters == nil })
	}
	found, err := robust.Search(ctx, sample, search)
	if err != nil {
		return nil, err
	}
	m.SetParameters(sample.parameters)
	fit, err := robust.Finish(ctx, m, found, settings)
	if err != nil {
		return nil, err
	}
	return m.result(ctx, fit)
}

func (m *model) result(ctx context.Context, fit *robust.Result) (*Result, error) {
	r := &Result{Result: *fit, Parameters: m.Parameters(), Fitted: make([]float64, m.Len()), Residuals: make([]float64, m.Len())}
	if m.stalled && r.Status == mm.Converged {
		r.Status = mm.IterationLimit
	}
	for i, y := range m.y {
		if r.Fitted[i] = m.f(m.x.RawRowView(i), m.parameters); !(math.Abs(y-r.Fitted[i]) <= math.MaxFloat64) {
			return nil, &UndefinedError{Index: i, Value: r.Fitted[i], Parameters: r.Parameters}
		}
		if r.Residuals[i] = y - r.Fitted[i]; m.sampleWeights[i] == 0 {
			r.Weights[i] = 0
		}
	}
	if fit.Scale > 0 {
		rows, err := influence.Of(fit, influence.Residuals{Values: r.Residuals, Unit: 1}, m.sampleWeights)
		if err != nil {
			return nil, err
		}
		r.Covariance = m.covariance(ctx, rows)
	}
	err := m.Fit(ctx, m.sampleWeights)
	r.Plain = m.Parameters()
	return r, err
}

// covariance returns the sandwich of the curve's linearization, or nil.
func (m *model) covariance(ctx context.Context, rows influence.Rows) *inference.Covariance {
	freedom, leverages := rows.Freedom(len(m.parameters)), slices.Clone(rows.Weights)
	m.differentiate(ctx, rows.Weights)
	if freedom <= 0 || !m.factor.Factorize(m.gram(rows.Weights)) {
		return nil
	}
	m.leverages(leverages)
	floats.Mul(leverages, rows.Weights)
	freedom = min(freedom, math.Ceil(max(rows.AllowFor(leverages, len(m.parameters)), float64(2*len(m.parameters)))))
	if !m.factor.Factorize(m.gram(rows.Slopes)) {
		rows.PoolSlopes()
		if !m.factor.Factorize(m.gram(rows.Slopes)) {
			return nil
		}
	}
	var half, whole mat.Dense
	// Differences leave eight digits, so a larger condition number is as good as singular.
	if m.factor.Cond() > 1e14 || m.factor.SolveTo(&half, m.gram(rows.Variances)) != nil || m.factor.SolveTo(&whole, half.T()) != nil {
		return nil
	}
	covariance := inference.NewCovariance(mat.NewSymDense(len(m.parameters), whole.RawMatrix().Data), freedom)
	floats.Div(covariance.Errors, m.lengths)
	if covariance.Validate(len(m.parameters)) != nil {
		return nil
	}
	return covariance
}

// An UndefinedError is a row at which the curve is not finite.
type UndefinedError struct {
	Index      int // counts from 0
	Value      float64
	Parameters []float64
}

func (e *UndefinedError) Error() string {
	return fmt.Sprintf("the curve is %v at index %d, with the parameters %.6g; try other starting values", e.Value, e.Index, e.Parameters)
}

func check(f Func, x *mat.Dense, y, start, weights []float64) error {
	infinite := func(v float64) bool { return !(math.Abs(v) <= math.MaxFloat64) }
	switch {
	case f == nil || x == nil || x.IsEmpty():
		return errors.New("there is no curve, or there are no rows")
	case x.RawMatrix().Rows != len(y) || weights != nil && len(weights) != len(y):
		return fmt.Errorf("x has %d rows, and y and any sample weights must have as many", x.RawMatrix().Rows)
	case len(start) == 0 || len(start) > maxParameters || slices.ContainsFunc(start, infinite):
		return fmt.Errorf("a curve needs 1 to %d parameters with finite starting values, but got %.6g", maxParameters, start)
	case weights != nil && (slices.ContainsFunc(weights, infinite) || floats.Min(weights) < 0):
		return errors.New("sample weights must be finite and not negative")
	}
	if rows := len(y) - floats.Count(func(w float64) bool { return w == 0 }, weights); rows < len(start) {
		return fmt.Errorf("there are %d parameters, but only %d rows", len(start), rows)
	}
	for i, v := range y {
		if infinite(v) || slices.ContainsFunc(x.RawRowView(i), infinite) {
			return fmt.Errorf("the row at index %d is not finite", i)
		}
		if value := f(x.RawRowView(i), start); infinite(value) {
			return &UndefinedError{Index: i, Value: value, Parameters: start}
		}
	}
	return nil
}
