package experiments

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/go-spl/spl/dataset"
)

const (
	// One of validationFolds is held back to choose a network by, labels as they are.
	validationFolds = 10
	stoppingChecks  = 40
	cleanlabFolds   = 3
)

// stopEarly keeps the best network of one full run.
func (s noiseStudy) stopEarly(ctx context.Context, images *dataset.Images) (float64, error) {
	return s.bestValidated(ctx, images, stoppingChecks, s.recipe.Steps)
}

// chooseLength keeps the best of five runs that together are as long as a full one.
// Unlike a run that is stopped, each ends at a low learning rate.
func (s noiseStudy) chooseLength(ctx context.Context, images *dataset.Images) (float64, error) {
	steps := s.recipe.Steps
	return s.bestValidated(ctx, images, 1, steps/32, steps/16, steps/8, steps/4, steps/2)
}

// bestValidated makes a run of each length, and returns the held-out accuracy of
// the network that agreed best with the labels of the validation rows.
func (s noiseStudy) bestValidated(ctx context.Context, images *dataset.Images, checks int, lengths ...int) (accuracy float64, err error) {
	training, validation, _ := s.splitFold(images, 0, validationFolds)
	best := -1.0
	for _, steps := range lengths {
		err := s.trainPlainly(ctx, training, steps, checks, func(n plainNetwork) error {
			agreement, err := n.accuracy(validation)
			if err == nil && agreement > best {
				best = agreement
				accuracy, err = n.accuracy(s.heldOut)
			}
			return err
		})
		if err != nil {
			return 0, err
		}
	}
	return accuracy, nil
}

// cleanlab spends half the steps on out-of-fold probabilities, and the other half on
// a new network for the rows that cleanlab does not flag.
func (s noiseStudy) cleanlab(ctx context.Context, images *dataset.Images) (accuracy float64, weights []float64, err error) {
	probabilities := make([][]float32, images.Len())
	for fold := range cleanlabFolds {
		rest, own, rows := s.splitFold(images, fold, cleanlabFolds)
		err := s.trainPlainly(ctx, rest, s.recipe.Steps/2/cleanlabFolds, 1, func(n plainNetwork) error {
			found, err := n.probabilities(own)
			for i := range found {
				probabilities[rows[i]] = found[i]
			}
			return err
		})
		if err != nil {
			return 0, nil, err
		}
	}
	if weights, err = askCleanlab(ctx, "", images.Labels, probabilities, s.recipe.Seed); err != nil {
		return 0, nil, err
	}
	kept := imagesWhere(images, func(row int) bool { return weights[row] > 0 })
	err = s.trainPlainly(ctx, kept, s.recipe.Steps/2, 1, func(n plainNetwork) (err error) {
		accuracy, err = n.accuracy(s.heldOut)
		return err
	})
	return accuracy, weights, err
}

const cleanlabScript = `
import json, sys
import numpy
from cleanlab.filter import find_label_issues
labels, values, seed = json.load(sys.stdin)
labels, values = numpy.array(labels), numpy.array(values, float)
%s
flagged = find_label_issues(labels, values, n_jobs=1)
json.dump([0 if row else 1 for row in flagged], sys.stdout)
`

// askCleanlab returns a weight of 0 for each row that cleanlab flags, and 1 for the others.
// The values are out-of-fold probabilities, or what the Python in prepare makes them from.
func askCleanlab(ctx context.Context, prepare string, labels []int, values [][]float32, seed uint64) (weights []float64, err error) {
	question, err := json.Marshal([]any{labels, values, seed})
	if err != nil {
		return nil, err
	}
	var complaints strings.Builder
	// -P keeps the working folder's files from standing in for modules.
	python := exec.CommandContext(ctx, cmp.Or(os.Getenv("SPL_PYTHON"), "python3"), "-P", "-c", fmt.Sprintf(cleanlabScript, prepare))
	python.Stdin, python.Stderr = bytes.NewReader(question), &complaints
	answer, err := python.Output()
	if err != nil {
		text := strings.TrimSpace(complaints.String())
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("SPL_PYTHON, or else python3, must be Python 3.11 or later with cleanlab: %s",
			cmp.Or(text[strings.LastIndex(text, "\n")+1:], err.Error())))
	}
	if json.Unmarshal(answer, &weights) != nil || len(weights) != len(labels) {
		return nil, fmt.Errorf("cleanlab did not answer for each of the %d rows, but with %.60q", len(labels), answer)
	}
	return weights, nil
}
