package linear

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/formula"
)

// A Plane is a linear function of a row.
type Plane struct {
	Intercept    float64   `json:"intercept"`
	Coefficients []float64 `json:"coefficients"`
}

func (p Plane) value(x []float64) float64 { return p.Intercept + floats.Dot(p.Coefficients, x) }

func (p Plane) finite() bool {
	return finite(p.Intercept) && !slices.ContainsFunc(p.Coefficients, func(b float64) bool { return !finite(b) })
}

// A Predictor is a fitted model, apart from its data.
type Predictor struct {
	Loss Loss `json:"loss"`
	// Plane is a regression's fit. With two classes, it is the score of class 1.
	Plane
	// PerClass takes the place of Plane with three classes or more.
	PerClass []Plane `json:"per_class,omitempty"`

	// Features, Target and Classes describe the table that the model was fitted
	// on, if it was.
	Features []dataset.Feature `json:"features,omitempty"`
	Target   string            `json:"target,omitempty"`
	Classes  []string          `json:"classes,omitempty"`
	// Formula takes the place of Features for a model from [FitFormula].
	Formula *formula.Formula `json:"formula,omitempty"`

	// Spread is nil for a model without standard errors, or of over 2,000 columns.
	Spread *Spread `json:"spread,omitempty"`
}

func newPredictor(loss Loss, columns int, parameters []float64) Predictor {
	var planes []Plane
	for block := range slices.Chunk(parameters, columns+1) {
		planes = append(planes, Plane{block[0], block[1:]})
	}
	if len(planes) == 1 {
		return Predictor{Loss: loss, Plane: planes[0]}
	}
	return Predictor{Loss: loss, PerClass: planes}
}

func (p *Predictor) planes() []Plane {
	if len(p.PerClass) > 0 {
		return p.PerClass
	}
	return []Plane{p.Plane}
}

// Estimates returns the intercept and then the coefficients. With three classes or
// more, it returns them for each class in turn.
func (p *Predictor) Estimates() (estimates []float64) {
	for _, plane := range p.planes() {
		estimates = append(append(estimates, plane.Intercept), plane.Coefficients...)
	}
	return estimates
}

// Terms returns the parts of a model of a table: its columns and categories, or its
// formula's terms. They name the coefficients.
func (p *Predictor) Terms() (terms []formula.Term) {
	if p.Formula != nil {
		terms, _ = p.Formula.Terms() // a bad formula is refused on loading and on predicting
		return terms
	}
	names, next := dataset.ColumnNames(p.Features), 0
	for _, feature := range p.Features {
		term := formula.Term{Name: feature.Name, Levels: feature.Levels}
		for range dataset.ColumnNames([]dataset.Feature{feature}) {
			term.Columns, term.Names, next = append(term.Columns, next), append(term.Names, names[next]), next+1
		}
		terms = append(terms, term)
	}
	return terms
}

// Rows are what a model predicts for.
type Rows struct {
	// X has Len rows, and is nil if the model has no columns.
	X   *mat.Dense
	Len int
	// Offsets may be nil.
	Offsets []float64
	// Numbers are the rows' in their table, from 1. Nil means all, in order.
	Numbers []int
}

// Encode returns the rows of a table, for a model from [FitTable] or [FitFormula].
// It finds the columns by name. With skipMissing, it leaves out the rows that have
// a missing cell there.
func (p *Predictor) Encode(table *dataset.Table, skipMissing bool) (rows Rows, err error) {
	features := p.Features
	if p.Formula != nil {
		features = p.Formula.Features
	}
	if rows.X, rows.Numbers, err = table.EncodeRows(features, skipMissing); err != nil {
		return rows, err
	}
	if rows.Len = len(rows.Numbers); p.Formula != nil {
		if rows.X, rows.Offsets, err = p.Formula.Apply(rows.X, rows.Numbers); err != nil {
			err = fmt.Errorf("%s: %w", table.Source(), err)
		}
	}
	return rows, err
}

// Predict returns the fitted value for each row of x: for counts the rate or the
// probability, without any offset, and for a classifier the number of the best class.
func (p *Predictor) Predict(x *mat.Dense) ([]float64, error) {
	if x == nil {
		return nil, errors.New("there are no rows to predict")
	}
	return p.PredictRows(Rows{X: x, Len: x.RawMatrix().Rows})
}

// PredictTable is Predict for the rows of a table, with a formula's offsets.
func (p *Predictor) PredictTable(table *dataset.Table) ([]float64, error) {
	rows, err := p.Encode(table, false)
	if err != nil {
		return nil, err
	}
	return p.PredictRows(rows)
}

// PredictRows is Predict, with the rows' offsets.
func (p *Predictor) PredictRows(rows Rows) ([]float64, error) {
	predictions, f := make([]float64, max(rows.Len, 0)), p.Loss.family()
	err := p.score(rows, func(i int, scores []float64) {
		switch {
		case f.classifies:
			predictions[i] = float64(floats.MaxIdx(scores))
		case f.mean != nil:
			predictions[i] = clamped(f.mean(scores[0]))
		default:
			predictions[i] = scores[0]
		}
	})
	if err != nil {
		return nil, err
	}
	return predictions, nil
}

