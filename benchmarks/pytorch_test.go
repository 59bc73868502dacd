//go:build peer && linux

package benchmarks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/models/resnet"
	"github.com/go-spl/spl/nn/cpu"
	"github.com/go-spl/spl/train"
)

// A job is work that both we and PyTorch do, from the same weights and on the
// same images. Each side has a process of its own, so that its peak memory is its own.
type job struct {
	Task             string // a key of tasks, and a script in testdata
	Backbone         resnet.Backbone
	Masks            bool
	Width, Height    int // as the network sees the images
	Classes, Objects int // objects in each image
	Batch            int
	Untimed, Timed   int // steps, or images for features
	Threads          int
	Setting          string // of PyTorch's
	Folder           string
}

// A cost is that of a job's timed part.
type cost struct {
	Wall, CPU       float64 // seconds
	EarlyPeak, Peak float64 // the most resident bytes before it, and at the end
	Result          float64 // the last batch's loss, or the mean feature
}

// A task is our side of a kind of job.
type task struct {
	writeImages func(job, testing.TB)
	run         func(job, testing.TB) cost
	settings    []string // PyTorch's, of which the fastest is the peer
	trial       int      // the most steps or images by which that is chosen
}

var layouts = []string{"contiguous", "channels_last"}

var tasks = map[string]task{
	"detector":   {job.writeScenes, job.trainDetector, layouts, 20},
	"classifier": {job.writeNoise, job.trainClassifier, layouts, 20},
	"features":   {job.writePhotos, job.features, []string{"frozen", "optimized"}, 48},
}

// compare runs a job on one thread and on all. Ratios below 1 are in our favour.
func compare(b *testing.B, name string, j job) {
	b.Run(name, func(b *testing.B) {
		j.Folder = b.TempDir()
		tasks[j.Task].writeImages(j, b)
		for _, j.Threads = range slices.Compact([]int{1, runtime.NumCPU()}) {
			b.Run(fmt.Sprint("threads=", j.Threads), func(b *testing.B) {
				for b.Loop() {
					peer := j.fastestPeer(b)
					report(b, j.spl(b), peer, j.Timed)
				}
			})
		}
	})
}

// fastestPeer chooses PyTorch's setting at its first call, which is for one thread.
func (j *job) fastestPeer(tb testing.TB) (best cost) {
	tb.Helper()
	if j.Setting != "" {
		return j.pytorch(tb)
	}
	trial := *j
	trial.Timed = min(j.Timed, tasks[j.Task].trial)
	for _, trial.Setting = range tasks[j.Task].settings {
		c := trial.pytorch(tb)
		tb.Logf("PyTorch, %s: %.1f ms", trial.Setting, 1000*c.CPU/float64(trial.Timed))
		if j.Setting == "" || c.CPU < best.CPU {
			j.Setting, best = trial.Setting, c
		}
	}
	if trial.Timed < j.Timed {
		return j.pytorch(tb)
	}
	return best
}

func report(b *testing.B, ours, peer cost, count int) {
	b.Logf("our result is %.4f, and PyTorch's %.4f", ours.Result, peer.Result)
	b.ReportMetric(0, "ns/op")
	each := 1000 / float64(count)
	for unit, pair := range map[string][2]float64{
		"cpu-ms":  {each * ours.CPU, each * peer.CPU},
		"wall-ms": {each * ours.Wall, each * peer.Wall},
		"peak-MB": {ours.Peak / 1e6, peer.Peak / 1e6},
	} {
		measure, _, _ := strings.Cut(unit, "-")
		b.ReportMetric(pair[0], unit+"-spl")
		b.ReportMetric(pair[1], unit+"-torch")
		b.ReportMetric(pair[0]/pair[1], measure+"-spl/torch")
	}
}

// jobVariable is the environment variable that hands a process its job.
const jobVariable = "SPL_JOB"

func (j job) weights() string { return filepath.Join(j.Folder, "start.safetensors") }

