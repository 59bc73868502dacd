//go:build peer && cgo && linux

package pjrt

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// The plugin here is built from our own abi.h, so this checks who frees what and
// how errors travel. The tests of package xla, on real plugins, show that the layouts are XLA's.
func TestCallsIntoAPlugin(t *testing.T) {
	plugin := filepath.Join(t.TempDir(), "plugin.so")
	output, err := exec.Command("cc", "-shared", "-fPIC", "-o", plugin, "testdata/plugin.c").CombinedOutput()
	require.NoError(t, err, string(output))

	open := func(file string, number int) (Device, error) {
		return Open(Target{Plugin: file, CUDA: true, First: number, Count: 1})
	}
	_, err = open("testdata/plugin.c", 1)
	require.ErrorIs(t, err, ErrPlugin)
	_, err = open(plugin, 0)
	require.EqualError(t, err, "the PJRT plugin does not start: No visible GPU devices.")
	device, err := open(plugin, 1)
	require.NoError(t, err)
	_, err = open(plugin, 2)
	require.ErrorContains(t, err, "a process keeps the GPUs of its first engine")

	_, err = device.Compile(Source{Module: []byte("subtract")})
	require.EqualError(t, err, "no such op")
	_, err = device.Upload(make([]float32, 9), []int{3, 3}, Copied)
	require.ErrorIs(t, err, ErrOutOfMemory)
	require.EqualError(t, err, "the GPU is out of memory (too large)")

	source := Source{Module: []byte("add"), Deterministic: true}
	compiled, err := device.Compile(source)
	require.NoError(t, err)
	saved, err := compiled.Save()
	require.NoError(t, err)
	compiled.Free()
	_, err = device.Load(source, nil)
	require.EqualError(t, err, "no program")
	add, err := device.Load(source, saved)
	require.NoError(t, err)
	pair, err := device.Upload([]float32{1, 2}, []int{2, 1}, Split)
	require.NoError(t, err)
	scalar, err := device.Upload([]float32{3}, nil, First)
	require.NoError(t, err)
	sum := make([]float32, 2)
	run := func(args ...Buffer) error {
		results, err := add.Start(args, 1)
		require.NoError(t, err)
		defer results[0].Free()
		return results[0].Download(sum)
	}
	require.EqualError(t, run(pair, scalar), "the sizes differ")
	require.NoError(t, run(pair, pair, pair))
	require.Equal(t, []float32{3, 6}, sum)

	require.EqualValues(t, 3, device.PeakBytes(), "no error or event is left")
	add.Free()
	pair.Free()
	scalar.Free()
	require.Zero(t, device.PeakBytes())

	fingerprints := map[string]bool{string(device.Fingerprint(source)): true}
	for _, change := range []func(){
		func() { require.NoError(t, os.Chtimes(plugin, time.Time{}, time.Unix(1, 0))) }, // as by another install
		func() { t.Setenv("XLA_FLAGS", "--another") },
		func() { source.Deterministic = false },
	} {
		change()
		device, err = open(plugin, 1)
		require.NoError(t, err)
		fingerprints[string(device.Fingerprint(source))] = true
	}
	require.Len(t, fingerprints, 4)
}
