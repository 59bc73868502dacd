package glm

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/go-spl/spl/regularizer"
)

// A law is a count's distribution: Poisson if trials is +Inf, and else binomial.
type law struct {
	trials                float64
	mean, logMean         float64
	failures, logFailures float64 // their mean
	variance              float64
}

// newLaw returns the law at the linear predictor η: a log rate, or log odds.
func newLaw(eta, trials float64) law {
	if !(eta < 1e100) {
		eta = 1e100
	}
	eta = max(eta, -1e100)
	if math.IsInf(trials, 1) {
		mean := math.Exp(min(eta, 600))
		return law{trials: trials, mean: mean, logMean: min(eta, 600), variance: mean}
	}
	odds := math.Exp(-math.Abs(eta))
	likelier, logLikelier := trials/(1+odds), math.Log(trials)-math.Log1p(odds)
	l := law{trials, likelier, logLikelier, likelier * odds, logLikelier - math.Abs(eta), likelier * odds / (1 + odds)}
	if eta < 0 {
		l.mean, l.logMean, l.failures, l.logFailures = l.failures, l.logFailures, l.mean, l.logMean
	}
	return l
}

func (l law) binomial() bool { return !math.IsInf(l.trials, 1) }

// excess returns y less its mean, from whichever side keeps its digits.
func (l law) excess(y float64) float64 {
	if l.binomial() && l.failures < l.mean {
		return l.failures - (l.trials - y)
	}
	return y - l.mean
}

// deviance returns twice the log likelihood that y loses against the mean y.
func (l law) deviance(y float64) float64 {
	d := divergence(y, l.mean, l.logMean)
	if l.binomial() {
		d += divergence(l.trials-y, l.failures, l.logFailures)
	}
	return max(2*d, 0)
}

// divergence returns y·ln(y/μ) − y + μ.
func divergence(y, mean, logMean float64) float64 {
	switch {
	case y == 0:
		return mean
	case y < tabulated:
		return y*(logs[int(y)]-logMean) - y + mean
	case math.Abs(y-mean) < mean/2:
		return y*math.Log1p((y-mean)/mean) - (y - mean)
	}
	return y*(math.Log(y)-logMean) - y + mean
}

// Small counts, which are most, have their logarithms and peaks in tables.
const tabulated = 256

var logs, peaks = func() (logs, peaks [tabulated]float64) {
	for k := range tabulated {
		y := float64(k)
		logFactorial, _ := math.Lgamma(y + 1)
		logs[k] = math.Log(max(y, 1))
		peaks[k] = math.Exp(y*logs[k] - y - logFactorial)
	}
	return logs, peaks
}()

// peak returns the Poisson probability of y at the mean y, by Stirling's series if y is large.
func peak(y float64) float64 {
	if y < tabulated {
		return peaks[int(y)]
	}
	return (1 - 1/(12*y)) / math.Sqrt(2*math.Pi*y)
}

// A correction makes a fit with weights v(deviance) Fisher consistent. Counts are
// skewed, so the weighted score v·(y − μ) has a mean e that is not 0, and the fit
// takes e from it. That is the gradient of a penalty on each row,
//
//	C = E u(deviance)    u(d) = ∫ exp(−t/2)·(v(d + t) − 1) dt over t > 0,
//
// which is Bianco and Yohai's for one trial. C is bounded, so no row gains influence by it.
type correction struct{ v, u []float64 } // against the root of the deviance

const (
	// widest is the deviance residual beyond which a count is too unlikely to matter: e⁻²⁴.
	widest = 7.0
	knots  = 4096
)

func newCorrection(f regularizer.Regularizer, lambda float64) *correction {
	roots := floats.Span(make([]float64, knots+2), 0, widest*(knots+1)/knots)
	c := &correction{v: make([]float64, len(roots)), u: make([]float64, len(roots))}
	for k, root := range roots {
		c.v[k] = f.Weight(root*root, lambda)
	}
	c.u[knots+1] = 2 * (c.v[knots+1] - 1)
	for k := knots; k >= 0; k-- {
		decay := math.Exp((roots[k]*roots[k] - roots[k+1]*roots[k+1]) / 2)
		c.u[k] = decay*c.u[k+1] + (1-decay)*(c.v[k]+c.v[k+1]-2)
	}
	return c
}

// at returns the penalty C and the mean score e under a law. Over a wide law it sums
// every few counts, which loses little as the terms are smooth.
func (c *correction) at(l law) (penalty, score float64) {
	if c == nil {
		return 0, 0
	}
	if l.variance > 1e9 { // as good as normal, for which C is constant and e is 0
		penalty, _ = c.at(newLaw(20, math.Inf(1)))
		return penalty, 0
	}
	stride := math.Exp2(max(0, math.Floor(math.Log2(l.variance)/2-1.5)))
	middle, total := stride*math.Floor(l.mean/stride), 0.0
	for _, step := range []float64{-stride, stride} {
		for y := middle + max(step, 0); y >= 0 && y <= l.trials; y += step {
			d := l.deviance(y)
			place := math.Sqrt(d) * (knots / widest)
			if !(place < knots) {
				break
			}
			p := peak(y) * math.Exp(-d/2)
			if l.binomial() {
				p *= peak(l.trials - y)
			}
			k := int(place)
			past := place - float64(k)
			total, penalty = total+p, penalty+p*(c.u[k]+past*(c.u[k+1]-c.u[k]))
			score += p * (c.v[k] + past*(c.v[k+1]-c.v[k]) - 1) * l.excess(y)
		}
	}
	return penalty / total, score / total
}

// CrouxHaesbroeck is the regularizer of their version of Bianco and Yohai's
// estimator, which it is at λ = 1. Its weights fall so slowly that the fit exists
// whenever the classes overlap. With k = 1/√2 and s = 1 − ln(v)/k:
//
//	v* = min(1, exp(−k(√(l/λ) − 1)))    f = F(λs²) − vλs²
type CrouxHaesbroeck struct{}

// Weight returns v*(loss, λ).
func (CrouxHaesbroeck) Weight(loss, lambda float64) float64 {
	if loss <= lambda {
		return 1
	}
	return math.Exp((1 - math.Sqrt(loss/lambda)) / math.Sqrt2)
}

// Latent returns F(loss) at the age λ.
func (r CrouxHaesbroeck) Latent(loss, lambda float64) float64 {
	if loss <= lambda {
		return loss
	}
	s := min(math.Sqrt(loss/lambda), 1e4)
	return lambda * (1 + 2*math.Sqrt2*(1+math.Sqrt2-r.Weight(loss, lambda)*(s+math.Sqrt2)))
}

// Value returns f(v, λ).
func (r CrouxHaesbroeck) Value(v, lambda float64) float64 {
	s := min(1-math.Sqrt2*math.Log(v), 1e4)
	return r.Latent(lambda*s*s, lambda) - v*lambda*s*s
}
