// Package spmf factorizes a matrix that has missing entries and outliers:
// self-paced matrix factorization (Zhao et al., 2015).
//
// Each observed entry xᵢⱼ is a sample with a weight of its own, and [Fit] minimizes
//
//	Σ vᵢⱼ·loss(xᵢⱼ − uᵢ·wⱼ) + Σ f(vᵢⱼ, λ) + ridge·(‖U‖² + ‖W‖²)
//
// over the factors U and W and the weights v. The w-step is weighted alternating
// least squares, whose time and memory are linear in the observed entries.
//
// The problem is not convex, and self-paced weights cannot mend a least-squares
// start that the outliers have already bent. So Fit starts under Huber's weights
// with a shrinking threshold, which ends near the fit of least absolute errors,
// and searches afresh for any row or column that this leaves mostly unexplained.
// The pace then follows the noise, and needs no guess at the share of outliers.
// The start, that pace and the choice of ridge are our formulation, not the paper's.
package spmf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/mm"
)

// A Loss says how an entry's residual is counted.
type Loss string

// The losses.
const (
	// Squared is the squared residual.
	Squared Loss = "squared"
	// Absolute is the residual's size, with the corner at 0 rounded over a tenth
	// of the noise.
	Absolute Loss = "absolute"
)

// Settings tune [Fit]. Only Rank is needed.
type Settings struct {
	// Rank is the number of factors.
	Rank int
	// Loss is the loss. Empty means Squared.
	Loss Loss
	// Ridge is the penalty on the factors. Zero means one that follows the noise,
	// and so vanishes on exact data.
	Ridge float64
	// Weigher is the v-step, over the entries in their given order: mm.Plain of any
	// regularizer, or a prior from package spcl or spld. Nil means hard weights.
	Weigher mm.Weigher
	// Pace moves λ. Nil means admitting the entries within the cutoff, and
	// estimating the noise from them anew, until that settles.
	Pace mm.Pace
	// Cutoff is the residual beyond which an entry is an outlier, in deviations of
	// the noise. Zero means 3.5.
	Cutoff float64
	// Plain gives every entry the weight 1: the ordinary factorization under Loss.
	// It takes no Weigher and no Pace.
	Plain bool
	// Seed picks the first factors.
	Seed uint64
	// Recorder, if not nil, sees every v-step after the start. An error from it
	// ends the fit.
	Recorder func(mm.Iteration) error
}

// A Result is a factorization. It is also a [mat.Matrix], the completed matrix
// U·Wᵀ, whose entries are computed when asked for.
type Result struct {
	// U has a row for each row of the matrix, and W one for each column. The
	// factors are orthogonal, the strongest first, and equally long in U and W.
	U, W *mat.Dense
	// Weights and Residuals have a value for each entry, in the order given.
	Weights, Residuals []float64
	// Scale is the estimated deviation of the noise, and Outliers are the indices
	// of the entries whose residual is beyond the cutoff. A Scale of 0 says that the
	// fit is exact on all the other entries.
	Scale    float64
	Outliers []int
	// EmptyRows and EmptyColumns have no observed entry. Their factors are 0, which
	// is no estimate of anything.
	EmptyRows, EmptyColumns []int
	// Status says how the search ended, and Path lists its paces.
	Status mm.Status
	Path   []mm.Point
}

// Dims returns the size of the completed matrix.
func (r *Result) Dims() (rows, columns int) { return r.U.RawMatrix().Rows, r.W.RawMatrix().Rows }

// At returns an entry of the completed matrix.
func (r *Result) At(row, column int) float64 { return dot(r.U.RawRowView(row), r.W.RawRowView(column)) }

// T returns the transpose of the completed matrix.
func (r *Result) T() mat.Matrix { return mat.Transpose{Matrix: r} }

// Fit factorizes the matrix. It needs more entries than the factors have free
// parameters, about Rank·(Rows + Columns), and in practice three times as many.
// The same matrix and settings give the same result on any number of cores.
func Fit(ctx context.Context, matrix Matrix, settings Settings) (*Result, error) {
	settings.Loss, settings.Cutoff = cmp.Or(settings.Loss, Squared), cmp.Or(settings.Cutoff, 3.5)
	if err := settings.check(); err != nil {
		return nil, err
	}
	m, err := newModel(matrix, settings.Rank, settings.Seed)
	if err != nil {
		return nil, err
	}
	if err := m.start(ctx); err != nil {
		return nil, err
	}
	if err := m.rescue(ctx, settings.Cutoff, settings.Seed); err != nil {
		return nil, err
	}
	m.loss, m.givenRidge, m.sweeps = settings.Loss, settings.Ridge, maxSweeps
	m.setNoise(m.noise)

	problem := mm.Problem{Model: m, Weigher: settings.Weigher, Pace: settings.Pace}
	if problem.Pace == nil {
		fit := settling{m, settings.Cutoff, settings.Plain}
		problem.Model, problem.Pace = fit, fit
	}
	var first mm.Start
	if !settings.Plain {
		first.Weights = m.within(settings.Cutoff)
	}
	solved, err := mm.Solve(ctx, problem, mm.Settings{Starts: []mm.Start{first}, Tolerance: 0.01, Recorder: settings.Recorder})
	if err != nil {
		return nil, err
	}
	return m.result(solved, settings.Cutoff)
}

func (s Settings) check() error {
	switch {
	case s.Loss != Squared && s.Loss != Absolute:
		return fmt.Errorf("unknown loss %q; choose from %s, %s", s.Loss, Squared, Absolute)
	case !(s.Ridge >= 0 && s.Ridge <= largestValue):
		return fmt.Errorf("the ridge is %v; it must lie between 0 and %v", s.Ridge, largestValue)
	case !(s.Cutoff >= 2 && s.Cutoff <= 1e6):
		return fmt.Errorf("the cutoff is %v; it must lie between 2 and 1e6 deviations", s.Cutoff)
	case s.Plain && (s.Weigher != nil || s.Pace != nil):
		return errors.New("a plain fit takes no weigher and no pace")
	}
	return nil
}

func (m *model) result(solved *mm.Result, cutoff float64) (*Result, error) {
	r := &Result{
		Weights: solved.Weights, Residuals: m.residuals, Status: solved.Status, Path: solved.Path,
		Scale: m.estimateNoise(solved.Weights), EmptyRows: m.rows.empty(), EmptyColumns: m.columns.empty(),
	}
	for i, residual := range m.residuals {
		if math.Abs(residual) > cutoff*r.Scale {
			r.Outliers = append(r.Outliers, i)
		}
	}
	if r.Scale <= m.floor {
		r.Scale = 0
	}
	var err error
	r.U, r.W, err = canonical(m.rows, m.columns, m.rank)
	return r, err
}
