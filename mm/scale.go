package mm

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/go-spl/spl/regularizer"
)

// Scale paces by a robust scale, for losses that are squared residuals. It
// admits a first share, estimates the noise σ from the admitted samples, and
// admits all within a few σ, until that changes nothing. From the first such
// estimate on, λ never shrinks.
//
// Unlike the other paces it needs no guess at the share of outliers.
type Scale struct {
	// Cutoff is the largest admitted residual, in σ. Zero means 2.5. When few
	// samples are admitted it widens to the Student's t of the same tail, by a
	// factor of up to 4.
	Cutoff float64
	// From is the first share, and the least. Zero means 0.5.
	From float64
	// Parameters is the number of fitted parameters, for the degrees of freedom.
	Parameters int
	// Floor is the least σ, under which residuals are rounding errors.
	Floor float64
}

// Next implements [Pace].
func (s Scale) Next(p Progress) (float64, bool, error) {
	if c := s.cutoff(); !(c >= 1 && c <= 1e6) {
		return 0, false, fmt.Errorf("the scale pace's cutoff is %v; it must lie between 1 and 1e6 standard deviations", c)
	}
	if p.Paces > 1 && p.Settled {
		return p.Lambda, true, nil
	}
	// Never admit less than the first share, or a minority that fits itself
	// closely would shed the rest and pass for the whole.
	least, err := p.Admit(cmp.Or(s.From, 0.5))
	if p.Paces == 0 || err != nil {
		return least, false, err
	}
	sigma, freedom := s.estimate(p)
	// Far in the tail the normal's probability rounds to 1, so only widen to 6σ.
	z := min(s.cutoff(), 6)
	t := distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(distuv.UnitNormal.CDF(z))
	limit := min(max(t, s.cutoff()), 4*s.cutoff()) * max(sigma, s.Floor)
	lambda, err := p.age(limit * limit)
	if p.Paces > 1 { // the first age came from the start, which may have been far off
		least = max(least, p.Lambda)
	}
	return max(lambda, least), false, err
}

// Sigma estimates the noise from the admitted samples of p, allowing for the
// tails that the cutoff has taken from a normal distribution.
func (s Scale) Sigma(p Progress) float64 {
	sigma, _ := s.estimate(p)
	return sigma
}

func (s Scale) cutoff() float64 { return cmp.Or(s.Cutoff, 2.5) }

func (s Scale) estimate(p Progress) (sigma, freedom float64) {
	var sum, admitted float64
	limit := p.pacedLoss()
	for i, v := range p.Weights {
		if v >= regularizer.Admitted || p.Losses[i] <= limit {
			n := count(p.SampleWeights, i)
			sum += n * p.Losses[i]
			admitted += n
		}
	}
	c := s.cutoff()
	truncated := 1 - 2*c*distuv.UnitNormal.Prob(c)/math.Erf(c/math.Sqrt2)
	freedom = max(admitted-float64(s.Parameters), 1)
	return math.Sqrt(sum / freedom / truncated), freedom
}

// pacedLoss returns the greatest loss that the last age admits, if a [Prior] may
// have held it back, and otherwise −1. A budget turns away the larger losses first,
// so a σ from the rest would be too small, and so would the budget that follows from it.
func (p Progress) pacedLoss() float64 {
	if _, ok := p.Weigher.(Prior); !ok || p.Paces == 0 {
		return -1
	}
	sorted := slices.Sorted(slices.Values(p.Losses))
	n := sort.Search(len(sorted), func(i int) bool {
		needed, err := p.age(sorted[i])
		return err != nil || needed > p.Lambda
	})
	if n == 0 {
		return -1
	}
	return sorted[n-1]
}
