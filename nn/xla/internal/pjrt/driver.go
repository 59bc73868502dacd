//go:build cgo && linux

package pjrt

/*
#include <stddef.h>

// The functions of CUDA's driver return 0 or the number of an error.
static int with_int(void *f, unsigned x) { return ((int (*)(unsigned))f)(x); }
static int get_int(void *f, int *x) { return ((int (*)(int *))f)(x); }
static int get_device(void *f, int *device, int number) { return ((int (*)(int *, int))f)(device, number); }
static int get_name(void *f, char *name, int room, int device) { return ((int (*)(char *, int, int))f)(name, room, device); }
static int get_bytes(void *f, size_t *bytes, int device) { return ((int (*)(size_t *, int))f)(bytes, device); }
*/
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"unsafe"
)

const cudaErrorNoDevice = 100

// Cards returns the GPUs that NVIDIA's driver offers, and the newest CUDA that
// it runs. It takes none of their memory.
func Cards() (cards []Card, cuda string, err error) {
	driver := map[string]unsafe.Pointer{}
	for _, name := range []string{"cuInit", "cuDriverGetVersion", "cuDeviceGetCount", "cuDeviceGet", "cuDeviceGetName", "cuDeviceTotalMem_v2"} {
		if driver[name], err = symbol("libcuda.so.1", name); err != nil {
			return nil, "", fmt.Errorf("NVIDIA's driver, which the CUDA PJRT plugin needs, is missing (%w): install version %s or later", err, drivers[newestCUDA])
		}
	}
	var version, count C.int
	status := cmp.Or(C.get_int(driver["cuDriverGetVersion"], &version), C.with_int(driver["cuInit"], 0), C.get_int(driver["cuDeviceGetCount"], &count))
	for number := range count {
		var device C.int
		var name [256]C.char
		var bytes C.size_t
		status = cmp.Or(status, C.get_device(driver["cuDeviceGet"], &device, number))
		status = cmp.Or(status, C.get_name(driver["cuDeviceGetName"], &name[0], C.int(len(name)), device), C.get_bytes(driver["cuDeviceTotalMem_v2"], &bytes, device))
		cards = append(cards, Card{C.GoString(&name[0]), int64(bytes)})
	}
	cuda = fmt.Sprintf("%d.%d", version/1000, version%1000/10)
	switch {
	case status == cudaErrorNoDevice || status == 0 && count == 0:
		return nil, cuda, errors.New("NVIDIA's driver finds no GPU for the CUDA PJRT plugin: see nvidia-smi, and CUDA_VISIBLE_DEVICES if it is set")
	case status != 0:
		return nil, cuda, fmt.Errorf("NVIDIA's driver, which the CUDA PJRT plugin needs, fails with CUDA error %d: see nvidia-smi", status)
	}
	return cards, cuda, nil
}
