package convex

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/go-spl/spl/models/linear/internal/gram"
)

const (
	maxNewtonSteps = 300
	maxHalvings    = 100
	// maxConjugateSteps bounds the work on one Newton direction.
	maxConjugateSteps = 200
	// newtonTolerance is the gain still expected at convergence, relative to the objective.
	newtonTolerance = 1e-13
	// maxHessianCells bounds the memory of the classes' Hessians, at 4 GB.
	maxHessianCells = 250_000_000
)

// NewLogistic returns logistic regression, by softmax for three classes or more.
// A class without weight has no optimum; its probability falls only until the
// gain is lost in the tolerance.
func NewLogistic(p Problem) (*Model, error) {
	m, blocks, err := newClassifier(p)
	if err != nil {
		return nil, err
	}
	if blocks*p.width() > maxHessianCells/p.width() {
		return nil, fmt.Errorf("there are %d classes and %d columns; logistic regression takes classes × columns² up to %d", blocks, p.width()-1, maxHessianCells)
	}
	m.loss, m.solve = crossEntropy, newtonSolver(p, blocks)
	bulk := newBulk(p)
	remote := bulk.remoteRows(p)
	if len(remote) > 0 && blocks > 1 {
		// A remote row only needs its own class to lead, but it hides the other rows
		// from every class. Drawn in, it asks nearly the same and hides nothing.
		m.solve = m.better(m.solve, newtonSolver(bulk.drawIn(p, remote), blocks))
	}
	m.deferRemoteRows(remote)
	return m, nil
}

func newtonSolver(p Problem, blocks int) solver {
	return func(ctx context.Context, weights, start []float64) ([]float64, error) {
		f := newFrame(p, weights, false)
		s := newton{frame: f, blocks: blocks, chances: make([]float64, len(f.y)*blocks)}
		theta, err := s.minimize(ctx, f.enter(start))
		return f.leave(theta), err
	}
}

// crossEntropy returns the loss, and turns the scores into probabilities.
func crossEntropy(scores []float64, y float64) float64 {
	if len(scores) == 1 {
		s := scores[0]
		odds := math.Exp(-math.Abs(s))
		if scores[0] = 1 / (1 + odds); s < 0 {
			scores[0] *= odds
		}
		return math.Log1p(odds) + max((1-2*y)*s, 0)
	}
	best := floats.MaxIdx(scores)
	top := scores[best]
	var behind, rest float64
	for c, s := range scores {
		if c == best {
			scores[c] = 1
			continue
		}
		if c == int(y) {
			behind = top - s
		}
		scores[c] = math.Exp(s - top)
		rest += scores[c]
	}
	floats.Scale(1/(1+rest), scores)
	return math.Log1p(rest) + behind
}

// A newton minimizes the cross-entropy in a frame by Newton's method.
type newton struct {
	*frame
	blocks  int
	chances []float64 // each row's probabilities at the last point evaluated
}

func (s *newton) block(theta []float64, c int) []float64 { return theta[c*s.width : (c+1)*s.width] }

func (s *newton) chance(i int) []float64 { return s.chances[i*s.blocks : (i+1)*s.blocks] }

func (s *newton) minimize(ctx context.Context, theta []float64) ([]float64, error) {
	s.centreClasses(theta)
	value := s.evaluate(theta)
	if zero := make([]float64, len(theta)); !(value <= math.Log(float64(max(s.blocks, 2)))) {
		theta, value = zero, s.evaluate(zero)
	}
	for steps := 1; ; steps++ {
		pull := s.pull(theta)
		step, err := s.direction(ctx, pull)
		if err != nil {
			return nil, err
		}
		gain, tolerance := floats.Dot(pull, step), newtonTolerance*(value+1e-3)
		if math.Abs(gain) <= tolerance {
			return theta, nil
		}
		next, lower := s.backtrack(theta, step, value, gain)
		if next == nil && math.Abs(gain) <= 1e4*tolerance {
			return theta, nil // the gain is lost in the rounding of the objective
		}
		if next == nil || steps == maxNewtonSteps {
			return nil, &ConvergenceError{"logistic", steps}
		}
		theta, value = next, lower
	}
}

// backtrack halves the step until it gains enough. It returns nil if none does.
func (s *newton) backtrack(theta, step []float64, value, gain float64) ([]float64, float64) {
	next := make([]float64, len(theta))
	for halvings := range maxHalvings {
		length := math.Ldexp(1, -halvings)
		if !(value-length*gain < value) {
			break
		}
		floats.AddScaledTo(next, theta, length, step)
		if lower := s.evaluate(next); lower < value-1e-4*length*gain {
			return next, lower
		}
	}
	return nil, value
}

