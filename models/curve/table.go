package curve

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/internal/expression"
	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/mm/robust"
	"github.com/go-spl/spl/models/inference"
)

// A Parameter is one of a curve's, with its starting value or its estimate.
type Parameter struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}

// A Curve is an expression in a table's columns and in parameters, such as
// top * exp(-rate * t). It has R's notation and functions.
type Curve struct {
	Expression string      `json:"expression"`
	Parameters []Parameter `json:"parameters"`

	// Target, Covariance and Scale are those of the fit, if there was one.
	Target     string                `json:"target,omitempty"`
	Covariance *inference.Covariance `json:"covariance,omitempty"`
	Scale      float64               `json:"scale"`
}

// Columns returns the names in the expression that are not parameters.
func (c *Curve) Columns() ([]string, error) {
	_, columns, err := c.compile()
	return columns, err
}

func (c *Curve) values() []float64 {
	values := make([]float64, len(c.Parameters))
	for j, p := range c.Parameters {
		values[j] = p.Value
	}
	return values
}

// compile returns the curve as a function of its columns, which is not safe for concurrent use.
func (c *Curve) compile() (Func, []string, error) {
	root, err := expression.Parse(c.Expression)
	if err != nil {
		return nil, nil, err
	}
	var names []string
	columns := root.Names()
	for _, p := range c.Parameters {
		at := slices.Index(columns, p.Name)
		if at < 0 {
			return nil, nil, fmt.Errorf("the parameter %q is given twice, or is not in the curve %.200s", p.Name, root)
		}
		names, columns = append(names, p.Name), slices.Delete(columns, at, at+1)
	}
	if columns = slices.DeleteFunc(columns, func(name string) bool { return name == "pi" }); len(columns) == 0 || len(names) == 0 {
		return nil, nil, fmt.Errorf("the curve %.200s needs a parameter and a column; a name with a starting value is a parameter", root)
	}
	value, err := root.Compile(slices.Concat(names, columns))
	values := make([]float64, len(names)+len(columns))
	return func(x, parameters []float64) float64 {
		copy(values[copy(values, parameters):], x)
		return value(values)
	}, columns, err
}

// FitTable is [Fit] for an expression, on a design whose features are the curve's
// Columns, in order. It returns the fitted curve too, and does not change the given one.
func FitTable(ctx context.Context, start Curve, design *dataset.Design, settings robust.Settings) (*Curve, *Result, error) {
	f, columns, err := start.compile()
	if err != nil {
		return nil, nil, err
	}
	if len(design.Features) != len(columns) || design.Classes != nil || slices.ContainsFunc(design.Features, func(f dataset.Feature) bool { return f.Levels != nil }) {
		return nil, nil, fmt.Errorf("the design must have a numeric target, and just the numeric columns %q", columns)
	}
	if design.Weights != nil {
		settings.SampleWeights = design.Weights
	}
	result, err := Fit(ctx, f, design.X, design.Y, start.values(), settings)
	if err != nil {
		return nil, nil, byRow(err, design.Rows)
	}
	fitted := start.With(result.Parameters)
	fitted.Target, fitted.Covariance, fitted.Scale = design.Target, result.Covariance, result.Scale
	return fitted, result, nil
}

// With returns the same expression with other values, one for each parameter.
func (c *Curve) With(values []float64) *Curve {
	other := &Curve{Expression: c.Expression, Parameters: slices.Clone(c.Parameters)}
	for j := range other.Parameters {
		other.Parameters[j].Value = values[j]
	}
	return other
}

// byRow names the table's row in an [UndefinedError].
func byRow(err error, rows []int) error {
	if e, ok := errors.AsType[*UndefinedError](err); ok && e.Index < len(rows) {
		return fmt.Errorf("row %d: the curve is %v there, with the parameters %.6g", rows[e.Index], e.Value, e.Parameters)
	}
	return err
}

// Encode returns the curve's columns from a table, and their rows' numbers, as
// [dataset.Table.EncodeRows] does.
func (c *Curve) Encode(table *dataset.Table, skipMissing bool) (*mat.Dense, []int, error) {
	columns, err := c.Columns()
	if err != nil {
		return nil, nil, err
	}
	features := make([]dataset.Feature, len(columns))
	for j, name := range columns {
		features[j].Name = name
	}
	return table.EncodeRows(features, skipMissing)
}

// Predict returns the curve's value at each row of x, which has its Columns. A nil x has no rows.
func (c *Curve) Predict(x *mat.Dense) ([]float64, error) {
	f, columns, err := c.compile()
	if err != nil || x == nil {
		return nil, err
	}
	n, width := x.Dims()
	if width != len(columns) {
		return nil, fmt.Errorf("x has %d columns, but the curve has %d", width, len(columns))
	}
	values, parameters := make([]float64, n), c.values()
	for i := range values {
		if values[i] = f(x.RawRowView(i), parameters); !(math.Abs(values[i]) <= math.MaxFloat64) {
			return nil, &UndefinedError{Index: i, Value: values[i], Parameters: parameters}
		}
	}
	return values, nil
}

// Intervals is Predict with intervals at a level such as 0.95, by the delta method.
func (c *Curve) Intervals(x *mat.Dense, level float64) ([]inference.Prediction, error) {
	if c.Covariance == nil {
		return nil, errors.New("the curve has no standard errors, and so no intervals")
	}
	values, err := c.Predict(x)
	if err != nil || x == nil {
		return nil, err
	}
	if err := c.Covariance.Validate(len(c.Parameters)); err != nil {
		return nil, err
	}
	f, _, _ := c.compile()
	gradients, column := mat.NewDense(len(values), len(c.Parameters), nil), make([]float64, len(values))
	for j, e := range c.Covariance.Errors {
		difference(column, f, x, nil, c.values(), j, 0.01*e)
		gradients.SetCol(j, column)
	}
	for i := range column {
		column[i] = c.Covariance.StandardError(gradients.RawRowView(i))
	}
	return c.Covariance.Predict(values, column, c.Scale, level)
}

const (
	fileFormat  = "spl-curve"
	fileVersion = 1
	maxFileSize = 1 << 28
)

// A curveFile is a saved curve, as JSON.
type curveFile struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Curve
}

// ErrNotCurve is a file of another format.
var ErrNotCurve = errors.New("not a saved curve")

// Save writes the curve to path as JSON, atomically.
func (c *Curve) Save(path string) error {
	return output.JSON(path, curveFile{fileFormat, fileVersion, *c})
}

// Load reads a curve that any release saved.
func Load(path string) (*Curve, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	var saved curveFile
	err = json.NewDecoder(io.LimitReader(file, maxFileSize)).Decode(&saved)
	switch {
	case saved.Format != fileFormat || saved.Version < 1:
		err = errors.Join(ErrNotCurve, err)
	case saved.Version > fileVersion:
		err = fmt.Errorf("the curve has format version %d, and this release reads up to %d; upgrade spl", saved.Version, fileVersion)
	case err == nil:
		_, err = saved.Columns()
	}
	if err == nil && saved.Covariance != nil {
		err = saved.Covariance.Validate(len(saved.Parameters))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &saved.Curve, nil
}
