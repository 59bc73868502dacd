package isotonic

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// Pooling and cutting share no code, so on tiers each checks the other, at sizes
// that enumeration cannot reach.
func TestCutsAgreeWithPooling(t *testing.T) {
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 0))
		n := 1 + rng.IntN(2000)
		tiers, values := &Tiers{Samples: n, Members: rng.Perm(n)}, make([]float64, n)
		var edges [][2]int
		var earlier []int
		for start := 0; start < n; {
			end := min(n, start+1+rng.IntN(1+int(seed%6)))
			for _, j := range tiers.Members[start:end] {
				values[j] = rng.ExpFloat64() + float64(seed%3)*float64(start)/float64(n)
				for _, i := range earlier {
					edges = append(edges, [2]int{i, j})
				}
			}
			tiers.Ends, earlier, start = append(tiers.Ends, end), tiers.Members[start:end], end
		}
		dag, cycle := NewDAG(n, edges)
		require.Nil(t, cycle)
		want, got := make([]float64, n), make([]float64, n)
		tiers.Fit(want, values)
		dag.Fit(got, values)
		require.InDeltaSlice(t, want, got, 1e-11)
		tiers.Below(want, values, 1.1)
		dag.Below(got, values, 1.1)
		require.Equal(t, want, got)
	}
}

// A fit is optimal if it keeps the order, has the mean of each of its levels, and
// agrees at every level with a single cut of the whole DAG.
func TestFitOfASparseDAGAgreesWithSingleCuts(t *testing.T) {
	for seed := range uint64(30) {
		rng := rand.New(rand.NewPCG(seed, 0))
		n := 2 + rng.IntN(300)
		samples, values := rng.Perm(n), make([]float64, n)
		var edges [][2]int
		for k, i := range samples {
			values[i] = rng.ExpFloat64()
			for range min(n-1-k, rng.IntN(4)) {
				edges = append(edges, [2]int{i, samples[k+1+rng.IntN(min(n-1-k, 1<<(seed%9)))]})
			}
		}
		dag, _ := NewDAG(n, edges)
		fit, below, residuals := make([]float64, n), make([]float64, n), map[float64]float64{}
		dag.Fit(fit, values)
		for _, e := range edges {
			require.LessOrEqual(t, fit[e[0]], fit[e[1]])
		}
		for i, z := range fit {
			residuals[z] += values[i] - z
		}
		for z, sum := range residuals {
			require.InDelta(t, 0, sum, 1e-11)
			dag.Below(below, values, z+1e-9)
			for i := range fit {
				require.True(t, (below[i] == 1) == (fit[i] <= z+1e-9))
			}
		}
	}
}

func TestALongFallingChainPoolsToItsMean(t *testing.T) {
	const n = 100_001
	values, edges := make([]float64, n), make([][2]int, n-1)
	for i := range edges {
		values[i], edges[i] = float64(n-1-i), [2]int{i, i + 1}
	}
	dag, _ := NewDAG(n, edges)
	fit := make([]float64, n)
	dag.Fit(fit, values)
	require.InDelta(t, n/2, fit[0], 1e-6)
	require.InDelta(t, n/2, fit[n-1], 1e-6)
}
