package online

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/mm"
)

// pass reports one loss for each sample.
func pass(t *testing.T, table *Table, samples int, loss func(id int) float64) {
	t.Helper()
	ids, losses := make([]int, samples), make([]float32, samples)
	for id := range ids {
		ids[id], losses[id] = id, float32(loss(id))
	}
	require.NoError(t, table.Report(ids, losses))
}

func TestAShareIsHeldAsTheLossesFall(t *testing.T) {
	for _, pace := range []mm.Pace{mm.Share{To: 0.8}, &mm.Share{To: 0.8, Paces: 3}, mm.Share{From: 0.8, To: 0.8}} {
		table := newTable(t, 100, Settings{Pace: pace, WarmUp: 1})
		for step := range 30 {
			pass(t, table, 100, func(id int) float64 { return float64(id+1) * math.Pow(0.9, float64(step)) })
			if step >= 9 {
				require.Equal(t, 0.8, table.Admitted(), "%+v at step %d", pace, step)
			}
		}
	}
}

func TestGenericFindsOutliersInLossesOfAnyKindAndScale(t *testing.T) {
	const samples = 2000
	for kind, loss := range map[string]func(residual float64) float64{
		"squared":  func(r float64) float64 { return r * r },
		"absolute": math.Abs,
		"hinged":   func(r float64) float64 { return max(0, math.Abs(r)-1) },
	} {
		for _, scale := range []float64{1e-6, 1, 1e6} {
			for _, tenths := range []int{0, 1} {
				rng, table := rand.New(rand.NewPCG(1, 2)), newTable(t, samples, Generic(Plan{samples, samples, 2}))
				pass(t, table, samples, func(id int) float64 {
					if id%10 < tenths {
						return scale * loss(12+rng.NormFloat64())
					}
					return scale * loss(rng.NormFloat64())
				})
				dropped := 0
				for id, v := range table.State().Weights {
					if id%10 < tenths {
						require.Zero(t, v, "%s losses at a scale of %v", kind, scale)
					} else if v == 0 {
						dropped++
					}
				}
				require.Less(t, dropped, samples/100, kind)
			}
		}
	}
}

func TestFenceAdmitsLossesThatAreAllAlike(t *testing.T) {
	for _, loss := range []float64{0, 7} {
		table := newTable(t, 9, Settings{Pace: Fence{}, WarmUp: 1})
		pass(t, table, 9, func(int) float64 { return loss })
		require.Equal(t, 1.0, table.Admitted())
	}
	_, _, err := Fence{Deviations: -1}.Next(mm.Progress{})
	require.ErrorContains(t, err, "must be positive")
}
