package online

import (
	"fmt"
	"maps"
	"slices"
)

// State is all that a [Table] has gathered. It survives encoding as JSON
// or gob exactly.
type State struct {
	// Losses and Weights are by id. A sample not yet Seen has loss 0 and weight 1.
	Losses  []float64 `json:"losses"`
	Weights []float64 `json:"weights"`
	Seen    []bool    `json:"seen"`
	// Steps and Reported count the batches and the losses since the last
	// v-step, or since the start.
	Steps    int `json:"steps"`
	Reported int `json:"reported"`
	// Paces counts the paces so far, and Lambda is the last one's age. Both are
	// 0 during the warm-up.
	Paces  int     `json:"paces"`
	Lambda float64 `json:"lambda"`
	// VSteps counts the v-steps so far.
	VSteps int `json:"v_steps,omitempty"`
	// Settled says that the last v-step changed no weight, and PaceDone that
	// the pace has ended.
	Settled  bool `json:"settled"`
	PaceDone bool `json:"pace_done"`

	// Terms has the latest values of the model's loss terms, by name and id.
	Terms map[string][]float64 `json:"terms,omitempty"`
	// Visited is the Step at which each sample was last seen.
	Visited []int `json:"visited,omitempty"`
	// Draws is where a loop may count the times that it drew each example. The table only keeps it.
	Draws []int `json:"draws,omitempty"`
	// Labels has the latest label of each sample whose logits were reported.
	Labels []int `json:"labels,omitempty"`
	// Evidence is the table's own summary of those logits: 80 bytes a sample, however many classes there are.
	Evidence evidence `json:"evidence,omitempty"`
	// Step counts all the training steps so far.
	Step int `json:"step,omitempty"`
}

// State returns a copy of the table's contents.
func (t *Table) State() State { return t.state.clone() }

// Restore puts back what State returned. Given the same settings, the table
// then goes on exactly as the first would have.
func (t *Table) Restore(state State) error {
	n := len(t.state.Losses)
	if len(state.Losses) != n || len(state.Weights) != n || len(state.Seen) != n {
		return fmt.Errorf("the table has %d samples, but the state has %d losses, %d weights and %d marks",
			n, len(state.Losses), len(state.Weights), len(state.Seen))
	}
	for id, v := range state.Weights {
		if loss := state.Losses[id]; !(v >= 0 && v <= 1) || !validLoss(loss) {
			return fmt.Errorf("the state gives id %d the loss %v and the weight %v", id, loss, v)
		}
	}
	for name, term := range state.Terms {
		if len(term) != n {
			return fmt.Errorf("the table has %d samples, but the state has %d values of %q", n, len(term), name)
		}
	}
	for _, counts := range [][]int{state.Visited, state.Labels} {
		if counts != nil && (len(counts) != n || slices.Min(counts) < 0) {
			return fmt.Errorf("the state needs a count of visits, and a label if it has any, for each of %d samples", n)
		}
	}
	if err := state.Evidence.check(state.Labels); err != nil {
		return err
	}
	if t.state = state.clone(); state.Visited == nil {
		t.state.Visited = make([]int, n)
	}
	return nil
}

func (s State) clone() State {
	s.Losses, s.Weights, s.Seen, s.Evidence = slices.Clone(s.Losses), slices.Clone(s.Weights), slices.Clone(s.Seen), slices.Clone(s.Evidence)
	s.Terms, s.Visited, s.Draws, s.Labels = maps.Clone(s.Terms), slices.Clone(s.Visited), slices.Clone(s.Draws), slices.Clone(s.Labels)
	for name, term := range s.Terms {
		s.Terms[name] = slices.Clone(term)
	}
	return s
}

// ofSeen returns the values of the samples seen so far.
func (s *State) ofSeen(values []float64) []float64 {
	kept := make([]float64, 0, len(values))
	for id, seen := range s.Seen {
		if seen {
			kept = append(kept, values[id])
		}
	}
	return kept
}
