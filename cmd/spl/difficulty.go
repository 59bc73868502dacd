package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/models/difficulty"
	"github.com/go-spl/spl/nn/device"
	"github.com/go-spl/spl/nn/safetensors"
)

type difficultyCommand struct {
	Fit   difficultyFitCommand   `cmd:"" help:"Learn an estimator of image difficulty from your own scores."`
	Score difficultyScoreCommand `cmd:"" help:"Estimate each image's difficulty, as a CSV of id,score."`
}

type difficultyFitCommand struct {
	imageFlags
	Difficulty string   `required:"" placeholder:"CSV" help:"The scores to learn: a table of id,score, where higher is harder."`
	Out        string   `short:"o" required:"" placeholder:"FILE" help:"The model to write, as JSON."`
	ValSplit   string   `placeholder:"SPLIT" help:"Another split, on which to measure Kendall's τ."`
	Classes    bool     `default:"true" negatable:"" help:"Use which classes an image holds (default). Leave them out for data with other classes."`
	Ridge      *float64 `placeholder:"R" help:"Penalty on the squared weights (default 1)."`
	Credit     string   `placeholder:"TEXT" help:"Whose data this is, to be saved in the model."`
	Size       *int     `placeholder:"PIXELS" help:"With --pretrained: the side to which images are stretched, a multiple of 32 (default 224)."`
	networkFlags
}

func (*difficultyFitCommand) Help() string {
	return `The estimator reads annotations only, so the images need not be there. With --pretrained it reads pixels only, through a pretrained network.

Examples:
  spl difficulty fit --data VOC2012 --split train --val-split val --difficulty human.csv --out model.json
  spl difficulty fit --data photos --difficulty human.csv --pretrained squeezenet1_1.safetensors --out model.json`
}

type difficultyFitResult struct {
	Images      int      `json:"images"`
	TrainingTau *float64 `json:"training_kendall_tau,omitempty"`
	CrossTau    *float64 `json:"cross_validated_kendall_tau,omitempty"`
	HeldOut     int      `json:"held_out,omitempty"`
	Tau         *float64 `json:"kendall_tau,omitempty"`
	Out         string   `json:"out"`
}

func (cmd *difficultyFitCommand) Run(ctx context.Context, c *console) error {
	err := checkOutFile(cmd.Out, []string{"{\n  \"format\": \"spl-difficulty\""}, cmd.Data, cmd.Difficulty, cmd.Pretrained)
	settings := difficulty.Settings{NoClasses: !cmd.Classes, Ridge: positiveFlag("ridge", cmd.Ridge, &err), Credit: cmd.Credit}
	if settings.Size = positiveFlag("size", cmd.Size, &err); cmd.Size != nil && cmd.Pretrained == "" {
		err = errors.New("--size is for the estimator that reads pixels: give --pretrained too")
	}
	if err != nil {
		return err
	}
	network, release, err := cmd.network(c)
	if err != nil {
		return err
	}
	defer release()
	settings.Network, cmd.pixels = network, network != nil
	result, err := cmd.fit(ctx, c, settings)
	if err != nil {
		return err
	}
	if c.json {
		return printJSON(c, result)
	}
	if result.TrainingTau != nil {
		fmt.Fprintf(c.stdout, "Kendall τ  %.4f on the %d images fitted\n", *result.TrainingTau, result.Images)
	}
	if result.CrossTau != nil {
		fmt.Fprintf(c.stdout, "Kendall τ  %.4f by five-fold cross-validation on %d images\n", *result.CrossTau, result.Images)
	}
	if result.Tau != nil {
		fmt.Fprintf(c.stdout, "Kendall τ  %.4f on %d held-out images\n", *result.Tau, result.HeldOut)
	}
	fmt.Fprintf(c.stdout, "Wrote      %s\n", cmd.Out)
	return nil
}

