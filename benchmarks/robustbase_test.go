//go:build peer && unix

package benchmarks

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/formula"
	csv "github.com/go-spl/spl/dataset/table"
	"github.com/go-spl/spl/mm/robust"
	"github.com/go-spl/spl/models/curve"
	"github.com/go-spl/spl/models/linear"
)

func rscript(tb testing.TB, args ...string) []string {
	tb.Helper()
	cmd := exec.CommandContext(tb.Context(), "Rscript", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "OPENBLAS_NUM_THREADS=1", "OMP_NUM_THREADS=1"), os.Stderr
	out, err := cmd.Output()
	require.NoError(tb, err, "Rscript, with robustbase and MASS, must be on the PATH")
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

// realModels are those of testdata/tables.R. A curve has a start, and its formula names its columns.
var realModels = map[string]struct {
	formula string
	loss    linear.Loss
	curve   string
	start   []curve.Parameter
}{
	"coleman": {formula: "Y ~ ."}, "salinity": {formula: "Y ~ ."}, "education": {formula: "Y ~ X1 + X2 + X3"},
	"Animals2": {formula: "log(brain) ~ log(body)"}, "whiteside": {formula: "Gas ~ relevel(Insul, 'Before') * Temp"},
	"hills": {formula: "time ~ dist + climb"}, "airquality": {formula: "Ozone ~ Solar.R + Wind + Temp"}, "wood": {formula: "y ~ ."},
	"vaso":      {formula: "Y ~ log(Volume) + log(Rate)", loss: linear.Binomial},
	"foodstamp": {formula: "participation ~ tenancy + suppl.income + log(1 + income)", loss: linear.Binomial},
	"birthwt":   {formula: "low ~ age + lwt + smoke + ht + ui", loss: linear.Binomial},
	"carrots":   {formula: "cbind(success, total - success) ~ logdose + block", loss: linear.Binomial},
	"epilepsy":  {formula: "Ysum ~ Age10 + Base4 * Trt", loss: linear.Poisson},
	"Insurance": {formula: "Claims ~ factor(District) + factor(Group) + factor(Age) + offset(log(Holders))", loss: linear.Poisson},
	"Puromycin": {formula: "rate ~ conc", curve: "Vm * conc / (K + conc)", start: []curve.Parameter{{Name: "Vm", Value: 200}, {Name: "K", Value: 0.1}}},
	"DNase": {
		formula: "density ~ conc", curve: "Asym / (1 + exp((xmid - log(conc)) / scal))",
		start: []curve.Parameter{{Name: "Asym", Value: 3}, {Name: "xmid"}, {Name: "scal", Value: 1}},
	},
}

func fitReal(t *testing.T, folder, name string) []float64 {
	t.Helper()
	model := realModels[name]
	rows, err := csv.ReadFile(filepath.Join(folder, name+".csv"), csv.Options{})
	require.NoError(t, err)
	design, err := formula.New(rows, model.formula, formula.Settings{Selection: dataset.Selection{DropMissing: true}})
	require.NoError(t, err)
	if model.start != nil {
		design.Features = design.Formula.Features
		_, fit, err := curve.FitTable(t.Context(), curve.Curve{Expression: model.curve, Parameters: model.start}, &design.Design, robust.Settings{})
		require.NoError(t, err)
		return fit.Parameters
	}
	fit, err := linear.FitFormula(t.Context(), design, linear.Settings{Spec: linear.Spec{Loss: model.loss}})
	require.NoError(t, err)
	return fit.Estimates()
}

// With -v it prints each table's largest distance, in R's standard errors.
func TestRealTablesAreWithinAStandardErrorOfR(t *testing.T) {
	folder, peers := t.TempDir(), map[string][][2]float64{}
	for _, line := range rscript(t, "testdata/tables.R", folder) {
		var estimate, standardError float64
		if fields := strings.Split(line, "\t"); len(fields) == 4 {
			_, err := fmt.Sscan(fields[2]+" "+fields[3], &estimate, &standardError)
			require.NoError(t, err, line)
			peers[fields[0]] = append(peers[fields[0]], [2]float64{estimate, standardError})
		}
	}
	for name := range realModels {
		ours, distance := fitReal(t, folder, name), 0.0
		require.Len(t, ours, len(peers[name]), name)
		for j, peer := range peers[name] {
			distance = max(distance, math.Abs(ours[j]-peer[0])/peer[1])
		}
		t.Logf("%s %.2f", name, distance)
		require.Less(t, distance, 1.0, name)
	}
}

// A simulation draws 100 rows from a model of two parameters, and spoils the first ten.
type simulation struct {
	peer  string
	truth [2]float64
	draw  func(rng *rand.Rand, x float64) float64
	// vertical returns a wrong y, and leverage is a wrong row.
	vertical func(y float64) float64
	leverage [2]float64
}

func (s simulation) fit(tb testing.TB, x *mat.Dense, y []float64) (ours, plain []float64) {
	tb.Helper()
	if s.peer == "curve" {
		fit, err := curve.Fit(tb.Context(), func(x, p []float64) float64 { return p[0] * math.Exp(-p[1]*x[0]) }, x, y, []float64{5, 0.5}, robust.Settings{})
		require.NoError(tb, err)
		return fit.Parameters, fit.Plain
	}
	settings := linear.Settings{Spec: linear.Spec{Loss: linear.Binomial}}
	switch s.peer {
	case "poisson":
		settings.Loss = linear.Poisson
	case "binomial":
		settings.Trials = slices.Repeat([]float64{20}, len(y))
	}
	fit, err := linear.Fit(tb.Context(), x, y, settings)
	require.NoError(tb, err)
	plane, err := linear.FitPlain(tb.Context(), x, y, settings)
	require.NoError(tb, err)
	return fit.Estimates(), []float64{plane.Intercept, plane.Coefficients[0]}
}

// errors returns the root mean square errors of our fit, the peer's and the plain one,
// over the draws that the peer can fit.
func (s simulation) errors(tb testing.TB, spoil string, draws int) (rms [3]float64) {
	tb.Helper()
	text, estimates := []byte("draw,x,y\n"), make([][3][]float64, draws)
	for draw := range draws {
		rng, x, y := rand.New(rand.NewPCG(1, uint64(draw))), mat.NewDense(100, 1, nil), make([]float64, 100)
		for i := range y {
			x.Set(i, 0, 4*rng.Float64())
			switch y[i] = s.draw(rng, x.At(i, 0)); {
			case i < 10 && spoil == "vertical":
				y[i] = s.vertical(y[i])
			case i < 5 && spoil == "leverage":
				x.Set(i, 0, s.leverage[0])
				y[i] = s.leverage[1]
			}
			text = fmt.Appendf(text, "%d,%v,%v\n", draw, x.At(i, 0), y[i])
		}
		estimates[draw][0], estimates[draw][2] = s.fit(tb, x, y)
	}
	path, fitted := filepath.Join(tb.TempDir(), "draws.csv"), 0.0
	require.NoError(tb, os.WriteFile(path, text, 0o600))
	for draw, line := range rscript(tb, "testdata/draws.R", path, s.peer) {
		peer := make([]float64, 2)
		_, err := fmt.Sscan(line, &peer[0], &peer[1])
		require.NoError(tb, err, line)
		if estimates[draw][1] = peer; math.IsNaN(peer[0]) {
			continue
		}
		fitted++
		for k, e := range estimates[draw] {
			distance := math.Hypot(e[0]-s.truth[0], e[1]-s.truth[1])
			rms[k] += distance * distance
		}
	}
	return [3]float64{math.Sqrt(rms[0] / fitted), math.Sqrt(rms[1] / fitted), math.Sqrt(rms[2] / fitted)}
}

// BenchmarkContaminatedCountsAndCurves measures errors, not time, beside glmrob and nlrob.
func BenchmarkContaminatedCountsAndCurves(b *testing.B) {
	successes := func(trials float64) func(*rand.Rand, float64) float64 {
		return func(rng *rand.Rand, x float64) float64 {
			return distuv.Binomial{N: trials, P: 1 / (1 + math.Exp(2-x)), Src: rng}.Rand()
		}
	}
	for _, s := range []simulation{
		{"poisson", [2]float64{0.5, 0.5}, func(rng *rand.Rand, x float64) float64 {
			return distuv.Poisson{Lambda: math.Exp(0.5 + 0.5*x), Src: rng}.Rand()
		}, func(y float64) float64 { return y + 30 }, [2]float64{8, 0}},
		{"binomial", [2]float64{-2, 1}, successes(20), func(float64) float64 { return 20 }, [2]float64{8, 0}},
		{"binary", [2]float64{-2, 1}, successes(1), func(y float64) float64 { return 1 - y }, [2]float64{8, 0}},
		{"curve", [2]float64{10, 1}, func(rng *rand.Rand, x float64) float64 {
			return 10*math.Exp(-x) + 0.3*rng.NormFloat64()
		}, func(y float64) float64 { return y + 5 }, [2]float64{-1, 5}},
	} {
		for _, spoil := range []string{"clean", "vertical", "leverage"} {
			b.Run(s.peer+"/"+spoil, func(b *testing.B) {
				for b.Loop() {
					for k, rms := range s.errors(b, spoil, 100) {
						b.ReportMetric(rms, []string{"spl", "R", "plain"}[k])
					}
				}
				b.ReportMetric(0, "ns/op")
			})
		}
	}
}

// BenchmarkLevels fits 20,000 rows with two amounts, a category and 10% outliers.
func BenchmarkLevels(b *testing.B) {
	for b.Loop() {
		var seconds []float64
		for _, levels := range []int{100, 1000} {
			rng, x, y := rand.New(rand.NewPCG(1, 1)), mat.NewDense(20_000, levels+1, nil), make([]float64, 20_000)
			for i := range y {
				level, row := rng.IntN(levels), x.RawRowView(i)
				if row[0], row[1] = rng.NormFloat64(), rng.NormFloat64(); level > 0 {
					row[1+level] = 1
				}
				if y[i] = row[0] + row[1] + float64(level%7) + rng.NormFloat64(); i%10 == 0 {
					y[i] += 15
				}
			}
			fit, ours, _ := timedFit(b, x, y)
			require.InDeltaSlice(b, []float64{1, 1}, fit.Coefficients[:2], 0.03)
			require.InDelta(b, 2000, len(fit.Outliers), 50)
			seconds = append(seconds, ours)
		}
		b.ReportMetric(seconds[1], "cpu-s/1000-levels")
		b.ReportMetric(seconds[1]/seconds[0], "1000-levels/100")
	}
}
