package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// eachTap visits every pair of an output pixel and an input pixel under its window.
func eachTap(w Window, visit func(out, in, tap int)) {
	oh, ow := w.OutH(), w.OutW()
	for out := range w.N * oh * ow {
		for tap := range w.Size * w.Size {
			y, x := out/ow%oh*w.Stride-w.Pad+tap/w.Size, out%ow*w.Stride-w.Pad+tap%w.Size
			if y >= 0 && y < w.H && x >= 0 && x < w.W {
				visit(out, (out/ow/oh*w.H+y)*w.W+x, tap)
			}
		}
	}
}

// requireWrites checks what kernel leaves in stale memory, and that it writes
// nothing on either side. The tolerance is a share of the largest value.
func requireWrites(t *testing.T, want []float64, tolerance float64, kernel func(dst []float32), what ...any) {
	t.Helper()
	const guard, stale = 2 * panel, 1e30
	all := slices.Repeat([]float32{stale}, len(want)+2*guard)
	kernel(all[guard:][:len(want):len(want)])
	worst, largest := 0.0, 1.0
	for i, v := range want {
		worst, largest = max(worst, math.Abs(v-float64(all[guard+i]))), max(largest, math.Abs(v))
	}
	require.True(t, worst <= tolerance*largest, "%v: off by %g of %g", what, worst, largest)
	require.Equal(t, slices.Repeat([]float32{stale}, 2*guard), slices.Concat(all[:guard], all[guard+len(want):]), "%v", what)
}

type convCase struct {
	Window
	outputs int
}

type convOperands struct{ x, weight, bias, add, grad []float32 }

// operands returns random ones, in whose gradient about the given share of the
// pixels is not zero.
func (c convCase) operands(rng *rand.Rand, live float64) convOperands {
	size := c.N * c.OutH() * c.OutW() * c.outputs
	grad := random(rng, size)
	for pixel := range slices.Chunk(grad, c.outputs) {
		if rng.Float64() >= live {
			clear(pixel)
		} else if live < 1 && rng.IntN(2) == 0 {
			clear(pixel[:c.outputs-1]) // one value is enough to count
		}
	}
	return convOperands{
		random(rng, c.N*c.H*c.W*c.C), random(rng, c.outputs*c.C*c.Size*c.Size),
		random(rng, c.outputs), random(rng, size), grad,
	}
}

func randomWindow(rng *rand.Rand) Window {
	for {
		w := Window{1 + rng.IntN(3), 1 + rng.IntN(12), 1 + rng.IntN(12), 1 + rng.IntN(20), 1 + rng.IntN(5), 1 + rng.IntN(4), rng.IntN(4)}
		if min(w.H, w.W)+2*w.Pad >= w.Size {
			return w
		}
	}
}

