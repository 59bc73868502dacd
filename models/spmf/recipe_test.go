package spmf_test

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
)

// A recipe describes the product of two normal factors, as it is observed.
type recipe struct {
	Rows, Columns, Rank int
	// Missing and Outliers are shares of all the entries. An outlier has noise
	// uniform on ±20, and any other entry normal noise of deviation Noise.
	Missing, Outliers, Noise float64
}

// standard is the test problem.
var standard = recipe{Rows: 100, Columns: 100, Rank: 4, Missing: 0.4, Outliers: 0.2, Noise: 0.1}

// A problem is a matrix and its truth.
type problem struct {
	// Observed has NaN for a missing entry, and Inliers for an outlier too.
	Truth, Observed, Inliers *mat.Dense
}

// Draw generates a problem.
func (r recipe) Draw(rng *rand.Rand) problem {
	factor := func(lines int) *mat.Dense {
		m := mat.NewDense(lines, r.Rank, nil)
		m.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, m)
		return m
	}
	truth := new(mat.Dense)
	truth.Mul(factor(r.Rows), factor(r.Columns).T())
	p := problem{truth, mat.DenseCopyOf(truth), mat.DenseCopyOf(truth)}
	n := r.Rows * r.Columns
	for k, place := range rng.Perm(n) {
		i, j, share := place/r.Columns, place%r.Columns, (float64(k)+0.5)/float64(n)
		observed, inlier := math.NaN(), math.NaN()
		switch {
		case share < r.Missing:
		case share < r.Missing+r.Outliers:
			observed = truth.At(i, j) + 40*rng.Float64() - 20
		default:
			observed = truth.At(i, j) + r.Noise*rng.NormFloat64()
			inlier = observed
		}
		p.Observed.Set(i, j, observed)
		p.Inliers.Set(i, j, inlier)
	}
	return p
}

// Error returns an estimate's root mean square distance from the truth, over all
// the entries, seen or not.
func (p problem) Error(estimate mat.Matrix) float64 {
	var difference mat.Dense
	difference.Sub(estimate, p.Truth)
	rows, columns := p.Truth.Dims()
	return mat.Norm(&difference, 2) / math.Sqrt(float64(rows*columns))
}
