package latentsvm

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A model is the w-step: an mm.Penalized whose losses are the slacks.
type model[X, Y, H any] struct {
	task     Task[X, Y, H]
	examples []Example[X, Y, H]
	// cost is C/n, the cost of one example's slack.
	cost, tolerance float64

	w, slacks []float64
	hidden    []H
	rounds    int
	dual      *dual
	// dense and packed are room for one feature vector.
	dense  []float64
	packed sparse
}

const (
	maxDimension = 1 << 28
	// maxSearches ends the cutting planes on a task whose maximizations are inexact.
	maxSearches = 500
	// largest is the greatest feature or loss whose squares can be summed.
	largest = 1e100
)

func newModel[X, Y, H any](task Task[X, Y, H], examples []Example[X, Y, H], settings Settings) (*model[X, Y, H], error) {
	if task == nil || len(examples) == 0 {
		return nil, errors.New("there is no task, or there are no examples")
	}
	n, dimension := len(examples), task.Dimension()
	if dimension < 1 || dimension > maxDimension {
		return nil, fmt.Errorf("the task's dimension is %d; it must lie between 1 and %d", dimension, maxDimension)
	}
	m := &model[X, Y, H]{
		task: task, examples: examples, cost: settings.C / float64(n), tolerance: settings.Tolerance,
		w: make([]float64, dimension), dense: make([]float64, dimension), slacks: make([]float64, n), hidden: make([]H, n),
		dual: newDual(n, dimension),
	}
	for i, e := range examples {
		if err := m.setHidden(i, e.Hidden); err != nil {
			return nil, &ExampleError{i, err}
		}
	}
	return m, m.search(m.w, m.slacks)
}

func (m *model[X, Y, H]) Len() int { return len(m.examples) }

func (m *model[X, Y, H]) Losses(dst []float64) { copy(dst, m.slacks) }

func (m *model[X, Y, H]) Penalty() float64 { return floats.Dot(m.w, m.w) / (2 * m.cost) }

func (m *model[X, Y, H]) objective(weights []float64) float64 {
	return m.cost * (m.Penalty() + floats.Dot(weights, m.slacks))
}

// Fit is one round of CCCP on the weighted examples, or at first the warm-up.
func (m *model[X, Y, H]) Fit(ctx context.Context, weights []float64) error {
	rounds := 1
	if m.rounds == 0 {
		rounds = warmUpRounds
	}
	_, err := m.descend(ctx, weights, rounds)
	return err
}

// descend solves and imputes in turn. Neither step raises the objective.
func (m *model[X, Y, H]) descend(ctx context.Context, weights []float64, rounds int) (settled bool, err error) {
	for range rounds {
		before := m.objective(weights)
		solved, err := m.solve(ctx, weights)
		if err != nil {
			return false, err
		}
		if err := m.impute(); err != nil {
			return false, err
		}
		m.rounds++
		// Gains come slowly on a plateau, so they must be well within the tolerance.
		if before-m.objective(weights) <= m.tolerance/10*before {
			return solved, nil
		}
	}
	return false, nil
}

// solve minimizes the objective with the hidden values held, by cutting planes. It
// keeps the best w that it meets, so stopping early does no harm.
func (m *model[X, Y, H]) solve(ctx context.Context, weights []float64) (solved bool, err error) {
	best, slacks := m.objective(weights), make([]float64, m.Len())
	m.dual.setCosts(weights, m.cost)
	for range maxSearches {
		if err := ctx.Err(); err != nil {
			return false, err
		}
		bound := m.dual.ascend(max(best-m.dual.value(), m.tolerance*best) / 4)
		if err := m.search(m.dual.w, slacks); err != nil {
			return false, err
		}
		if primal := floats.Dot(m.dual.w, m.dual.w)/2 + m.cost*floats.Dot(weights, slacks); primal < best {
			best = primal
			copy(m.w, m.dual.w)
			copy(m.slacks, slacks)
		}
		if best-bound <= m.tolerance*best {
			return true, nil
		}
	}
	return false, nil
}

// search does loss-augmented inference under w, adds each example's most violated
// plane to the dual, and writes the slacks.
func (m *model[X, Y, H]) search(w, slacks []float64) error {
	for i, e := range m.examples {
		y, h, err := m.task.Rival(w, e.Input, e.Label)
		if err != nil {
			return &ExampleError{i, err}
		}
		violated := plane{loss: m.task.Loss(e.Label, y, h)}
		if !(violated.loss >= 0 && violated.loss <= largest) {
			return &ExampleError{i, fmt.Errorf("the loss is %v; it must lie between 0 and %v", violated.loss, largest)}
		}
		if violated.features, err = m.features(e.Input, y, h); err != nil {
			return &ExampleError{i, err}
		}
		slacks[i] = m.dual.blocks[i].add(violated, w)
	}
	return nil
}

// impute moves each hidden value to its best under w, which lowers its slack by as
// much as it raises the truth's score.
func (m *model[X, Y, H]) impute() error {
	for i, e := range m.examples {
		before := m.dual.blocks[i].truth().dot(m.w)
		h, err := m.task.Impute(m.w, e.Input, e.Label)
		if err == nil {
			err = m.setHidden(i, h)
		}
		if err != nil {
			return &ExampleError{i, err}
		}
		m.slacks[i] = max(0, m.slacks[i]+before-m.dual.blocks[i].truth().dot(m.w))
	}
	return nil
}

func (m *model[X, Y, H]) setHidden(i int, h H) error {
	e := m.examples[i]
	if loss := m.task.Loss(e.Label, e.Label, h); loss != 0 {
		return fmt.Errorf("the loss of its own label is %v; it must be 0", loss)
	}
	features, err := m.features(e.Input, e.Label, h)
	m.hidden[i], m.dual.blocks[i].planes[0].features = h, slices.Clone(features)
	return err
}

// features returns Φ(x, y, h), which lasts until the next call.
func (m *model[X, Y, H]) features(x X, y Y, h H) (sparse, error) {
	clear(m.dense)
	if err := m.task.Features(m.dense, x, y, h); err != nil {
		return nil, err
	}
	m.packed = m.packed[:0]
	for j, value := range m.dense {
		if value == 0 {
			continue
		}
		if !(math.Abs(value) <= largest) {
			return nil, fmt.Errorf("the feature at index %d is %v; it must be a number of size at most %v", j, value, largest)
		}
		m.packed = append(m.packed, term{j, value})
	}
	return m.packed, nil
}
