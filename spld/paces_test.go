package spld_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/spcl"
	"github.com/go-spl/spl/spld"
)

type cleanLine struct {
	x, y             []float64
	intercept, slope float64
}

func (l *cleanLine) Len() int { return len(l.x) }

func (l *cleanLine) Losses(dst []float64) {
	for i, x := range l.x {
		r := l.y[i] - l.intercept - l.slope*x
		dst[i] = r * r
	}
}

func (l *cleanLine) Fit(_ context.Context, weights []float64) error {
	scaled := make([]float64, len(weights)) // gonum's variance takes weights as counts
	for i, v := range weights {
		scaled[i] = 1e6*v + 1e-6
	}
	l.intercept, l.slope = stat.LinearRegression(l.x, l.y, scaled, false)
	return nil
}

// On data without outliers, a prior may reorder the lessons but must not end them early.
func TestNoPriorStarvesAPace(t *testing.T) {
	const rows, tables = 60, 20
	must := func(p mm.Prior, err error) mm.Prior {
		require.NoError(t, err)
		return p
	}
	x, groups := make([]float64, rows), make([]int, rows)
	for i := range x {
		x[i], groups[i] = float64(i)/6, i/15
	}
	costs, err := spcl.CostsByScore(x)
	require.NoError(t, err)
	graph, err := spcl.Sequence(rows)
	require.NoError(t, err)
	pairs := make([][]int, rows/2)
	for k := range pairs {
		pairs[k] = []int{k, rows/2 + k}
	}
	order, err := spcl.Chains(rows, pairs...)
	require.NoError(t, err)
	half := spld.Diversity{Groups: groups, Norm: spld.Half}
	priors := map[string]mm.Prior{
		"region": must(spcl.New(spcl.Prior{Costs: costs})), "order": must(spcl.New(spcl.Prior{Order: order})), "graph": must(spcl.New(spcl.Prior{Graph: graph})),
		"soft region": must(spcl.New(spcl.Prior{Costs: costs, Regularizer: regularizer.Linear{}})),
		"diversity":   must(spld.New(spld.Diversity{Groups: groups}, spcl.Prior{})), "half diversity": must(spld.New(half, spcl.Prior{})),
		"region, diversity and graph": must(spld.New(half, spcl.Prior{Costs: costs, Graph: graph})),
	}
	for _, pace := range []mm.Pace{mm.Scale{Parameters: 2}, mm.Geometric{}, mm.Share{}, mm.Share{To: 0.95}, mm.Cutoff{Loss: 6.25}, mm.Fixed{Lambda: 12.5}} {
		admitted := func(name string, w mm.Weigher) (mean float64) {
			for seed := range uint64(tables) {
				rng, line := rand.New(rand.NewPCG(seed, 0)), &cleanLine{x: x}
				for _, x := range x {
					line.y = append(line.y, 1+2*x+rng.NormFloat64())
				}
				solved, err := mm.Solve(t.Context(), mm.Problem{Model: line, Weigher: w, Pace: pace}, mm.Settings{Tolerance: 1e-3})
				require.NoError(t, err, name)
				assert.NotEqual(t, mm.PaceLimit, solved.Status, name)
				mean += mm.Progress{Weights: solved.Weights}.Admitted() / tables
			}
			return mean
		}
		alone := admitted("alone", nil)
		for name, prior := range priors {
			name = fmt.Sprintf("%s with %#v", name, pace)
			least := alone
			if strings.Contains(name, "region") {
				least *= alone // what pays for the cheapest share s of the ranks pays for s² of them at random
			}
			assert.Greater(t, admitted(name, prior), least-0.04, name)
		}
	}
}
