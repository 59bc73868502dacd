package difficulty

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/internal/order"
	"github.com/go-spl/spl/models/linear"
)

// Settings tune [Fit]. The zero value uses the annotations, with class features.
type Settings struct {
	// NoClasses leaves out which classes an image holds, so that the model suits
	// data with other classes.
	NoClasses bool
	// Ridge is the penalty on the squared weights. Zero means 1.
	Ridge float64
	// Credit names the data, and is saved with the model.
	Credit string

	// Network, if not nil, has the model read pixels in place of annotations.
	Network *Network
	// Size is the side of the square to which images are stretched for the
	// network: a multiple of 32, from 64 to 1024. Zero means 224.
	Size int
}

// The limits of a fit's table, which is dense. With the other features, the classes
// must stay within the columns that package linear takes.
const (
	maxClasses = 4000
	maxCells   = 1 << 28
)

// Fit learns the scores, one for each example, of which only the order matters.
// With class features it takes up to 4,000 classes, and images × classes up to 2²⁸.
// With a network, images × features may reach 2³⁰: 149,796 images for SqueezeNet.
func Fit(ctx context.Context, set *dataset.Set, scores []float64, settings Settings) (*Model, error) {
	reader, err := newReader(set)
	if err != nil {
		return nil, err
	}
	stored := modelFile{header: header{fileFormat, fileVersion}, Method: byAnnotations, Credit: settings.Credit}
	if settings.Network != nil {
		stored.Method = byImage
		stored.Image, err = fitImages(ctx, set, scores, settings)
	} else {
		stored.Annotations, err = fitAnnotations(ctx, reader, set, scores, settings)
	}
	if err != nil {
		return nil, err
	}
	return &Model{stored, settings.Network}, nil
}

func fitAnnotations(ctx context.Context, reader *reader, set *dataset.Set, scores []float64, settings Settings) (*annotationModel, error) {
	if err := checkScores(set, scores); err != nil {
		return nil, err
	}
	var keys []string
	if !settings.NoClasses {
		keys = classKeys(set)
	}
	if len(keys) > maxClasses || len(keys)*set.Len() > maxCells {
		return nil, fmt.Errorf("%d images of %d classes are too many for class features; fit without them", set.Len(), len(keys))
	}
	x := mat.NewDense(set.Len(), numFeatures+len(keys), nil)
	for i := range set.Examples {
		values := reader.describe(&set.Examples[i])
		copy(x.RawRowView(i), values[:])
	}
	addClassShares(x, set, keys)
	model := &annotationModel{Classes: map[string]*float64{}}
	for j, name := range featureNames {
		model.Terms = append(model.Terms, term{Name: name, Mean: new(centre(x, j))})
	}

	ridge, err := linear.New(x, scaledRanks(scores), linear.Spec{Ridge: cmp.Or(settings.Ridge, 1)})
	if err != nil {
		return nil, err
	}
	if err := ridge.Fit(ctx, slices.Repeat([]float64{1}, len(scores))); err != nil {
		return nil, err
	}
	plane := ridge.Predictor().Plane
	model.Intercept = &plane.Intercept
	for j := range model.Terms {
		model.Terms[j].Weight = &plane.Coefficients[j]
	}
	for j, key := range keys {
		model.Classes[key] = &plane.Coefficients[numFeatures+j]
	}
	return model, nil
}

func checkScores(set *dataset.Set, scores []float64) error {
	if len(scores) != set.Len() {
		return fmt.Errorf("there are %d scores for %d images", len(scores), set.Len())
	}
	for i, score := range scores {
		if !finite(score) {
			return fmt.Errorf("image %q has the score %v; it must be finite", set.Examples[i].ID, score)
		}
	}
	if allEqual(scores) {
		return fmt.Errorf("every score is %v, so there is nothing to learn", scores[0])
	}
	return nil
}

// classKeys returns the sorted keys of the classes that have objects.
func classKeys(set *dataset.Set) (keys []string) {
	for class, count := range set.Counts() {
		if count > 0 {
			keys = append(keys, classKey(set.Classes[class].Name))
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// addClassShares divides 1 evenly among the columns of each image's classes. As
// the shares add up to the intercept's column, the ridge centres their weights on
// 0, which makes 0 the right weight for a class that the model has not seen.
func addClassShares(x *mat.Dense, set *dataset.Set, keys []string) {
	for i, example := range set.Examples {
		classes := distinctClasses(example.Objects)
		for _, class := range classes {
			if j, found := slices.BinarySearch(keys, classKey(set.Classes[class].Name)); found {
				x.RawRowView(i)[numFeatures+j] += 1 / float64(len(classes))
			}
		}
	}
}

// centre subtracts the mean of column j's known values, and returns it. The
// unknown ones become 0.
func centre(x *mat.Dense, j int) (mean float64) {
	column, known := mat.Col(nil, j, x), 0.0
	for _, value := range column {
		if !math.IsNaN(value) {
			mean, known = mean+value, known+1
		}
	}
	mean /= max(known, 1)
	for i, value := range column {
		if math.IsNaN(value) {
			value = mean
		}
		x.Set(i, j, value-mean)
	}
	return mean
}

// scaledRanks returns the scores' ranks, from 0 to 1, which is what a model is fitted to.
// Search times have a long tail, which would otherwise decide the fit.
func scaledRanks(scores []float64) []float64 {
	ranks := order.Ranks(scores)
	for i := range ranks {
		ranks[i] /= float64(len(ranks) - 1)
	}
	return ranks
}
