package serve

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/models/linear"
	"github.com/go-spl/spl/regularizer"
)

// fit is the robust regression. It keeps nothing.
func (*session) fit(ctx context.Context, r *request) (*reply, error) {
	x, y, weights := numbers[float64](r, "x"), numbers[float64](r, "y"), numbers[float64](r, "sample_weights")
	var given struct {
		Regularizer         string
		Gamma, Ridge, Lasso float64
		NoIntercept         bool    `json:"no_intercept"`
		MinShare            float64 `json:"min_share"`
		Seed                uint64
	}
	err := settings(r, &given)
	chosen := linear.Settings{
		Spec:          linear.Spec{Ridge: given.Ridge, Lasso: given.Lasso, NoIntercept: given.NoIntercept},
		SampleWeights: weights, MinShare: given.MinShare, Seed: given.Seed,
	}
	if err == nil {
		chosen.Regularizer, err = named(given.Regularizer, given.Gamma)
	}
	if err != nil {
		return nil, err
	}
	if len(x) == 0 || len(y) == 0 || len(x)%len(y) != 0 {
		return nil, fmt.Errorf("x has %d values and y %d; x needs a row for each y", len(x), len(y))
	}
	fit, err := linear.Fit(ctx, mat.NewDense(len(y), len(x)/len(y), x), y, chosen)
	if err != nil {
		return nil, err
	}
	answer := &reply{Results: map[string]float64{"intercept": fit.Intercept, "scale": fit.Scale}}
	if errs := fit.StandardErrors; errs != nil {
		answer.floats("standard_errors", append([]float64{errs.Intercept}, errs.Coefficients...))
	}
	return answer.floats("coefficients", fit.Coefficients).floats("weights", fit.Weights).ints("outliers", fit.Outliers), nil
}

// named returns a regularizer, or nil for the default.
func named(name string, gamma float64) (regularizer.Regularizer, error) {
	switch {
	case name != "":
		return regularizer.Named(name, gamma)
	case gamma != 0:
		return nil, errors.New("gamma needs a regularizer")
	}
	return nil, nil
}
