package online

import (
	"errors"
	"math"
)

// Noise is the [Judge] of logits whose loss is −ln P(the label is right). Under
// regularizer.Exp at λ = 1, as in [Classifier], a weight is that probability, and the
// latent loss is the expected number of wrong labels.
//
// The model is Dawid and Skene's. A sample of class k gets the label y with probability
// T(k, y). Before the label is known, class k has a probability in proportion to p(k)ᵃ,
// where p is the network's mean output over the last few visits. So
//
//	P(right) = p(y)ᵃ·T(y, y) / Σₖ p(k)ᵃ·T(k, y)
//
// T is fitted to all the samples by expectation-maximization, and gives the share ε of
// wrong labels. The sharpness a sets how firm the weights are:
//
//   - At a = 1 the network's own doubt explains nearly every label that it disagrees
//     with, and training is almost plain. That suits a network that is still learning.
//   - A network that has learned is less sure than it should be, since it was trained
//     to predict the wrong labels too, and leans to each sample's own. That calls for
//     a = 2/(1−ε).
//
// The first kind keeps changing its mind. So a is the odds that a visit repeats the
// network's last answer for the sample, held between those two values.
type Noise struct {
	// Classes is their number.
	Classes int
}

const (
	// cleanSharpness is a where no label is wrong. It was found by trial.
	cleanSharpness = 2
	// mostSharpness keeps labels that are all but random from overflowing p(k)ᵃ.
	mostSharpness = 8
	// leastClass is the least size of a class, as a share of the samples with its label.
	// Otherwise a class that the network has yet to learn would be explained away as
	// noise, and never learned.
	leastClass = 0.5

	leastProbability       = 1e-12
	firstShare, iterations = 0.2, 20
)

var errNoLogits = errors.New("the table has no evidence on the labels: report a classifier's logits")

// Losses implements [Judge].
func (j Noise) Losses(dst []float64, table *State) error {
	m := table.noiseModel(j.Classes, func(h *history) *belief { return &h.Recent })
	if len(m.samples) == 0 {
		return errNoLogits
	}
	m.fit(table.Evidence.steadiness())
	clear(dst)
	for i := range m.samples {
		dst[m.samples[i].id] = max(0, -math.Log(m.posterior(&m.samples[i])[0]))
	}
	return nil
}

// A noiseModel is that of [Noise]. It holds T only for the pairs that some sample needs.
type noiseModel struct {
	samples []candidates
	pairs   []pair
	places  map[[2]int32]int32 // in pairs, by class and label
	classes []class
	// sharpness is a, and share is ε.
	sharpness, share float64
}

// candidates are the classes that a sample may have, the label's first.
type candidates struct {
	id, count      int32
	pairs          [1 + Kept]int32
	logProbability [1 + Kept]float32
}

// A pair is a true class and a label. Its count is an expected number of samples, and
// its factor is T times the class's boost.
type pair struct {
	class, label  int32
	count, factor float64
}

// A class has its number of labels, its expected size, and the boost to p(k)ᵃ that keeps it at its least.
type class struct{ labelled, size, boost float64 }

func newNoiseModel(samples, classes int) *noiseModel {
	return &noiseModel{samples: make([]candidates, 0, samples), places: map[[2]int32]int32{}, classes: make([]class, max(2, classes))}
}

// noiseModel takes one of the beliefs of each sample that has been visited.
func (s *State) noiseModel(classes int, pick func(*history) *belief) *noiseModel {
	m := newNoiseModel(len(s.Evidence), classes)
	for id := range s.Evidence {
		if h := &s.Evidence[id]; h.Visits > 0 {
			m.add(id, s.Labels[id], pick(h))
		}
	}
	return m
}

func (m *noiseModel) add(id, label int, b *belief) {
	c := candidates{id: int32(id)}
	consider := func(k int32, p float32) {
		key := [2]int32{k, int32(label)}
		place, ok := m.places[key]
		if !ok {
			place = int32(len(m.pairs))
			m.places[key], m.pairs = place, append(m.pairs, pair{class: k, label: int32(label)})
			m.classes = append(m.classes, make([]class, max(0, int(k)+1-len(m.classes)))...)
		}
		c.pairs[c.count], c.logProbability[c.count] = place, float32(math.Log(max(float64(p), leastProbability)))
		c.count++
	}
	consider(int32(label), b.Label)
	for _, r := range b.Rivals {
		if r.Probability > 0 {
			consider(r.Class, r.Probability)
		}
	}
	m.classes[label].labelled++
	m.samples = append(m.samples, c)
}

// fit starts from even noise, and keeps the sharpness under a ceiling.
func (m *noiseModel) fit(ceiling float64) {
	for k := range m.classes {
		m.classes[k].boost = 1
	}
	m.share = firstShare
	for range iterations {
		m.maximize(ceiling)
		m.expect()
	}
	m.maximize(ceiling)
}

// maximize sets T from the counts. Each class gets as many more samples as there are
// classes, with even noise, since most pairs of many classes are too rare to measure.
func (m *noiseModel) maximize(ceiling float64) {
	m.sharpness = max(1, min(cleanSharpness/(1-m.share), ceiling, mostSharpness))
	classes := float64(len(m.classes))
	for i := range m.pairs {
		p, even := &m.pairs[i], 1-m.share
		if p.class != p.label {
			even = m.share / (classes - 1)
		}
		k := m.classes[p.class]
		p.factor = k.boost * (p.count + classes*even) / (k.size + classes)
	}
}

// expect counts the samples of each pair and class, and the wrong labels.
func (m *noiseModel) expect() {
	for i := range m.pairs {
		m.pairs[i].count = 0
	}
	for k := range m.classes {
		m.classes[k].size = 0
	}
	wrong := 0.0
	for i := range m.samples {
		c := &m.samples[i]
		posterior := m.posterior(c)
		for j, place := range c.pairs[:c.count] {
			m.pairs[place].count += posterior[j]
			m.classes[m.pairs[place].class].size += posterior[j]
		}
		wrong += 1 - posterior[0]
	}
	m.share = (wrong + 1) / float64(len(m.samples)+2) // never 0 or 1
	for k := range m.classes {
		if k := &m.classes[k]; k.labelled > 0 {
			k.boost = max(1, k.boost*leastClass*k.labelled/k.size)
		}
	}
}

// posterior returns the probability of each of a sample's candidates, given its label.
func (m *noiseModel) posterior(c *candidates) (p [1 + Kept]float64) {
	sum := 0.0
	for j, place := range c.pairs[:c.count] {
		p[j] = math.Exp(m.sharpness*float64(c.logProbability[j])) * m.pairs[place].factor
		sum += p[j]
	}
	for j := range p {
		p[j] /= sum
	}
	return p
}
