package experiments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-spl/spl/dataset/scenes"
	"github.com/go-spl/spl/run"
)

// The cases of the samplers' comparison, and its methods.
const (
	boxDetector, maskDetector = "faster-rcnn", "mask-rcnn"

	uniformDraws, easyFirst, hardFirst, diverseDraws = "uniform", "curriculum", "inverse", "diverse"
	balancedDraws, repeatFactors                     = "balanced", "repeat-factor"
	// pacedDraws adds self-paced weights, with SPLD and an SPCL region.
	pacedDraws = "diverse + SPL"
)

var samplerMethods = []string{uniformDraws, easyFirst, hardFirst, diverseDraws, balancedDraws, repeatFactors, pacedDraws}

// unbalancedScenes and their steps were chosen on seeds from 1000, by the uniform
// sampler alone: its AP is far from 1, and falls with a class's rarity.
var unbalancedScenes = scenes.Settings{Train: 500, Val: 600, Size: 64, Classes: 6, MaxObjects: 12}

const sceneSteps, realSteps, samplerSeeds = 400, 1000, 3

// A sweep varies one setting of the diverse sampler, around its usual value.
type sweep struct {
	setting, unit string
	values        []float64
	usual         float64
	set           func(r *run.Recipe, value float64)
}

var sweeps = []sweep{
	{"alpha", "", []float64{0, 0.25, 0.5, 0.75}, 0.5, func(r *run.Recipe, x float64) { r.Alpha = &x }},
	{"gamma", "/steps", []float64{0, 1, 5}, 1, func(r *run.Recipe, x float64) { r.SamplerGamma = new(x / float64(r.Steps)) }},
	{"k", "", []float64{1, 5, 10}, 5, func(r *run.Recipe, x float64) { r.K = x }},
}

func (s sweep) label(value float64) string { return fmt.Sprintf("%s %v%s", s.setting, value, s.unit) }

// method names the trials that have the value.
func (s sweep) method(value float64) string {
	if value == s.usual {
		return diverseDraws
	}
	return s.label(value)
}

func sweepMethods() (methods []string) {
	for _, s := range sweeps {
		for _, value := range s.values {
			if value != s.usual {
				methods = append(methods, s.method(value))
			}
		}
	}
	return methods
}

// A samplerStudy is the comparison in Soviany's "Curriculum Learning with Diversity".
type samplerStudy struct {
	// shared is what all the runs have in common.
	shared run.Settings
	// real is nil for generated scenes, which are drawn anew for each seed.
	real   *scoredData
	scenes scenes.Settings
	// classes are the names, the commonest first.
	classes []string
}

func compareSamplers(ctx context.Context, settings Settings) (*Report, error) {
	study, err := newSamplerStudy(ctx, settings)
	if err != nil {
		return nil, err
	}
	return study.compare(ctx, settings)
}

func newSamplerStudy(ctx context.Context, settings Settings) (s *samplerStudy, err error) {
	s = &samplerStudy{scenes: unbalancedScenes, shared: run.Settings{
		Preset: strings.ToLower(strings.TrimSpace(settings.Preset)), Pretrained: settings.Pretrained, Device: settings.Device, GPU: settings.GPU,
		Recipe: run.Recipe{Steps: settings.Steps, Validations: 10},
	}}
	if settings.Data == "" {
		if settings.Preset != "" || settings.Difficulty != "" {
			return nil, errors.New("a preset and a difficulty file are for a real data set, and none is given")
		}
		// Scoring a small model's masks takes longer than training it.
		s.shared.Steps, s.shared.Validations = cmp.Or(settings.Steps, sceneSteps), 4
		sample, _, err := scenes.Generate(scenes.Settings{Train: 1, Val: 1, Classes: s.scenes.Classes})
		if err != nil {
			return nil, err
		}
		s.classes = sample.Set.ClassNames()
		return s, nil
	}
	if s.shared.Preset == "" {
		s.shared.Steps = cmp.Or(settings.Steps, realSteps)
	}
	if s.real, err = readScored(ctx, settings.Data, settings.Difficulty); err != nil {
		return nil, err
	}
	s.classes = classesByCount(s.real.Training)
	return s, nil
}

func isSwept(method string) bool { return !slices.Contains(samplerMethods, method) }

// compare runs the samplers on every case and the sweeps on one, in one comparison,
// so that both use the same trials of the diverse sampler.
func (s *samplerStudy) compare(ctx context.Context, settings Settings) (*Report, error) {
	c, err := s.comparison(ctx)
	if err != nil {
		return nil, err
	}
	if s.real != nil && len(settings.Cases) == 0 {
		c.cases = c.cases[:1] // most sets have no masks
	}
	if c.cases, err = pickNames("case", c.cases, settings.Cases); err != nil {
		return nil, err
	}
	if s.real == nil && slices.Contains(c.cases, boxDetector) {
		c.methods = slices.Concat(c.methods, sweepMethods())
	}
	if settings.Methods, err = pickNames("method", c.methods, settings.Methods); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(settings.Methods, isSwept) {
		settings.Methods = append(settings.Methods, diverseDraws)
	}
	r, err := c.run(ctx, settings)
	if err != nil {
		return nil, err
	}
	first := slices.IndexFunc(r.methods, isSwept)
	if first < 0 {
		return s.report(r, nil)
	}
	swept := *r
	swept.name, r.methods, swept.methods = r.name+"-sweeps", r.methods[:first], r.methods[first:]
	return s.report(r, &swept)
}

func (s *samplerStudy) comparison(ctx context.Context) (comparison, error) {
	start, err := digestPretrained(ctx, s.shared.Pretrained)
	if err != nil {
		return comparison{}, err
	}
	c := comparison{
		name: "samplers", cases: []string{boxDetector, maskDetector}, methods: samplerMethods,
		skips:    func(key trialKey) bool { return isSwept(key.Method) && key.Case != boxDetector },
		baseline: uniformDraws, repeats: samplerSeeds, traces: []trace{{overallAP.name, "step"}}, try: s.try,
		measures: slices.Concat([]measure{overallAP, rareAP}, stricterAPs, thirdAPs),
		recipe:   fmt.Sprintf("%q %d %d %s %+v", s.shared.Preset, s.shared.Steps, s.shared.Validations, start, s.scenes),
	}
	if s.real != nil {
		c.recipe += fmt.Sprint(s.real.training, s.real.heldOut)
	}
	if s.shared.Preset != "" {
		c.cases, c.workers = []string{s.shared.Preset}, 1 // one such run takes gigabytes
	}
	return c, nil
}
