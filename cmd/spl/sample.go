package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/imageset"
	"github.com/go-spl/spl/experiments/sampling"
	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/sampler"
)

type sampleCommand struct {
	imageFlags
	Difficulty string `placeholder:"CSV" help:"A table of id,score, where higher is harder (default: the built-in estimator, or none for balanced)."`
	Sampler    string `default:"diverse" placeholder:"NAME" help:"diverse (default), balanced, repeat-factor, uniform, curriculum, inverse or classic."`
	Steps      int    `default:"10000" placeholder:"N" help:"Number of batches (default 10000)."`
	Batch      int    `default:"4" placeholder:"B" help:"Images in a batch (default 4)."`
	Out        string `short:"o" placeholder:"PATH" help:"A folder for schedule.csv and for figures that compare all the samplers, or a .csv file for the schedule alone."`

	Alpha   *float64 `group:"Curriculum, inverse, diverse and balanced" placeholder:"A" help:"The part that difficulty plays beside diversity, from 0 to 1 (default 0.5)."`
	Gamma   *float64 `group:"Curriculum, inverse, diverse and balanced" placeholder:"G" help:"How fast the weights even out, per batch (default 1/steps for diverse, otherwise 5/steps; the paper has 6e-5)."`
	K       *float64 `group:"Curriculum, inverse, diverse and balanced" placeholder:"K" help:"The power of the weights (default 5)."`
	Scaling string   `group:"Curriculum, inverse, diverse and balanced" placeholder:"NAME" help:"Of the difficulties: min-max (default), or rank for scores with a long tail."`

	Start    *float64 `group:"Classic" placeholder:"SHARE" help:"The easiest share drawn from at first (default 0.2)."`
	Ramp     *int     `group:"Classic" placeholder:"STEPS" help:"Batches until all images are in (default four fifths of the steps)."`
	Schedule string   `group:"Classic" placeholder:"NAME" help:"How the share grows: linear (default), quadratic, root, step, exponential or logarithmic."`

	Threshold *float64 `group:"Repeat-factor" placeholder:"SHARE" help:"The share of the images under which a class is rare (default: the commonest class's; LVIS has 0.001)."`
}

func (*sampleCommand) Help() string {
	return `Shows what a training run would draw. The schedule has a row for each draw, for a trainer in any language: step and index, both from 0, and id.

Examples:
  spl sample --out preview
  spl sample --data VOC2012 --split trainval --difficulty scores.csv --sampler diverse --steps 10000 --batch 4
  spl sample --data instances_train2017.json --steps 90000 --batch 16 --out schedule.csv`
}

type sampleResult struct {
	Sampler        sampler.Kind      `json:"sampler"`
	Steps          int               `json:"steps"`
	Batch          int               `json:"batch"`
	Gamma          float64           `json:"gamma"`
	Images         int               `json:"images"`
	Distinct       int               `json:"distinct_images"`
	Objects        map[string]int    `json:"objects"`
	MeanDifficulty float64           `json:"mean_difficulty"`
	OverTime       []sampler.Stretch `json:"difficulty_over_time"`
	Files          []string          `json:"files"`
}

func (cmd *sampleCommand) Run(ctx context.Context, c *console) error {
	settings, err := cmd.settings(c.seed)
	if err != nil {
		return err
	}
	set, err := cmd.open(c)
	if err != nil {
		return err
	}
	scores := make([]float64, set.Len())
	if cmd.Difficulty == "" && strings.EqualFold(cmd.Sampler, string(sampler.Balanced)) {
		c.note("without --difficulty, the balanced sampler takes every image's for 0")
	} else if scores, err = difficultyOf(ctx, c, set, cmd.Difficulty); err != nil {
		return err
	}
	examples := set.ForSampler(scores)
	files, err := cmd.save(ctx, set, examples, settings)
	if err != nil {
		return err
	}
	preview, err := sampling.Compare(ctx, set, examples, settings, settings.Kind)
	if err != nil {
		return err
	}
	run := preview.Runs[0]
	cmd.noteUnusedFlags(c, run.Settings.Kind)
	warnOfLongTail(c, scores, run.Settings)
	if !c.json {
		return printSample(c, preview, files)
	}
	objects := map[string]int{}
	for class, count := range run.Objects {
		objects[set.Classes[class].Name] += count
	}
	return printJSON(c, sampleResult{
		run.Settings.Kind, cmd.Steps, cmd.Batch, *run.Settings.Gamma, set.Len(), run.Distinct,
		objects, run.MeanDifficulty, run.Stretches, files,
	})
}

func (cmd *sampleCommand) settings(seed uint64) (settings sampler.Settings, err error) {
	settings = sampler.Settings{
		Kind: sampler.Kind(cmd.Sampler), Seed: seed, Scaling: sampler.Scaling(cmd.Scaling), Schedule: mm.Schedule(strings.ToLower(cmd.Schedule)),
		Steps: positiveFlag("steps", &cmd.Steps, &err), Batch: positiveFlag("batch", &cmd.Batch, &err),
		Alpha: cmd.Alpha, Gamma: cmd.Gamma, K: positiveFlag("k", cmd.K, &err),
		Start: positiveFlag("start", cmd.Start, &err), Ramp: positiveFlag("ramp", cmd.Ramp, &err), Threshold: positiveFlag("threshold", cmd.Threshold, &err),
	}
	if err != nil {
		return settings, err
	}
	if err := settings.Validate(); err != nil {
		return settings, err
	}
	return settings, cmd.checkOut()
}

