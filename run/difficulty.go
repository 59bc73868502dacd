package run

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/go-spl/spl/dataset/scores"
	"github.com/go-spl/spl/models/difficulty"
	"github.com/go-spl/spl/sampler"
	"github.com/go-spl/spl/train"
)

// useDifficulty scores the images if anything needs that, and gives the loop its sampler.
func (r *runner) useDifficulty(ctx context.Context, loop *train.Settings) (err error) {
	s, recipe, n := r.settings, r.saved.Recipe, r.training.Len()
	levels := make([]float64, n)
	if s.Priors.Region || recipe.Sampler != "" && recipe.Sampler != string(sampler.Uniform) {
		if levels, err = r.scoreImages(ctx); err != nil {
			return err
		}
		content, _ := binary.Append(nil, binary.LittleEndian, levels) // numbers always encode
		r.difficulty, r.saved.Inputs["difficulty"] = levels, "sha256:"+digest(content)
		estimated := s.Difficulty == "" && s.Scores == nil && recipe.detects() // which has its own note
		if !estimated && slices.Min(levels) == slices.Max(levels) {
			r.notes = append(r.notes, "all the images are equally difficult, so none comes first for being easy: give a file of difficulty scores")
		}
	} else if s.Difficulty != "" || s.Scores != nil {
		r.notes = append(r.notes, "the difficulty is not used: choose a sampler that draws by it, or the region")
	}
	if recipe.Sampler == "" {
		if recipe.Alpha != nil || recipe.SamplerGamma != nil || recipe.K != 0 || recipe.Scaling != "" {
			r.notes = append(r.notes, "the sampler's settings are not used, as the images are shuffled: choose a sampler")
		}
		return nil
	}
	loop.Sampler, err = sampler.New(r.training.ForSampler(levels), recipe.samplerSettings())
	return err
}

func (r *runner) scoreImages(ctx context.Context) ([]float64, error) {
	s, set := r.settings, r.training.Set
	switch {
	case s.Difficulty != "":
		return r.readScores(s.Difficulty)
	case s.Scores == nil && !r.saved.Recipe.detects(): // the estimator goes by boxes
		return make([]float64, set.Len()), nil
	case s.Scores == nil:
		estimate, err := difficulty.Default().Score(ctx, set)
		if err != nil {
			return nil, err
		}
		r.notes = append(r.notes, estimate.Notes...)
		return estimate.Scores, nil
	case len(s.Scores) != set.Len():
		return nil, fmt.Errorf("there are %d difficulty scores for %d training images", len(s.Scores), set.Len())
	}
	if i := slices.IndexFunc(s.Scores, func(x float64) bool { return math.IsNaN(x - x) }); i >= 0 {
		return nil, fmt.Errorf("the difficulty of image %s is %v", set.Examples[i].ID, s.Scores[i])
	}
	return slices.Clone(s.Scores), nil
}

// readScores returns each training image's score in a file of id,score.
func (r *runner) readScores(path string) ([]float64, error) {
	file, err := scores.Read(path, scores.Options{})
	if err != nil {
		return nil, err
	}
	r.notes = append(r.notes, file.Notes...)
	if r.training.images != nil {
		return scoresByRow(file, path, r.training.Len())
	}
	return file.Align(r.training.Set)
}

// scoresByRow refuses an id that is no row, since ids that count from 0 would
// otherwise give each image its neighbour's score.
func scoresByRow(file *scores.File, path string, n int) ([]float64, error) {
	byRow, scored := make([]float64, n), make([]bool, n)
	for k, text := range file.IDs {
		id, err := strconv.Atoi(text)
		if err != nil || id < 1 || id > n || scored[id-1] {
			return nil, fmt.Errorf("%s: row %d has the id %q; each image needs one row, with ids from 1 to %d", path, k+1, text, n)
		}
		byRow[id-1], scored[id-1] = file.Scores[k], true
	}
	if i := slices.Index(scored, false); i >= 0 {
		return nil, fmt.Errorf("%s has no score for the image with id %d", path, i+1)
	}
	return byRow, nil
}
