package vstep

const (
	// sequenceRounds bounds the search for a sequence's free weights, which may cycle.
	sequenceRounds = 2000
	// anchor ties a free weight to its last value by this share of its curvature.
	// Without it, hard weights that are all free have no solution.
	anchor = 1e-14
)

// A sequence is the problem of a quadratic f on a graph that joins only
// consecutive samples. Given which weights are strictly between 0 and 1, it is a
// tridiagonal system, whatever the size of μ.
type sequence struct {
	*step
	losses, weights []float64
	// Sample i is tied to the one before it by ties[i], and to the next by ties[i+1].
	ties []float64
	free []bool
	// Elimination leaves weights[i] = offsets[i] + slopes[i]·weights[i+1].
	offsets, slopes []float64
}

// solveSequence moves the weights to the optimum or near it, if the graph is a
// sequence. That spares the sweeps, which then only confirm it, the thousands
// that a long stretch of free weights would take.
func (s *step) solveSequence(weights, losses []float64) {
	n := len(weights)
	ties := make([]float64, n+1)
	for _, link := range s.Graph.links {
		later := max(link.From, link.To)
		if min(link.From, link.To) != later-1 {
			return
		}
		ties[later] += 2 * *s.Mu * link.Weight
	}
	q := &sequence{s, losses, weights, ties, make([]bool, n), make([]float64, n), make([]float64, n)}
	for i, v := range weights {
		q.free[i] = v > 0 && v < 1
	}
	for round := 0; round < min(sequenceRounds, s.MaxSweeps-1) && (q.choose() || round == 0); round++ {
		q.solve()
	}
	for i, v := range weights {
		weights[i] = clip(v)
	}
}

// choose frees the weights that are pulled away from their bound, and holds those
// that have passed one. It reports whether there were any.
func (q *sequence) choose() (changed bool) {
	var before float64
	for i, v := range q.weights {
		after := q.weights[min(i+1, len(q.weights)-1)]
		if q.free[i] {
			if v < 0 || v > 1 {
				q.free[i], q.weights[i], changed = false, clip(v), true
			}
		} else {
			pull := q.reward - q.losses[i] - q.curvature*v + q.ties[i]*(before-v) + q.ties[i+1]*(after-v)
			if pull*(0.5-v) > rounding*q.scale && q.ties[i]+q.ties[i+1] > 0 {
				q.free[i], changed = true, true
			}
		}
		before = v
	}
	return changed
}

// solve gives the free weights their optimum, with the others held.
func (q *sequence) solve() {
	var offset, slope float64
	for i, v := range q.weights {
		if q.free[i] {
			curvature := q.curvature + q.ties[i]*(1-slope) + q.ties[i+1]
			tie := anchor * (q.curvature + q.ties[i] + q.ties[i+1])
			offset = (q.reward - q.losses[i] + q.ties[i]*offset + tie*v) / (curvature + tie)
			slope = q.ties[i+1] / (curvature + tie)
		} else {
			offset, slope = v, 0
		}
		// The bound keeps a huge loss from overflowing into a NaN.
		offset = max(-1/anchor, min(1/anchor, offset))
		q.offsets[i], q.slopes[i] = offset, slope
	}
	var after float64
	for i := len(q.weights) - 1; i >= 0; i-- {
		after = q.offsets[i] + q.slopes[i]*after
		q.weights[i] = after
	}
}
