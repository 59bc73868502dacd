package latentsvm

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A sparse vector lists its terms other than 0, by rising index.
type sparse []term

type term struct {
	index int
	value float64
}

func (s sparse) dot(w []float64) (sum float64) {
	for _, t := range s {
		sum += t.value * w[t.index]
	}
	return sum
}

func (s sparse) addTo(w []float64, scale float64) {
	for _, t := range s {
		w[t.index] += scale * t.value
	}
}

// squaredDistance merges the two lists of terms.
func (s sparse) squaredDistance(other sparse) (sum float64) {
	for len(s) > 0 || len(other) > 0 {
		var d float64
		switch {
		case len(other) == 0 || len(s) > 0 && s[0].index < other[0].index:
			d, s = s[0].value, s[1:]
		case len(s) == 0 || other[0].index < s[0].index:
			d, other = other[0].value, other[1:]
		default:
			d, s, other = s[0].value-other[0].value, s[1:], other[1:]
		}
		sum += d * d
	}
	return sum
}

// A plane is one (y, h) of an example, a cutting plane, with its dual variable.
type plane struct {
	features    sparse
	loss, alpha float64
}

func (p plane) score(w []float64) float64 { return p.loss + p.features.dot(w) }

// A block is one example's planes. The first is the truth at its imputed value, and
// the alphas sum to 1.
type block struct {
	planes []plane
	cost   float64
}

func (b *block) truth() sparse { return b.planes[0].features }

// add keeps a copy of a plane that is more violated under w than the known ones, in
// place of those that are inactive. It returns the slack.
func (b *block) add(violated plane, w []float64) (slack float64) {
	truth := b.planes[0].score(w)
	top := truth
	for _, p := range b.planes[1:] {
		top = max(top, p.score(w))
	}
	score := violated.score(w)
	if score <= top {
		return top - truth
	}
	others := slices.DeleteFunc(b.planes[1:], func(p plane) bool { return p.alpha == 0 })
	violated.features = slices.Clone(violated.features)
	b.planes = append(b.planes[:1+len(others)], violated)
	return score - truth
}

// A dual is the dual of the convex problem, over the planes found so far:
//
//	maximize Σ costᵢ·αᵢₖ·lossᵢₖ − ½‖w‖², where w = Σ costᵢ·αᵢₖ·(truthᵢ − featuresᵢₖ)
//
// Its alphas stay feasible when costs or imputations change, so each problem starts
// from the last one's solution.
type dual struct {
	blocks []block
	w      []float64
	order  []int
	rng    *rand.Rand
}

func newDual(n, dimension int) *dual {
	d := &dual{blocks: make([]block, n), w: make([]float64, dimension), rng: rand.New(rand.NewPCG(1, 1))}
	for i := range d.blocks {
		d.blocks[i].planes = []plane{{alpha: 1}}
	}
	return d
}

// setCosts sets the cost of each example's slack, and rebuilds w.
func (d *dual) setCosts(weights []float64, cost float64) {
	clear(d.w)
	d.order = d.order[:0]
	for i := range d.blocks {
		b := &d.blocks[i]
		if b.cost = cost * weights[i]; b.cost == 0 {
			// It comes back in as an example that was never seen.
			b.planes = b.planes[:1]
			b.planes[0].alpha = 1
			continue
		}
		d.order = append(d.order, i)
		b.truth().addTo(d.w, b.cost*(1-b.planes[0].alpha))
		for _, p := range b.planes[1:] {
			p.features.addTo(d.w, -b.cost*p.alpha)
		}
	}
}

// value is a lower bound on the convex problem's objective.
func (d *dual) value() float64 {
	sum := -floats.Dot(d.w, d.w) / 2
	for _, b := range d.blocks {
		for _, p := range b.planes {
			sum += b.cost * p.alpha * p.loss
		}
	}
	return sum
}

// ascend sweeps the examples until the gap over the known planes is within the given
// one, and returns the dual's value.
func (d *dual) ascend(gap float64) float64 {
	const maxSweeps = 100 // the caller checks the true gap, and comes back if need be
	for range maxSweeps {
		// A fixed order can be very slow, so the sweeps take a fixed sequence of shuffles.
		d.rng.Shuffle(len(d.order), func(i, j int) { d.order[i], d.order[j] = d.order[j], d.order[i] })
		var left float64
		for _, i := range d.order {
			left += d.blocks[i].step(d.w)
		}
		if left <= gap {
			break
		}
	}
	return d.value()
}

// step moves alpha from the lowest-scoring plane that has some to the highest, by an
// exact line search. It returns the example's part of the duality gap before that.
func (b *block) step(w []float64) (gap float64) {
	if len(b.planes) == 1 {
		return 0
	}
	var up, down *plane
	high, low, mean := math.Inf(-1), math.Inf(1), 0.0
	for k := range b.planes {
		p := &b.planes[k]
		score := p.score(w)
		mean += p.alpha * score
		if score > high {
			up, high = p, score
		}
		if score < low && p.alpha > 0 {
			down, low = p, score
		}
	}
	if up == nil || down == nil || high <= low {
		return 0
	}
	// Planes with equal features divide by 0, and the whole alpha moves.
	moved := min(down.alpha, (high-low)/(b.cost*up.features.squaredDistance(down.features)))
	up.alpha, down.alpha = up.alpha+moved, down.alpha-moved
	up.features.addTo(w, -b.cost*moved)
	down.features.addTo(w, b.cost*moved)
	return b.cost * (high - mean)
}
