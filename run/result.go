package run

import (
	"github.com/go-spl/spl/audit"
	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/metrics"
	"github.com/go-spl/spl/models/rcnn"
	"github.com/go-spl/spl/run/internal/model"
)

// Metrics are a run's headline numbers, as metrics.json holds them.
type Metrics struct {
	// Accuracy is the share of the held-out images classified rightly. It is
	// nil if there are none, and for a detector.
	Accuracy *float64 `json:"accuracy,omitempty"`
	Precision
	// Samples and HeldOut count the images.
	Samples int `json:"samples"`
	HeldOut int `json:"held_out"`
	// Flagged counts the training images whose weight is under one half.
	Flagged int `json:"flagged"`
	// Lambda is the last age, or 0 for plain training.
	Lambda float64 `json:"lambda"`
	Steps  int     `json:"steps"`
	// WrongShare is a classifier's estimate of the share of wrong training labels.
	WrongShare *float64 `json:"wrong_share,omitempty"`
	// HeldOutLoss is a classifier's mean cross-entropy on the held-out images.
	HeldOutLoss *float64 `json:"held_out_loss,omitempty"`
	// BestStep is the step of the log with the highest accuracy or AP, if any was scored.
	BestStep int `json:"best_step,omitempty"`
}

// Precision is a detector's average precision, as fractions. What was not
// measured is nil.
type Precision struct {
	// AP50 is that of the boxes at an overlap of one half, and AP the protocol's
	// headline figure.
	AP50 *float64 `json:"ap50,omitempty"`
	AP   *float64 `json:"ap,omitempty"`
	// MaskAP50 and MaskAP are the same for masks.
	MaskAP50 *float64 `json:"mask_ap50,omitempty"`
	MaskAP   *float64 `json:"mask_ap,omitempty"`
	// Protocol is the data's own.
	Protocol metrics.Protocol `json:"protocol,omitempty"`
}

// An Entry is a line of the log.
type Entry struct {
	Step int `json:"step"`
	// Loss is the weighted training loss, averaged since the last entry, and Terms
	// are a detector's parts of it.
	Loss  float64 `json:"loss"`
	Terms Terms   `json:"terms,omitzero"`
	// Rate, Lambda and Admitted are those of [train.Progress].
	Rate     float64 `json:"rate"`
	Lambda   float64 `json:"lambda"`
	Admitted float64 `json:"admitted"`
	// Accuracy or Precision is on the held-out images, if they were scored at this step.
	Accuracy *float64 `json:"accuracy,omitempty"`
	Precision
	HeldOutLoss *float64 `json:"held_out_loss,omitempty"`
}

func (e *Entry) take(score model.Score) {
	e.Accuracy, e.HeldOutLoss, e.Precision = score.Accuracy, score.Loss, precisionOf(score)
}

func precisionOf(score model.Score) (p Precision) {
	if boxes := score.Boxes; boxes != nil {
		p.AP50, p.AP, p.Protocol = new(boxes.AP50), new(boxes.AP), boxes.Protocol
	}
	if masks := score.Masks; masks != nil {
		p.MaskAP50, p.MaskAP = new(masks.AP50), new(masks.AP)
	}
	return p
}

// Terms are the parts of a detector's loss, each image's taken as if it were alone
// in its batch.
type Terms struct {
	// Objectness and Proposal are the region proposal network's: whether there is an
	// object, and where.
	Objectness float64 `json:"objectness"`
	Proposal   float64 `json:"proposal"`
	// Class, Box and Mask are the heads'.
	Class float64 `json:"class"`
	Box   float64 `json:"box"`
	Mask  float64 `json:"mask,omitempty"`
}

// A Result is what a run found.
type Result struct {
	Metrics
	// Losses and Weights are those of the training images, in order. A classifier's
	// loss is −ln P(the label is right) under the pace "noise", and otherwise the hinge
	// loss at the image's last visit, with that step's dropout. A detector's is how far
	// the image stands out from the others, in robust deviations.
	Losses, Weights []float64
	Log             []Entry
	// Findings are the annotations to check, the surest first.
	Findings []audit.Finding
	// Notes are for the user to read, one sentence each.
	Notes []string

	// Recipe is the run's, with its defaults filled in. Split and ValSplit are the
	// parts of the data that were used, if it has parts.
	Recipe          Recipe
	Split, ValSplit string
	// Classes are the names of the training images' classes.
	Classes []string
	// Difficulty has each training image's score. It is nil if nothing used one.
	Difficulty []float64
	// Draws counts the times that each training image was drawn, and Objects the
	// objects drawn of each class. They are nil for a classifier without a sampler.
	Draws, Objects []int

	// PerClass is a classifier's accuracy on the held-out images of each label.
	PerClass map[string]float64

	// The rest is a detector's.

	// Terms has the training images' losses under the final model, by the names of
	// their columns in weights.csv. They leave out what the weights of boxes do.
	Terms map[string][]float64
	// Reasons says of each training image why it is flagged, or is empty if it is not:
	// "empty boxes", "wrong classes", "wrong masks", "poor fit", as when objects are
	// left out, or "prior" if its loss alone would have let it in.
	Reasons []string
	// BoxWeights are the rows of boxes.csv, under the pace "boxes".
	BoxWeights []rcnn.WeightedBox
	// Detections are those in the held-out images, and Boxes and Masks their scores,
	// with each class's. All index the held-out set. Masks is nil for Faster R-CNN.
	Detections   []dataset.Detection
	Boxes, Masks *metrics.Result
}
