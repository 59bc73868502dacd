package glm

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/go-spl/spl/regularizer"
)

func TestCrouxHaesbroeckIsARegularizer(t *testing.T) {
	require.NoError(t, regularizer.Check(CrouxHaesbroeck{}))
}

// The mean score must be the exact sum over the law, and the penalty's slope.
func TestCorrectionIsTheMeanScore(t *testing.T) {
	f := CrouxHaesbroeck{}
	c := newCorrection(f, 2)
	for _, trials := range []float64{1, 12, 3000, math.Inf(1)} {
		for _, eta := range []float64{-3, -0.4, 1.3, 6} {
			l := newLaw(eta, trials)
			chance := distuv.Poisson{Lambda: l.mean}.Prob
			if l.binomial() {
				chance = distuv.Binomial{N: trials, P: l.mean / trials}.Prob
			}
			var want float64
			for y := 0.0; y <= min(trials, 3000); y++ {
				want += chance(y) * f.Weight(l.deviance(y), 2) * (y - l.mean)
			}
			_, score := c.at(l)
			tolerance := 2e-3 * math.Sqrt(l.variance)
			require.InDelta(t, want, score, tolerance, "%v trials at %v", trials, eta)
			h := 0.01 / math.Max(1, math.Sqrt(l.variance))
			below, _ := c.at(newLaw(eta-h, trials))
			above, _ := c.at(newLaw(eta+h, trials))
			require.InDelta(t, 2*score, (above-below)/(2*h), tolerance, "%v trials at %v", trials, eta)
		}
	}
}
