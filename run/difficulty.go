package run

import (
	"context"

	"github.com/go-spl/spl/run/internal/data"
	"github.com/go-spl/spl/sampler"
	"github.com/go-spl/spl/train"
)

// useDifficulty scores the images if anything needs that, and gives the loop its sampler.
func (r *runner) useDifficulty(ctx context.Context, loop *train.Settings) (err error) {
	s, recipe := r.settings, r.saved.Recipe
	use := data.Scoring{File: s.Difficulty, Scores: s.Scores, Losses: recipe.DifficultyFromLosses, Sampler: sampler.Kind(recipe.Sampler), Region: s.Priors.Region}
	if r.difficulty, err = r.Difficulty(ctx, use, r.needs, r.saved.Inputs); err != nil {
		return err
	}
	if recipe.Sampler == "" {
		if recipe.Alpha != nil || recipe.SamplerGamma != nil || recipe.K != 0 || recipe.Scaling != "" || recipe.RepeatThreshold != 0 {
			r.Notes = append(r.Notes, "the sampler's settings are not used, as the images are shuffled: choose a sampler")
		}
		return nil
	}
	if use.Losses {
		loop.Rescore = max(1, min(r.Training.Len()/recipe.Batch, recipe.Steps/10))
	}
	loop.Sampler, err = sampler.New(use.Examples(r.Training, r.difficulty), recipe.samplerSettings())
	return err
}
