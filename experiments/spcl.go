package experiments

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/plots"
	"github.com/go-spl/spl/spcl"
)

// A wave fits the frequency of y = sin(frequency·t). Its objective has a local
// minimum every 2π over the span of t, so early samples make an easier problem.
type wave struct {
	t, y      []float64
	frequency float64
}

const (
	waveSamples, waveFrequency = 300, 40.0
	// waveFirstShare is the share of the samples in the first pace.
	waveFirstShare = 0.1
)

func drawWave(rng *rand.Rand) *wave {
	w := &wave{}
	for range waveSamples {
		t := rng.Float64()
		y := math.Sin(waveFrequency*t) + 0.3*rng.NormFloat64()
		if rng.Float64() < 0.1 {
			y = 6*rng.Float64() - 3
		}
		w.t, w.y = append(w.t, t), append(w.y, y)
	}
	return w
}

func (w *wave) Len() int { return len(w.t) }

func (w *wave) Losses(dst []float64) {
	for i, t := range w.t {
		residual := w.y[i] - math.Sin(w.frequency*t)
		dst[i] = residual * residual
	}
}

// Fit descends to a local minimum. Each step divides the slope by a bound on the
// curvature, so the loss never rises.
func (w *wave) Fit(_ context.Context, weights []float64) error {
	for range 100 {
		var slope, curvature float64
		for i, t := range w.t {
			if weights[i] > 0 {
				sin, cos := math.Sincos(w.frequency * t)
				slope += weights[i] * (sin - w.y[i]) * cos * t
				curvature += weights[i] * (1 + math.Abs(w.y[i])) * t * t
			}
		}
		if math.Abs(slope) <= 1e-4*curvature {
			break
		}
		w.frequency -= slope / curvature
	}
	return nil
}

// A method with a curriculum is first fitted to the samples that it puts first. All
// but lessonOnly then keep to its region.
const (
	goodCurriculum, randomCurriculum, wrongCurriculum = "SPCL, good curriculum", "SPCL, random curriculum", "SPCL, wrong curriculum"
	lessonOnly                                        = "good first lesson, no region"
)

// waveOffsets are the errors of the first guess.
var waveOffsets = []float64{2, 5, 10, 20, 30}

func (w *wave) fitBy(ctx context.Context, method string, rng *rand.Rand) error {
	problem, start := mm.Problem{Model: w, Pace: mm.Share{From: waveFirstShare, To: 0.85}}, mm.Start{}
	scores := slices.Clone(w.t)
	switch method {
	case plainTraining:
		return w.Fit(ctx, slices.Repeat([]float64{1}, w.Len()))
	case plainSPL:
		_, err := mm.Solve(ctx, problem, mm.Settings{Starts: []mm.Start{start}})
		return err
	case wrongCurriculum:
		floats.Scale(-1, scores)
	case randomCurriculum:
		for i := range scores {
			scores[i] = rng.Float64()
		}
	}
	costs, err := spcl.CostsByScore(scores)
	if err != nil {
		return err
	}
	start.Weights = make([]float64, w.Len())
	for i, cost := range costs {
		if cost < waveFirstShare {
			start.Weights[i] = 1
		}
	}
	if method != lessonOnly {
		if problem.Weigher, err = spcl.New(spcl.Prior{Costs: costs}); err != nil {
			return err
		}
	}
	_, err = mm.Solve(ctx, problem, mm.Settings{Starts: []mm.Start{start}})
	return err
}

// tryWave gives 1 for each offset from which the frequency is found, and else 0.
func tryWave(ctx context.Context, t trial) (outcome, error) {
	rng := rand.New(rand.NewPCG(t.Seed, 0))
	w, side, hits := drawWave(rng), float64(2*rng.IntN(2)-1), map[string]float64{}
	for _, offset := range waveOffsets {
		w.frequency = waveFrequency + side*offset
		if err := w.fitBy(ctx, t.Method, rng); err != nil {
			return outcome{}, err
		}
		hits[fmt.Sprint(offset)] = map[bool]float64{true: 1}[math.Abs(w.frequency-waveFrequency) < 1]
	}
	return outcome{Numbers: hits}, nil
}

// curricula fits a frequency from ever worse first guesses.
func curricula(ctx context.Context, settings Settings) (*Report, error) {
	methods := []string{plainTraining, plainSPL, goodCurriculum, randomCurriculum, wrongCurriculum, lessonOnly}
	r, err := comparison{cases: []string{"wave"}, methods: methods, try: tryWave}.runSmall(ctx, settings)
	if err != nil {
		return nil, err
	}
	table, series := Table{Name: "spcl", Header: []string{"method"}}, make([]plots.Series, len(methods))
	for _, offset := range waveOffsets {
		table.Header = append(table.Header, fmt.Sprint("guess off by ", offset))
	}
	for m, method := range methods {
		row := []string{method}
		series[m].Name = method
		for _, offset := range waveOffsets {
			hits := r.values("wave", method, fmt.Sprint(offset))
			low, high := hits.wilson()
			row = append(row, fmt.Sprintf("%.2f [%.2f, %.2f]", hits.mean(), low, high))
			extend(&series[m], offset, hits.mean(), low, high)
		}
		table.Rows = append(table.Rows, row)
	}
	at := func(method string) float64 { return r.values("wave", method, "20").mean() }
	report := &Report{
		Tables:  []Table{table},
		Metrics: map[string]float64{"spl_found": at(plainSPL), "good_found": at(goodCurriculum), "random_found": at(randomCurriculum), "wrong_found": at(wrongCurriculum), "lesson_found": at(lessonOnly)},
		Findings: []string{
			"Each cell is the share of the fits of y = sin(40t) that end within 1 of the true frequency. The good curriculum is small t first, and the wrong one its reverse.",
			fmt.Sprintf("From a guess off by 20, plain SPL finds it in %.0f%% of the fits, and SPCL in %.0f%% with the good curriculum, %.0f%% with a random and %.0f%% with the wrong one.",
				100*at(plainSPL), 100*at(goodCurriculum), 100*at(randomCurriculum), 100*at(wrongCurriculum)),
			fmt.Sprintf("The good curriculum's first lesson alone, without the region, finds it in %.0f%%.", 100*at(lessonOnly)),
			r.aboutSeeds(),
		},
	}
	labels := plots.Labels{Title: "Fitting a frequency", X: "error of the first guess", Y: "share of fits that find it"}
	return report, report.figure("spcl")(plots.Curves(series, plots.CurveSettings{Markers: true, Labels: labels}))
}
