package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/go-spl/spl/dataset/imageset"
	"github.com/go-spl/spl/experiments"
	"github.com/go-spl/spl/internal/output"
)

type experimentCommand struct {
	Name    string `arg:"" help:"The experiment."`
	Out     string `short:"o" placeholder:"DIR" help:"Folder for the tables and figures (default: the experiment's name)."`
	Data    string `placeholder:"DIR" help:"A real data set, for the experiments that take one."`
	Repeats *int   `placeholder:"N" help:"Number of seeds (default: the experiment's own)."`

	Cases   []string `group:"Comparisons" placeholder:"NAME" help:"Run only these cases (default: all)."`
	Methods []string `group:"Comparisons" placeholder:"NAME" help:"Run only these methods (default: all)."`
	Workers *int     `group:"Comparisons" placeholder:"N" help:"Trials to run at once (default: the experiment's own, mostly one for each core)."`
	Steps   *int     `group:"Comparisons" placeholder:"N" help:"Steps of each network's training (default: the experiment's own)."`

	Model      string `group:"Networks" placeholder:"NAME" help:"For noisy-labels: mlp (default) or resnet."`
	Pretrained string `group:"Networks" placeholder:"NAME" help:"Starting weights, as spl train takes them: for samplers, and for noisy-labels and long-tail, which freeze them."`

	Preset     string `group:"The samplers experiment" placeholder:"NAME" help:"The paper's set-up for --data: voc or cityscapes."`
	Difficulty string `group:"The samplers experiment" placeholder:"FILE" help:"A CSV of id,score for --data (default: the built-in estimator)."`

	Devices deviceFlags `group:"Device" embed:""`
	Figures figureFlags `group:"Figures" embed:""`
}

func (*experimentCommand) Help() string {
	var help strings.Builder
	help.WriteString("The experiments:\n")
	for _, e := range experiments.All() {
		fmt.Fprintf(&help, "  %-16s %s\n", e.Name, e.Summary)
	}
	return help.String() + `
A comparison keeps each finished trial under --out, and skips those when it is run again.

Examples:
  spl experiment contamination --out results
  spl experiment label-noise --data fashion-mnist --out results`
}

type experimentJSON struct {
	*experiments.Report
	Files []string `json:"files"`
}

func (cmd *experimentCommand) Run(ctx context.Context, c *console) (err error) {
	settings := experiments.Settings{
		Seed: c.seed, Data: cmd.Data, Repeats: positiveFlag("repeats", cmd.Repeats, &err),
		Out: cmp.Or(cmd.Out, strings.ToLower(cmd.Name)), Cases: cmd.Cases, Methods: cmd.Methods, Device: cmd.Devices.Device, GPU: cmd.Devices.gpu(),
		Workers: positiveFlag("workers", cmd.Workers, &err), Steps: positiveFlag("steps", cmd.Steps, &err),
		Model: cmd.Model, Preset: cmd.Preset, Pretrained: cmd.Pretrained, Difficulty: cmd.Difficulty,
	}
	style, styleErr := cmd.Figures.style()
	if err = cmp.Or(err, styleErr, output.Folder{Dir: settings.Out}.Check()); err != nil {
		return err
	}
	c.checkpoints.Store(true)
	update, finish := c.progress(cmd.Name)
	settings.Progress = update
	report, err := experiments.Run(ctx, cmd.Name, settings)
	finish()
	if err != nil {
		return err
	}
	files, err := saveReport(ctx, report, style, settings.Out, imageset.Path(cmd.Data), cmd.Difficulty, cmd.Pretrained)
	if err != nil {
		return err
	}
	if c.json {
		return printJSON(c, experimentJSON{report, files})
	}
	return printReport(c, report, files)
}

func saveReport(ctx context.Context, report *experiments.Report, style figureStyle, dir string, inputs ...string) ([]string, error) {
	folder := output.Folder{Dir: dir, Inputs: inputs}
	for _, table := range report.Tables {
		folder.Files = append(folder.Files, output.Named{Name: table.Name + ".csv", Start: table.Header[0] + ","})
	}
	for _, figure := range report.Figures {
		folder.Files = append(folder.Files, output.Named{Name: figure.Name + "." + style.format})
	}
	return folder.Replace(ctx, func(draft string) error {
		_, err := report.SaveAs(draft, style.page, style.format)
		return err
	})
}

func printReport(c *console, report *experiments.Report, files []string) error {
	if err := report.Print(c.stdout); err != nil {
		return err
	}
	_, err := fmt.Fprintln(c.stdout, "Wrote", strings.Join(files, ", "))
	return err
}
