package linear

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/models/linear/internal/gram"
	"github.com/go-spl/spl/regularizer"
)

const (
	// The finish has converged when no weight moves by more than fineTolerance,
	// or coarseTolerance on a long table. That is far inside a standard error.
	fineTolerance, coarseTolerance = 1e-7, 1e-4
	maxFinishSteps                 = 1000
	// exactWithin is how many times the rounding error a row of an exact fit may
	// be off.
	exactWithin = 100
)

// A regression is a fit of a numeric y on its way.
type regression struct {
	Settings
	all     *squares  // every row, in scaled units
	weights []float64 // the sample weights; nil if all alike
	counts  []float64 // the same, tempered
	rows    int       // with a positive weight
	sample  *squares
	search  *search
	aliased []int
}

func regress(ctx context.Context, x *mat.Dense, y []float64, settings Settings) (*Result, error) {
	r, err := newRegression(x, y, settings)
	if err != nil {
		return nil, err
	}
	result, err := r.run(ctx)
	if lostToRounding(err) && r.Pace == nil {
		return nil, errRange
	}
	return result, err
}

func (r *regression) run(ctx context.Context) (*Result, error) {
	best, err := r.start(ctx)
	if err != nil {
		return nil, err
	}
	if r.Loss == Squared && r.Ridge+r.Lasso == 0 && r.Regularizer == nil && r.Pace == nil && r.Prior == nil {
		return r.finish(ctx, best)
	}
	return r.customFinish(ctx, best)
}

func newRegression(x *mat.Dense, y []float64, settings Settings) (*regression, error) {
	r := &regression{Settings: settings, weights: relative(settings.SampleWeights)}
	r.rows = countPositive(len(y), r.weights)
	q := columns(x) + int(indicator(!r.NoIntercept))
	if r.rows < q { // even with a penalty: a fit that passes through its rows cannot tell which are hard
		return nil, fmt.Errorf("there are more columns than rows: %d columns make %d parameters, but there are only %d rows", columns(x), q, r.rows)
	}
	r.counts = tempered(r.weights, q)
	rows, counts := drawRows(len(y), r.counts, max(searchRows, searchRowsPerColumn*q), r.Seed)
	s := newScaling(x, y, r.weights, rows, !r.NoIntercept)
	r.all = newSquares(x, y, &s)
	r.sample = r.all.subset(rows)
	// Columns that are independent on the sample are so on all rows.
	if len(r.sample.spannedColumns(nil)) > 0 {
		r.aliased = r.all.spannedColumns(r.weights)
	}
	for _, j := range r.aliased {
		s.inverse[j] = 0
	}
	if s.rank() == 0 {
		return nil, fmt.Errorf("there is nothing to fit: no intercept, and all %d columns are 0", columns(x))
	}
	r.search = newSearch(r.sample, counts, r.MinShare)
	return r, nil
}

// spannedColumns lists the columns of x that those before them determine. Each
// row is shrunk to about unit length, or one wild row would make all look alike.
func (m *squares) spannedColumns(weights []float64) (spanned []int) {
	z := make([]float64, m.size())
	g := m.gram(func(i int) float64 { return indicator(weightOf(weights, i) > 0) * m.shrinkage(i, z) })
	for _, j := range gram.Factor(g, m.size()).Skipped {
		if j > 0 {
			spanned = append(spanned, j-1)
		}
	}
	return spanned
}

// start searches the sample, and leaves the model of all rows at the best plane.
func (r *regression) start(ctx context.Context) (*candidate, error) {
	best, err := r.search.run(ctx, r.Progress)
	if err != nil {
		return nil, err
	}
	r.sample.SetParameters(best.beta)
	r.all.SetParameters(best.beta)
	return best, r.all.fitRareLevels(ctx, r.sample, r.weights, best.cutoff)
}

// finish is the default ending: bisquare weights on all rows.
func (r *regression) finish(ctx context.Context, best *candidate) (*Result, error) {
	if best.exact {
		return r.finishExact(ctx, best)
	}
	if r.MinShare == 0 {
		r.all.barred = r.search.barBadLeverage(r.all, best.sigma)
	}
	tolerance, path := fineTolerance, best.path
	losses := make([]float64, r.all.Len())
	if r.sample.Len() < r.rows {
		// One fit to all rows, which then tell σ and the cutoff better than the sample did.
		first, err := smooth(ctx, r.all, r.weights, best.cutoff, 1, coarseTolerance)
		if err != nil {
			return nil, err
		}
		tolerance, path, losses = coarseTolerance, append(path, first.Path...), first.Losses
		best.sigma = r.settleSigma(losses, best.sigma)
		best.cutoff = chooseCutoff(losses, r.counts, best.sigma, 1, float64(r.rows))
	} else {
		r.all.Losses(losses)
	}
	weigher := mm.Plain(regularizer.Polynomial{})
	if r.MinShare > 0 {
		lambda, err := mm.Progress{Losses: losses, SampleWeights: r.weights, Weigher: weigher}.Admit(r.MinShare)
		if err != nil {
			return nil, err
		}
		best.cutoff = max(best.cutoff, math.Sqrt(lambda))
	}
	solved, err := smooth(ctx, r.all, r.weights, best.cutoff, maxFinishSteps, tolerance)
	if err != nil {
		return nil, err
	}
	solved.Path = append(path, solved.Path...)
	result := r.scaledResult(solved, best.sigma)
	result.StandardErrors = r.standardErrors(solved, regularizer.Polynomial{}, best.sigma)
	return result, nil
}

