package run

import (
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/device"
	"github.com/go-spl/spl/run/internal/data"
)

// Settings describe a run. The zero value trains a perceptron on generated
// data, and writes nothing. Names may be in any letter case.
type Settings struct {
	// Data is a data set that package imageset opens. Empty means generated
	// digits for a classifier and generated scenes for a detector, some of them
	// wrongly annotated.
	Data string
	// Split is the part of Data to train on. Empty means trainval if Data also has
	// an annotated test split, and otherwise train.
	Split string
	// ValSplit is the part to score on, or "none". Empty means val, else test
	// (t10k in an IDX folder), if Data has it and it is not trained on.
	ValSplit string
	// ValData is the data set to score on, if that is not Data.
	ValData string
	// ValShare is the share of the training images, of each class alike, to score on in
	// place of any other. They are not trained on. Zero means none.
	ValShare float64
	// Images and HeldOut take the place of Data for a caller who has read or
	// made a classifier's images. HeldOut may be nil.
	Images, HeldOut *dataset.Images
	// Set and HeldOutSet do so for any model. HeldOutSet may be nil. A run changes
	// neither, so several runs at once can share them.
	Set, HeldOutSet *dataset.Set

	// Corrections is the file that review.html saves. The run trains on the images as
	// reviewed, and one that the reviewer has vouched for keeps a weight of 1.
	Corrections string
	// Folds is the number of further, plain runs by which a classifier's findings are
	// judged out of fold, or 1 for none. Zero means 5 for a perceptron or a frozen
	// network with a regularizer and under 2000 images, and otherwise none.
	Folds int

	// Preset fills in what the Recipe leaves at zero with a set-up of Soviany's
	// "Curriculum Learning with Diversity": "voc" or "cityscapes". Empty means none.
	Preset string
	Recipe
	// Priors add what is known beforehand about the weights.
	Priors Priors
	// Own has the parts that the caller has written.
	Own Own
	// Difficulty is a file of id,score, high for the hard images, and Scores are the
	// same in memory, in the order of the training images. They feed the sampler and
	// the Region of the Priors. With neither, the built-in estimator scores the images,
	// but not for the sampler "balanced".
	Difficulty string
	Scores     []float64
	// Pretrained is a safetensors file of starting weights under torchvision's names: a
	// whole model or, for a detector, a classifier. It may also be the name of a
	// repository on Hugging Face, such as "timm/resnet18.a1_in1k", or a copy of its
	// folder. Empty means none.
	Pretrained string
	// Features, if not nil, are those of a classifier with Freeze. A run fills them in if
	// they are empty, so that later runs on the same images need not compute them.
	Features *Features

	// Out is the run's folder. Empty means that nothing is written.
	Out string
	// CheckpointEvery is the number of steps between checkpoints. There is also
	// one at the end, and on cancellation. Zero means 1000, or 200 for a
	// convolutional network on the CPU.
	CheckpointEvery int
	// Resume continues the run in Out, or starts it if there is no checkpoint. A
	// finished run may be given more Steps.
	Resume bool
	// Device is where to compute: "cpu", "cuda", "cuda:N" or "xla". Empty means "cpu". A
	// run may be resumed on another.
	Device string
	GPU    GPU
	// Progress, if not nil, is told of each step.
	Progress func(done, total int)
	// Preparing, if not nil, is told of long work apart from the steps, such as a download.
	Preparing func(what string, done, total int)
	// Logged, if not nil, is given each entry as it joins the log.
	Logged func(Entry)
}

// Features are what a frozen backbone makes of the images: a row for each, in order.
type Features struct{ Training, HeldOut [][]float32 }

// GPU says how to use the device "cuda" or "xla". The zero value works for "cuda".
type GPU struct {
	// Plugin is the path of the PJRT plugin. Empty means that CUDA's is looked for.
	Plugin string
	// Replicas is the number of devices that share each batch. Zero means 1.
	Replicas int
	// Precision is "bfloat16", which is mixed, or "float32". Empty means "bfloat16" for "cuda".
	Precision string
	// Deterministic makes a run repeat exactly, at some cost in speed.
	Deterministic bool
}

// On returns the settings of the named device.
func (g GPU) On(name string) device.Settings {
	return device.Settings{Name: strings.TrimSpace(name), Plugin: g.Plugin, Replicas: g.Replicas, Precision: g.Precision, Deterministic: g.Deterministic}
}

