package online

import (
	"fmt"
	"math"

	"github.com/go-spl/spl/internal/order"
	"github.com/go-spl/spl/mm"
)

// Boxes returns the default for a detector's single boxes. It judges the answer to one question,
// which has so many choices: whether there is an object at a box, or which class it has. Report
// the box head's logits for those choices with [Table.ReportLogits]. groups has each box's class.
//
// Let p be the annotation's mean probability over the last few visits. Its loss is ln(q/p), and its
// weight is one half where p is a quarter of q, which was found by trial. q is the chance of
// picking that answer by mistake, 1/(choices − 1), or else the upper quartile of p in the group if
// that is less. So a class that the detector has yet to learn is no fault.
//
// The more annotations are wrong, the less evidence it takes to doubt one. So if over a
// twentieth have a p under 1/choices, that chance is raised in proportion to their share.
//
// This is more lenient than [Classifier], since a detector is slow to tell like classes
// apart. It repeats its mistakes long before it could be trusted to drop the boxes.
func Boxes(choices int, groups []int) Settings {
	return Settings{Judge: support{choices, groups}, Pace: mm.Cutoff{Loss: math.Log(4)}}
}

// fewDoubted is about the share of sound boxes that a detector doubts when its warm-up ends.
const fewDoubted = 0.05

// support is the judge of [Boxes].
type support struct {
	choices int
	groups  []int
}

func (j support) Losses(dst []float64, table *State) error {
	if len(j.groups) != len(dst) {
		return fmt.Errorf("groups are given for %d samples, but there are %d", len(j.groups), len(dst))
	}
	probabilities, byGroup := make([]float64, len(dst)), map[int][]float64{}
	var seen, doubted float64
	for id, group := range j.groups {
		if !table.Seen[id] {
			continue
		}
		if table.Evidence == nil {
			return errNoLogits
		}
		probabilities[id] = max(float64(table.Evidence[id].Recent.Label), leastProbability)
		byGroup[group] = append(byGroup[group], probabilities[id])
		if seen++; probabilities[id]*float64(j.choices) < 1 {
			doubted++
		}
	}
	expected, mistake := map[int]float64{}, max(1, doubted/max(1, seen)/fewDoubted)/float64(max(1, j.choices-1))
	for group, values := range byGroup {
		expected[group] = min(order.Quantile(values, nil, 0.75), mistake)
	}
	for id, group := range j.groups {
		dst[id] = max(0, math.Log(expected[group]/probabilities[id]))
	}
	return nil
}
