package latentloss

import (
	"cmp"
	"math"
)

// The losses ρ(r) of robust regression are penalties on the squared residual:
// ρ(r) = p(r²)/2, with the weight p′(r²) and the influence ψ(r) = r·p′(r²). Each has
// a tuning constant C, in units of the residual. Zero means the one that gives 95%
// efficiency under standard normal noise.

// Tukey is the bisquare, with the weight (1 − t/C²)² up to C². C defaults to 4.685.
type Tukey struct{ C float64 }

func (p Tukey) knee() float64 { return square(cmp.Or(p.C, 4.685)) }

// Value returns p(|t|).
func (p Tukey) Value(t float64) float64 {
	t = min(math.Abs(t), p.knee())
	u := t / p.knee()
	return t * (1 - u + u*u/3)
}

// Slope returns p′(|t|).
func (p Tukey) Slope(t float64) float64 { return square(max(0, 1-math.Abs(t)/p.knee())) }

// Huber has the weight min(1, C/√t). C defaults to 1.345.
type Huber struct{ C float64 }

func (p Huber) c() float64 { return cmp.Or(p.C, 1.345) }

// Value returns p(|t|).
func (p Huber) Value(t float64) float64 {
	if r := math.Sqrt(math.Abs(t)); r > p.c() {
		return p.c() * (2*r - p.c())
	}
	return math.Abs(t)
}

// Slope returns p′(|t|).
func (p Huber) Slope(t float64) float64 { return min(1, p.c()/math.Sqrt(math.Abs(t))) }

// Cauchy is [Log] at λ = C², with the weight 1/(1 + t/C²). C defaults to 2.385.
type Cauchy struct{ C float64 }

func (p Cauchy) log() Log { return Log{square(cmp.Or(p.C, 2.385))} }

// Value returns p(|t|).
func (p Cauchy) Value(t float64) float64 { return p.log().Value(t) }

// Slope returns p′(|t|).
func (p Cauchy) Slope(t float64) float64 { return p.log().Slope(t) }

// Welsch is [Exp] at λ = C², with the weight exp(−t/C²). C defaults to 2.985.
type Welsch struct{ C float64 }

func (p Welsch) exp() Exp { return Exp{square(cmp.Or(p.C, 2.985))} }

// Value returns p(|t|).
func (p Welsch) Value(t float64) float64 { return p.exp().Value(t) }

// Slope returns p′(|t|).
func (p Welsch) Slope(t float64) float64 { return p.exp().Slope(t) }

// GemanMcClure is t/(1 + t/C²), with the weight 1/(1 + t/C²)². C defaults to 3.787.
type GemanMcClure struct{ C float64 }

func (p GemanMcClure) root(t float64) float64 {
	return 1 / (1 + math.Abs(t)/square(cmp.Or(p.C, 3.787)))
}

// Value returns p(|t|).
func (p GemanMcClure) Value(t float64) float64 { return math.Abs(t) * p.root(t) }

// Slope returns p′(|t|).
func (p GemanMcClure) Slope(t float64) float64 { return square(p.root(t)) }

func square(x float64) float64 { return x * x }
