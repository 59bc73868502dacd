//go:build gpu

package xla_test

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/models/rcnn"
	"github.com/go-spl/spl/models/resnet"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/xla"
	"github.com/go-spl/spl/train"
)

//go:embed testdata/torchvision_speed.py
var torchvisionScript string

// A job is what both sides train on: random pixels, with five objects an image.
type job struct {
	Masks                                  bool
	Batch, Width, Height, Classes, Objects int
	Untimed, Timed                         int // steps
	Rate                                   float64
}

var fasterJob = job{Batch: 4, Width: 1088, Height: 800, Classes: 20, Objects: 5, Untimed: 10, Timed: 60, Rate: 1e-5}

// BenchmarkDetector sets ResNet-50 detectors beside torchvision's, both in
// bfloat16, with frozen norms and first stage. Our side is the whole loop, which
// makes each batch and uploads it. torchvision's batch waits on the GPU.
//
// The peak of memory is the process's, so run it apart from the tests.
func BenchmarkDetector(b *testing.B) {
	for _, name := range []string{"faster", "mask"} {
		j := fasterJob
		j.Masks = name == "mask"
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				j.compare(b)
			}
		})
	}
}

func (j job) compare(b *testing.B) {
	engine := newEngine(b, xla.Settings{})
	plain, paced := j.spl(b, engine)
	peer, peerBytes := j.torchvision(b)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(j.Batch)/paced, "images/s-spl")
	b.ReportMetric(float64(j.Batch)/peer, "images/s-torch")
	b.ReportMetric(peer/paced, "speed-spl/torch")
	b.ReportMetric(100*(paced/plain-1), "%-for-pacing")
	b.ReportMetric(engine.Stats().CompileTime.Seconds(), "compile-s")
	b.ReportMetric(float64(engine.Stats().PeakBytes)/(1<<30), "peak-GiB-spl")
	b.ReportMetric(peerBytes/(1<<30), "peak-GiB-torch")
}

// spl returns the seconds of a step in plain training, and with the diverse
// sampler and self-paced weights. They take turns, and each gives its median run.
func (j job) spl(tb testing.TB, engine *xla.Engine) (plain, paced float64) {
	set, difficulty := j.images(tb)
	model := &rcnn.Model{
		Body:    resnet.Body{Backbone: resnet.ResNet50, Norm: resnet.FrozenNorm, FrozenStages: 2},
		Classes: j.Classes, Masks: j.Masks, Padding: 32,
	}
	problem, once := detectorProblem(model, set), &compileOnce{Engine: engine}
	settings := train.Settings{
		Steps: j.Untimed + j.Timed, Batch: j.Batch, Prefetch: 8, Plain: true, Rate: j.Rate, Decay: train.Constant,
		Table: train.TableSettings{WarmUp: j.Untimed},
	}
	run := func(s train.Settings) float64 { return j.time(tb, once, problem, s) }
	var plains, paceds []float64
	for range 3 {
		plains, paceds = append(plains, run(settings)), append(paceds, run(selfPaced(tb, settings, set, difficulty)))
	}
	tb.Logf("seconds a step: %.5f plain, %.5f self-paced", plains, paceds)
	slices.Sort(plains)
	slices.Sort(paceds)
	return plains[1], paceds[1]
}

func (j job) time(tb testing.TB, engine nn.Engine, problem train.Problem, settings train.Settings) (seconds float64) {
	var began time.Time
	settings.Recorder = func(p train.Progress) error {
		switch p.Step {
		case j.Untimed:
			began = time.Now()
		case j.Untimed + j.Timed:
			seconds = time.Since(began).Seconds() / float64(j.Timed)
			return errTimed
		}
		return nil
	}
	_, err := train.Run(tb.Context(), engine, problem, settings)
	require.ErrorIs(tb, err, errTimed)
	return seconds
}

var errTimed = errors.New("the timed steps are done")

// compileOnce gives all the runs one program, and the same start.
type compileOnce struct {
	*xla.Engine
	program nn.Program
	start   nn.State
}

func (c *compileOnce) Precompile(step nn.Step) (_ nn.Program, err error) {
	if len(step.Gradients) == 0 {
		return nil, errors.New("a batch with no weight would be timed without its gradients")
	}
	if c.program == nil {
		if c.program, err = c.Compile(step); err != nil {
			return nil, err
		}
		if c.start, err = c.State(); err != nil {
			return nil, err
		}
		for name, t := range c.start.Params {
			if strings.HasSuffix(name, "bn3.weight") { // without real statistics, each block would double the variance
				copy(t.Data, slices.Repeat([]float32{0.1}, len(t.Data)))
			}
		}
	}
	return c.program, c.Restore(c.start)
}

func (j job) images(tb testing.TB) (set *dataset.Set, difficulty []float64) {
	rng := rand.New(rand.NewPCG(1, 1))
	set = &dataset.Set{Classes: make([]dataset.Class, j.Classes)}
	for i := range 32 {
		picture := image.NewRGBA(image.Rect(0, 0, j.Width, j.Height))
		for at := range picture.Pix {
			picture.Pix[at] = uint8(rng.Uint32())
		}
		example := dataset.Example{ID: fmt.Sprint(i), Width: j.Width, Height: j.Height, Load: func() (image.Image, error) { return picture, nil }}
		for range j.Objects {
			box := dataset.Box{X: 400 * rng.Float64(), Y: 400 * rng.Float64(), W: 50 + 300*rng.Float64(), H: 50 + 300*rng.Float64()}
			mask, err := dataset.MaskFromPolygons(j.Width, j.Height, [][]float64{{box.X, box.Y, box.MaxX(), box.Y, box.X, box.MaxY()}})
			require.NoError(tb, err)
			example.Objects = append(example.Objects, dataset.Object{Class: rng.IntN(j.Classes), Box: box, Mask: mask})
		}
		set.Examples, difficulty = append(set.Examples, example), append(difficulty, rng.Float64())
	}
	return set, difficulty
}

// torchvision returns the seconds of its step, and its peak of memory.
func (j job) torchvision(tb testing.TB) (seconds, bytes float64) {
	settings, err := json.Marshal(j)
	require.NoError(tb, err)
	python := exec.CommandContext(tb.Context(), cmp.Or(os.Getenv("SPL_PYTHON"), "python3"), "-c", torchvisionScript, string(settings))
	python.Stderr = os.Stderr
	output, err := python.Output()
	require.NoError(tb, err, "SPL_PYTHON, or else python3, must have torchvision for CUDA")
	_, err = fmt.Sscan(string(output), &seconds, &bytes)
	require.NoError(tb, err)
	return seconds, bytes
}