// Probabilities returns a logistic model's probability of each class, with a row
// for each row of x. A self-paced fit estimates those of the labels before any
// noise, so they are more extreme than the frequencies in the data.
func (p *Predictor) Probabilities(x *mat.Dense) (*mat.Dense, error) {
	if x == nil {
		return p.RowProbabilities(Rows{})
	}
	return p.RowProbabilities(Rows{X: x, Len: x.RawMatrix().Rows})
}

// RowProbabilities is Probabilities for rows from [Predictor.Encode].
func (p *Predictor) RowProbabilities(rows Rows) (*mat.Dense, error) {
	if p.Loss != Logistic {
		return nil, fmt.Errorf("only a logistic model has probabilities, and this one's loss is %s", p.Loss)
	}
	if rows.Len <= 0 {
		return nil, errors.New("there are no rows to predict")
	}
	probabilities := mat.NewDense(rows.Len, max(2, len(p.PerClass)), nil)
	err := p.score(rows, func(i int, scores []float64) {
		total := floats.LogSumExp(scores)
		for k, score := range scores {
			probabilities.Set(i, k, math.Exp(score-total))
		}
	})
	if err != nil {
		return nil, err
	}
	return probabilities, nil
}

func (r Rows) number(i int) int {
	if r.Numbers == nil {
		return i + 1
	}
	return r.Numbers[i]
}

// score visits each row's scores: a regression's one, or one for each class.
func (p *Predictor) score(rows Rows, visit func(i int, scores []float64)) error {
	if err := p.validate(); err != nil || rows.Len == 0 {
		return err
	}
	planes, x, n := p.planes(), rows.X, rows.Len
	if n < 0 || columns(x) > 0 && x.RawMatrix().Rows != n || rows.Offsets != nil && len(rows.Offsets) != n || rows.Numbers != nil && len(rows.Numbers) != n {
		return fmt.Errorf("the rows' columns, offsets and numbers must all have %d rows", n)
	}
	if want := len(planes[0].Coefficients); columns(x) != want {
		return fmt.Errorf("x has %d columns, but the model has %d", columns(x), want)
	}
	if err := checkFinite(x); err != nil {
		return err
	}
	if p.Loss.Classifies() && len(planes) == 1 {
		planes = []Plane{{Coefficients: make([]float64, columns(x))}, planes[0]}
	}
	scores := make([]float64, len(planes))
	for i := range n {
		for k, plane := range planes {
			if scores[k] = plane.value(row(x, i)); rows.Offsets != nil {
				scores[k] += rows.Offsets[i]
			}
			if !finite(scores[k]) {
				return fmt.Errorf("the prediction for row %d, counting from 1, is too large for a float64", rows.number(i))
			}
		}
		visit(i, scores)
	}
	return nil
}

// validate checks that the fields agree, as those from a file may not.
func (p *Predictor) validate() error {
	if err := cmp.Or(p.Loss, Squared).check(); err != nil {
		return err
	}
	planes := p.planes()
	columns := len(planes[0].Coefficients)
	switch {
	case slices.ContainsFunc(planes, func(q Plane) bool { return len(q.Coefficients) != columns || !q.finite() }):
		return errors.New("the model's coefficients are not finite, or differ in number between classes")
	case len(p.PerClass) > 0 && (!p.Loss.Classifies() || len(p.PerClass) < 3):
		return fmt.Errorf("a model with the %s loss cannot have planes for %d classes", p.Loss, len(p.PerClass))
	case p.Classes != nil && (!p.Loss.Classifies() && p.Loss != Binomial || len(p.Classes) != max(2, len(planes))):
		return fmt.Errorf("the model names %d classes, which its loss or its planes do not match", len(p.Classes))
	case p.Features != nil && len(dataset.ColumnNames(p.Features)) != columns:
		return fmt.Errorf("the model has %d coefficients, but its features make %d columns", columns, len(dataset.ColumnNames(p.Features)))
	}
	return cmp.Or(p.validateFormula(columns), p.validateSpread(columns))
}

func (p *Predictor) validateFormula(columns int) error {
	if p.Formula == nil {
		return nil
	}
	terms, err := p.Formula.Terms()
	made := 0
	for _, term := range terms {
		made += len(term.Columns)
	}
	if err == nil && made != columns {
		err = fmt.Errorf("the model has %d coefficients, but its formula makes %d columns", columns, made)
	}
	return err
}

func (p *Predictor) validateSpread(columns int) error {
	switch s := p.Spread; {
	case s == nil:
		return nil
	case s.Covariance == nil || len(s.Centre) != columns || !(s.Scale >= 0) || p.PerClass != nil:
		return errors.New("the model's spread does not match its coefficients")
	}
	return p.Spread.Covariance.Validate(columns + 1)
}
