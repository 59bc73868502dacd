package linear

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/internal/order"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/models/linear/internal/convex"
	"github.com/go-spl/spl/models/linear/internal/mislabel"
	"github.com/go-spl/spl/regularizer"
)

const (
	// labelTolerance is the change in a weight that ends a pace. A weight is a probability, known no better.
	labelTolerance = 0.01
	// classifyStages counts the screen's three fits, and the finish.
	classifyStages = 4
	// noiseEvidence is the gain in log likelihood that it takes to believe in
	// wrong labels. Clean data from a logistic model give more one time in twenty.
	noiseEvidence = 1.35
	// screenRidge is the share of the ridge that the screen uses. A full ridge
	// favours the gentle slopes by which a plain fit hides wrong labels.
	screenRidge = 0.1
	// centralShare is the share of each class in the start without far rows: it resists a quarter of them.
	centralShare = 0.75
)

// A classification is one classifier's fit, on standardized columns.
type classification struct {
	Settings
	z            *mat.Dense
	y            []float64
	classes      int
	centre, unit []float64
	last         mm.Weigher // of the last solve
}

// classify is Fit for the Logistic and Hinge losses, on checked input.
func classify(ctx context.Context, p problem) (*Result, error) {
	classes, err := convex.Classes(p.y)
	if err != nil {
		return nil, err
	}
	c := &classification{Settings: p.Settings, y: p.y, classes: classes}
	if c.classesAdmitted(nil) < 2 {
		return nil, errors.New("the sample weights leave only one class")
	}
	c.standardize(ctx, p.x)
	screened, err := c.screen(ctx)
	if err != nil {
		return nil, err
	}
	c.Progress(classifyStages-1, classifyStages)
	solved, err := c.finish(ctx, screened)
	if err != nil {
		return nil, err
	}
	c.Progress(classifyStages, classifyStages)
	return c.result(ctx, solved)
}

// standardize centres each column on its median, and divides it by the upper
// quartile of the distances from there. Ties with the median are left out of
// that, so a column of zeros and ones keeps its unit.
func (c *classification) standardize(ctx context.Context, x *mat.Dense) {
	p := columns(x)
	if p == 0 {
		return
	}
	c.z, c.centre, c.unit = mat.NewDense(len(c.y), p, nil), make([]float64, p), make([]float64, p)
	column, distances, counts := make([]float64, len(c.y)), make([]float64, len(c.y)), make([]float64, len(c.y))
	for j := 0; j < p && ctx.Err() == nil; j++ {
		mat.Col(column, j, x)
		if !c.NoIntercept {
			c.centre[j] = order.Median(column, c.SampleWeights)
		}
		for i, v := range column {
			distances[i] = min(math.Abs(v-c.centre[j]), math.MaxFloat64)
			counts[i] = indicator(distances[i] > 0) * weightOf(c.SampleWeights, i)
		}
		c.unit[j] = 1
		if floats.Max(counts) > 0 {
			c.unit[j] = order.Quantile(distances, counts, 0.75)
		}
		for i, v := range column {
			c.z.Set(i, j, bounded((v-c.centre[j])/c.unit[j]))
		}
	}
}

// screen looks for wrong labels with a logistic model, whatever the loss, since
// only a likelihood can tell them from overlap. It returns nil if it finds none.
func (c *classification) screen(ctx context.Context) (best *mm.Result, err error) {
	ridge := max(screenRidge*c.Ridge, math.SmallestNonzeroFloat64)
	model, err := New(c.z, c.y, Spec{Loss: Logistic, Ridge: ridge, NoIntercept: c.NoIntercept})
	if err != nil {
		return nil, err
	}
	plain, err := c.admitAll(ctx, model)
	if err != nil {
		return nil, err
	}
	pace, least := mislabel.Pace{Classes: c.classes}, plain.Path[0].Objective-noiseEvidence
	for i, lesson := range [][]float64{nil, c.centralRows()} {
		c.Progress(i+1, classifyStages)
		solved, err := c.solve(ctx, model, mm.Plain(mislabel.Regularizer{}), pace, lesson)
		if err != nil {
			return nil, err
		}
		objective := pace.NegativeLogLikelihood(solved.Losses, c.SampleWeights, solved.Lambda) + model.Penalty()
		if objective < least && c.keepsEveryClass(solved) {
			best, least = solved, objective
		}
	}
	return best, nil
}

// admitAll is the plain fit.
func (c *classification) admitAll(ctx context.Context, model *Model) (*mm.Result, error) {
	return c.solve(ctx, model, mm.Plain(regularizer.Hard{}), mm.Share{From: 1, To: 1, Paces: 1}, nil)
}

func (c *classification) solve(ctx context.Context, model *Model, w mm.Weigher, pace mm.Pace, lesson []float64) (*mm.Result, error) {
	c.last = w
	problem := mm.Problem{Model: model, Weigher: w, Pace: pace, SampleWeights: c.SampleWeights}
	return mm.Solve(ctx, problem, mm.Settings{Starts: []mm.Start{{Weights: lesson}}, Tolerance: labelTolerance})
}

