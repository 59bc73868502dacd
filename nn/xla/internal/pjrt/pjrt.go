// Package pjrt reaches GPUs and other devices through PJRT, the C interface of XLA's plugins.
//
// The plugin and NVIDIA's driver are loaded when the program runs, so building
// needs a C compiler and nothing else. All that needs them sits behind [Device].
package pjrt

import "errors"

// ErrOutOfMemory is wrapped by the error of a call for which the device had no room.
var ErrOutOfMemory = errors.New("the GPU is out of memory")

// ErrPlugin is wrapped by the error of a plugin that cannot be loaded, or cannot reach its devices.
var ErrPlugin = errors.New("the PJRT plugin does not start")

// A Target is some devices of one plugin.
type Target struct {
	// Plugin is its file.
	Plugin string
	// CUDA says that it is NVIDIA's. Any other is left with its own defaults.
	CUDA bool
	// First is the number of the first device, and Count how many there are from it on.
	First, Count int
}

// Device compiles and runs programs on float32 tensors. It stands for all the devices
// of a [Target], so a buffer may have a part on each. Its methods may be called from
// several goroutines.
type Device interface {
	// Compile compiles a program.
	Compile(Source) (Executable, error)
	// Load is Compile for a source whose executable was saved.
	Load(source Source, saved []byte) (Executable, error)
	// Fingerprint returns all that a source's executable depends on, besides its module.
	Fingerprint(Source) []byte
	// Upload starts a copy to the devices. The data may change once it returns.
	Upload(data []float32, shape []int, to Placement) (Buffer, error)
	// PeakBytes returns the most memory that this process has used on any one device.
	PeakBytes() int64
}

// Source is a program to compile.
type Source struct {
	// Module is StableHLO text.
	Module []byte
	// Spread partitions the program among all the devices. Otherwise it runs on the first.
	Spread bool
	// Deterministic asks for kernels that repeat to the bit.
	Deterministic bool
}

// Placement says which devices get what of a tensor.
type Placement int

// The placements. A program that is not spread reads the first device's part.
const (
	Copied Placement = iota // each gets all of it
	Split                   // each gets as many rows, in order, and zeros make up any that are lacking
	First                   // the first gets all of it, and the others nothing
)

// Executable is a compiled program.
type Executable interface {
	// Start sets the program going, and returns the buffers that will hold its
	// results; results must be their number. An argument that a result replaces
	// is donated, even if the program fails: only Free may follow.
	Start(args []Buffer, results int) ([]Buffer, error)
	// Save returns what [Device.Load] takes.
	Save() ([]byte, error)
	// Free releases the program.
	Free()
}

// Buffer is a tensor on the devices.
type Buffer interface {
	// Download waits for the first device's part, and copies it to dst, which has its
	// size. It returns the error of the program or upload that should have filled it.
	Download(dst []float32) error
	// Free releases the tensor once the programs that were started on it end. It is called once.
	Free()
}

// Card describes a GPU.
type Card struct {
	Name  string
	Bytes int64
}
