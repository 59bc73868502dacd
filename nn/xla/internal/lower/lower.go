// Package lower turns a step of package nn into one StableHLO program: the
// outputs, the gradients and the optimizer's update together.
//
// Under mixed precision, convolutions and affine layers take and give bfloat16.
// An op whose operands are all bfloat16 mostly gives that too, and one with a
// float32 operand gives float32, so boxes and indexes are never rounded. Sums,
// moments and losses are always float32.
//
// Replicas run the very program that one device would, with its inputs split along
// their first axis. XLA carries that split through the ops, and reduces across the
// devices wherever one sums over the batch: in the gradients, the sum of the weights
// and batch norm's moments. A rule cannot make that wrong, but one that mixes the
// samples' rows makes it slow.
package lower

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/internal/op"
	"github.com/go-spl/spl/nn/internal/walk"
	"github.com/go-spl/spl/nn/xla/internal/hlo"
)

// Settings choose among lowerings.
type Settings struct {
	// Mixed asks for mixed precision.
	Mixed bool
	// Deterministic avoids the ops whose result on a GPU depends on timing.
	Deterministic bool
	// Replicas counts the devices that share each batch. It is 1 or more.
	Replicas int
}

// Splits reports whether replicas would each get a part of an input of that shape.
func Splits(shape []int) bool { return len(shape) > 0 && shape[0] > 1 }

// largestLiteral counts the values of the largest constant that is written into
// a program. Larger ones are arguments, or XLA would spend long on folding them.
const largestLiteral = 256

// A lowering is a program in the making.
type lowering struct {
	hlo.Func
	Settings
	program *Program
	args    []hlo.Value // of program.Args
	values  map[*gorgonia.Node]hlo.Value
	faults  []hlo.Value // of program.checks
}

// A rule lowers one kind of op. Its operands have the shapes o.In, in float32 or
// bfloat16. Its result is of either type, and any shape of o.Out's size.
type rule func(l *lowering, o *op.Op, in []hlo.Value) hlo.Value

// Step lowers a step.
func Step(step nn.Step, settings Settings) (*Program, error) {
	l := &lowering{Settings: settings, program: &Program{}, values: map[*gorgonia.Node]hlo.Value{}}
	if err := l.addGraph(step); err != nil {
		return nil, err
	}
	replacements, err := l.update(step)
	if err != nil {
		return nil, err
	}

	report := l.faults
	for _, name := range slices.Sorted(maps.Keys(step.Outputs)) {
		output := l.values[step.Outputs[name]]
		l.program.outputs = append(l.program.outputs, named{name, output.Shape})
		// Without the barrier XLA may fuse the joining into a Triton kernel that it then cannot emit.
		report = append(report, output.To(hlo.F32).Reshape(-1).Barrier())
	}
	results := []hlo.Value{hlo.Concat(0, append(report, l.Fill(hlo.F32, 0, 1))...)} // never empty
	l.program.ReportSize = results[0].Size()

	// After a fault the state stays as it was, as it does on the CPU engine.
	sound := l.Fill(hlo.Bool, 1)
	for _, fault := range l.faults {
		sound = sound.And(fault.Slice(0, 0, 1).Reshape().Is("LT", 0))
	}
	replaces := map[int]hlo.Value{}
	for _, arg := range slices.Sorted(maps.Keys(replacements)) {
		l.program.Replaced = append(l.program.Replaced, arg)
		replaces[len(results)] = l.args[arg]
		results = append(results, sound.Select(replacements[arg], l.args[arg]))
	}
	devices := 1
	if l.program.Spread = l.program.Spread || len(replaces) > 0; l.program.Spread {
		devices = l.Replicas
	}
	l.program.Module = l.Module(results, replaces, devices)
	return l.program, nil
}

// addGraph gives a value to each node that the step needs.
func (l *lowering) addGraph(step nn.Step) error {
	roots := slices.Concat(inOrder(step.Outputs), step.Gradients)
	if len(step.Gradients) > 0 {
		roots = append(roots, inOrder(step.Next)...)
	}
	order, err := walk.Order(roots)
	if err != nil {
		return err
	}
	for _, n := range slices.Concat(step.Params, step.Held) {
		if err := l.addKept(n); err != nil {
			return err
		}
	}
	for _, n := range order {
		if _, kept := l.values[n]; kept {
			continue
		}
		if l.values[n], err = l.node(n); err != nil {
			return err
		}
	}
	return nil
}

func inOrder(nodes map[string]*gorgonia.Node) (ordered gorgonia.Nodes) {
	for _, name := range slices.Sorted(maps.Keys(nodes)) {
		ordered = append(ordered, nodes[name])
	}
	return ordered
}

