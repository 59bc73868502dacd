package kernel

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func narrowed(x []float64) []float32 {
	y := make([]float32, len(x))
	for i, v := range x {
		y[i] = float32(v)
	}
	return y
}

// standardized returns x̂ and the moments, by two passes in float64.
func standardized(x []float64, g Groups) (standard, moments []float64) {
	standard, moments = make([]float64, len(x)), make([]float64, 2*g.N*g.Groups)
	of := func(i int) []float64 { return moments[2*(i/(g.Positions*g.C)*g.Groups+i%g.C*g.Groups/g.C):] }
	count := float64(len(x) / (g.N * g.Groups))
	for i, v := range x {
		of(i)[0] += v / count
	}
	for i, v := range x {
		of(i)[1] += (v - of(i)[0]) * (v - of(i)[0]) / count
	}
	for i, v := range x {
		standard[i] = (v - of(i)[0]) / math.Sqrt(of(i)[1]+1e-5)
	}
	return standard, moments
}

func TestNormalizationMatchesTheDefinition(t *testing.T) {
	forms(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(10, 10))
		cases := []Groups{{2, 4500, 16, 8}, {1, 300, 256, 256}, {3, 1, 32, 1}}
		for range 40 {
			groups := 1 + rng.IntN(8)
			cases = append(cases, Groups{1 + rng.IntN(3), 8 + rng.IntN(100), groups * (1 + rng.IntN(6)), groups})
		}
		for _, g := range cases {
			checkNormalization(t, rng, g)
		}
	})
}

func checkNormalization(t *testing.T, rng *rand.Rand, g Groups) {
	size := g.N * g.Positions * g.C
	x, grad, weight, bias := random(rng, size), random(rng, size), random(rng, g.C), random(rng, g.C)
	wide := make([]float64, size)
	for i := range x {
		x[i] += float32(i % g.C % 3)
		wide[i] = float64(x[i])
	}
	standard, wantMoments := standardized(wide, g)
	plain, positive, wantSums := make([]float64, size), make([]float64, size), make([]float64, 2*g.N*g.C)
	for i, v := range standard {
		plain[i] = v*float64(weight[i%g.C]) + float64(bias[i%g.C])
		positive[i] = max(plain[i], 0)
		at := 2 * (i/(g.Positions*g.C)*g.C + i%g.C)
		wantSums[at] += float64(grad[i])
		wantSums[at+1] += float64(grad[i]) * v
	}
	moments, sums := narrowed(wantMoments), narrowed(wantSums)
	requireWrites(t, wantMoments, 1e-5, func(dst []float32) { Moments(dst, x, g) }, g, "moments")
	requireWrites(t, plain, 1e-5, func(dst []float32) { Normalize(dst, x, moments, weight, bias, nil, g, false) }, g, "plain")
	requireWrites(t, positive, 1e-5, func(dst []float32) { Normalize(dst, x, moments, weight, bias, nil, g, true) }, g, "ReLU")
	requireWrites(t, wantSums, 1e-5, func(dst []float32) { NormSums(dst, x, moments, grad, g) }, g, "sums")

	dx := make([]float32, size)
	NormInputGrad(dx, x, moments, weight, sums, grad, g)
	loss := func(at int, by float64) (total float64) {
		wide[at] = float64(x[at]) + by
		moved, _ := standardized(wide, g)
		wide[at] = float64(x[at])
		for i, v := range moved {
			total += v * float64(weight[i%g.C]) * float64(grad[i])
		}
		return total
	}
	for _, at := range []int{0, rng.IntN(size), rng.IntN(size), size - 1} {
		require.InDelta(t, (loss(at, 1e-4)-loss(at, -1e-4))/2e-4, dx[at], 1e-4, "%v at %d", g, at)
	}
}

func TestSmallVarianceSurvivesALargeMean(t *testing.T) {
	forms(t, func(t *testing.T) {
		g := Groups{1, 1000, 16, 1}
		x := make([]float32, g.Positions*g.C)
		for i := range x {
			x[i] = 4096 + float32(i/g.C%2)/4
		}
		got := make([]float32, 2)
		Moments(got, x, g)
		require.Equal(t, []float32{4096.125, 1. / 64}, got)
	})
}
