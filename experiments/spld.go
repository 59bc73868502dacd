package experiments

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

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

// largeGroups returns weights of 1 outside the hard group.
func (d unbalanced) largeGroups() []float64 {
	weights := make([]float64, len(d.y))
	for i, group := range d.groups {
		if group != hardGroup {
			weights[i] = 1
		}
	}
	return weights
}

// A groupScore is how one method does on the hard group and on the others.
type groupScore struct{ hardAdmitted, hardError, easyError repeats }

func (s *groupScore) add(d unbalanced, plane linear.Plane, weights []float64) {
	var squares, rows [2]float64
	var admitted, clean float64
	for i, group := range d.groups {
		hard := group / hardGroup
		squares[hard] += math.Pow(plane.Intercept+floats.Dot(plane.Coefficients, d.x.RawRowView(i))-d.truth[i], 2)
		rows[hard]++
		if group == hardGroup && !d.outlier[i] {
			admitted, clean = admitted+math.Round(weights[i]), clean+1
		}
	}
	s.hardAdmitted = append(s.hardAdmitted, admitted/clean)
	s.easyError, s.hardError = append(s.easyError, math.Sqrt(squares[0]/rows[0])), append(s.hardError, math.Sqrt(squares[1]/rows[1]))
}

var (
	diversityMethods = []string{"plain training", "plain SPL", "SPLD"}
	diversityShifts  = []float64{2, 4, 5, 6, 8, 10}
)

// headlineShift is the shift that the findings and metrics are about.
const headlineShift = 6

// scoreDiversity adds one seed to the scores, which are by method and shift.
func scoreDiversity(ctx context.Context, scores [][]groupScore, seed uint64) error {
	for k, shift := range diversityShifts {
		d := drawUnbalanced(seed, shift)
		diverse, err := spld.New(spld.Diversity{Groups: d.groups}, spcl.Prior{})
		if err != nil {
			return err
		}
		// The ridge leaves a group that has no weight on the common plane.
		model, err := linear.New(d.x, d.y, linear.Spec{Ridge: 0.5})
		if err != nil {
			return err
		}
		pace, start := mm.Share{From: 0.4, To: 0.8}, mm.Start{Weights: d.largeGroups()}
		for method, problem := range []mm.Problem{
			{Model: model, Pace: mm.Share{From: 1, To: 1, Paces: 1}},
			{Model: model, Pace: pace},
			{Model: model, Pace: pace, Weigher: diverse},
		} {
			result, err := mm.Solve(ctx, problem, mm.Settings{Starts: []mm.Start{start}})
			if err != nil {
				return err
			}
			scores[method][k].add(d, model.Predictor().Plane, result.Weights)
		}
	}
	return nil
}

// diversity compares plain weights with SPLD, each admitting the same share.
func diversity(ctx context.Context, settings Settings) (*Report, error) {
	scores := make([][]groupScore, len(diversityMethods))
	for method := range scores {
		scores[method] = make([]groupScore, len(diversityShifts))
	}
	seeds, err := settings.overSeeds(func(seed uint64) error { return scoreDiversity(ctx, scores, seed) })
	if err != nil {
		return nil, err
	}
	table := Table{Name: "spld", Header: []string{"shift", "method", "hard group's clean rows admitted", "its error", "others' error"}}
	admitted, errs := make([]plots.Series, len(scores)), make([]plots.Series, len(scores))
	for k, shift := range diversityShifts {
		for method, name := range diversityMethods {
			s := scores[method][k]
			admitted[method].Name, errs[method].Name = name, name
			s.hardAdmitted.extend(&admitted[method], shift)
			s.hardError.extend(&errs[method], shift)
			table.Rows = append(table.Rows, []string{fmt.Sprint(shift), name, s.hardAdmitted.String(), s.hardError.String(), s.easyError.String()})
		}
	}
	headline := slices.Index(diversityShifts, headlineShift)
	all, plain, diverse := scores[0][headline], scores[1][headline], scores[2][headline]
	report := &Report{
		Tables: []Table{table},
		Metrics: map[string]float64{
			"spl_hard_admitted": plain.hardAdmitted.mean(), "spld_hard_admitted": diverse.hardAdmitted.mean(),
			"plain_hard_error": all.hardError.mean(), "spl_hard_error": plain.hardError.mean(), "spld_hard_error": diverse.hardError.mean(),
		},
		Findings: []string{
			"A model fitted to three groups of 150 rows meets a hard group of 30, shifted off their plane. The noise has deviation 1, " +
				"a tenth of the rows are outliers, and the pace ends at 80% of the rows. Error is the root mean square distance from the truth.",
			fmt.Sprintf("At a shift of %d, plain SPL admits %.0f%% of the hard group's clean rows and SPLD %.0f%%. Their errors there are %.2f and %.2f, and that of plain training is %.2f.",
				headlineShift, 100*plain.hardAdmitted.mean(), 100*diverse.hardAdmitted.mean(), plain.hardError.mean(), diverse.hardError.mean(), all.hardError.mean()),
			seeds,
		},
	}
	const along = "its shift, in deviations of the noise"
	left, err := plots.Curves(admitted, plots.CurveSettings{Markers: true, Labels: plots.Labels{Title: "Hard group's clean rows", X: along, Y: "share admitted"}})
	if err != nil {
		return nil, err
	}
	right, err := plots.Curves(errs, plots.CurveSettings{Markers: true, Labels: plots.Labels{Title: "Hard group's fit", X: along, Y: "error"}})
	if err != nil {
		return nil, err
	}
	return report, report.figure("spld")(plots.Panels(2, left, right))
}
