package audit

import (
	"errors"
	"fmt"

	"github.com/go-spl/spl/dataset"
)

// Labels returns the findings in a set of classification images, the surest first,
// given each image's probability of a wrong label and its likeliest other class.
func Labels(set *dataset.Set, wrong []float64, suggested []int) ([]Finding, error) {
	labels, err := labelsOf(set)
	if err != nil {
		return nil, err
	}
	if len(wrong) != set.Len() || len(suggested) != set.Len() {
		return nil, fmt.Errorf("there are %d scores and %d suggestions for %d images", len(wrong), len(suggested), set.Len())
	}
	var findings []Finding
	for i, e := range set.Examples {
		if wrong[i] >= 0 && wrong[i] < minScore {
			continue // it needs no suggestion
		}
		if !isProbability(wrong[i]) || suggested[i] < 0 || suggested[i] >= len(set.Classes) {
			return nil, fmt.Errorf("image %s has the score %v and the suggestion %d; they must lie from 0 to 1, and from 0 to %d", e.ID, wrong[i], suggested[i], len(set.Classes)-1)
		}
		findings = append(findings, Finding{
			ID: e.ID, File: e.File, Kind: WrongLabel, Score: wrong[i],
			Label: set.Classes[labels[i]].Name, Suggestion: set.Classes[suggested[i]].Name,
		})
	}
	return ranked(findings), nil
}

func labelsOf(set *dataset.Set) ([]int, error) {
	if set.Len() == 0 {
		return nil, errors.New("the set has no images")
	}
	labels := make([]int, set.Len())
	for i, e := range set.Examples {
		if len(e.Objects) != 1 || !e.Objects[0].Box.Empty() {
			return nil, fmt.Errorf("image %s is annotated with boxes and not with one class, so it needs detections to compare with", e.ID)
		}
		labels[i] = e.Objects[0].Class
	}
	return labels, nil
}
