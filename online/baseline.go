package online

import (
	"math"
	"slices"

	"github.com/go-spl/spl/internal/order"
)

// A baseline is what sound samples have of one term: log = center + Σ slope·covariate ± deviation.
type baseline struct {
	term              string
	logs              []float64   // by id; −Inf where the term does not apply
	covariates        [][]float64 // each by id
	slopes            []float64
	center, deviation float64
}

// fitBaselines fits each baseline to those of the samples that stand out in none. It
// starts from below, since faulty samples that are let in widen the baseline until they
// no longer stand out.
func fitBaselines(baselines []baseline, ids []int) {
	inliers, worsts := slices.Clone(ids), make([]float64, len(ids))
	for round := range 1 + narrowingRounds + wideningRounds {
		for i := range baselines {
			baselines[i].fit(inliers)
		}
		for i, id := range ids {
			worsts[i] = worst(baselines, id)
		}
		limit := inlierWithin
		if round < narrowingRounds {
			limit = order.Median(worsts, nil)
		}
		inliers = inliers[:0]
		for i, id := range ids {
			if worsts[i] <= limit {
				inliers = append(inliers, id)
			}
		}
	}
}

// worst returns the most deviations by which one of a sample's terms is above its baseline.
func worst(baselines []baseline, id int) float64 {
	z := math.Inf(-1)
	for i := range baselines {
		if n := &baselines[i]; finite(n.logs[id]) {
			z = max(z, (n.residual(id)-n.center)/n.deviation)
		}
	}
	return z
}

func (n *baseline) residual(id int) float64 {
	r := n.logs[id]
	for i, covariate := range n.covariates {
		r -= n.slopes[i] * covariate[id]
	}
	return r
}

// fit improves the baseline on the given samples.
func (n *baseline) fit(ids []int) {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id int) bool { return !finite(n.logs[id]) })
	if len(ids) == 0 {
		return
	}
	residuals, x := make([]float64, len(ids)), make([]float64, len(ids))
	for i, id := range ids {
		residuals[i] = n.residual(id)
	}
	for c, covariate := range n.covariates {
		for i, id := range ids {
			x[i] = covariate[id]
		}
		slope := resistantSlope(x, residuals)
		n.slopes[c] += slope
		for i := range residuals {
			residuals[i] -= slope * x[i]
		}
	}
	n.center = order.Median(residuals, nil)
	for i, r := range residuals {
		residuals[i] = math.Abs(r - n.center)
	}
	n.deviation = max(order.Median(residuals, nil)/order.NormalQuartile, leastDeviation)
}

// resistantSlope is that of Tukey's line through the medians of the points with
// the lowest and the highest third of x. It is 0 if there are too few to tell.
func resistantSlope(x, y []float64) float64 {
	low, high := order.Quantile(x, nil, 1./3), order.Quantile(x, nil, 2./3)
	var xs, ys [2][]float64
	for i, v := range x {
		if v <= low {
			xs[0], ys[0] = append(xs[0], v), append(ys[0], y[i])
		} else if v >= high {
			xs[1], ys[1] = append(xs[1], v), append(ys[1], y[i])
		}
	}
	if min(len(xs[0]), len(xs[1])) < leastForSlope {
		return 0
	}
	return (order.Median(ys[1], nil) - order.Median(ys[0], nil)) / (order.Median(xs[1], nil) - order.Median(xs[0], nil))
}