// A Recipe is the settings that, with the data, decide what a run learns. A
// setting that its model, pace or sampler has no use for is an error.
type Recipe struct {
	// Model is "mlp", "resnet", "faster-rcnn" or "mask-rcnn". Empty means "mlp",
	// or "resnet" with pretrained weights, or "own" with an [Own] network.
	Model string `json:"model"`
	// Hidden holds the widths of the perceptron's hidden layers. Empty means one of 256.
	Hidden []int `json:"hidden"`
	// Dropout is that of the perceptron, or of a frozen ResNet's features. Nil means 0.25.
	Dropout *float64 `json:"dropout"`
	// Backbone is "tiny", "resnet18", "resnet50" or "resnet101", for any model but
	// the perceptron. Empty means that of the pretrained file, or else "tiny".
	Backbone string `json:"backbone,omitempty"`
	// Size is the length in pixels of an image's shorter side as a detector sees it,
	// unless the longer would pass MaxSize. A classifier sees a square of this side.
	// Zero means sizes that suit the data and the backbone.
	Size    int `json:"size,omitempty"`
	MaxSize int `json:"max_size,omitempty"`
	// Freeze trains only what lies on top of a pretrained backbone. A classifier then
	// computes each image's features once, without augmentation.
	Freeze bool `json:"freeze,omitempty"`
	// NoAugment turns off the random flips and shifts or changes of size.
	NoAugment bool `json:"no_augment,omitempty"`
	// Jitter is a detector's [rcnn.Model.Jitter]. Nil means that of [rcnn.New].
	Jitter *float64 `json:"jitter,omitempty"`

	// Steps is the number of batches. Zero means 4000 for a classifier, or 1000 on
	// generated data. For a detector it means 12 passes, and at least 1000.
	Steps int `json:"steps"`
	// Batch is the number of images in each. Zero means 100 for the perceptron, 32
	// for a ResNet and 4 for a detector. It is never more than there are.
	Batch int `json:"batch"`
	// Optimizer is "sgd", with a momentum of 0.9, or "adamw". Empty means "sgd" for
	// the perceptron and for a pretrained ResNet backbone, and otherwise "adamw".
	Optimizer string `json:"optimizer"`
	// Rate is the highest learning rate. Zero means one that suits the model and the
	// optimizer: for the perceptron, 0.1 with SGD and 0.002 with AdamW.
	Rate float64 `json:"rate"`
	// Decay is how the rate falls: "cosine", "constant", or "drops", to a tenth after
	// two thirds of the run and again after eight ninths. Empty means "cosine".
	Decay string `json:"decay,omitempty"`
	// RateWarmUp is the number of steps over which the rate first rises. Nil means
	// none for the perceptron, and otherwise a tenth of the run, up to 500.
	RateWarmUp *int `json:"rate_warm_up,omitempty"`
	// WeightDecay is the optimizer's. Nil means 0.01 for AdamW. For SGD it means
	// none in the perceptron, and otherwise 0.0001.
	WeightDecay *float64 `json:"weight_decay,omitempty"`
	// Clip is the gradient's greatest length, or 0 for no limit. Nil means 10 for a
	// detector, and otherwise no limit.
	Clip *float64 `json:"clip,omitempty"`

	// Sampler is one of [sampler.Kinds]. Empty means "shuffle": passes in random order.
	Sampler string `json:"sampler,omitempty"`
	// DifficultyFromLosses gives the sampler the run's own losses, after each epoch or tenth of the run, whichever is shorter.
	DifficultyFromLosses bool `json:"difficulty_from_losses,omitempty"`
	// The next five are those of [sampler.Settings]. Each sampler ignores what it has no use for.
	Alpha           *float64 `json:"alpha,omitempty"`
	SamplerGamma    *float64 `json:"sampler_gamma,omitempty"`
	K               float64  `json:"k,omitempty"`
	Scaling         string   `json:"scaling,omitempty"`
	RepeatThreshold float64  `json:"repeat_threshold,omitempty"`

	// Regularizer is one of [regularizer.Names], or "none" for plain training.
	// Empty means "exp" under the pace "noise", and otherwise "hard".
	Regularizer string `json:"regularizer"`
	// Gamma is the regularizer's own setting, as [regularizer.Named] takes it.
	Gamma float64 `json:"gamma"`
	// WarmUp is the number of steps in which every weight is 1. Zero means three epochs
	// but at least 30 steps under the pace "noise", six and 100 under a classifier's
	// others, and two and 200 for a detector; and at most half the run. Fine-tuning takes one under "noise".
	WarmUp int `json:"warm_up"`
	// Pace is how λ moves: "cutoff" holds it at Cutoff, and "share" and "geometric"
	// are [mm.Share] and [mm.Geometric], which grow from half the images to Share.
	// A classifier also has "noise", which is [online.Classifier], and "pairs", which is
	// [online.Pairs]. A detector has "boxes", which adds weights for single boxes to "cutoff".
	// Empty means "share" if Share is set; "cutoff" if Cutoff is; a resumed run's own; "boxes"
	// for a detector; "pairs" if a Regularizer or the norm L21 is named; and otherwise "noise".
	Pace string `json:"pace,omitempty"`
	// Cutoff is the loss at which a weight is one half, under the pace "cutoff". A
	// classifier's is the hinge loss, and zero means that [online.Disputed] picks it,
	// between 1 and 4. A detector's is in robust deviations, and zero means 3.
	Cutoff float64 `json:"cutoff"`
	// Share is the admitted share at which a growing pace stops. Zero means 0.8.
	Share float64 `json:"share,omitempty"`

	// Validations is the number of times that the held-out images are scored, up to
	// 20. Zero means 20 for the perceptron, and otherwise 5. But for the last time,
	// a ResNet is scored on at most 2000 of them and a detector on at most 200.
	Validations int `json:"validations,omitempty"`
	// Seed sets every random choice.
	Seed uint64 `json:"seed"`
}

const none = "none" // as a regularizer

func (s Settings) engine() (nn.Engine, error) { return device.Open(s.GPU.On(s.Device)) }

func (s Settings) preparing(what string, done, total int) {
	if s.Preparing != nil {
		s.Preparing(what, done, total)
	}
}

func (s Settings) source() data.Source {
	return data.Source{
		Data: s.Data, Split: s.Split, ValData: s.ValData, ValSplit: s.ValSplit, ValShare: s.ValShare, Corrections: s.Corrections,
		Images: s.Images, HeldOut: s.HeldOut, Set: s.Set, HeldOutSet: s.HeldOutSet, Seed: s.Seed,
	}
}
