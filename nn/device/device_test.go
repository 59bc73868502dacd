package device

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/nn/cpu"
	"github.com/go-spl/spl/nn/xla"
)

func TestNames(t *testing.T) {
	for settings, want := range map[Settings]*xla.Settings{
		{}: nil,
		{Name: "CPU", Precision: "float32", Deterministic: true}:  nil,
		{Name: "cuda", Precision: "bfloat16"}:                     {},
		{Name: "CUDA:12", Plugin: "p.so"}:                         {Device: 12, Plugin: "p.so"},
		{Name: "cuda", Precision: "float32", Deterministic: true}: {Float32: true, Deterministic: true},
		{Name: "cuda:2", Replicas: 4}:                             {Device: 2, Replicas: 4},
		{Name: "xla", Plugin: "p.so", Replicas: 2}:                {Plugin: "p.so", AnyPlugin: true, Replicas: 2, Float32: true},
		{Name: "XLA:1", Plugin: "p.so", Precision: "bfloat16"}:    {Device: 1, Plugin: "p.so", AnyPlugin: true},
	} {
		got, err := settings.parse()
		require.NoError(t, err)
		require.Equal(t, want, got)
		require.Equal(t, want != nil, settings.GPU())
	}
	for _, name := range []string{"gpu", "0", "cuda:", "cuda:-1", "cuda:one", "cuda:0,1", "cpu:0"} {
		require.ErrorContains(t, Settings{Name: name}.Check(), `"`+name+`" is none of`)
	}
	require.ErrorContains(t, Settings{Name: "cuda", Precision: "half"}.Check(), `"half"`)
	require.ErrorContains(t, Settings{Precision: "bfloat16"}.Check(), "needs the device cuda")
	require.ErrorContains(t, Settings{Plugin: "p.so"}.Check(), "needs the device cuda")
	require.ErrorContains(t, Settings{Replicas: 2}.Check(), "need the device cuda")
	require.ErrorContains(t, Settings{Name: "cuda", Replicas: -1}.Check(), "replicas is -1")
	require.ErrorContains(t, Settings{Name: "xla"}.Check(), "needs a plugin")
}

func TestOpenNeverFallsBack(t *testing.T) {
	engine, err := Open(Settings{})
	require.NoError(t, err)
	require.IsType(t, &cpu.Engine{}, engine)

	engine, err = Open(Settings{Name: "cuda", Plugin: filepath.Join(t.TempDir(), "absent.so")})
	require.ErrorContains(t, err, "CUDA PJRT plugin")
	require.True(t, engine == nil, "not even a nil *xla.Engine")
}
