package latentloss_test

import (
	"encoding/csv"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/latentloss"
	"github.com/go-spl/spl/regularizer"
)

// The reference values were computed at 50 digits from f alone.
func TestReferenceValues(t *testing.T) {
	file, err := os.ReadFile("testdata/regularizers.csv")
	require.NoError(t, err)
	rows, err := csv.NewReader(strings.NewReader(string(file))).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows[1:], 297)
	for _, row := range rows[1:] {
		var numbers [5]float64
		for j := range numbers {
			numbers[j], err = strconv.ParseFloat(row[j+1], 64)
			require.NoError(t, err)
		}
		lambda, gamma, loss, weight, latent := numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]
		if row[0] == "log" { // the file's LOG is our log
			row[0] = "logarithmic"
		}
		r, err := regularizer.Published(row[0], gamma)
		require.NoError(t, err)
		require.InDelta(t, weight, r.Weight(loss, lambda), 1e-10*weight, "weight: %v", row)
		require.InDelta(t, latent, latentloss.Value(r, loss, lambda), 1e-10*latent, "latent: %v", row)
	}
}

// bare hides a regularizer's closed form of F.
type bare struct{ regularizer.Regularizer }

// forAll calls check on every regularizer with seeded losses and ages.
func forAll(t *testing.T, check func(r regularizer.Regularizer, loss, other, lambda float64)) {
	t.Helper()
	all := []regularizer.Regularizer{
		regularizer.Mixture{Gamma: 0.3}, regularizer.Mixture{Gamma: 1e3, Relative: true}, regularizer.Polynomial{T: 3},
		regularizer.Polynomial{T: 1.05}, regularizer.SCAD{Gamma: 1.5}, regularizer.Logarithmic{Zeta: 0.999},
	}
	for _, name := range regularizer.Names() {
		r, err := regularizer.Named(name, 0)
		require.NoError(t, err)
		all = append(all, r)
	}
	rng := rand.New(rand.NewPCG(1, 2))
	around := func(x, decades float64) float64 { return x * math.Pow(10, decades*(2*rng.Float64()-1)) }
	for _, r := range all {
		for range 100 {
			lambda := around(1, 3)
			check(r, around(lambda, 2), around(lambda, 2), lambda)
		}
	}
}

func TestClosedFormsMatchQuadrature(t *testing.T) {
	forAll(t, func(r regularizer.Regularizer, loss, other, lambda float64) {
		for _, l := range []float64{loss, other * 1e-14, other * 1e14} {
			require.InEpsilon(t, latentloss.Value(r, l, lambda), latentloss.Value(bare{r}, l, lambda), 1e-9, "%#v at %v, %v", r, l, lambda)
		}
	})
}

func TestLatentLossIsTheMinimumOfTheObjective(t *testing.T) {
	forAll(t, func(r regularizer.Regularizer, loss, _, lambda float64) {
		v, whole := r.Weight(loss, lambda), r.Value(1, lambda)
		want := v*loss + r.Value(v, lambda) - whole
		require.InDelta(t, want, latentloss.Value(r, loss, lambda), 1e-9*(want+math.Abs(whole)), "%#v at %v, %v", r, loss, lambda)
	})
}

func TestSlopeOfLatentLossIsTheWeight(t *testing.T) {
	forAll(t, func(r regularizer.Regularizer, loss, _, lambda float64) {
		left, right := loss*(1-1e-5), loss*(1+1e-5)
		slope := (latentloss.Value(r, right, lambda) - latentloss.Value(r, left, lambda)) / (right - left)
		require.LessOrEqual(t, slope, r.Weight(left, lambda)+1e-8, "%#v at %v, %v", r, loss, lambda)
		require.GreaterOrEqual(t, slope, r.Weight(right, lambda)-1e-8, "%#v at %v, %v", r, loss, lambda)
	})
}

func TestSurrogateMajorizesAndTouches(t *testing.T) {
	forAll(t, func(r regularizer.Regularizer, loss, at, lambda float64) {
		require.LessOrEqual(t, latentloss.Value(r, loss, lambda), latentloss.Surrogate(r, loss, at, lambda)+1e-12*(loss+at), "%#v", r)
		require.InEpsilon(t, latentloss.Value(r, at, lambda), latentloss.Surrogate(r, at, at, lambda), 1e-15)
	})
}