func (l *lowering) addKept(n *gorgonia.Node) (err error) {
	if n == nil || n.Op() != nil {
		return fmt.Errorf("the parameter %v is not a leaf of the graph", n)
	}
	if _, twice := l.values[n]; twice {
		return fmt.Errorf("the step lists %q twice", n.Name())
	}
	kept := Arg{Role: Param, Name: n.Name(), Shape: n.Shape()}
	if n.Value() != nil {
		if kept.Data, err = op.Floats(n.Value(), op.Size(n.Shape())); err != nil {
			return fmt.Errorf("parameter %q: %w", n.Name(), err)
		}
	}
	l.values[n] = l.addArg(kept)
	return nil
}

func (l *lowering) addArg(arg Arg) hlo.Value {
	arg.Shape = slices.Clone(arg.Shape)
	l.program.Args = append(l.program.Args, arg)
	if arg.Role == Input && Splits(arg.Shape) {
		l.args = append(l.args, l.splitArg(arg.Shape))
	} else {
		l.args = append(l.args, l.Arg(arg.Shape...))
	}
	return l.args[len(l.args)-1]
}

// splitArg adds an input that comes with enough spare rows for the replicas to have equal parts.
func (l *lowering) splitArg(shape []int) hlo.Value {
	l.program.Spread = true
	rows := (shape[0] + l.Replicas - 1) / l.Replicas * l.Replicas
	arg := l.SplitArg(slices.Concat([]int{rows}, shape[1:])...)
	if rows == shape[0] {
		return arg
	}
	return arg.Slice(0, 0, shape[0])
}

// node lowers a node whose operands have their values.
func (l *lowering) node(n *gorgonia.Node) (hlo.Value, error) {
	if n.Dtype() != tensor.Float32 {
		return hlo.Value{}, fmt.Errorf("%s is %v, and the GPU engine has only float32", n.Name(), n.Dtype())
	}
	if n.Op() == nil {
		if n.Value() == nil {
			return l.addArg(Arg{Role: Input, Name: n.Name(), Shape: n.Shape()}), nil
		}
		l.program.ConstantNames = append(l.program.ConstantNames, n.Name())
		return l.constant(n.Value(), n.Shape())
	}
	var in []hlo.Value
	for _, operand := range walk.Operands(n) {
		in = append(in, l.values[operand])
	}
	result, err := l.apply(n, in)
	if err == nil && result.Size() != op.Size(n.Shape()) {
		err = errUnknown
	}
	if err != nil {
		return hlo.Value{}, fmt.Errorf("the op %v (%T): %w", n.Op(), n.Op(), err)
	}
	return result.Reshape(n.Shape()...), nil
}

var errUnknown = errors.New("it cannot run on a GPU: build it from the ops of package nn, or use the CPU engine")

func (l *lowering) apply(n *gorgonia.Node, in []hlo.Value) (hlo.Value, error) {
	own, ok := n.Op().(*op.Op)
	if !ok {
		return l.stock(n.Op(), in, n.Shape())
	}
	for _, rules := range families {
		if lower := rules[own.Kind]; lower != nil {
			return lower(l, own, in), nil
		}
	}
	return hlo.Value{}, errUnknown
}

// families has a rule for each kind of op.
var families = []map[op.Kind]rule{layerRules, normRules, moveRules, elementwiseRules, lossRules, detectorRules}

func (l *lowering) constant(value gorgonia.Value, shape []int) (hlo.Value, error) {
	data, err := op.Floats(value, op.Size(shape))
	switch {
	case err != nil:
		return hlo.Value{}, fmt.Errorf("a constant of shape %v: %w", shape, err)
	case len(data) > largestLiteral:
		return l.addArg(Arg{Role: Constant, Name: fmt.Sprint(len(l.args)), Shape: shape, Data: data}), nil
	}
	return l.Constant(data, shape...), nil
}

// layerType returns the type that convolutions and affine layers compute in.
func (l *lowering) layerType() hlo.Type {
	if l.Mixed {
		return hlo.BF16
	}
	return hlo.F32
}

// require makes a run fail at the first element of x where ok is false. The
// message has verbs for that element's index and value.
func (l *lowering) require(o *op.Op, x, ok hlo.Value, message string) {
	first := ok.Reshape(-1).Not().First(0).Reshape(1)
	index := first.Is("LT", float64(x.Size())).Select(first, first.Const(-1))
	l.faults = append(l.faults, hlo.Concat(0, index.To(hlo.F32), x.Reshape(-1).Rows(first).To(hlo.F32)))
	l.program.checks = append(l.program.checks, o.String()+": "+message)
}
