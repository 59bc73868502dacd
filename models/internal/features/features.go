// Package features checks a matrix of features and takes away its units, so that
// one cost C suits any data. The columns keep their sizes relative to each other,
// which in pixels and embeddings carry meaning.
package features

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/internal/order"
)

const (
	// largest bounds a feature, so that sums of squares are finite.
	largest = 1e100
	// A row is far when it lies this many typical distances from the median row.
	far = 100
	// rounding is the spread, relative to their size, of values that differ in their last few bits.
	rounding = 1e-15
)

// Check refuses a matrix that is empty or has a cell that cannot be used. Unless
// columns is 0, it must have that many.
func Check(x *mat.Dense, columns int) error {
	if x == nil || x.IsEmpty() {
		return errors.New("there are no rows")
	}
	rows, found := x.Dims()
	if columns != 0 && found != columns {
		return fmt.Errorf("there are %d columns, where %d were expected", found, columns)
	}
	for i := range rows {
		for j, v := range x.RawRowView(i) {
			if !(math.Abs(v) <= largest) {
				return fmt.Errorf("the feature at index (%d, %d) is %v; it must lie within ±%v", i, j, v, largest)
			}
		}
	}
	return nil
}

// A Scaling is the map from x to (x − centre)/unit.
type Scaling struct {
	centre []float64
	unit   float64
}

// Scale returns a copy of checked features whose rows have mean 0 and mean
// squared length 1. Far rows have no say in that.
func Scale(x *mat.Dense) (*mat.Dense, Scaling) {
	near := nearRows(x)
	s := Scaling{centre: make([]float64, len(near[0]))}
	column, spreads := make([]float64, len(near)), make([]float64, len(s.centre))
	for j := range s.centre {
		for i, row := range near {
			column[i] = row[j] - near[0][j] // so that a large offset costs the mean no digits
		}
		mean := floats.Sum(column) / float64(len(near))
		floats.AddConst(-mean, column)
		s.centre[j], spreads[j] = near[0][j]+mean, floats.Norm(column, 2)/math.Sqrt(float64(len(near)))
		if spreads[j] <= rounding*math.Abs(s.centre[j]) { // such values must not be drawn apart
			spreads[j] = 0
		}
	}
	s.unit = cmp.Or(floats.Norm(spreads, 2), floats.Norm(s.centre, 2), 1)
	z := mat.DenseCopyOf(x)
	for i := range z.RawMatrix().Rows {
		row := z.RawRowView(i)
		for j, v := range row {
			row[j] = (v - s.centre[j]) / s.unit
		}
	}
	return z, s
}

func nearRows(x *mat.Dense) (near [][]float64) {
	rows, columns := x.Dims()
	median, column := make([]float64, columns), make([]float64, rows)
	for j := range median {
		median[j] = order.Median(mat.Col(column, j, x), nil)
	}
	distances := make([]float64, rows)
	for i := range distances {
		distances[i] = floats.Distance(x.RawRowView(i), median, 2)
	}
	limit := far * order.Deviation(distances, 0)
	for i, distance := range distances {
		if distance <= limit {
			near = append(near, x.RawRowView(i))
		}
	}
	return near
}

// Undo takes an intercept and then coefficients on the scaled features, and
// returns those that give the same scores on the features as they came.
func (s Scaling) Undo(parameters []float64) (intercept float64, coefficients []float64) {
	coefficients = floats.ScaleTo(make([]float64, len(s.centre)), 1/s.unit, parameters[1:])
	return parameters[0] - floats.Dot(coefficients, s.centre), coefficients
}

// Scores returns a linear model's score of each row of checked features.
func Scores(x *mat.Dense, intercept float64, coefficients []float64) []float64 {
	scores := make([]float64, x.RawMatrix().Rows)
	for i := range scores {
		scores[i] = intercept + floats.Dot(coefficients, x.RawRowView(i))
	}
	return scores
}

// Hinge is the SVM's loss of a score under a label.
func Hinge(score float64, positive bool) float64 {
	if positive {
		return max(0, 1-score)
	}
	return max(0, 1+score)
}
