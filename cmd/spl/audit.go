package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/go-spl/spl/audit"
	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/coco"
	"github.com/go-spl/spl/dataset/imageset"
	"github.com/go-spl/spl/internal/output"
)

type auditCommand struct {
	Data          string `required:"" placeholder:"PATH" help:"The data set, in any format that spl train takes."`
	Split         string `placeholder:"SPLIT" help:"The part to audit, if the data has several."`
	Probabilities string `xor:"outputs" placeholder:"FILE" help:"A classifier's output: a table or .npy, with a row for each image and a column for each class."`
	Detections    string `xor:"outputs" placeholder:"FILE" help:"A detector's output, as COCO results JSON."`
	Corrections   string `placeholder:"FILE" help:"Apply the corrections.csv that review.html saved. Without a model's output, write the corrected data."`
	Out           string `short:"o" required:"" placeholder:"DIR" help:"The folder for findings.csv and review.html, or a new one for the corrected data."`
}

func (*auditCommand) Help() string {
	return `Compares any model's outputs with the annotations, and trains nothing. Outputs from cross-validation find the most. Open review.html to accept or reject each finding, and save corrections.csv from there.

Examples:
  spl audit --data pets --split train --probabilities out-of-fold.npy --out audit
  spl audit --data data.yaml --split train --detections predictions.json --out audit
  spl audit --data data.yaml --split train --corrections corrections.csv --out corrected`
}

// Validate is called by the parser.
func (cmd *auditCommand) Validate(line *kong.Context) error {
	if err := refuseEmptyInputs(line); err != nil {
		return err
	}
	if cmd.Data != "" && cmd.Probabilities+cmd.Detections+cmd.Corrections == "" {
		return errors.New("give --probabilities or --detections to find faults, or --corrections to write the corrected data")
	}
	return nil
}

func (cmd *auditCommand) Run(ctx context.Context, c *console) error {
	if cmd.Probabilities == "" && cmd.Detections == "" {
		return cmd.writeData(ctx, c)
	}
	folder := output.Folder{
		Dir: cmd.Out, Inputs: []string{imageset.Path(cmd.Data), cmd.Probabilities, cmd.Detections, cmd.Corrections},
		Files: []output.Named{{Name: audit.FindingsFile}, {Name: audit.PageFile}},
	}
	if err := folder.Check(); err != nil {
		return err
	}
	original, corrected, corrections, err := cmd.read(c)
	if err != nil {
		return err
	}
	findings, err := cmd.find(c, original)
	if err != nil {
		return err
	}
	report := auditReport{Images: corrected.Len()}
	report.Files, err = folder.Replace(ctx, func(draft string) error {
		listed, err := audit.Write(ctx, draft, corrected, findings, corrections)
		report.count(listed)
		return err
	})
	if err != nil {
		return err
	}
	if c.json {
		return printJSON(c, report)
	}
	report.print(c.stdout)
	return nil
}

// read returns the data before and after any corrections.
func (cmd *auditCommand) read(c *console) (original, corrected *dataset.Set, corrections []audit.Correction, err error) {
	original, err = imageFlags{Data: cmd.Data, Split: cmd.Split, pixels: true}.open(c)
	if err != nil || cmd.Corrections == "" {
		return original, original, nil, err
	}
	if corrections, err = audit.ReadCorrections(cmd.Corrections); err != nil {
		return nil, nil, nil, err
	}
	if corrected, _, err = audit.Apply(original, corrections); err != nil {
		return nil, nil, nil, fmt.Errorf("%s: %w", cmd.Corrections, err)
	}
	c.note(corrected.Notes[len(original.Notes):]...)
	return original, corrected, corrections, nil
}

func (cmd *auditCommand) find(c *console, set *dataset.Set) ([]audit.Finding, error) {
	if _, err := set.Examples[0].Image(); err != nil {
		c.warn("review.html cannot show the images that cannot be read: %v", err)
	}
	if cmd.Probabilities != "" {
		probabilities, notes, err := audit.ReadProbabilities(cmd.Probabilities, set)
		if err != nil {
			return nil, err
		}
		c.note(notes...)
		return audit.Probabilities(set, probabilities)
	}
	detections, err := coco.ReadResults(cmd.Detections, set)
	if err != nil {
		return nil, err
	}
	if len(detections) == 0 {
		return nil, fmt.Errorf("%s has no detections to compare with", cmd.Detections)
	}
	findings, err := audit.Detections(set, detections)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmd.Detections, err)
	}
	return findings, nil
}

func (cmd *auditCommand) writeData(ctx context.Context, c *console) error {
	if within(cmd.Out, cmd.Data) {
		return fmt.Errorf("--out lies within %s, and would become part of that data; choose a folder outside it", cmd.Data)
	}
	_, set, _, err := cmd.read(c)
	if err != nil {
		return err
	}
	if set.Format == dataset.Cityscapes {
		c.note("Cityscapes' own format has no boxes to correct, so the data is written as COCO")
	}
	if err := imageset.Write(ctx, cmd.Out, set); err != nil {
		return err
	}
	if c.json {
		return printJSON(c, struct {
			Images int    `json:"images"`
			Out    string `json:"out"`
		}{set.Len(), cmd.Out})
	}
	fmt.Fprintf(c.stdout, "Wrote  %d images with their corrected annotations to %s\n", set.Len(), cmd.Out)
	return nil
}

type auditReport struct {
	Images   int                `json:"images"`
	Findings int                `json:"findings"`
	Flagged  int                `json:"flagged"`
	Kinds    map[audit.Kind]int `json:"flagged_by_kind"`
	Files    []string           `json:"files"`
}

func (r *auditReport) count(findings []audit.Finding) {
	r.Findings, r.Kinds = len(findings), map[audit.Kind]int{}
	for _, f := range findings {
		if f.Score >= 0.5 {
			r.Flagged++
			r.Kinds[f.Kind]++
		}
	}
}

func (r *auditReport) print(w io.Writer) {
	fmt.Fprintf(w, "Flagged  %d likely faults in %d images", r.Flagged, r.Images)
	separator := ":"
	for _, kind := range slices.Sorted(maps.Keys(r.Kinds)) {
		fmt.Fprintf(w, "%s %d %s", separator, r.Kinds[kind], kind)
		separator = ","
	}
	fmt.Fprintf(w, "\nListed   %d findings, the weaker ones included\nWrote    %s\n", r.Findings, strings.Join(r.Files, " and "))
}
