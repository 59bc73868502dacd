package linear

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A population is normal classes of unit variance, whose means lie on the axes.
type population struct {
	name    string
	classes int
	// gap is the distance between two classes' means. Zero means one cloud that
	// planes cut into classes: a row's class is that of its largest coordinate.
	gap float64
	// rare, if not 0, is the share of class 0; the others share the rest evenly.
	rare          float64
	rows, columns int
}

var populations = []population{
	{"2-overlapping", 2, 2, 0, 500, 10},
	{"2-separable", 2, 6, 0, 500, 10},
	{"2-cut", 2, 0, 0, 500, 10},
	{"2-unbalanced", 2, 3, 0.1, 500, 10},
	{"2-unbalanced-faint", 2, 1, 0.1, 500, 10},
	{"2-short-wide", 2, 3, 0, 100, 20},
	{"5-overlapping", 5, 2.5, 0, 500, 10},
	{"5-separable", 5, 6, 0, 500, 10},
	{"5-cut", 5, 0, 0, 500, 10},
	{"5-unbalanced", 5, 4, 0.03, 500, 10},
}

// A corruption spoils the training labels.
type corruption struct {
	name string
	// flipped is the share of labels moved to another class at random.
	flipped float64
	// far is the share of rows moved 14 deviations out from class 1 past class 0, and labelled 1.
	far float64
	// oneWay is the share of the last class that is labelled 0.
	oneWay float64
}

var corruptions = []corruption{
	{name: "clean"},
	{name: "flip10", flipped: 0.1},
	{name: "flip30", flipped: 0.3},
	{name: "far5", far: 0.05},
	{name: "flip20+far5", flipped: 0.2, far: 0.05},
	{name: "oneway20", oneWay: 0.2},
}

// draw returns n rows, and which of them have a wrong label.
func (p population) draw(random *rand.Rand, n int, c corruption) (x *mat.Dense, y []float64, wrong []bool) {
	x, y, wrong = mat.NewDense(n, p.columns, nil), make([]float64, n), make([]bool, n)
	for i := range n {
		class := random.IntN(p.classes)
		if p.rare > 0 {
			class = int(indicator(random.Float64() >= p.rare)) * (1 + random.IntN(p.classes-1))
		}
		values := x.RawRowView(i)
		for j := range values {
			values[j] = random.NormFloat64()
		}
		if p.gap == 0 {
			class = floats.MaxIdx(values[:p.classes])
		}
		label := class
		switch u := random.Float64(); {
		case u < c.far:
			class, label = 0, 1
			values[0], values[1] = values[0]+10, values[1]-10
		case u < c.far+c.flipped:
			label = (class + 1 + random.IntN(p.classes-1)) % p.classes
		case u < c.oneWay && class == p.classes-1:
			label = 0
		}
		values[class] += p.gap / math.Sqrt2
		y[i], wrong[i] = float64(label), label != class
	}
	return x, y, wrong
}

// A trial is the mean outcome of some draws, in percent.
type trial struct{ plain, paced, flagged, precision, recall float64 }

// try fits on corrupted rows and tests on clean ones. The plain fit has the same
// columns and ridge as the self-paced one.
func (p population) try(t testing.TB, loss Loss, c corruption, firstSeed, seeds uint64) (mean trial) {
	var hits, flags, wrongs float64
	for seed := range seeds {
		random := rand.New(rand.NewPCG(firstSeed+seed, 0))
		x, y, wrong := p.draw(random, p.rows, c)
		testX, testY, _ := p.draw(random, 5000, corruption{})
		paced, err := Fit(t.Context(), x, y, Settings{Spec: Spec{Loss: loss}})
		require.NoError(t, err)
		mean.paced += accuracy(t, paced, testX, testY) / float64(seeds)
		mean.plain += accuracy(t, plainClassifier(t, x, y, loss), testX, testY) / float64(seeds)
		for i, isWrong := range wrong {
			flagged := slices.Contains(paced.Outliers, i)
			hits, flags, wrongs = hits+indicator(flagged && isWrong), flags+indicator(flagged), wrongs+indicator(isWrong)
		}
	}
	mean.flagged = 100 * flags / float64(p.rows*int(seeds))
	mean.precision, mean.recall = 100*hits/max(flags, 1), 100*hits/max(wrongs, 1)
	return mean
}

func plainClassifier(t testing.TB, x *mat.Dense, y []float64, loss Loss) *Result {
	spec, err := Spec{Loss: loss}.filled()
	require.NoError(t, err)
	c := classification{Settings: Settings{Spec: spec}, y: y}
	c.standardize(t.Context(), x)
	model, err := New(c.z, y, spec)
	require.NoError(t, err)
	require.NoError(t, model.Fit(t.Context(), slices.Repeat([]float64{1}, len(y))))
	parameters := model.Parameters()
	c.toDataUnits(parameters)
	return &Result{Predictor: newPredictor(loss, columns(x), parameters)}
}

func accuracy(t testing.TB, result *Result, x *mat.Dense, y []float64) (percent float64) {
	predicted, err := result.Predict(x)
	require.NoError(t, err)
	for i := range y {
		percent += 100 * indicator(predicted[i] == y[i]) / float64(len(y))
	}
	return percent
}

// BenchmarkLabelNoise measures the tables of docs/methods/classification.md. The default
// was chosen on seeds under 1000.
func BenchmarkLabelNoise(b *testing.B) {
	for _, loss := range []Loss{Logistic, Hinge} {
		for _, p := range populations {
			for _, c := range corruptions {
				b.Run(fmt.Sprintf("%s/%s/%s", loss, p.name, c.name), func(b *testing.B) {
					var mean trial
					for b.Loop() {
						mean = p.try(b, loss, c, 1000, 10)
					}
					b.ReportMetric(mean.plain, "%plain")
					b.ReportMetric(mean.paced, "%self-paced")
					b.ReportMetric(mean.flagged, "%flagged")
					b.ReportMetric(mean.precision, "%precision")
					b.ReportMetric(mean.recall, "%recall")
				})
			}
		}
	}
}
