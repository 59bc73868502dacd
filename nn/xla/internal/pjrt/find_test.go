package pjrt

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func touch(t *testing.T, parts ...string) string {
	t.Helper()
	path := filepath.Join(parts...)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, nil, 0o644))
	return path
}

func TestFindPlugin(t *testing.T) {
	for _, variable := range []string{pluginVariable, "VIRTUAL_ENV", "CONDA_PREFIX", "PATH"} {
		t.Setenv(variable, "")
	}
	cuda := "13.1"
	finds := func(want, given string) {
		t.Helper()
		got, err := FindPlugin(given, cuda)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	for driver, extra := range map[string]string{"": "cuda13", "11.8": "cuda12", "12.8": "cuda12", "13.0": "cuda13", "14.0": "cuda13"} {
		_, err := FindPlugin("", driver)
		require.ErrorContains(t, err, `pip install "jax[`+extra+`]"`)
	}

	venv := filepath.Join(t.TempDir(), "my [env]")
	plugins := filepath.Join(venv, "lib/python3.12/site-packages/jax_plugins")
	older, newer := touch(t, plugins, "xla_cuda12/xla_cuda_plugin.so"), touch(t, plugins, "xla_cuda13/xla_cuda_plugin.so")
	t.Setenv("VIRTUAL_ENV", venv)
	finds(newer, "")
	cuda = "11.8" // which runs neither
	finds(newer, "")
	cuda = "12.8"
	finds(older, "")
	t.Setenv(pluginVariable, older)
	finds(older, "")
	finds(newer, newer)
	_, err := FindPlugin(plugins, cuda)
	require.ErrorContains(t, err, plugins+" is not a file")
}

func TestCheckDriver(t *testing.T) {
	require.ErrorContains(t, CheckDriver("xla_cuda13/plugin.so", "12.8"), "runs only 12.8: run `pip install \"jax[cuda12]\"`, or install version 580")
	require.ErrorContains(t, CheckDriver("xla_cuda12/plugin.so", "11.8"), "needs CUDA 12, and NVIDIA's driver runs only 11.8: install version 525")
	require.NoError(t, CheckDriver("xla_cuda13/plugin.so", "13.0"))
	require.NoError(t, CheckDriver("xla_cuda12/plugin.so", "13.0"))
	require.NoError(t, CheckDriver("elsewhere/plugin.so", "12.8"))
}

func TestFindCompanions(t *testing.T) {
	site := t.TempDir()
	plugin := touch(t, site, "jax_plugins/xla_cuda13/xla_cuda_plugin.so")
	require.Zero(t, FindCompanions(plugin))

	touch(t, site, "nvidia/cu13/bin/ptxas")
	touch(t, site, "nvidia/cudnn/lib/libcudnn_ops.so.9")
	libraries := []string{
		touch(t, site, "nvidia/cu13/lib/libcublasLt.so.13"),
		touch(t, site, "nvidia/cu13/lib/libcublas.so.13"),
		touch(t, site, "nvidia/cudnn/lib/libcudnn.so.9"),
	}
	touch(t, site, "nvidia/cuda_nvcc/bin/ptxas")
	older := []string{touch(t, site, "nvidia/cublas/lib/libcublas.so.12"), libraries[2]}
	require.Equal(t, Companions{libraries, filepath.Join(site, "nvidia/cu13")}, FindCompanions(plugin))
	require.Equal(t, Companions{older, filepath.Join(site, "nvidia/cuda_nvcc")}, FindCompanions(touch(t, site, "jax_plugins/xla_cuda12/xla_cuda_plugin.so")))
}
