// Package model is all that a run knows of a network: one interface, with an adapter
// each for the perceptron, the ResNet, a caller's own classifier and the detectors.
package model

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-spl/spl/audit"
	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/metrics"
	"github.com/go-spl/spl/mm"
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
// to Export. To predict, it calls Restore and Predict.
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
	// Conclude puts an outcome in the model's own terms, and finds the annotations to check.
	Conclude(context.Context, *Outcome) error
	// Write writes the files of its traits.
	Write(ctx context.Context, dir string, o *Outcome) error
	// Export writes parameters for other programs, if the model has a twin in PyTorch.
	Export(path string, params nn.Tensors) error

	// Restore takes the network from a checkpoint, and refuses one that cannot be built.
	Restore(Stored, data.Known, *train.State) error
	// Predict applies the parameters in the engine. The batch is that of training.
	Predict(ctx context.Context, engine nn.Engine, batch int, request data.Request) (*Predictions, error)
}

// Named returns a new model. An empty name means the caller's network, or else the perceptron.
func Named(name string, network Network, pretrained, freeze bool) (Model, error) {
	switch {
	case freeze && name != "resnet" && name != "faster-rcnn" && name != "mask-rcnn":
		return nil, errors.New("freeze is for the models resnet, faster-rcnn and mask-rcnn")
	case name == "own" || name == "" && network != nil:
		return &own{build: network}, nil
	case network != nil:
		return nil, fmt.Errorf("a network of your own is given, but the model is %s", name)
	case name == "mlp" || name == "":
		return &perceptron{}, nil
	case name == "resnet" && freeze:
		return &frozen{}, nil
	case name == "resnet" && pretrained:
		return &tuned{}, nil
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
	// Exports says that Export writes a file, and Files are those that Write may write.
	Exports bool
	Files   []string
}

// The files that models write.
const (
	weightsFile    = "weights.csv"
	boxesFile      = "boxes.csv"
	suspectsFile   = "suspects.png"
	confusionFile  = "confusion.csv"
	detectionsFile = "detections.json"
	foundFile      = "detections.png"
)

// A Job is what a model is to learn, and where.
type Job struct {
	*data.Data
	Options
	Seed       uint64
	Engine     nn.Engine
	Pretrained *Pretrained // may be nil
	Earlier    *Stored     // that of the run to resume, or nil
	StepsDone  int         // by that run
	// Features are a frozen classifier's, which it computes unless they are there.
	Features *Features
	// BoxWeigher gives the v-step for boxes of the given classes, under the pace Boxes.
	BoxWeigher func(classes []int) (mm.Weigher, error)
	NewEngine  func() (nn.Engine, error)
	Progress   func(what string, done, total int)
}

// Stored is what is fixed of a network before training, as a checkpoint has it.
type Stored struct {
	Perceptron *mlp.Model    `json:"model,omitempty"`
	ResNet     *resnet.Model `json:"resnet,omitempty"`
	Detector   *rcnn.Model   `json:"detector,omitempty"`
	Head       *Head         `json:"head,omitempty"` // with a ResNet that is frozen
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
	Accuracy, Loss *float64
	PerClass       map[string]float64 // the accuracy, by label
	confusion      confusions
	Boxes, Masks   *metrics.Result
	Detections     []dataset.Detection
	Notes          []string
}

// An Outcome is the end of a run.
type Outcome struct {
	train.Result
	Score
	Difficulty  []float64
	Regularizer regularizer.Regularizer // nil for plain training
	Sampled     bool                    // whether a sampler drew the batches
	Cutoff      float64                 // the one asked for, or 0
	Loop        train.Settings

	// The rest is what Conclude may add.
	Reasons    []string // why each image is flagged
	BoxWeights []rcnn.WeightedBox
	Findings   []audit.Finding
	WrongShare *float64
}

// Predictions are a classifier's Rows, or the Detections in a Set.
type Predictions struct {
	Score
	Rows          []Prediction
	Probabilities [][]float64 // if they were asked for
	Set           *dataset.Set
}

// A Prediction is the likeliest class of one image.
type Prediction struct {
	data.Row
	Class       int
	Name        string
	Probability float64
}