func (cmd *sampleCommand) writesFolder() bool {
	return cmd.Out != "" && !strings.EqualFold(filepath.Ext(cmd.Out), ".csv")
}

func (cmd *sampleCommand) checkOut() error {
	if slices.Contains([]string{".png", ".svg", ".pdf", ".json", ".tsv", ".txt"}, strings.ToLower(filepath.Ext(cmd.Out))) {
		return fmt.Errorf("--out is %s; give a .csv file for the schedule, or a folder for the figures too", cmd.Out)
	}
	if cmd.writesFolder() {
		return cmd.folder().Check()
	}
	return checkOutFile(cmd.Out, []string{scheduleStart}, cmd.Data, cmd.Difficulty)
}

const scheduleStart = "step,index,id\n"

func (cmd *sampleCommand) folder() output.Folder {
	return output.Folder{Dir: cmd.Out, Inputs: []string{imageset.Path(cmd.Data), cmd.Difficulty}, Files: []output.Named{
		{Name: "schedule.csv", Start: scheduleStart}, {Name: "difficulty.png"}, {Name: "objects.png"}, {Name: "objects.csv"},
	}}
}

// byFormula tells the kinds whose weights are a power of the scaled difficulty.
func byFormula(kind sampler.Kind) bool {
	return kind != sampler.Uniform && kind != sampler.Classic && kind != sampler.RepeatFactor
}

// noteUnusedFlags names those that had no effect. They are no error, so that a
// script can give every sampler the same flags.
func (cmd *sampleCommand) noteUnusedFlags(c *console, kind sampler.Kind) {
	classic, weighted := kind == sampler.Classic, byFormula(kind)
	var unused []string
	for _, flag := range []struct {
		name        string
		given, used bool
	}{
		{"--alpha", cmd.Alpha != nil, kind == sampler.Diverse || kind == sampler.Balanced},
		{"--gamma", cmd.Gamma != nil, weighted},
		{"--k", cmd.K != nil, weighted},
		{"--scaling", cmd.Scaling != "", weighted},
		{"--start", cmd.Start != nil, classic},
		{"--ramp", cmd.Ramp != nil, classic},
		{"--schedule", cmd.Schedule != "", classic},
		{"--threshold", cmd.Threshold != nil, kind == sampler.RepeatFactor},
	} {
		if flag.given && !flag.used {
			unused = append(unused, flag.name)
		}
	}
	if len(unused) > 0 {
		c.note(fmt.Sprintf("the %s sampler does not use %s", kind, strings.Join(unused, ", ")))
	}
}

// warnOfLongTail speaks up when a few extreme scores leave min-max scaling little
// room to tell the others apart.
func warnOfLongTail(c *console, scores []float64, settings sampler.Settings) {
	low, high := slices.Min(scores), slices.Max(scores)
	if low == high || settings.Scaling != sampler.MinMax || !byFormula(settings.Kind) {
		return
	}
	var easy float64
	for _, score := range scores {
		if score < low/2+high/2 {
			easy++
		}
	}
	if share := max(easy, float64(len(scores))-easy) / float64(len(scores)); share > 0.97 {
		c.note(fmt.Sprintf("%.1f%% of the scores lie in one half of their range; --scaling rank would spread them out", 100*share))
	}
}

// save writes what --out asks for, and returns the paths.
func (cmd *sampleCommand) save(ctx context.Context, set *dataset.Set, examples *sampler.Examples, settings sampler.Settings) ([]string, error) {
	switch {
	case cmd.Out == "":
		return []string{}, nil
	case cmd.writesFolder():
		return cmd.folder().Replace(ctx, func(draft string) error {
			_, err := sampling.ExportFolder(ctx, draft, set, examples, settings)
			return err
		})
	}
	return []string{cmd.Out}, sampling.Export(ctx, cmd.Out, set, examples, settings)
}

func printSample(c *console, preview *sampling.Comparison, files []string) error {
	text := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
	run, counts := preview.Runs[0], preview.Set.Counts()
	var inData, drawn int
	for class, count := range counts {
		inData, drawn = inData+count, drawn+run.Objects[class]
	}
	share := func(part, whole int) float64 { return 100 * float64(part) / float64(max(whole, 1)) }
	fmt.Fprintln(text, "class\tobjects drawn\tshare\tshare in the data")
	for _, class := range preview.Classes() {
		fmt.Fprintf(text, "%s\t%d\t%.1f%%\t%.1f%%\n",
			nameCell(preview.Set.Classes[class].Name), run.Objects[class], share(run.Objects[class], drawn), share(counts[class], inData))
	}
	fmt.Fprintf(text, "\nSampler\t%s, for %d batches of %d\n", run.Settings.Kind, run.Settings.Steps, run.Settings.Batch)
	fmt.Fprintf(text, "Images\t%d of %d drawn at least once\n", run.Distinct, preview.Set.Len())
	fmt.Fprintf(text, "Mean difficulty\t%.4g", run.MeanDifficulty)
	if last := len(run.Stretches) - 1; last > 0 {
		fmt.Fprintf(text, ": %.4g at the start and %.4g at the end", run.Stretches[0].MeanDifficulty, run.Stretches[last].MeanDifficulty)
	}
	fmt.Fprintln(text)
	if len(files) > 0 {
		fmt.Fprintf(text, "Wrote\t%s\n", strings.Join(files, ", "))
	}
	return text.Flush()
}
