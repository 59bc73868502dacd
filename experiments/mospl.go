package experiments

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/models/linear"
	"github.com/go-spl/spl/models/mospl"
)

const (
	frontRows, frontSlopes, frontStarts = 200, 5, 5

	frontKnee, paceHalf, paceMost, paceTrue, everyPace = "MOSPL, its knee", "SPL at 50%", "SPL at 80%", "SPL, told the share", "SPL at every share"
	frontCurve                                         = "log10 loss"
)

var frontCases = map[string]cell{
	"no outliers":       {clean, 0, frontRows, frontSlopes},
	"30% shifted":       {shift10, 30, frontRows, frontSlopes},
	"30% with leverage": {diffuseLeverage, 30, frontRows, frontSlopes},
}

// fronts compares MOSPL with single paces from the same starts, on regressions.
func fronts(ctx context.Context, settings Settings) (*Report, error) {
	wrong, height := measure{name: "error", lowerIsBetter: true, log: true}, measure{name: "mean height of the front", lowerIsBetter: true, unplotted: true}
	r, err := comparison{
		name: "mospl", cases: []string{"no outliers", "30% shifted", "30% with leverage"},
		methods: []string{paceHalf, paceMost, paceTrue, everyPace, frontKnee}, baseline: paceHalf,
		measures: []measure{wrong, {name: "fits", lowerIsBetter: true, unplotted: true}, height},
		traces:   []trace{{frontCurve, "share admitted"}},
		repeats:  30, try: tryFront,
	}.run(ctx, settings)
	if err != nil {
		return nil, err
	}
	findings := []string{fmt.Sprintf("Regressions of %d rows, each from the same %d random starts. Error is the distance from the true parameters.", frontRows, frontStarts)}
	for _, name := range r.cases {
		if shares := r.values(name, frontKnee, "share"); len(shares) > 0 {
			findings = append(findings, fmt.Sprintf("%s: the knee admits a share of %s.", name, shares.format()))
		}
		findings = slices.Concat(findings, r.versus(name, frontKnee, paceMost, wrong), r.versus(name, frontKnee, paceTrue, wrong), r.versus(name, frontKnee, everyPace, height))
	}
	return r.report(findings...)
}

// A countedModel counts its fits.
type countedModel struct {
	*linear.Model
	fits float64
}

func (m *countedModel) Fit(ctx context.Context, weights []float64) error {
	m.fits++
	return m.Model.Fit(ctx, weights)
}

func tryFront(ctx context.Context, t trial) (outcome, error) {
	d := frontCases[t.Case].draw(t.Seed)
	regression, err := linear.New(d.x, d.y, linear.Spec{})
	if err != nil {
		return outcome{}, err
	}
	model, starts := &countedModel{Model: regression}, smallStarts(t.Seed)
	found := outcome{Numbers: map[string]float64{}}
	var front points
	switch t.Method {
	case frontKnee:
		result, err := mospl.Solve(ctx, model, mospl.Settings{Starts: starts})
		if err != nil {
			return found, err
		}
		for _, point := range result.Front {
			front.add(point.Admitted, math.Log10(point.Loss))
		}
		found.Numbers["share"] = result.Front[result.Knee].Admitted
	case everyPace:
		for count := frontRows / 2; count <= frontRows && err == nil; count += frontRows / 40 { // MOSPL's own counts
			var loss float64
			loss, err = singlePace(ctx, model, starts, count)
			front.add(float64(count)/frontRows, math.Log10(loss))
		}
	default:
		counts := map[string]int{paceHalf: frontRows / 2, paceMost: frontRows * 8 / 10, paceTrue: int(floats.Sum(d.inliers))}
		_, err = singlePace(ctx, model, starts, counts[t.Method])
	}
	found.Numbers["fits"] = model.fits
	if t.Method != everyPace { // which picks no one fit
		found.Numbers["error"] = math.Sqrt(squaredError(model.Predictor().Plane))
	}
	if front.X != nil {
		found.Curves, found.Numbers["mean height of the front"] = map[string]points{frontCurve: front}, repeats(front.Y).mean()
	}
	return found, err
}

// smallStarts are fits to as few rows as settle the parameters.
func smallStarts(seed uint64) []mm.Start {
	rng, starts := rand.New(rand.NewPCG(seed, 1)), make([]mm.Start, frontStarts)
	for k := range starts {
		starts[k].Weights = make([]float64, frontRows)
		for _, i := range rng.Perm(frontRows)[:frontSlopes+1] {
			starts[k].Weights[i] = 1
		}
	}
	return starts
}

// singlePace admits count rows until they settle, from each start. It leaves the
// model at the least loss of those rows, and returns that.
func singlePace(ctx context.Context, model mm.Parametric, starts []mm.Start, count int) (float64, error) {
	share, least := float64(count)/frontRows, math.Inf(1)
	var best []float64
	for _, start := range starts {
		// With one fit to a pace, λ follows the share at every step.
		result, err := mm.Solve(ctx, mm.Problem{Model: model, Pace: mm.Share{From: share, To: share, Paces: 100}},
			mm.Settings{Starts: []mm.Start{start}, MaxIterations: 1})
		if err != nil {
			return 0, err
		}
		slices.Sort(result.Losses)
		if loss := floats.Sum(result.Losses[:count]); loss < least {
			least, best = loss, model.Parameters()
		}
	}
	model.SetParameters(best)
	return least, nil
}
