package sampler

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/go-spl/spl/internal/order"
)

// The limits of a data set.
const (
	maxItems = math.MaxInt32 // examples and objects together
	maxClass = 1<<20 - 1
)

// Examples lists what a sampler needs to know of a data set: each example's
// difficulty and the classes of its objects. It takes 12 bytes an example and 4 an
// object, and holds up to 2³¹ − 1 of the two together. The zero value is empty.
type Examples struct {
	difficulty []float64
	classes    []int32 // of every object, example after example
	ends       []int32 // where each example's objects end in classes
	numClasses int     // the highest class, plus 1
	err        error   // the first fault in what was added
}

// Add appends an example, whose index is the number added before it. A higher
// difficulty is harder, in any unit. The classes are one for each object, so they
// may repeat or be none, and lie between 0 and 2²⁰ − 1. [New] reports bad values.
func (e *Examples) Add(difficulty float64, classes ...int) {
	if e.err = cmp.Or(e.err, checkDifficulty(e.Len(), difficulty), e.check(classes)); e.err != nil {
		return
	}
	for _, class := range classes {
		e.classes = append(e.classes, int32(class))
		e.numClasses = max(e.numClasses, class+1)
	}
	e.difficulty = append(e.difficulty, difficulty)
	e.ends = append(e.ends, int32(len(e.classes)))
}

func checkDifficulty(index int, difficulty float64) error {
	if math.IsNaN(difficulty) || math.IsInf(difficulty, 0) {
		return fmt.Errorf("the example at index %d has difficulty %v; it must be finite", index, difficulty)
	}
	return nil
}

func (e *Examples) check(classes []int) error {
	if e.Len()+len(e.classes) >= maxItems-len(classes) {
		return fmt.Errorf("a sampler holds up to %d examples and objects together", maxItems)
	}
	for _, class := range classes {
		if class < 0 || class > maxClass {
			return fmt.Errorf("the example at index %d has class %d; it must lie between 0 and %d", e.Len(), class, maxClass)
		}
	}
	return nil
}

// Len returns the number of examples.
func (e *Examples) Len() int { return len(e.difficulty) }

// objects returns the classes of example i's objects.
func (e *Examples) objects(i int) []int32 {
	if i == 0 {
		return e.classes[:e.ends[0]]
	}
	return e.classes[e.ends[i-1]:e.ends[i]]
}

// scaled returns the difficulties on the scale from −1 to 1.
func (e *Examples) scaled(scaling Scaling) []float64 {
	var values []float64
	if scaling == Rank {
		values = order.Ranks(e.difficulty)
	} else {
		values = slices.Clone(e.difficulty)
	}
	low, high := slices.Min(values), slices.Max(values)
	for i, x := range values {
		values[i] = scale(x, low, high)
	}
	return values
}

// scale is the paper's equation 1, and 0 where all values are equal.
func scale(x, low, high float64) float64 {
	if low == high {
		return 0
	}
	if math.IsInf(high-low, 0) {
		x, low, high = x/2, low/2, high/2
	}
	return (x-low)/(high-low)*2 - 1
}
