// Package linear fits linear models to data with outliers or wrong labels.
//
// [Fit] needs no settings. For amounts it is the default of package robust, with
// starts that suit a plane; it also fits counts, proportions and classes. Rows
// that never become easy are reported as outliers, and the estimates come with
// their covariance. [FitTable] and [FitFormula] take the columns from a table.
//
// [New] gives the bare weighted fits (least squares, ridge, lasso, least
// absolute deviations, logistic, SVM, Poisson and binomial) as models for
// [mm.Solve]. [NewSVM] gives the SVM for labels that change between fits.
package linear

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/models/linear/internal/vector"
)

// A Spec says which model to fit. With weights v, the objective is
//
//	Σ vᵢ·lossᵢ + Ridge·‖b‖² + Lasso·‖b‖₁
//
// where b holds the coefficients. The intercept is free, except under Hinge,
// where it is penalized as the coefficient of a column of ones.
type Spec struct {
	// Loss is the loss. Empty means Squared.
	Loss Loss
	// Ridge is not negative. A classifier needs some, so for Logistic and Hinge
	// zero means 0.5, which is the usual C = 1. [Fit] applies a classifier's ridge
	// to standardized columns; every other penalty is in the data's units.
	Ridge float64
	// Lasso is not negative. It goes with the Squared loss only.
	Lasso float64
	// NoIntercept holds the intercept at 0.
	NoIntercept bool
	// NoRidge makes a Ridge of zero mean zero, so that a logistic model estimates
	// odds ratios, with standard errors. Hinge cannot do without a ridge.
	NoRidge bool
}

// filled returns the spec with its defaults, or says what is wrong with it.
func (s Spec) filled() (Spec, error) {
	s.Loss = cmp.Or(s.Loss, Squared)
	if err := s.Loss.check(); err != nil {
		return s, err
	}
	switch f := s.Loss.family(); {
	case s.NoRidge && s.Ridge != 0:
		return s, fmt.Errorf("ridge is %v, but no ridge is asked for", s.Ridge)
	case s.NoRidge && f.margin:
		return s, fmt.Errorf("the %s loss needs a positive ridge, which sets its margin", s.Loss)
	case !s.NoRidge:
		s.Ridge = cmp.Or(s.Ridge, f.ridge)
	}
	if !(s.Ridge >= 0 && s.Lasso >= 0 && finite(s.Ridge+s.Lasso)) {
		return s, fmt.Errorf("ridge is %v and lasso is %v; both must be finite and not negative", s.Ridge, s.Lasso)
	}
	if s.Lasso > 0 && !s.Loss.family().takesLasso {
		return s, fmt.Errorf("lasso goes with the squared loss, not with %s; use ridge", s.Loss)
	}
	return s, nil
}

// A Model is a weighted linear fit on fixed data: the w-step of [mm.Solve]. It
// is an [mm.Parametric] and an [mm.Penalized].
type Model struct {
	spec    Spec
	columns int
	step    mm.Parametric
}

// New returns the model of y on the columns of x, with every parameter 0. A nil
// x means an intercept alone. The model keeps x and y, which must not change.
func New(x *mat.Dense, y []float64, spec Spec) (*Model, error) {
	spec, err := spec.filled()
	if err != nil {
		return nil, err
	}
	if err := checkData(x, y, spec); err != nil {
		return nil, err
	}
	m := &Model{spec: spec, columns: columns(x)}
	m.step, err = problem{x, y, Settings{Spec: spec}}.step()
	if err != nil {
		return nil, err
	}
	return m, nil
}

// Len returns the number of rows.
func (m *Model) Len() int { return m.step.Len() }

// Losses writes each row's loss into dst.
func (m *Model) Losses(dst []float64) { m.step.Losses(dst) }

// Fit minimizes the objective for the given weights, one for each row.
func (m *Model) Fit(ctx context.Context, weights []float64) error {
	if err := checkWeights(weights, m.Len()); err != nil {
		return err
	}
	return m.step.Fit(ctx, weights)
}

// Parameters returns the intercept and then the coefficients. With three
// classes or more, it returns them for each class in turn.
func (m *Model) Parameters() []float64 { return m.step.Parameters() }

// SetParameters restores what Parameters returned.
func (m *Model) SetParameters(parameters []float64) { m.step.SetParameters(parameters) }

// Penalty returns the ridge and lasso terms of the objective.
func (m *Model) Penalty() float64 {
	if m.spec.Ridge == 0 && m.spec.Lasso == 0 {
		return 0
	}
	var sum float64
	for j, b := range m.Parameters() {
		if j%(m.columns+1) != 0 || m.spec.Loss.family().margin {
			sum += m.spec.Ridge*b*b + m.spec.Lasso*math.Abs(b)
		}
	}
	return sum
}

// Predictor returns the model as it now stands, apart from its data.
func (m *Model) Predictor() Predictor { return newPredictor(m.spec.Loss, m.columns, m.Parameters()) }

// maxColumns bounds the work of a fit, which grows with the cube of the columns.
const maxColumns = 5000

func checkData(x *mat.Dense, y []float64, spec Spec) error {
	switch p := columns(x); {
	case len(y) == 0:
		return errors.New("there are no rows")
	case p == 0 && spec.NoIntercept:
		return errors.New("there is nothing to fit: no columns and no intercept")
	case p > maxColumns:
		return fmt.Errorf("there are %d columns; the limit is %d", p, maxColumns)
	case p > 0 && x.RawMatrix().Rows != len(y):
		return fmt.Errorf("x has %d rows but y has %d", x.RawMatrix().Rows, len(y))
	}
	if i := slices.IndexFunc(y, func(v float64) bool { return !finite(v) }); i >= 0 {
		return fmt.Errorf("y is %v at index %d; it must be finite", y[i], i)
	}
	return checkFinite(x)
}

func checkFinite(x *mat.Dense) error {
	if columns(x) == 0 {
		return nil
	}
	for i := range x.RawMatrix().Rows {
		if row := x.RawRowView(i); finite(vector.Dot(row, row)) { // the quick way to pass a row
			continue
		}
		for j, v := range x.RawRowView(i) {
			if !finite(v) {
				return fmt.Errorf("x is %v at index (%d, %d); it must be finite", v, i, j)
			}
		}
	}
	return nil
}

func checkWeights(weights []float64, n int) error {
	if len(weights) != n {
		return fmt.Errorf("there are %d weights for %d rows", len(weights), n)
	}
	if i := slices.IndexFunc(weights, func(v float64) bool { return v < 0 || !finite(v) }); i >= 0 {
		return fmt.Errorf("the weight at index %d is %v; it must be finite and not negative", i, weights[i])
	}
	if !slices.ContainsFunc(weights, func(v float64) bool { return v > 0 }) {
		return errors.New("every weight is 0")
	}
	return nil
}
