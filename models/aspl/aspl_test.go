package aspl

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/mm"
)

// clouds draws 90 samples of three classes, a gap from the origin.
func clouds(gap float64) (x *mat.Dense, truth []string) {
	rng := rand.New(rand.NewPCG(1, 2))
	x = mat.NewDense(90, 3, nil)
	x.Apply(func(_, _ int, _ float64) float64 { return rng.NormFloat64() }, x)
	for i := range 90 {
		x.Set(i, i%3, x.At(i, i%3)+gap)
	}
	return x, slices.Repeat([]string{"a", "b", "c"}, 30)
}

// A witness answers truly, and keeps the questions.
type witness struct {
	truth   []string
	queries []Query
}

func (w *witness) Label(_ context.Context, q Query) (string, error) {
	w.queries = append(w.queries, q)
	return w.truth[q.Index], nil
}

func learn(t *testing.T, x *mat.Dense, annotations []string, s Settings, oracle Oracle, questions int) *Learner {
	t.Helper()
	l, err := New(x, annotations, s)
	require.NoError(t, err)
	_, err = l.Learn(t.Context(), oracle, questions)
	require.NoError(t, err)
	return l
}

// With annotations at ±1 the scores are ±x, so the least best score is at 0.1.
func TestAsksAboutTheSampleThatNoClassClaims(t *testing.T) {
	x := mat.NewDense(7, 1, []float64{-1, 1, -3, 3, 0.1, -0.6, 0.5})
	oracle := &witness{truth: []string{"low", "high", "low", "high", "low", "low", "high"}}
	l := learn(t, x, []string{"low", "high", "", "", "", "", ""}, Settings{C: 100}, oracle, 1)
	assert.Equal(t, []Query{{Index: 4, Guess: "high"}}, oracle.queries)
	assert.Equal(t, Sample{Annotation: "low", Asked: 1, Label: "low", Weight: 1}, l.Samples()[4])
	assert.Equal(t, Sample{Label: "high", Weight: 1}, l.Samples()[3])
	// The boundary now lies between 0.1 and 1, and far from the rest.
	predicted, err := l.Predict(mat.NewDense(2, 1, []float64{0.4, 0.7}))
	require.NoError(t, err)
	assert.Equal(t, []string{"low", "high"}, predicted)
}

// Three annotations lie at the corners of a triangle, and each class scores −1 at
// the other two. So all score −⅓ at the centre, and two score 0 halfway along a side.
func TestAsksAboutAStrangerAndThenAboutACloseCall(t *testing.T) {
	x := mat.NewDense(6, 3, []float64{
		1, 0, 0, 0, 1, 0, 0, 0, 1,
		0.46, 0.27, 0.27, // a low best score, with a clear margin
		0.5, 0.49, 0.01, // a higher one, with hardly any
		0.42, 0.29, 0.29, // the lowest
	})
	oracle := &witness{truth: []string{"a", "b", "c", "a", "b", "d"}}
	l := learn(t, x, []string{"a", "b", "c", "", "", ""}, Settings{C: 100, MaxLambda: new(0.0)}, oracle, 2)
	assert.Equal(t, []Query{{Index: 5, Guess: "a"}, {Index: 4, Guess: "a"}}, oracle.queries)
	assert.Equal(t, []string{"a", "b", "c", "d"}, l.Classes())
}

func TestLabelsThePoolFromNothing(t *testing.T) {
	x, truth := clouds(8)
	l := learn(t, x, nil, Settings{Batch: 3}, &witness{truth: truth}, 12)
	assert.ElementsMatch(t, []string{"a", "b", "c"}, l.Classes())
	trusted := 0
	for i, sample := range l.Samples() {
		assert.Equal(t, truth[i], sample.Label)
		if sample.Annotation == "" && sample.Weight > 0.5 {
			trusted++
		}
	}
	assert.Greater(t, trusted, 20)

	for _, sample := range learn(t, x, nil, Settings{Batch: 3, MaxLambda: new(0.0)}, &witness{truth: truth}, 12).Samples() {
		assert.Equal(t, sample.Annotation == "", sample.Weight == 0)
	}
}

