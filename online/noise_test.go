package online

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/spcl"
	"github.com/go-spl/spl/spld"
)

// A world has samples of known classes, and a model whose logit for the class leads by
// some amount, with errors of its own that last and others that change at each visit.
type world struct {
	classes            int
	ids, truth, labels []int
	logits             []float32
	rng                *rand.Rand
}

func newWorld(samples, classes int, lead float64, label func(class int, rng *rand.Rand) int) *world {
	w := &world{classes: classes, rng: rand.New(rand.NewPCG(1, 2))}
	for id := range samples {
		w.ids, w.truth, w.labels = append(w.ids, id), append(w.truth, id%classes), append(w.labels, label(id%classes, w.rng))
		for range classes {
			w.logits = append(w.logits, float32(w.rng.NormFloat64()))
		}
		w.logits[id*classes+id%classes] += float32(lead)
	}
	return w
}

func flipped(share float64, classes int) func(int, *rand.Rand) int {
	return func(class int, rng *rand.Rand) int {
		if rng.Float64() < share {
			return (class + 1 + rng.IntN(classes-1)) % classes
		}
		return class
	}
}

func (w *world) visit(t *testing.T, table *Table, epochs int, jitter float64) *Table {
	t.Helper()
	for range epochs {
		logits := slices.Clone(w.logits)
		for i := range logits {
			logits[i] += float32(jitter * w.rng.NormFloat64())
		}
		require.NoError(t, table.ReportLogits(w.ids, logits, w.labels))
	}
	return table
}

func (w *world) table(t *testing.T) *Table {
	t.Helper()
	return newTable(t, len(w.ids), Classifier(w.classes, Plan{}))
}

func (w *world) probabilities(power float64) (rows [][]float64) {
	for logits := range slices.Chunk(w.logits, w.classes) {
		row := make([]float64, w.classes)
		for k, z := range logits {
			row[k] = math.Exp(power * float64(z))
		}
		floats.Scale(1/floats.Sum(row), row)
		rows = append(rows, row)
	}
	return rows
}

// score returns the F1 of the flags, and the share of wrong labels.
func (w *world) score(flagged func(id int) bool) (f1, share float64) {
	var both, flags, wrong float64
	for id, label := range w.labels {
		if flagged(id) {
			flags++
		}
		if label != w.truth[id] {
			if wrong++; flagged(id) {
				both++
			}
		}
	}
	return 2 * both / (flags + wrong), wrong / float64(len(w.ids))
}

func TestWrongLabelsAreFoundAndCounted(t *testing.T) {
	oneWay := func(class int, rng *rand.Rand) int {
		if class%2 == 0 && rng.Float64() < 0.4 {
			return class + 1
		}
		return class
	}
	for name, w := range map[string]*world{
		"few": newWorld(3000, 10, 5, flipped(0.1, 10)), "most": newWorld(3000, 10, 5, flipped(0.6, 10)),
		"one way": newWorld(3000, 10, 5, oneWay), "two classes": newWorld(3000, 2, 5, flipped(0.2, 2)),
		"many classes": newWorld(1000, 200, 7, flipped(0.3, 200)),
	} {
		table := w.visit(t, w.table(t), 4, 0.3)
		weights := table.State().Weights
		f1, share := w.score(func(id int) bool { return weights[id] < 0.5 })
		require.Greater(t, f1, 0.93, name)

		during, err := table.Review()
		require.NoError(t, err)
		outOfFold, err := Review(w.probabilities(1), w.labels)
		require.NoError(t, err)
		for _, v := range []*Verdict{during, outOfFold} {
			f1, _ = w.score(func(id int) bool { return v.Wrong[id] >= 0.5 && v.Suggested[id] == w.truth[id] })
			require.Greater(t, f1, 0.9, name)
			require.InDelta(t, share, v.Share, 0.05, name)
			for id, class := range v.Suggested {
				require.NotEqual(t, w.labels[id], class, name)
			}
		}
	}
}

