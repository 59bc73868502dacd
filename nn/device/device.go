// Package device opens an engine by the name that users give its device.
package device

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/cpu"
	"github.com/go-spl/spl/nn/xla"
)

// Settings say where and how to compute. The zero value is the processor.
type Settings struct {
	// Name is cpu, cuda, or cuda:N for the GPU numbered N from 0. The default is cpu.
	Name string
	// Plugin is the path of the CUDA plugin. The default is to look for it.
	Plugin string
	// Precision is bfloat16 or float32. The default is bfloat16 on a GPU, and
	// the processor has only float32.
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

// GPU reports whether the settings name a GPU.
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
	name := strings.ToLower(strings.TrimSpace(s.Name))
	if name == "" || name == "cpu" {
		if precision == "bfloat16" {
			return nil, fmt.Errorf("the precision %s needs the device cuda: cpu computes in float32", precision)
		}
		if s.Plugin != "" {
			return nil, fmt.Errorf("the plugin %s needs the device cuda", s.Plugin)
		}
		return nil, nil
	}
	if name == "cuda" {
		name = "cuda:0"
	}
	digits, isCUDA := strings.CutPrefix(name, "cuda:")
	number, err := strconv.ParseUint(digits, 10, 16)
	if !isCUDA || err != nil {
		return nil, fmt.Errorf("the device %q is none of cpu, cuda and cuda:N, for a GPU's number N", s.Name)
	}
	return &xla.Settings{Device: int(number), Plugin: s.Plugin, Float32: precision == "float32", Deterministic: s.Deterministic}, nil
}
