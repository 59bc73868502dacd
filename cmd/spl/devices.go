package main

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"strings"

	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/device"
	"github.com/go-spl/spl/nn/xla"
	"github.com/go-spl/spl/run"
)

// deviceFlags are shared by the commands that run a network.
type deviceFlags struct {
	Device        string       `default:"cpu" help:"Where to compute: cpu, cuda, cuda:N for the GPU numbered N, or xla for any PJRT plugin."`
	Plugin        string       `placeholder:"FILE" help:"The PJRT plugin for xla, or for cuda if spl devices does not find it."`
	Replicas      replicaCount `default:"1" placeholder:"N" help:"Spread each batch over N devices, with cuda or xla (default: 1)."`
	Precision     string       `placeholder:"TYPE" help:"bfloat16 (mixed, the default for cuda) or float32."`
	Deterministic bool         `help:"Make a run on a GPU repeat exactly, at some cost in speed."`
}

// A replicaCount refuses 0, which in Go means the default.
type replicaCount int

// Validate is called by kong.
func (n replicaCount) Validate() error {
	if n < 1 {
		return fmt.Errorf("%d is not positive", n)
	}
	return nil
}

func (f deviceFlags) gpu() run.GPU {
	return run.GPU{Plugin: f.Plugin, Replicas: int(f.Replicas), Precision: f.Precision, Deterministic: f.Deterministic}
}

func (f deviceFlags) settings() device.Settings { return f.gpu().On(f.Device) }

type devicesCommand struct {
	Plugin string `placeholder:"FILE" help:"The CUDA plugin, if it is not where pip installs it."`
}

func (devicesCommand) Help() string {
	return `Lists what --device takes, and for a GPU that cannot be used, what is missing and how to get it.

Examples:
  spl devices
  spl devices --plugin venv/lib/python3.12/site-packages/jax_plugins/xla_cuda13/xla_cuda_plugin.so`
}

type devicesReport struct {
	Devices []deviceEntry `json:"devices"`
	Plugin  string        `json:"plugin"`
	CUDA    string        `json:"cuda"`
	// Problems keep the GPUs from being used.
	Problems []string `json:"problems"`
}

type deviceEntry struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	MemoryBytes int64  `json:"memory_bytes,omitempty"`
	Ready       bool   `json:"ready"`
}

func (cmd devicesCommand) Run(_ context.Context, c *console) error {
	system, problem := xla.Find(cmd.Plugin)
	if problem == nil {
		problem = tryGPU(xla.Settings{Plugin: system.Plugin})
	}
	report := devicesReport{Plugin: system.Plugin, CUDA: system.CUDA, Problems: []string{}}
	cores := "1 core"
	if n := runtime.GOMAXPROCS(0); n > 1 {
		cores = fmt.Sprint(n, " cores")
	}
	report.Devices = []deviceEntry{{Name: "cpu", Description: cores, Ready: true}}
	for number, gpu := range system.GPUs {
		report.Devices = append(report.Devices, deviceEntry{fmt.Sprintf("cuda:%d", number), gpu.Name, gpu.Bytes, problem == nil})
	}
	if problem != nil {
		report.Problems = strings.Split(problem.Error(), "; and ")
	}
	if c.json {
		return printJSON(c, report)
	}
	report.print(c.stdout)
	return nil
}

// tryGPU runs a convolution on the first GPU, which takes the plugin, its compiler and cuDNN.
func tryGPU(settings xla.Settings) error {
	engine, err := xla.New(settings)
	if err != nil {
		return err
	}
	defer engine.Close() //nolint:errcheck // nothing of it is kept
	b := nn.NewBuilder(gorgonia.NewGraph(), 1)
	images, weight := b.Param("images", nn.NewTensor(1, 8, 8, 8)), b.Param("weight", nn.NewTensor(8, 8, 3, 3))
	step, err := b.Step(map[string]*gorgonia.Node{"y": b.Conv(images, weight, nil, nn.Convolution{Stride: 1})})
	if err != nil {
		return err
	}
	program, err := engine.Compile(step)
	if err != nil {
		return err
	}
	_, err = program.Run(nil, 0)
	return err
}

func (r devicesReport) print(w io.Writer) {
	for _, d := range r.Devices {
		fmt.Fprintf(w, "%-8s%s", d.Name, d.Description)
		if d.MemoryBytes > 0 {
			fmt.Fprintf(w, ", %.0f GiB", float64(d.MemoryBytes)/(1<<30))
		}
		if !d.Ready {
			fmt.Fprint(w, " (not ready)")
		}
		fmt.Fprintln(w)
	}
	if r.Plugin+r.CUDA != "" {
		fmt.Fprintln(w)
	}
	if r.Plugin != "" {
		fmt.Fprintln(w, "Plugin:", r.Plugin)
	}
	if r.CUDA != "" {
		fmt.Fprintln(w, "Driver: runs CUDA", r.CUDA)
	}
	if len(r.Problems) > 0 {
		fmt.Fprintln(w, "\nBefore --device cuda works:\n  -", strings.Join(r.Problems, "\n  - "))
	}
}
