package spar

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/internal/order"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/models/internal/features"
	"github.com/go-spl/spl/models/linear"
)

const (
	// negativesPerPositive sizes the first negatives: they are plentiful, and more varied.
	negativesPerPositive = 5
	// initialShare is the first ranking's share in the one that a pace takes its labels
	// from. SVMs that chose their own examples would drift to some other cluster.
	initialShare = 0.7
	// cutoff is the greatest admitted loss: that of a positive on the boundary.
	cutoff = 1
	// heldBackLoss is added to the loss of a held-back item, to put it far past the cutoff.
	heldBackLoss = 4 * cutoff
	// The tolerance on the weights is coarse, since only the ranking is wanted.
	tolerance     = 0.02
	maxIterations = 30
)

// A model is the SVMs with their shared pseudo-labels: an [mm.Penalized] whose
// Fit is the w-step and then the y-step.
type model struct {
	svms     []*linear.SVM
	scores   [][]float64 // by modality
	mean     []float64   // over the modalities
	positive []bool
	stage
}

// A stage is what one pace fixes, so that it has one objective.
type stage struct {
	// minClassSize is the least size of either class.
	minClassSize int
	// negativeCost makes the two classes count alike. A positive costs 1.
	negativeCost float64
	heldBack     []bool
}

func newModel(modalities []*mat.Dense, c float64) (*model, error) {
	n, _ := modalities[0].Dims()
	m := &model{mean: make([]float64, n), positive: make([]bool, n), stage: stage{heldBack: make([]bool, n)}}
	for j, x := range modalities {
		z, _ := features.Scale(x)
		svm, err := linear.NewSVM(z, c)
		if err != nil {
			return nil, fmt.Errorf("modality %d: %w", j, err)
		}
		m.svms, m.scores = append(m.svms, svm), append(m.scores, make([]float64, n))
	}
	return m, nil
}

// start labels the top of the first ranking, and returns the weights that pick it
// and a sample of the lower half.
func (m *model) start(ranking []int, positives int, seed uint64) []float64 {
	weights := make([]float64, m.Len())
	for _, i := range ranking[:positives] {
		m.positive[i], weights[i] = true, 1
	}
	tail := ranking[len(ranking)/2:]
	negatives := min(negativesPerPositive*positives, len(tail))
	for _, k := range rand.New(rand.NewPCG(seed, 0)).Perm(len(tail))[:negatives] {
		weights[tail[k]] = 1
	}
	m.negativeCost = float64(positives) / float64(negatives)
	return weights
}

// pseudoLabel sets a pace's labels and stage: the top of the ranking is positive, as
// many under it are held back, and the rest is negative.
func (m *model) pseudoLabel(ranking []int, positives int) {
	firstNegative := min(2*positives, len(ranking)/2)
	for place, i := range ranking {
		m.positive[i], m.heldBack[i] = place < positives, place >= positives && place < firstNegative
	}
	m.minClassSize, m.negativeCost = positives, float64(positives)/float64(len(ranking)-firstNegative)
}

// pace alternates the three steps, from the ranking so far.
func (m *model) pace(ctx context.Context, pace int, ranking []int, s Settings) (*mm.Result, error) {
	positives := float64(s.Positives) * math.Pow(s.Growth, float64(pace+1)/float64(s.Paces))
	m.pseudoLabel(ranking, int(min(math.Round(positives), float64(m.Len()/2))))
	lambda, err := s.Weigher.Age(cutoff)
	if err != nil {
		return nil, err
	}
	losses, weights := make([]float64, m.Len()), make([]float64, m.Len())
	m.Losses(losses)
	if err := s.Weigher.Weigh(weights, losses, lambda); err != nil {
		return nil, err
	}
	settings := mm.Settings{Starts: []mm.Start{{Weights: weights}}, Tolerance: tolerance, MaxIterations: maxIterations}
	if s.Recorder != nil {
		settings.Recorder = func(it mm.Iteration) error {
			it.Pace = pace
			return s.Recorder(it)
		}
	}
	return mm.Solve(ctx, mm.Problem{Model: m, Weigher: s.Weigher, Pace: mm.Fixed{Lambda: lambda}}, settings)
}

func (m *model) cost(positive bool) float64 {
	if positive {
		return 1
	}
	return m.negativeCost
}

// loss is the label's cost times the mean hinge over the modalities.
func (m *model) loss(i int, positive bool) (sum float64) {
	for _, scores := range m.scores {
		sum += features.Hinge(scores[i], positive)
	}
	return m.cost(positive) * sum / float64(len(m.scores))
}

func (m *model) Len() int { return len(m.positive) }

func (m *model) Losses(dst []float64) {
	for i, label := range m.positive {
		if dst[i] = m.loss(i, label); m.heldBack[i] {
			dst[i] += heldBackLoss
		}
	}
}

func (m *model) Penalty() (sum float64) {
	for _, svm := range m.svms {
		sum += svm.Penalty()
	}
	return sum / float64(len(m.svms))
}

func (m *model) Fit(ctx context.Context, weights []float64) error {
	if err := m.train(ctx, weights); err != nil {
		return err
	}
	m.relabel()
	return nil
}

// train is the w-step.
func (m *model) train(ctx context.Context, weights []float64) error {
	costs := make([]float64, len(weights))
	for i, label := range m.positive {
		costs[i] = weights[i] * m.cost(label)
	}
	clear(m.mean)
	for j, svm := range m.svms {
		if err := svm.Fit(ctx, m.positive, costs); err != nil {
			return fmt.Errorf("modality %d: %w", j, err)
		}
		svm.Scores(m.scores[j])
		floats.AddScaled(m.mean, 1/float64(len(m.svms)), m.scores[j])
	}
	return nil
}

// relabel is the y-step. It flips the labels whose loss that lowers, the surest
// first, for as long as their class exceeds its minimum size. Items that are held
// back take no part, or they could stand in for a class that had lost its own.
func (m *model) relabel() {
	gains, sizes := make([]float64, m.Len()), map[bool]int{}
	for i, label := range m.positive {
		if !m.heldBack[i] {
			gains[i] = m.loss(i, label) - m.loss(i, !label)
			sizes[label]++
		}
	}
	for _, i := range order.Descending(gains) {
		if label := m.positive[i]; gains[i] > 0 && sizes[label] > m.minClassSize {
			m.positive[i] = !label
			sizes[label]--
			sizes[!label]++
		}
	}
}
