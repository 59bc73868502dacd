package spmil

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/models/internal/features"
	"github.com/go-spl/spl/models/linear"
)

// A model is the SVM with the labels of all instances, bag after bag: an
// mm.Penalized whose Fit is the w-step and then the y-step.
type model struct {
	bags     []Bag
	starts   []int // of each bag, and last the number of instances
	z        *mat.Dense
	scaling  features.Scaling
	svm      *linear.SVM
	scores   []float64
	positive []bool
	// relabelled says that the last y-step changed a label that has weight.
	relabelled bool
}

func newModel(bags []Bag, c float64) (_ *model, err error) {
	m, n := &model{bags: bags, starts: []int{0}}, 0
	for _, bag := range bags {
		n += bag.Instances.RawMatrix().Rows
		m.starts = append(m.starts, n)
	}
	_, columns := bags[0].Instances.Dims()
	x := mat.NewDense(n, columns, nil)
	for b, bag := range bags {
		x.Slice(m.starts[b], m.starts[b+1], 0, columns).(*mat.Dense).Copy(bag.Instances)
	}
	m.z, m.scaling = features.Scale(x)
	m.scores, m.positive = make([]float64, n), make([]bool, n)
	m.svm, err = linear.NewSVM(m.z, c)
	return m, err
}

// byBag cuts a list of all instances into its bags.
func byBag[T any](m *model, all []T) [][]T {
	parts := make([][]T, len(m.bags))
	for b := range parts {
		parts[b] = slices.Clip(all[m.starts[b]:m.starts[b+1]])
	}
	return parts
}

// start sets the labels from the cues, and returns the first weights.
func (m *model) start() []float64 {
	all := slices.Repeat([]float64{1}, m.Len())
	labels, weights := byBag(m, m.positive), byBag(m, all)
	for b, bag := range m.bags {
		if !bag.Positive {
			continue
		}
		cues := bag.Cue
		if cues == nil {
			cues = slices.Clone(weights[b])
		}
		for i, cue := range cues {
			labels[b][i], weights[b][i] = cue > 0.5, math.Abs(2*cue-1)
		}
		// Some instance is positive, however low the cues.
		if best := floats.MaxIdx(cues); !labels[b][best] {
			labels[b][best], weights[b][best] = true, cues[best]
		}
	}
	return all
}

func (m *model) Len() int { return len(m.positive) }

func (m *model) Losses(dst []float64) {
	for i, label := range m.positive {
		dst[i] = features.Hinge(m.scores[i], label)
	}
}

func (m *model) Penalty() float64 { return m.svm.Penalty() }

func (m *model) Fit(ctx context.Context, weights []float64) error {
	if err := m.svm.Fit(ctx, m.positive, weights); err != nil {
		return err
	}
	m.svm.Scores(m.scores)
	m.relabelled = m.relabel(weights)
	return nil
}

// relabel is the y-step. It reports whether an instance with any weight changed its label.
func (m *model) relabel(all []float64) bool {
	before := slices.Clone(m.positive)
	labels, scores, weights := byBag(m, m.positive), byBag(m, m.scores), byBag(m, all)
	for b, bag := range m.bags {
		if bag.Positive {
			label(labels[b], scores[b], weights[b])
		}
	}
	for i, v := range all {
		if v > 0 && m.positive[i] != before[i] {
			return true
		}
	}
	return false
}

// label gives a positive bag the labels of least weighted loss: the scores' signs
// and, if none is positive, the flip that costs least. Ties go to the highest score.
func label(dst []bool, scores, weights []float64) {
	cheapest, least := 0, math.Inf(1)
	for i, score := range scores {
		dst[i] = score > 0
		cost := weights[i] * (features.Hinge(score, true) - features.Hinge(score, false))
		if cost < least || cost == least && score > scores[cheapest] {
			cheapest, least = i, cost
		}
	}
	if !slices.Contains(dst, true) {
		dst[cheapest] = true
	}
}
