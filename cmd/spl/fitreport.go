package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/go-spl/spl/dataset/formula"
	"github.com/go-spl/spl/models/curve"
	"github.com/go-spl/spl/models/inference"
	"github.com/go-spl/spl/models/linear"
)

// A fitReport presents a fit in the terms of its table: names, and rows from 1.
type fitReport struct {
	*linear.Result
	design    *formula.Design
	curve     *curve.Curve // if not nil, the coefficients are its parameters
	terms     []formula.Term
	names     []string // of the coefficients
	intercept bool
	ids       []string      // of the table's rows, or nil
	plain     *linear.Plane // the fit to all rows, or nil
	level     float64
	tests     []termTest
	saved     []string
}

// estimates are a plane's, with the intercept first. Only the values are sure to be there.
type estimates struct {
	values, errors, p []float64
	intervals         [][2]float64
}

func (r *fitReport) planes() (planes []estimates) {
	all, width := estimates{values: r.Estimates()}, len(r.names)+1
	if c := r.Covariance; c != nil {
		all.errors, all.intervals, all.p = c.Errors, c.Intervals(all.values, r.level), c.PValues(all.values)
	}
	for i, ends := range all.intervals {
		all.intervals[i] = [2]float64{max(ends[0], -math.MaxFloat64), min(ends[1], math.MaxFloat64)}
	}
	for from := 0; from < len(all.values); from += width {
		plane := estimates{values: all.values[from : from+width]}
		if all.errors != nil {
			plane.errors, plane.intervals, plane.p = all.errors[from:from+width], all.intervals[from:from+width], all.p[from:from+width]
		}
		planes = append(planes, plane)
	}
	return planes
}

// estimateNames names all the planes' estimates. An empty intercept stays empty.
func (r *fitReport) estimateNames(intercept string) (names []string) {
	own := append([]string{intercept}, r.names...)
	if r.PerClass == nil {
		return own
	}
	for _, class := range r.Classes {
		for _, name := range own {
			if name != "" {
				name = class + ": " + name
			}
			names = append(names, name)
		}
	}
	return names
}

// A termTest tests that a term of several coefficients has no effect.
type termTest struct {
	Term string `json:"term"`
	inference.Test
}

func (r *fitReport) testTerms() (tests []termTest) {
	for _, term := range r.terms {
		if len(term.Columns) < 2 && term.Levels == nil && r.PerClass == nil {
			continue
		}
		if test, err := r.Test(term.Name); err == nil { // or it has no standard errors
			tests = append(tests, termTest{term.Name, test})
		}
	}
	return tests
}

func (r *fitReport) hasRSquared() bool {
	return r.curve == nil && !r.Loss.Classifies() && !r.Loss.Counts()
}

func (r *fitReport) plainName() string {
	name := "least squares"
	if r.Loss.Counts() {
		name = "maximum likelihood"
	}
	if r.Ridge+r.Lasso > 0 {
		return "penalized " + name
	}
	return name
}

func (r *fitReport) flagged() []bool {
	flagged := make([]bool, len(r.Weights))
	for _, i := range r.Outliers {
		flagged[i] = true
	}
	return flagged
}

// rowNames returns the id of each row of the design.
func (r *fitReport) rowNames() []string {
	names := make([]string, len(r.design.Rows))
	for i, row := range r.design.Rows {
		names[i] = r.ids[row-1]
	}
	return names
}

func (r *fitReport) print(w io.Writer) error {
	text := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(text, "Self-paced fit of %s on %s, with the %s loss: %s\n\n", shown(r.Target), countedRows(len(r.Weights)), r.Loss, r.Status)
	if r.PerClass != nil && r.Covariance == nil {
		r.printClasses(text)
	} else {
		for k, plane := range r.planes() {
			r.printPlane(text, k, plane)
		}
	}
	for _, test := range r.tests {
		statistic := fmt.Sprintf("F(%d, %g) = %.4g", test.Freedom, test.Residual, test.F)
		if test.Residual == 0 {
			statistic = fmt.Sprintf("χ²(%d) = %.4g", test.Freedom, test.F*float64(test.Freedom))
		}
		fmt.Fprintf(text, "Test of %s\t%s, p-value %s\n", shown(test.Term), statistic, pValue(test.P))
	}
	r.printSummary(text)
	if len(r.saved) > 0 {
		fmt.Fprintf(text, "Wrote\t%s\n", strings.Join(r.saved, ", "))
	}
	if r.Covariance != nil {
		fmt.Fprintln(text, "\nStandard errors are sandwich ones: they assume independent rows, but not even noise.")
	}
	return text.Flush()
}