// evaluate returns the objective, and sets the probabilities.
func (s *newton) evaluate(theta []float64) float64 {
	sum := s.penalty(theta)
	for i, weight := range s.weights {
		scores := s.chance(i)
		for c := range scores {
			scores[c] = floats.Dot(s.row(i), s.block(theta, c))
		}
		sum += weight * crossEntropy(scores, s.y[i])
	}
	return sum
}

// residual is the label, as 0 or 1, less its probability.
func (s *newton) residual(i, c int) float64 {
	if owns(c, s.blocks, s.y[i]) {
		return 1 - s.chance(i)[c]
	}
	return -s.chance(i)[c]
}

// pull returns minus the gradient.
func (s *newton) pull(theta []float64) []float64 {
	pull := make([]float64, len(theta))
	s.addPenaltySlope(pull, -1, theta)
	for i, weight := range s.weights {
		for c := range s.blocks {
			floats.AddScaled(s.block(pull, c), weight*s.residual(i, c), s.row(i))
		}
	}
	return pull
}

// curvatures returns the true second derivative of a row's loss in one score,
// and what is added to it. Far on the wrong side a loss is straight, and with
// nothing added Newton's step would be endless.
func (s *newton) curvatures(i, c int) (exact, added float64) {
	p := s.chance(i)[c]
	exact = p * (1 - p)
	return exact, max(1e-6*math.Abs(s.residual(i, c))-exact, 0)
}

// direction returns Newton's step. The whole Hessian of a softmax is too large
// to form, so it runs conjugate gradients, preconditioned by each class's own part.
func (s *newton) direction(ctx context.Context, pull []float64) ([]float64, error) {
	factors := make([]*gram.Cholesky, s.blocks)
	for c := range factors {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		factors[c] = gram.Factor(s.hessian(func(i int) float64 {
			exact, added := s.curvatures(i, c)
			return exact + added
		}), s.width)
	}
	precondition := func(residual []float64) []float64 {
		v := slices.Clone(residual)
		for c, factor := range factors {
			factor.Solve(s.block(v, c))
		}
		s.centreClasses(v)
		return v
	}
	search := precondition(pull)
	if s.blocks == 1 {
		return search, nil
	}
	step, residual := make([]float64, len(pull)), slices.Clone(pull)
	size := floats.Dot(residual, search)
	enough := max(size*min(0.01, math.Sqrt(size)), 1e-22)
	for i := 0; i < maxConjugateSteps && size > enough && ctx.Err() == nil; i++ {
		bent := s.hessianTimes(search)
		curvature := floats.Dot(search, bent)
		if !(curvature > 0) {
			break
		}
		floats.AddScaled(step, size/curvature, search)
		floats.AddScaled(residual, -size/curvature, bent)
		next, last := precondition(residual), size
		size = floats.Dot(residual, next)
		floats.AddScaledTo(search, next, size/last, search)
	}
	return step, ctx.Err()
}

func (s *newton) hessianTimes(v []float64) []float64 {
	product, moves := make([]float64, len(v)), make([]float64, s.blocks)
	s.addPenaltySlope(product, 1, v)
	for i, weight := range s.weights {
		for c := range moves {
			moves[c] = floats.Dot(s.row(i), s.block(v, c))
		}
		mean := floats.Dot(s.chance(i), moves)
		for c, p := range s.chance(i) {
			_, added := s.curvatures(i, c)
			floats.AddScaled(s.block(product, c), weight*(p+added)*(moves[c]-mean), s.row(i))
			if added > 0 {
				s.spread(product, i, -weight*added*(moves[c]-mean))
			}
		}
	}
	return product
}

// spread adds a multiple of row i to each block, in proportion to its probability.
func (s *newton) spread(dst []float64, i int, factor float64) {
	for c, p := range s.chance(i) {
		floats.AddScaled(s.block(dst, c), factor*p, s.row(i))
	}
}

// centreClasses makes each parameter sum to 0 over the classes. That leaves a
// softmax as it was, and is what the ridge prefers.
func (s *newton) centreClasses(theta []float64) {
	if s.blocks == 1 {
		return
	}
	sum := make([]float64, s.width)
	for c := range s.blocks {
		floats.Add(sum, s.block(theta, c))
	}
	for c := range s.blocks {
		floats.AddScaled(s.block(theta, c), -1/float64(s.blocks), sum)
	}
}
