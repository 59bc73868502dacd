package experiments

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/go-spl/spl/plots"
)

// values returns a number of one method on one case, from each seed that has it.
func (r *results) values(caseName, method, number string) (values repeats) {
	for _, seed := range r.seeds {
		if x, ok := r.outcomes[trialKey{caseName, method, seed}].Numbers[number]; ok {
			values = append(values, x)
		}
	}
	return values
}

// differences returns a method's number minus another's, for each seed that has both.
func (r *results) differences(caseName, method, other, number string) (differences repeats) {
	for _, seed := range r.seeds {
		x, ok := r.outcomes[trialKey{caseName, method, seed}].Numbers[number]
		y, also := r.outcomes[trialKey{caseName, other, seed}].Numbers[number]
		if ok && also {
			differences = append(differences, x-y)
		}
	}
	return differences
}

// verdict says whether the interval of paired differences leaves out 0, and on
// which side.
func (m measure) verdict(differences repeats) string {
	mean, margin := differences.interval()
	switch {
	case len(differences) < 2:
		return "too few seeds"
	case math.Abs(mean) <= margin:
		return "no clear difference"
	case (mean < 0) == m.lowerIsBetter:
		return "better"
	}
	return "worse"
}

// versus returns a sentence on how a method does against another by one measure,
// or none if either was not run.
func (r *results) versus(caseName, method, other string, m measure) []string {
	differences := r.differences(caseName, method, other, m.name)
	if len(differences) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s: %s has %s %.4g and %s %.4g; paired difference %s, %s.", caseName,
		method, m.name, r.values(caseName, method, m.name).mean(), other, r.values(caseName, other, m.name).mean(),
		differences.format(), m.verdict(differences))}
}

// format writes the mean and its margin, to the margin's second digit but to no more
// than the mean's fourth. A true minus keeps a spreadsheet from seeing a formula.
func (r repeats) format() string {
	if len(r) == 0 {
		return ""
	}
	mean, margin := r.interval()
	decimals := 4
	if size := max(margin, math.Abs(mean)/100); size > 0 {
		decimals = min(max(1-int(math.Floor(math.Log10(size))), 0), 8)
	}
	text := strings.Replace(fmt.Sprintf("%.*f", decimals, mean), "-", "−", 1)
	if len(r) == 1 {
		return text
	}
	return fmt.Sprintf("%s ± %.*f", text, decimals, margin)
}

// meanCurve returns a method's mean curve with its 95% band. It is taken at the
// first seed's x, as far as every seed's curve reaches.
func (r *results) meanCurve(caseName, method, name string) plots.Series {
	var curves []points
	for _, seed := range r.seeds {
		if curve, ok := r.outcomes[trialKey{caseName, method, seed}].Curves[name]; ok {
			curves = append(curves, curve)
		}
	}
	series := plots.Series{Name: method}
	if len(curves) == 0 {
		return series
	}
	for _, x := range curves[0].X {
		var heights repeats
		for _, curve := range curves {
			if y, ok := curve.at(x); ok {
				heights = append(heights, y)
			}
		}
		if len(heights) == len(curves) {
			mean, margin := heights.interval()
			extend(&series, x, mean, mean-margin, mean+margin)
		}
	}
	return series
}

// at interpolates the curve, if it reaches x.
func (p points) at(x float64) (y float64, ok bool) {
	i, exact := slices.BinarySearch(p.X, x)
	switch {
	case exact:
		return p.Y[i], true
	case i == 0 || i == len(p.X):
		return 0, false
	}
	return p.Y[i-1] + (p.Y[i]-p.Y[i-1])*(x-p.X[i-1])/(p.X[i]-p.X[i-1]), true
}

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

// extend adds a point to a series, with the ends of its band.
func extend(s *plots.Series, x, y, low, high float64) {
	s.X, s.Y = append(s.X, x), append(s.Y, y)
	s.Low, s.High = append(s.Low, low), append(s.High, high)
}

// wilson returns the 95% interval of a share, from measures that are 0 or 1.
func (r repeats) wilson() (low, high float64) {
	const z = 1.96
	p, k := r.mean(), z*z/float64(len(r))
	centre, margin := (p+k/2)/(1+k), math.Sqrt(k*p*(1-p)+k*k/4)/(1+k)
	return max(0, min(p, centre-margin)), min(1, max(p, centre+margin))
}
