// Package aspl labels a pool of samples with few questions: active self-paced
// learning, after Lin et al. 2018.
//
// A [Learner] has an SVM for each class against the rest. It gives its own
// pseudo-labels to the samples that it is sure of, and asks an [Oracle], such as a
// person, about the most uncertain. An answer that the SVMs keep contradicting
// is asked for again, and a label never seen before starts a new SVM.
//
// Between questions it minimizes, summed over the classes j,
//
//	½‖wⱼ‖²/C + Σᵢ vᵢⱼ·hinge(yᵢⱼ·scoreᵢⱼ) + Σᵢ f(vᵢⱼ, λⱼ)
//
// with linear soft weights v, which are 1 for an annotated sample. Each age λⱼ
// grows with its class's accuracy.
//
// The rest is this library's formulation. Each round starts from a fit to the
// annotations alone, and gives weight only to samples that some class then scores
// over 0. Such a sample is positive for at most one class, the one in which that
// lowers the objective most. The questions are about the samples whose two best
// scores are closest, taken from each guessed class in turn. The first of every ten
// is about the one with the lowest best score, which may be of a new class.
package aspl

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/models/internal/features"
	"github.com/go-spl/spl/models/linear"
)

// An Oracle knows the labels, though it may err.
type Oracle interface {
	// Label returns the sample's class, which may be a new one, or "" if it cannot tell.
	Label(ctx context.Context, q Query) (string, error)
}

// An OracleFunc is a function that serves as an [Oracle].
type OracleFunc func(context.Context, Query) (string, error)

// Label implements [Oracle].
func (f OracleFunc) Label(ctx context.Context, q Query) (string, error) { return f(ctx, q) }

// A Query is a question about one sample.
type Query struct {
	Index int // of its row, from 0
	// Guess is the class with the best score, or "" before there is any.
	Guess string
	// Disputed is its present annotation, if it is asked about because the SVMs disagree.
	Disputed string
}

// An OracleError is a question that the oracle failed to answer.
type OracleError struct {
	Query Query
	Err   error
}

func (e *OracleError) Error() string {
	return fmt.Sprintf("asking about the sample at index %d: %v", e.Query.Index, e.Err)
}

func (e *OracleError) Unwrap() error { return e.Err }

// Settings tune a [Learner]. The zero value works.
type Settings struct {
	// C is the SVMs' cost. Zero means 4, the best in the experiments' BenchmarkTuneASPL.
	C float64
	// Batch is the number of questions in a round. Zero means 10.
	Batch int
	// MaxLambda is the age that a class grows towards, in units of the hinge loss:
	// at most 1, where samples on the boundary begin to count. Nil means 0.5, and 0
	// means no pseudo-labels.
	MaxLambda *float64
	// Patience is the number of rounds in a row that the SVMs must contradict an
	// annotation, before it is asked for again. Zero means 2, and a negative number never.
	Patience int
	// Seed picks the questions while fewer than two classes are known.
	Seed uint64
	// Recorder, if not nil, sees every v-step, with the samples class after class and
	// the round as its Pace. Its objective never rises within a round. An error from
	// it ends the learning.
	Recorder func(mm.Iteration) error
}

// A Sample is what a learner knows of one row.
type Sample struct {
	// Annotation is the label given at the start or last by the oracle, or "".
	Annotation string
	// Asked counts the oracle's answers about it.
	Asked int
	// Label is the annotation, or else the class with the best score.
	Label string
	// Weight is that of Label in training: 1 for an annotation, and 0 for a guess that is
	// not learnt from.
	Weight float64
}

// A Learner holds a pool of samples, the answers so far and the classifiers. It is
// not safe for concurrent use.
type Learner struct {
	settings Settings
	z        *mat.Dense
	scaling  features.Scaling
	records  []record
	classes  []*class
	rounds   int
	// stale says that there are answers which the classifiers have not yet learnt.
	stale bool
	// pending holds the questions left in this round.
	pending []Query
}

// A record is the history of one sample's annotation.
type record struct {
	annotation     string
	asked          int
	contradictions int  // rounds in a row
	final          bool // never to be asked about again
}

