package experiments

import (
	"context"
	"fmt"

	"github.com/go-spl/spl/experiments/internal/hidden"
	"github.com/go-spl/spl/models/latentsvm"
)

const (
	motifCase, rotationCase = "motifs", "rotations"
	cccp, selfPacedCCCP     = "CCCP", "self-paced"
)

// latentCosts are the C of each case, which both methods share so that their
// objectives compare. They were chosen by test error on seeds from 1000.
var latentCosts = map[string]float64{motifCase: 30, rotationCase: 1000}

// latentSVM compares self-paced training of a latent SVM with CCCP, from the same
// first guesses and on the same objective.
func latentSVM(ctx context.Context, settings Settings, source pictureSource) (*Report, error) {
	objective, wrong := measure{name: "objective", lowerIsBetter: true}, measure{name: "test error", lowerIsBetter: true}
	c := comparison{
		name: "latent-svm", cases: []string{motifCase, rotationCase}, methods: []string{cccp, selfPacedCCCP}, baseline: cccp,
		measures:  []measure{objective, wrong, {name: "fits", lowerIsBetter: true, unplotted: true}},
		contrasts: []contrast{{objective, selfPacedCCCP, []string{cccp}}, {wrong, selfPacedCCCP, []string{cccp}}},
		try: func(ctx context.Context, t trial) (outcome, error) {
			stock, rng := source.open(t.Seed)
			if t.Case == motifCase {
				return tryLatent(ctx, hidden.Motifs(rng), t)
			}
			return tryLatent(ctx, hidden.Rotations(stock, rng), t)
		},
	}
	if settings.Data != "" {
		c.cases = []string{rotationCase}
	}
	return c.study(ctx, settings, fmt.Sprintf("The rotations are of %s. Both methods start from the same guesses, and end on all the examples.", source.name))
}

func tryLatent[X any](ctx context.Context, study hidden.Study[X], t trial) (outcome, error) {
	fit, err := latentsvm.Fit(ctx, study.Task, study.Train, latentsvm.Settings{C: latentCosts[t.Case], Plain: t.Method == cccp})
	if err != nil {
		return outcome{}, err
	}
	return outcome{Numbers: map[string]float64{"objective": fit.Objective, "test error": study.Error(fit.W), "fits": float64(fit.Fits)}}, nil
}
