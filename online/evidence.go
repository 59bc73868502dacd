package online

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
)

// memory is what the recent belief keeps of itself at each visit. It evens out the
// chance in dropout and augmentation, and still follows a network as it learns.
const memory = 0.5

// A belief is a model's mean probabilities for one sample: the label's, and those of
// the likeliest other classes. The rest are too small to matter.
type belief struct {
	Label  float32
	Rivals [Kept]rival
}

// A rival with a Probability of 0 is an empty place.
type rival struct {
	Class       int32
	Probability float32
}

// blend moves the belief some of the way towards one visit's probabilities.
func (b *belief) blend(rate, label float32, rivals []rival) {
	b.Label = mix(b.Label, label, rate)
	for i := range b.Rivals {
		b.Rivals[i].Probability *= 1 - rate
	}
	for _, r := range rivals {
		b.add(r.Class, rate*r.Probability)
	}
}

// mix rounds each product, so that no machine fuses it with the sum.
func mix(from, to, rate float32) float32 { return float32((1-rate)*from) + float32(rate*to) }

// add gives a class more probability. A new class takes the place of a less likely one.
func (b *belief) add(class int32, p float32) {
	p, least := max(p, leastProbability), 0
	for i, r := range b.Rivals {
		if r.Class == class && r.Probability > 0 {
			b.Rivals[i].Probability += p
			return
		}
		if r.Probability < b.Rivals[least].Probability {
			least = i
		}
	}
	if p > b.Rivals[least].Probability {
		b.Rivals[least] = rival{class, p}
	}
}

// likeliest returns the class that the model takes the sample for.
func (b *belief) likeliest(label int) int {
	class, most := label, b.Label
	for _, r := range b.Rivals {
		if r.Probability > most {
			class, most = int(r.Class), r.Probability
		}
	}
	return class
}

// settling is the number of times in a row that a model must repeat a sure answer for a
// sample. What it says of the sample after that is more likely memorized than learned.
const settling = 5

// A history is what a classifier has said of one sample. Its size is fixed.
type history struct {
	// Recent sets the weight. Overall counts every visit alike until the model has settled.
	Recent, Overall belief
	Visits          uint32
	// Steady says that the last visit gave the answer that Recent had. Streak counts such
	// visits in a row that were sure of it, and stays at settling.
	Steady bool
	Streak uint8
}

func (h *history) visit(top *Top, label, classes int) {
	h.Steady = h.Visits > 0 && h.Recent.likeliest(label) == int(top.Classes[0])
	h.Visits++
	visits, own, rivals := float64(h.Visits), top.probability(top.Label), make([]rival, 0, Kept)
	for i, class := range top.Classes[:min(Kept, classes)] {
		if int(class) != label {
			rivals = append(rivals, rival{class, top.probability(top.Logits[i])})
		}
	}
	h.Recent.blend(float32((1-memory)/(1-math.Pow(memory, visits))), own, rivals)
	if h.Streak >= settling {
		return
	}
	h.Overall.blend(float32(1/visits), own, rivals)
	if h.Streak++; !h.Steady || top.probability(top.Logits[0]) <= 0.5 {
		h.Streak = 0
	}
}

// evidence has a history for each id. As text it is their fields in order, little-endian
// and in base 64: a third the size of JSON's numbers.
type evidence []history

func (e evidence) MarshalText() ([]byte, error) {
	packed, err := binary.Append(nil, binary.LittleEndian, []history(e))
	return base64.StdEncoding.AppendEncode(nil, packed), err
}

func (e *evidence) UnmarshalText(text []byte) error {
	packed, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return err
	}
	*e = make(evidence, len(packed)/binary.Size(history{}))
	_, err = binary.Decode(packed, binary.LittleEndian, []history(*e))
	return err
}

// check refuses stored evidence that no run could have gathered.
func (e evidence) check(labels []int) error {
	if e != nil && len(e) != len(labels) {
		return fmt.Errorf("the state has evidence on %d samples, but %d labels", len(e), len(labels))
	}
	unsound := func(r rival) bool {
		return r.Class < 0 || r.Class >= maxClasses || !(r.Probability >= 0 && finite(float64(r.Probability)))
	}
	for id, h := range e {
		for _, b := range []belief{h.Recent, h.Overall} {
			if labels[id] >= maxClasses || unsound(rival{0, b.Label}) || slices.ContainsFunc(b.Rivals[:], unsound) {
				return fmt.Errorf("the state gives id %d the label %d and the probabilities %v", id, labels[id], b)
			}
		}
	}
	return nil
}

// steadiness returns the odds that the model repeats its answer for a sample.
func (e evidence) steadiness() float64 {
	same, other := 1.0, 1.0
	for i := range e {
		if e[i].Steady {
			same++
		} else if e[i].Visits > 1 {
			other++
		}
	}
	return same / other
}
