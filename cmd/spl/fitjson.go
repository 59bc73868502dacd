package main

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/models/linear"
)

// maxMatrixJSON bounds the estimates whose covariance matrix is in the JSON.
const maxMatrixJSON = 200

// A byName has a value for each estimate of a plane.
type byName[T any] struct {
	Intercept    T            `json:"intercept"`
	Coefficients map[string]T `json:"coefficients"`
}

func named[T any](names []string, values []T) *byName[T] {
	out := &byName[T]{values[0], map[string]T{}}
	for j, name := range names[:len(values)-1] {
		out.Coefficients[name] = values[j+1]
	}
	return out
}

type planeJSON struct {
	byName[float64]
	StandardErrors *byName[float64]    `json:"standard_errors,omitempty"`
	Intervals      *byName[[2]float64] `json:"intervals,omitempty"`
	PValues        *byName[float64]    `json:"p_values,omitempty"`
}

type covarianceJSON struct {
	Names  []string    `json:"names"`
	Matrix [][]float64 `json:"matrix"`
}

type fitJSON struct {
	Target  string      `json:"target"`
	Loss    linear.Loss `json:"loss"`
	Formula string      `json:"formula,omitempty"`
	Curve   string      `json:"curve,omitempty"`
	Ridge   float64     `json:"ridge"`
	Lasso   float64     `json:"lasso"`
	// With three classes or more this plane is empty, and PerClass has them.
	planeJSON
	Classes    []string             `json:"classes,omitempty"`
	PerClass   map[string]planeJSON `json:"per_class,omitempty"`
	Level      float64              `json:"level,omitempty"`
	Covariance *covarianceJSON      `json:"covariance,omitempty"`
	Tests      []termTest           `json:"tests,omitempty"`
	Plain      *byName[float64]     `json:"plain,omitempty"`
	RSquared   *float64             `json:"r_squared,omitempty"`
	Scale      float64              `json:"scale"`
	Cutoff     float64              `json:"cutoff"`
	ExactShare float64              `json:"exact_share,omitempty"`
	Separated  bool                 `json:"separated,omitempty"`
	Status     mm.Status            `json:"status"`
	Aliased    []string             `json:"aliased"`
	Warnings   []string             `json:"warnings"`
	Files      []string             `json:"files,omitempty"`
	Outliers   []int                `json:"outliers"`
	OutlierIDs []string             `json:"outlier_ids,omitzero"`
	Dropped    []int                `json:"dropped"`
	// Weights has one for each row of the table, and 0 for a dropped row.
	Weights []float64 `json:"weights"`
}

func (r *fitReport) json() fitJSON {
	out := fitJSON{
		Target: r.Target, Loss: r.Loss, Ridge: r.Ridge, Lasso: r.Lasso, Classes: r.Classes, PerClass: map[string]planeJSON{}, Tests: r.tests,
		Scale: r.Scale, Cutoff: r.Cutoff, ExactShare: r.ExactShare, Separated: r.Separated, Status: r.Status,
		Aliased: pick(r.names, r.Aliased), Warnings: r.warnings(), Files: r.saved,
		Outliers: pick(r.design.Rows, r.Outliers), Dropped: append([]int{}, r.design.Dropped...),
		Weights: make([]float64, len(r.design.Rows)+len(r.design.Dropped)),
	}
	for i, row := range r.design.Rows {
		out.Weights[row-1] = r.Weights[i]
	}
	for k, plane := range r.planes() {
		if out.planeJSON = r.planeJSON(plane); r.PerClass != nil {
			out.PerClass[r.Classes[k]], out.planeJSON = out.planeJSON, planeJSON{byName: *named(nil, []float64{0})}
		}
	}
	switch {
	case r.curve != nil:
		out.Curve = r.curve.Expression
	case r.Formula != nil:
		out.Formula = r.Formula.Text
	}
	if r.Covariance != nil {
		out.Level, out.Covariance = r.level, r.covarianceJSON()
	}
	if r.plain != nil {
		out.Plain = named(r.names, append([]float64{r.plain.Intercept}, r.plain.Coefficients...))
	}
	if r.hasRSquared() {
		out.RSquared = &r.RSquared
	}
	if r.ids != nil {
		out.OutlierIDs = pick(r.rowNames(), r.Outliers)
	}
	return out
}

func (r *fitReport) planeJSON(p estimates) planeJSON {
	out := planeJSON{byName: *named(r.names, p.values)}
	if p.errors != nil {
		out.StandardErrors, out.Intervals, out.PValues = named(r.names, p.errors), named(r.names, p.intervals), named(r.names, p.p)
	}
	return out
}

// covarianceJSON returns nil if the matrix is large, or its numbers are too large.
func (r *fitReport) covarianceJSON() *covarianceJSON {
	if len(r.Covariance.Errors) > maxMatrixJSON {
		return nil
	}
	matrix, out := r.Covariance.Matrix(), &covarianceJSON{Names: r.estimateNames("(intercept)")}
	if !(mat.Norm(matrix, math.Inf(1)) <= math.MaxFloat64) {
		return nil
	}
	for i := range out.Names {
		out.Matrix = append(out.Matrix, mat.Row(nil, i, matrix))
	}
	return out
}
