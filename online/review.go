package online

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// A Verdict says which labels to check. It follows the model of [Noise], but is always
// as sharp as for a network that has learned: a doubt that is too weak to take a sample
// out of training is still worth a look.
type Verdict struct {
	// Wrong is the probability that each label is wrong, and Suggested the likeliest
	// other class. They are 0 and −1 for a sample that the model has not seen.
	Wrong     []float64
	Suggested []int
	// Share is the estimated share of wrong labels: the mean of Wrong over the samples seen.
	// It takes some of the model's own errors for wrong labels, so it is over 0 on clean data.
	Share float64
}

// Review judges the labels by out-of-fold probabilities, which have a row for each
// sample and a column for each class. A model that has trained on a sample agrees with
// its label too readily: [Table.Review] is for those.
func Review(probabilities [][]float64, labels []int) (*Verdict, error) {
	if len(labels) == 0 || len(probabilities) != len(labels) {
		return nil, fmt.Errorf("there are %d labels and %d rows of probabilities; each of one label or more needs a row", len(labels), len(probabilities))
	}
	classes := len(probabilities[0])
	if classes < 2 {
		return nil, errors.New("a row of probabilities needs two classes or more")
	}
	m := newNoiseModel(len(labels), classes)
	for id, row := range probabilities {
		switch label := labels[id]; {
		case len(row) != classes:
			return nil, fmt.Errorf("id %d has %d probabilities, but the first has %d", id, len(row), classes)
		case label < 0 || label >= classes:
			return nil, fmt.Errorf("id %d has the label %d, outside the classes 0 to %d", id, label, classes-1)
		}
		b := belief{Label: float32(row[labels[id]])}
		for class, p := range row {
			if !(p >= 0 && p <= 1) {
				return nil, fmt.Errorf("id %d has the probability %v for class %d; it must lie between 0 and 1", id, p, class)
			} else if class != labels[id] {
				b.add(int32(class), float32(p))
			}
		}
		m.add(id, labels[id], &b)
	}
	return m.verdict(len(labels)), nil
}

// Review judges the labels by all the logits that were reported, whatever the table's
// judge and weights. A network that memorizes its samples within a few visits, as it
// may a few hundred, leaves little evidence: judge those out of fold, with [Review].
func (t *Table) Review() (*Verdict, error) { return t.state.Review() }

// Review is [Table.Review].
func (s *State) Review() (*Verdict, error) {
	if err := s.Evidence.check(s.Labels); err != nil {
		return nil, err
	}
	m := s.noiseModel(0, func(h *history) *belief { return &h.Overall })
	if len(m.samples) == 0 {
		return nil, errNoLogits
	}
	return m.verdict(len(s.Evidence)), nil
}

func (m *noiseModel) verdict(ids int) *Verdict {
	m.fit(math.Inf(1))
	v := &Verdict{Wrong: make([]float64, ids), Suggested: slices.Repeat([]int{-1}, ids)}
	for i := range m.samples {
		c := &m.samples[i]
		posterior, most := m.posterior(c), -1.0
		for j := int32(1); j < c.count; j++ {
			if posterior[j] > most {
				v.Suggested[c.id], most = int(m.pairs[c.pairs[j]].class), posterior[j]
			}
		}
		v.Wrong[c.id] = 1 - posterior[0]
		v.Share += v.Wrong[c.id] / float64(len(m.samples))
	}
	return v
}
