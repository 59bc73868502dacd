package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-spl/spl/audit"
	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/models/rcnn"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/run"
	"github.com/go-spl/spl/spld"
)

// Flags with no default of their own leave it to package run. They are pointers
// where it would read a typed 0 as "not given".
type trainCommand struct {
	Model  string `placeholder:"NAME" help:"The network: mlp (default), resnet, faster-rcnn or mask-rcnn."`
	Out    string `required:"" placeholder:"DIR" help:"The run's folder."`
	Preset string `placeholder:"NAME" help:"A set-up of Soviany's paper, which other flags change: voc (ResNet-101 Faster R-CNN) or cityscapes (ResNet-50 Mask R-CNN)."`

	Data     string   `group:"Data" placeholder:"PATH" help:"A VOC, COCO, YOLO, Cityscapes, class or IDX folder, a COCO JSON, or a CSV of images. Without it, generated digits or scenes, some wrongly annotated."`
	Split    string   `group:"Data" placeholder:"SPLIT" help:"The part to train on (default train, or trainval if there is a test split)."`
	ValSplit string   `group:"Data" placeholder:"SPLIT" help:"The part to score on, or none (default val, else test or t10k)."`
	ValShare *float64 `group:"Data" placeholder:"SHARE" help:"Score on this share of the training images, as for a folder without splits. They are then neither trained on nor checked (default: off)."`
	ValData  string   `group:"Data" placeholder:"PATH" help:"The data set to score on, if it is not --data."`

	Corrections string `group:"Findings" placeholder:"CSV" help:"Train on the data as reviewed: the file that review.html saves."`
	Folds       *int   `group:"Findings" placeholder:"K" help:"Judge a classifier's labels out of fold, by K further runs, or 1 for none (default 5 for mlp and --freeze on under 2000 images, unless training is plain)."`

	Backbone   string   `group:"Model" placeholder:"NAME" help:"tiny (default), resnet18, resnet50 or resnet101."`
	Pretrained string   `group:"Model" placeholder:"NAME" help:"Starting weights: a Hugging Face repository, such as timm/resnet18.a1_in1k, or a safetensors file with torchvision's names. It sets the default backbone, and makes resnet the default model."`
	Freeze     bool     `group:"Model" help:"Train only what lies on top of the pretrained backbone. A classifier then sees each image once, and is quick."`
	Size       *int     `group:"Model" placeholder:"PIXELS" help:"A detector's shorter side of an image, or the side of a classifier's square (default: to suit the data and backbone)."`
	MaxSize    *int     `group:"Model" placeholder:"PIXELS" help:"A detector's limit on the longer side."`
	Hidden     []int    `group:"Model" placeholder:"N" help:"Widths of the mlp's hidden layers (default 256)."`
	Dropout    *float64 `group:"Model" placeholder:"SHARE" help:"Share of the mlp's inputs and hidden units, or of frozen features, silenced in each step (default 0.25)."`

	Sampler         string   `group:"Sampler" placeholder:"NAME" help:"shuffle (default), which makes passes over the images, or as in spl sample: balanced, for classes of unequal size, diverse, repeat-factor, uniform, curriculum, inverse or classic."`
	Difficulty      string   `group:"Sampler" placeholder:"CSV" help:"A table of id,score, where higher is harder, for the sampler and --region (default: the built-in estimator, or none for balanced)."`
	FromLosses      bool     `name:"difficulty-from-losses" group:"Sampler" help:"Give the sampler the run's own losses for difficulties, after each epoch or tenth of the run, whichever is shorter."`
	Alpha           *float64 `group:"Sampler" placeholder:"A" help:"The part that difficulty plays beside diversity, from 0 to 1 (default 0.5)."`
	SamplerGamma    *float64 `group:"Sampler" placeholder:"G" help:"How fast the draws even out, per batch (default 1/steps for diverse, otherwise 5/steps)."`
	K               *float64 `group:"Sampler" placeholder:"K" help:"The power of the sampler's weights (default 5)."`
	Scaling         string   `group:"Sampler" placeholder:"NAME" help:"Of the difficulties: min-max (default), or rank for scores with a long tail."`
	RepeatThreshold *float64 `group:"Sampler" placeholder:"SHARE" help:"For repeat-factor: the share of the images under which a class is rare (default: the commonest class's)."`

	Regularizer string   `group:"Weights" placeholder:"NAME" help:"One of ${regularizers}, or none for plain training (default exp under the pace noise, otherwise hard)."`
	Gamma       *float64 `group:"Weights" placeholder:"G" help:"The setting of scad, mcp, mixture, polynomial or logarithmic."`
	WarmUp      *int     `group:"Weights" placeholder:"STEPS" help:"Steps in which every weight is 1 (default three epochs under the pace noise, or one for fine-tuning, otherwise six; for a detector two, and at least 200 steps)."`
	Pace        string   `group:"Weights" placeholder:"NAME" help:"noise (a classifier's default), which weighs each label by the probability that it is right; pairs (its default with --regularizer), with a cutoff for each label and rival class; boxes (a detector's default), which weighs each box as well as each image; cutoff, with one for all images; or share or geometric, which grow from half the images to --share."`
	Cutoff      *float64 `group:"Weights" placeholder:"LOSS" help:"One loss for all images at which a weight is one half. A classifier's is the hinge loss, and 1 flags every label that it disputes (default with --pace cutoff 1 to 4: higher if it disputes few). A detector's is in robust deviations (default 3)."`
	Share       *float64 `group:"Weights" placeholder:"S" help:"The share of the images that a growing pace ends by admitting (default 0.8)."`

	Group      string     `group:"Priors" placeholder:"KIND" help:"The groups that should each get weight: classes (default with --diversity) or clusters."`
	Clusters   *int       `group:"Priors" placeholder:"K" help:"How many clusters to find by k-means on thumbnails (default twice the classes)."`
	Region     bool       `group:"Priors" help:"Give weight to the easy images first, by the same difficulty as the sampler's. It makes half the default --norm."`
	Curriculum string     `group:"Priors" placeholder:"FILE" help:"Do so by this table of id,score, low for the images to learn first. Ids are those of weights.csv."`
	Priors     priorFlags `group:"Priors" embed:""`

	Steps       *int     `group:"Training" placeholder:"N" help:"Number of batches (default 4000; for a detector 12 passes, and at least 1000; 1000 without --data)."`
	Batch       *int     `group:"Training" placeholder:"N" help:"Images in a batch (default 100 for mlp, 32 for resnet, 4 for a detector)."`
	Optimizer   string   `group:"Training" placeholder:"NAME" help:"sgd (default for mlp and a pretrained ResNet) or adamw."`
	Rate        *float64 `group:"Training" placeholder:"R" help:"Highest learning rate (default: to suit the model; for mlp 0.1, or 0.002 for adamw)."`
	Decay       string   `group:"Training" placeholder:"NAME" help:"How the rate falls: cosine (default), drops or constant."`
	RateWarmUp  *int     `group:"Training" placeholder:"STEPS" help:"Steps over which the rate first rises (default a tenth of the run, up to 500; none for mlp)."`
	WeightDecay *float64 `group:"Training" placeholder:"D" help:"The optimizer's (default 0.01 for adamw; 0.0001 for sgd, but none for mlp)."`
	Clip        *float64 `group:"Training" placeholder:"NORM" help:"The gradient's greatest length, or 0 for no limit (default 10 for a detector, else 0)."`
	NoAugment   bool     `group:"Training" help:"Do not flip, shift or shrink the images at random."`
	Jitter      *float64 `group:"Training" placeholder:"SHARE" help:"Zoom a detector's images at random by up to this share, from 0 to 0.5, and shift them (default 0.25 for tiny on under 2000 objects, else 0)."`
	Validations *int     `group:"Training" placeholder:"N" help:"Times to score the held-out images, up to 20 (default 5, or 20 for mlp)."`

	Devices deviceFlags `group:"Device" embed:""`

	CheckpointEvery *int `group:"Checkpoints" placeholder:"STEPS" help:"Steps between checkpoints (default 1000, or 200 for a convolutional network on the CPU). Ctrl-C and the last step write one too."`
	Resume          bool `group:"Checkpoints" help:"Continue the run in --out, or start it if it has no checkpoint. Give the same data and settings, on any device; a finished run takes more --steps."`
}

