//go:build gpu

package xla

import (
	"testing"

	"github.com/go-spl/spl/nn/xla/internal/pjrt"
)

// testDevice first opens all the GPUs that any test will want, since a process keeps those of its first engine.
func testDevice(t testing.TB, settings Settings) (pjrt.Device, error) {
	const most = 4
	system, err := Find("")
	if err != nil {
		return nil, err
	}
	if _, err := open(Settings{Replicas: min(most, len(system.GPUs))}); err != nil {
		return nil, err
	}
	if settings.Replicas > len(system.GPUs) {
		t.Skipf("%d replicas need more GPUs than this machine's %d", settings.Replicas, len(system.GPUs))
	}
	return open(settings)
}
