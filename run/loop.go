package run

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/online"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/run/internal/model"
	"github.com/go-spl/spl/sampler"
	"github.com/go-spl/spl/train"
)

// loopSettings checks a resolved recipe, and says it in the terms of package train.
// The table is the model's default.
func (r Recipe) loopSettings(table online.Settings, samples int, own Own) (s train.Settings, err error) {
	s = train.Settings{Steps: r.Steps, Batch: r.Batch, Rate: r.Rate, Seed: r.Seed, Plain: r.Regularizer == none, Table: table}
	if err := cmp.Or(r.checkNumbers(), r.checkSampler()); err != nil {
		return s, err
	}
	s.RateWarmUp, s.ClipNorm = *cmp.Or(r.RateWarmUp, new(0)), *cmp.Or(r.Clip, new(0.0))
	if s.Optimizer, err = r.optimizer(); err != nil {
		return s, err
	}
	decays := map[string]train.Decay{"": train.Cosine, "constant": train.Constant, "drops": train.Drops(0.1, 2./3, 8./9)}
	if s.Decay = decays[r.Decay]; s.Decay == nil {
		return s, fmt.Errorf("unknown decay %q; choose cosine, drops or constant", r.Decay)
	}
	if !s.Plain {
		s.Table, err = r.tableSettings(table, samples, own)
	} else if r.Gamma != 0 || r.WarmUp != 0 || r.Cutoff != 0 || r.Pace != "" {
		err = errors.New("gamma, warm-up, pace and cutoff do nothing with the regularizer none")
	}
	return s, err
}

func (r Recipe) checkNumbers() error {
	switch {
	case r.Steps < 1 || r.Steps > model.MaxSteps:
		return fmt.Errorf("the number of steps is %d; it must be between 1 and %d", r.Steps, model.MaxSteps)
	case r.Batch < 1:
		return fmt.Errorf("the batch size is %d; it must be positive", r.Batch)
	case !(r.Rate > 0 && r.Rate <= math.MaxFloat32):
		return fmt.Errorf("the learning rate is %v; it must be positive and finite", r.Rate)
	case r.RateWarmUp != nil && *r.RateWarmUp < 0:
		return fmt.Errorf("the rate's warm-up is %d steps; it cannot be negative", *r.RateWarmUp)
	case r.Clip != nil && !(*r.Clip >= 0 && *r.Clip <= math.MaxFloat32):
		return fmt.Errorf("the clip is %v; it must be finite and not negative", *r.Clip)
	case min(r.Size, r.MaxSize) < 0 || max(r.Size, r.MaxSize) > model.MaxSide:
		return fmt.Errorf("the size is %d and the max-size %d; they must be between 1 and %d pixels", r.Size, r.MaxSize, model.MaxSide)
	case r.Validations < 0 || r.Validations > logEntries:
		return fmt.Errorf("the number of validations is %d; it must be between 1 and %d", r.Validations, logEntries)
	}
	return nil
}

func (r Recipe) optimizer() (nn.Optimizer, error) {
	switch r.Optimizer {
	case "sgd":
		return nn.SGD{Momentum: 0.9, WeightDecay: *cmp.Or(r.WeightDecay, new(0.0))}.Resolve()
	case "adamw":
		return nn.AdamW{WeightDecay: *cmp.Or(r.WeightDecay, new(0.01))}.Resolve()
	}
	return nil, fmt.Errorf("unknown optimizer %q; choose sgd or adamw", r.Optimizer)
}

func (r Recipe) samplerSettings() sampler.Settings {
	return sampler.Settings{
		Kind: sampler.Kind(r.Sampler), Seed: r.Seed, Batch: r.Batch, Steps: r.Steps,
		Alpha: r.Alpha, Gamma: r.SamplerGamma, K: r.K, Scaling: sampler.Scaling(r.Scaling), Threshold: r.RepeatThreshold,
	}
}

func (r Recipe) checkSampler() error {
	if r.Sampler == "" {
		return nil
	}
	if !slices.Contains(sampler.Kinds(), sampler.Kind(r.Sampler)) {
		return fmt.Errorf("unknown sampler %q; choose shuffle, or one of %v", r.Sampler, sampler.Kinds())
	}
	return r.samplerSettings().Validate()
}

// tableSettings changes the model's default where the recipe says so.
func (r Recipe) tableSettings(s online.Settings, samples int, own Own) (online.Settings, error) {
	switch names := regularizer.Names(); {
	case r.WarmUp < 1 || r.WarmUp > r.Steps:
		return s, fmt.Errorf("the warm-up is %d steps; it must be between 1 and the run's %d", r.WarmUp, r.Steps)
	case !(r.Cutoff >= 0 && r.Cutoff <= math.MaxFloat32):
		return s, fmt.Errorf("the cutoff is %v; it must be positive and finite", r.Cutoff)
	case !(r.Share >= 0 && r.Share <= 1):
		return s, fmt.Errorf("the share is %v; it must be over 0 and at most 1", r.Share)
	case !slices.Contains(names, r.Regularizer):
		return s, fmt.Errorf("unknown regularizer %q; choose from %s, or none", r.Regularizer, strings.Join(names, ", "))
	}
	weights, err := own.regularizer(r)
	s.Weigher, s.WarmUp = cmp.Or(own.Prior, mm.Plain(weights)), r.WarmUp
	every, half := r.plan(samples).Gradual(r.WarmUp)
	grows := r.Pace == "share" || r.Pace == "geometric"
	if grows || s.Every != 0 {
		s.Every = every
	}
	switch {
	case r.Pace != "" && !grows && !slices.Contains(model.Rules, r.Pace):
		err = fmt.Errorf("unknown pace %q; choose %s, cutoff, share or geometric", r.Pace, strings.Join(model.Rules, ", "))
	case !grows && r.Share != 0, r.Pace != "" && r.Cutoff != 0:
		err = errors.New("a cutoff is for the pace cutoff, and a share for the paces share and geometric")
	case own.Pace != nil:
		s.Pace = own.Pace
	case r.Pace == "share":
		s.Pace = mm.Share{To: r.Share, Paces: half}
	case r.Pace == "geometric":
		s.Pace = mm.Geometric{Until: r.Share}
	case r.Cutoff != 0:
		s.Pace = mm.Cutoff{Loss: r.Cutoff}
	}
	return s, err
}
