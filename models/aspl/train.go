package aspl

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/models/internal/features"
	"github.com/go-spl/spl/models/linear"
	"github.com/go-spl/spl/regularizer"
)

const (
	// maxClasses is far above what one SVM for each class suits. An oracle that
	// gives more is answering with something other than classes.
	maxClasses = 1000
	// ageStep is the share of the greatest age that an always right class gains in a
	// round, so that pseudo-labels come in over ten rounds or more, as the SVMs improve.
	ageStep = 0.1
	// A round ends early, since further refits would teach the SVMs their own mistakes.
	tolerance     = 0.05
	maxIterations = 2
)

var soft = regularizer.Linear{}

// A class is one SVM against the rest, with its own labels and weights.
type class struct {
	name            string
	svm             *linear.SVM
	age             float64 // λ; at 0, only annotations count
	scores, weights []float64
	positive        []bool
}

// latent is a sample's part in the objective, at its best weight.
func (c *class) latent(i int, positive bool) float64 {
	if c.age == 0 {
		return 0
	}
	return soft.Latent(features.Hinge(c.scores[i], positive), c.age)
}

// train learns the answers that have come since it last did.
func (l *Learner) train(ctx context.Context) error {
	if !l.stale {
		return nil
	}
	classes, err := l.annotatedClasses()
	if err != nil {
		return err
	}
	if len(classes) > 0 {
		if err := l.solve(ctx, round{l.records, classes, make([]bool, len(l.records))}); err != nil {
			return err
		}
	}
	l.classes, l.stale = classes, false
	l.rounds++
	l.evaluate()
	return nil
}

// annotatedClasses drops the classes that have lost their last annotation, and
// starts those that have gained their first.
func (l *Learner) annotatedClasses() ([]*class, error) {
	var names []string
	unmatched := map[string]bool{}
	for _, r := range l.records {
		if r.annotation != "" && !unmatched[r.annotation] {
			names, unmatched[r.annotation] = append(names, r.annotation), true
		}
	}
	if len(names) > maxClasses {
		return nil, fmt.Errorf("the annotations name %d classes; the limit is %d", len(names), maxClasses)
	}
	classes := slices.DeleteFunc(slices.Clone(l.classes), func(c *class) bool { return !unmatched[c.name] })
	for _, c := range classes {
		delete(unmatched, c.name)
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !unmatched[name] }) {
		svm, err := linear.NewSVM(l.z, l.settings.C)
		if err != nil {
			return nil, err
		}
		n := len(l.records)
		classes = append(classes, &class{name: name, svm: svm, scores: make([]float64, n), weights: make([]float64, n), positive: make([]bool, n)})
	}
	return classes, nil
}

func (l *Learner) solve(ctx context.Context, r round) error {
	if err := r.start(ctx); err != nil {
		return err
	}
	losses, weights := make([]float64, r.Len()), make([]float64, r.Len())
	r.Losses(losses)
	r.weigh(weights, losses)
	settings := mm.Settings{Starts: []mm.Start{{Weights: weights}}, Tolerance: tolerance, MaxIterations: maxIterations}
	if l.settings.Recorder != nil {
		settings.Recorder = func(it mm.Iteration) error {
			it.Pace = l.rounds
			return l.settings.Recorder(it)
		}
	}
	solved, err := mm.Solve(ctx, mm.Problem{Model: r, Weigher: r, Pace: mm.Fixed{Lambda: *l.settings.MaxLambda}}, settings)
	if err != nil {
		return err
	}
	for j, c := range r.classes {
		copy(c.weights, solved.Weights[j*len(r.records):])
	}
	return nil
}

// evaluate counts the contradictions, and raises each class's age by its accuracy on its
// annotations. One class alone is always right, and learns nothing from that.
func (l *Learner) evaluate() {
	if len(l.classes) < 2 {
		return
	}
	right, all := map[string]float64{}, map[string]float64{}
	for i := range l.records {
		r := &l.records[i]
		if r.annotation == "" {
			continue
		}
		all[r.annotation]++
		if r.contradictions++; l.best(i).name == r.annotation {
			r.contradictions = 0
			right[r.annotation]++
		}
	}
	maxAge := *l.settings.MaxLambda
	for _, c := range l.classes {
		c.age = min(maxAge, c.age+ageStep*maxAge*right[c.name]/all[c.name])
	}
}

// A round is the problem between two batches of questions, as an [mm.Penalized]
// and its [mm.Weigher]. Its samples are the pool, once for each class.
type round struct {
	records []record
	classes []*class
	// predicted marks the samples that some class scored over 0 as the round began.
	// The others are for the oracle: as negatives they would shrink every class.
	predicted []bool
}

// start fits the annotations alone. Pseudo-labels from earlier rounds would hold
// the boundaries where they were, against the new answers.
func (r round) start(ctx context.Context) error {
	r.relabel()
	weights := make([]float64, r.Len())
	r.weigh(weights, weights) // nothing is predicted yet
	if err := r.Fit(ctx, weights); err != nil {
		return err
	}
	for i := range r.predicted {
		r.predicted[i] = slices.ContainsFunc(r.classes, func(c *class) bool { return c.scores[i] > 0 })
	}
	return nil
}

func (r round) Len() int { return len(r.records) * len(r.classes) }

func (r round) Losses(dst []float64) {
	for j, c := range r.classes {
		for i, label := range c.positive {
			dst[j*len(r.records)+i] = features.Hinge(c.scores[i], label)
		}
	}
}

func (r round) Penalty() (sum float64) {
	for _, c := range r.classes {
		sum += c.svm.Penalty()
	}
	return sum
}

// Fit is the w-step and then the y-step.
func (r round) Fit(ctx context.Context, weights []float64) error {
	n := len(r.records)
	for j, c := range r.classes {
		if err := c.svm.Fit(ctx, c.positive, weights[j*n:(j+1)*n]); err != nil {
			return fmt.Errorf("class %q: %w", c.name, err)
		}
		c.svm.Scores(c.scores)
	}
	r.relabel()
	return nil
}

// relabel is the y-step. Ties between classes go to the higher score.
func (r round) relabel() {
	for i, record := range r.records {
		var chosen *class
		most := 0.0
		for _, c := range r.classes {
			c.positive[i] = c.name == record.annotation
			gain := c.latent(i, false) - c.latent(i, true)
			if gain > most || gain == most && chosen != nil && c.scores[i] > chosen.scores[i] {
				chosen, most = c, gain
			}
		}
		if chosen != nil && record.annotation == "" {
			chosen.positive[i] = true
		}
	}
}

// weigh is the v-step, at each class's own age.
func (r round) weigh(dst, losses []float64) {
	for j, c := range r.classes {
		for i, record := range r.records {
			switch k := j*len(r.records) + i; {
			case record.annotation != "":
				dst[k] = 1
			case c.age == 0 || !r.predicted[i]:
				dst[k] = 0
			default:
				dst[k] = soft.Weight(losses[k], c.age)
			}
		}
	}
}

func (r round) Weigh(dst, losses []float64, _ float64) error {
	r.weigh(dst, losses)
	return nil
}

func (r round) Objective(_, losses []float64, _ float64) (sum float64) {
	for j, c := range r.classes {
		for i, record := range r.records {
			if loss := losses[j*len(r.records)+i]; record.annotation != "" {
				sum += loss
			} else if c.age > 0 && r.predicted[i] {
				sum += soft.Latent(loss, c.age)
			}
		}
	}
	return sum
}

func (round) Age(loss float64) (float64, error) { return regularizer.Age(soft, loss) }