// With five classes nothing is left out, so plain EM on whole matrices must agree.
func TestWeightsAreThePosteriorOfTheStatedModel(t *testing.T) {
	const classes = 5
	w := newWorld(1000, classes, 3, flipped(0.3, classes))
	for id, label := range w.labels { // the label comes last, so that the four largest are all the others
		if row := w.logits[id*classes:][:classes]; label != w.truth[id] {
			row[label] = slices.Min(row) - 0.1
		} else {
			row[(label+1)%classes] = -40
		}
	}
	weights, p := w.visit(t, w.table(t), 3, 0).State().Weights, w.probabilities(1)
	share := 1 - stat.Mean(weights, nil)
	var counts [classes][classes]float64
	posterior := make([]float64, classes)
	for round := range 100 {
		last := counts
		counts = [classes][classes]float64{}
		for id, y := range w.labels {
			answer := floats.MaxIdx(p[id])
			noise := 1 - (last[answer][answer]+classes*(1-share))/(floats.Sum(last[answer][:])+classes)
			for k := range posterior {
				even := share / (classes - 1)
				if k == y {
					even = 1 - share
				}
				posterior[k] = math.Pow(p[id][k], 1.5+5*noise) * (last[k][y] + classes*even) / (floats.Sum(last[k][:]) + classes)
			}
			floats.Scale(1/floats.Sum(posterior), posterior)
			for k, q := range posterior {
				counts[k][y] += q
			}
			if round == 99 {
				require.InDelta(t, posterior[y], weights[id], 0.005, "id %d", id)
			}
		}
	}
}

func TestAModelThatChangesItsMindIsNotTrusted(t *testing.T) {
	flagged := map[float64]float64{}
	for _, jitter := range []float64{0, 3} {
		w := newWorld(3000, 10, 2, flipped(0.3, 10))
		flagged[jitter] = 1 - w.visit(t, w.table(t), 6, jitter).Admitted()
	}
	require.Greater(t, flagged[0], 0.25)
	require.Less(t, flagged[3], 0.1)
}

func TestAClassThatIsNotYetLearnedKeepsWeight(t *testing.T) {
	w := newWorld(2000, 10, 6, flipped(0, 10))
	for id := 0; id < len(w.ids); id += 10 { // class 0 is taken for class 1
		w.logits[id*10+1] += 12
	}
	kept := 0.0
	for id, v := range w.visit(t, w.table(t), 4, 0).State().Weights {
		if id%10 == 0 {
			kept += v / 200
		}
	}
	require.Greater(t, kept, 0.7)
}

// longTail has classes of 2000, 600, 200, 60 and 20 samples, and a model that has learned their shares.
func longTail(share float64) *world {
	w := newWorld(10000, 5, 5, flipped(share, 5))
	tail := &world{classes: w.classes, rng: w.rng}
	sizes := []float64{2000, 600, 200, 60, 20}
	for i := range w.logits {
		w.logits[i] += float32(math.Log((1-share)*sizes[i%5] + share*(floats.Sum(sizes)-sizes[i%5])/4))
	}
	for id, class := range w.truth {
		if float64(id/5) < sizes[class] {
			tail.ids, tail.truth, tail.labels = append(tail.ids, len(tail.ids)), append(tail.truth, class), append(tail.labels, w.labels[id])
			tail.logits = append(tail.logits, w.logits[5*id:][:5]...)
		}
	}
	return tail
}

func TestMostOfARareLabelMayBeWrong(t *testing.T) {
	w := longTail(0.2)
	var right, wrong []float64
	for id, v := range w.visit(t, w.table(t), 4, 0).State().Weights {
		if w.labels[id] == 4 && w.truth[id] == 4 {
			right = append(right, v)
		} else if w.labels[id] == 4 {
			wrong = append(wrong, v)
		}
	}
	require.Greater(t, len(wrong), 5*len(right))
	require.Greater(t, stat.Mean(right, nil), 0.9)
	require.Less(t, stat.Mean(wrong, nil), 0.1)
}

