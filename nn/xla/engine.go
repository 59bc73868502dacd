// Package xla runs the steps of package nn on NVIDIA's GPUs, or on any other
// devices for which XLA has a plugin.
//
// Compiling lowers a step's graph to StableHLO, and hands that to XLA, which
// fuses its ops and calls cuDNN and cuBLAS. The forward pass, the gradients and
// the optimizer become one program. Parameters and moments stay on the GPU and
// are updated in place, so only a batch goes in and only the outputs come back.
//
// With [Settings.Replicas], several devices share each batch. They compute what one
// would, and the caller still sees one model.
//
// Compiled programs are kept in the folder spl/xla of the user's cache, or in the one
// that the environment variable SPL_XLA_CACHE names. Set that to off to keep none.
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
	"sync/atomic"
	"time"

	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/xla/internal/cache"
	"github.com/go-spl/spl/nn/xla/internal/lower"
	"github.com/go-spl/spl/nn/xla/internal/pjrt"
)

// ErrOutOfMemory is wrapped by the error of any call for which the GPU had no room.
var ErrOutOfMemory = pjrt.ErrOutOfMemory

var errClosed = errors.New("the engine is closed")

// Settings choose a GPU and how it computes.
type Settings struct {
	// Device is the GPU's number among those that [Find] lists. The default is
	// the first. A process can use only the GPUs of its first engine.
	Device int
	// Replicas is the number of devices, from Device on, over which each batch is
	// spread. They do the least idle work if it divides the batch's size. The default is 1.
	Replicas int
	// Plugin is the file of the CUDA PJRT plugin. The default is the one that the
	// environment variable SPL_CUDA_PLUGIN names, or else the one that pip
	// installed in the active environment or for python3.
	Plugin string
	// AnyPlugin takes Plugin for a PJRT plugin of any kind, such as OpenXLA's for the
	// processor, and looks for no GPU. Device then counts that plugin's own devices.
	AnyPlugin bool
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

	preloaded preloads
	programs  []*program
	closed    atomic.Bool

	cache       cache.Folder
	ahead       queue
	compileTime atomic.Int64 // a time.Duration
}

var (
	_ nn.Engine      = (*Engine)(nil)
	_ nn.Preloader   = (*Engine)(nil)
	_ nn.Precompiler = (*Engine)(nil)
)

// New returns an engine that holds no parameters yet, or an error that says what
// keeps it from the GPU, and how to mend that.
func New(settings Settings) (*Engine, error) {
	device, err := open(settings)
	if err != nil {
		return nil, fmt.Errorf("xla: %w", err)
	}
	return newEngine(device, settings, cache.Default()), nil
}

func newEngine(device pjrt.Device, settings Settings, kept cache.Folder) *Engine {
	return &Engine{
		device: device, cache: kept,
		settings: lower.Settings{Mixed: !settings.Float32, Deterministic: settings.Deterministic, Replicas: max(1, settings.Replicas)},
		params:   store{}, moments: store{},
		preloaded: preloads{waiting: map[*float32]preload{}},
	}
}

// State implements [nn.Engine].
func (e *Engine) State() (nn.State, error) {
	if e.closed.Load() {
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
	if e.closed.Load() {
		return fmt.Errorf("xla: %w", errClosed)
	}
	if state.Updates < 0 {
		return fmt.Errorf("xla: the state counts %d updates", state.Updates)
	}
	params, paramsErr := e.params.stage(e.device, state.Params, lower.Param)
	moments, momentsErr := e.moments.stage(e.device, state.Moments, lower.Moment)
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

// Close implements [nn.Engine]. It waits for any compilation that is under way. The
// memory stays with the process, for its other engines.
func (e *Engine) Close() error {
	e.closed.Store(true)
	e.preloaded.close()
	for _, p := range e.programs {
		p.free()
	}
	e.params.free()
	e.moments.free()
	e.programs = nil
	return nil
}

// Stats are what an engine has cost so far.
type Stats struct {
	// CompileTime is the time spent on compiling programs or loading them from the
	// cache, added up over those that were compiled at once.
	CompileTime time.Duration
	// PeakBytes is the most memory that all the engines of this process have used
	// on any one GPU at once, in compiling or in running.
	PeakBytes int64
}

// Stats returns what the engine has cost so far.
func (e *Engine) Stats() Stats {
	return Stats{CompileTime: time.Duration(e.compileTime.Load()), PeakBytes: e.device.PeakBytes()}
}
