package linear_test

import (
	"bytes"
	"context"
	"encoding/json"
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/go-spl/spl/dataset"
	csv "github.com/go-spl/spl/dataset/table"
	"github.com/go-spl/spl/internal/classic"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/models/linear"
	"github.com/go-spl/spl/regularizer"
)

// realTables returns the classic tables and Boston's housing data, by name.
func realTables(t *testing.T) map[string]*dataset.Design {
	t.Helper()
	boston, err := os.ReadFile("testdata/boston.csv")
	require.NoError(t, err)
	designs := map[string]*dataset.Design{}
	for _, table := range append(classic.Tables(), classic.Table{Name: "boston", CSV: boston}) {
		cells, err := csv.Read(bytes.NewReader(table.CSV), table.Name, csv.Options{})
		require.NoError(t, err)
		designs[table.Name], err = cells.Design(dataset.Selection{})
		require.NoError(t, err)
	}
	return designs
}

// testdata/peers.json holds R's fits of the real tables, and the tables' credits.
func TestRealTablesAgreeWithR(t *testing.T) {
	file, err := os.ReadFile("testdata/peers.json")
	require.NoError(t, err)
	var peers map[string]struct {
		Known      []int `json:"known_outliers"`
		OLS, Lmrob struct{ Coef []float64 }
	}
	require.NoError(t, json.Unmarshal(file, &peers))
	for name, design := range realTables(t) {
		model, err := linear.New(design.X, design.Y, linear.Spec{})
		require.NoError(t, err)
		require.NoError(t, model.Fit(t.Context(), ones(len(design.Y))))
		require.InEpsilonSlice(t, peers[name].OLS.Coef, model.Parameters(), 1e-10, name)

		fit := regress(t, design.X, design.Y, linear.Settings{})
		require.Equal(t, mm.Converged, fit.Status, name)
		if name == "boston" || name == "stackloss" { // R's own estimators disagree on these
			continue
		}
		for j, b := range parameters(fit.Plane) {
			require.InDelta(t, peers[name].Lmrob.Coef[j], b, parameters(linear.Plane(*fit.StandardErrors))[j]/2, name)
		}
		for _, row := range peers[name].Known {
			require.Contains(t, fit.Outliers, row-1, name)
		}
		require.LessOrEqual(t, len(fit.Outliers), len(peers[name].Known)+2, name)
	}
}

// QR on the weighted rows, with a row added for each ridge term, is the reference.
func TestLeastSquaresAndRidgeMatchQR(t *testing.T) {
	const n, p = 60, 7
	x, y := plane(1, n, p, 0)
	x.Apply(func(i, j int, _ float64) float64 { return math.Pow(1+float64(i)/n, float64(j+1)) }, x) // nearly collinear
	weights := floats.Span(make([]float64, n), 0, 3)
	for _, ridge := range []float64{0, 0.01, 50} {
		a, b := mat.NewDense(n+p, p+1, nil), mat.NewVecDense(n+p, nil)
		for i, w := range weights {
			floats.ScaleTo(a.RawRowView(i), math.Sqrt(w), append([]float64{1}, x.RawRowView(i)...))
			b.SetVec(i, math.Sqrt(w)*y[i])
		}
		for j := range p {
			a.Set(n+j, j+1, math.Sqrt(ridge))
		}
		var want, residuals mat.VecDense
		require.NoError(t, want.SolveVec(a, b))
		residuals.MulVec(a, &want)
		residuals.SubVec(&residuals, b)

		model, err := linear.New(x, y, linear.Spec{Ridge: ridge})
		require.NoError(t, err)
		require.NoError(t, model.Fit(t.Context(), weights))
		require.InEpsilonSlice(t, want.RawVector().Data, model.Parameters(), 1e-5, "ridge %v", ridge)
		losses := make([]float64, n)
		model.Losses(losses)
		require.InEpsilon(t, mat.Dot(&residuals, &residuals), floats.Dot(weights, losses)+model.Penalty(), 1e-8)
	}
}

