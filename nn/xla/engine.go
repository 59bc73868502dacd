// Package xla runs the steps of package nn on an NVIDIA GPU.
//
// Compiling lowers a step's graph to StableHLO, and hands that to XLA, which
// fuses its ops and calls cuDNN and cuBLAS. The forward pass, the gradients and
// the optimizer become one program. Parameters and moments stay on the GPU and
// are updated in place, so only a batch goes in and only the outputs come back.
//
// XLA comes as a plugin, which is loaded at run time:
//
//	pip install "jax[cuda13]"
//
// That takes Linux and cgo, but no CUDA toolkit. The package builds everywhere,
// and where it cannot reach a GPU, [New] says what is missing.
//
// Every op of package nn runs here, and so do Gorgonia's own arithmetic,
// comparisons, elementwise functions, matrix products, sums, maxima, broadcasts,
// reshapes, transposes, joins and slices. Compile names any other in an error.
package xla

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/xla/internal/lower"
	"github.com/go-spl/spl/nn/xla/internal/pjrt"
)

// ErrOutOfMemory is wrapped by the error of any call for which the GPU had no room.
var ErrOutOfMemory = pjrt.ErrOutOfMemory

var errClosed = errors.New("the engine is closed")

// Settings choose a GPU and how it computes.
type Settings struct {
	// Device is the GPU's number among those that [Find] lists. The default is
	// the first. All the engines of a process must use the same.
	Device int
	// Plugin is the file of the CUDA PJRT plugin. The default is the one that the
	// environment variable SPL_CUDA_PLUGIN names, or else the one that pip
	// installed in the active environment or for python3.
	Plugin string
	// Float32 computes everything in float32. The default is mixed precision:
	// convolutions, affine layers and their activations are bfloat16, while
	// parameters, moments, boxes and losses stay float32.
	Float32 bool
	// Deterministic makes a run repeat to the bit, on the same model of GPU with
	// the same libraries. By default sums are added in no fixed order, and kernels
	// are chosen by timing them, which is faster.
	Deterministic bool
}

// Engine is an [nn.Engine] that keeps its model on a GPU. It takes memory only
// as it needs it, so several engines and processes can share one.
//
// A training step overwrites the model in place. If the GPU fails during one, as
// when it runs out of memory, the parameters and moments are lost: the engine
// returns errors in their place until they are restored.
type Engine struct {
	device   pjrt.Device
	settings lower.Settings

	params, moments store
	updates         int

	preloaded   preloads
	programs    []*program
	compileTime time.Duration
	closed      bool
}

var (
	_ nn.Engine    = (*Engine)(nil)
	_ nn.Preloader = (*Engine)(nil)
)

// New returns an engine that holds no parameters yet, or an error that says what
// keeps it from the GPU, and how to mend that.
func New(settings Settings) (*Engine, error) {
	device, err := open(settings)
	if err != nil {
		return nil, fmt.Errorf("xla: %w", err)
	}
	return newEngine(device, settings), nil
}

func newEngine(device pjrt.Device, settings Settings) *Engine {
	return &Engine{
		device:   device,
		settings: lower.Settings{Mixed: !settings.Float32, Deterministic: settings.Deterministic},
		params:   store{}, moments: store{},
		preloaded: preloads{waiting: map[*float32]preload{}},
	}
}

// Compile implements [nn.Engine]. A large network takes up to a minute.
func (e *Engine) Compile(step nn.Step) (nn.Program, error) {
	defer func(start time.Time) { e.compileTime += time.Since(start) }(time.Now())
	p, err := e.compile(step)
	if err != nil {
		return nil, fmt.Errorf("xla: %w", err)
	}
	e.programs = append(e.programs, p)
	return p, nil
}

// State implements [nn.Engine].
func (e *Engine) State() (nn.State, error) {
	if e.closed {
		return nn.State{}, fmt.Errorf("xla: %w", errClosed)
	}
	params, paramsErr := e.params.download()
	moments, momentsErr := e.moments.download()
	if err := cmp.Or(paramsErr, momentsErr); err != nil {
		return nn.State{}, fmt.Errorf("xla: %w", err)
	}
	return nn.State{Params: params, Moments: moments, Updates: e.updates}, nil
}

// Restore implements [nn.Engine]. After an error the engine is as it was.
func (e *Engine) Restore(state nn.State) error {
	if e.closed {
		return fmt.Errorf("xla: %w", errClosed)
	}
	if state.Updates < 0 {
		return fmt.Errorf("xla: the state counts %d updates", state.Updates)
	}
	params, paramsErr := e.params.stage(e.device, state.Params)
	moments, momentsErr := e.moments.stage(e.device, state.Moments)
	if err := cmp.Or(paramsErr, momentsErr); err != nil {
		params.free()
		moments.free()
		return fmt.Errorf("xla: restoring %w", err)
	}
	e.params.take(params)
	e.moments.take(moments)
	e.updates = state.Updates
	return nil
}

// Close implements [nn.Engine]. The memory stays with the process, for its other engines.
func (e *Engine) Close() error {
	e.preloaded.close()
	for _, p := range e.programs {
		p.free()
	}
	e.params.free()
	e.moments.free()
	e.programs, e.closed = nil, true
	return nil
}

// Stats are what an engine has cost so far.
type Stats struct {
	// CompileTime is the time spent in Compile.
	CompileTime time.Duration
	// PeakBytes is the most memory that all the engines of this process have used
	// on the GPU at once, in compiling or in running.
	PeakBytes int64
}

// Stats returns what the engine has cost so far.
func (e *Engine) Stats() Stats {
	return Stats{CompileTime: e.compileTime, PeakBytes: e.device.PeakBytes()}
}
