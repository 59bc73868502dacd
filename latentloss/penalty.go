package latentloss

import "math"

// A Penalty is a function of the size of t that rises and is concave.
type Penalty interface {
	// Value returns p(|t|).
	Value(t float64) float64
	// Slope returns p′(|t|): from the left at a kink, and from the right at 0.
	Slope(t float64) float64
}

// CappedNorm is γ·min(|t|, λ).
type CappedNorm struct{ Gamma, Lambda float64 }

// Value returns p(|t|).
func (p CappedNorm) Value(t float64) float64 { return p.Gamma * min(math.Abs(t), p.Lambda) }

// Slope returns p′(|t|).
func (p CappedNorm) Slope(t float64) float64 {
	if math.Abs(t) <= p.Lambda {
		return p.Gamma
	}
	return 0
}

// MCP is the minimax concave penalty γ(|t| − t²/2γλ), level from γλ on. This is
// the self-paced literature's notation; statistics texts swap γ and λ.
type MCP struct{ Gamma, Lambda float64 }

// Value returns p(|t|).
func (p MCP) Value(t float64) float64 {
	t = min(math.Abs(t), p.Gamma*p.Lambda)
	return t * (p.Gamma - t/p.Lambda/2)
}

// Slope returns p′(|t|).
func (p MCP) Slope(t float64) float64 { return max(0, p.Gamma-math.Abs(t)/p.Lambda) }

// SCAD is the smoothly clipped absolute deviation: λ|t| up to λ, a parabola up
// to γλ, and (γ+1)λ²/2 from there. It needs γ > 1.
type SCAD struct{ Gamma, Lambda float64 }

// Value returns p(|t|).
func (p SCAD) Value(t float64) float64 {
	t = min(math.Abs(t), p.Gamma*p.Lambda)
	past := max(0, t-p.Lambda)
	return p.Lambda*t - past*past/(2*(p.Gamma-1))
}

// Slope returns p′(|t|).
func (p SCAD) Slope(t float64) float64 {
	return max(0, min(p.Lambda, (p.Gamma*p.Lambda-math.Abs(t))/(p.Gamma-1)))
}

// Log is the LOG penalty λ ln(1 + |t|/λ).
type Log struct{ Lambda float64 }

// Value returns p(|t|).
func (p Log) Value(t float64) float64 { return p.Lambda * math.Log1p(math.Abs(t)/p.Lambda) }

// Slope returns p′(|t|).
func (p Log) Slope(t float64) float64 { return p.Lambda / (p.Lambda + math.Abs(t)) }

// Exp is the EXP penalty λ(1 − exp(−|t|/λ)).
type Exp struct{ Lambda float64 }

// Value returns p(|t|).
func (p Exp) Value(t float64) float64 { return -p.Lambda * math.Expm1(-math.Abs(t)/p.Lambda) }

// Slope returns p′(|t|).
func (p Exp) Slope(t float64) float64 { return math.Exp(-math.Abs(t) / p.Lambda) }

// Func is a penalty given by its value alone, for t ≥ 0. Its slope is found
// numerically, to about 1e-9 if it bends on a scale of 0.01 or more.
type Func func(t float64) float64

// Value returns p(|t|).
func (p Func) Value(t float64) float64 { return p(math.Abs(t)) }

// Slope returns p′(|t|), by a one-sided difference that narrows while it spans a bend.
func (p Func) Slope(t float64) (slope float64) {
	t = math.Abs(t)
	h := 1e-5 * max(t, 1)
	for range 6 {
		step := -h
		if t < 2*h {
			step = h
		}
		here, next := p(t), p(t+step)
		near, beyond, rounding := (next-here)/step, (p(t+2*step)-next)/step, 1e-15*math.Abs(here)/h
		if slope = (3*near - beyond) / 2; math.Abs(slope) <= 4*rounding {
			return 0
		}
		if math.Abs(near-beyond) <= 2e-5*math.Abs(near)+4*rounding {
			break
		}
		h /= 10
	}
	return slope
}