func TestEveryRegularizerPaceAndLossResistsOutliers(t *testing.T) {
	x, y := plane(2, 150, 2, 15)
	check := func(settings linear.Settings) {
		fit := regress(t, x, y, settings)
		require.InDeltaSlice(t, ones(3), parameters(fit.Plane), 0.5, "%+v", settings)
		require.Subset(t, fit.Outliers, upTo(15), "%+v", settings)
		require.InDelta(t, 1, fit.Scale, 0.25, "%+v", settings)
		require.Equal(t, mm.Converged, fit.Status, "%+v", settings)
		require.InDeltaSlice(t, parameters(fit.Plane), fit.Path[len(fit.Path)-1].Parameters, 1e-9)
	}
	for _, name := range regularizer.Names() {
		r, err := regularizer.Named(name, 0)
		require.NoError(t, err)
		for _, pace := range []mm.Pace{nil, mm.Geometric{}, mm.Share{}, mm.Scale{}} {
			check(linear.Settings{Regularizer: r, Pace: pace})
		}
	}
	for _, spec := range []linear.Spec{{}, {Ridge: 5}, {Lasso: 5}, {Loss: linear.Absolute}, {Loss: linear.Absolute, Ridge: 1}} {
		check(linear.Settings{Spec: spec})
	}
}

func TestStandardErrorsMatchTheSpreadOverDraws(t *testing.T) {
	const n, draws = 80, 400
	weights := floats.Span(make([]float64, n), 1, 6)
	for name, settings := range map[string]linear.Settings{
		"default": {}, "weighted": {SampleWeights: weights}, "hard": {Regularizer: regularizer.Hard{}},
	} {
		var estimates, reported [2][]float64
		for seed := range uint64(draws) {
			x, y := plane(seed, n, 1, n/10)
			x.Apply(func(_, _ int, v float64) float64 { return 3*v + 5 }, x)
			fit := regress(t, x, y, settings)
			for j := range estimates {
				estimates[j] = append(estimates[j], parameters(fit.Plane)[j])
				reported[j] = append(reported[j], parameters(linear.Plane(*fit.StandardErrors))[j])
			}
		}
		for j := range estimates {
			require.InEpsilon(t, stat.StdDev(estimates[j], nil), stat.Mean(reported[j], nil), 0.1, "%s, parameter %d", name, j)
		}
	}
}

func TestLongTablesFlagFewCleanRows(t *testing.T) {
	x, y := plane(3, 100_000, 2, 0)
	fit := regress(t, x, y, linear.Settings{})
	require.LessOrEqual(t, len(fit.Outliers), 3)
	require.InDelta(t, 1, fit.Scale, 0.01)

	floats.AddConst(6, y[:20_000])
	fit = regress(t, x, y, linear.Settings{})
	require.InEpsilon(t, 20_000, len(fit.Outliers), 0.02)
	require.InDeltaSlice(t, ones(3), parameters(fit.Plane), 0.02)
}

func TestCancelStopsTheFit(t *testing.T) {
	x, y := plane(4, 100, 2, 0)
	ctx, cancel := context.WithCancel(t.Context())
	_, err := linear.Fit(ctx, x, y, linear.Settings{Progress: func(int, int) { cancel() }})
	require.ErrorIs(t, err, context.Canceled)
}

func BenchmarkFit(b *testing.B) {
	x, y := plane(1, 1e6, 20, 1e5)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := linear.Fit(b.Context(), x, y, linear.Settings{}); err != nil {
			b.Fatal(err)
		}
	}
}

func TestScatteredLeveragePointsNearThePlaneGetNoWeight(t *testing.T) {
	bothLengths(t, func(t *testing.T, n int) {
		x, y := plane(5, 5*n, 4, 0)
		for i := range 2 * n { // 40% of the rows are far out, on the opposite slopes
			y[i] -= 6 * floats.Sum(x.RawRowView(i))
			floats.Scale(5, x.RawRowView(i))
		}
		fit := regress(t, x, y, linear.Settings{})
		var near, weight float64
		for i, residual := range fit.Residuals[:2*n] {
			if math.Abs(residual) < 2 {
				near, weight = near+1, weight+fit.Weights[i]
			}
		}
		require.Less(t, weight, near/2) // some are no further out than the other rows
		require.InDeltaSlice(t, ones(5), parameters(fit.Plane), 0.15)
	})
}

func TestGoodLeverageAndNoisyLevelsKeepTheirWeight(t *testing.T) {
	hbk := realTables(t)["hbk"]
	require.Greater(t, floats.Min(regress(t, hbk.X, hbk.Y, linear.Settings{}).Weights[10:14]), 0.5)

	const n, level = 2000, 200
	x, y := plane(6, n, 2, 0)
	for i := range level {
		y[i] += 5 * (y[i] - 1 - floats.Sum(x.RawRowView(i)))
	}
	fit := regress(t, withColumns(x, 1, func(i, _ int) float64 { return map[bool]float64{true: 1}[i < level] }), y, linear.Settings{})
	require.Greater(t, floats.Sum(fit.Weights[:level]), level/5.0)
	require.Positive(t, fit.StandardErrors.Coefficients[2])
}
