// Package cpu runs the steps of package nn on the processor.
//
// It walks the graph itself, in place of Gorgonia's TapeMachine. Compiling works
// out what depends only on constants, and gives every other node a place in one
// block of memory, which passes to a later node once its last reader has run.
// All the programs of an engine share that block, so memory stays flat from step
// to step and is that of the largest program.
//
// The ops of package nn, and Gorgonia's addition, run straight into those places.
// Any other op runs through its own Do method, which is slower, and must not
// keep its operands. Only Sum and Max of a tensor with four axes or more do not,
// since Gorgonia gets them wrong.
//
// A sum, a ReLU or a ReLU's gradient is merged into the layer before it, and most
// 3×3 convolutions take Winograd's method. The layers use all cores, and assembly
// on arm64 and where an amd64 processor has AVX2 and FMA. The build tag purego
// turns the assembly off. Results do not depend on the number of cores, but those
// with and without assembly differ by rounding.
package cpu

import (
	"errors"
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/internal/op"
)

// Engine is an [nn.Engine] that keeps its model in memory.
type Engine struct {
	// Programs point into these tensors, so they are overwritten, never replaced.
	state nn.State
	arena arena
}

var _ nn.Engine = (*Engine)(nil)

// New returns an engine that holds no parameters yet.
func New() *Engine {
	return &Engine{state: nn.State{Params: nn.Tensors{}, Moments: nn.Tensors{}}}
}

// Compile implements [nn.Engine].
func (e *Engine) Compile(step nn.Step) (nn.Program, error) {
	p, err := compile(e, step)
	if err != nil {
		return nil, fmt.Errorf("cpu: %w", err)
	}
	return p, nil
}

// State implements [nn.Engine].
func (e *Engine) State() (nn.State, error) {
	return nn.State{Params: e.state.Params.Clone(), Moments: e.state.Moments.Clone(), Updates: e.state.Updates}, nil
}

// Restore implements [nn.Engine]. After an error the engine is as it was.
func (e *Engine) Restore(state nn.State) error {
	if state.Updates < 0 {
		return fmt.Errorf("cpu: the state counts %d updates", state.Updates)
	}
	if err := errors.Join(fits(e.state.Params, state.Params), fits(e.state.Moments, state.Moments)); err != nil {
		return fmt.Errorf("cpu: %w", err)
	}
	overwrite(e.state.Params, state.Params)
	overwrite(e.state.Moments, state.Moments)
	e.state.Updates = state.Updates
	return nil
}

// Close implements [nn.Engine]. It frees the memory that the programs work in.
func (e *Engine) Close() error {
	e.arena.release()
	return nil
}

func fits(held, given nn.Tensors) error {
	for name, t := range given {
		shape := t.Shape
		if old, ok := held[name]; ok {
			shape = old.Shape
		}
		if err := t.Check(shape...); err != nil {
			return fmt.Errorf("restoring %q: %w", name, err)
		}
	}
	return nil
}

func overwrite(held, given nn.Tensors) {
	for name, t := range given {
		copy(held.Resize(name, t.Shape...), t.Data)
	}
}

// param returns the engine's values for a parameter, which start from the node's.
func (e *Engine) param(n *gorgonia.Node) ([]float32, error) {
	if n == nil || n.Op() != nil {
		return nil, fmt.Errorf("the parameter %v is not a leaf of the graph", n)
	}
	if _, ok := e.state.Params[n.Name()]; !ok {
		if n.Value() == nil {
			return nil, fmt.Errorf("parameter %q has no starting value", n.Name())
		}
		initial, err := op.Floats(n.Value(), op.Size(n.Shape()))
		if err != nil {
			return nil, fmt.Errorf("parameter %q: %w", n.Name(), err)
		}
		copy(e.state.Params.Resize(n.Name(), n.Shape()...), initial)
	}
	return held(e.state.Params, n.Name(), n.Shape())
}

// held returns the data of a tensor that the engine keeps, zero if it is new.
func held(tensors nn.Tensors, name string, shape []int) ([]float32, error) {
	if t, ok := tensors[name]; ok {
		if err := t.Check(shape...); err != nil {
			return nil, fmt.Errorf("the engine's %q does not suit the graph: %w", name, err)
		}
	}
	return tensors.Resize(name, shape...), nil
}
