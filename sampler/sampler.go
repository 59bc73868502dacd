// Package sampler decides which examples a training run draws, and when: easy
// ones first, without neglecting the rare classes.
//
// It follows Soviany's "Curriculum Learning with Diversity for Supervised
// Computer Vision Tasks". Batch t, counting from 0, is drawn with replacement,
// each example in proportion to its weight
//
//	w = (1 − (αd + (1−α)u)·exp(−γt))ᵏ
//
// Here d is the example's difficulty, scaled to lie between −1 and 1. The number
// of objects drawn so far from each class is scaled likewise, and u is the mean of
// that over the example's objects, or 0 if it has none. So an easy example of
// neglected classes starts with a weight near 2ᵏ, and all weights tend to 1. That
// is the [Diverse] sampler.
//
// Where classes differ much in size, choose [Balanced]. It favours the rare ones to the
// end of the run, needs no difficulties, and does not shun examples with many objects, as
// the mean u does. The other [Kinds] are what these two are compared with.
//
// A class that has no object in the data could never catch up, so it is left out
// of the scaling. Some example therefore always has a positive weight.
//
// A [Sampler] is one endless stream, fixed by its data and [Settings]. Workers
// need not talk to share it: each computes all of it, which takes microseconds a
// batch however many examples there are, and keeps its own positions.
package sampler

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
)

// A rule is the distribution over the examples that one kind draws from.
type rule interface {
	// moveTo sets the batch's number, and the objects drawn before it by class.
	moveTo(step int, drawn []int)
	draw(batch []int, random *rand.Rand)
	// weights writes numbers in proportion to the probabilities, not all 0.
	weights(dst []float64)
}

// A Sampler is an endless stream of batches. It is not safe for concurrent use:
// give each worker its own.
type Sampler struct {
	examples        Examples
	recipe          recipe
	gammas          []float64 // what the settings mean, now and in the first release, whose states keep theirs
	worker, workers int
	rule            rule
	digest          string // of the examples; empty until it is needed

	// These two are all that changes, as each batch has random numbers of its own.
	step  int
	drawn []int // objects, by class

	source rand.ChaCha8
	batch  []int
}

// New returns the start of a stream over the examples added so far. Any number
// of samplers can share the examples.
func New(examples *Examples, settings Settings) (*Sampler, error) {
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	if examples == nil || examples.err == nil && examples.Len() == 0 {
		return nil, errors.New("there are no examples to draw from")
	}
	if examples.err != nil {
		return nil, examples.err
	}
	firstGamma := cmp.Or(settings.Gamma, new(settings.gammaFor(fullFade)))
	settings = settings.withDefaults()
	s := &Sampler{
		examples: *examples, recipe: settings.recipe(), worker: settings.Worker, workers: settings.Workers,
		drawn: make([]int, examples.numClasses), batch: make([]int, settings.Batch), gammas: []float64{*settings.Gamma, *firstGamma},
	}
	s.rule = newRule(&s.examples, s.recipe)
	return s, nil
}

func newRule(examples *Examples, r recipe) rule {
	switch r.Kind {
	case Uniform:
		return uniform(examples.Len())
	case Classic:
		return newClassic(examples.difficulty, r)
	case RepeatFactor:
		return newRepeating(examples, r.Threshold)
	}
	return newEnvelope(newFormula(examples, r))
}

// SetDifficulty gives every example a new difficulty from the next batch on, such as
// its latest loss. It takes as long as [New]. The workers of a stream must all do so
// at the same step. The state does not hold the scores: save them beside it, and set
// them again before [Sampler.Restore].
func (s *Sampler) SetDifficulty(scores []float64) error {
	if len(scores) != s.examples.Len() {
		return fmt.Errorf("there are %d difficulty scores for %d examples", len(scores), s.examples.Len())
	}
	for i, score := range scores {
		if err := checkDifficulty(i, score); err != nil {
			return err
		}
	}
	s.examples.difficulty, s.digest = slices.Clone(scores), ""
	s.rule = newRule(&s.examples, s.recipe)
	return nil
}

// Next appends the indices in the next batch to dst, which may be nil, and returns
// the result. One of several workers gets only its own positions: Batch/Workers of
// them if that is whole, and otherwise that many on average.
func (s *Sampler) Next(dst []int) []int {
	s.rule.moveTo(s.step, s.drawn)
	s.rule.draw(s.batch, s.random())
	for i, example := range s.batch {
		for _, class := range s.examples.objects(example) {
			s.drawn[class]++
		}
		if (s.step*len(s.batch)+i)%s.workers == s.worker {
			dst = append(dst, example)
		}
	}
	s.step++
	return dst
}

// random returns the generator of the current batch.
func (s *Sampler) random() *rand.Rand {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[0:], s.recipe.Seed)
	binary.LittleEndian.PutUint64(key[8:], uint64(s.step))
	copy(key[16:], stateFormat) // apart from other uses of the same seed
	s.source.Seed(key)
	return rand.New(&s.source)
}

// Step returns the number of batches drawn so far.
func (s *Sampler) Step() int { return s.step }

// Probabilities returns each example's chance of filling any one position in the
// next batch. It uses dst if that has the room, and visits every example.
func (s *Sampler) Probabilities(dst []float64) []float64 {
	dst = slices.Grow(dst[:0], s.examples.Len())[:s.examples.Len()]
	s.rule.moveTo(s.step, s.drawn)
	s.rule.weights(dst)
	var total float64
	for _, w := range dst {
		total += w
	}
	for i := range dst {
		dst[i] /= total
	}
	return dst
}
