// Package glm is Poisson and binomial regression as a model for package mm. A
// row's loss is its deviance.
package glm

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/internal/order"
	"github.com/go-spl/spl/models/inference"
	"github.com/go-spl/spl/models/internal/influence"
	"github.com/go-spl/spl/models/linear/internal/leastsq"
	"github.com/go-spl/spl/regularizer"
)

const (
	maxNewtonSteps, maxHalvings = 100, 60
	// converged is the fall in deviance still expected when a fit ends. The
	// estimates are then within its root of the optimum, in standard errors.
	converged = 1e-10
	// saturated is a variance so small that the row's mean is 0, or all its trials. A
	// fit that runs off to infinity passes it before it has converged.
	saturated = 1e-7
)

// Data are counts, which the caller has checked.
type Data struct {
	X *mat.Dense
	Y []float64
	// Trials is nil for Poisson counts. Offsets may be nil too.
	Trials, Offsets []float64
	// Options' Weights are the sample weights.
	leastsq.Options
}

// A Model has as its parameters the intercept and the coefficients of the log rate
// or the log odds.
type Model struct {
	Data
	// Design is the columns, with the counts on the scale of the linear predictor.
	Design     *leastsq.Model
	beta, eta  []float64
	correction *correction
}

// New returns the model, with every parameter 0.
func New(data Data) *Model {
	m := &Model{Data: data, eta: make([]float64, len(data.Y))}
	m.Design = leastsq.New(data.X, m.Transformed(), data.Options)
	m.Design.Unscaled()
	m.moveTo(m.Design.Parameters())
	return m
}

// Transformed returns the empirical log rates or log odds, less the offsets.
func (m *Model) Transformed() []float64 {
	values := make([]float64, m.Len())
	for i, y := range m.Y {
		if values[i] = math.Log(y + 0.5); m.Trials != nil {
			values[i] -= math.Log(m.Trials[i] - y + 0.5)
		}
		if m.Offsets != nil {
			values[i] -= m.Offsets[i]
		}
	}
	return values
}

func (m *Model) moveTo(beta []float64) {
	m.beta = beta
	m.Design.Apply(m.eta, beta)
	if m.Offsets != nil {
		floats.Add(m.eta, m.Offsets)
	}
}

// law returns row i's, with its linear predictor shifted.
func (m *Model) law(i int, shift float64) law {
	if m.Trials == nil {
		return newLaw(m.eta[i]+shift, math.Inf(1))
	}
	return newLaw(m.eta[i]+shift, max(m.Trials[i], 1))
}

func (m *Model) sampleWeight(i int) float64 {
	if m.Weights == nil {
		return 1
	}
	return m.Weights[i]
}

// Len returns the number of rows.
func (m *Model) Len() int { return len(m.Y) }

// Parameters returns the intercept and the coefficients.
func (m *Model) Parameters() []float64 { return m.Design.Unscale(m.beta) }

// SetParameters restores what Parameters returned.
func (m *Model) SetParameters(b []float64) { m.moveTo(m.Design.Rescale(b)) }

// Losses writes the deviances into dst.
func (m *Model) Losses(dst []float64) {
	for i, y := range m.Y {
		dst[i] = m.law(i, 0).deviance(y)
	}
}

// Fitted returns the rows' means, and their deviance residuals.
func (m *Model) Fitted() (means, residuals []float64) {
	for i, y := range m.Y {
		l := m.law(i, 0)
		means, residuals = append(means, l.mean), append(residuals, math.Copysign(math.Sqrt(l.deviance(y)), l.excess(y)))
	}
	return means, residuals
}

// Dispersion returns how many times as much the counts vary as the model says, and
// at least 1. It is the mean squared Pearson residual, which suits counts of any size,
// of the rows whose deviance residual is within 3σ. The median deviance gives the first σ.
func (m *Model) Dispersion() float64 {
	const within, truncated = 9, 0.973 // a normal's variance when cut at 3σ
	deviances := make([]float64, m.Len())
	m.Losses(deviances)
	least := order.Median(deviances, m.Weights)
	dispersion := max(1, least/(order.NormalQuartile*order.NormalQuartile))
	for range 10 {
		var sum, total, rows float64
		for i, d := range deviances {
			if l, s := m.law(i, 0), m.sampleWeight(i); s > 0 && d <= max(least, within*dispersion) {
				// A count of 1 at a tiny mean has a Pearson residual beyond all proportion.
				sum, total, rows = sum+s*min(l.excess(m.Y[i])*(l.excess(m.Y[i])/max(l.variance, 1e-300)), 2*d), total+s, rows+1
			}
		}
		if freedom := rows - float64(m.Design.Rank()); freedom > 0 {
			dispersion = max(1, sum/total*rows/freedom/truncated)
		} else {
			return 1
		}
	}
	return dispersion
}

// Correct makes the fits unbiased under the weights of f at the age lambda. A nil f
// takes the correction off.
func (m *Model) Correct(f regularizer.Regularizer, lambda float64) {
	if m.correction = nil; f != nil {
		m.correction = newCorrection(f, lambda)
	}
}

// Penalty returns the ridge, and the correction if there is one.
func (m *Model) Penalty() float64 { return m.evaluate(make([]float64, m.Len()), nil, nil) }

