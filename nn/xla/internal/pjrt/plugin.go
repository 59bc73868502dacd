//go:build cgo && linux

package pjrt

// #cgo LDFLAGS: -ldl
// #include "calls.h"
import "C"

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"unsafe"
)

// Supported returns an error if this build cannot load a plugin.
func Supported() error { return nil }

// A plugin cannot be unloaded, and the GPUs that its first client sees are all
// that any will. So a process has one device for good, and its engines share
// that one's pool of memory.
var opened struct {
	sync.Mutex
	plugin string
	number int
	device *device
}

// Open returns the GPU of the given number, through the plugin in a file.
func Open(plugin string, number int) (Device, error) {
	opened.Lock()
	defer opened.Unlock()
	if opened.device == nil {
		companions := FindCompanions(plugin)
		api, err := load(plugin, companions.Libraries)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrPlugin, err)
		}
		var client, gpu C.handle
		if err := check(api, C.create(api, C.int64_t(number), &client, &gpu)); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrPlugin, err)
		}
		if gpu == 0 {
			return nil, fmt.Errorf("%w: it does not offer GPU %d", ErrPlugin, number)
		}
		opened.plugin, opened.number, opened.device = plugin, number, &device{api, client, gpu, companions.Toolkit}
	}
	if plugin != opened.plugin || number != opened.number {
		return nil, fmt.Errorf("a process can use one GPU and one plugin, and this one has GPU %d through %s", opened.number, opened.plugin)
	}
	return opened.device, nil
}

func load(plugin string, libraries []string) (*C.api, error) {
	// XLA logs to standard error, and returns every error that matters as well.
	if _, chosen := os.LookupEnv("TF_CPP_MIN_LOG_LEVEL"); !chosen {
		if err := os.Setenv("TF_CPP_MIN_LOG_LEVEL", "3"); err != nil {
			return nil, err
		}
	}
	for _, library := range libraries {
		_, _ = symbol(library, "") // the plugin says so if it misses one
	}
	getter, err := symbol(plugin, "GetPjrtApi")
	if err != nil {
		return nil, err
	}
	api := C.get_api(getter)
	if api == nil || api.version.major != 0 || api.size < C.sizeof_api {
		return nil, errors.New("it does not speak version 0 of PJRT")
	}
	return api, check(api, C.initialize(api))
}

// symbol loads a shared library for good, and returns the address of a name in it.
func symbol(library, name string) (unsafe.Pointer, error) {
	cLibrary, cName := C.CString(library), C.CString(name)
	defer C.free(unsafe.Pointer(cLibrary))
	defer C.free(unsafe.Pointer(cName))
	runtime.LockOSThread() // dlerror speaks of its own thread
	defer runtime.UnlockOSThread()
	if loaded := C.dlopen(cLibrary, C.RTLD_LAZY|C.RTLD_LOCAL); loaded != nil {
		if address := C.dlsym(loaded, cName); address != nil {
			return address, nil
		}
	}
	return nil, errors.New(C.GoString(C.dlerror()))
}

// check turns the plugin's error into Go's, and frees it.
func check(api *C.api, failure C.handle) error {
	if failure == 0 {
		return nil
	}
	var code C.int
	text := C.explain(api, failure, &code)
	defer C.free(unsafe.Pointer(text))
	if code == C.CODE_RESOURCE_EXHAUSTED {
		firstLine, _, _ := strings.Cut(C.GoString(text), "\n")
		return fmt.Errorf("%w (%s)", ErrOutOfMemory, firstLine)
	}
	return errors.New(C.GoString(text))
}

type (
	device struct {
		api         *C.api
		client, gpu C.handle
		toolkit     string
	}
	executable struct {
		*device
		handle C.handle
	}
	buffer struct {
		api    *C.api
		handle C.handle
	}
)

func (d *device) Compile(module []byte, deterministic bool) (Executable, error) {
	var handle C.handle
	options := compileOptions(d.toolkit, deterministic)
	err := check(d.api, C.compile(d.api, d.client, unsafe.Pointer(&module[0]), C.size_t(len(module)),
		unsafe.Pointer(&options[0]), C.size_t(len(options)), &handle))
	if err != nil {
		return nil, err
	}
	return executable{d, handle}, nil
}

func (d *device) Upload(data []float32, shape []int) (Buffer, error) {
	sizes := make([]C.int64_t, len(shape))
	for i, n := range shape {
		sizes[i] = C.int64_t(n)
	}
	var handle C.handle
	err := check(d.api, C.upload(d.api, d.client, d.gpu, unsafe.Pointer(&data[0]), unsafe.SliceData(sizes), C.size_t(len(sizes)), &handle))
	if err != nil {
		return nil, err
	}
	return buffer{d.api, handle}, nil
}

func (d *device) PeakBytes() int64 {
	var bytes C.int64_t
	_ = check(d.api, C.peak_bytes(d.api, d.gpu, &bytes)) // an allocator that keeps no count gives 0
	return int64(bytes)
}

func (e executable) Start(args []Buffer, results int) ([]Buffer, error) {
	in, out := make([]C.handle, len(args)), make([]C.handle, results)
	for i, arg := range args {
		in[i] = arg.(buffer).handle
	}
	if err := check(e.api, C.start(e.api, e.handle, e.gpu, unsafe.SliceData(in), C.size_t(len(in)), &out[0])); err != nil {
		return nil, err
	}
	buffers := make([]Buffer, results)
	for i, handle := range out {
		buffers[i] = buffer{e.api, handle}
	}
	return buffers, nil
}

func (e executable) Free() { C.destroy(e.api, C.LOADED_EXECUTABLE_DESTROY, e.handle) }

func (b buffer) Download(dst []float32) error {
	return check(b.api, C.download(b.api, b.handle, unsafe.Pointer(&dst[0]), C.size_t(4*len(dst))))
}

func (b buffer) Free() { C.destroy(b.api, C.BUFFER_DESTROY, b.handle) }
