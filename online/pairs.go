package online

import (
	"errors"
	"math"
)

// leastLead keeps a weak model, whose own mistakes lower T(y, y), from dropping
// every image that it has not yet learned.
const leastLead = 0.3

// Pairs is the [Judge] of logits that gives each pair of a label and a rival class its own cutoff, and an
// image its hinge loss in units of that cutoff. The rival is the best class other
// than the label.
//
// Let T(k, y) be the share with the label y among the images that the model takes
// for class k. By Bayes' rule the rival k is likelier than the label y once its
// logit leads by ln(T(y, y)/T(k, y)). So a common mix-up needs little evidence, and a
// rare one much. But the model has trained on the label and leans to it, the more
// harmfully the more labels are wrong. So only T(y, y)³ of that lead is asked for,
// but at least 0.3 of it. Both were found by trial. Use it with mm.Cutoff{Loss: 1}.
type Pairs struct {
	// Classes is their number.
	Classes int
}

// Losses implements [Judge].
func (j Pairs) Losses(dst []float64, table *State) error {
	hinge, cutoffs, err := j.Cutoffs(table)
	for id, cutoff := range cutoffs {
		dst[id] = hinge[id] / cutoff
	}
	return err
}

// Cutoffs returns each sample's hinge loss and its cutoff, from the pairs among the samples seen.
func (j Pairs) Cutoffs(table *State) (hinge, cutoffs []float64, err error) {
	hinge, first, second := table.Terms[hingeTerm], table.Terms[firstTerm], table.Terms[secondTerm]
	if min(len(hinge), len(first), len(second), len(table.Labels)) < len(table.Seen) {
		return nil, nil, errors.New("the loss table lacks the terms of a classifier: report its logits")
	}
	cutoffs = make([]float64, len(table.Seen))
	taken, pairs := map[int]int{}, map[[2]int]int{}
	for id, label := range table.Labels {
		if table.Seen[id] {
			taken[int(first[id])]++
			pairs[[2]int{int(first[id]), label}]++
		}
	}
	share := func(class, label int) float64 { // with one image added to every pair
		return float64(pairs[[2]int{class, label}]+1) / float64(taken[class]+j.Classes)
	}
	for id, label := range table.Labels {
		rival := int(first[id])
		if rival == label {
			rival = int(second[id])
		}
		trust := share(label, label)
		cutoffs[id] = 1 + max(leastLead, trust*trust*trust)*max(0, math.Log(trust/share(rival, label)))
	}
	return hinge, cutoffs, nil
}
