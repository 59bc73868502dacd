package experiments

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/scenes"
	"github.com/go-spl/spl/internal/order"
	"github.com/go-spl/spl/plots"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/run"
)

// detectorTour is one short run with every part on: the diverse sampler draws the
// images, and self-paced weights count them under a curriculum region and diversity.
func detectorTour(ctx context.Context, settings Settings) (*Report, error) {
	training, heldOut, err := scenes.Generate(scenes.Settings{
		Seed: settings.Seed, Train: 150, Val: 50, Size: 64, Classes: 3, MaxObjects: 4, Noise: scenes.Noise{Swapped: 0.1, WrongClasses: 0.1},
	})
	if err != nil {
		return nil, err
	}
	result, err := run.Train(ctx, run.Settings{
		Set: training.Set, HeldOutSet: heldOut.Set, Device: settings.Device, GPU: settings.GPU, Progress: settings.Progress,
		Recipe: run.Recipe{Model: "faster-rcnn", Steps: cmp.Or(settings.Steps, 300), Sampler: "diverse", Validations: 1, Seed: settings.Seed},
		Priors: run.Priors{Region: true, Group: "classes"},
	})
	if err != nil {
		return nil, err
	}
	images, flagged := map[scenes.Fault]int{}, map[scenes.Fault]int{}
	for id, fault := range training.Faults {
		if images[fault]++; result.Weights[id] < regularizer.Admitted {
			flagged[fault]++
		}
	}
	table := Table{Name: "detector", Header: []string{"annotations", "images", "flagged"}}
	for fault, name := range []string{scenes.Clean: "right", scenes.WrongClasses: "wrong classes", scenes.Swapped: "another image's"} {
		table.Rows = append(table.Rows, []string{name, strconv.Itoa(images[scenes.Fault(fault)]), strconv.Itoa(flagged[scenes.Fault(fault)])})
	}
	report := &Report{
		Tables: []Table{table}, Metrics: map[string]float64{"ap50": *result.AP50, "flagged": float64(result.Flagged)},
		Findings: []string{fmt.Sprintf(
			"After %d steps with the diverse sampler, a curriculum region and diversity, a tiny Faster R-CNN has an AP50 of %.2f on held-out scenes.",
			result.Steps, *result.AP50)},
	}
	pictures, err := tourPictures(training.Set, heldOut.Set, result)
	if err != nil {
		return nil, err
	}
	return report, report.figure("detector")(plots.LargeSheet("The annotations with the lowest weights, and what the detector finds", pictures))
}

// tourPictures returns the training images that stand out most, and then held-out ones.
func tourPictures(training, heldOut *dataset.Set, result *run.Result) (pictures []plots.Picture, err error) {
	const shown = 4
	add := func(e *dataset.Example, marks []plots.Mark, caption string) {
		picture, failure := e.Image()
		if err = cmp.Or(err, failure); err == nil {
			pictures = append(pictures, plots.Picture{Image: plots.Annotate(picture, marks), Caption: caption})
		}
	}
	for _, id := range order.Descending(result.Losses)[:shown] {
		var marks []plots.Mark
		for _, o := range training.Examples[id].Objects {
			marks = append(marks, plots.Mark{Box: o.Box, Class: o.Class, Label: training.Classes[o.Class].Name})
		}
		add(&training.Examples[id], marks, fmt.Sprintf("annotated, weight %.2f", result.Weights[id]))
	}
	for id := range shown {
		var marks []plots.Mark
		for _, d := range result.Detections {
			if d.Image == id && d.Score >= 0.5 {
				marks = append(marks, plots.Mark{Box: d.Box, Class: d.Class, Label: heldOut.Classes[d.Class].Name})
			}
		}
		add(&heldOut.Examples[id], marks, "found in a held-out scene")
	}
	return pictures, err
}
