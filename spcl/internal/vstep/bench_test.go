//go:build unix

package vstep_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/spcl"
	"github.com/go-spl/spl/spld"
)

// cpuTime is the process's, which other work on the machine disturbs less than the clock.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		panic(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// fastest keeps the least time that f has taken.
func fastest(least *time.Duration, f func()) {
	start := cpuTime()
	f()
	if took := cpuTime() - start; *least == 0 || took < *least {
		*least = took
	}
}

// BenchmarkSorts gives the cost of a v-step on a million samples, in sorts of
// their losses. It includes settling c, γ and λ from the pace.
func BenchmarkSorts(b *testing.B) {
	const n = 1_000_000
	rng := rand.New(rand.NewPCG(1, 0))
	losses, costs := fill(n, rng.ExpFloat64), fill(n, rng.Float64)
	labels := func(kinds int) []int { return fill(n, func() int { return rng.IntN(kinds) }) }
	diverse := func(kinds int, norm spld.Norm, f regularizer.Regularizer) mm.Prior {
		return must(spld.New(spld.Diversity{Groups: labels(kinds), Norm: norm}, spcl.Prior{Regularizer: f}))
	}
	soft := regularizer.Linear{}
	for _, c := range []struct {
		name  string
		prior mm.Prior
	}{
		{"l21/1 group", diverse(1, spld.L21, nil)},
		{"l21/100 groups", diverse(100, spld.L21, nil)},
		{"l21/small groups", diverse(n/4, spld.L21, nil)},
		{"half/hard", diverse(100, spld.Half, nil)},
		{"half/linear", diverse(100, spld.Half, soft)},
		{"half/linear, small groups", diverse(n/4, spld.Half, soft)},
		{"region/hard", must(spcl.New(spcl.Prior{Costs: costs}))},
		{"region/linear", must(spcl.New(spcl.Prior{Costs: costs, Regularizer: soft}))},
		{"region/exp", must(spcl.New(spcl.Prior{Costs: costs, Regularizer: regularizer.Exp{}}))},
		{"region/logarithmic", must(spcl.New(spcl.Prior{Costs: costs, Regularizer: regularizer.Logarithmic{Zeta: 0.1}}))},
		{"chain", must(spcl.New(spcl.Prior{Order: must(spcl.Chains(n, rng.Perm(n))), Regularizer: soft}))},
		{"tiers", must(spcl.New(spcl.Prior{Order: must(spcl.Tiers(labels(5))), Regularizer: soft}))},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			var ours, sorting time.Duration
			room := make([]float64, n)
			for b.Loop() {
				fastest(&ours, func() { require.NoError(b, c.prior.Weigh(room, losses, 1)) })
				copy(room, losses)
				fastest(&sorting, func() { slices.Sort(room) })
			}
			b.ReportMetric(float64(ours)/float64(sorting), "sorts")
		})
	}
}

// forwards gives each of n nodes some edges to those up to reach after it.
func forwards(n, each, reach int, rng *rand.Rand) (edges []spcl.Edge) {
	for i := range n - 1 {
		for range each {
			edges = append(edges, spcl.Edge{From: i, To: i + 1 + rng.IntN(min(reach, n-1-i))})
		}
	}
	return edges
}

func side(n int) int { return int(math.Sqrt(float64(n))) }

var dags = map[string]func(n int, rng *rand.Rand) []spcl.Edge{
	"path": func(n int, rng *rand.Rand) []spcl.Edge { return forwards(n, 1, 1, rng) },
	"deep": func(n int, rng *rand.Rand) []spcl.Edge { return forwards(n, 3, 20, rng) },
	"wide": func(n int, rng *rand.Rand) []spcl.Edge { return forwards(n, 3, n, rng) },
	"tree": func(n int, rng *rand.Rand) (edges []spcl.Edge) {
		for i := 1; i < n; i++ {
			edges = append(edges, spcl.Edge{From: rng.IntN(i), To: i})
		}
		return edges
	},
	"grid": func(n int, _ *rand.Rand) (edges []spcl.Edge) {
		for i := range n - 1 {
			if (i+1)%side(n) != 0 {
				edges = append(edges, spcl.Edge{From: i, To: i + 1})
			}
			if i+side(n) < n {
				edges = append(edges, spcl.Edge{From: i, To: i + side(n)})
			}
		}
		return edges
	},
}

// growth gives how many times as long a v-step takes on 10⁵ nodes as on 10⁴. The
// small problem is timed on ten sets of losses at once, so that other work on the
// machine disturbs both alike. λ is the losses' mean, the hardest case.
func growth(b *testing.B, prior func(n int, rng *rand.Rand) spcl.Prior) {
	const small, large = 10_000, 100_000
	var times [2]time.Duration
	for b.Loop() {
		for size, n := range []int{small, large} {
			rng := rand.New(rand.NewPCG(1, 0))
			losses, weights := fill(large, rng.ExpFloat64), make([]float64, n)
			w := must(spcl.New(prior(n, rng)))
			fastest(&times[size], func() {
				for set := range slices.Chunk(losses, n) {
					require.NoError(b, w.Weigh(weights, set, 1))
				}
			})
		}
	}
	b.ReportMetric(large/small*float64(times[1])/float64(times[0]), "times")
	b.ReportMetric(times[1].Seconds()*1000, "ms/large")
}

var hardAndLinear = map[string]regularizer.Regularizer{"hard": regularizer.Hard{}, "linear": regularizer.Linear{}}

func BenchmarkGrowthOfDAG(b *testing.B) {
	for shape, edges := range dags {
		for name, f := range hardAndLinear {
			b.Run(shape+"/"+name, func(b *testing.B) {
				growth(b, func(n int, rng *rand.Rand) spcl.Prior {
					return spcl.Prior{Regularizer: f, Order: must(spcl.DAG(n, edges(n, rng)))}
				})
			})
		}
	}
}

func BenchmarkGrowthOfSmoothness(b *testing.B) {
	for shape, prior := range map[string]func(n int, rng *rand.Rand) spcl.Prior{
		"path":       func(n int, _ *rand.Rand) spcl.Prior { return spcl.Prior{Graph: must(spcl.Sequence(n))} },
		"stiff path": func(n int, _ *rand.Rand) spcl.Prior { return spcl.Prior{Graph: must(spcl.Sequence(n)), Mu: new(100.0)} },
		"grid":       func(n int, _ *rand.Rand) spcl.Prior { return spcl.Prior{Graph: must(spcl.Grid(n/250, 250))} },
		"neighbours": func(n int, rng *rand.Rand) spcl.Prior {
			return spcl.Prior{Graph: must(spcl.Neighbours(mat.NewDense(n, 3, fill(3*n, rng.Float64)), 5))}
		},
	} {
		for name, f := range hardAndLinear {
			b.Run(shape+"/"+name, func(b *testing.B) {
				growth(b, func(n int, rng *rand.Rand) spcl.Prior {
					p := prior(n, rng)
					p.Regularizer = f
					return p
				})
			})
		}
	}
}
