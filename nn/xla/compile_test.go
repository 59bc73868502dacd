//go:build peer || gpu

package xla_test

import (
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/cpu"
	"github.com/go-spl/spl/nn/xla"
	"github.com/go-spl/spl/nn/xla/internal/cache"
)

func TestProgramsAreKeptOnDisk(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("SPL_XLA_CACHE", folder)
	step := smallStep(t, nn.SGD{})
	compiles := func(settings xla.Settings, step nn.Step) int64 {
		engine, device := xla.NewTestEngine(t, settings)
		matchCPU(t, engine, step, 1e-4, smallBatch(1), smallBatch(2))
		return device.Compiles.Load()
	}
	require.EqualValues(t, 1, compiles(exact, step))
	require.Zero(t, compiles(exact, smallStep(t, nn.SGD{})))

	files, err := filepath.Glob(filepath.Join(folder, "*"))
	require.NoError(t, err)
	require.Len(t, files, 1)
	require.NoError(t, os.Truncate(files[0], 1000))
	require.EqualValues(t, 1, compiles(exact, step), "a damaged program")
	require.Zero(t, compiles(exact, step), "which was replaced")

	var key cache.Key
	_, err = hex.Decode(key[:], []byte(filepath.Base(files[0])[:2*len(key)]))
	require.NoError(t, err)
	require.NoError(t, cache.Folder(folder).Put(key, []byte("of another XLA")))
	require.EqualValues(t, 1, compiles(exact, step), "one that the plugin refuses")

	require.EqualValues(t, 1, compiles(exact, smallStep(t, nn.SGD{Momentum: 0.5})), "another step")
	require.EqualValues(t, 1, compiles(xla.Settings{Float32: true, Deterministic: true}, step), "other options")
	t.Run("replicas", func(t *testing.T) {
		for _, want := range []int64{1, 0} {
			engine, device := xla.NewTestEngine(t, replicas(2))
			matchCPU(t, engine, step, 1e-4, smallBatch(1), smallBatch(2))
			require.Equal(t, want, device.Compiles.Load())
		}
	})

	t.Setenv("SPL_XLA_CACHE", filepath.Join(files[0], "not a folder"))
	require.EqualValues(t, 1, compiles(exact, step))
}

func TestPrecompiledStepsNeedNoRun(t *testing.T) {
	t.Setenv("SPL_XLA_CACHE", "off")
	engine, device := xla.NewTestEngine(t, exact)
	step := smallStep(t, nn.SGD{})
	program, err := engine.Precompile(step)
	require.NoError(t, err)
	require.Eventually(t, func() bool { return device.Compiles.Load() == 1 }, time.Minute, time.Millisecond)
	got, err := program.Run(smallBatch(1), 0.1)
	require.NoError(t, err)
	assertClose(t, follow(t, cpu.New(), step, 0.1, smallBatch(1)).outputs[0], got, 1e-4)
	require.EqualValues(t, 1, device.Compiles.Load())

	const many = 100
	for range many {
		program, err = engine.Precompile(step)
		require.NoError(t, err)
	}
	_, err = program.Run(smallBatch(1), 0.1)
	require.NoError(t, err)
	require.NoError(t, engine.Close())
	require.Less(t, device.Compiles.Load(), int64(many/2), "the last waited for the others, or Close did")
}

func TestWhatFailsAheadIsCompiledInItsTurn(t *testing.T) {
	t.Setenv("SPL_XLA_CACHE", "off")
	engine, device := xla.NewTestEngine(t, exact)
	device.Crowded = 2
	program, err := engine.Precompile(smallStep(t, nn.SGD{}))
	require.NoError(t, err)
	require.Eventually(t, func() bool { return device.Compiles.Load() == 1 }, time.Minute, time.Millisecond)
	_, err = program.Run(smallBatch(1), 0.1)
	require.ErrorIs(t, err, xla.ErrOutOfMemory)
	_, err = program.Run(smallBatch(1), 0.1)
	require.NoError(t, err)
	require.EqualValues(t, 3, device.Compiles.Load())
}

// BenchmarkSecondProcess has two processes in turn get a tiny Mask R-CNN's training step
// from one cache. The times are of all of Compile: lowering, uploading the model, and XLA.
func BenchmarkSecondProcess(b *testing.B) {
	const child, line = "SPL_BENCHMARK_CHILD", "seconds: %g\n"
	if os.Getenv(child) != "" {
		step, batch := detectorStep(b, true)
		engine, start := newEngine(b, exact), time.Now()
		program := compile(b, engine, step)
		fmt.Printf(line, time.Since(start).Seconds())
		_, err := program.Run(batch, 0.01)
		require.NoError(b, err)
		return
	}
	self, err := os.Executable()
	require.NoError(b, err)
	for b.Loop() {
		var seconds [2]float64
		folder := b.TempDir()
		for i := range seconds {
			process := exec.CommandContext(b.Context(), self, "-test.run=^$", "-test.bench=SecondProcess", "-test.benchtime=1x")
			process.Env = append(os.Environ(), child+"=1", "SPL_XLA_CACHE="+folder)
			output, err := process.CombinedOutput()
			require.NoError(b, err, string(output))
			_, err = fmt.Sscanf(regexp.MustCompile(`seconds: .*\n`).FindString(string(output)), line, &seconds[i])
			require.NoError(b, err, string(output))
		}
		b.ReportMetric(seconds[0], "compile-s")
		b.ReportMetric(seconds[1], "load-s")
		b.ReportMetric(seconds[1]/seconds[0], "load/compile")
	}
}