// smooth goes on from the model's parameters with Tukey's bisquare weights.
func smooth(ctx context.Context, m *squares, weights []float64, cutoff float64, steps int, tolerance float64) (*mm.Result, error) {
	return mm.Solve(ctx,
		mm.Problem{Model: m, Weigher: mm.Plain(regularizer.Polynomial{}), Pace: mm.Fixed{Lambda: cutoff * cutoff}, SampleWeights: weights},
		mm.Settings{Starts: []mm.Start{{Parameters: m.Parameters()}}, MaxIterations: steps, Tolerance: tolerance})
}

// finishExact keeps just the rows that lie on the plane.
func (r *regression) finishExact(ctx context.Context, best *candidate) (*Result, error) {
	solved, err := mm.Solve(ctx,
		mm.Problem{Model: proportional{r.all}, Pace: mm.Fixed{Lambda: best.cutoff * best.cutoff}, SampleWeights: r.counts},
		mm.Settings{Starts: []mm.Start{{Parameters: r.all.Parameters()}}})
	if err != nil {
		return nil, err
	}
	solved.Path = append(best.path, solved.Path...)
	result := r.scaledResult(solved, 0)
	result.ExactShare = mm.Progress{Weights: solved.Weights, SampleWeights: r.weights}.Admitted()
	return result, nil
}

// proportional measures the residual of a large y against its size, as its
// rounding error grows with it.
type proportional struct{ *squares }

func (m proportional) Losses(dst []float64) {
	m.squares.Losses(dst)
	for i, y := range m.y {
		size := 1 + math.Abs(m.scaleY(y))/exactWithin
		dst[i] /= size * size
	}
}

// scaledResult reports a solution of r.all in the data's units.
func (r *regression) scaledResult(solved *mm.Result, sigma float64) *Result {
	unit := r.all.yUnit
	inData := func(loss float64) float64 { return min(loss*unit*unit, math.MaxFloat64) }
	for i, point := range solved.Path {
		solved.Path[i].Lambda, solved.Path[i].Objective = inData(point.Lambda), inData(point.Objective)
		solved.Path[i].Parameters = r.all.unscale(point.Parameters)
	}
	return r.result(solved, sigma)
}

// result reports the plane of r.all, with the weights and path that led there.
// A sigma of 0 means an exact fit, whose outliers are the rows left out.
func (r *regression) result(solved *mm.Result, sigma float64) *Result {
	result := &Result{
		Predictor: newPredictor(r.Loss, columns(r.all.x), r.all.unscale(r.all.beta)),
		Weights:   solved.Weights, Fitted: make([]float64, r.all.Len()), Residuals: make([]float64, r.all.Len()),
		Scale: clamped(sigma * r.all.yUnit), Aliased: r.aliased, Status: solved.Status, Path: solved.Path,
	}
	r.all.residuals(result.Residuals)
	cutoff := sigma * r.outlierCutoff(result.Residuals, sigma)
	result.Cutoff = clamped(cutoff * r.all.yUnit)
	for i, residual := range result.Residuals {
		switch {
		case weightOf(r.weights, i) == 0:
			result.Weights[i] = 0
		case sigma == 0 && result.Weights[i] == 0, sigma > 0 && math.Abs(residual) > cutoff:
			result.Outliers = append(result.Outliers, i)
		}
		result.Residuals[i] = clamped(residual * r.all.yUnit)
		result.Fitted[i] = clamped(r.all.y[i] - result.Residuals[i])
		if math.Abs(residual) > 1e3 { // so far out that the subtraction loses the fit's digits
			result.Fitted[i] = clamped(result.value(row(r.all.x, i)))
			result.Residuals[i] = clamped(r.all.y[i] - result.Fitted[i])
		}
	}
	return result
}

// clamped turns an overflow into the largest finite number.
func clamped(x float64) float64 {
	if finite(x) {
		return x
	}
	return math.Copysign(math.MaxFloat64, x)
}
