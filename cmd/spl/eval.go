package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/go-spl/spl/dataset/coco"
	"github.com/go-spl/spl/metrics"
)

type evalCommand struct {
	Data       string `required:"" placeholder:"PATH" help:"The truth: a VOC, COCO, YOLO or Cityscapes folder, or a COCO JSON."`
	Split      string `placeholder:"SPLIT" help:"The part to use, if the data has several."`
	Detections string `required:"" placeholder:"FILE" help:"The detector's output, as COCO results JSON."`
	Protocol   string `placeholder:"NAME" help:"voc07, voc, coco or cityscapes (default: the data's own)."`
	Masks      bool   `help:"Compare masks in place of boxes."`
	Thirds     bool   `help:"Also score the easy, medium and hard thirds of the images, by the built-in estimator."`
	Difficulty string `placeholder:"CSV" help:"Do so by this table of id,score, where higher is harder."`
}

func (*evalCommand) Help() string {
	return `The detections are a list such as [{"image_id": 42, "category_id": "dog", "bbox": [10, 20, 30, 40], "score": 0.9}], with a "segmentation" in each for --masks. Images and classes go by id or by name. A bbox is x, y, width, height from the image's corner at 0, for VOC data too: VOC's pixels 1 to 10 are x = 0, width = 10.

Examples:
  spl eval --data VOC2007 --split test --detections found.json
  spl eval --data VOC2012 --split val --detections found.json --difficulty scores.csv
  spl eval --data instances_val2017.json --detections found.json --masks --json
  spl eval --data cityscapes --split val --detections found.json --masks --thirds`
}

// Validate is called by the parser.
func (*evalCommand) Validate(line *kong.Context) error { return refuseEmptyInputs(line) }

func (cmd *evalCommand) Run(ctx context.Context, c *console) error {
	set, err := imageFlags{Data: cmd.Data, Split: cmd.Split}.open(c)
	if err != nil {
		return err
	}
	detections, err := coco.ReadResults(cmd.Detections, set)
	if err != nil {
		return err
	}
	settings := metrics.Settings{Protocol: metrics.Protocol(strings.TrimSpace(cmd.Protocol)), Masks: cmd.Masks}
	report := evalReport{set: set, masks: cmd.Masks, detections: len(detections)}
	report.whole, err = metrics.Evaluate(ctx, set, detections, settings)
	if _, ok := errors.AsType[*metrics.DetectionError](err); ok {
		return fmt.Errorf("%s: %w", cmd.Detections, err)
	}
	if err != nil {
		return err
	}
	if cmd.Thirds || cmd.Difficulty != "" {
		scores, err := difficultyOf(ctx, c, set, cmd.Difficulty)
		if err != nil {
			return err
		}
		thirds, err := metrics.ByDifficulty(ctx, set, detections, scores, settings)
		if err != nil {
			return err
		}
		report.thirds = []namedThird{{"easy", thirds.Easy}, {"medium", thirds.Medium}, {"hard", thirds.Hard}}
	}
	c.note(report.whole.Notes...)
	if c.json {
		return printJSON(c, report.json())
	}
	return report.print(c.stdout)
}
