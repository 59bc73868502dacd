package experiments

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/go-spl/spl/plots"
)

// priorRepeats seeds give a share of successes an interval of at most ±0.14.
const priorRepeats = 50

// repeats holds one measure, from each seed.
type repeats []float64

// interval returns the mean, and half the width of its 95% interval.
func (r repeats) interval() (mean, margin float64) {
	if len(r) == 1 {
		return r[0], 0
	}
	mean, deviation := stat.MeanStdDev(r, nil)
	n := float64(len(r))
	return mean, distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * deviation / math.Sqrt(n)
}

func (r repeats) mean() float64 { return stat.Mean(r, nil) }

func (r repeats) String() string {
	mean, margin := r.interval()
	if len(r) == 1 {
		return fmt.Sprintf("%.3f", mean)
	}
	return fmt.Sprintf("%.3f ± %.3f", mean, margin)
}

// extend adds the mean at x to a series, with its interval as the band.
func (r repeats) extend(s *plots.Series, x float64) {
	mean, margin := r.interval()
	s.X, s.Y = append(s.X, x), append(s.Y, mean)
	s.Low, s.High = append(s.Low, max(0, mean-margin)), append(s.High, mean+margin)
}

// overSeeds calls trial with each seed, and returns a sentence that says which.
func (s Settings) overSeeds(trial func(seed uint64) error) (string, error) {
	n := cmp.Or(s.Repeats, priorRepeats)
	step := s.counter(n)
	for k := range n {
		if err := trial(s.Seed + uint64(k)); err != nil {
			return "", err
		}
		step()
	}
	return fmt.Sprintf("Intervals are 95%%, over %d seeds from %d.", n, s.Seed), nil
}
