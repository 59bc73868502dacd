package linear

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/formula"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/models/inference"
	"github.com/go-spl/spl/regularizer"
)

// Settings tune [Fit]. The zero value is a robust least-squares fit.
type Settings struct {
	Spec

	// Regularizer and Pace replace the default finish; a regression still starts
	// from the plane that the default search finds. With a pace alone the weights
	// are hard. With a regularizer alone, a regression gives half weight to a
	// residual of about 2.5σ, and a classifier starts from the share that its
	// default would keep. A λ is in the units of the loss.
	Regularizer regularizer.Regularizer
	Pace        mm.Pace
	// Prior, from package spcl or spld, takes the place of Regularizer, and holds
	// its own. With a curriculum, a regression also searches the earliest third of
	// the rows, and starts from there if the prior clearly prefers that plane.
	// It cannot be combined with SampleWeights.
	Prior mm.Weigher

	// SampleWeights, if not nil, says how much each row counts. A weight of 0
	// leaves the row out. Beside a penalty, as in a classifier, they are counts;
	// otherwise only their ratios matter.
	SampleWeights []float64

	// Offsets, if not nil, are added to the linear predictor: for a rate, the logs of
	// the exposures. A classifier takes none.
	Offsets []float64
	// Trials are those of the Binomial loss. Nil means one for each row. With them, y
	// may hold proportions in place of the successes.
	Trials []float64

	// MinShare is the least share of the rows that a regression's default search
	// keeps, from 0.5 to 1. Zero means just over half. Raise it when over half the rows
	// share one y, as ratings may, and would otherwise be fitted exactly.
	MinShare float64

	// Seed picks the subsets from which a regression's search starts, and the rows
	// that it looks at, of over 2,000.
	Seed uint64

	// Progress, if not nil, is told how much of the work is done.
	Progress func(done, total int)
}

// A Result is a fitted model with what the fit found. Its indices count from 0.
type Result struct {
	Predictor

	// Weights are the rows' self-paced weights, without their sample weights. A
	// row far out in x may have none though its residual is small, if the rows
	// around it are outliers.
	Weights []float64
	// Outliers lists the rows whose residual is beyond Cutoff or, for a
	// classifier with a ridge, whose weight is under one half.
	Outliers []int
	// Aliased lists the columns that are constant, or that the columns before
	// them determine. Least squares gives them the coefficient 0.
	Aliased []int

	// Fitted and Residuals add up to a regression's y. Scale is the residuals'
	// robust standard deviation σ. For counts, Fitted are the expected counts,
	// Residuals the deviance residuals, and σ is at least 1: above it they are overdispersed.
	Fitted, Residuals []float64
	Scale             float64
	// Cutoff is 2.5σ, widened for a long table so that clean data flags few rows.
	Cutoff float64
	// ExactShare, if not 0, is the share of the rows that lie exactly on the
	// plane. Scale is then 0, and every other row is an outlier.
	ExactShare float64
	// RSquared is a regression's robust R²: the share of the variance, in the rows
	// that have a weight, that the fit explains.
	RSquared float64

	// Covariance is that of [Predictor.Estimates], and gives intervals, p-values and
	// tests. It is nil with a penalty, and for a fit that is exact or separated.
	// StandardErrors are the same as a plane, and nil with three classes or more.
	Covariance     *inference.Covariance
	StandardErrors *StandardErrors

	// Ridge and Lasso are the penalties that were in force.
	Ridge, Lasso float64
	// Separated says that a plane parts the classes of the rows that have a weight, or
	// that some counts can be fitted by a mean of exactly 0. Only a ridge then keeps
	// the coefficients finite; without one, the status is [Diverged].
	Separated bool

	Status mm.Status
	// Path holds every pace, with parameters as [Model.Parameters] has them. In a
	// table of over 2,000 rows, the default search's paces are those of a sample.
	Path []mm.Point
}

// Diverged is the status of a fit whose likelihood has no maximum. Some of its
// coefficients are on their way to infinity.
const Diverged mm.Status = "diverged"

