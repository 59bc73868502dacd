package online

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/go-spl/spl/internal/search"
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
// sample and a column for each class. They are first calibrated by temperature scaling,
// so a model may be over- or underconfident. A model that has trained on a sample agrees
// with its label too readily: [Table.Review] is for those.
func Review(probabilities [][]float64, labels []int) (*Verdict, error) {
	if err := checkProbabilities(probabilities, labels); err != nil {
		return nil, err
	}
	m, power := newNoiseModel(len(labels), len(probabilities[0])), calibrate(probabilities, labels)
	for id, row := range probabilities {
		var b belief
		largest := max(slices.Max(row), leastProbability)
		for class, p := range row {
			if p := float32(math.Pow(max(p, leastProbability)/largest, power)); class == labels[id] {
				b.Label = p
			} else {
				b.add(int32(class), p)
			}
		}
		m.add(id, labels[id], 1, &b)
	}
	return m.verdict(len(labels), outOfFoldSlope), nil
}

func checkProbabilities(probabilities [][]float64, labels []int) error {
	if len(labels) == 0 || len(probabilities) != len(labels) {
		return fmt.Errorf("there are %d labels and %d rows of probabilities; each of one label or more needs a row", len(labels), len(probabilities))
	}
	classes := len(probabilities[0])
	for id, row := range probabilities {
		switch bad := slices.IndexFunc(row, func(p float64) bool { return !(p >= 0 && p <= 1) }); {
		case classes < 2:
			return errors.New("a row of probabilities needs two classes or more")
		case len(row) != classes:
			return fmt.Errorf("id %d has %d probabilities, but the first has %d", id, len(row), classes)
		case labels[id] < 0 || labels[id] >= classes:
			return fmt.Errorf("id %d has the label %d, outside the classes 0 to %d", id, labels[id], classes-1)
		case bad >= 0:
			return fmt.Errorf("id %d has the probability %v for class %d; it must lie between 0 and 1", id, row[bad], bad)
		}
	}
	return nil
}

// calibrate returns the power of the probabilities under which the labels are likeliest.
// The log-likelihood is concave in it, so the sign of its slope leads there.
func calibrate(probabilities [][]float64, labels []int) float64 {
	const lowest, highest, mostValues = 0.1, 10, 1 << 18
	stride := 1 + len(labels)*len(probabilities[0])/mostValues // one number needs only so many rows
	return search.Least(lowest, highest, func(power float64) bool {
		slope := 0.0
		for id := 0; id < len(labels); id += stride {
			sum, weighted := 0.0, 0.0
			for _, p := range probabilities[id] {
				logit := math.Log(max(p, leastProbability))
				scaled := math.Exp(power * logit)
				sum, weighted = sum+scaled, weighted+scaled*logit
			}
			slope += math.Log(max(probabilities[id][labels[id]], leastProbability)) - weighted/sum
		}
		return slope <= 0
	})
}

// Review judges the labels by the logits of the whole run, whatever the table's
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
	return m.verdict(len(s.Evidence), trainedSlope), nil
}

func (m *noiseModel) verdict(ids int, slope float64) *Verdict {
	m.fit(slope, math.Inf(1))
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