func (cmd *difficultyFitCommand) fit(ctx context.Context, c *console, settings difficulty.Settings) (*difficultyFitResult, error) {
	file, err := readScores(c, cmd.Difficulty)
	if err != nil {
		return nil, err
	}
	set, err := cmd.open(c)
	if err != nil {
		return nil, err
	}
	known, err := file.Align(set)
	if err != nil {
		return nil, err
	}
	var val *dataset.Set
	var valKnown []float64
	if cmd.ValSplit != "" { // before the fit, which may be long
		if val, err = cmd.heldOut(c, set); err == nil {
			valKnown, err = file.Align(val)
		}
		if err != nil {
			return nil, err
		}
	}
	model, err := difficulty.Fit(ctx, set, known, settings)
	if err != nil {
		return nil, err
	}
	result := &difficultyFitResult{Images: set.Len(), Out: cmd.Out}
	if tau, ok := model.CrossValidated(); ok {
		result.CrossTau = &tau
	}
	if !model.ReadsPixels() { // with more features than images, τ on those fitted says nothing
		if result.TrainingTau, err = measure(ctx, c, model, set, known); err != nil {
			return nil, err
		}
	}
	if val != nil {
		result.HeldOut = val.Len()
		if result.Tau, err = measure(ctx, c, model, val, valKnown); err != nil {
			return nil, err
		}
	}
	return result, model.Save(cmd.Out)
}

// heldOut opens --val-split, which must share no image with the fitted set.
func (cmd *difficultyFitCommand) heldOut(c *console, fitted *dataset.Set) (*dataset.Set, error) {
	val, err := imageFlags{Data: cmd.Data, Split: cmd.ValSplit, pixels: cmd.pixels}.open(c)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, example := range fitted.Examples {
		seen[example.ID] = true
	}
	for _, example := range val.Examples {
		if seen[example.ID] {
			return nil, fmt.Errorf("--val-split %s is not held out: its image %s is among those fitted", cmd.ValSplit, example.ID)
		}
	}
	return val, nil
}

// measure returns the agreement of a model with the known scores.
func measure(ctx context.Context, c *console, model *difficulty.Model, set *dataset.Set, known []float64) (*float64, error) {
	estimates, err := estimate(ctx, c, model, set)
	if err != nil {
		return nil, err
	}
	return agreement(c, estimates, known), nil
}

// agreement returns Kendall's τ, or nil with a warning if there is none.
func agreement(c *console, estimates, known []float64) *float64 {
	tau, err := difficulty.Kendall(estimates, known)
	if err != nil {
		c.warn("%v", err)
		return nil
	}
	return &tau
}

// networkFlags are for the difficulty estimator that reads pixels.
type networkFlags struct {
	Pretrained string `placeholder:"FILE" help:"A pretrained SqueezeNet 1.1 or ResNet as safetensors, for the estimator that reads pixels."`
	deviceFlags
}

// network returns nil without --pretrained. Call release when done, unless there is an error.
func (f networkFlags) network(c *console) (network *difficulty.Network, release func(), err error) {
	if f.Pretrained == "" {
		if f.settings().GPU() {
			return nil, nil, errors.New("--device is for the estimator that reads pixels: give --pretrained too")
		}
		return nil, func() {}, f.settings().Check()
	}
	engine, err := device.Open(f.settings())
	if err != nil {
		return nil, nil, err
	}
	closeEngine := func() { _ = engine.Close() } // it has learned nothing that could be lost
	weights, _, err := safetensors.ReadFile(f.Pretrained)
	if err != nil {
		closeEngine()
		return nil, nil, err
	}
	if network, err = difficulty.NewNetwork(engine, weights); err != nil {
		closeEngine()
		return nil, nil, fmt.Errorf("%s: %w", f.Pretrained, err)
	}
	update, finish := c.progress("reading images")
	network.Progress = func(done, total int) {
		if update(done, total); done == total { // the next set gets a new bar
			finish()
			update, finish = c.progress("reading images")
		}
	}
	return network, func() { finish(); closeEngine() }, nil
}
