//go:build peer

package torchtest

import (
	"cmp"
	_ "embed" // for untie
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/cpu"
	"github.com/go-spl/spl/nn/safetensors"
)

// Tolerance is the error allowed, relative to the size of what is compared. A
// detector's is under 1e-5. Batch norm over a few values makes ResNet-101's 5e-5.
const Tolerance = 2e-4

//go:embed testdata/untie.py
var untie []byte

// Ask runs a script as `script WEIGHTS QUESTION ANSWER arguments...`, the first
// three being safetensors files, and returns the answer. The script may import untie.
func Ask(t *testing.T, script string, weights, question nn.Tensors, arguments ...string) nn.Tensors {
	t.Helper()
	dir := t.TempDir()
	files := []string{filepath.Join(dir, "weights"), filepath.Join(dir, "question"), filepath.Join(dir, "answer")}
	require.NoError(t, safetensors.WriteFile(files[0], weights, nil))
	require.NoError(t, safetensors.WriteFile(files[1], question, nil))
	python := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("SPL_PYTHON"), "python3"), slices.Concat([]string{script}, files, arguments)...)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "untie.py"), untie, 0o600))
	python.Env = append(os.Environ(), "PYTHONDONTWRITEBYTECODE=1", "PYTHONPATH="+dir)
	output, err := python.CombinedOutput()
	require.NoError(t, err, "%s", output)
	answer, _, err := safetensors.ReadFile(files[2])
	require.NoError(t, err)
	return answer
}

// Under returns the tensors whose names have the prefix, without it.
func Under(tensors nn.Tensors, prefix string) nn.Tensors {
	found := nn.Tensors{}
	for name, tensor := range tensors {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			found[rest] = tensor
		}
	}
	return found
}

// Start returns the values that the tensors of a builder's graph start from.
func Start(t *testing.T, b *nn.Builder) nn.Tensors {
	t.Helper()
	step, err := b.Step(nil)
	require.NoError(t, err)
	start := nn.Tensors{}
	for _, node := range slices.Concat(step.Params, step.Held) {
		start[node.Name()] = nn.Tensor{Shape: node.Shape(), Data: node.Value().Data().([]float32)}
	}
	return start
}

// Roughen moves the biases and the norms' tensors off their starting values,
// which would hide a mix-up among them.
func Roughen(weights nn.Tensors) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		tensor := weights[name]
		if len(tensor.Shape) > 1 {
			continue
		}
		for i := range tensor.Data {
			switch {
			case strings.HasSuffix(name, "bn3.weight"): // so that the residuals' sum stays small
				tensor.Data[i] = 0.2 + 0.2*rng.Float32()
			case strings.HasSuffix(name, ".weight"), strings.HasSuffix(name, ".running_var"):
				tensor.Data[i] = 0.5 + rng.Float32()
			default:
				tensor.Data[i] = 0.2*rng.Float32() - 0.1
			}
		}
	}
}

// Run runs a step once, at a rate of 1, on a new engine that has the weights. It
// returns the outputs, and the engine's tensors afterwards.
func Run(t *testing.T, step nn.Step, weights, batch nn.Tensors) (outputs, after nn.Tensors) {
	t.Helper()
	engine := cpu.New()
	require.NoError(t, engine.Restore(nn.State{Params: weights}))
	program, err := engine.Compile(step)
	require.NoError(t, err)
	outputs, err = program.Run(batch, 1)
	require.NoError(t, err)
	state, err := engine.State()
	require.NoError(t, err)
	return outputs, state.Params
}

// Learn is Run for a training step on the mean loss. The outputs include each
// parameter's gradient, with "gradient/" before its name.
func Learn(t *testing.T, b *nn.Builder, loss *gorgonia.Node, wanted map[string]*gorgonia.Node, weights, batch nn.Tensors) (outputs, after nn.Tensors) {
	t.Helper()
	require.NoError(t, b.Err())
	step, err := b.TrainingStep(b.WeightedMean(loss, b.Fill(1, loss.Shape()...)), nn.SGD{}, wanted)
	require.NoError(t, err)
	for i, param := range step.Params {
		step.Outputs["gradient/"+param.Name()] = step.Gradients[i]
	}
	return Run(t, step, weights, batch)
}

// Same checks that there are the same tensors, that none is all zeros, and that
// the length of each one's difference, over its own, is within the tolerance.
// Gradients agree so well only under weights that testdata/untie.py has moved.
func Same(t *testing.T, what string, want, got nn.Tensors) {
	t.Helper()
	require.NotEmpty(t, want, what)
	require.Equal(t, slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got)), what)
	var gaps, sizes, worst float64
	worstName := ""
	for name, tensor := range want {
		require.NoError(t, got[name].Check(tensor.Shape...), name)
		var gap, size float64
		for i, v := range got[name].Data {
			d := float64(tensor.Data[i] - v)
			gap, size = gap+d*d, size+float64(tensor.Data[i])*float64(tensor.Data[i])
		}
		relative := math.Sqrt(gap / size)
		require.False(t, math.IsNaN(relative), "%s: %s is all zeros, or not a number", what, name)
		if relative >= worst {
			worst, worstName = relative, name
		}
		gaps, sizes = gaps+gap, sizes+size
	}
	whole := math.Sqrt(gaps / sizes)
	t.Logf("%s: relative error %.1e in %d tensors, and %.1e in the worst, %s", what, whole, len(want), worst, worstName)
	assert.Less(t, worst, Tolerance, what)
}

// SameSpread checks that each of two sets of starting values has the other's root
// mean square, as nearly as its number of draws allows.
func SameSpread(t *testing.T, want, got nn.Tensors) {
	t.Helper()
	spread := func(values []float32) (sum float64) {
		for _, v := range values {
			sum += float64(v) * float64(v)
		}
		return math.Sqrt(sum / float64(len(values)))
	}
	for name, tensor := range got {
		theirs := spread(want[name].Data)
		assert.InDelta(t, theirs, spread(tensor.Data), theirs*5/math.Sqrt(float64(len(tensor.Data))), name)
	}
}
