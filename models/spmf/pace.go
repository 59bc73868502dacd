package spmf

import (
	"context"
	"math"

	"github.com/go-spl/spl/internal/order"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/regularizer"
)

// steady is the relative change at which an estimate of the noise has settled.
const steady = 0.01

// setNoise sets the noise, and the ridge that goes with it: that of normal noise
// about the product of normal factors, which is of the values' size.
func (m *model) setNoise(noise float64) {
	m.noise = max(noise, m.floor)
	if m.ridge = m.givenRidge; m.ridge == 0 {
		m.ridge = m.lossOf(m.noise) / m.size
	}
}

// medianNoise estimates the noise from the median residual of the admitted
// entries, where nil weights admit all. A fit can all but match as many entries
// as it has parameters, so it is the median of the others.
func (m *model) medianNoise(weights []float64) float64 {
	sizes := make([]float64, 0, len(m.probes))
	for _, i := range m.probes {
		if weights == nil || weights[i] >= regularizer.Admitted {
			sizes = append(sizes, math.Abs(m.residuals[i]))
		}
	}
	if len(sizes) == 0 {
		return m.noise
	}
	admitted := float64(m.Len()) * float64(len(sizes)) / float64(len(m.probes))
	matched := min(float64(m.parameters)/admitted, 0.5)
	return max(order.Quantile(sizes, nil, (1+matched)/2)/order.NormalQuartile, m.floor)
}

// estimateNoise returns the deviation of the admitted entries' residuals, allowing
// for the fitted parameters.
func (m *model) estimateNoise(weights []float64) float64 {
	if m.loss == Absolute {
		return m.medianNoise(weights)
	}
	var sum, admitted float64
	for i, r := range m.residuals {
		if weights[i] >= regularizer.Admitted {
			sum, admitted = sum+r*r, admitted+1
		}
	}
	freedom := max(admitted-float64(m.parameters), admitted/10, 1)
	return max(math.Sqrt(sum/freedom), m.floor)
}

// within returns weights of 1 for the entries within so many deviations.
func (m *model) within(cutoff float64) []float64 {
	weights := make([]float64, m.Len())
	for i, r := range m.residuals {
		if math.Abs(r) <= cutoff*m.noise {
			weights[i] = 1
		}
	}
	return weights
}

// start brings the factors from random ones to near the fit of least absolute
// errors. Huber's weights bound each entry's pull from the very first sweep.
func (m *model) start(ctx context.Context) error {
	m.loss, m.sweeps = Squared, 1
	shrinking, weigher := &shrinking{model: m}, mm.Plain(regularizer.Huber{})
	losses, weights := make([]float64, m.Len()), make([]float64, m.Len())
	m.Losses(losses)
	shrinking.follow(m.spread)
	if err := weigher.Weigh(weights, losses, huberAge(m.spread)); err != nil {
		return err
	}
	_, err := mm.Solve(ctx, mm.Problem{Model: shrinking, Weigher: weigher, Pace: shrinking},
		mm.Settings{Starts: []mm.Start{{Weights: weights}}, MaxIterations: 2, MaxPaces: 150})
	m.noise = m.medianNoise(nil)
	return err
}

// huberAge returns the λ that puts Huber's threshold at half the noise.
func huberAge(noise float64) float64 { return noise * noise / 4 }

// shrinking is the start as an [mm.Adaptive] model, with its pace: Huber's threshold
// follows the noise, until that has not fallen for three paces.
type shrinking struct {
	*model
	calm int // the paces in a row at which it has not fallen
}

func (s *shrinking) Next(mm.Progress) (lambda float64, done bool, err error) {
	noise := s.medianNoise(nil)
	return huberAge(noise), s.calm == 2 && noise >= (1-steady)*s.noise, nil
}

func (s *shrinking) Adapt(mm.Progress) {
	noise := s.medianNoise(nil)
	if s.calm++; noise < (1-steady)*s.noise {
		s.calm = 0
	}
	s.follow(noise)
}

// follow sets the noise. A ridge in proportion to Huber's threshold makes the
// objective that of robust PCA, absolute errors plus a nuclear norm, in which no
// factor gains by fitting a few outliers. Its weight is a fifth of what a factor
// could gain from pure noise.
func (s *shrinking) follow(noise float64) {
	s.noise, s.ridge = noise, noise/2*s.startRidge()
}

// startRidge is the start's ridge, in units of Huber's threshold.
func (m *model) startRidge() float64 {
	n := float64(m.Len())
	return 0.2 * (math.Sqrt(n/float64(m.rows.lines())) + math.Sqrt(n/float64(m.columns.lines())))
}

// settling is the default fit as an [mm.Adaptive] model, with its pace: it admits the
// entries within a cutoff, or all of them, and estimates the noise from those, until
// that settles. Unlike mm.Scale it never goes down to half the entries, which would
// leave short rows too few to find their way back.
type settling struct {
	*model
	cutoff float64
	all    bool
}

func (s settling) Next(p mm.Progress) (lambda float64, done bool, err error) {
	const maxPaces = 30
	noise := s.estimateNoise(p.Weights)
	if p.Paces > 0 && (math.Abs(noise-s.noise) <= steady*noise || p.Paces == maxPaces) {
		return p.Lambda, true, nil
	}
	if s.all {
		return math.MaxFloat64, false, nil
	}
	lambda, err = p.Weigher.Age(s.lossAt(s.cutoff*noise, noise))
	return lambda, false, err
}

func (s settling) Adapt(p mm.Progress) { s.setNoise(s.estimateNoise(p.Weights)) }