// A network that sees a label 20 times as often gives it 20 times the odds.
func TestASamplersFavourIsUndone(t *testing.T) {
	const favour = 20
	w := longTail(0.2)
	want := w.visit(t, w.table(t), 4, 0).State().Weights
	drawn := &world{classes: w.classes, rng: w.rng}
	for id, label := range w.labels {
		row := slices.Clone(w.logits[5*id:][:5])
		row[4] += float32(math.Log(favour))
		for i := 0; i == 0 || label == 4 && i < favour; i++ {
			drawn.ids, drawn.labels, drawn.logits = append(drawn.ids, id), append(drawn.labels, label), append(drawn.logits, row...)
		}
	}
	got := drawn.visit(t, w.table(t), 4, 0).State().Weights
	require.Less(t, floats.Distance(want, got, 1), 3.0, "over %d weights", len(want))
}

func TestReviewRecallsWhatTheModelHasSinceMemorized(t *testing.T) {
	w := newWorld(2000, 10, 6, flipped(0.2, 10))
	table := w.visit(t, newTable(t, 2000, Settings{WarmUp: math.MaxInt}), 20, 0.3)
	for id, label := range w.labels {
		w.logits[id*10+label] += 10
	}
	v, err := w.visit(t, table, 5, 0.3).Review()
	require.NoError(t, err)
	f1, _ := w.score(func(id int) bool { return v.Wrong[id] >= 0.5 })
	require.Greater(t, f1, 0.9)
}

func TestReviewIgnoresAModelsTemperature(t *testing.T) {
	w := newWorld(500, 10, 2, flipped(0.2, 10))
	timid, err := Review(w.probabilities(0.3), w.labels)
	require.NoError(t, err)
	bold, err := Review(w.probabilities(2.5), w.labels)
	require.NoError(t, err)
	require.InDeltaSlice(t, timid.Wrong, bold.Wrong, 1e-3)
}

func TestReviewNamesBadInput(t *testing.T) {
	for want, rows := range map[string][][]float64{
		"2 labels and 1 rows": {{1, 0}}, "two classes or more": {{1}, {1}}, "id 1 has 1 probabilities": {{1, 0, 0}, {1}},
		"id 1 has the label 2": {{1, 0}, {1, 0}}, "probability NaN for class 1": {{1, math.NaN(), 0}, {1, 0, 0}},
	} {
		_, err := Review(rows, []int{0, 2})
		require.ErrorContains(t, err, want)
	}
	v, err := Review([][]float64{{0, 0, 0}, {1, 0, 0}}, []int{0, 2})
	require.NoError(t, err)
	require.False(t, floats.HasNaN(v.Wrong))

	table := newTable(t, 2, Classifier(2, Plan{}))
	_, err = table.Review()
	require.ErrorContains(t, err, "report a classifier's logits")
	require.NoError(t, table.ReportLogits([]int{1}, []float32{0, 1}, []int{1}))
	v, err = table.Review()
	require.NoError(t, err)
	require.Equal(t, []int{-1, 0}, v.Suggested)
}

func TestTopsStandInForLogits(t *testing.T) {
	for _, classes := range []int{2, 4, 30} {
		w := newWorld(60, classes, 2, flipped(0.3, classes))
		batch := Batch{IDs: w.ids, Labels: w.labels, Classes: classes, Top: make([]Top, 60)}
		for id := range batch.Top {
			row, order, top := make([]float64, classes), make([]int, classes), &batch.Top[id]
			for k := range row {
				row[k] = float64(w.logits[id*classes+k])
			}
			top.Label, top.LogSumExp = float32(row[w.labels[id]]), float32(floats.LogSumExp(row))
			floats.Argsort(row, order)
			for i := range min(Kept, classes) {
				top.Logits[i], top.Classes[i] = float32(row[classes-1-i]), int32(order[classes-1-i])
			}
		}
		table := w.table(t)
		for range 3 {
			require.NoError(t, table.report(batch))
		}
		got, want := table.State(), w.visit(t, w.table(t), 3, 0).State()
		require.InDeltaSlice(t, want.Weights, got.Weights, 1e-5)
		require.Equal(t, want.Terms, got.Terms)

		batch.Top[7].Classes[1] = int32(classes)
		require.ErrorContains(t, table.report(batch), "id 7 has the top logits")
		batch.Classes = 0
		require.ErrorContains(t, table.report(batch), "60 tops and 0 classes")
		require.Equal(t, got, table.State())
	}
}

