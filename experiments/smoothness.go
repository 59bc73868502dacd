package experiments

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"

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

// A seriesScore is how one method does on one kind of fault.
type seriesScore struct {
	err, caught, lost repeats
	firstWeights      []float64
}

func (s *seriesScore) add(d faultySeries, plane linear.Plane, weights []float64) {
	var squares, caught, lost float64
	for i, v := range weights {
		squares += math.Pow(plane.Intercept+floats.Dot(plane.Coefficients, d.x.RawRowView(i))-d.truth[i], 2)
		if v < regularizer.Admitted && d.faulty[i] {
			caught++
		} else if v < regularizer.Admitted {
			lost++
		}
	}
	const faults = bursts * burstLength
	s.err = append(s.err, math.Sqrt(squares/seriesLength))
	s.caught, s.lost = append(s.caught, caught/faults), append(s.lost, lost/(seriesLength-faults))
	if s.firstWeights == nil {
		s.firstWeights = weights
	}
}

var seriesMethods = [3]string{"plain training", "plain SPL", "smooth weights"}

func scoreSeries(ctx context.Context, scores *[3]seriesScore, d faultySeries, smooth mm.Weigher) error {
	model, err := linear.New(d.x, d.y, linear.Spec{})
	if err != nil {
		return err
	}
	cutoff := mm.Cutoff{Loss: 2.5 * 2.5}
	for method, problem := range []mm.Problem{
		{Model: model, Pace: mm.Share{From: 1, To: 1, Paces: 1}},
		{Model: model, Pace: cutoff},
		{Model: model, Pace: cutoff, Weigher: smooth},
	} {
		result, err := mm.Solve(ctx, problem, mm.Settings{Tolerance: 1e-4})
		if err != nil {
			return err
		}
		scores[method].add(d, model.Predictor().Plane, result.Weights)
	}
	return nil
}

// smoothness compares plain and smooth weights on faults that come in bursts, as
// the prior expects, and on as many that are scattered.
func smoothness(ctx context.Context, settings Settings) (*Report, error) {
	graph, err := spcl.Sequence(seriesLength)
	if err != nil {
		return nil, err
	}
	smooth, err := spcl.New(spcl.Prior{Graph: graph})
	if err != nil {
		return nil, err
	}
	var scores [2][3]seriesScore
	seeds, err := settings.overSeeds(func(seed uint64) error {
		if err := scoreSeries(ctx, &scores[0], drawSeries(seed, true), smooth); err != nil {
			return err
		}
		return scoreSeries(ctx, &scores[1], drawSeries(seed, false), smooth)
	})
	if err != nil {
		return nil, err
	}
	report := &Report{Metrics: map[string]float64{}, Findings: []string{
		"A fifth of 600 readings are faulty, and both kinds of weight cut off at 2.5σ. Error is the root mean square distance from the true curve.",
	}}
	table := Table{Name: "smoothness", Header: []string{"faults", "method", "error", "faults rejected", "sound readings rejected"}}
	for k, faults := range []string{"bursts", "scattered"} {
		for method, s := range scores[k] {
			table.Rows = append(table.Rows, []string{faults, seriesMethods[method], s.err.String(), s.caught.String(), s.lost.String()})
		}
		plain, smoothed := scores[k][1].err.mean(), scores[k][2].err.mean()
		report.Metrics[faults+"_spl_error"], report.Metrics[faults+"_smooth_error"] = plain, smoothed
		report.Findings = append(report.Findings, fmt.Sprintf("Faults %s: smooth weights have %.2f times the error of plain SPL.", []string{"in bursts", "scattered"}[k], smoothed/plain))
	}
	report.Tables, report.Findings = []Table{table}, append(report.Findings, seeds)
	return report, report.figure("smoothness")(seriesFigure(drawSeries(settings.Seed, true), scores[0]))
}

// seriesFigure shows the first seed's series above the weights that it was given.
func seriesFigure(d faultySeries, scores [3]seriesScore) (*plot.Plot, error) {
	times := floats.Span(make([]float64, seriesLength), 1, seriesLength)
	var panels []*plot.Plot
	for _, panel := range []struct {
		title, axis string
		values      []float64
	}{
		{"Six bursts of faults", "reading", d.y},
		{"Plain SPL", "weight", scores[1].firstWeights},
		{"Smooth weights", "weight", scores[2].firstWeights},
	} {
		p, err := plots.Curves([]plots.Series{{X: times, Y: panel.values}}, plots.CurveSettings{Labels: plots.Labels{Title: panel.title, X: "time", Y: panel.axis}})
		if err != nil {
			return nil, err
		}
		panels = append(panels, p)
	}
	return plots.Panels(3, panels...)
}
