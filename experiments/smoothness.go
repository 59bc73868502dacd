package experiments

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/models/linear"
	"github.com/go-spl/spl/plots"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/spcl"
)

// A faultySeries is a seasonal curve with noise of standard deviation 1. Its faulty
// readings are off by 4 ± 3, so that about a third of them seem clean.
type faultySeries struct {
	x        *mat.Dense
	y, truth []float64
	faulty   []bool
}

const seriesLength, bursts, burstLength = 600, 6, 20

func drawSeries(seed uint64, inBursts bool) faultySeries {
	rng := rand.New(rand.NewPCG(seed, 0))
	d := faultySeries{x: mat.NewDense(seriesLength, 4, nil), faulty: make([]bool, seriesLength)}
	const stretch = seriesLength / bursts
	for burst := range bursts {
		first, scattered := rng.IntN(stretch-burstLength), rng.Perm(stretch)
		for k := range burstLength {
			if inBursts {
				d.faulty[burst*stretch+first+k] = true
			} else {
				d.faulty[burst*stretch+scattered[k]] = true
			}
		}
	}
	for i, faulty := range d.faulty {
		angle := 2 * math.Pi * float64(i) / seriesLength
		d.x.SetRow(i, []float64{math.Sin(angle), math.Cos(angle), math.Sin(2 * angle), math.Cos(2 * angle)})
		value := floats.Dot(d.x.RawRowView(i), []float64{3, 1, -1, 2})
		y := value + rng.NormFloat64()
		if faulty {
			y += 4 + 3*rng.NormFloat64()
		}
		d.y, d.truth = append(d.y, y), append(d.truth, value)
	}
	return d
}

const smoothWeights = "smooth weights"

// trySeries keeps the weights too, as a curve over time.
func trySeries(ctx context.Context, t trial) (outcome, error) {
	graph, err := spcl.Sequence(seriesLength)
	if err != nil {
		return outcome{}, err
	}
	smooth, err := spcl.New(spcl.Prior{Graph: graph})
	if err != nil {
		return outcome{}, err
	}
	d := drawSeries(t.Seed, t.Case == "bursts")
	fitted, weights, err := fitRegression(ctx, d.x, d.y, linear.Spec{}, t.Method,
		mm.Problem{Pace: mm.Cutoff{Loss: 2.5 * 2.5}, Weigher: smooth}, mm.Settings{Tolerance: 1e-4})
	if err != nil {
		return outcome{}, err
	}
	rejected := map[bool]float64{} // by whether the reading is faulty
	for i, v := range weights {
		if v < regularizer.Admitted {
			rejected[d.faulty[i]]++
		}
	}
	const faults = bursts * burstLength
	numbers := map[string]float64{"error": rootMeanSquare(fitted, d.truth), "caught": rejected[true] / faults, "lost": rejected[false] / (seriesLength - faults)}
	return outcome{numbers, map[string]points{"weight": {seriesTimes, weights}}}, nil
}

var seriesTimes = floats.Span(make([]float64, seriesLength), 1, seriesLength)

// smoothness compares plain and smooth weights on faults that come in bursts, as
// the prior expects, and on as many that are scattered.
func smoothness(ctx context.Context, settings Settings) (*Report, error) {
	r, err := comparison{cases: []string{"bursts", "scattered"}, methods: []string{plainTraining, plainSPL, smoothWeights}, try: trySeries}.runSmall(ctx, settings)
	if err != nil {
		return nil, err
	}
	table := r.table("smoothness", []string{"faults", "method", "error", "faults rejected", "sound readings rejected"}, "error", "caught", "lost")
	report := &Report{Tables: []Table{table}, Metrics: map[string]float64{}, Findings: []string{
		"A fifth of 600 readings are faulty, and both kinds of weight cut off at 2.5σ. Error is the root mean square distance from the true curve.",
	}}
	for k, faults := range r.cases {
		plain, smoothed := r.values(faults, plainSPL, "error").mean(), r.values(faults, smoothWeights, "error").mean()
		report.Metrics[faults+"_spl_error"], report.Metrics[faults+"_smooth_error"] = plain, smoothed
		report.Findings = append(report.Findings, fmt.Sprintf("Faults %s: smooth weights have %.2f times the error of plain SPL.", []string{"in bursts", "scattered"}[k], smoothed/plain))
	}
	report.Findings = append(report.Findings, r.aboutSeeds())

	// The figure shows the first seed's series beside the weights that it was given.
	var figure panels
	draw := func(title, axis string, values []float64) {
		figure.add(plots.Curves([]plots.Series{{X: seriesTimes, Y: values}}, plots.CurveSettings{Labels: plots.Labels{Title: title, X: "time", Y: axis}}))
	}
	draw("Six bursts of faults", "reading", drawSeries(settings.Seed, true).y)
	draw("Plain SPL", "weight", r.outcomes[trialKey{"bursts", plainSPL, settings.Seed}].Curves["weight"].Y)
	draw("Smooth weights", "weight", r.outcomes[trialKey{"bursts", smoothWeights, settings.Seed}].Curves["weight"].Y)
	return report, report.addPanels("smoothness", 3, figure)
}
