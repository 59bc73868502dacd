package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/go-spl/spl/audit"
	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/metrics"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/run/internal/data"
	"github.com/go-spl/spl/run/internal/model"
	"github.com/go-spl/spl/train"
)

// finish comes after the last checkpoint, so a run that stops in it loses nothing.
func (r *runner) finish(ctx context.Context, table *train.Result, loop train.Settings) (result *Result, err error) {
	recipe := r.saved.Recipe
	o := &model.Outcome{Result: *table, Loop: loop, Difficulty: r.difficulty, Sampled: recipe.Sampler != "", Cutoff: recipe.Cutoff}
	if o.Score, err = r.scoreLast(ctx); err != nil {
		return nil, err
	}
	o.Notes = slices.Concat(r.Notes, o.Notes, r.LabelNotes(r.needs), r.weightNotes(table))
	if recipe.Regularizer != none {
		o.Regularizer, _ = r.settings.Own.regularizer(recipe) // the loop had it
	}
	if err := r.model.Conclude(ctx, o); err != nil {
		return nil, err
	}
	result = &Result{
		Metrics: Metrics{
			Accuracy: o.Accuracy, Precision: precisionOf(o.Score), Samples: r.Training.Len(), HeldOut: r.saved.HeldOut.Count, Lambda: o.Lambda, Steps: recipe.Steps,
			HeldOutLoss: o.Loss, BestStep: bestStep(r.saved.Log), WrongShare: o.WrongShare,
		},
		Losses: o.Losses, Weights: o.Weights, Log: r.saved.Log, Notes: append(o.Notes, r.GeneratedNotes(o.Weights)...),
		Recipe: recipe, Split: r.saved.Split, ValSplit: r.saved.ValSplit, Classes: r.Training.ClassNames(),
		Difficulty: r.difficulty, Draws: o.Draws, Objects: r.Training.ObjectsDrawn(o.Draws),
		Findings: o.Findings, PerClass: o.PerClass, Terms: o.Terms, Reasons: o.Reasons, BoxWeights: o.BoxWeights, Detections: o.Detections, Boxes: o.Boxes, Masks: o.Masks,
	}
	if r.folder != "" && !r.folder.has(bestFile) { // which a run of an earlier release did not keep
		result.BestStep = 0
	}
	for _, v := range o.Weights {
		if v < regularizer.Admitted {
			result.Flagged++
		}
	}
	if r.folder == "" {
		return result, nil
	}
	return result, r.write(ctx, o, result)
}

// weightNotes says why the flagged images may not be the wrong ones.
func (r *runner) weightNotes(table *train.Result) []string {
	const fewestPasses = 2 // with fewer, many losses date from a barely trained model
	passes := float64(r.saved.Recipe.Steps) * float64(r.saved.Recipe.Batch) / float64(r.Training.Len())
	switch dropped := r.Training.Dropped(table.Weights); {
	case table.Lambda == 0:
	case passes < fewestPasses:
		return []string{fmt.Sprintf("the run made only %.2g passes over the images, too few to trust the weights", passes)}
	case dropped != nil:
		return []string{"nearly every image of some labels is flagged, so the model may just have failed to learn them: " + data.Listed(dropped)}
	}
	return nil
}

// write writes metrics.json last, so that it marks a finished run.
func (r *runner) write(ctx context.Context, o *model.Outcome, result *Result) error {
	to := r.folder
	learned, err := r.engine.State()
	if err != nil {
		return err
	}
	if err := cmp.Or(r.model.Export(to.path(modelFile), learned.Params), r.model.Write(ctx, string(to), o)); err != nil {
		return err
	}
	if result.Findings, err = audit.Write(ctx, string(to), r.Training.Set, o.Findings, r.Corrections); err != nil {
		return err
	}
	report := struct {
		Metrics
		Accuracies   map[string]float64 `json:"accuracy_per_class,omitempty"`
		PerClass     map[string]float64 `json:"ap50_per_class,omitempty"`
		MaskPerClass map[string]float64 `json:"mask_ap50_per_class,omitempty"`
	}{result.Metrics, result.PerClass, r.perClass(result.Boxes), r.perClass(result.Masks)}
	return output.JSON(to.path(metricsFile), report)
}

func (r *runner) perClass(score *metrics.Result) map[string]float64 {
	if score == nil {
		return nil
	}
	byName := map[string]float64{}
	for _, class := range score.Classes {
		byName[r.HeldOut.Classes[class.Class].Name] = class.AP50
	}
	return byName
}
