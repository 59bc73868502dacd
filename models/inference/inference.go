// Package inference turns the covariance of some estimates into intervals,
// p-values and Wald tests. Packages linear and curve give their fits one.
package inference

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

// A Covariance is kept as standard errors and correlations, which stay finite in
// any units.
type Covariance struct {
	// Errors are the standard errors. One is 0 where nothing was estimated.
	Errors []float64 `json:"errors"`
	// Correlations[i][j] is that of the estimates i and j, for j < i.
	Correlations [][]float64 `json:"correlations"`
	// Freedom is the degrees of freedom of Student's t. Zero means the normal distribution.
	Freedom float64 `json:"freedom"`
}

// NewCovariance returns that of a covariance matrix.
func NewCovariance(matrix mat.Symmetric, freedom float64) *Covariance {
	size := matrix.SymmetricDim()
	c := &Covariance{Errors: make([]float64, size), Correlations: make([][]float64, size), Freedom: freedom}
	for i := range size {
		c.Errors[i], c.Correlations[i] = math.Sqrt(max(matrix.At(i, i), 0)), make([]float64, i)
		for j := range i {
			if c.Errors[i] > 0 && c.Errors[j] > 0 {
				c.Correlations[i][j] = max(-1, min(matrix.At(i, j)/c.Errors[i]/c.Errors[j], 1))
			}
		}
	}
	return c
}

// Validate checks that c is of the given size and its numbers are in range, as those
// from a file may not be. The other methods assume so.
func (c *Covariance) Validate(size int) error {
	if len(c.Errors) != size || len(c.Correlations) != size {
		return fmt.Errorf("the covariance is not that of %d estimates", size)
	}
	outside := func(low, high float64) func(float64) bool {
		return func(v float64) bool { return !(v >= low && v <= high) }
	}
	for i, row := range c.Correlations {
		if len(row) != i || slices.ContainsFunc(row, outside(-1, 1)) {
			return fmt.Errorf("row %d of the correlations needs %d numbers from -1 to 1", i, i)
		}
	}
	if slices.ContainsFunc(c.Errors, outside(0, math.MaxFloat64)) || c.Freedom != 0 && outside(1, 1e15)(c.Freedom) {
		return errors.New("a standard error or the degrees of freedom are out of range")
	}
	return nil
}

func (c *Covariance) correlation(i, j int) float64 {
	if i == j {
		return 1
	}
	return c.Correlations[max(i, j)][min(i, j)]
}

// Matrix returns the covariance matrix.
func (c *Covariance) Matrix() *mat.SymDense {
	matrix := mat.NewSymDense(len(c.Errors), nil)
	for i, e := range c.Errors {
		for j := range i + 1 {
			matrix.SetSym(j, i, e*c.correlation(i, j)*c.Errors[j])
		}
	}
	return matrix
}

// StandardError returns that of Σ contrast[i]·estimate[i]. By the delta method it
// is also that of any function of the estimates, given its gradient.
func (c *Covariance) StandardError(contrast []float64) float64 {
	terms := floats.MulTo(make([]float64, len(contrast)), contrast, c.Errors)
	unit := floats.Norm(terms, math.Inf(1))
	if unit == 0 {
		return 0
	}
	floats.Scale(1/unit, terms)
	var variance float64
	for i, term := range terms {
		if term != 0 {
			variance += term * (term + 2*floats.Dot(c.Correlations[i], terms[:i]))
		}
	}
	return unit * math.Sqrt(max(variance, 0))
}

// Critical returns how many standard errors an interval reaches to each side, at a
// level between 0 and 1, such as 0.95.
func (c *Covariance) Critical(level float64) float64 {
	if c.Freedom == 0 {
		return distuv.UnitNormal.Quantile((1 + level) / 2)
	}
	return distuv.StudentsT{Sigma: 1, Nu: c.Freedom}.Quantile((1 + level) / 2)
}

// Intervals returns each estimate's confidence interval at a level between 0 and 1.
func (c *Covariance) Intervals(estimates []float64, level float64) [][2]float64 {
	intervals, critical := make([][2]float64, len(estimates)), c.Critical(level)
	for i, estimate := range estimates {
		intervals[i] = [2]float64{estimate - critical*c.Errors[i], estimate + critical*c.Errors[i]}
	}
	return intervals
}

