package xla

import (
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/xla/internal/lower"
	"github.com/go-spl/spl/nn/xla/internal/pjrt"
)

// program is a lowered step, which may still wait to be compiled.
type program struct {
	*lower.Program
	engine    *Engine
	residents []*resident // of Args; nil for those that each run uploads
	constants store
	report    []float32

	compiling sync.Mutex
	source    pjrt.Source // until it is compiled
	compiled  pjrt.Executable
}

func (e *Engine) newProgram(step nn.Step) (*program, error) {
	if e.closed.Load() {
		return nil, errClosed
	}
	lowered, err := lower.Step(step, e.settings)
	if err != nil {
		return nil, err
	}
	p := &program{Program: lowered, engine: e, constants: store{}, report: make([]float32, lowered.ReportSize)}
	if err := p.findResidents(); err != nil {
		p.constants.free()
		return nil, advise(err)
	}
	p.Module, p.source = nil, pjrt.Source{Module: p.Module, Spread: p.Spread, Deterministic: e.settings.Deterministic}
	e.programs = append(e.programs, p)
	return p, nil
}

func (p *program) findResidents() (err error) {
	stores := map[lower.Role]store{lower.Param: p.engine.params, lower.Moment: p.engine.moments, lower.Constant: p.constants}
	p.residents = make([]*resident, len(p.Args))
	for i, arg := range p.Args {
		if home, kept := stores[arg.Role]; kept {
			if p.residents[i], err = home.provide(p.engine.device, arg, pjrt.Copied); err != nil {
				return err
			}
			p.Args[i].Data = nil // or the program would keep its graph's copy of the model alive
		}
	}
	return nil
}

// executable compiles the step, unless another goroutine has or is doing so. It keeps no
// error: what had no room beside a training step may have it when its own turn comes.
func (p *program) executable() (pjrt.Executable, error) {
	p.compiling.Lock()
	defer p.compiling.Unlock()
	if p.compiled == nil {
		compiled, err := p.engine.compile(p.source)
		if err != nil {
			return nil, err
		}
		p.compiled, p.source = compiled, pjrt.Source{}
	}
	return p.compiled, nil
}

// free is for a closed engine, which compiles no more.
func (p *program) free() {
	if executable, err := p.executable(); err == nil {
		executable.Free()
	}
	p.constants.free()
}

func (p *program) Run(inputs nn.Tensors, rate float64) (nn.Tensors, error) {
	outputs, err := p.run(inputs, rate)
	if err != nil {
		return nil, fmt.Errorf("xla: %w", advise(err))
	}
	return outputs, nil
}

func (p *program) run(inputs nn.Tensors, rate float64) (nn.Tensors, error) {
	uploaded := p.engine.preloaded.claim(inputs)
	defer uploaded.free()
	if err := p.check(inputs, rate); err != nil {
		return nil, err
	}
	executable, err := p.executable()
	if err != nil {
		return nil, err
	}
	args := make([]pjrt.Buffer, len(p.Args))
	for i, arg := range p.Args {
		r, err := p.residents[i], error(nil)
		if r == nil {
			arg.Data = inputs[arg.Name].Data
			if arg.Role == lower.Factors {
				arg.Data = p.Factors(rate, p.engine.updates+1)
			}
			to := pjrt.First
			if p.Spread {
				to = placement(arg.Role, arg.Shape)
			}
			r, err = uploaded.provide(p.engine.device, arg, to)
		}
		if err != nil {
			return nil, err
		}
		args[i] = r.buffer
	}
	if err := p.execute(executable, args); err != nil {
		return nil, err
	}
	outputs, err := p.Outputs(p.report)
	if err == nil && len(p.Replaced) > 0 {
		p.engine.updates++
	}
	return outputs, err
}

// check returns an error if a run cannot start.
func (p *program) check(inputs nn.Tensors, rate float64) error {
	if p.engine.closed.Load() {
		return errClosed
	}
	if !(rate >= 0 && rate <= math.MaxFloat32) {
		return fmt.Errorf("the learning rate is %v", rate)
	}
	for _, name := range p.ConstantNames {
		if _, given := inputs[name]; given {
			return fmt.Errorf("%q cannot be an input: its node held a value when it was compiled, so it is a constant", name)
		}
	}
	for i, arg := range p.Args {
		if r := p.residents[i]; r != nil && r.buffer == nil {
			return r.check()
		}
		if arg.Role != lower.Input {
			continue
		}
		t, given := inputs[arg.Name]
		if !given {
			return fmt.Errorf("input %q is missing", arg.Name)
		}
		if err := t.Check(arg.Shape...); err != nil {
			return fmt.Errorf("input %q: %w", arg.Name, err)
		}
	}
	return nil
}

// execute runs the program, moves the state to its results, and fills the report.
func (p *program) execute(executable pjrt.Executable, args []pjrt.Buffer) error {
	results, err := executable.Start(args, 1+len(p.Replaced))
	if err == nil {
		for i, arg := range p.Replaced { // while the GPU computes
			p.residents[arg].replace(results[1+i])
		}
		err = results[0].Download(p.report)
		results[0].Free()
	}
	if err != nil {
		for _, arg := range p.Replaced {
			p.residents[arg].replace(nil)
		}
	}
	return err
}

// advise adds what a user can do about an error of the device.
func advise(err error) error {
	if errors.Is(err, ErrOutOfMemory) {
		return fmt.Errorf("%w: use a smaller batch or smaller images, or end other programs that nvidia-smi lists", err)
	}
	return err
}
