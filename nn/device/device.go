// Package device opens an engine by the name that users give its device.
package device

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/cpu"
	"github.com/go-spl/spl/nn/xla"
)

// Settings say where and how to compute. The zero value is the processor.
type Settings struct {
	// Name is cpu, cuda, cuda:N for the GPU numbered N from 0, or xla or xla:N for a
	// device of any PJRT plugin. The default is cpu.
	Name string
	// Plugin is the path of the PJRT plugin. For cuda, the default is to look for it.
	Plugin string
	// Replicas is the number of devices, from the named one on, that share each batch. The default is 1.
	Replicas int
	// Precision is bfloat16 or float32. The default is bfloat16 for cuda and float32
	// for xla, and cpu has only float32.
	Precision string
	// Deterministic makes a run on a GPU repeat exactly, as one on the processor always does.
	Deterministic bool
}

// Open returns a new engine, which the caller closes. It never falls back to another device.
func Open(s Settings) (nn.Engine, error) {
	gpu, err := s.parse()
	if err != nil {
		return nil, err
	}
	if gpu == nil {
		return cpu.New(), nil
	}
	engine, err := xla.New(*gpu)
	if err != nil {
		return nil, err
	}
	return engine, nil
}

// Probe returns the error that Open would, for a caller with much to do before it needs an engine.
func Probe(s Settings) error {
	engine, err := Open(s)
	if err != nil {
		return err
	}
	return engine.Close()
}

// Check returns an error if the settings make no sense, without opening the device.
func (s Settings) Check() error {
	_, err := s.parse()
	return err
}

// GPU reports whether the settings name a GPU, or any other device that XLA drives.
func (s Settings) GPU() bool {
	gpu, _ := s.parse()
	return gpu != nil
}

// parse returns the settings of the GPU, or nil for the processor.
func (s Settings) parse() (*xla.Settings, error) {
	precision := strings.ToLower(s.Precision)
	if precision != "" && precision != "bfloat16" && precision != "float32" {
		return nil, fmt.Errorf("the precision %q is neither bfloat16 nor float32", s.Precision)
	}
	if s.Replicas < 0 {
		return nil, fmt.Errorf("the number of replicas is %d; it must be positive", s.Replicas)
	}
	name := strings.ToLower(strings.TrimSpace(s.Name))
	if name == "" || name == "cpu" {
		switch {
		case precision == "bfloat16":
			return nil, fmt.Errorf("the precision %s needs the device cuda or xla: cpu computes in float32", precision)
		case s.Plugin != "":
			return nil, fmt.Errorf("the plugin %s needs the device cuda or xla", s.Plugin)
		case s.Replicas > 1:
			return nil, fmt.Errorf("%d replicas need the device cuda or xla: cpu uses every core as it is", s.Replicas)
		}
		return nil, nil
	}
	kind, digits, numbered := strings.Cut(name, ":")
	number, err := strconv.ParseUint(digits, 10, 16)
	if kind != "cuda" && kind != "xla" || numbered && err != nil {
		return nil, fmt.Errorf("the device %q is none of cpu, cuda, cuda:N, xla and xla:N, for a device's number N", s.Name)
	}
	if kind == "xla" {
		if precision = cmp.Or(precision, "float32"); s.Plugin == "" {
			return nil, errors.New("the device xla needs a plugin: name the file of a PJRT plugin, such as xla_cpu_pjrt.so")
		}
	}
	return &xla.Settings{
		Device: int(number), Replicas: s.Replicas, Plugin: s.Plugin, AnyPlugin: kind == "xla",
		Float32: precision == "float32", Deterministic: s.Deterministic,
	}, nil
}
