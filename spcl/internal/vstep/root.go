package vstep

import "math"

const epsilon = 0x1p-52

// A point is a function's argument, never negative, and its value there.
type point struct{ x, y float64 }

// A tolerance says how near 0 a value must be: absolute + relative·x.
type tolerance struct{ absolute, relative float64 }

func (t tolerance) met(p point) bool { return math.Abs(p.y) <= t.absolute+t.relative*p.x }

// fixedPoint solves g(x) = x for a g that never rises, given surplus = g(x) − x.
// The answer lies between any guess and g of it. The results are those of [narrow].
func fixedPoint(surplus func(float64) float64, guess, relative float64) (last, other point, jump bool) {
	within := tolerance{relative: relative}
	other = point{guess, surplus(guess)}
	if within.met(other) {
		return other, other, false
	}
	x := max(0, guess+other.y)
	last = point{x, surplus(x)}
	if (last.y > 0) == (other.y > 0) { // only by rounding, or at a root
		return last, last, false
	}
	return narrow(surplus, last, other, within)
}

// narrow closes in on where a monotone f changes sign, between two points of
// which last was the last evaluated. That is true of the result too. If f jumps
// over 0 there, last and other are the two sides of the jump.
//
// It is Chandrupatla's method, which interpolates where f looks smooth and
// bisects where it does not.
func narrow(f func(float64) float64, last, other point, within tolerance) (_, _ point, jump bool) {
	x := last.x + (other.x-last.x)*(last.y/(last.y-other.y))
	for tries := 1; !within.met(last); tries++ {
		lo, hi := math.Float64bits(min(last.x, other.x)), math.Float64bits(max(last.x, other.x))
		if hi-lo <= 4 {
			return last, other, true
		}
		// Bit patterns are ordered like the numbers. Halving them finds even a
		// root of a far smaller magnitude in a few dozen tries.
		bits := max(lo+2, min(hi-2, math.Float64bits(max(0, x))))
		if tries > 12 && tries%3 == 0 {
			bits = lo + (hi-lo)/2
		}
		x = math.Float64frombits(bits)
		next, dropped := point{x, f(x)}, last
		if (next.y > 0) != (last.y > 0) {
			dropped, other = other, last
		}
		last = next
		x = last.x + (other.x-last.x)*interpolate(last, other, dropped)
	}
	return last, other, false
}

// interpolate returns how far from a towards b the inverse quadratic through the
// three points has its root, or ½ if that curve is not monotone.
func interpolate(a, b, c point) float64 {
	along, up := (a.x-b.x)/(c.x-b.x), (a.y-b.y)/(c.y-b.y)
	if !(up*up < along && (1-up)*(1-up) < 1-along) {
		return 0.5
	}
	return a.y/(b.y-a.y)*(c.y/(b.y-c.y)) + (c.x-a.x)/(b.x-a.x)*(a.y/(c.y-a.y))*(b.y/(c.y-b.y))
}

// across mixes a weight's values on the two sides of a jump, in the proportion
// that makes the function 0. Both sides are optimal there, and the problem is
// convex, so the mixture is optimal too.
func across(a, b point, atA, atB float64) float64 {
	if atA == atB {
		return atA
	}
	return clip(atA*(b.y/(b.y-a.y)) + atB*(a.y/(a.y-b.y)))
}
