package nn

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/go-spl/spl/nn/internal/op"
)

// Builder adds inputs, parameters and ops to a Gorgonia graph.
//
// So that a model reads as its formula, the methods return no errors. After the
// first mistake they all return nil, and [Builder.Err] says what it was.
type Builder struct {
	graph  *gorgonia.ExprGraph
	seed   uint64
	params gorgonia.Nodes
	held   gorgonia.Nodes
	next   map[string]*gorgonia.Node
	err    error
	eval   bool
}

// NewBuilder returns a builder that adds to graph. A parameter's starting
// values follow from seed and its name alone, so they do not move when the rest
// of the model changes.
func NewBuilder(graph *gorgonia.ExprGraph, seed uint64) *Builder {
	return &Builder{graph: graph, seed: seed, next: map[string]*gorgonia.Node{}}
}

// Err returns the first mistake made with b.
func (b *Builder) Err() error { return b.err }

// Fail records a mistake that a model has found, unless there is an earlier one.
func (b *Builder) Fail(err error) { b.err = cmp.Or(b.err, err) }

// Eval says that the graph is for predicting, as PyTorch's eval does: from here on,
// [Builder.BatchNorm] goes by the running moments.
func (b *Builder) Eval() { b.eval = true }

// Params returns the parameters made so far, in order.
func (b *Builder) Params() gorgonia.Nodes { return slices.Clone(b.params) }

// Input adds a tensor that each run is given under this name.
func (b *Builder) Input(name string, shape ...int) *gorgonia.Node {
	return b.leaf(name, shape)
}

// Param adds a tensor to be learned, which starts as a copy of initial.
func (b *Builder) Param(name string, initial Tensor) *gorgonia.Node {
	node := b.leafHolding(name, initial)
	if node != nil {
		b.params = append(b.params, node)
	}
	return node
}

// Held adds a tensor that the engine keeps by name, saves and restores like a
// parameter, but does not learn: the weight of a frozen layer, say. It starts as
// a copy of initial.
func (b *Builder) Held(name string, initial Tensor) *gorgonia.Node {
	node := b.leafHolding(name, initial)
	if node != nil {
		b.held = append(b.held, node)
	}
	return node
}

// Start changes the starting values of a parameter or held tensor that a layer
// has added, to a copy of initial.
func (b *Builder) Start(name string, initial Tensor) {
	kept := slices.Concat(b.params, b.held)
	if at := slices.IndexFunc(kept, func(n *gorgonia.Node) bool { return n.Name() == name }); at >= 0 {
		b.hold(kept[at], initial)
	} else {
		b.fail("there is no parameter %q to start", name)
	}
}

// Constant adds a tensor that never changes. Use it in place of
// gorgonia.NewConstant, which takes two large tensors for one if they differ
// only in the middle.
func (b *Builder) Constant(value Tensor) *gorgonia.Node {
	return b.leafHolding(fmt.Sprintf("constant#%d", len(b.graph.AllNodes())), value)
}

// Fill adds a constant that has one value throughout.
func (b *Builder) Fill(value float64, shape ...int) *gorgonia.Node {
	return b.Broadcast(b.Constant(Tensor{Data: []float32{float32(value)}}), shape...)
}

// Uniform returns starting values for the named tensor, uniform within ±bound.
func (b *Builder) Uniform(name string, bound float64, shape ...int) Tensor {
	return b.draw(name, shape, func(rng *rand.Rand) float64 { return bound * (2*rng.Float64() - 1) })
}

// Normal returns starting values for the named tensor, normal about 0.
func (b *Builder) Normal(name string, deviation float64, shape ...int) Tensor {
	return b.draw(name, shape, func(rng *rand.Rand) float64 { return deviation * rng.NormFloat64() })
}

func (b *Builder) draw(name string, shape []int, sample func(*rand.Rand) float64) Tensor {
	if isEmpty(shape) {
		b.fail("%q has the empty shape %v", name, shape)
	}
	if b.err != nil {
		return Tensor{}
	}
	rng := rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendf(nil, "%d %s", b.seed, name))))
	values := NewTensor(shape...)
	for i := range values.Data {
		values.Data[i] = float32(sample(rng))
	}
	return values
}

func isEmpty(shape []int) bool { return slices.ContainsFunc(shape, func(n int) bool { return n < 1 }) }