func TestADisputedAnnotationIsAskedAgain(t *testing.T) {
	x, truth := clouds(8)
	annotations := slices.Concat(truth[:30], make([]string, 60))
	annotations[0] = "b"
	oracle := &witness{truth: truth}
	l := learn(t, x, annotations, Settings{Batch: 2}, oracle, 10)
	assert.Equal(t, Query{Index: 0, Guess: "a", Disputed: "b"}, oracle.queries[2])
	assert.Equal(t, "a", l.Samples()[0].Annotation)

	// An oracle that stands by its answer is asked no more.
	truth[0] = "b"
	assert.Equal(t, 1, learn(t, x, annotations, Settings{Batch: 2}, oracle, 20).Samples()[0].Asked)
	assert.Zero(t, learn(t, x, annotations, Settings{Batch: 2, Patience: -1}, oracle, 20).Samples()[0].Asked)
}

func TestAClassGoesWithItsLastAnnotation(t *testing.T) {
	x, truth := clouds(8)
	annotations := slices.Concat([]string{"typo"}, truth[1:30], make([]string, 60))
	assert.Equal(t, []string{"b", "c", "a"}, learn(t, x, annotations, Settings{Batch: 2}, &witness{truth: truth}, 10).Classes())
}

func TestAFailingOracleLosesNothing(t *testing.T) {
	x, truth := clouds(2)
	want := learn(t, x, nil, Settings{Batch: 4}, &witness{truth: truth}, 20)

	calls, away := 0, errors.New("away")
	flaky := OracleFunc(func(_ context.Context, q Query) (string, error) {
		if calls++; calls%7 == 0 {
			return "rubbish", away
		}
		return truth[q.Index], nil
	})
	l, err := New(x, nil, Settings{Batch: 4})
	require.NoError(t, err)
	for left := 20; left > 0; {
		answered, err := l.Learn(t.Context(), flaky, left)
		if left -= answered; left > 0 {
			_, ok := errors.AsType[*OracleError](err)
			require.True(t, ok && errors.Is(err, away), "%v", err)
		}
		kept := 0
		for _, sample := range l.Samples() {
			kept += sample.Asked
		}
		require.Equal(t, 20-left, kept)
	}
	assert.Equal(t, 23, calls)
	assert.Equal(t, want.Samples(), l.Samples())
}

func TestCancellingKeepsTheAnswers(t *testing.T) {
	x, truth := clouds(8)
	l, err := New(x, nil, Settings{})
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	answered, err := l.Learn(ctx, OracleFunc(func(_ context.Context, q Query) (string, error) {
		cancel()
		return truth[q.Index], nil
	}), 5)
	assert.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, 1, answered)
	_, err = l.Learn(t.Context(), nil, 0)
	require.NoError(t, err)
	assert.Len(t, l.Classes(), 1)
}

func TestOneClassOrNone(t *testing.T) {
	x, _ := clouds(3)
	for _, answer := range []string{"only", ""} {
		l, err := New(x, nil, Settings{})
		require.NoError(t, err)
		answered, err := l.Learn(t.Context(), &witness{truth: slices.Repeat([]string{answer}, 90)}, 1000)
		require.NoError(t, err)
		assert.Equal(t, 90, answered)
		if predicted, err := l.Predict(x); answer == "" {
			assert.ErrorContains(t, err, "no class")
		} else {
			assert.Equal(t, slices.Repeat([]string{answer}, 90), predicted)
		}
	}
}

func TestObjectiveNeverRisesWithinARound(t *testing.T) {
	x, truth := clouds(2)
	last, falls := 0.0, 0
	learn(t, x, nil, Settings{Batch: 3, MaxLambda: new(1.0), Recorder: func(it mm.Iteration) error {
		if it.Step > 0 {
			assert.LessOrEqual(t, it.Objective, last+1e-9)
			falls++
		}
		last = it.Objective
		return nil
	}}, &witness{truth: truth}, 45)
	assert.Greater(t, falls, 5)
}

func TestRefusals(t *testing.T) {
	x, truth := clouds(3)
	for message, s := range map[string]Settings{"the cost C": {C: -1}, "batch": {Batch: -1}, "lambda": {MaxLambda: new(2.0)}} {
		_, err := New(x, nil, s)
		assert.ErrorContains(t, err, message)
	}
	_, err := New(x, truth[:5], Settings{})
	assert.ErrorContains(t, err, "5 annotations for 90 rows")
	l := learn(t, x, truth, Settings{}, nil, 0)
	_, err = l.Learn(t.Context(), nil, 1)
	assert.ErrorContains(t, err, "no oracle")
	_, err = l.Predict(mat.NewDense(1, 2, nil))
	assert.ErrorContains(t, err, "2 columns, where 3")
	x.Set(3, 1, math.NaN())
	_, err = New(x, nil, Settings{})
	assert.ErrorContains(t, err, "(3, 1) is NaN")
}
