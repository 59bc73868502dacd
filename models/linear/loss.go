package linear

import (
	"context"
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/models/linear/internal/convex"
	"github.com/go-spl/spl/models/linear/internal/leastsq"
)

// A Loss is what one row costs.
type Loss string

// The losses. For Logistic and Hinge, y holds class numbers 0, 1, 2 and so on.
const (
	Squared  Loss = "squared"  // r², for the residual r
	Absolute Loss = "absolute" // |r|
	Logistic Loss = "logistic" // cross-entropy, by softmax over three classes or more
	Hinge    Loss = "hinge"    // the SVM's; one class against the rest, summed, for three or more
	Poisson  Loss = "poisson"  // the deviance of a count, whose log rate is linear
	Binomial Loss = "binomial" // the deviance of successes in trials, whose log odds are linear
)

// Classifies reports whether the loss is a classifier's.
func (l Loss) Classifies() bool { return l.family().classifies }

// Counts reports whether the loss is Poisson or Binomial.
func (l Loss) Counts() bool { return l.family().mean != nil }

// A family is all that depends on a loss. A new loss is one more of them.
type family struct {
	loss Loss
	// step returns the w-step, and fit is the whole self-paced fit.
	step func(problem) (mm.Parametric, error)
	fit  func(context.Context, problem) (*Result, error)
	// mean turns a count's linear predictor into its rate or probability.
	mean func(float64) float64

	classifies bool
	// ridge is the default one.
	ridge float64
	// takesLasso and takesTrials say which settings it has; an SVM's margin needs a
	// ridge, which falls on the intercept too.
	takesLasso, takesTrials, margin bool
}

// usualRidge is the classifiers' default, which is C = 1.
const usualRidge = 0.5

func families() []family {
	return []family{
		{loss: Squared, step: squaresStep, fit: regress, takesLasso: true},
		{loss: Absolute, step: func(p problem) (mm.Parametric, error) { return convex.NewAbsolute(p.convex()), nil }, fit: regress},
		{loss: Logistic, step: func(p problem) (mm.Parametric, error) { return convex.NewLogistic(p.convex()) }, fit: fitLogistic, classifies: true, ridge: usualRidge},
		{loss: Hinge, step: func(p problem) (mm.Parametric, error) { return convex.NewSVM(p.convex()) }, fit: classify, classifies: true, ridge: usualRidge, margin: true},
		{loss: Poisson, step: countsStep, fit: fitCounts, mean: math.Exp},
		{loss: Binomial, step: countsStep, fit: fitCounts, mean: func(logOdds float64) float64 { return 1 / (1 + math.Exp(-logOdds)) }, takesTrials: true},
	}
}

// family returns the loss's, which is empty if the loss is unknown.
func (l Loss) family() family {
	for _, f := range families() {
		if f.loss == l {
			return f
		}
	}
	return family{}
}

func (l Loss) check() error {
	if l.family().loss != "" {
		return nil
	}
	var names []string
	for _, f := range families() {
		names = append(names, string(f.loss))
	}
	return fmt.Errorf("unknown loss %q; choose from %s", string(l), strings.Join(names, ", "))
}

// A problem is checked data, with settings whose defaults are filled in.
type problem struct {
	x *mat.Dense
	y []float64
	Settings
}

func (p problem) step() (mm.Parametric, error) { return p.Loss.family().step(p) }

func (p problem) penalized() bool { return p.Ridge+p.Lasso > 0 }

func (p problem) convex() convex.Problem {
	c := convex.Problem{X: p.x, Y: p.y, Ridge: p.Ridge, Lasso: p.Lasso, NoIntercept: p.NoIntercept}
	if p.Loss.Classifies() { // its solver needs some ridge, and this much moves no estimate
		c.Ridge = max(c.Ridge, math.SmallestNonzeroFloat64)
	}
	return c
}

func squaresStep(p problem) (mm.Parametric, error) {
	if p.Lasso > 0 {
		return convex.NewLasso(p.convex()), nil
	}
	m := leastsq.InUnits{Model: leastsq.New(p.x, p.y, leastsq.Options{NoIntercept: p.NoIntercept, Ridge: p.Ridge})}
	m.SetParameters(make([]float64, columns(p.x)+1))
	return m, nil
}
