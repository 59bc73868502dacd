package experiments

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/run"
)

// The methods, besides the regularizers.
const (
	pairCutoffs, oneCutoff  = "pairs", "one cutoff"
	withSPLD, withSPCL      = "SPLD", "SPCL"
	earlyStopping, shortRun = "early stopping", "short run"
	cleanlab, labelOracle   = "cleanlab", "oracle"
)

const (
	gapClosed, findingsF1, estimatedShare = "gap closed", "findings F1", "estimated share"
	// leastGap is the least gain of the oracle over plain training that is worth dividing by.
	leastGap = 0.01
)

// A noiseStudy trains one network by many methods on wrong labels. None but the
// oracle is told which they are, or how many.
type noiseStudy struct {
	noisyData
	device string
	gpu    run.GPU
	// pretrained and features are those of a frozen network.
	pretrained string
	features   func() (*run.Features, error)
}

// newNoiseStudy returns the study of the settings' network, its name, and the methods that suit it.
func newNoiseStudy(ctx context.Context, settings Settings) (s noiseStudy, network string, methods []string, err error) {
	model := strings.ToLower(strings.TrimSpace(settings.Model))
	perceptron := cmp.Or(model, "mlp") == "mlp" && settings.Pretrained == ""
	if !perceptron && cmp.Or(model, "resnet") != "resnet" {
		return s, "", nil, fmt.Errorf("the model is %q; choose mlp or resnet, and resnet if it is pretrained", settings.Model)
	}
	if s.noisyData, err = openNoisyData(settings.Data, perceptron); err != nil {
		return s, "", nil, err
	}
	s.device, s.gpu, s.recipe.Steps = settings.Device, settings.GPU, cmp.Or(settings.Steps, s.recipe.Steps)
	network, methods = "A tiny ResNet", []string{unweighted, weighted, labelOracle}
	if perceptron || len(settings.Methods) > 0 { // a ResNet's others must be asked for
		methods = slices.Concat([]string{unweighted, weighted, pairCutoffs, oneCutoff},
			slices.DeleteFunc(regularizer.Names(), func(name string) bool { return name == "hard" }), // that of pairs
			[]string{withSPLD, withSPCL, labelOracle})
	}
	if perceptron {
		network, methods = "A perceptron", slices.Insert(methods, len(methods)-1, earlyStopping, shortRun)
	} else if settings.Pretrained != "" {
		network = "The head of a frozen " + settings.Pretrained
		s.freeze(ctx, settings.Pretrained)
	}
	if len(settings.Methods) > 0 && (perceptron || s.features != nil) { // it needs Python, so it must be asked for
		methods = append(methods, cleanlab)
	}
	return s, network, methods, nil
}

func noisyLabels(ctx context.Context, settings Settings) (*Report, error) {
	study, network, methods, err := newNoiseStudy(ctx, settings)
	if err != nil {
		return nil, err
	}
	start, err := digestPretrained(ctx, settings.Pretrained)
	if err != nil {
		return nil, err
	}
	accuracy, findings := measure{name: "accuracy"}, measure{name: findingsF1, unplotted: true}
	c := comparison{
		name: "noisy-labels", cases: study.cases, methods: methods, baseline: weighted, repeats: 3,
		measures: []measure{
			accuracy, {name: gapClosed, unplotted: true}, {name: "precision", unplotted: true}, {name: "recall", unplotted: true},
			{name: "F1"}, findings, {name: estimatedShare, unplotted: true},
		},
		contrasts: []contrast{{accuracy, weighted, []string{unweighted, earlyStopping, cleanlab}}, {findings, weighted, []string{cleanlab}}},
		recipe:    network + start, try: study.try,
	}
	r, err := c.run(ctx, settings)
	if err != nil {
		return nil, err
	}
	for _, name := range r.cases {
		addGapClosed(r, name)
	}
	length := ""
	if study.recipe.Steps != 0 {
		length = fmt.Sprintf(" for %d steps", study.recipe.Steps)
	}
	return r.report(fmt.Sprintf("%s, trained%s on %d %s.", network, length, study.clean.Len(), study.source))
}

// addGapClosed gives each trial of a case its gain over plain training, as a share
// of the oracle's mean gain. One seed's gap is too unsteady to divide by.
func addGapClosed(r *results, caseName string) {
	gaps := r.differences(caseName, labelOracle, unweighted, "accuracy")
	if len(gaps) == 0 || gaps.mean() < leastGap {
		return
	}
	for key, found := range r.outcomes {
		if key.Case == caseName && key.Method != unweighted && key.Method != labelOracle {
			plain := r.outcomes[trialKey{caseName, unweighted, key.Seed}]
			found.Numbers[gapClosed] = (found.Numbers["accuracy"] - plain.Numbers["accuracy"]) / gaps.mean()
		}
	}
}
