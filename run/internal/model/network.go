package model

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/run/internal/data"
)

// A network gives a classifier's logits, on an engine.
type network struct {
	// inputs puts some images into a batch. For predicting, rng is nil.
	inputs func(dst nn.Tensors, from *data.Gallery, ids []int, rng *rand.Rand) error
	logits func(b *nn.Builder, batch nn.Tensors, training bool) *gorgonia.Node
	values int // that one image has in a batch
	sample int // the most held-out images to score during a run, or 0 for all

	engine  nn.Engine
	batch   int        // images to a run of the program
	program nn.Program // gives logits; compiled at its first use
}

// fromImages makes a network's inputs out of a model's.
func fromImages(inputs func(nn.Tensors, *dataset.Images, []int, *rand.Rand) error) func(nn.Tensors, *data.Gallery, []int, *rand.Rand) error {
	return func(dst nn.Tensors, from *data.Gallery, ids []int, rng *rand.Rand) error {
		images, at, err := from.Fetch(ids)
		if err != nil {
			return err
		}
		return inputs(dst, images, at, rng)
	}
}

// start refuses a batch too large to hold.
func (n *network) start(engine nn.Engine, batch int) error {
	const mostValues = 1 << 28 // with their gradients they take 2 GiB
	if most := mostValues / n.values; batch < 1 || batch > most {
		return fmt.Errorf("the batch size is %d; for this model it must be between 1 and %d", batch, most)
	}
	n.engine, n.batch = engine, batch
	return nil
}

// A guess is the likeliest class of an image.
type guess struct {
	class       int
	probability float64
}

// classify returns a guess for each of the ids.
func (n *network) classify(ctx context.Context, from *data.Gallery, ids []int) ([]guess, error) {
	guesses := make([]guess, 0, len(ids))
	err := n.each(ctx, from, ids, func(logits []float32) { guesses = append(guesses, likeliest(logits)) })
	return guesses, err
}

func likeliest(logits []float32) guess {
	top, sum := slices.Max(logits), 0.0
	for _, z := range logits {
		sum += math.Exp(float64(z - top))
	}
	return guess{slices.Index(logits, top), 1 / sum}
}

// each calls do with the outputs for each of the ids, in order. They last only for the call.
func (n *network) each(ctx context.Context, from *data.Gallery, ids []int, do func(outputs []float32)) error {
	batch := nn.Tensors{}
	for some := range slices.Chunk(ids, n.batch) {
		// A short last batch repeats its last image, and keeps the shape.
		err := cmp.Or(ctx.Err(), n.inputs(batch, from, append(some, slices.Repeat(some[len(some)-1:], n.batch-len(some))...), nil))
		if err == nil && n.program == nil {
			err = n.compile(batch)
		}
		if err != nil {
			return err
		}
		outputs, err := n.program.Run(batch, 0)
		if err != nil {
			return err
		}
		all := outputs["logits"]
		for i, id := range some {
			row := all.Data[i*all.Shape[1]:][:all.Shape[1]]
			if top := float64(slices.Max(row)); math.IsNaN(top - top) {
				return fmt.Errorf("the model's output for image %d is not finite: train with a lower learning rate", id+1)
			}
			do(row)
		}
	}
	return nil
}

func (n *network) compile(batch nn.Tensors) error {
	b := nn.NewBuilder(gorgonia.NewGraph(), 0)
	step, err := b.Step(map[string]*gorgonia.Node{"logits": n.logits(b, batch, false)})
	if err != nil {
		return err
	}
	learned, err := n.engine.State()
	if err != nil {
		return err
	}
	for _, param := range slices.Concat(step.Params, step.Held) { // the engine would make up what it lacks
		if _, ok := learned.Params[param.Name()]; !ok {
			return fmt.Errorf("the model has no values for %s", param.Name())
		}
	}
	n.program, err = n.engine.Compile(step)
	return err
}
