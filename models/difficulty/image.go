package difficulty

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/go-spl/spl/dataset"
)

// An imageModel is a linear function of an image's descriptor.
type imageModel struct {
	// Network and Digest name the pretrained weights, which are not saved with it.
	Network string `json:"network"`
	Digest  string `json:"digest"`
	// Size is the side of the square to which images are stretched.
	Size int `json:"size"`
	// Tau is Kendall's, by cross-validation.
	Tau       *float64   `json:"cross_validated_kendall_tau,omitempty"`
	Intercept *float32   `json:"intercept"`
	Weights   []*float32 `json:"weights"`
}

const (
	// maxDescribed bounds the numbers that a fit keeps, images × features, at 4 GB.
	maxDescribed = 1 << 30
	// Cross-validation needs enough images in each fold to rank.
	folds, leastToValidate = 5, 50
)

// ReadsPixels reports whether the model was fitted on a network's features. It
// then needs that network to score: see [Model.With].
func (m *Model) ReadsPixels() bool { return m.stored.Method == byImage }

// With returns the model together with the network that it was fitted on, which a
// saved model names but does not hold. It refuses any other.
func (m *Model) With(network *Network) (*Model, error) {
	switch fitted := m.stored.Image; {
	case !m.ReadsPixels():
		return nil, errors.New("the difficulty model reads annotations, and has no use for a network")
	case network == nil:
		return nil, fitted.needsNetwork()
	case network.name != fitted.Network:
		return nil, fmt.Errorf("the difficulty model was fitted on %s, not %s", fitted.Network, network.name)
	case network.digest != fitted.Digest:
		return nil, fmt.Errorf("the difficulty model was fitted on other weights of %s", fitted.Network)
	}
	return &Model{stored: m.stored, network: network}, nil
}

// CrossValidated returns Kendall's τ for images held out from a fit on pixels: the
// mean over five folds. There is none for other models, or under 50 images.
func (m *Model) CrossValidated() (tau float64, ok bool) {
	if !m.ReadsPixels() || m.stored.Image.Tau == nil {
		return 0, false
	}
	return *m.stored.Image.Tau, true
}

func (m *imageModel) needsNetwork() error {
	return fmt.Errorf("the difficulty model reads pixels, and needs the weights of %s that it was fitted on", m.Network)
}

func (m *imageModel) score(ctx context.Context, set *dataset.Set, network *Network) (*Result, error) {
	if network == nil {
		return nil, m.needsNetwork()
	}
	weights, result := make([]float32, len(m.Weights)), &Result{Scores: make([]float64, set.Len())}
	for j, weight := range m.Weights {
		weights[j] = *weight
	}
	err := network.describe(ctx, set, m.Size, func(i int, descriptor []float32) error {
		if len(descriptor) != len(weights) {
			return fmt.Errorf("the model is damaged: it has %d weights for %d features", len(weights), len(descriptor))
		}
		result.Scores[i] = float64(*m.Intercept) + dot(weights, descriptor)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if set.Len() > 1 && allEqual(result.Scores) {
		result.Notes = []string{"all the difficulty scores are equal, as the network does not tell the images apart"}
	}
	return result, nil
}

func (m *imageModel) validate() error {
	if m == nil || len(m.Weights) == 0 {
		return errors.New("the model has no features")
	}
	if j := slices.Index(m.Weights, nil); j >= 0 {
		return fmt.Errorf("the model lacks a number for its weight at index %d", j)
	}
	if m.Intercept == nil {
		return errors.New("the model lacks a number for its intercept")
	}
	return checkSide(m.Size)
}

func fitImages(ctx context.Context, set *dataset.Set, scores []float64, settings Settings) (*imageModel, error) {
	network, side, ridge := settings.Network, cmp.Or(settings.Size, defaultSide), cmp.Or(settings.Ridge, 1)
	if !(ridge > 0 && ridge <= math.MaxFloat32) {
		return nil, fmt.Errorf("the ridge is %v; it must be positive and finite", ridge)
	}
	if err := cmp.Or(checkSide(side), checkScores(set, scores)); err != nil {
		return nil, err
	}
	rows := make([][]float32, set.Len())
	err := network.describe(ctx, set, side, func(i int, descriptor []float32) error {
		if most := maxDescribed / len(descriptor); len(rows) > most {
			return fmt.Errorf("%d images are too many to fit on %s, which takes up to %d", len(rows), network.name, most)
		}
		rows[i] = descriptor
		return nil
	})
	if err != nil {
		return nil, err
	}
	weights, intercept, err := wideRidge(ctx, rows, scaledRanks(scores), ridge)
	if err != nil {
		return nil, err
	}
	model := &imageModel{Network: network.name, Digest: network.digest, Size: side, Intercept: new(float32(intercept))}
	for j := range weights {
		model.Weights = append(model.Weights, &weights[j])
	}
	if len(rows) >= leastToValidate {
		model.Tau, err = crossValidate(ctx, rows, scores, ridge, 0)
	}
	return model, err
}

// crossValidate returns the mean of the folds' τ, or nil if some fold has none.
// Pooling their predictions instead would be biased: a fold of high scores leaves
// low ones to fit on, and so gets low predictions.
func crossValidate(ctx context.Context, rows [][]float32, scores []float64, ridge float64, seed uint64) (*float64, error) {
	places, mean := rand.New(rand.NewPCG(seed, folds)).Perm(len(rows)), 0.0
	for fold := range folds {
		var fitted, held [][]float32
		var fittedScores, heldScores []float64
		for i, place := range places {
			if place%folds == fold {
				held, heldScores = append(held, rows[i]), append(heldScores, scores[i])
			} else {
				fitted, fittedScores = append(fitted, rows[i]), append(fittedScores, scores[i])
			}
		}
		weights, _, err := wideRidge(ctx, fitted, scaledRanks(fittedScores), ridge)
		if err != nil {
			return nil, err
		}
		estimates := make([]float64, len(held))
		for i, row := range held {
			estimates[i] = dot(weights, row)
		}
		tau, err := Kendall(estimates, heldScores)
		if err != nil {
			return nil, nil //nolint:nilerr // the fold's scores or estimates are all equal
		}
		mean += tau / folds
	}
	return &mean, nil
}
