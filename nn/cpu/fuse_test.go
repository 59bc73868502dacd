package cpu

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/internal/op"
	"github.com/go-spl/spl/nn/internal/optest"
)

func TestFusingChangesNoValueInRandomNetworks(t *testing.T) {
	for seed := range uint64(40) {
		rng, b := rand.New(rand.NewPCG(seed, 0)), newBuilder()
		channels := []int{3, 32}[seed%2] // the second are Winograd's
		shape := []int{2, 4, 4, channels}
		nodes := gorgonia.Nodes{b.Param("x", optest.Random(1, shape...))}
		pick := func() *gorgonia.Node { return nodes[len(nodes)-1-rng.IntN(2)*rng.IntN(min(len(nodes), 4))] }
		for i := range 14 {
			name := fmt.Sprint("w", i)
			nodes = append(nodes, []func() *gorgonia.Node{
				func() *gorgonia.Node { return b.Add(pick(), pick()) },
				func() *gorgonia.Node { return b.ReLU(pick()) },
				func() *gorgonia.Node { return b.GroupNorm(name, b.Add(pick(), nodes[len(nodes)-1]), 1) },
				func() *gorgonia.Node {
					return b.Reshape(b.Linear(name, b.Reshape(pick(), 32, channels), channels), shape...)
				},
				func() *gorgonia.Node {
					factors := b.Broadcast(b.Held(name+"s", optest.Random(2, channels, 1, 1, 1)), channels, channels, 3, 3)
					weight := b.Multiply(factors, b.Param(name, b.Normal(name, 0.1, channels, channels, 3, 3)))
					return b.Conv(pick(), weight, nil, nn.Convolution{Pad: 1})
				},
			}[rng.IntN(5)]())
		}
		all := nodes[len(nodes)-1]
		results := outputs{"last": all, "early": nodes[1+rng.IntN(12)]}
		for _, p := range b.Params() { // so that each has a gradient
			all = b.Concat(0, b.Reshape(all, op.Size(all.Shape())), b.Reshape(p, op.Size(p.Shape())))
		}
		step, err := b.TrainingStep(b.Sum(b.Multiply(all, all), 0), nn.SGD{}, results)
		require.NoError(t, err)
		step.Outputs["dx"] = step.Gradients[0]
		known := map[*gorgonia.Node]gorgonia.Value{}
		for name, got := range runOnce(t, New(), step, nil, 0) {
			require.Equal(t, plainly(t, step.Outputs[name], known).Data(), got.Data, "%s with seed %d", name, seed)
		}
	}
}

func TestResidualBlocksLeaveFewElementwiseOps(t *testing.T) {
	b := newBuilder()
	x := b.Held("x", optest.Random(1, 1, 4, 4, 8))
	for i := range 5 {
		name := fmt.Sprint("w", i)
		scale, shift := b.FrozenScaleShift(name+"frozen", 8)
		weight := b.Multiply(b.Param(name, b.Normal(name, 0.1, 8, 8, 1, 1)), b.Broadcast(b.Reshape(scale, 8, 1, 1, 1), 8, 8, 1, 1))
		x = b.ReLU(b.Add(b.GroupNorm(name, b.Conv(x, weight, shift, nn.Convolution{}), 2), x))
	}
	step, err := b.TrainingStep(b.Sum(b.Reshape(x, 128), 0), nn.SGD{}, nil)
	require.NoError(t, err)
	p, err := compile(New(), step)
	require.NoError(t, err)
	large := map[op.Kind]int{}
	for _, in := range p.instructions {
		if in.out.size >= 64 {
			large[in.kind()]++
		}
	}
	require.Equal(t, map[op.Kind]int{
		op.Conv: 5, op.Normalize: 5, op.NormInputGrad: 5, op.ConvWeightGrad: 5, op.ConvInputGrad: 4,
		op.Multiply: 10, op.Broadcast: 1, op.ReLUGrad: 1, // the last two are the loss's
	}, large)
}
