package data

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/go-spl/spl/dataset/priors"
	"github.com/go-spl/spl/dataset/scores"
	"github.com/go-spl/spl/models/difficulty"
	"github.com/go-spl/spl/sampler"
)

// Scoring says where a run's difficulties come from, and what goes by them.
type Scoring struct {
	File   string
	Scores []float64
	Losses bool // take their place as the run goes on

	Sampler sampler.Kind // empty for shuffled epochs
	Region  bool
}

func (s Scoring) given() bool { return s.File != "" || s.Scores != nil }

// drawsByDifficulty says whether the sampler has a use for scores.
func (s Scoring) drawsByDifficulty() bool {
	return s.Sampler != "" && s.Sampler != sampler.Uniform && s.Sampler != sampler.RepeatFactor
}

// startsByScores says whether the sampler begins with scores. The balanced one takes no estimate.
func (s Scoring) startsByScores() bool {
	return s.drawsByDifficulty() && (s.given() || s.Sampler != sampler.Balanced)
}

// Examples describes the images to the sampler, given what [Data.Difficulty] returned.
func (s Scoring) Examples(set *Split, levels []float64) *sampler.Examples {
	if levels == nil || s.Sampler == sampler.Balanced && !s.given() {
		levels = make([]float64, set.Len())
	}
	return set.ForSampler(levels)
}

// Difficulty returns the training images' scores, and adds their digest to the inputs. It
// returns nil if nothing uses them.
func (d *Data) Difficulty(ctx context.Context, s Scoring, needs Needs, inputs Inputs) ([]float64, error) {
	if s.Losses && !s.drawsByDifficulty() {
		return nil, errors.New("difficulty from losses needs a sampler that draws by it: curriculum, inverse, diverse, balanced or classic")
	}
	if !s.Region && !s.startsByScores() {
		if s.given() {
			d.Notes = append(d.Notes, "the difficulty is not used: choose a sampler that draws by it, or the region")
		}
		return nil, nil
	}
	levels, err := d.scores(ctx, s.File, s.Scores, needs)
	if err != nil {
		return nil, err
	}
	content, _ := binary.Append(nil, binary.LittleEndian, levels) // numbers always encode
	inputs["difficulty"] = "sha256:" + Digest(content)
	estimated := !s.given() && needs.Boxes // which has its own note
	if !estimated && (s.Region || !s.Losses) && slices.Min(levels) == slices.Max(levels) {
		note := "all the images are equally difficult, so none comes first for being easy: give a file of difficulty scores"
		if !s.Region {
			note += ", or take the difficulty from the losses"
		}
		d.Notes = append(d.Notes, note)
	}
	return levels, nil
}

// scores returns those in a file, those given, or else an estimate.
func (d *Data) scores(ctx context.Context, path string, given []float64, needs Needs) ([]float64, error) {
	set := d.Training.Set
	switch {
	case path != "":
		return d.ReadScores(path)
	case given == nil && !needs.Boxes: // the estimator goes by boxes
		return make([]float64, set.Len()), nil
	case given == nil:
		estimate, err := difficulty.Default().Score(ctx, set)
		if err != nil {
			return nil, err
		}
		d.Notes = append(d.Notes, estimate.Notes...)
		return estimate.Scores, nil
	case len(given) != set.Len():
		return nil, fmt.Errorf("there are %d difficulty scores for %d training images", len(given), set.Len())
	}
	if i := slices.IndexFunc(given, func(x float64) bool { return math.IsNaN(x - x) }); i >= 0 {
		return nil, fmt.Errorf("the difficulty of image %s is %v", set.Examples[i].ID, given[i])
	}
	return slices.Clone(given), nil
}

// ReadScores returns each training image's score in a file of id,score.
func (d *Data) ReadScores(path string) ([]float64, error) {
	file, err := scores.Read(path, scores.Options{})
	if err != nil {
		return nil, err
	}
	d.Notes = append(d.Notes, file.Notes...)
	if d.Training.ByRow() {
		return scoresByRow(file, path, d.Training.Len())
	}
	return file.Align(d.Training.Set)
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

// Samples names the images as weights.csv does.
func (s *Split) Samples() priors.Samples {
	samples := priors.Samples{Count: s.Len()}
	for i := 0; i < s.Len() && !s.ByRow(); i++ {
		samples.IDs = append(samples.IDs, s.Examples[i].ID)
	}
	return samples
}
