// Package model is all that a run knows of a network: one interface, with an adapter
// each for the perceptron, the ResNet, a caller's own classifier and the detectors.
package model

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/metrics"
	"github.com/go-spl/spl/models/mlp"
	"github.com/go-spl/spl/models/rcnn"
	"github.com/go-spl/spl/models/resnet"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/online"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/run/internal/data"
	"github.com/go-spl/spl/train"
)

// A Model is a kind of network. To train, a run calls its methods in this order, up
// to Write. To predict, it calls Restore and Predict.
type Model interface {
	Traits() Traits
	// Resolve fills in the defaults, and refuses the options that the model has no use for.
	Resolve(Options) (Options, error)
	// Table returns the default way from the model's outputs to weights, under the named pace.
	Table(set *dataset.Set, plan online.Plan, pace string) online.Settings
	// Prepare fixes the network for the job's data.
	Prepare(context.Context, Job) (Prepared, error)
	// Problem returns what to train, and adds to the loop what the model needs of it.
	Problem(loop *train.Settings) train.Problem
	// Score rates the model on the held-out images, or on a sample of them.
	Score(ctx context.Context, all bool) (Score, error)
	// Conclude puts an outcome in the model's own terms.
	Conclude(*Outcome) error
	// Write writes the files of its traits.
	Write(ctx context.Context, dir string, o *Outcome) error

	// Restore takes the network from a checkpoint, and refuses one that cannot be built.
	Restore(Stored, data.Known, *train.State) error
	// Predict applies the parameters in the engine. The batch is that of training.
	Predict(ctx context.Context, engine nn.Engine, batch int, request data.Request) (*Predictions, error)
}

// Named returns a new model. An empty name means the caller's network, or else the perceptron.
func Named(name string, network Network) (Model, error) {
	switch {
	case name == "own" || name == "" && network != nil:
		return &own{build: network}, nil
	case network != nil:
		return nil, fmt.Errorf("a network of your own is given, but the model is %s", name)
	case name == "mlp" || name == "":
		return &perceptron{}, nil
	case name == "resnet":
		return &residual{}, nil
	case name == "faster-rcnn" || name == "mask-rcnn":
		return &detector{needs: data.Needs{Model: name, Boxes: true, Masks: name == "mask-rcnn"}}, nil
	}
	return nil, fmt.Errorf("unknown model %q; choose mlp, resnet, faster-rcnn or mask-rcnn", name)
}

// Traits are what holds of a model whatever its options.
type Traits struct {
	data.Needs
	// Pace is its default.
	Pace string
	// Light says that a batch takes less time to load than to hand over from another goroutine.
	Light bool
	// Files are those that Write may write.
	Files []string
}

// The files that models write.
const (
	weightsFile    = "weights.csv"
	suspectsFile   = "suspects.png"
	modelFile      = "model.safetensors"
	detectionsFile = "detections.json"
	foundFile      = "detections.png"
)

// A Job is what a model is to learn, and where.
type Job struct {
	*data.Data
	Options
	Engine     nn.Engine
	Pretrained *Pretrained // may be nil
}

// Stored is what is fixed of a network before training, as a checkpoint has it. One of its fields is set.
type Stored struct {
	Perceptron *mlp.Model    `json:"model,omitempty"`
	ResNet     *resnet.Model `json:"resnet,omitempty"`
	Detector   *rcnn.Model   `json:"detector,omitempty"`
}

var errUnsuited = errors.New("its model does not suit its images")

// Prepared is a model that is ready to train.
type Prepared struct {
	Stored Stored
	Known  data.Known
	Start  nn.Tensors // pretrained values, or nil
}

// A Score is how well a model does on some images. What does not apply is nil.
type Score struct {
	Accuracy     *float64
	Boxes, Masks *metrics.Result
	Detections   []dataset.Detection
	Notes        []string
}

// An Outcome is the end of a run.
type Outcome struct {
	train.Result
	Score
	Difficulty  []float64
	Regularizer regularizer.Regularizer // nil for plain training
	Sampled     bool                    // whether a sampler drew the batches
	Cutoff      float64                 // the one asked for, or 0
	// Reasons, which Conclude may set, says why each image is flagged.
	Reasons []string
}

// Predictions are a classifier's Rows, or the Detections in a Set.
type Predictions struct {
	Score
	Rows []Prediction
	Set  *dataset.Set
}

// A Prediction is the likeliest class of one image.
type Prediction struct {
	data.Row
	Class       int
	Name        string
	Probability float64
}
