//go:build peer

package main

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/run"
)

// onPlugin returns the flags for OpenXLA's plugin for the processor, and a new cache for its programs.
func onPlugin(t *testing.T) (flags []string, cache string) {
	t.Helper()
	plugin, cache := os.Getenv("SPL_CPU_PLUGIN"), t.TempDir()
	require.NotEmpty(t, plugin, "SPL_CPU_PLUGIN must name the xla_cpu_pjrt.so that `pip install xla-cpu-pjrt` gives")
	t.Setenv("SPL_XLA_CACHE", cache)
	return []string{"--device", "xla", "--plugin", plugin}, cache
}

func programsIn(t *testing.T, cache string) []string {
	t.Helper()
	names, err := fs.Glob(os.DirFS(cache), "*")
	require.NoError(t, err)
	return names
}

// confidences returns the probability of each image's class, or the best few scores of a detector.
func confidences(t *testing.T, folder, data string, device ...string) (values []float64) {
	t.Helper()
	got := splJSON[struct {
		Predictions []run.Prediction
		Detections  []struct{ Score float64 }
	}](t, "", append(strings.Fields("predict --run "+folder+" "+data), device...)...)
	for _, row := range got.Predictions {
		values = append(values, row.Probability)
	}
	for _, found := range got.Detections[:min(3, len(got.Detections))] {
		values = append(values, found.Score)
	}
	require.NotEmpty(t, values)
	return values
}

func trainIn(t *testing.T, folder, flags string, device ...string) {
	t.Helper()
	got := spl(t, "", append(strings.Fields("train --resume --validations 1 --optimizer sgd --out "+folder+" "+flags), device...)...)
	require.Zero(t, got.code, got.stderr)
}

// A run goes from two replicas to the CPU engine and back, and ends as one that never left that.
func TestEveryModelTrainsResumesAndPredictsOnAPlugin(t *testing.T) {
	flagFixtures(t)
	const photos, scenes = " --data photos --batch 8 --folds 1 --rate 0.005", " --data scenes --size 48 --batch 2 --rate 0.001"
	for name, c := range map[string]struct{ flags, data string }{
		"mlp":         {"--hidden 8" + photos, "--data others"},
		"resnet":      {"--model resnet" + photos, "--data others"},
		"frozen":      {"--pretrained start/model.safetensors --freeze" + photos, "--data others"},
		"faster-rcnn": {"--model faster-rcnn" + scenes, "--data scenes --split train"},
		"mask-rcnn":   {"--model mask-rcnn" + scenes, "--data scenes --split train"},
	} {
		t.Run(name, func(t *testing.T) {
			device, cache := onPlugin(t)
			device = append(device, "--replicas", "2")
			trainIn(t, name, c.flags+" --steps 2", device...)
			programs := programsIn(t, cache)
			require.NotEmpty(t, programs)
			trainIn(t, name, c.flags+" --steps 3")
			trainIn(t, name, c.flags+" --steps 4", device...)
			require.Equal(t, programs, programsIn(t, cache), "the second run had the same programs")

			for _, steps := range []string{"2", "3", "4"} {
				trainIn(t, name+"-cpu", c.flags+" --steps "+steps)
			}
			require.InDeltaSlice(t, confidences(t, name+"-cpu", c.data), confidences(t, name, c.data, device...), 1e-3)
		})
	}
}

func TestDeviceFlagsChangeTheRun(t *testing.T) {
	t.Chdir(t.TempDir())
	device, cache := onPlugin(t)
	compiled := 0
	for _, flags := range []string{"", "--replicas 2", "--precision bfloat16"} {
		trainIn(t, "run"+strings.ReplaceAll(flags, " ", ""), "--hidden 4 --steps 2 "+flags, device...)
		require.Greater(t, len(programsIn(t, cache)), compiled, flags)
		compiled = len(programsIn(t, cache))
	}
	got := spl(t, "", append(strings.Fields("experiment noisy-labels --steps 2 --repeats 1 --methods plain --replicas 2"), device...)...)
	require.Zero(t, got.code, got.stderr)
	require.Greater(t, len(programsIn(t, cache)), compiled)
}
