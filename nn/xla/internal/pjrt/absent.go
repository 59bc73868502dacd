//go:build peer && cgo && linux

package pjrt

/*
#include "calls.h"

typedef struct { HEADER; const char *name; size_t name_length; const named_value *options; size_t count; handle topology; ROOM; } topology_args;
typedef struct { HEADER; handle topology; const program *program; const char *options; size_t options_length; handle client, executable; ROOM; } absent_args;
typedef struct { HEADER; handle executable; program *program; ROOM; } optimized_args;

enum { EXECUTABLE_OPTIMIZED_PROGRAM = 48, TOPOLOGY_DESCRIPTION_DESTROY = 83 };

static handle compile_for(const api *p, _GoString_ card, _GoString_ shape, const void *module, size_t length, const void *options,
                          size_t options_length, handle *executable) {
  named_value settings[] = {
      OPTION("target_config", _GoStringLen(card), .type = VALUE_STRING, .text = _GoStringPtr(card)),
      OPTION("topology", _GoStringLen(shape), .type = VALUE_STRING, .text = _GoStringPtr(shape)),
  };
  topology_args t = ARGS(topology_args, .name = "", .options = settings, .count = 2);
  handle error = p->functions[TOPOLOGY_DESCRIPTION_CREATE](&t);
  if (error) return error;
  program code = PROGRAM(module, length);
  absent_args a = ARGS(absent_args, .topology = t.topology, .program = &code, .options = options, .options_length = options_length);
  error = p->functions[COMPILE](&a);
  destroy(p, TOPOLOGY_DESCRIPTION_DESTROY, t.topology);
  *executable = a.executable;
  return error;
}

// With no dst, it tells only the length.
static handle optimized(const api *p, handle executable, void *dst, size_t *length) {
  program code = ARGS(program, .code = dst, .length = *length);
  optimized_args a = ARGS(optimized_args, .executable = executable, .program = &code);
  handle error = p->functions[EXECUTABLE_OPTIMIZED_PROGRAM](&a);
  *length = code.length;
  return error;
}
*/
import "C"

import (
	"fmt"
	"unsafe"
)

// CompileFor has the CUDA plugin in a file compile a program for so many GPUs that the
// machine lacks, and returns the HloModuleProtoWithConfig that XLA made of it. The card
// is a GpuTargetConfigProto, as text. Only tests call it, and they cannot use cgo.
func CompileFor(file, card string, count int, source Source) ([]byte, error) {
	plugins.Lock()
	p, err := load(file)
	plugins.Unlock()
	if err != nil {
		return nil, err
	}
	d := &device{client: &client{plugin: p}, own: make([]C.handle, count)}
	for id := range count {
		d.ids = append(d.ids, id)
	}
	var executable C.handle
	options := d.options(source)
	err = p.check(C.compile_for(p.api, card, fmt.Sprint("1x1x", count), unsafe.Pointer(&source.Module[0]), C.size_t(len(source.Module)),
		unsafe.Pointer(&options[0]), C.size_t(len(options)), &executable))
	if err != nil {
		return nil, err
	}
	defer C.destroy(p.api, C.EXECUTABLE_DESTROY, executable)
	var length C.size_t
	if err := p.check(C.optimized(p.api, executable, nil, &length)); err != nil {
		return nil, err
	}
	module := make([]byte, length)
	return module, p.check(C.optimized(p.api, executable, unsafe.Pointer(&module[0]), &length))
}
