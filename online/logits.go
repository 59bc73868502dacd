package online

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/go-spl/spl/mm"
)

// Kept is the number of a sample's largest logits that a table uses.
const Kept = 4

const maxClasses = 1 << 24

// A Top is all that a table needs of one sample's logits, however many classes there are.
type Top struct {
	// Label is the label's logit, and LogSumExp is ln Σ exp(logit) over all classes.
	Label, LogSumExp float32
	// Logits are the largest, in falling order, and Classes are theirs. With fewer
	// classes than places, the rest are ignored.
	Logits  [Kept]float32
	Classes [Kept]int32
}

// The terms that a judge is given for logits: the hinge loss, and the two classes
// with the highest logits.
const hingeTerm, firstTerm, secondTerm = "hinge", "first", "second"

// summarize gives a classifier's batch its Top, its losses and, for a judge, their terms.
func (b Batch) summarize(judged bool) (Batch, error) {
	n := len(b.IDs)
	if b.Logits != nil {
		if b.Classes = len(b.Logits) / max(1, n); b.Classes < 2 || len(b.Logits) != n*b.Classes || len(b.Labels) != n {
			return b, fmt.Errorf("the batch has %d ids, %d labels and %d logits; each id needs a label, and a logit for each of two classes or more", n, len(b.Labels), len(b.Logits))
		}
		b.Top = make([]Top, n)
	}
	if len(b.Top) != n || len(b.Labels) != n || b.Classes < 2 || b.Classes > maxClasses {
		return b, fmt.Errorf("the batch has %d ids, %d labels, %d tops and %d classes; each id needs a label and a top, of 2 to %d classes", n, len(b.Labels), len(b.Top), b.Classes, maxClasses)
	}
	hinge, first, second := make([]float32, n), make([]float32, n), make([]float32, n)
	for i, label := range b.Labels {
		if label < 0 || label >= b.Classes {
			return b, fmt.Errorf("id %d has the label %d, outside the classes 0 to %d", b.IDs[i], label, b.Classes-1)
		}
		if b.Logits != nil {
			b.Top[i] = topOf(b.Logits[i*b.Classes:][:b.Classes], label)
		}
		top := &b.Top[i]
		if err := top.check(b.IDs[i], b.Classes); err != nil {
			return b, err
		}
		rival := top.Logits[0]
		if int(top.Classes[0]) == label {
			rival = top.Logits[1]
		}
		hinge[i], first[i], second[i] = max(0, 1+(rival-top.Label)), float32(top.Classes[0]), float32(top.Classes[1])
	}
	if b.Losses = hinge; judged {
		terms := map[string][]float32{hingeTerm: hinge, firstTerm: first, secondTerm: second}
		maps.Copy(terms, b.Terms)
		b.Terms = terms
	}
	return b, nil
}

// topOf puts the first of equal logits first.
func topOf(logits []float32, label int) Top {
	top, sum := Top{Label: logits[label]}, 0.0
	for class, z := range logits {
		at := min(class, Kept)
		for ; at > 0 && z > top.Logits[at-1]; at-- {
			if at < Kept {
				top.Logits[at], top.Classes[at] = top.Logits[at-1], top.Classes[at-1]
			}
		}
		if at < Kept {
			top.Logits[at], top.Classes[at] = z, int32(class)
		}
	}
	for _, z := range logits {
		sum += exp(float64(z - top.Logits[0]))
	}
	top.LogSumExp = top.Logits[0] + float32(math.Log(sum))
	return top
}

// check lets a logit be −∞, which rules its class out.
func (t *Top) check(id, classes int) error {
	if loss := float64(t.LogSumExp - t.Label); !finite(loss) {
		return &mm.LossError{Index: id, Loss: loss}
	}
	for i, class := range t.Classes[:min(Kept, classes)] {
		if class < 0 || int(class) >= classes || slices.Contains(t.Classes[:i], class) || !(t.Logits[i] <= t.Logits[max(0, i-1)]) {
			return fmt.Errorf("id %d has the top logits %v of the classes %v; they must be in falling order, and of different classes from 0 to %d", id, t.Logits, t.Classes, classes-1)
		}
	}
	return nil
}

// probability allows for a sum that was rounded more coarsely than the logit.
func (t *Top) probability(logit float32) float32 {
	return float32(exp(float64(min(0, logit-t.LogSumExp))))
}
