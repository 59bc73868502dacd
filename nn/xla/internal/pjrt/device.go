//go:build cgo && linux

package pjrt

// #include "calls.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"unsafe"
)

type (
	device struct {
		*client
		own      []C.handle
		ids      []int    // of those, by which a program names them
		kinds    []string // their models
		identity []byte   // the plugin's
	}
	executable struct {
		*device
		handle  C.handle
		devices int
	}
	buffer struct {
		*plugin
		parts []C.handle // by device
	}
)

// used counts the devices that a program runs on.
func (d *device) used(source Source) int {
	if source.Spread {
		return len(d.own)
	}
	return 1
}

func (d *device) options(source Source) []byte {
	if d.used(source) == 1 {
		return compileOptions(d.toolkit, source.Deterministic, nil)
	}
	return compileOptions(d.toolkit, source.Deterministic, d.ids)
}

func (d *device) Fingerprint(source Source) []byte {
	return fmt.Appendf(nil, "%q %q %q", d.identity, d.kinds[:d.used(source)], d.options(source))
}

func (d *device) Compile(source Source) (Executable, error) {
	e, options := executable{device: d, devices: d.used(source)}, d.options(source)
	var handle C.handle
	err := d.check(C.compile(d.api, d.handle, unsafe.Pointer(&source.Module[0]), C.size_t(len(source.Module)),
		unsafe.Pointer(&options[0]), C.size_t(len(options)), &handle))
	if e.handle = handle; err != nil {
		return nil, err
	}
	return e, nil
}

var errNotSaved = errors.New("the plugin does not save programs")

func (d *device) Load(source Source, saved []byte) (Executable, error) {
	if d.api.functions[C.EXECUTABLE_DESERIALIZE_AND_LOAD] == nil {
		return nil, errNotSaved
	}
	var handle C.handle
	if err := d.check(C.load(d.api, d.handle, unsafe.Pointer(unsafe.SliceData(saved)), C.size_t(len(saved)), &handle)); err != nil {
		return nil, err
	}
	return executable{d, handle, d.used(source)}, nil
}

// Upload serves the devices at once, since each copy keeps a core busy.
func (d *device) Upload(data []float32, shape []int, to Placement) (Buffer, error) {
	b := buffer{d.plugin, make([]C.handle, len(d.own))}
	sizes, size := make([]C.int64_t, len(shape)), len(data)
	for i, n := range shape {
		sizes[i] = C.int64_t(n)
	}
	switch to {
	case First:
		b.parts = b.parts[:1]
	case Split:
		rows := (shape[0] + len(d.own) - 1) / len(d.own)
		sizes[0], size = C.int64_t(rows), len(data)/shape[0]*rows
	}
	errs := make([]error, len(b.parts))
	upload := func(i int) {
		part := data
		if to == Split {
			if part = data[min(i*size, len(data)):]; len(part) < size {
				part = slices.Concat(part, make([]float32, size-len(part)))
			}
		}
		errs[i] = d.check(C.upload(d.api, d.handle, d.own[i], unsafe.Pointer(&part[0]), unsafe.SliceData(sizes), C.size_t(len(sizes)), &b.parts[i]))
	}
	var others sync.WaitGroup
	for i := 1; i < len(b.parts); i++ {
		others.Go(func() { upload(i) })
	}
	upload(0)
	others.Wait()
	if err := cmp.Or(errs...); err != nil {
		b.Free()
		return nil, err
	}
	return b, nil
}

func (d *device) PeakBytes() (peak int64) {
	for _, handle := range d.own {
		var bytes C.int64_t
		_ = d.check(C.peak_bytes(d.api, handle, &bytes)) // an allocator that keeps no count gives 0
		peak = max(peak, int64(bytes))
	}
	return peak
}

func (e executable) Start(args []Buffer, results int) ([]Buffer, error) {
	in, out := make([]C.handle, 0, e.devices*len(args)), make([]C.handle, e.devices*results)
	for device := range e.devices {
		for _, arg := range args {
			in = append(in, arg.(buffer).parts[device])
		}
	}
	if e.devices > 1 {
		e.launch.Lock()
		defer e.launch.Unlock()
	}
	err := e.check(C.start(e.api, e.handle, e.own[0], C.size_t(e.devices), unsafe.SliceData(in), C.size_t(len(args)), &out[0], C.size_t(results)))
	if err != nil {
		return nil, err
	}
	buffers := make([]Buffer, results)
	for i := range buffers {
		parts := make([]C.handle, e.devices)
		for device := range parts {
			parts[device] = out[device*results+i]
		}
		buffers[i] = buffer{e.plugin, parts}
	}
	return buffers, nil
}

func (e executable) Save() ([]byte, error) {
	if e.api.functions[C.EXECUTABLE_SERIALIZE] == nil {
		return nil, errNotSaved
	}
	var saved C.save_args
	if err := e.check(C.save(e.api, e.handle, &saved)); err != nil { //nolint:gocritic // it faults what cgo writes here
		return nil, err
	}
	defer C.release(&saved) //nolint:gocritic // likewise
	return slices.Clone(unsafe.Slice((*byte)(unsafe.Pointer(saved.bytes)), saved.length)), nil
}

func (e executable) Free() { C.destroy(e.api, C.LOADED_EXECUTABLE_DESTROY, e.handle) }

func (b buffer) Download(dst []float32) error {
	return b.check(C.download(b.api, b.parts[0], unsafe.Pointer(&dst[0]), C.size_t(4*len(dst))))
}

func (b buffer) Free() {
	for _, part := range b.parts {
		if part != 0 {
			C.destroy(b.api, C.BUFFER_DESTROY, part)
		}
	}
}
