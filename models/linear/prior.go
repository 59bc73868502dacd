package linear

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/regularizer"
)

const (
	// earliestShare is the share of the rows, the earliest in a curriculum, that get
	// a search of their own. A plane must fit as many, so that a small cluster cannot win.
	earliestShare = 1.0 / 3
	// curriculumMargin is how many times as many rows that plane must have
	// admitted as the plane of the search on all rows, so that a random curriculum changes nothing.
	curriculumMargin = 1.25
)

func (s Settings) checkPrior() error {
	switch {
	case s.Prior != nil && s.Regularizer != nil:
		return errors.New("both a prior and a regularizer are set; give the regularizer to the prior")
	case s.Prior != nil && s.SampleWeights != nil:
		return errors.New("sample weights cannot be combined with a prior; use one or the other")
	}
	return nil
}

// checkPriorLeft refuses weights under which any of many planes would fit exactly.
func (r *regression) checkPriorLeft(weights []float64) error {
	rows, parameters := countPositive(len(weights), weights), r.all.Rank()
	if r.Prior == nil || rows >= parameters {
		return nil
	}
	return fmt.Errorf("the prior leaves %d of the %d rows a weight, too few for %d parameters; loosen it", rows, len(weights), parameters)
}

// weigher returns the prior, or else the v-step of f.
func (s Settings) weigher(f regularizer.Regularizer) mm.Weigher {
	if s.Prior != nil {
		return s.Prior
	}
	return mm.Plain(f)
}

// followCurriculum searches again on the rows that a curriculum puts first. If the
// prior clearly prefers the plane found there, it moves r.all to it, and returns
// its σ in place of the search's. So a good curriculum can outvote a majority of
// outliers, and a random one changes nothing.
func (r *regression) followCurriculum(ctx context.Context, sigma float64) (float64, error) {
	if r.Prior == nil {
		return sigma, nil
	}
	n := r.all.Len()
	lesson, err := r.admittedWithin(make([]float64, n), 0, earliestShare)
	if err != nil || !slices.Contains(lesson, 0) {
		return sigma, err
	}
	early, err := Fit(ctx, r.x, r.y, Settings{Spec: Spec{NoIntercept: r.NoIntercept}, SampleWeights: lesson, Seed: r.Seed})
	if err != nil { // too few rows for a plane
		return sigma, ctx.Err()
	}
	rival := early.Scale / r.all.Unit()
	limit := admitWithin * max(min(rival, sigma), 10*r.all.Rounding())
	planes := [2][]float64{r.all.Parameters(), r.all.Rescale(early.Estimates())}
	var admitted [2]float64
	losses := make([]float64, n)
	for k, plane := range planes {
		r.all.SetParameters(plane)
		r.all.Losses(losses)
		rows, err := r.admittedWithin(losses, limit*limit, 0.5)
		if err != nil {
			return 0, err
		}
		admitted[k] = floats.Sum(rows)
	}
	if admitted[1] >= earliestShare*float64(n) && admitted[1] > curriculumMargin*admitted[0] {
		return rival, nil
	}
	r.all.SetParameters(planes[0])
	return sigma, nil
}

// admittedWithin marks the rows that the prior admits with room for a share of
// them, when those within the limit are perfect and the rest hopeless.
func (r *regression) admittedWithin(losses []float64, limit, room float64) ([]float64, error) {
	hopeless := math.Sqrt(math.MaxFloat64)
	losses = mapped(losses, func(loss float64) float64 { return hopeless * indicator(loss > limit) })
	lambda, err := r.Prior.Age(0.01) // any loss will do
	if err != nil {
		return nil, err
	}
	weigher, lambda, err := mm.Stage{Losses: losses, Lambda: lambda, Room: room}.Weigher(r.Prior)
	if err != nil {
		return nil, err
	}
	weights := make([]float64, len(losses))
	err = weigher.Weigh(weights, losses, lambda)
	return mapped(weights, func(v float64) float64 { return indicator(v >= regularizer.Admitted) }), err
}