// evaluate returns the objective. Unless they are nil, it also fills in each row's
// pull on its linear predictor, and a curvature that is no less than the true one.
func (m *Model) evaluate(weights, pulls, curvatures []float64) float64 {
	var sum float64
	if m.Ridge > 0 {
		coefficients := m.Parameters()[1:]
		sum = m.Ridge * floats.Dot(coefficients, coefficients)
	}
	for i, w := range weights {
		l, s := m.law(i, 0), m.sampleWeight(i)
		penalty, score := m.correction.at(l)
		if sum += s * penalty; w > 0 {
			sum += w * l.deviance(m.Y[i])
		}
		if pulls != nil {
			pulls[i] = w*l.excess(m.Y[i]) - s*score
			// Far on the wrong side a loss is straight, and Newton's step would be endless.
			curvatures[i] = w*l.variance + s*math.Abs(score) + 1e-6*math.Abs(pulls[i])
		}
	}
	return sum
}

// Fit minimizes the weighted deviance and the penalty by Newton's method. With a
// correction, whose cost is high and whose weights will change, it stops once most
// of the way there.
func (m *Model) Fit(ctx context.Context, weights []float64) error {
	pulls, curvatures := make([]float64, m.Len()), make([]float64, m.Len())
	value, enough := m.evaluate(weights, pulls, curvatures), converged
	for range maxNewtonSteps {
		pull := m.Design.Pull(pulls, m.beta)
		step := slices.Clone(pull)
		m.Design.Normal(ctx, curvatures).Solve(step)
		gain, from := floats.Dot(pull, step), m.beta
		if ctx.Err() != nil || !(gain > enough) {
			break
		}
		if m.correction != nil && !m.allWhole(weights) {
			enough = max(enough, 0.05*gain)
		}
		before := value
		for halvings := 0; ; halvings++ {
			if halvings == maxHalvings || ctx.Err() != nil {
				m.moveTo(from)
				return ctx.Err()
			}
			m.moveTo(floats.AddScaledTo(make([]float64, len(from)), from, math.Ldexp(1, -halvings), step))
			// Near the optimum, the fall is lost in the objective's own error.
			if value = m.evaluate(weights, pulls, curvatures); value < before || gain < 1e-4 && value < before+1e-3 {
				break
			}
		}
	}
	return ctx.Err()
}

// allWhole reports whether every row has its whole sample weight, in which case
// the weights may never change again.
func (m *Model) allWhole(weights []float64) bool {
	for i, w := range weights {
		if w != m.sampleWeight(i) {
			return false
		}
	}
	return true
}

// Restart moves to the weighted least-squares fit of the transformed counts, or to
// 0 if that is better: a place from which Newton's method is quick.
func (m *Model) Restart(ctx context.Context, weights []float64) error {
	zero := make([]float64, len(m.beta))
	m.moveTo(zero)
	atZero := m.evaluate(weights, nil, nil)
	m.Design.SetParameters(zero)
	if m.Design.Fit(ctx, weights) == nil {
		if m.moveTo(m.Design.Parameters()); !(m.evaluate(weights, nil, nil) < atZero) {
			m.moveTo(zero)
		}
	}
	return m.Fit(ctx, weights)
}

// Separated reports whether the weighted rows whose means are not saturated leave
// a parameter open. The likelihood then has no maximum.
func (m *Model) Separated(ctx context.Context, weights []float64) bool {
	informative := make([]float64, m.Len())
	for i, v := range weights {
		if m.sampleWeight(i) > 0 && v*m.law(i, 0).variance > saturated {
			informative[i] = 1
		}
	}
	return m.Design.Normal(ctx, m.Design.Shrunk(informative)).Open() > 0
}

// Covariance returns the sandwich covariance of a fit under a weigher, as
// [leastsq.Model.Covariance] does. It holds under overdispersion, whose root is sigma.
func (m *Model) Covariance(ctx context.Context, weigh func(dst, losses []float64) error, sigma float64) (atZero, central *inference.Covariance, err error) {
	n := m.Len()
	rows := influence.Rows{Weights: make([]float64, n), Slopes: make([]float64, n), Variances: make([]float64, n), SampleWeights: m.Weights, LeastNoise: 1}
	laws, widths, losses, v := make([]law, n), make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range widths { // which narrow as influence.Of's do
		widths[i] = math.Pow(float64(n), -0.2) * min(0.5, sigma/math.Sqrt(m.law(i, 0).variance))
	}
	for _, side := range []float64{-1, 1, 0} {
		for i, y := range m.Y {
			laws[i] = m.law(i, side*widths[i])
			losses[i] = laws[i].deviance(y)
		}
		if err := weigh(v, losses); err != nil {
			return nil, nil, err
		}
		for i, l := range laws {
			_, mean := m.correction.at(l)
			score := m.sampleWeight(i) * (v[i]*l.excess(m.Y[i]) - mean)
			rows.Slopes[i] -= side * score / (2 * widths[i])
			rows.Weights[i], rows.Variances[i] = m.sampleWeight(i)*v[i]*l.variance, score*score
		}
	}
	freedom := rows.Freedom(m.Design.Rank())
	if freedom < float64(m.Design.Rank()) { // the variance is then mostly the model's own
		freedom = math.Inf(1)
	}
	atZero, central = m.Design.Covariance(ctx, m.Design.Normal(ctx, rows.Weights), rows, freedom)
	return atZero, central, ctx.Err()
}
