package experiments

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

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

// A waveMethod is a way to fit a wave. One with a curriculum is first fitted to
// the samples that it puts first, and may then keep to its region.
type waveMethod struct {
	name   string
	share  float64 // admitted at the end
	score  func(t float64, rng *rand.Rand) float64
	region bool
}

func earlyFirst(t float64, _ *rand.Rand) float64 { return t }

var waveMethods = []waveMethod{
	{name: "plain training", share: 1},
	{name: "plain SPL", share: 0.85},
	{"SPCL, good curriculum", 0.85, earlyFirst, true},
	{"SPCL, random curriculum", 0.85, func(_ float64, rng *rand.Rand) float64 { return rng.Float64() }, true},
	{"SPCL, wrong curriculum", 0.85, func(t float64, _ *rand.Rand) float64 { return -t }, true},
	{"good first lesson, no region", 0.85, earlyFirst, false},
}

func (m waveMethod) fit(ctx context.Context, w *wave, rng *rand.Rand) error {
	problem, start := mm.Problem{Model: w, Pace: mm.Share{From: waveFirstShare, To: m.share}}, mm.Start{}
	if m.share == 1 {
		return w.Fit(ctx, slices.Repeat([]float64{1}, w.Len()))
	}
	if m.score != nil {
		scores := make([]float64, w.Len())
		for i, t := range w.t {
			scores[i] = m.score(t, rng)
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
		if m.region {
			if problem.Weigher, err = spcl.New(spcl.Prior{Costs: costs}); err != nil {
				return err
			}
		}
	}
	_, err := mm.Solve(ctx, problem, mm.Settings{Starts: []mm.Start{start}})
	return err
}

// curricula fits a frequency from ever worse first guesses.
func curricula(ctx context.Context, settings Settings) (*Report, error) {
	offsets := []float64{2, 5, 10, 20, 30}
	found := make([]repeats, len(waveMethods)*len(offsets))
	seeds, err := settings.overSeeds(func(seed uint64) error {
		rng := rand.New(rand.NewPCG(seed, 0))
		w, side := drawWave(rng), float64(2*rng.IntN(2)-1)
		for k := range found {
			w.frequency = waveFrequency + side*offsets[k%len(offsets)]
			if err := waveMethods[k/len(offsets)].fit(ctx, w, rng); err != nil {
				return err
			}
			hit := 0.0
			if math.Abs(w.frequency-waveFrequency) < 1 {
				hit = 1
			}
			found[k] = append(found[k], hit)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	table, series := Table{Name: "spcl", Header: []string{"method"}}, make([]plots.Series, len(waveMethods))
	for _, offset := range offsets {
		table.Header = append(table.Header, fmt.Sprint("guess off by ", offset))
	}
	for m, method := range waveMethods {
		row, s := []string{method.name}, &series[m]
		s.Name = method.name
		for k, offset := range offsets {
			hits := found[m*len(offsets)+k]
			low, high := hits.wilson()
			row = append(row, fmt.Sprintf("%.2f [%.2f, %.2f]", hits.mean(), low, high))
			s.X, s.Y, s.Low, s.High = append(s.X, offset), append(s.Y, hits.mean()), append(s.Low, low), append(s.High, high)
		}
		table.Rows = append(table.Rows, row)
	}
	at := func(method int) float64 { return series[method].Y[slices.Index(offsets, 20)] }
	report := &Report{
		Tables:  []Table{table},
		Metrics: map[string]float64{"spl_found": at(1), "good_found": at(2), "random_found": at(3), "wrong_found": at(4), "lesson_found": at(5)},
		Findings: []string{
			"Each cell is the share of the fits of y = sin(40t) that end within 1 of the true frequency. The good curriculum is small t first, and the wrong one its reverse.",
			fmt.Sprintf("From a guess off by 20, plain SPL finds it in %.0f%% of the fits, and SPCL in %.0f%% with the good curriculum, %.0f%% with a random and %.0f%% with the wrong one.",
				100*at(1), 100*at(2), 100*at(3), 100*at(4)),
			fmt.Sprintf("The good curriculum's first lesson alone, without the region, finds it in %.0f%%.", 100*at(5)),
			seeds,
		},
	}
	labels := plots.Labels{Title: "Fitting a frequency", X: "error of the first guess", Y: "share of fits that find it"}
	return report, report.figure("spcl")(plots.Curves(series, plots.CurveSettings{Markers: true, Labels: labels}))
}

// wilson returns the 95% interval of a share, from measures that are 0 or 1.
func (r repeats) wilson() (low, high float64) {
	const z = 1.96
	p, k := r.mean(), z*z/float64(len(r))
	centre, margin := (p+k/2)/(1+k), math.Sqrt(k*p*(1-p)+k*k/4)/(1+k)
	return max(0, min(p, centre-margin)), min(1, max(p, centre+margin))
}
