//go:build peer && !gpu

package xla

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/nn/xla/internal/pjrt"
)

// testDevice is that of OpenXLA's plugin for the processor. With the tag gpu, the same tests run on a GPU.
func testDevice(t testing.TB, settings Settings) (pjrt.Device, error) {
	settings.Plugin, settings.AnyPlugin = os.Getenv("SPL_CPU_PLUGIN"), true
	require.NotEmpty(t, settings.Plugin, "SPL_CPU_PLUGIN must name the xla_cpu_pjrt.so that `pip install xla-cpu-pjrt` gives")
	return open(settings)
}