// leaf adds a node with no operands. Gorgonia would hand back an earlier node
// for a name that is empty or repeated, and a TapeMachine confuses leaves whose
// hashes collide, so all three are mistakes.
func (b *Builder) leaf(name string, shape []int) *gorgonia.Node {
	earlier := b.graph.AllNodes()
	switch {
	case b.err != nil:
		return nil
	case name == "":
		return b.fail("a tensor of shape %v has no name", shape)
	case isEmpty(shape):
		return b.fail("%q has the empty shape %v", name, shape)
	case slices.ContainsFunc(earlier, func(n *gorgonia.Node) bool { return n.Op() == nil && n.Name() == name }):
		return b.fail("the name %q is used twice", name)
	}
	node := gorgonia.NewTensor(b.graph, tensor.Float32, len(shape), gorgonia.WithShape(shape...), gorgonia.WithName(name))
	if slices.ContainsFunc(earlier, func(n *gorgonia.Node) bool { return n.Op() == nil && n.Hashcode() == node.Hashcode() }) {
		return b.fail("the name %q has the same hash as another node: choose another", name)
	}
	return node
}

func (b *Builder) leafHolding(name string, value Tensor) *gorgonia.Node {
	node := b.leaf(name, value.Shape)
	if node == nil {
		return nil
	}
	return b.hold(node, value)
}

func (b *Builder) hold(node *gorgonia.Node, value Tensor) *gorgonia.Node {
	err := value.Check(node.Shape()...)
	if err == nil {
		err = gorgonia.Let(node, op.Value(value.Shape, slices.Clone(value.Data)))
	}
	if err != nil {
		return b.fail("%q: %w", node.Name(), err)
	}
	return node
}

// usable reports whether building can go on with these operands.
func (b *Builder) usable(what string, operands ...*gorgonia.Node) bool {
	for i, operand := range operands {
		switch {
		case operand == nil || operand.Graph() != b.graph:
			b.fail("%s: operand %d is not a node of the builder's graph", what, i+1)
		case operand.Dtype() != tensor.Float32:
			b.fail("%s: operand %d is %v, not float32", what, i+1, operand.Dtype())
		}
	}
	return b.err == nil
}

func (b *Builder) fail(format string, args ...any) *gorgonia.Node {
	if b.err == nil {
		b.err = fmt.Errorf("nn: "+format, args...)
	}
	return nil
}

// Step returns a step that computes the outputs, and learns nothing.
func (b *Builder) Step(outputs map[string]*gorgonia.Node) (Step, error) {
	for name, output := range outputs {
		b.usable(fmt.Sprintf("output %q", name), output)
	}
	return Step{Outputs: outputs, Params: b.Params(), Held: slices.Clone(b.held)}, b.err
}

// TrainingStep returns a step that computes the outputs, and then has the
// optimizer move every parameter to lower the scalar loss. It adds the
// gradients to the graph, so a graph can have only one.
func (b *Builder) TrainingStep(loss *gorgonia.Node, optimizer Optimizer, outputs map[string]*gorgonia.Node) (Step, error) {
	// gorgonia.Grad starts from a constant that all graphs share, which would
	// be a race between goroutines.
	one := b.Constant(Tensor{Data: []float32{1}})
	b.usable("TrainingStep", loss)
	step, err := b.Step(outputs)
	switch {
	case err != nil:
		return Step{}, err
	case !loss.IsScalar():
		return Step{}, fmt.Errorf("nn: the loss has the shape %v: reduce it to a scalar with WeightedMean", loss.Shape())
	case len(b.params) == 0 || optimizer == nil:
		return Step{}, errors.New("nn: a training step needs parameters and an optimizer")
	case slices.ContainsFunc(b.params, func(p *gorgonia.Node) bool { return p.Deriv() != nil }):
		return Step{}, errors.New("nn: the graph has gradients already, and Gorgonia would reuse them: build a new one")
	}
	step.Optimizer, step.Next = optimizer, maps.Clone(b.next)
	if step.Gradients, err = gorgonia.Backpropagate(gorgonia.Nodes{loss}, gorgonia.Nodes{one}, b.params); err != nil {
		return Step{}, fmt.Errorf("nn: deriving the gradients: %w", err)
	}
	return step, nil
}