// pytorch also writes the starting weights.
func (j job) pytorch(tb testing.TB) cost {
	tb.Helper()
	return j.process(tb, cmp.Or(os.Getenv("SPL_PYTHON"), "python3"), "-B", "testdata/"+j.Task+".py")
}

func (j job) spl(tb testing.TB) cost {
	tb.Helper()
	return j.process(tb, os.Args[0], "-test.run=^TestBothSidesDoTheSameJob$")
}

// process runs a program that prints a cost.
func (j job) process(tb testing.TB, program string, arguments ...string) (c cost) {
	tb.Helper()
	text, err := json.Marshal(j)
	require.NoError(tb, err)
	cmd := exec.CommandContext(tb.Context(), program, arguments...)
	cmd.Env, cmd.Stderr = append(os.Environ(), jobVariable+"="+string(text)), os.Stderr
	for _, name := range []string{"GOMAXPROCS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"} {
		cmd.Env = append(cmd.Env, fmt.Sprintf("%s=%d", name, j.Threads))
	}
	out, err := cmd.Output()
	require.NoError(tb, err, "%s %s (SPL_PYTHON must name a Python with torchvision, pycocotools and safetensors)\n%s", program, arguments, out)
	require.NoError(tb, json.NewDecoder(bytes.NewReader(out)).Decode(&c))
	return c
}

// TestBothSidesDoTheSameJob is also our side of a benchmark, when it is handed a job.
func TestBothSidesDoTheSameJob(t *testing.T) {
	if text := os.Getenv(jobVariable); text != "" {
		var j job
		require.NoError(t, json.Unmarshal([]byte(text), &j))
		require.NoError(t, json.NewEncoder(os.Stdout).Encode(tasks[j.Task].run(j, t)))
		return
	}
	for j, tolerance := range map[job]float64{
		tinyMasks: 0.3, // the samples differ, but not the model
		{Task: "classifier", Backbone: resnet.ResNet18, Width: 64, Height: 64, Classes: 2, Batch: 4}: 0.01,
		{Task: "features", Backbone: resnet.ResNet18, Width: 64, Height: 64, Batch: 2}:               0.01,
	} {
		j.Folder, j.Threads, j.Setting, j.Untimed, j.Timed = t.TempDir(), 1, "channels_last", 1, 1
		if j.Task == "features" {
			j.Timed = 4
		}
		tasks[j.Task].writeImages(j, t)
		require.InEpsilon(t, j.pytorch(t).Result, j.spl(t).Result, tolerance, j.Task)
	}
}

// measure returns a function that gives the cost from now until it is called.
func measure(tb testing.TB) func(result float64) cost {
	tb.Helper()
	early, cpu, began := peakBytes(tb), cpuSeconds(tb), time.Now()
	return func(result float64) cost {
		return cost{time.Since(began).Seconds(), cpuSeconds(tb) - cpu, early, peakBytes(tb), result}
	}
}

// train takes the job's steps. A step makes the batch, and runs forward,
// backward and the optimizer.
func (j job) train(tb testing.TB, problem train.Problem, s train.Settings) (c cost) {
	tb.Helper()
	var stop func(float64) cost
	s.Steps, s.Batch, s.Rate, s.Decay, s.Plain = j.Untimed+j.Timed, j.Batch, 0.001, train.Constant, true
	s.Recorder = func(p train.Progress) error {
		switch p.Step {
		case j.Untimed:
			stop = measure(tb)
		case s.Steps:
			c = stop(p.Loss)
		}
		return nil
	}
	_, err := train.Run(tb.Context(), cpu.New(), problem, s)
	require.NoError(tb, err)
	return c
}

// peakBytes returns the most memory that this program has had resident. The
// figure from getrusage would include that of the process that started it.
func peakBytes(tb testing.TB) float64 {
	tb.Helper()
	status, err := os.ReadFile("/proc/self/status")
	require.NoError(tb, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, err = fmt.Sscan(rest, &kibibytes)
	require.NoError(tb, err)
	return 1024 * kibibytes
}
