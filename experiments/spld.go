package experiments

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/models/linear"
	"github.com/go-spl/spl/plots"
	"github.com/go-spl/spl/spcl"
	"github.com/go-spl/spl/spld"
)

// unbalanced is four groups of rows about one plane, with noise of standard deviation 1.
// Three are large. The last is small, and hard because it lies off the plane by
// a shift. A tenth of the rows are outliers.
type unbalanced struct {
	x        *mat.Dense // three features, and an indicator of each group
	y, truth []float64
	groups   []int
	outlier  []bool
}

const hardGroup, groupFeatures = 3, 3

func drawUnbalanced(seed uint64, shift float64) unbalanced {
	sizes := []int{150, 150, 150, 30}
	rng := rand.New(rand.NewPCG(seed, 0))
	var d unbalanced
	var features []float64
	for group, size := range sizes {
		for range size {
			row := make([]float64, groupFeatures+len(sizes))
			for j := range groupFeatures {
				row[j] = rng.NormFloat64()
			}
			value := 2 * floats.Sum(row)
			if group == hardGroup {
				value += shift
			}
			row[groupFeatures+group] = 1
			features = append(features, row...)
			y, outlier := value+rng.NormFloat64(), rng.Float64() < 0.1
			if outlier {
				y += math.Copysign(20+20*rng.Float64(), rng.NormFloat64())
			}
			d.y, d.truth, d.groups, d.outlier = append(d.y, y), append(d.truth, value), append(d.groups, group), append(d.outlier, outlier)
		}
	}
	d.x = mat.NewDense(len(d.y), groupFeatures+len(sizes), features)
	return d
}

// The methods that a prior is compared with, and SPLD.
const plainTraining, plainSPL, diverseSPL = "plain training", "plain SPL", "SPLD"

// fitRegression fits by plain training, by plain SPL at the problem's pace, or else
// with its weigher too. It returns the fitted values and the weights.
func fitRegression(ctx context.Context, x *mat.Dense, y []float64, spec linear.Spec, method string, problem mm.Problem, settings mm.Settings) (fitted, weights []float64, err error) {
	model, err := linear.New(x, y, spec)
	if err != nil {
		return nil, nil, err
	}
	switch problem.Model = model; method {
	case plainTraining:
		problem.Weigher, problem.Pace = nil, mm.Share{From: 1, To: 1, Paces: 1}
	case plainSPL:
		problem.Weigher = nil
	}
	result, err := mm.Solve(ctx, problem, settings)
	if err != nil {
		return nil, nil, err
	}
	predictor := model.Predictor()
	fitted, err = predictor.Predict(x)
	return fitted, result.Weights, err
}

// tryDiversity says how a method does on the hard group and on the others.
func tryDiversity(ctx context.Context, t trial) (outcome, error) {
	shift, _ := strconv.ParseFloat(t.Case, 64) // each case is a number
	d := drawUnbalanced(t.Seed, shift)
	diverse, err := spld.New(spld.Diversity{Groups: d.groups}, spcl.Prior{})
	if err != nil {
		return outcome{}, err
	}
	firstHard, largeGroups := slices.Index(d.groups, hardGroup), make([]float64, len(d.y))
	floats.AddConst(1, largeGroups[:firstHard])
	// The ridge leaves a group that has no weight on the common plane.
	fitted, weights, err := fitRegression(ctx, d.x, d.y, linear.Spec{Ridge: 0.5}, t.Method,
		mm.Problem{Pace: mm.Share{From: 0.4, To: 0.8}, Weigher: diverse}, mm.Settings{Starts: []mm.Start{{Weights: largeGroups}}})
	if err != nil {
		return outcome{}, err
	}
	var admitted repeats
	for i, group := range d.groups {
		if group == hardGroup && !d.outlier[i] {
			admitted = append(admitted, math.Round(weights[i]))
		}
	}
	return outcome{Numbers: map[string]float64{
		"admitted": admitted.mean(), "error": rootMeanSquare(fitted[firstHard:], d.truth[firstHard:]), "others": rootMeanSquare(fitted[:firstHard], d.truth[:firstHard]),
	}}, nil
}

func rootMeanSquare(fitted, truth []float64) float64 {
	var squares float64
	for i, value := range fitted {
		miss := value - truth[i]
		squares += miss * miss
	}
	return math.Sqrt(squares / float64(len(fitted)))
}

// diversity compares plain weights with SPLD, each admitting the same share.
func diversity(ctx context.Context, settings Settings) (*Report, error) {
	const headlineShift = "6" // which the findings and metrics are about
	r, err := comparison{
		cases: []string{"2", "4", "5", headlineShift, "8", "10"}, methods: []string{plainTraining, plainSPL, diverseSPL}, try: tryDiversity,
	}.runSmall(ctx, settings)
	if err != nil {
		return nil, err
	}
	table := r.table("spld", []string{"shift", "method", "hard group's clean rows admitted", "its error", "others' error"}, "admitted", "error", "others")
	admitted := func(method string) float64 { return r.values(headlineShift, method, "admitted").mean() }
	hardError := func(method string) float64 { return r.values(headlineShift, method, "error").mean() }
	report := &Report{
		Tables: []Table{table},
		Metrics: map[string]float64{
			"spl_hard_admitted": admitted(plainSPL), "spld_hard_admitted": admitted(diverseSPL),
			"plain_hard_error": hardError(plainTraining), "spl_hard_error": hardError(plainSPL), "spld_hard_error": hardError(diverseSPL),
		},
		Findings: []string{
			"A model fitted to three groups of 150 rows meets a hard group of 30, shifted off their plane. The noise has deviation 1, " +
				"a tenth of the rows are outliers, and the pace ends at 80% of the rows. Error is the root mean square distance from the truth.",
			fmt.Sprintf("At a shift of %s, plain SPL admits %.0f%% of the hard group's clean rows and SPLD %.0f%%. Their errors there are %.2f and %.2f, and that of plain training is %.2f.",
				headlineShift, 100*admitted(plainSPL), 100*admitted(diverseSPL), hardError(plainSPL), hardError(diverseSPL), hardError(plainTraining)),
			r.aboutSeeds(),
		},
	}
	var figure panels
	figure.add(shiftCurves(r, "admitted", "Hard group's clean rows", "share admitted"))
	figure.add(shiftCurves(r, "error", "Hard group's fit", "error"))
	return report, report.addPanels("spld", 2, figure)
}

// shiftCurves draws each method's mean of a number, with its interval as the band.
func shiftCurves(r *results, number, title, axis string) (*plot.Plot, error) {
	series := make([]plots.Series, len(r.methods))
	for m, method := range r.methods {
		series[m].Name = method
		for _, name := range r.cases {
			shift, _ := strconv.ParseFloat(name, 64)
			mean, margin := r.values(name, method, number).interval()
			extend(&series[m], shift, mean, max(0, mean-margin), mean+margin)
		}
	}
	labels := plots.Labels{Title: title, X: "its shift, in deviations of the noise", Y: axis}
	return plots.Curves(series, plots.CurveSettings{Markers: true, Labels: labels})
}