func (trainCommand) Help() string {
	return `Each image gets a weight from its loss, so wrong labels and boxes stop counting. findings.csv lists the annotations to check, the surest first. Review them in review.html, and train again with --corrections.

Examples:
  spl train --data photos --pretrained timm/resnet18.a1_in1k --freeze --out checked
  spl train --model mlp --out run
  spl train --data fashion-mnist --model mlp --regularizer none --out plain
  spl train --data fashion-mnist --group classes --norm half --curriculum scores.csv --out guided
  spl train --data BCCD --model faster-rcnn --backbone tiny --steps 1000 --out cells
  spl train --data PennFudan --model mask-rcnn --sampler diverse --region --group classes --out people
  spl train --data VOC2007 --preset voc --pretrained resnet101.safetensors --device cuda --out voc --resume`
}

func (t *trainCommand) Run(ctx context.Context, c *console) error {
	settings, err := t.settings(c.seed)
	if err = cmp.Or(err, output.Folder{Dir: t.Out}.Check()); err != nil {
		return err
	}
	stages := &stages{console: c}
	settings.Preparing = stages.update
	c.checkpoints.Store(t.Data == "") // reading data may be long, and until a step is done there is nothing to save
	settings.Progress = func(done, total int) {
		c.checkpoints.Store(true)
		stages.bar("training", done, total)
	}
	settings.Logged = func(e run.Entry) {
		if e.AP50 != nil || !c.terminal() { // a detector's run is long, so its scores are shown as they come
			stages.finish()
			fmt.Fprintln(c.stderr, progressLine(e))
		}
	}
	result, err := run.Train(ctx, settings)
	stages.finish()
	if err != nil {
		return withNormHint(err)
	}
	c.note(result.Notes...)
	if c.json {
		return printJSON(c, struct {
			run.Metrics
			Out string `json:"out"`
		}{result.Metrics, t.Out})
	}
	printRun(c.stdout, result, t.Out)
	return nil
}