// StandardErrors are the sandwich standard errors of an M-estimator. They assume
// that the fit found the right plane and that the rows are independent, but not
// that the noise is even. One is 0 where nothing was estimated, as for an aliased column.
type StandardErrors struct {
	Intercept    float64
	Coefficients []float64
}

// Fit fits y on the columns of x by self-paced learning. A nil x means an
// intercept alone. It does not change x or y, and least squares copies neither.
func Fit(ctx context.Context, x *mat.Dense, y []float64, settings Settings) (*Result, error) {
	p, err := newProblem(x, y, settings)
	if err != nil {
		return nil, err
	}
	result, err := p.Loss.family().fit(ctx, p)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(result.planes(), func(p Plane) bool { return !p.finite() }) {
		return nil, errors.New("a coefficient is too large for a float64; rescale the columns")
	}
	if p.Offsets != nil && !p.Loss.Counts() {
		floats.Add(result.Fitted, p.Offsets)
	}
	result.Ridge, result.Lasso = p.Ridge, p.Lasso
	return result, nil
}

// newProblem checks the input. An amount's offsets are taken from y.
func newProblem(x *mat.Dense, y []float64, settings Settings) (p problem, err error) {
	p = problem{x, y, settings}
	if p.Spec, err = p.filled(); err != nil {
		return p, err
	}
	if err := cmp.Or(checkData(x, y, p.Spec), p.checkPrior(), p.checkCounts()); err != nil {
		return p, err
	}
	if p.SampleWeights != nil {
		if err := checkWeights(p.SampleWeights, len(y)); err != nil {
			return p, fmt.Errorf("sample weights: %w", err)
		}
	}
	if p.MinShare != 0 && (p.Loss.Classifies() || p.Loss.Counts()) {
		return p, fmt.Errorf("the least share kept is a regression's setting; give the %s loss a share pace", p.Loss)
	}
	if p.Offsets != nil && !p.Loss.Counts() {
		p.y = mapped(floats.SubTo(make([]float64, len(y)), y, p.Offsets), clamped)
	}
	if p.Progress == nil {
		p.Progress = func(int, int) {}
	}
	return p, nil
}

// FitTable is [Fit] on a table's design, with its sample weights. The result
// remembers the columns, so that it can predict for another table.
func FitTable(ctx context.Context, design *dataset.Design, settings Settings) (*Result, error) {
	if classes := len(design.Classes); settings.Loss.Classifies() != (classes > 0) && (settings.Loss != Binomial || classes != 2) {
		return nil, errors.New("a design has classes if, and only if, the loss is logistic or hinge, or binomial with two; see dataset.Selection.Classes")
	}
	if design.Weights != nil {
		if settings.SampleWeights != nil {
			return nil, errors.New("both the design and the settings have sample weights")
		}
		settings.SampleWeights = design.Weights
	}
	result, err := Fit(ctx, design.X, design.Y, settings)
	if count, ok := errors.AsType[*countError](err); ok && len(design.Rows) == len(design.Y) {
		return nil, fmt.Errorf("row %d of %s: %s", design.Rows[count.index], design.Target, count.reason())
	}
	if err != nil {
		return nil, err
	}
	result.Features, result.Target, result.Classes = design.Features, design.Target, design.Classes
	return result, nil
}

// FitFormula is [FitTable] on a formula's design, with its offsets and trials. The
// result remembers the formula, so that it can predict for a raw table.
func FitFormula(ctx context.Context, design *formula.Design, settings Settings) (*Result, error) {
	if settings.Offsets != nil || settings.Trials != nil {
		return nil, errors.New("give a formula's offsets and trials to its design, not to the settings")
	}
	settings.Offsets, settings.Trials, settings.NoIntercept = design.Offsets, design.Trials, settings.NoIntercept || design.NoIntercept
	result, err := FitTable(ctx, &design.Design, settings)
	if err != nil {
		return nil, err
	}
	result.Formula = design.Formula
	return result, nil
}
