package run

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/go-spl/spl/run/internal/data"
	"github.com/go-spl/spl/sampler"
	"github.com/go-spl/spl/train"
)

// useDifficulty scores the images if anything needs that, and gives the loop its sampler.
func (r *runner) useDifficulty(ctx context.Context, loop *train.Settings) (err error) {
	s, recipe, n := r.settings, r.saved.Recipe, r.Training.Len()
	levels := make([]float64, n)
	if s.Priors.Region || recipe.Sampler != "" && recipe.Sampler != string(sampler.Uniform) {
		if levels, err = r.Difficulty(ctx, s.Difficulty, s.Scores, r.needs); err != nil {
			return err
		}
		content, _ := binary.Append(nil, binary.LittleEndian, levels) // numbers always encode
		r.difficulty, r.saved.Inputs["difficulty"] = levels, "sha256:"+data.Digest(content)
		estimated := s.Difficulty == "" && s.Scores == nil && r.needs.Boxes // which has its own note
		if !estimated && slices.Min(levels) == slices.Max(levels) {
			r.Notes = append(r.Notes, "all the images are equally difficult, so none comes first for being easy: give a file of difficulty scores")
		}
	} else if s.Difficulty != "" || s.Scores != nil {
		r.Notes = append(r.Notes, "the difficulty is not used: choose a sampler that draws by it, or the region")
	}
	if recipe.Sampler == "" {
		if recipe.Alpha != nil || recipe.SamplerGamma != nil || recipe.K != 0 || recipe.Scaling != "" {
			r.Notes = append(r.Notes, "the sampler's settings are not used, as the images are shuffled: choose a sampler")
		}
		return nil
	}
	loop.Sampler, err = sampler.New(r.Training.ForSampler(levels), recipe.samplerSettings())
	return err
}
