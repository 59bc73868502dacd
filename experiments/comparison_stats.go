package experiments

import (
	"fmt"
	"math"
	"slices"
	"strings"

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
			series.X, series.Y = append(series.X, x), append(series.Y, mean)
			series.Low, series.High = append(series.Low, mean-margin), append(series.High, mean+margin)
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