// New returns a learner on the rows of x. They are centred and scaled as a whole,
// so their units do not matter, but give the columns similar scales. Annotations has
// each row's label, or "" where it is not known; nil means that none is.
//
// To carry on in another process, keep the annotations of [Learner.Samples].
func New(x *mat.Dense, annotations []string, settings Settings) (*Learner, error) {
	if err := features.Check(x, 0); err != nil {
		return nil, err
	}
	n, _ := x.Dims()
	if annotations != nil && len(annotations) != n {
		return nil, fmt.Errorf("there are %d annotations for %d rows", len(annotations), n)
	}
	settings.C, settings.Batch, settings.Patience = cmp.Or(settings.C, 4), cmp.Or(settings.Batch, 10), cmp.Or(settings.Patience, 2)
	settings.MaxLambda = new(*cmp.Or(settings.MaxLambda, new(0.5)))
	if settings.Batch < 1 {
		return nil, fmt.Errorf("the batch is %d; it must be positive", settings.Batch)
	}
	if lambda := *settings.MaxLambda; !(lambda >= 0 && lambda <= 1) {
		return nil, fmt.Errorf("the greatest lambda is %v; it must be from 0 to 1", lambda)
	}
	l := &Learner{settings: settings, records: make([]record, n), stale: true}
	l.z, l.scaling = features.Scale(x)
	// What the SVM refuses must come out before anyone is asked anything.
	if _, err := linear.NewSVM(l.z, settings.C); err != nil {
		return nil, err
	}
	for i, annotation := range annotations {
		l.records[i].annotation = annotation
	}
	return l, nil
}

// Learn asks up to so many questions, learning after each round of them, and
// returns the number answered. That is fewer if nothing is left to ask. With no
// questions it learns from what is known, and the oracle may be nil.
//
// Whatever fails, every answer is kept and Learn may be called again. If the
// oracle fails, the error is an [OracleError]; the classifiers are then those of
// the last whole round, and the next call goes on from the same question.
func (l *Learner) Learn(ctx context.Context, oracle Oracle, questions int) (answered int, err error) {
	if questions < 0 {
		return 0, fmt.Errorf("the number of questions is %d; it cannot be negative", questions)
	}
	if questions > 0 && oracle == nil {
		return 0, errors.New("there is no oracle to ask")
	}
	for ; answered < questions; answered++ {
		if len(l.pending) == 0 {
			if err := l.train(ctx); err != nil {
				return answered, err
			}
			if l.pending = l.choose(); len(l.pending) == 0 {
				break
			}
		}
		if err := l.ask(ctx, oracle); err != nil {
			return answered, err
		}
	}
	l.pending = nil // chosen by classifiers that are about to change
	return answered, l.train(ctx)
}

// Samples returns what is known of each row.
func (l *Learner) Samples() []Sample {
	samples := make([]Sample, len(l.records))
	for i, r := range l.records {
		samples[i] = Sample{Annotation: r.annotation, Asked: r.asked, Label: r.annotation, Weight: 1}
		if r.annotation == "" {
			samples[i].Weight = 0
			if c := l.best(i); c != nil {
				if samples[i].Label = c.name; c.positive[i] {
					samples[i].Weight = c.weights[i]
				}
			}
		}
	}
	return samples
}

// Classes returns the classes that have been learnt, in the order in which they came.
func (l *Learner) Classes() (names []string) {
	for _, c := range l.classes {
		names = append(names, c.name)
	}
	return names
}

// Predict returns the class with the best score for each row of x.
func (l *Learner) Predict(x *mat.Dense) ([]string, error) {
	if len(l.classes) == 0 {
		return nil, errors.New("no class has been learnt yet; call Learn with annotations or an oracle")
	}
	if err := features.Check(x, l.z.RawMatrix().Cols); err != nil {
		return nil, err
	}
	labels, best := make([]string, x.RawMatrix().Rows), make([]float64, x.RawMatrix().Rows)
	for j, c := range l.classes {
		intercept, coefficients := l.scaling.Undo(c.svm.Parameters())
		for i, score := range features.Scores(x, intercept, coefficients) {
			if j == 0 || score > best[i] {
				labels[i], best[i] = c.name, score
			}
		}
	}
	return labels, nil
}
