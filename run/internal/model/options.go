package model

import (
	"cmp"
	"fmt"

	"github.com/go-spl/spl/models/resnet"
)

// The limits of a run's steps, and of an image's side as a network sees it.
const (
	MaxSteps = 1_000_000_000
	MaxSide  = 4096
)

// Options are the fields of run.Recipe that depend on the model, and what their defaults depend on.
type Options struct {
	Hidden                           []int
	Dropout, Jitter                  *float64
	Backbone                         string
	Size, MaxSize                    int
	NoAugment, Freeze                bool
	Steps, Batch, Validations, Folds int
	Optimizer, Pace                  string
	Rate                             float64
	RateWarmUp                       *int
	WeightDecay, Clip                *float64

	Samples    int
	Pretrained bool
}

// convolutional fills in and checks what all the networks with a backbone share. The
// rates are the defaults for SGD, and for AdamW with any backbone but the tiny one.
func (o Options) convolutional(model string, sgdRate, adamRate float64) (Options, error) {
	o.Backbone, o.Validations = cmp.Or(o.Backbone, string(resnet.Tiny)), cmp.Or(o.Validations, 5)
	o.RateWarmUp = cmp.Or(o.RateWarmUp, new(min(max(0, o.Steps)/10, 500)))
	if o.Backbone == string(resnet.Tiny) {
		adamRate = smallAdamRate
	} else if o.Pretrained {
		o.Optimizer = cmp.Or(o.Optimizer, "sgd")
	}
	if o.Optimizer = cmp.Or(o.Optimizer, "adamw"); o.Optimizer == "sgd" {
		o.WeightDecay = cmp.Or(o.WeightDecay, new(1e-4))
	}
	o.defaultRate(sgdRate, adamRate)
	if len(o.Hidden) > 0 || o.Dropout != nil {
		return o, fmt.Errorf("hidden and dropout do nothing with the model %s", model)
	}
	if (resnet.Body{Backbone: resnet.Backbone(o.Backbone)}).Validate() != nil {
		return o, fmt.Errorf("unknown backbone %q; choose tiny, resnet18, resnet50 or resnet101", o.Backbone)
	}
	return o, nil
}

// smallAdamRate is twice the usual: small networks bear it, and their runs are short.
const smallAdamRate = 0.002

func (o *Options) defaultRate(sgd, adam float64) {
	if o.Optimizer == "adamw" {
		sgd = adam
	}
	o.Rate = cmp.Or(o.Rate, sgd)
}
