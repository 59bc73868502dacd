//go:build cgo && linux

package pjrt

// #cgo LDFLAGS: -ldl
// #include <dlfcn.h>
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

// A plugin is a loaded one. It cannot be unloaded, and the GPUs that its first client
// sees are all that any will. So a process keeps that client for good, and its
// engines share the client's pool of memory.
type plugin struct {
	api     *C.api
	toolkit string
	files   []string // its own, and those of its companions
	client  *client

	// launch is held to start a program on several devices. If two such reached them in
	// different orders, each would wait at a collective for the other to end.
	launch sync.Mutex
}

var plugins = struct {
	sync.Mutex
	byFile map[string]*plugin
}{byFile: map[string]*plugin{}}

// Open returns the devices of a target, as one.
func Open(target Target) (Device, error) {
	plugins.Lock()
	defer plugins.Unlock()
	p, err := load(target.Plugin)
	if err == nil {
		err = p.connect(target)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrPlugin, err)
	}
	return p.client.device(target)
}

// load returns the plugin in a file, loading it the first time. The caller has locked the plugins.
func load(file string) (*plugin, error) {
	if p := plugins.byFile[file]; p != nil {
		return p, nil
	}
	// Level 2 shows only errors. XLA often logs the cause of one, such as a library
	// that does not load, and returns just "look at the errors above".
	if _, chosen := os.LookupEnv("TF_CPP_MIN_LOG_LEVEL"); !chosen {
		if err := os.Setenv("TF_CPP_MIN_LOG_LEVEL", "2"); err != nil {
			return nil, err
		}
	}
	companions := FindCompanions(file)
	for _, library := range companions.Libraries {
		_, _ = symbol(library, "") // the plugin says so if it misses one
	}
	getter, err := symbol(file, "GetPjrtApi")
	if err != nil {
		return nil, err
	}
	p := &plugin{api: C.get_api(getter), toolkit: companions.Toolkit, files: append(companions.Libraries, file)}
	if p.api == nil || p.api.version.major != 0 || p.api.size < C.sizeof_api {
		return nil, errors.New("it does not speak version 0 of PJRT")
	}
	if err := p.check(C.initialize(p.api)); err != nil {
		return nil, err
	}
	plugins.byFile[file] = p
	return p, nil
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
func (p *plugin) check(failure C.handle) error {
	if failure == 0 {
		return nil
	}
	var code C.int
	text := C.explain(p.api, failure, &code)
	defer C.free(unsafe.Pointer(text))
	if code == C.CODE_RESOURCE_EXHAUSTED {
		firstLine, _, _ := strings.Cut(C.GoString(text), "\n")
		return fmt.Errorf("%w (%s)", ErrOutOfMemory, firstLine)
	}
	return errors.New(C.GoString(text))
}

// list returns what a function lists of an object, in the object's own memory.
func list[T any](p *plugin, function C.int, object C.handle) ([]T, error) {
	var items unsafe.Pointer
	var count C.size_t
	if err := p.check(C.get_list(p.api, function, object, &items, &count)); err != nil { //nolint:gocritic // it faults what cgo writes here
		return nil, err
	}
	return unsafe.Slice((*T)(items), count), nil
}