func progressLine(e run.Entry) string {
	line := fmt.Sprintf("step %d: loss %.3f, %.0f%% admitted", e.Step, e.Loss, 100*e.Admitted)
	if e.Accuracy != nil {
		line += fmt.Sprintf(", accuracy %.4f", *e.Accuracy)
	}
	if e.AP50 != nil {
		line += fmt.Sprintf(", AP50 %.4f", *e.AP50)
	}
	return line
}

func printRun(w io.Writer, result *run.Result, out string) {
	of := func(split string) string {
		if split == "" {
			return ""
		}
		return " (" + nameCell(split) + ")"
	}
	fmt.Fprintf(w, "Trained   %d steps on %d images%s\n", result.Steps, result.Samples, of(result.Split))
	if result.Accuracy != nil {
		fmt.Fprintf(w, "Accuracy  %.4f on %d held-out images%s\n", *result.Accuracy, result.HeldOut, of(result.ValSplit))
	}
	if result.AP50 != nil {
		fmt.Fprintf(w, "AP50      %s on %d held-out images%s\n", spellPrecision(result.Precision), result.HeldOut, of(result.ValSplit))
	}
	if result.BestStep != 0 && result.BestStep != result.Steps {
		fmt.Fprintf(w, "Best      at step %d: predict with --best for that model\n", result.BestStep)
	}
	if result.Lambda > 0 {
		fmt.Fprintf(w, "Flagged   %d images (%.1f%%) with a weight under 0.5, at λ = %.3g\n",
			result.Flagged, 100*float64(result.Flagged)/float64(result.Samples), result.Lambda)
	}
	if result.BoxWeights != nil {
		fmt.Fprintf(w, "Boxes     %s\n", spellBoxWeights(result.BoxWeights))
	}
	likely := len(result.Findings)
	if i := slices.IndexFunc(result.Findings, func(f audit.Finding) bool { return f.Score < 0.5 }); i >= 0 {
		likely = i
	}
	fmt.Fprintf(w, "Findings  %d more likely wrong than right", likely)
	if result.WrongShare != nil {
		fmt.Fprintf(w, "; about %.0f%% of the labels seem wrong", 100**result.WrongShare)
	}
	figures := "suspects.png and curves.png"
	if result.Boxes != nil {
		figures = "suspects.png, detections.png and curves.png"
	}
	fmt.Fprintf(w, "\nWrote     %s: open review.html, or see findings.csv, weights.csv, %s\n", out, figures)
}

