package experiments

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/go-spl/spl/experiments/internal/pictures"
	"github.com/go-spl/spl/models/aspl"
)

const (
	poolSize, heldOutSize = 800, 1000
	// The first batch is drawn at random for every method, and misses some classes.
	queryBatch, queryBudget = 10, 200

	exactOracle, noisyOracle = "a sound oracle", "20% wrong answers"

	randomQueries, uncertainQueries = "random", "uncertainty only"
	noPseudoLabels, asplWhole       = "no pseudo-labels", "ASPL"
)

// tunedQueryCosts are the SVMs' costs, from BenchmarkTuneASPL.
var tunedQueryCosts = map[string]float64{randomQueries: 4, uncertainQueries: 4, noPseudoLabels: 4, asplWhole: 4}

// A labellingTask is a pool with its oracle, and held-out images.
type labellingTask struct {
	pool, heldOut    *mat.Dense
	truth, heldTruth []int
	classes          int
	wrong            float64 // the chance of a wrong answer
	seed             uint64
}

// activeLearning compares ways to spend questions to an oracle.
func activeLearning(ctx context.Context, settings Settings, source pictureSource) (*Report, error) {
	last, mean := measure{name: "final accuracy"}, measure{name: "mean accuracy", unplotted: true}
	return comparison{
		name: "aspl", cases: []string{exactOracle, noisyOracle}, baseline: uncertainQueries,
		methods:  []string{randomQueries, uncertainQueries, noPseudoLabels, asplWhole},
		measures: []measure{last, mean}, traces: []trace{{"accuracy", "labels asked"}},
		contrasts: []contrast{{last, asplWhole, []string{randomQueries, uncertainQueries}}},
		try: func(ctx context.Context, t trial) (outcome, error) {
			task, err := drawLabellingTask(source, t.Case, t.Seed)
			if err != nil {
				return outcome{}, err
			}
			curve, err := task.curve(ctx, t.Method, querySettings(t.Method, tunedQueryCosts[t.Method]))
			if err != nil {
				return outcome{}, err
			}
			numbers := map[string]float64{last.name: curve.Y[len(curve.Y)-1], mean.name: stat.Mean(curve.Y, nil)}
			return outcome{Numbers: numbers, Curves: map[string]points{"accuracy": curve}}, nil
		},
	}.study(ctx, settings, fmt.Sprintf("Held-out accuracy after %d questions about %d %s, and its mean along the way. A question asked again counts again.",
		queryBudget, poolSize, source.name))
}

func drawLabellingTask(source pictureSource, oracle string, seed uint64) (*labellingTask, error) {
	stock, rng := source.open(seed)
	images, truth := stock.Sample(poolSize+heldOutSize, rng)
	if len(images) < poolSize+heldOutSize {
		return nil, fmt.Errorf("there are %d images, and the experiment needs %d", len(images), poolSize+heldOutSize)
	}
	t := &labellingTask{
		pool: pictures.Describe(images[:poolSize], pictures.Edges), heldOut: pictures.Describe(images[poolSize:], pictures.Edges),
		truth: truth[:poolSize], heldTruth: truth[poolSize:], classes: stock.Classes(), seed: seed,
	}
	if oracle == noisyOracle {
		t.wrong = 0.2
	}
	return t, nil
}

func querySettings(method string, c float64) aspl.Settings {
	settings := aspl.Settings{C: c, Batch: queryBatch}
	if method != asplWhole {
		settings.MaxLambda = new(0.0)
	}
	if method == randomQueries || method == uncertainQueries {
		settings.Patience = -1
	}
	return settings
}

// answer is the oracle's, after so many earlier ones about the same image. It is
// the same for every method.
func (t *labellingTask) answer(i, earlier int) string {
	class := t.truth[i]
	if rng := rand.New(rand.NewPCG(t.seed, uint64(1+earlier*poolSize+i))); rng.Float64() < t.wrong {
		class = (class + 1 + rng.IntN(t.classes-1)) % t.classes
	}
	return strconv.Itoa(class)
}

// curve returns the accuracy after each batch. The pool is in random order, so
// random questions are about its first images.
func (t *labellingTask) curve(ctx context.Context, method string, settings aspl.Settings) (curve points, err error) {
	annotations, asked := make([]string, poolSize), make([]int, poolSize)
	ask := func(_ context.Context, q aspl.Query) (string, error) {
		asked[q.Index]++
		return t.answer(q.Index, asked[q.Index]-1), nil
	}
	var learner *aspl.Learner
	for spent := queryBatch; spent <= queryBudget; spent += queryBatch {
		questions := queryBatch
		if learner == nil || method == randomQueries {
			for i := spent - queryBatch; i < spent; i++ {
				annotations[i], asked[i] = t.answer(i, 0), 1
			}
			if learner, err = aspl.New(t.pool, annotations, settings); err != nil {
				return curve, err
			}
			questions = 0
		}
		if _, err := learner.Learn(ctx, aspl.OracleFunc(ask), questions); err != nil {
			return curve, err
		}
		accuracy, err := t.accuracy(learner)
		if err != nil {
			return curve, err
		}
		curve.add(float64(spent), accuracy)
	}
	return curve, nil
}

func (t *labellingTask) accuracy(learner *aspl.Learner) (float64, error) {
	predicted, err := learner.Predict(t.heldOut)
	right := 0
	for i, label := range predicted {
		if label == strconv.Itoa(t.heldTruth[i]) {
			right++
		}
	}
	return float64(right) / heldOutSize, err
}
