package online

import (
	"errors"
	"math"
	"math/rand/v2"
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
// T is fitted to all the samples by expectation-maximization, and gives the share of
// wrong labels. The sharpness a sets how firm the weights are:
//
//   - At a ≤ 1 the network's own doubt explains nearly every label that it disagrees
//     with, and training is almost plain. That suits a network that is still learning.
//   - A network that has learned is less sure than it should be, since it was trained
//     to predict the wrong labels too, and leans to each sample's own. That calls for
//     a = 1.5 + 5ε, which was found by trial. Here ε = 1 − T(k, k) is the noise in the
//     class that the network takes the sample for, since one class may have it all.
//
// The first kind keeps changing its mind. So a is the odds that a visit repeats the
// network's last answer for the sample, up to that value.
//
// A class that the network has yet to learn could be explained away as noise, and would
// then never be learned. Two bounds prevent that. p(k)ᵃ is scaled up until the class has
// a/odds times as many samples as its label, which is as many while the network is
// learning. And no label's mean weight falls under three quarters of the overall mean.
//
// If some labels are much rarer than others, two more things matter. The mistakes in the
// common classes can be most of a rare label's samples, so the bounds leave those out. And
// p(k) includes the class's share q(k) of the batches, which a sampler changes and which
// the power would exaggerate. So p(k)ᵃ becomes (p(k)/q(k))ᵃ times the label's share of the data.
type Noise struct {
	// Classes is their number.
	Classes int
}

const (
	// The sharpness is cleanSharpness plus a slope times ε. Out of fold, a model does not lean to the label.
	cleanSharpness, trainedSlope, outOfFoldSlope = 1.5, 5, 3
	// leastWeight bounds each label's mean weight, as a share of the overall mean.
	leastWeight = 0.75
	// The fit starts from much noise. A soft start can stay soft, and take a common mix-up for the network's doubt.
	firstShare, iterations = 0.4, 20
	// All but the last rounds only bring T near, for which so many samples are enough.
	fullIterations, enoughSamples, enoughOfALabel = 2, 5000, 100

	// Labels are unbalanced if one has over so many times the samples of another. However
	// rare a label is, the bounds hold for leastOwn of its samples.
	mostImbalance, leastOwn = 3, 0.1

	leastProbability = 1e-12
)

var errNoLogits = errors.New("the table has no evidence on the labels: report a classifier's logits")

// Losses implements [Judge].
func (j Noise) Losses(dst []float64, table *State) error {
	m := table.noiseModel(j.Classes, func(h *history) *belief { return &h.Recent })
	if len(m.samples) == 0 {
		return errNoLogits
	}
	m.fit(trainedSlope, table.Evidence.steadiness())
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
	share   float64 // of wrong labels
}

// candidates are the classes that a sample may have, the label's first.
type candidates struct {
	id, count      int32
	answer         int32   // the network's likeliest class
	times          float32 // that it counts
	pairs          [1 + Kept]int32
	logProbability [1 + Kept]float32
}

// A pair is a true class and a label. Its count is an expected number of samples, and
// its factor is T times any prior, scaled to keep its class within the bounds.
type pair struct {
	class, label  int32
	count, factor float64
}

type class struct {
	// labelled counts the samples with its label. Of its expected size, so many are right.
	labelled, size, right float64
	// visits are those to all the samples with its label, and prior is as separatePrior sets it.
	visits, prior float64
	// sharpness is a for the samples that the network takes for this class.
	sharpness float64
	// boost scales p(k)ᵃ, so that the size is no less than least times labelled.
	boost, least float64
	// credit scales T(k, k), so that the label keeps its leastWeight.
	credit float64
}

func newNoiseModel(samples, classes int) *noiseModel {
	return &noiseModel{samples: make([]candidates, 0, samples), places: map[[2]int32]int32{}, classes: make([]class, max(2, classes))}
}

// noiseModel takes one of the beliefs of each sample that has been visited.
func (s *State) noiseModel(classes int, pick func(*history) *belief) *noiseModel {
	m := newNoiseModel(len(s.Evidence), classes)
	for id := range s.Evidence {
		if h := &s.Evidence[id]; h.Visits > 0 {
			m.add(id, s.Labels[id], float64(h.Visits), pick(h))
		}
	}
	return m
}

func (m *noiseModel) unbalanced() bool {
	least, most := math.Inf(1), 0.0
	for _, k := range m.classes {
		if k.labelled > 0 {
			least, most = min(least, k.labelled), max(most, k.labelled)
		}
	}
	return most > mostImbalance*least
}

// separatePrior divides each probability by its class's share of the visits, which the
// network has learned for its prior, and sets the share of the labels in its place. This
// is known as logit adjustment. Both shares are relative to the mean class's.
func (m *noiseModel) separatePrior() {
	classes, visits := float64(len(m.classes)), 0.0
	for _, k := range m.classes {
		visits += k.visits
	}
	learned := make([]float32, len(m.classes))
	for i := range m.classes {
		if k := &m.classes[i]; k.labelled > 0 {
			k.prior, learned[i] = classes*k.labelled/float64(len(m.samples)), float32(math.Log(classes*k.visits/visits))
		}
	}
	for i := range m.samples {
		c := &m.samples[i]
		for j, place := range c.pairs[:c.count] {
			c.logProbability[j] -= learned[m.pairs[place].class]
		}
	}
}

func (m *noiseModel) add(id, label int, visits float64, b *belief) {
	c := candidates{id: int32(id), times: 1, answer: int32(b.likeliest(label))}
	consider := func(k int32, p float32) {
		key := [2]int32{k, int32(label)}
		place, ok := m.places[key]
		if !ok {
			place = int32(len(m.places))
			m.places[key] = place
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
	m.classes[label].visits += visits
	m.samples = append(m.samples, c)
}

// fit fits T. The odds are those that the model repeats its answer.
func (m *noiseModel) fit(slope, odds float64) {
	m.start()
	samples := m.some()
	for round := range iterations {
		if round == iterations-fullIterations {
			samples = m.samples
		}
		m.maximize(slope, odds)
		m.expect(samples)
	}
	m.maximize(slope, odds)
}

// start assumes even noise.
func (m *noiseModel) start() {
	m.pairs = make([]pair, len(m.places))
	for key, place := range m.places {
		m.pairs[place] = pair{class: key[0], label: key[1]}
	}
	for k := range m.classes {
		m.classes[k].boost, m.classes[k].credit, m.classes[k].prior = 1, 1, 1
	}
	if m.unbalanced() {
		m.separatePrior()
	}
	m.share = firstShare
}

// some returns the samples or, if they are many, a fixed random choice of each label's,
// which together count for all of that label's.
func (m *noiseModel) some() (some []candidates) {
	classes := float64(len(m.classes))
	each := max(enoughOfALabel, enoughSamples/classes)
	if float64(len(m.samples)) <= 2*each*classes {
		return m.samples
	}
	taken, rng := make([]float64, len(m.classes)), rand.New(rand.NewPCG(0, 0))
	for i := range m.samples {
		if label := m.pairs[m.samples[i].pairs[0]].label; rng.Float64()*m.classes[label].labelled < each {
			some, taken[label] = append(some, m.samples[i]), taken[label]+1
		}
	}
	for i, c := range some {
		label := m.pairs[c.pairs[0]].label
		some[i].times = float32(m.classes[label].labelled / taken[label])
	}
	return some
}

// maximize sets T from the counts. Each class gets as many more samples as there are
// classes, with even noise, since most pairs of many classes are too rare to measure.
func (m *noiseModel) maximize(slope, odds float64) {
	classes := float64(len(m.classes))
	for i := range m.classes {
		k := &m.classes[i]
		noise := 1 - (k.right+classes*(1-m.share))/(k.size+classes)
		k.sharpness = min(cleanSharpness+slope*noise, odds)
		k.least = min(1, k.sharpness/odds)
	}
	for i := range m.pairs {
		p := &m.pairs[i]
		k := &m.classes[p.class]
		scale, even := k.boost, m.share/(classes-1)
		if p.class == p.label {
			scale, even = k.boost*k.credit, 1-m.share
		}
		p.factor = k.prior * scale * (p.count + classes*even) / (k.size + classes)
	}
}

// expect counts the samples of each pair and class, and the wrong labels.
func (m *noiseModel) expect(samples []candidates) {
	for i := range m.pairs {
		m.pairs[i].count = 0
	}
	for k := range m.classes {
		m.classes[k].size, m.classes[k].right = 0, 0
	}
	wrong := 0.0
	for i := range samples {
		c := &samples[i]
		posterior, times := m.posterior(c), float64(c.times)
		for j, place := range c.pairs[:c.count] {
			m.pairs[place].count += times * posterior[j]
			m.classes[m.pairs[place].class].size += times * posterior[j]
		}
		m.classes[m.pairs[c.pairs[0]].class].right += times * posterior[0]
		wrong += times * (1 - posterior[0])
	}
	m.share = (wrong + 1) / float64(len(m.samples)+2) // never 0 or 1
	unbalanced := m.unbalanced()
	for k := range m.classes {
		if k := &m.classes[k]; k.labelled > 0 {
			own := k.labelled
			if unbalanced {
				own = m.sizeUnderEvenNoise(k.labelled)
			}
			k.boost = max(1, k.boost*k.least*own/k.size)
			k.credit = max(1, k.credit*leastWeight*(1-m.share)*own/k.right)
		}
	}
}

// sizeUnderEvenNoise returns the size of a class whose label has so many samples, if wrong
// labels fall evenly on the other classes. It is at most that many.
func (m *noiseModel) sizeUnderEvenNoise(labelled float64) float64 {
	strays := m.share * (float64(len(m.samples)) - labelled) / float64(len(m.classes)-1)
	return min(labelled, max(leastOwn*labelled, (labelled-strays)/(1-m.share)))
}

// posterior returns the probability of each of a sample's candidates, given its label.
func (m *noiseModel) posterior(c *candidates) (p [1 + Kept]float64) {
	sum, sharpness := 0.0, m.classes[c.answer].sharpness
	for j, place := range c.pairs[:c.count] {
		p[j] = exp(sharpness*float64(c.logProbability[j])) * m.pairs[place].factor
		sum += p[j]
	}
	for j := range p {
		p[j] /= sum
	}
	return p
}