func spellPrecision(p run.Precision) string {
	if p.MaskAP50 == nil {
		return fmt.Sprintf("%.4f by the %s protocol", *p.AP50, p.Protocol)
	}
	return fmt.Sprintf("%.4f for boxes and %.4f for masks, by the %s protocol", *p.AP50, *p.MaskAP50, p.Protocol)
}

func (t *trainCommand) settings(seed uint64) (settings run.Settings, err error) {
	if t.Out == "" {
		return settings, errors.New("--out is empty; it must name a folder")
	}
	settings = run.Settings{
		Data: t.Data, Split: t.Split, ValSplit: t.ValSplit, ValData: t.ValData, ValShare: positiveFlag("val-share", t.ValShare, &err),
		Difficulty: t.Difficulty, Pretrained: t.Pretrained,
		Corrections: t.Corrections, Folds: positiveFlag("folds", t.Folds, &err),
		Preset: t.Preset, Out: t.Out, Resume: t.Resume, Device: t.Devices.Device, GPU: t.Devices.gpu(),
		CheckpointEvery: positiveFlag("checkpoint-every", t.CheckpointEvery, &err),
		Priors: run.Priors{
			Group: t.Group, Clusters: positiveFlag("clusters", t.Clusters, &err), Diversity: t.Priors.Diversity, Norm: spld.Norm(t.Priors.norm()),
			Region: t.Region, Curriculum: t.Curriculum, Budget: t.Priors.Budget, Order: t.Priors.Order, Graph: t.Priors.Graph, Smoothness: t.Priors.Smoothness,
		},
		Recipe: run.Recipe{
			Model: t.Model, Backbone: t.Backbone, Hidden: t.Hidden, Dropout: t.Dropout, NoAugment: t.NoAugment, Jitter: t.Jitter, Freeze: t.Freeze,
			Size: positiveFlag("size", t.Size, &err), MaxSize: positiveFlag("max-size", t.MaxSize, &err),

			Steps: positiveFlag("steps", t.Steps, &err), Batch: positiveFlag("batch", t.Batch, &err), Rate: positiveFlag("rate", t.Rate, &err),
			Optimizer: t.Optimizer, Decay: t.Decay, RateWarmUp: t.RateWarmUp, WeightDecay: t.WeightDecay, Clip: t.Clip,
			Validations: positiveFlag("validations", t.Validations, &err), Seed: seed,

			Sampler: t.Sampler, Alpha: t.Alpha, SamplerGamma: t.SamplerGamma, K: positiveFlag("k", t.K, &err), Scaling: t.Scaling,
			DifficultyFromLosses: t.FromLosses, RepeatThreshold: positiveFlag("repeat-threshold", t.RepeatThreshold, &err),

			Regularizer: t.Regularizer, Gamma: positiveFlag("gamma", t.Gamma, &err), WarmUp: positiveFlag("warm-up", t.WarmUp, &err),
			Pace: t.Pace, Cutoff: positiveFlag("cutoff", t.Cutoff, &err), Share: positiveFlag("share", t.Share, &err),
		},
	}
	return settings, err
}

// positiveFlag returns a flag's value, or 0 if it was not given. It sets err if
// the value is not positive.
func positiveFlag[T int | float64](name string, value *T, err *error) T {
	if value == nil {
		return 0
	}
	if *value > 0 {
		return *value
	}
	*err = fmt.Errorf("--%s is %v; it must be positive", name, *value)
	return 0
}

func spellBoxWeights(boxes []rcnn.WeightedBox) string {
	var annotated, misplaced, mislabelled, unannotated int
	for _, b := range boxes {
		switch annotated++; {
		case b.Object < 0:
			annotated, unannotated = annotated-1, unannotated+1
		case b.Weight < regularizer.Admitted:
			misplaced++
		case b.ClassWeight < regularizer.Admitted:
			mislabelled++
		}
	}
	return fmt.Sprintf("of %d, %d left out and %d counted without a class; %d unannotated but not counted as background", annotated, misplaced, mislabelled, unannotated)
}
