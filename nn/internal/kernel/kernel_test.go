package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// forms runs test on the portable kernels, and on the assembly if it runs here.
func forms[T interface{ Run(string, func(T)) bool }](t T, test func(T)) {
	defer func() { Vector = hasVector() }()
	Vector = false
	t.Run("portable", test)
	if Vector = hasVector(); Vector {
		t.Run("assembly", test)
	}
}

func random(rng *rand.Rand, n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(rng.NormFloat64())
	}
	return x
}

func TestElementwiseKernels(t *testing.T) {
	forms(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(5, 5))
		const n = 19
		x, y := random(rng, n), random(rng, n)
		x[2], x[17] = 0, 0
		product, kept, sum, shifted := random(rng, n), random(rng, n), random(rng, n), slices.Concat(x, y)
		Multiply(product, x, y)
		KeepPositive(kept, x, y)
		sumRows(sum, shifted)
		ScaleRows(shifted, shifted, []float32{3, 2})
		added := random(rng, n)
		Add(added, x, y)
		for i := range n {
			require.Equal(t, x[i]+y[i], added[i], i)
			want := []float32{x[i] * y[i], 0, x[i] + y[i], 3 * x[i], 2 * y[i]}
			if x[i] > 0 {
				want[1] = y[i]
			}
			require.Equal(t, want, []float32{product[i], kept[i], sum[i], shifted[i], shifted[n+i]}, i)
		}
		nans := slices.Repeat([]float32{float32(math.NaN())}, n)
		KeepPositive(kept, nans, nans)
		require.True(t, math.IsNaN(float64(kept[0])) && math.IsNaN(float64(kept[n-1])))
	})
}

func TestSumAxisOfManyRows(t *testing.T) {
	const outer, length, inner = 2, 4000, 21
	x, want := random(rand.New(rand.NewPCG(12, 12)), outer*length*inner), make([]float64, outer*inner)
	for i, v := range x {
		want[i/(length*inner)*inner+i%inner] += float64(v)
	}
	forms(t, func(t *testing.T) {
		requireWrites(t, want, 1e-6, func(dst []float32) { SumAxis(dst, x, length, inner) })
	})
}

func TestAddInSeveralJobs(t *testing.T) {
	rng := rand.New(rand.NewPCG(11, 11))
	x, y := random(rng, 1<<17+3), random(rng, 1<<17+3)
	want := make([]float64, len(x))
	for i := range want {
		want[i] = float64(x[i] + y[i])
	}
	forms(t, func(t *testing.T) { requireWrites(t, want, 0, func(dst []float32) { Add(dst, x, y) }) })
}

func TestUpdatesAgreeToTheBit(t *testing.T) {
	var results [][]float32
	forms(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(3, 3))
		const n = 203
		param, velocity := random(rng, n), make([]float32, n)
		mean, square := make([]float32, n), make([]float32, n)
		for range 20 {
			SGD{Rate: 0.1, Momentum: 0.9, Decay: 0.01}.Update(param, random(rng, n), velocity)
			Adam{0.9, 0.1, 0.99, 0.01, 0.02, 1e-8, 0.999}.Update(param, random(rng, n), mean, square)
		}
		results = append(results, slices.Concat(param, velocity, mean, square))
		require.Equal(t, results[0], results[len(results)-1])
	})
}

func TestMomentsDecayToZeroWithoutDenormals(t *testing.T) {
	forms(t, func(t *testing.T) {
		const n = 11
		ones := func() []float32 { return slices.Repeat([]float32{1}, n) }
		param, velocity, mean, square, zero := ones(), ones(), ones(), ones(), make([]float32, n)
		for range 1100 { // unflushed, 0.9 times the least denormal rounds back to it for ever
			SGD{Momentum: 0.9}.Update(param, zero, velocity)
			Adam{Beta1: 0.9, Beta2: 0.9, Epsilon: 1, Keep: 0.9}.Update(param, zero, mean, square)
		}
		require.Equal(t, [][]float32{zero, zero, zero, zero}, [][]float32{param, velocity, mean, square})
	})
}
