package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-spl/spl/mm"
)

// warnings lists what a user should know before trusting the fit.
func (r *fitReport) warnings() []string {
	warnings := append([]string{}, r.design.Notes...)
	if dropped := r.design.Dropped; len(dropped) > 0 {
		reason := "a missing or non-numeric cell"
		if r.Formula != nil {
			reason += ", or a term that is not finite"
		}
		warnings = append(warnings, fmt.Sprintf("dropped %s with %s: %s", countedRows(len(dropped)), reason, listed(dropped)))
	}
	for _, name := range pick(r.names, r.Aliased) {
		warnings = append(warnings, fmt.Sprintf("column %q is aliased: it is constant, or the columns before it determine it, so it adds nothing to the fit", name))
	}
	if r.ExactShare > 0 && len(r.Outliers) > 0 {
		warnings = append(warnings, fmt.Sprintf("the fit is exact on %.4g%% of the rows, so every other row is an outlier; "+
			"if those are only tied values, raise --min-share above %.3g", 100*r.ExactShare, r.ExactShare))
	}
	warnings = slices.Concat(warnings, r.modelDoubts(), r.rowDoubts(), r.levelDoubts())
	if r.Status != mm.Converged && !r.Separated {
		warnings = append(warnings, fmt.Sprintf("the fit stopped before it converged (%s)", r.Status))
	}
	return append([]string{}, warnings...)
}

// modelDoubts lists the signs that the model does not suit the data.
func (r *fitReport) modelDoubts() (doubts []string) {
	// Past this, clean data have almost never as many outliers, nor a dispersion so large.
	const manyOutliers, overdispersed = 0.2, 2
	switch {
	case r.Separated && r.Ridge > 0:
		doubts = append(doubts, fmt.Sprintf("the classes of the admitted rows are perfectly separated, so the coefficients' size comes from the ridge of %g alone", r.Ridge))
	case r.Separated:
		doubts = append(doubts, "the data are separated: some rows are fitted perfectly, as where a level has no event, so some coefficients run off to infinity and there are no standard errors; drop or merge the terms whose estimates are huge, or give a --ridge")
	case r.curve != nil && r.Covariance == nil && r.ExactShare == 0:
		doubts = append(doubts, "the rows do not determine every parameter here, so there are no standard errors; try other values in --start, or fewer parameters")
	}
	if len(r.Classes) > 2 && !slices.ContainsFunc(r.Classes, func(class string) bool { return strings.Trim(class, "0123456789") != "" }) {
		doubts = append(doubts, fmt.Sprintf("%q holds whole numbers, which were taken for %d unordered classes; if they are counts, use --loss poisson, or --loss binomial with --trials", r.Target, len(r.Classes)))
	}
	if r.Loss.Counts() && r.Scale*r.Scale > overdispersed {
		doubts = append(doubts, fmt.Sprintf("the counts vary %.3g times as much as the %s model says; the standard errors and the outliers allow for that, though too little if the excess grows with the mean; a term may be missing", r.Scale*r.Scale, r.Loss))
	}
	if share := float64(len(r.Outliers)) / float64(len(r.Weights)); share > manyOutliers && len(r.Outliers) > 2 && r.ExactShare == 0 && !r.Loss.Classifies() {
		doubts = append(doubts, fmt.Sprintf("%.3g%% of the rows are outliers, so the model itself is in doubt: they may be a group of their own, or need another term or a transform", 100*share))
	}
	return doubts
}

// rowDoubts lists the signs that a regression rests on too few rows.
func (r *fitReport) rowDoubts() (doubts []string) {
	parameters := len(r.names) - len(r.Aliased)
	if r.intercept {
		parameters++
	}
	switch {
	case r.Loss.Classifies():
		return nil
	case len(r.Weights) <= parameters && r.Ridge+r.Lasso == 0:
		return []string{"there is a parameter for every row, so the fit passes through them all and says nothing of noise or outliers"}
	case r.ExactShare > 0:
		return nil
	}
	if share := (mm.Progress{Weights: r.Weights, SampleWeights: r.design.Weights}).Admitted(); share < 0.4 {
		doubts = append(doubts, fmt.Sprintf("only %.3g%% of the rows have a weight of one half or more", 100*share))
	}
	if rows := len(r.Weights); len(r.Outliers) > 0 && rows < 2*parameters {
		doubts = append(doubts, fmt.Sprintf("%d rows are few for %d parameters: the scale may be too small, and the outliers false", rows, parameters))
	}
	return doubts
}

// levelDoubts lists the levels most of whose rows are outliers.
func (r *fitReport) levelDoubts() (doubts []string) {
	if r.Loss.Classifies() || r.ExactShare > 0 {
		return nil
	}
	for _, term := range r.terms {
		if len(term.Levels) < 2 {
			continue
		}
		rows, flagged := make([]int, len(term.Levels)), make([]int, len(term.Levels))
		level := func(i int) int {
			return slices.Index(r.design.X.RawRowView(i)[term.Columns[0]:][:len(term.Columns)], 1) + len(term.Levels) - len(term.Columns)
		}
		for i := range r.Weights {
			rows[level(i)]++
		}
		for _, i := range r.Outliers {
			flagged[level(i)]++
		}
		for k, name := range term.Levels {
			if 2*flagged[k] > rows[k] {
				doubts = append(doubts, fmt.Sprintf("%d of the %d rows where %q is %q are outliers, so that level's effect is in doubt", flagged[k], rows[k], term.Name, name))
			}
		}
	}
	return doubts
}