func (r *fitReport) printSummary(w io.Writer) {
	switch {
	case r.Ridge > 0 && r.Loss.Classifies():
		fmt.Fprintf(w, "Penalty\tridge %g, on standardized columns (see --ridge)\n", r.Ridge)
	case r.Ridge+r.Lasso > 0:
		fmt.Fprintf(w, "Penalty\tridge %g, lasso %g\n", r.Ridge, r.Lasso)
	}
	if r.hasRSquared() {
		fmt.Fprintf(w, "Robust R²\t%.4f\n", r.RSquared)
	}
	outliers := "none"
	if n := len(r.Outliers); n > 0 {
		outliers = fmt.Sprintf("%s (%.3g%%): %s", countedRows(n), 100*float64(n)/float64(len(r.Weights)), r.listOutliers())
	}
	switch {
	case r.Loss.Classifies():
		fmt.Fprintf(w, "Doubtful labels\t%s\n", outliers)
	case r.Loss.Counts():
		fmt.Fprintf(w, "Dispersion\t%.3g\nCutoff\t%.3g, in deviance residuals\nOutliers\t%s\n", r.Scale*r.Scale, r.Cutoff, outliers)
	case r.ExactShare > 0:
		fmt.Fprintf(w, "Scale\t0: the fit is exact on %.4g%% of the rows\nOutliers\t%s\n", 100*r.ExactShare, outliers)
	default:
		fmt.Fprintf(w, "Scale\t%.4g\nCutoff\t%.4g, or %.2f times the scale\nOutliers\t%s\n", r.Scale, r.Cutoff, r.Cutoff/r.Scale, outliers)
	}
}

func (r *fitReport) listOutliers() string {
	if r.ids == nil {
		return listed(pick(r.design.Rows, r.Outliers))
	}
	var names []string
	for _, row := range pick(r.design.Rows, r.Outliers) {
		names = append(names, fmt.Sprintf("%s (%d)", shown(r.ids[row-1]), row))
	}
	return listed(names)
}

// printPlane prints a row for each estimate of the k-th plane.
func (r *fitReport) printPlane(w io.Writer, k int, plane estimates) {
	heading, ratio := " estimate", map[linear.Loss]string{linear.Poisson: "rate ratio", linear.Binomial: "odds ratio", linear.Logistic: "odds ratio"}[r.Loss]
	if r.PerClass != nil {
		heading, ratio = shown(r.Classes[k]), ""
	} else if r.Classes != nil {
		heading = shown(fmt.Sprintf("for %s, against %s", r.Classes[1], r.Classes[0]))
	}
	if fmt.Fprint(w, "\t", heading); plane.errors != nil {
		fmt.Fprintf(w, "\tstd. error\t %.4g%% interval\tp-value", 100*r.level)
	}
	if ratio != "" && plane.errors != nil {
		fmt.Fprint(w, "\t", ratio)
	}
	var plain []float64
	if r.plain != nil {
		plain = append([]float64{r.plain.Intercept}, r.plain.Coefficients...)
		fmt.Fprint(w, "\t ", r.plainName())
	}
	for j, name := range append([]string{"(intercept)"}, r.names...) {
		if j == 0 && !r.intercept {
			continue
		}
		fmt.Fprintf(w, "\n%s\t% .6g", shown(name), plane.values[j])
		if slices.Contains(r.Aliased, j-1) {
			fmt.Fprint(w, "  (aliased)")
		}
		if plane.errors != nil {
			plane.printErrors(w, j, ratio != "")
		}
		if plain != nil {
			fmt.Fprintf(w, "\t% .6g", plain[j])
		}
	}
	fmt.Fprint(w, "\n\n")
}

func (e estimates) printErrors(w io.Writer, j int, ratio bool) {
	if e.errors[j] == 0 { // nothing was estimated
		if fmt.Fprint(w, "\t\t\t"); ratio {
			fmt.Fprint(w, "\t")
		}
		return
	}
	low, high := e.intervals[j][0], e.intervals[j][1]
	// Enough digits to tell the two ends apart.
	digits := min(3+max(0, int(math.Log10(max(-low, high, 1e-300)/max(high-low, 1e-300))+0.5)), 15)
	fmt.Fprintf(w, "\t%.3g\t% .*g to %.*g\t%s", e.errors[j], digits, low, digits, high, pValue(e.p[j]))
	if ratio {
		fmt.Fprintf(w, "\t%.3g (%.3g to %.3g)", math.Exp(e.values[j]), math.Exp(low), math.Exp(high))
	}
}

func pValue(p float64) string {
	if p < 1e-15 {
		return "<1e-15"
	}
	return fmt.Sprintf("%.2g", p)
}

// printClasses prints a row for each term and a column for each class.
func (r *fitReport) printClasses(w io.Writer) {
	planes := r.planes()
	for _, class := range r.Classes {
		fmt.Fprint(w, "\t", shown(class))
	}
	for j, name := range append([]string{"(intercept)"}, r.names...) {
		fmt.Fprint(w, "\n", shown(name))
		for _, plane := range planes {
			fmt.Fprintf(w, "\t% .6g", plane.values[j])
		}
	}
	fmt.Fprint(w, "\n\n")
}

// pick returns the values at the indices, and never nil, so that JSON shows [].
func pick[T any](values []T, indices []int) []T {
	picked := make([]T, len(indices))
	for k, i := range indices {
		picked[k] = values[i]
	}
	return picked
}

func countedRows(n int) string {
	if n == 1 {
		return "1 row"
	}
	return fmt.Sprint(n, " rows")
}

// listed shows the first few rows.
func listed[T int | string](rows []T) string {
	const most = 20
	var first []string
	for _, row := range rows[:min(most, len(rows))] {
		first = append(first, fmt.Sprint(row))
	}
	list := strings.Join(first, ", ")
	if len(rows) > most {
		list += fmt.Sprintf(" and %d more", len(rows)-most)
	}
	return list
}

// shown quotes a user's text if a terminal would act on it.
func shown(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}
