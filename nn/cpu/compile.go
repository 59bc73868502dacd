package cpu

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/internal/op"
	"github.com/go-spl/spl/nn/internal/walk"
)

// compiler holds what is needed only while a program is laid out.
type compiler struct {
	*program
	slots    map[*gorgonia.Node]slot
	constant map[*buffer]bool
	computed map[*buffer]bool // by an instruction
	final    map[*buffer]bool // read after the last instruction

	// A broadcast is large and quickly made, so each reader gets a fresh one
	// rather than have it wait in memory for the backward pass.
	deferred map[*buffer]*instruction
}

func compile(e *Engine, step nn.Step) (*program, error) {
	names := slices.Sorted(maps.Keys(step.Outputs))
	var roots gorgonia.Nodes
	for _, name := range names {
		roots = append(roots, step.Outputs[name])
	}
	if len(step.Gradients) > 0 {
		roots = slices.AppendSeq(append(roots, step.Gradients...), maps.Values(step.Next))
	}
	order, err := walk.Order(roots)
	if err != nil {
		return nil, err
	}
	for _, n := range roots {
		if n.Dtype() != tensor.Float32 {
			return nil, fmt.Errorf("the result %s is %v, not float32", n.Name(), n.Dtype())
		}
	}

	c := compiler{
		program: &program{engine: e, outputs: map[string]slot{}, results: nn.Tensors{}},
		slots:   map[*gorgonia.Node]slot{}, deferred: map[*buffer]*instruction{},
		constant: map[*buffer]bool{}, computed: map[*buffer]bool{}, final: map[*buffer]bool{},
	}
	for _, n := range slices.Concat(step.Params, step.Held) {
		data, err := e.param(n)
		if err != nil {
			return nil, err
		}
		c.slots[n] = slot{n.Shape(), &buffer{data: data, size: len(data)}}
	}
	// In the order of their making, a layer's gradients come together, after
	// which its activations can go.
	slices.SortFunc(order, func(a, b *gorgonia.Node) int { return cmp.Compare(a.ID(), b.ID()) })
	for _, n := range order {
		if err := c.add(n); err != nil {
			return nil, err
		}
	}
	for _, name := range names {
		c.outputs[name] = c.read(c.slots[step.Outputs[name]])
		c.final[c.outputs[name].buffer] = true
	}
	if err := c.addLearning(step); err != nil {
		return nil, err
	}
	c.instructions = schedule(fuse(c.instructions, c.final), c.final)
	c.temporaries, c.size = layOut(c.instructions, c.final)
	return c.program, nil
}

func newSlot(shape []int) slot { return slot{shape, &buffer{size: op.Size(shape)}} }

// add gives n a slot, and an instruction if a run has to compute it.
func (c *compiler) add(n *gorgonia.Node) error {
	if _, kept := c.slots[n]; kept {
		return nil
	}
	out := newSlot(n.Shape())
	if n.Dtype() != tensor.Float32 {
		out.size = 0
	}
	c.slots[n] = out
	if n.Op() == nil {
		return c.addLeaf(n, out)
	}

	in := &instruction{op: n.Op(), out: out}
	for _, operand := range walk.Operands(n) {
		in.in = append(in.in, c.slots[operand])
	}
	if in.isStockAddition() {
		in.op = &op.Op{Kind: op.Add}
	}
	if in.kind() == op.Multiply {
		c.unspread(in)
	}
	switch kind := in.kind(); {
	case kind == "":
		in.reduction = reductionFor(in.op, in.in)
		c.emit(in)
	case kind == op.Reshape || kind == op.Detach:
		c.slots[n] = slot{out.shape, in.in[0].buffer}
	case kind == op.Broadcast:
		c.deferred[out.buffer], c.constant[out.buffer] = in, c.constant[in.in[0].buffer]
	case !slices.ContainsFunc(in.in, func(s slot) bool { return !c.constant[s.buffer] }):
		c.constant[out.buffer] = true
		return c.fold(in)
	default:
		c.emit(in)
	}
	return nil
}

func (c *compiler) addLeaf(n *gorgonia.Node, s slot) error {
	if n.Value() == nil {
		if n.Dtype() != tensor.Float32 {
			return fmt.Errorf("input %q is %v, not float32", n.Name(), n.Dtype())
		}
		c.inputs = append(c.inputs, input{n.Name(), s})
		return nil
	}
	c.constants, c.constant[s.buffer] = append(c.constants, n.Name()), true
	if s.size > 0 {
		s.data = make([]float32, s.size)
	}
	if err := s.store(n.Value()); err != nil {
		return fmt.Errorf("constant %q: %w", n.Name(), err)
	}
	return nil
}

// fold runs now, and once, an instruction whose operands are constant.
func (c *compiler) fold(in *instruction) error {
	for _, s := range in.in {
		if broadcast := c.deferred[s.buffer]; broadcast != nil {
			if err := c.fold(broadcast); err != nil {
				return err
			}
		}
	}
	in.out.data = make([]float32, in.out.size)
	return c.execute(in)
}

// emit adds an instruction to the program.
func (c *compiler) emit(in *instruction) slot {
	for i, s := range in.in {
		in.in[i] = c.read(s)
	}
	c.instructions, c.computed[in.out.buffer] = append(c.instructions, in), true
	return in.out
}

// read returns s with its values in place for the next instruction.
func (c *compiler) read(s slot) slot {
	if broadcast := c.deferred[s.buffer]; broadcast != nil {
		return c.emit(&instruction{op: broadcast.op, in: slices.Clone(broadcast.in), out: newSlot(s.shape)})
	}
	return s
}

// claim returns n's values in a buffer that the update has to itself.
func (c *compiler) claim(n *gorgonia.Node) *buffer {
	s := c.read(c.slots[n])
	if !c.computed[s.buffer] || c.final[s.buffer] {
		s = c.emit(&instruction{op: &op.Op{Kind: op.Reshape}, in: []slot{s}, out: newSlot(s.shape)})
	}
	c.final[s.buffer] = true
	return s.buffer
}

// kind returns the kind of one of package nn's ops, or "" for a stock op.
func (in *instruction) kind() op.Kind {
	if own, ok := in.op.(*op.Op); ok {
		return own.Kind
	}
	return ""
}

// isStockAddition recognises the sums that Gorgonia adds where gradients meet.
// It does not export their type.
func (in *instruction) isStockAddition() bool {
	return reflect.TypeOf(in.op).String() == "gorgonia.elemBinOp" && strings.HasPrefix(in.op.String(), "+") &&
		in.out.size > 0 && in.in[0].size == in.out.size && in.in[1].size == in.out.size
}
