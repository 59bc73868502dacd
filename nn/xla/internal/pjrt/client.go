//go:build cgo && linux

package pjrt

// #include "calls.h"
import "C"

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// A client is a plugin's hold on its devices.
type client struct {
	*plugin
	handle   C.handle
	platform string
	first    int // the number of its first device
	devices  []C.handle
}

// connect gives the plugin a client, if it has none or can have one that suits the target better.
func (p *plugin) connect(target Target) error {
	var handle C.handle
	if p.client == nil && target.CUDA {
		numbers := make([]C.int64_t, target.Count)
		for i := range numbers {
			numbers[i] = C.int64_t(target.First + i)
		}
		if err := p.check(C.create_for_gpus(p.api, &numbers[0], C.size_t(len(numbers)), &handle)); err != nil {
			return err
		}
		return p.adopt(handle, target.First)
	}
	if p.client == nil {
		if err := p.check(C.create(p.api, nil, 0, &handle)); err != nil {
			return err
		}
		if err := p.adopt(handle, 0); err != nil {
			return err
		}
	}
	// The processor makes as many devices as it is asked for.
	if count := target.First + target.Count; p.client.platform == "cpu" && count > len(p.client.devices) {
		if err := p.check(C.create_for_cpus(p.api, C.int64_t(count), &handle)); err != nil {
			return err
		}
		return p.adopt(handle, 0)
	}
	return nil
}

func (p *plugin) adopt(handle C.handle, first int) error {
	platform, platformErr := list[byte](p, C.CLIENT_PLATFORM_NAME, handle)
	devices, err := list[C.handle](p, C.CLIENT_ADDRESSABLE_DEVICES, handle)
	if err = cmp.Or(platformErr, err); err == nil {
		p.client = &client{p, handle, string(platform), first, devices}
	}
	return err
}

// device returns those of the client's devices that a target names.
func (c *client) device(target Target) (Device, error) {
	from := target.First - c.first
	if from < 0 || from+target.Count > len(c.devices) {
		advice := ""
		if target.CUDA {
			advice = ": a process keeps the GPUs of its first engine"
		}
		return nil, fmt.Errorf("the plugin offers %d %s devices from number %d, not %d from number %d%s",
			len(c.devices), c.platform, c.first, target.Count, target.First, advice)
	}
	version, err := list[byte](c.plugin, C.CLIENT_PLATFORM_VERSION, c.handle)
	if err != nil {
		return nil, err
	}
	d := &device{client: c, own: c.devices[from:][:target.Count]}
	d.identity = fmt.Appendf(c.installation(), "%s %q", c.platform, version)
	for _, handle := range d.own {
		var description C.handle
		var id C.int
		if err := c.check(C.get_part(c.api, C.DEVICE_GET_DESCRIPTION, handle, &description)); err != nil {
			return nil, err
		}
		kind, err := list[byte](c.plugin, C.DEVICE_DESCRIPTION_KIND, description)
		if err := cmp.Or(err, c.check(C.get_number(c.api, C.DEVICE_DESCRIPTION_ID, description, &id))); err != nil {
			return nil, err
		}
		d.ids, d.kinds = append(d.ids, int(id)), append(d.kinds, string(kind))
	}
	return d, nil
}

// installation describes what compiled code depends on, of which the plugin does not tell:
// its files, its flags, and the driver's version or the processor's instructions.
func (c *client) installation() []byte {
	text := fmt.Appendf(nil, "%q\n", os.Getenv("XLA_FLAGS"))
	for _, file := range slices.Concat(c.files, []string{filepath.Join(c.toolkit, "bin", "ptxas")}) {
		if info, err := os.Stat(file); err == nil { // to read a gigabyte would take longer than to load a program
			text = fmt.Appendf(text, "%q %d %d\n", info.Name(), info.Size(), info.ModTime().UnixNano())
		}
	}
	if c.platform == "cpu" {
		processor, _ := os.ReadFile("/proc/cpuinfo") // without it, XLA's own check of the instructions is left
		return append(text, regexp.MustCompile(`(?m)^(flags|Features)\b.*`).Find(processor)...)
	}
	_, cuda, _ := Cards() // which is empty for another maker's device
	return append(text, cuda...)
}