// PValues returns each estimate's two-sided p-value against 0. It is 1 where
// nothing was estimated.
func (c *Covariance) PValues(estimates []float64) []float64 {
	values := slices.Repeat([]float64{1}, len(estimates))
	for i, e := range c.Errors {
		if e > 0 {
			z := estimates[i] / e
			values[i] = tail(z*z, 1, c.Freedom)
		}
	}
	return values
}

// A Test is a Wald test that several estimates are all 0.
type Test struct {
	// F is the statistic, on Freedom and Residual degrees of freedom. If Residual
	// is 0, F·Freedom is a χ².
	F        float64 `json:"f"`
	Freedom  int     `json:"freedom"`
	Residual float64 `json:"residual_freedom"`
	P        float64 `json:"p_value"`
}

// Test tests that the estimates at the given indices are all 0, such as a
// category's. It leaves out those that were not estimated. As their covariance is
// itself estimated, the statistic is scaled as Hotelling's T² is.
func (c *Covariance) Test(estimates []float64, indices []int) (Test, error) {
	indices = slices.DeleteFunc(slices.Clone(indices), func(i int) bool { return c.Errors[i] == 0 })
	d := len(indices)
	if d == 0 || c.Freedom != 0 && c.Freedom < float64(d) {
		return Test{}, errors.New("there is nothing to test, or there are too few degrees of freedom")
	}
	z, correlations := mat.NewVecDense(d, nil), mat.NewSymDense(d, nil)
	for a, i := range indices {
		z.SetVec(a, estimates[i]/c.Errors[i])
		for b, j := range indices[:a+1] {
			correlations.SetSym(b, a, c.correlation(i, j))
		}
	}
	var factor mat.Cholesky
	var solved mat.VecDense
	if !factor.Factorize(correlations) || factor.SolveVecTo(&solved, z) != nil {
		return Test{}, errors.New("the estimates' covariance is singular")
	}
	test := Test{F: min(mat.Dot(z, &solved)/float64(d), math.MaxFloat64), Freedom: d}
	if c.Freedom != 0 {
		test.Residual = c.Freedom - float64(d) + 1
		test.F *= test.Residual / c.Freedom
	}
	test.P = tail(test.F, float64(d), test.Residual)
	return test, nil
}

// tail returns the upper tail of the F distribution, where 0 degrees of freedom
// below stand for infinitely many.
func tail(f, above, below float64) float64 {
	switch {
	case !(f < 1e300):
		return 0
	case below == 0:
		return mathext.GammaIncRegComp(above/2, above*max(f, 0)/2)
	}
	return mathext.RegIncBeta(below/2, above/2, below/(below+above*max(f, 0)))
}

// A Prediction is a fitted value with its uncertainty.
type Prediction struct {
	Value float64
	// Confidence bounds the true mean at the row. Prediction bounds a new
	// observation that is no outlier, if the noise is normal and even; it is nil
	// for counts.
	Confidence [2]float64
	Prediction *[2]float64
}

// Predict returns the intervals at a level around fitted values, given their standard
// errors and the noise's standard deviation, which is 0 if there is none.
func (c *Covariance) Predict(values, standardErrors []float64, scale, level float64) ([]Prediction, error) {
	if !(level > 0 && level < 1) {
		return nil, fmt.Errorf("the level is %v; it must lie between 0 and 1, as 0.95 does", level)
	}
	predictions, critical := make([]Prediction, len(values)), c.Critical(level)
	for i, value := range values {
		mean, single := critical*standardErrors[i], critical*math.Hypot(standardErrors[i], scale)
		if !(math.Abs(value)+single <= math.MaxFloat64) {
			return nil, fmt.Errorf("the interval for row %d, counting from 1, is too large for a float64", i+1)
		}
		predictions[i] = Prediction{Value: value, Confidence: [2]float64{value - mean, value + mean}}
		if scale > 0 {
			predictions[i].Prediction = &[2]float64{value - single, value + single}
		}
	}
	return predictions, nil
}
