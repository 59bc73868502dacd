package xla

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/go-spl/spl/nn/xla/internal/pjrt"
)

// System is what a machine has of all that an engine needs.
type System struct {
	// Plugin is the file of the CUDA PJRT plugin, or empty if there is none.
	Plugin string
	// CUDA is the newest version that NVIDIA's driver runs, or empty if there is no driver.
	CUDA string
	// GPUs are in the order of their numbers.
	GPUs []GPU
}

// GPU describes a GPU.
type GPU struct {
	// Name is the model's.
	Name string
	// Bytes is the size of its memory.
	Bytes int64
}

// Find returns what it finds of the plugin, the driver and the GPUs, together
// with an error that names each that is missing or too old. It looks for the
// plugin as [Settings] says, but does not load it.
func Find(plugin string) (System, error) {
	if err := pjrt.Supported(); err != nil {
		return System{}, err
	}
	cards, cuda, driverErr := pjrt.Cards()
	plugin, pluginErr := pjrt.FindPlugin(plugin, cuda)
	system := System{Plugin: plugin, CUDA: cuda}
	for _, card := range cards {
		system.GPUs = append(system.GPUs, GPU(card))
	}
	if pluginErr != nil && driverErr != nil {
		return system, fmt.Errorf("%w; and %w", pluginErr, driverErr)
	}
	return system, cmp.Or(pluginErr, driverErr, pjrt.CheckDriver(plugin, cuda))
}

// mostReplicas is more than any one host has, and bounds the threads of a plugin for the processor.
const mostReplicas = 64

func open(settings Settings) (pjrt.Device, error) {
	target := pjrt.Target{CUDA: !settings.AnyPlugin, First: settings.Device, Count: cmp.Or(settings.Replicas, 1)}
	if target.Count < 1 || target.Count > mostReplicas {
		return nil, fmt.Errorf("the number of replicas is %d; it must be between 1 and %d", target.Count, mostReplicas)
	}
	if target.CUDA {
		return openGPUs(settings.Plugin, target)
	}
	if target.First < 0 || target.First >= mostReplicas {
		return nil, fmt.Errorf("the device's number is %d; it must be between 0 and %d", target.First, mostReplicas-1)
	}
	info, err := os.Stat(settings.Plugin)
	if err != nil || info.IsDir() {
		return nil, fmt.Errorf("the PJRT plugin %q is not a file", settings.Plugin)
	}
	if target.Plugin, err = filepath.Abs(settings.Plugin); err != nil {
		return nil, err
	}
	return pjrt.Open(target)
}

func openGPUs(plugin string, target pjrt.Target) (pjrt.Device, error) {
	system, err := Find(plugin)
	switch count := len(system.GPUs); {
	case err != nil:
		return nil, err
	case target.First < 0 || target.First >= count:
		return nil, fmt.Errorf("there is no GPU %d: this machine has %d, numbered from 0", target.First, count)
	case target.First+target.Count > count:
		return nil, fmt.Errorf("%d replicas from GPU %d on need %d GPUs, and this machine has %d", target.Count, target.First, target.First+target.Count, count)
	}
	target.Plugin = system.Plugin
	device, err := pjrt.Open(target)
	if errors.Is(err, pjrt.ErrPlugin) && !errors.Is(err, ErrOutOfMemory) {
		return nil, fmt.Errorf("%w (the plugin is %s, and the driver runs CUDA %s; `%s` installs one that suits it)",
			err, system.Plugin, system.CUDA, pjrt.Install(system.CUDA))
	}
	return device, advise(err)
}
