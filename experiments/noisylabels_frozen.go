package experiments

import (
	"context"
	"sync"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/run"
)

const (
	frozenSide = 128
	// fewImages is a case of its own for the frozen network: the first rows of "random 1".
	fewImages, fewRows = "300 images", 300
)

// freeze has the study train only the head of a pretrained network, whose features are
// computed by the first trial that needs them.
func (s *noiseStudy) freeze(ctx context.Context, pretrained string) {
	s.pretrained, s.recipe.Freeze, s.recipe.Size = pretrained, true, frozenSide
	settings := run.Settings{Images: s.clean, HeldOut: s.heldOut, Pretrained: pretrained, Features: &run.Features{}, Recipe: s.recipe, Device: s.device, GPU: s.gpu}
	settings.Steps, settings.Regularizer = 1, "none"
	s.features = sync.OnceValues(func() (*run.Features, error) {
		_, err := run.Train(ctx, settings)
		return settings.Features, err
	})
	if labelled := s.labelled; s.human && s.clean.Len() > fewRows {
		s.cases = append(s.cases, fewImages)
		s.labelled = func(name string, seed uint64) *dataset.Images {
			if name != fewImages {
				return labelled(name, seed)
			}
			return imagesWhere(labelled("random 1", seed), func(row int) bool { return row < fewRows })
		}
	}
}

// featuresWhere returns the features of the wanted ones among the first rows, or nil
// if the network is not frozen.
func (s noiseStudy) featuresWhere(rows int, wanted func(row int) bool) (*run.Features, error) {
	if s.features == nil {
		return nil, nil
	}
	all, err := s.features()
	if err != nil {
		return nil, err
	}
	some := &run.Features{HeldOut: all.HeldOut}
	for row, features := range all.Training[:rows] {
		if wanted(row) {
			some.Training = append(some.Training, features)
		}
	}
	return some, nil
}

// featuresScript gives cleanlab five folds of a logistic regression. The penalty is
// the one that gave cleanlab its best F1 on other rows.
const featuresScript = `
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
values -= values.mean(0)
folds = StratifiedKFold(5, shuffle=True, random_state=seed % 2**32)
values = cross_val_predict(LogisticRegression(C=0.003, max_iter=1000), values / values.std(), labels, cv=folds, method="predict_proba")
`

// cleanlabOnFeatures trains the head, for a whole run, on the rows that cleanlab does not flag.
func (s noiseStudy) cleanlabOnFeatures(ctx context.Context, images *dataset.Images) (verdict, error) {
	features, err := s.featuresWhere(images.Len(), everyRow)
	if err != nil {
		return verdict{}, err
	}
	weights, err := askCleanlab(ctx, featuresScript, images.Labels, features.Training, s.recipe.Seed)
	if err != nil {
		return verdict{}, err
	}
	v, err := s.train(ctx, s.plainly(), images, func(row int) bool { return weights[row] > 0 })
	return verdict{accuracy: v.accuracy, weights: weights, findings: weights}, err
}
