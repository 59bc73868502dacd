package experiments

import "github.com/go-spl/spl/regularizer"

// A tally compares the samples that the weights flag with those wrongly labelled.
type tally struct{ Flagged, Wrong, Both int }

// countFlagged flags the samples that are not admitted.
func countFlagged(weights []float64, labels, truth []int) (t tally) {
	for i, v := range weights {
		flagged, wrong := v < regularizer.Admitted, labels[i] != truth[i]
		if flagged {
			t.Flagged++
		}
		if wrong {
			t.Wrong++
		}
		if flagged && wrong {
			t.Both++
		}
	}
	return t
}

// F1 is the harmonic mean of precision and recall, or 0 if there is neither.
func (t tally) F1() float64 { return 2 * float64(t.Both) / float64(max(1, t.Flagged+t.Wrong)) }