func TestPenaltiesEqualLatentLossesBothWays(t *testing.T) {
	const gamma, lambda = 2.5, 0.7
	for _, c := range []struct {
		penalty     latentloss.Penalty
		r           regularizer.Regularizer
		factor, age float64
	}{
		{latentloss.CappedNorm{Gamma: gamma, Lambda: lambda}, regularizer.Hard{}, gamma, lambda},
		{latentloss.MCP{Gamma: gamma, Lambda: lambda}, regularizer.Linear{}, gamma, gamma * lambda},
		{latentloss.MCP{Gamma: gamma, Lambda: lambda}, regularizer.MCP{Gamma: gamma}, gamma, lambda},
		{latentloss.SCAD{Gamma: gamma, Lambda: lambda}, regularizer.SCAD{Gamma: gamma}, lambda, lambda},
		{latentloss.Log{Lambda: lambda}, regularizer.Log{}, 1, lambda},
		{latentloss.Exp{Lambda: lambda}, regularizer.Exp{}, 1, lambda},
	} {
		back, err := latentloss.FromPenalty(c.penalty)
		require.NoError(t, err)
		require.NoError(t, regularizer.Check(back), "%#v", c.penalty)
		for x := 0.013; x < 5; x += 0.05 {
			require.InEpsilon(t, c.penalty.Value(-x), c.factor*latentloss.Value(c.r, x, c.age), 1e-12)
			require.InDelta(t, c.r.Weight(x, 3*c.age), back.Weight(x, 3), 1e-12)
			require.InEpsilon(t, latentloss.Value(c.r, x, 3*c.age), latentloss.Value(back, x, 3), 1e-12)
			require.InDelta(t, c.r.Value(x/5, c.age)-c.r.Value(1, c.age), back.Value(x/5, 1), 1e-9, "%#v", c.penalty)
		}
	}
}

type formula struct{ value, slope func(float64) float64 }

func (p formula) Value(t float64) float64 { return p.value(math.Abs(t)) }
func (p formula) Slope(t float64) float64 { return p.slope(math.Abs(t)) }

func TestFromPenaltyRefusesWhatIsNoRegularizer(t *testing.T) {
	for want, p := range map[string]formula{
		"slope at 0 is +Inf": {math.Sqrt, func(t float64) float64 { return 0.5 / math.Sqrt(t) }},
		"tend to 0":          {math.Abs, func(float64) float64 { return 1 }},
		"concave":            {math.Atan, func(t float64) float64 { return (1 + 3*t) / (1 + t*t) }},
		"do not give":        {math.Atan, func(t float64) float64 { return 1 / (1 + t) }},
	} {
		_, err := latentloss.FromPenalty(p)
		require.ErrorContains(t, err, want)
	}
}

// The efficiency under normal noise is (Eψ′)²/Eψ², and Eψ′ = E rψ there.
func TestRobustLossesAreTunedFor95PercentAndMatchTheirSlopes(t *testing.T) {
	for _, p := range []latentloss.Penalty{latentloss.Tukey{}, latentloss.Huber{}, latentloss.Cauchy{}, latentloss.Welsch{}, latentloss.GemanMcClure{}} {
		var slope, spread float64
		for r := 0.0005; r < 8; r += 0.001 {
			chance, v := 0.002*math.Exp(-r*r/2)/math.Sqrt(2*math.Pi), p.Slope(r*r)
			slope, spread = slope+chance*r*r*v, spread+chance*r*r*v*v
			require.InDelta(t, v, latentloss.Func(p.Value).Slope(r*r), 1e-6, "%T at %v", p, r)
		}
		require.InDelta(t, 0.95, slope*slope/spread, 5e-4, "%T", p)
		for _, same := range []latentloss.Penalty{p, latentloss.Func(p.Value)} {
			_, err := latentloss.FromPenalty(same)
			require.NoError(t, err, "%T as %T", p, same)
		}
	}
}
