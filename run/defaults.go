package run

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/online"
	"github.com/go-spl/spl/run/internal/data"
	"github.com/go-spl/spl/run/internal/model"
	"github.com/go-spl/spl/spld"
)

// presets are the paper's set-ups. It gives the models, the batch and the
// sampler, and trains without self-paced weights. It states no length or rate:
// those here are the usual ones for its data at a batch of 4.
var presets = map[string]Recipe{
	"voc": {
		Model: "faster-rcnn", Backbone: "resnet101", Size: 600, MaxSize: 1000, Steps: 17_500, Batch: 4, Rate: 0.004,
		Optimizer: "sgd", Decay: "drops", Regularizer: none, Sampler: "diverse", Alpha: new(0.5), SamplerGamma: new(6e-5), K: 5,
	},
	"cityscapes": {
		Model: "mask-rcnn", Backbone: "resnet50", Size: 1024, MaxSize: 2048, Steps: 48_000, Batch: 4, Rate: 0.005,
		Optimizer: "sgd", Decay: "drops", Regularizer: none, Sampler: "diverse", Alpha: new(0.5), SamplerGamma: new(6e-5), K: 5,
	},
}

// asked returns the recipe over its preset, with its names in one spelling, and its model.
// A default that was empty in the first release stays empty, so that its runs resume.
func (s Settings) asked() (Recipe, model.Model, error) {
	r := s.Recipe
	if s.Preset != "" {
		preset, ok := presets[data.Name(s.Preset, "")]
		if !ok {
			return r, nil, fmt.Errorf("unknown preset %q; choose voc or cityscapes", s.Preset)
		}
		r = r.over(preset)
	}
	unless := func(given, usual string) string {
		if given = data.Name(given, usual); given != usual {
			return given
		}
		return ""
	}
	if r.Model == "" && s.Pretrained != "" {
		r.Model = "resnet"
	}
	network, err := model.Named(data.Name(r.Model, ""), s.Own.Network, s.Pretrained != "", r.Freeze)
	if err != nil {
		return r, nil, err
	}
	r.Model, r.Regularizer, r.Optimizer = network.Traits().Model, data.Name(r.Regularizer, "hard"), data.Name(r.Optimizer, "")
	r.Backbone, r.Scaling = strings.ReplaceAll(data.Name(r.Backbone, ""), "-", ""), data.Name(r.Scaling, "")
	if (s.Own.Regularizer != nil || s.Own.Prior != nil) && r.Regularizer == none { // by a preset
		r.Regularizer = "hard"
	}
	if r.Pace == "" && r.Share != 0 {
		r.Pace = "share"
	}
	if r.Pace == "" && r.Cutoff == 0 && r.Regularizer != none && s.Own.Pace == nil {
		r.Pace = network.Traits().Pace
		if r.Pace == model.Noise && (s.Regularizer != "" || s.Priors.Norm == spld.L21) { // as in the first release
			r.Pace = model.Pairs
		}
	}
	r.Sampler, r.Decay, r.Pace = unless(r.Sampler, "shuffle"), unless(r.Decay, "cosine"), unless(r.Pace, "cutoff")
	return s.withRegularizer(r), network, s.Own.check(s)
}

// withRegularizer gives the recipe the regularizer of its pace, unless one was named.
func (s Settings) withRegularizer(r Recipe) Recipe {
	if s.Regularizer == "" && r.Regularizer != none {
		if r.Regularizer = "hard"; r.Pace == model.Noise {
			r.Regularizer = "exp"
		}
	}
	return r
}

// over returns r with what it leaves at zero taken from base.
func (r Recipe) over(base Recipe) Recipe {
	fields, fallback := reflect.ValueOf(&r).Elem(), reflect.ValueOf(base)
	for i := range fields.NumField() {
		if fields.Field(i).IsZero() {
			fields.Field(i).Set(fallback.Field(i))
		}
	}
	return r
}

// resolve returns the recipe with its defaults filled in, for a set of so many images.
func (r Recipe) resolve(network model.Model, samples int, s Settings) (Recipe, error) {
	if s.source().Generated() {
		r.Steps = cmp.Or(r.Steps, 1000)
	}
	o := r.options(s)
	o.Samples = samples
	o, err := network.Resolve(o)
	r.Hidden, r.Dropout, r.Backbone, r.Steps, r.Batch, r.Validations = o.Hidden, o.Dropout, o.Backbone, o.Steps, o.Batch, o.Validations
	r.Optimizer, r.Rate, r.RateWarmUp, r.WeightDecay, r.Clip = o.Optimizer, o.Rate, o.RateWarmUp, o.WeightDecay, o.Clip
	if r.Regularizer != none && r.WarmUp == 0 {
		r.WarmUp = network.Table(&dataset.Set{}, r.plan(samples), r.Pace).WarmUp
	}
	return r, err
}

// options returns what a model is told of the recipe.
func (r Recipe) options(s Settings) model.Options {
	return model.Options{
		Hidden: r.Hidden, Dropout: r.Dropout, Backbone: r.Backbone, Size: r.Size, MaxSize: r.MaxSize, NoAugment: r.NoAugment, Jitter: r.Jitter, Freeze: r.Freeze,
		Steps: r.Steps, Batch: r.Batch, Validations: r.Validations, Pace: r.Pace, Folds: s.Folds, Pretrained: s.Pretrained != "",
		Optimizer: r.Optimizer, Rate: r.Rate, RateWarmUp: r.RateWarmUp, WeightDecay: r.WeightDecay, Clip: r.Clip,
	}
}

func (r Recipe) plan(samples int) online.Plan {
	return online.Plan{Samples: samples, Batch: r.Batch, Steps: r.Steps}
}
