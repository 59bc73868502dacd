//go:build !(cgo && linux)

package pjrt

import (
	"errors"
	"runtime"
)

// Supported returns an error if this build cannot load a plugin.
func Supported() error {
	if runtime.GOOS != "linux" {
		return errors.New("the CUDA PJRT plugin exists only for Linux: use a Linux machine, or WSL 2 on Windows")
	}
	return errors.New("this program was built without cgo, which loads the CUDA PJRT plugin: install a C compiler, and build it again with CGO_ENABLED=1")
}

// Cards returns the GPUs that NVIDIA's driver offers, and the newest CUDA that it runs.
func Cards() (cards []Card, cuda string, err error) { return nil, "", Supported() }

// Open returns the devices of a target, as one.
func Open(Target) (Device, error) { return nil, Supported() }