// centralRows marks the rows of each class that lie nearest the middle of the
// data. Far rows with wrong labels bend a plain fit until they look easy.
func (c *classification) centralRows() []float64 {
	distances, counts := make([][]float64, c.classes), make([][]float64, c.classes)
	distance := func(i int) float64 { return floats.Dot(row(c.z, i), row(c.z, i)) }
	for i, y := range c.y {
		if count := weightOf(c.SampleWeights, i); count > 0 {
			distances[int(y)], counts[int(y)] = append(distances[int(y)], distance(i)), append(counts[int(y)], count)
		}
	}
	limits := make([]float64, c.classes)
	for class := range limits {
		if len(distances[class]) > 0 {
			limits[class] = order.Quantile(distances[class], counts[class], centralShare)
		}
	}
	central := make([]float64, len(c.y))
	for i, y := range c.y {
		central[i] = indicator(distance(i) <= limits[int(y)])
	}
	return central
}

// keepsEveryClass guards a rare class from being taken for noise as a whole.
func (c *classification) keepsEveryClass(solved *mm.Result) bool {
	return c.classesAdmitted(solved.Weights) == c.classesAdmitted(nil)
}

// classesAdmitted counts the classes with an admitted row. Nil weights admit all.
func (c *classification) classesAdmitted(weights []float64) int {
	admitted := make([]float64, c.classes)
	for i, y := range c.y {
		if weightOf(weights, i) >= regularizer.Admitted && weightOf(c.SampleWeights, i) > 0 {
			admitted[int(y)] = 1
		}
	}
	return int(floats.Sum(admitted))
}

// finish fits the model that was asked for, from where the screen ended.
func (c *classification) finish(ctx context.Context, screened *mm.Result) (*mm.Result, error) {
	model, err := New(c.z, c.y, c.Spec)
	if err != nil {
		return nil, err
	}
	if c.Regularizer != nil || c.Pace != nil || c.Prior != nil {
		return c.customFinish(ctx, model, screened)
	}
	if screened == nil {
		return c.admitAll(ctx, model)
	}
	solved, err := c.solve(ctx, model, mm.Plain(mislabel.Regularizer{}), mm.Fixed{Lambda: screened.Lambda}, screened.Weights)
	if err != nil {
		return nil, err
	}
	if !c.keepsEveryClass(solved) {
		return c.admitAll(ctx, model)
	}
	if c.Loss == Logistic {
		solved.Path = slices.Concat(screened.Path, solved.Path)
	}
	return solved, nil
}

// customFinish uses the regularizer, prior or pace of the settings. Without a pace, it
// starts by admitting as many rows as the screen did.
func (c *classification) customFinish(ctx context.Context, model *Model, screened *mm.Result) (*mm.Result, error) {
	var lesson []float64
	pace, share := c.Pace, 1.0
	if screened != nil {
		lesson, share = screened.Weights, screened.Path[len(screened.Path)-1].Admitted
	}
	if pace == nil {
		pace = mm.Share{From: share, To: share, Paces: 1}
	}
	solved, err := c.solve(ctx, model, c.weigher(c.Regularizer), pace, lesson)
	if err == nil && c.classesAdmitted(solved.Weights) < 2 {
		return nil, fmt.Errorf("the pace ended at lambda %.4g with fewer than two classes admitted; let it admit more rows", solved.Lambda)
	}
	return solved, err
}

// toDataUnits turns parameters on the standardized columns into the data's, in place.
func (c *classification) toDataUnits(parameters []float64) {
	for block := range slices.Chunk(parameters, len(c.unit)+1) {
		floats.Div(block[1:], c.unit)
		block[0] -= floats.Dot(block[1:], c.centre)
	}
}

// result puts the path into the data's units, and lists the outliers.
func (c *classification) result(ctx context.Context, solved *mm.Result) (result *Result, err error) {
	result = &Result{Weights: solved.Weights, Status: solved.Status, Path: solved.Path, Separated: c.Loss == Logistic}
	for i, v := range solved.Weights {
		if weightOf(c.SampleWeights, i) > 0 && v < regularizer.Admitted {
			result.Outliers = append(result.Outliers, i)
		} else if weightOf(c.SampleWeights, i) > 0 && solved.Losses[i] >= math.Ln2 { // an admitted row on the wrong side
			result.Separated = false
		}
	}
	if c.Ridge == 0 {
		if result.Covariance, result.Separated, err = c.softmaxCovariance(ctx, solved, c.last); result.Separated {
			result.Status = Diverged
		}
	}
	for _, point := range solved.Path {
		c.toDataUnits(point.Parameters)
	}
	result.Predictor = newPredictor(c.Loss, len(c.unit), slices.Clone(solved.Path[len(solved.Path)-1].Parameters))
	return result, err
}