func TestANewLabelStartsNewEvidence(t *testing.T) {
	w := newWorld(500, 5, 6, flipped(0.2, 5))
	table := w.visit(t, w.table(t), 5, 0.3)
	w.labels = w.truth
	require.Greater(t, w.visit(t, table, 1, 0.3).Admitted(), 0.99)
}

func TestEvidenceSurvivesEncoding(t *testing.T) {
	w := newWorld(50, 10, 3, flipped(0.2, 10))
	state := w.visit(t, w.table(t), 4, 1).State()
	var fromJSON, fromGob State
	text, err := json.Marshal(state)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &fromJSON))
	require.Equal(t, state, fromJSON)
	var buffer bytes.Buffer
	require.NoError(t, gob.NewEncoder(&buffer).Encode(state))
	require.NoError(t, gob.NewDecoder(&buffer).Decode(&fromGob))
	require.Equal(t, state, fromGob)

	state.Evidence[3].Overall.Rivals[0].Class = -1
	require.ErrorContains(t, w.table(t).Restore(state), "gives id 3 the label")
	state.Evidence = state.Evidence[1:]
	require.ErrorContains(t, w.table(t).Restore(state), "evidence on 49 samples")
}

func TestTheDefaultTakesPriors(t *testing.T) {
	w := newWorld(600, 3, 5, flipped(0.2, 3))
	prior, err := spld.New(spld.Diversity{Groups: w.labels, Norm: spld.Half}, spcl.Prior{Regularizer: regularizer.Exp{}})
	require.NoError(t, err)
	settings := Classifier(3, Plan{})
	settings.Weigher = prior
	weights := w.visit(t, newTable(t, 600, settings), 5, 0.3).State().Weights
	f1, _ := w.score(func(id int) bool { return weights[id] < 0.5 })
	require.Greater(t, f1, 0.9)
}

// A million samples must fit in 500 MB, with a v-step's work and a copy of the state.
func TestMemoryDoesNotGrowWithTheClasses(t *testing.T) {
	const samples, classes = 100_000, 1000
	rng, batch := rand.New(rand.NewPCG(1, 1)), Batch{Classes: classes}
	for id := range samples {
		k := rng.Int32N(100) // so that there are as many samples to a pair of classes as in a million
		batch.IDs, batch.Labels = append(batch.IDs, id), append(batch.Labels, id%classes)
		batch.Top = append(batch.Top, Top{LogSumExp: 4, Logits: [Kept]float32{3, 2, 1, 0}, Classes: [Kept]int32{k, (k + 1) % 100, (k + 2) % 100, (k + 3) % 100}})
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	table := newTable(t, samples, Classifier(classes, Plan{}))
	require.NoError(t, table.Record(batch))
	require.NoError(t, table.VStep())
	require.Len(t, table.State().Weights, samples)
	runtime.ReadMemStats(&after)
	require.Less(t, (after.TotalAlloc-before.TotalAlloc)/samples, uint64(500), "bytes a sample, garbage included")
}

func TestAFitThatStartsOnSomeSamplesEndsNearTheFitOnAll(t *testing.T) {
	for _, lead := range []float64{1.5, 4} {
		w := newWorld(40_000, 10, lead, flipped(0.3, 10))
		state := w.visit(t, newTable(t, 40_000, Settings{WarmUp: math.MaxInt}), 3, 0.3).State()
		recent, odds := func(h *history) *belief { return &h.Recent }, state.Evidence.steadiness()
		quick, full := state.noiseModel(10, recent), state.noiseModel(10, recent)
		quick.fit(trainedSlope, odds)
		require.Less(t, len(quick.some()), 6000)
		full.start()
		for range iterations {
			full.maximize(trainedSlope, odds)
			full.expect(full.samples)
		}
		full.maximize(trainedSlope, odds)
		var difference float64
		for i := range full.samples {
			difference += math.Abs(full.posterior(&full.samples[i])[0]-quick.posterior(&quick.samples[i])[0]) / 40_000
		}
		require.Less(t, difference, 0.01)
		require.InDelta(t, full.share, quick.share, 0.01)
	}
}
