package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBadDeviceFlagsAreNamed(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent.so")
	for _, command := range [][]string{{"train", "--out", t.TempDir()}, {"predict", "--run", t.TempDir(), "image.png"}, {"experiment", "detector", "--out", t.TempDir()}} {
		for words, flags := range map[string][]string{
			"--replicas: 0 is not":  {"--device", "cuda", "--replicas", "0"},
			"2 replicas need":       {"--replicas", "2"},
			"replicas is 1000":      {"--device", "xla", "--plugin", absent, "--replicas", "1000"},
			"xla needs a plugin":    {"--device", "xla"},
			`absent.so" is not a f`: {"--device", "xla", "--plugin", absent},
		} {
			requireFailure(t, spl(t, "", append(command, flags...)...), words)
		}
	}
}

func TestDevicesSaysWhatIsMissing(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent.so")
	report := splJSON[devicesReport](t, "", "devices", "--plugin", absent)
	require.Equal(t, "cpu", report.Devices[0].Name)
	require.True(t, report.Devices[0].Ready)
	for _, gpu := range report.Devices[1:] {
		require.False(t, gpu.Ready)
	}
	require.Contains(t, report.Problems[0], "CUDA PJRT plugin")

	got := spl(t, "", "devices", "--plugin", absent)
	require.Zero(t, got.code)
	require.Contains(t, got.stdout, "Before --device cuda works:\n  - "+report.Problems[0])
}
