package train

import (
	"context"
	"fmt"
	"math/rand/v2"

	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/online"
)

// A Problem is a model and its data.
type Problem struct {
	// Samples is their number. Their ids count from 0.
	Samples int
	// Batch puts the graph's inputs for the given samples into dst, which is
	// empty or holds an earlier batch. It draws any randomness from rng.
	Batch func(dst nn.Tensors, ids []int, rng *rand.Rand) error
	// Build adds the model to b, with an input for each tensor of the batch. It
	// is called once for each set of shapes that Batch gives, and once more if
	// such a batch is evaluated without learning. It need not check b.Err, which
	// is reported before any error of its own.
	Build func(b *nn.Builder, batch nn.Tensors) (Losses, error)
	// Shape, if not nil, tells without loading them which batches have the same
	// shapes, by giving those one name. An [nn.Precompiler] then compiles all the
	// steps from the start. A wrong answer costs only time.
	Shape func(ids []int) string
	// Parts, if not nil, weighs what lies within the samples. Give each run a new one.
	Parts Parts
}

// Parts gives weights to what lies within a sample, such as an image's boxes. It has a
// table of its own, and the model's graph applies those weights. Samples are still
// what is drawn, and each still has a weight as a whole.
type Parts interface {
	// Weigh adds the present weights to a loaded batch, as tensors of new names.
	Weigh(batch nn.Tensors, ids []int) error
	// Record takes the outputs of [Losses.WithEvidence] for a batch that begins with the ids.
	Record(batch, evidence nn.Tensors, ids []int) error
	// VStep sets the weights, whenever those of the samples are set.
	VStep() error
	// State returns all that has been gathered, and Restore goes back to it.
	State() ([]byte, error)
	Restore([]byte) error
}

// Losses are nodes with one value for each sample of a batch.
type Losses struct {
	// Train is the loss whose weighted mean the optimizer lowers.
	Train *gorgonia.Node
	// Table is the loss that sets the weights. Nil means Train.
	Table *gorgonia.Node
	// Logits and Labels, if not nil, are a classifier's, and take the place of Table.
	// The logits have a row for each sample.
	Logits, Labels *gorgonia.Node

	terms, evidence *map[string]*gorgonia.Node // pointers, so that == works
}

// WithTerms returns l with named parts of the loss, such as a detector's for
// classes and for boxes. They reach the recorder, any [online.Judge] and the result.
func (l Losses) WithTerms(terms map[string]*gorgonia.Node) Losses {
	l.terms = &terms
	return l
}

// WithEvidence returns l with outputs for the problem's [Parts]. Each has a row for each sample.
func (l Losses) WithEvidence(evidence map[string]*gorgonia.Node) Losses {
	l.evidence = &evidence
	return l
}

// Progress is what a recorder sees after a step.
type Progress struct {
	// Step counts from 1.
	Step int
	// Loss is the weighted mean of the batch's Train losses, before the update.
	Loss float64
	// Rate is the step's learning rate.
	Rate float64
	// Lambda is the age, 0 during the warm-up, and Admitted the share of all
	// samples whose weight is at least one half.
	Lambda, Admitted float64

	terms *map[string]float64 // a pointer, so that == works
}

// Terms returns the batch's weighted mean of each of the model's loss terms.
func (p Progress) Terms() map[string]float64 {
	if p.terms == nil {
		return nil
	}
	return *p.terms
}

// State is a run between two steps. It needs no random state, since each step's
// randomness follows from the seed and the step's number.
type State struct {
	// Step is the number of steps taken.
	Step   int
	Engine nn.State
	Table  online.State
	// Sampler is the state of the run's sampler after Step batches, if it has one.
	Sampler []byte
	// Difficulty is what [Settings.Rescore] last gave the sampler, if anything.
	Difficulty []float64
	// Parts is the state of the problem's parts, if it has any.
	Parts []byte
}

// A Result is the table at the end of a run. The model is left in the engine.
type Result struct {
	// Losses and Weights are by id. Samples that no batch drew are evaluated at
	// the end, and the weights are those of these very losses.
	Losses, Weights []float64
	// Lambda is the last age, or 0 for a Plain run.
	Lambda float64
	// Terms has the model's loss terms by name, each by id.
	Terms map[string][]float64
	// Draws counts, by id, the times that each sample was drawn, in a run with a
	// Sampler or Judge.
	Draws []int
	// Table is all that the table has gathered, for a judge to say more of.
	Table online.State
}

// A NonFiniteError is a step at which some losses were NaN or infinite.
type NonFiniteError struct {
	Step   int   // counts from 1
	IDs    []int // the samples with such a loss, which count from 0
	Losses []float64
}

func (e *NonFiniteError) Error() string {
	return fmt.Sprintf("at step %d the loss is not finite for %d samples, first %v for id %d: try a lower learning rate",
		e.Step, len(e.IDs), e.Losses[0], e.IDs[0])
}

// Run trains the problem's model on the engine, which should be new. When the
// context is cancelled it gives a last checkpoint and returns the context's error.
func Run(ctx context.Context, engine nn.Engine, problem Problem, settings Settings) (*Result, error) {
	l, err := newLoop(engine, problem, settings)
	if err != nil {
		return nil, err
	}
	if err := l.train(ctx); err != nil {
		return nil, err
	}
	return l.finish(ctx)
}