func TestConvolutionMatchesTheDefinition(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 6))
	cases := []convCase{
		{Window{2, 37, 41, 3, 7, 2, 3}, 16},  // a stem
		{Window{5, 14, 14, 32, 3, 1, 1}, 15}, // bands that span images
		{Window{1, 3, 300, 5, 3, 1, 1}, 3},   // rows longer than a band
		{Window{2, 5, 4, 128, 3, 2, 1}, 128}, // spaced pixels, several depths and blocks of channels
		{Window{1, 3, 3, 1024, 1, 1, 0}, 17},
		{Window{2, 7, 9, 260, 1, 2, 0}, 270}, // several blocks of outputs
		{Window{2, 35, 33, 32, 3, 1, 1}, 32}, // Winograd's, in several blocks of tiles and parts
		{Window{1, 7, 8, 272, 3, 1, 1}, 80},  // and of channels
		{Window{1, 4, 4, 32, 3, 1, 1}, 272},
		{Dense(13, 1100), 33},
		{Window{3, 40, 40, 8, 1, 1, 0}, 2}, // several bands to a part
	}
	for range 250 {
		cases = append(cases, convCase{randomWindow(rng), 1 + rng.IntN(36)})
	}
	for range 40 { // Winograd's, but for those whose tiles would be half empty
		cases = append(cases, convCase{Window{1 + rng.IntN(3), 3 + rng.IntN(10), 3 + rng.IntN(10), 16 * (2 + rng.IntN(2)), 3, 1, 1}, 16 * (2 + rng.IntN(2))})
	}
	for range 30 {
		cases = append(cases, convCase{Dense(1+rng.IntN(30), 1+rng.IntN(80)), 1 + rng.IntN(50)})
	}
	for i, c := range cases {
		o := c.operands(rng, []float64{1, 0.3, 1, 0.02}[i%4])
		if size := c.H * c.W * c.C; c.N > 1 && i%3 > 0 { // images that repeat, or all but do
			for at := size; at < len(o.x)-i%2; at++ {
				o.x[at] = o.x[at-size]
			}
		}
		sum, dx, dw := make([]float64, len(o.grad)), make([]float64, len(o.x)), make([]float64, len(o.weight))
		eachTap(c.Window, func(out, in, tap int) {
			for j := range c.outputs {
				for k := range c.C {
					y, x, w := out*c.outputs+j, in*c.C+k, (j*c.C+k)*c.Size*c.Size+tap
					sum[y] += float64(o.x[x]) * float64(o.weight[w])
					dx[x] += float64(o.grad[y]) * float64(o.weight[w])
					dw[w] += float64(o.grad[y]) * float64(o.x[x])
				}
			}
		})
		fused := make([]float64, len(sum))
		for j, v := range sum {
			fused[j] = max(0, v+float64(o.bias[j%c.outputs])+float64(o.add[j]))
		}
		gated := make([]float64, len(dx))
		for j, v := range dx {
			if o.x[j] > 0 {
				gated[j] = v + float64(o.x[j])
			}
		}
		forms(t, func(t *testing.T) {
			requireWrites(t, gated, 1e-5, func(dst []float32) {
				copy(dst, o.x)
				ConvInputGrad(dst, o.weight, o.grad, c.Window, c.outputs, Finish{Add: dst, Gate: o.x})
			}, c, "gated")
			requireWrites(t, fused, 1e-5, func(dst []float32) {
				Conv(dst, o.x, o.weight, c.Window, c.outputs, Finish{Bias: o.bias, Add: o.add, ReLU: true})
			}, c, "fused")
			requireWrites(t, sum, 1e-5, func(dst []float32) { Conv(dst, o.x, o.weight, c.Window, c.outputs, Finish{}) }, c, "plain")
			requireWrites(t, dx, 1e-5, func(dst []float32) { ConvInputGrad(dst, o.weight, o.grad, c.Window, c.outputs, Finish{}) }, c, "input")
			requireWrites(t, dw, 1e-5, func(dst []float32) { ConvWeightGrad(dst, o.x, o.grad, c.Window, c.outputs) }, c, "weight")
		})
	}
}

// The sums that an overhanging tile does without keep what an earlier call left.
func TestAnEarlierNaNLeavesNoTrace(t *testing.T) {
	forms(t, func(t *testing.T) {
		c := convCase{Window{2, 7, 7, 32, 3, 1, 1}, 32}
		o, whole := c.operands(rand.New(rand.NewPCG(5, 5)), 1), Window{2, 8, 8, 32, 3, 1, 1}
		nans := slices.Repeat([]float32{float32(math.NaN())}, 2*8*8*32)
		Conv(slices.Clone(nans), nans, o.weight, whole, c.outputs, Finish{Add: nans})
		Conv(o.grad, o.x, o.weight, c.Window, c.outputs, Finish{})
		require.False(t, math.IsNaN(SumSquares(o.grad)))
	})
}

func TestNaNPassesThroughLayers(t *testing.T) {
	forms(t, func(t *testing.T) {
		const channels = 17
		w := Window{1, 3, 3, channels, 3, 1, 0}
		ones := slices.Repeat([]float32{1}, channels*9*channels)
		x := slices.Clone(ones[:9*channels])
		for c := range channels {
			x[c%9*channels+c] = float32(math.NaN())
		}
		got := make([]float32, 3*channels)
		Conv(got, x, ones, w, channels, Finish{ReLU: true})
		MaxPool(got[channels:], x, w)
		Normalize(got[2*channels:], got, []float32{0, 1}, ones, ones, nil, Groups{1, 1, channels, 1}, true)
		for i, v := range got {
			require.True(t, math.IsNaN(float64(v)), i)
		}
	})
}

func TestLayersDoNotDependOnCores(t *testing.T) {
	for _, c := range []convCase{
		{Window{2, 190, 180, 16, 3, 2, 1}, 16},
		{Window{2, 9, 9, 100, 3, 2, 1}, 300},
		{Window{3, 30, 31, 48, 3, 1, 1}, 64}, // Winograd's, shared out by tiles
		{Window{2, 7, 7, 256, 3, 1, 1}, 272}, // and by channels
		{Dense(280, 300), 300},
	} {
		checkCores(t, c)
	}
}

