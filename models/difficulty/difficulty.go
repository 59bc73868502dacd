// Package difficulty estimates how hard an image is, for a curriculum.
//
// Ionescu et al. (2016) measured difficulty as the time that people take to say
// whether an image holds an object of some class. Much of that time can be told
// from the annotations: an image is hard if it has several classes, and if its
// objects are small, off centre or cut by the edge. A [Model] is a ridge regression
// of the ranks of such scores on those features and, if asked, on the classes.
//
// Their own estimator needs no annotations. It takes the last feature map of a
// pretrained [Network], pools it over grids of 1×1, 2×2 and 3×3 cells, scales the
// result to a length of 1, and regresses on that.
//
// [Default] is ready to use on any data. [Fit] learns from scores of your own, and
// [Kendall] says how well two sets of scores agree.
package difficulty

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/go-spl/spl/dataset"
)

// A Model is a fitted estimator, from [Default], [Fit] or [Load]. It is safe for
// concurrent use.
type Model struct {
	stored  modelFile
	network *Network // nil unless it reads pixels
}

// A Result is the difficulty of each example in a set.
type Result struct {
	// Scores estimate the share of the model's training images that are easier. So
	// 0.5 is typical and higher is harder, and an image unlike those may fall
	// outside 0 to 1.
	Scores []float64
	// Notes says what the model had to assume, one sentence each. A program should
	// show them to its user.
	Notes []string
}

// Credit names the data that the model was fitted on. It may be empty.
func (m *Model) Credit() string { return m.stored.Credit }

// Score estimates the difficulty of every example.
//
// Unless the model [Model.ReadsPixels], it opens no image. An example without boxes
// is then scored as one object of typical size and place. One without a size is given
// that of the set's other images. A class that the model does not know counts as an
// average one.
func (m *Model) Score(ctx context.Context, set *dataset.Set) (*Result, error) {
	if err := m.stored.validate(); err != nil {
		return nil, err
	}
	reader, err := newReader(set)
	if err != nil {
		return nil, err
	}
	if m.ReadsPixels() {
		return m.stored.Image.score(ctx, set, m.network)
	}
	model := m.stored.Annotations
	effects, unknown := model.effectsOf(set)
	scores := make([]float64, set.Len())
	for i := range scores {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		example := &set.Examples[i]
		scores[i] = model.score(reader.describe(example), example.Objects, effects)
		if !finite(scores[i]) {
			return nil, fmt.Errorf("the model's weights are too large: image %q scores %v", example.ID, scores[i])
		}
	}
	result := &Result{Scores: scores, Notes: reader.notes()}
	if len(unknown) > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf(
			"the difficulty model does not know %d of the classes, such as %q, and takes them as average", len(unknown), unknown[0]))
	}
	if len(scores) > 1 && allEqual(scores) {
		result.Notes = append(result.Notes,
			"all the difficulty scores are equal, as the annotations do not tell the images apart; a curriculum needs scores from elsewhere")
	}
	return result, nil
}

// An annotationModel is a linear function of an example's annotations.
type annotationModel struct {
	Intercept *float64 `json:"intercept"`
	Terms     []term   `json:"features"`
	// Classes holds what each class adds, were all of an image's classes that one.
	// Its keys are from classKey.
	Classes map[string]*float64 `json:"classes,omitempty"`
}

// A term adds Weight × (the feature − Mean), or nothing if the feature is unknown.
type term struct {
	Name   string   `json:"name"`
	Mean   *float64 `json:"mean"`
	Weight *float64 `json:"weight"`
}

func (m *annotationModel) score(values featureVector, objects []dataset.Object, effects []float64) float64 {
	score := *m.Intercept
	for _, t := range m.Terms {
		if value := values[slices.Index(featureNames[:], t.Name)]; !math.IsNaN(value) {
			score += *t.Weight * (value - *t.Mean)
		}
	}
	classes := distinctClasses(objects)
	for _, class := range classes {
		score += effects[class] / float64(len(classes))
	}
	return score
}

// effectsOf returns the effect of each of the set's classes, and the names of those
// in use that a model with class features lacks.
func (m *annotationModel) effectsOf(set *dataset.Set) (effects []float64, unknown []string) {
	effects = make([]float64, len(set.Classes))
	for class, count := range set.Counts() {
		if effect, known := m.Classes[classKey(set.Classes[class].Name)]; known {
			effects[class] = *effect
		} else if count > 0 && len(m.Classes) > 0 {
			unknown = append(unknown, set.Classes[class].Name)
		}
	}
	return effects, unknown
}

func (m *annotationModel) validate() error {
	if m == nil || len(m.Terms) == 0 {
		return errors.New("the model has no features")
	}
	for _, t := range m.Terms {
		if !slices.Contains(featureNames[:], t.Name) {
			return fmt.Errorf("the model uses the feature %q, which this release lacks; upgrade spl", t.Name)
		}
		if t.Mean == nil || t.Weight == nil {
			return fmt.Errorf("the model lacks a number for the mean or the weight of %q", t.Name)
		}
	}
	for _, class := range slices.Sorted(maps.Keys(m.Classes)) {
		if m.Classes[class] == nil {
			return fmt.Errorf("the model lacks a number for the class %q", class)
		}
	}
	if m.Intercept == nil {
		return errors.New("the model lacks a number for its intercept")
	}
	return nil
}

var separators = strings.NewReplacer(" ", "", "_", "", "-", "")

// classKey makes "Dining Table" and "diningtable" one class.
func classKey(name string) string { return separators.Replace(strings.ToLower(name)) }

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func allEqual(values []float64) bool { return slices.Min(values) == slices.Max(values) }
