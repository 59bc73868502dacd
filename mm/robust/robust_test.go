package robust_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/mm/robust"
	"github.com/go-spl/spl/regularizer"
)

// location is the least that an mm.Model can be.
type location struct {
	values []float64
	centre float64
}

func (m *location) Len() int { return len(m.values) }

func (m *location) Losses(dst []float64) {
	for i, v := range m.values {
		dst[i] = (v - m.centre) * (v - m.centre)
	}
}

func (m *location) Fit(_ context.Context, weights []float64) error {
	m.centre = stat.Mean(m.values, weights)
	return nil
}

func Example() {
	model := &location{values: []float64{4.9, 5.1, 80, 5.2, 4.8, 5, 79}}
	result, err := robust.Solve(context.Background(), model, robust.Settings{})
	if err != nil {
		panic(err)
	}
	fmt.Printf("centre %.1f, outliers %v\n", model.centre, result.Outliers)
	// Output: centre 5.0, outliers [2 6]
}

func normal(seed uint64, n int) *location {
	rng, m := rand.New(rand.NewPCG(seed, 0)), &location{values: make([]float64, n)}
	for i := range m.values {
		m.values[i] = rng.NormFloat64()
	}
	return m
}

func TestCleanDataKeepsItsEfficiency(t *testing.T) {
	var plain, own, flagged float64
	for seed := range uint64(150) {
		m := normal(seed, 60)
		result, err := robust.Solve(t.Context(), m, robust.Settings{})
		require.NoError(t, err)
		mean := stat.Mean(m.values, nil)
		plain, own, flagged = plain+mean*mean, own+m.centre*m.centre, flagged+float64(len(result.Outliers))
	}
	require.Greater(t, plain/own, 0.93)
	require.Less(t, flagged/150/60, 0.02) // 1.2% of normal noise is beyond 2.5σ
}

func TestEveryFinishResistsOutliers(t *testing.T) {
	for name, settings := range map[string]robust.Settings{
		"default": {}, "weigher": {Weigher: mm.Plain(regularizer.Exp{})}, "share": {Pace: mm.Share{To: 0.6}}, "scale": {Pace: mm.Scale{}},
	} {
		m := normal(1, 300)
		for i := range 100 {
			m.values[i] += 12
		}
		result, err := robust.Solve(t.Context(), m, settings)
		require.NoError(t, err, name)
		require.InDelta(t, 0, m.centre, 0.2, name)
		require.InDelta(t, 1, result.Scale, 0.25, name)
		require.InDelta(t, 101, len(result.Outliers), 4, name)
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for want, settings := range map[string]robust.Settings{
		"2 sample weights": {SampleWeights: []float64{1, 1}}, "some must be positive": {SampleWeights: make([]float64, 3)},
		"share kept is 0.2": {MinShare: 0.2}, "-1 parameters": {Parameters: -1}, "squared": {Absolute: true},
	} {
		_, err := robust.Solve(t.Context(), normal(1, 3), settings)
		require.ErrorContains(t, err, want)
	}
}

// A warped location has a parameter of which its centre is a function, and counts its fits.
type warped struct {
	*location
	toCentre, fromCentre func(float64) float64
	fits                 int
}

func (m *warped) Parameters() []float64     { return []float64{m.fromCentre(m.centre)} }
func (m *warped) SetParameters(p []float64) { m.centre = m.toCentre(p[0]) }

func (m *warped) Fit(ctx context.Context, weights []float64) error {
	m.fits++
	return m.location.Fit(ctx, weights)
}

func TestLongFinishEndsWhereSingleStepsDo(t *testing.T) {
	const n, from = 100_000, 0.1
	same := func(x float64) float64 { return x }
	nothingBelow := func(p float64) float64 { // where only a lengthened step gets
		if p < 0.004 {
			return 50
		}
		return p
	}
	data := normal(1, n)
	floats.AddConst(-stat.Mean(data.values, nil), data.values)
	search := &robust.Result{Scale: 1, Result: mm.Result{Weights: slices.Repeat([]float64{1}, n)}}

	quick := &warped{location: &location{data.values, from}, toCentre: same, fromCentre: same}
	result, err := robust.Finish(t.Context(), quick, search, robust.Settings{})
	require.NoError(t, err)
	require.LessOrEqual(t, quick.fits, 2)
	stepped := &location{data.values, from}
	_, err = mm.Solve(t.Context(), mm.Problem{Model: stepped, Weigher: result.Weigher, Pace: mm.Fixed{Lambda: result.Lambda}}, mm.Settings{Tolerance: 1e-9})
	require.NoError(t, err)
	require.InDelta(t, stepped.centre, quick.centre, 0.1/math.Sqrt(n)) // a tenth of a standard error

	treacherous := &warped{location: &location{data.values, from}, toCentre: nothingBelow, fromCentre: same}
	_, err = robust.Finish(t.Context(), treacherous, search, robust.Settings{})
	require.NoError(t, err)
	require.InDelta(t, stepped.centre, treacherous.centre, 0.5/math.Sqrt(n))
}