func checkCores(t *testing.T, c convCase) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	rng := rand.New(rand.NewPCG(7, 7))
	g := Groups{c.N, c.H * c.W, c.C, 4}
	o := c.operands(rng, 0.9)
	forms(t, func(t *testing.T) {
		var want [][]float32
		for _, cores := range []int{1, 2, 5} {
			runtime.GOMAXPROCS(cores)
			var got [][]float32
			result := func(n int) []float32 {
				got = append(got, make([]float32, n))
				return got[len(got)-1]
			}
			Conv(result(len(o.grad)), o.x, o.weight, c.Window, c.outputs, Finish{Bias: o.bias, Add: o.add, ReLU: true})
			ConvInputGrad(result(len(o.x)), o.weight, o.grad, c.Window, c.outputs, Finish{})
			ConvWeightGrad(result(len(o.weight)), o.x, o.grad, c.Window, c.outputs)
			MaxPool(result(len(o.grad)), o.x, c.Window)
			MaxPoolGrad(result(len(o.x)), o.x, o.grad, c.Window)
			moments, sums := result(2*g.N*g.Groups), result(2*g.N*g.C)
			Moments(moments, o.x, g)
			NormSums(sums, o.x, moments, got[1], g)
			NormInputGrad(result(len(o.x)), o.x, moments, o.bias, sums, got[1], g)
			Add(result(len(o.x)), o.x, got[1])
			if want == nil {
				want = got
			}
			for i := range got {
				require.True(t, slices.Equal(want[i], got[i]), "%v: result %d on %d cores", c, i, cores)
			}
		}
	})
}

func TestAnImageGivesTheSameInAnyBatch(t *testing.T) {
	forms(t, func(t *testing.T) {
		for _, c := range []convCase{{Window{9, 8, 7, 32, 3, 1, 1}, 48}, {Window{9, 5, 5, 70, 3, 2, 1}, 21}} {
			o := c.operands(rand.New(rand.NewPCG(9, 9)), 1)
			together, alone := o.grad, make([]float32, len(o.grad)/c.N)
			Conv(together, o.x, o.weight, c.Window, c.outputs, Finish{})
			last := o.x[len(o.x)-len(o.x)/c.N:]
			c.N = 1
			Conv(alone, last, o.weight, c.Window, c.outputs, Finish{})
			require.Equal(t, together[len(together)-len(alone):], alone)
		}
	})
}

// BenchmarkConv times layers of a perceptron, the tiny backbone and ResNet-50. It
// counts the definition's operations, so Winograd's method can pass the processor's peak.
func BenchmarkConv(b *testing.B) {
	for _, c := range []convCase{
		{Dense(100, 784), 256},
		{Window{4, 256, 320, 3, 3, 2, 1}, 16},
		{Window{4, 64, 80, 16, 3, 2, 1}, 32},
		{Window{4, 32, 40, 32, 3, 1, 1}, 32},
		{Window{4, 32, 40, 32, 1, 1, 0}, 15},
		{Window{4, 8, 10, 128, 3, 1, 1}, 128},
		{Window{64, 14, 14, 32, 3, 1, 1}, 32},
		{Window{2, 120, 160, 64, 1, 1, 0}, 256},
		{Window{2, 120, 160, 256, 1, 1, 0}, 64},
		{Window{2, 60, 80, 256, 3, 1, 1}, 256},
		{Window{2, 30, 40, 1024, 1, 1, 0}, 256},
		{Window{2, 15, 20, 512, 1, 1, 0}, 2048},
		{Window{2, 15, 20, 512, 3, 1, 1}, 512},
	} {
		o := c.operands(rand.New(rand.NewPCG(8, 8)), 1)
		y, dx, dw := slices.Clone(o.grad), slices.Clone(o.x), slices.Clone(o.weight)
		run := func(name string, kernel func()) {
			b.Run(fmt.Sprintf("%v/%s", c, name), func(b *testing.B) {
				for b.Loop() {
					kernel()
				}
				b.ReportMetric(2*float64(len(y)/c.outputs*len(dw))*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
			})
		}
		run("forward", func() { Conv(y, o.x, o.weight, c.Window, c.outputs, Finish{Bias: o.bias, ReLU: true}) })
		run("input", func() { ConvInputGrad(dx, o.weight, o.grad, c.Window, c.outputs, Finish{}) })
		run("weight", func() { ConvWeightGrad(dw, o.x, o.grad, c.Window, c.outputs) })
	}
}
