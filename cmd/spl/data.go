package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/alecthomas/kong"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/imageset"
	"github.com/go-spl/spl/dataset/scenes"
	"github.com/go-spl/spl/dataset/scores"
	"github.com/go-spl/spl/models/difficulty"
)

// imageFlags pick a set of annotated images.
type imageFlags struct {
	Data  string `placeholder:"PATH" help:"The data set: a VOC, COCO, YOLO, Cityscapes or class folder, a COCO JSON, or a CSV of images (default: generated scenes)."`
	Split string `placeholder:"SPLIT" help:"The part to use, if the data has several."`

	pixels bool // whether they will be read
}

// Validate is called by the parser.
func (imageFlags) Validate(line *kong.Context) error { return refuseEmptyInputs(line) }

// refuseEmptyInputs keeps a script's unset variable from choosing the default,
// which would give a believable answer about other data.
func refuseEmptyInputs(line *kong.Context) error {
	for _, word := range line.Path {
		if flag := word.Flag; flag != nil && slices.Contains([]string{"data", "difficulty", "model"}, flag.Name) && line.FlagValue(flag) == "" {
			return fmt.Errorf("--%s is empty; give a path", flag.Name)
		}
	}
	return nil
}

func (f imageFlags) open(c *console) (set *dataset.Set, err error) {
	if f.Data != "" {
		set, err = imageset.Open(f.Data, f.Split)
	} else if set, err = generatedScenes(f.Split); err == nil {
		c.note(fmt.Sprintf("there is no --data, so these are %d generated scenes", set.Len()))
	}
	if err != nil {
		return nil, err
	}
	if f.pixels {
		set.TurnUpright()
	}
	c.note(set.Notes...)
	return set, nil
}

// openAll is open, but gives every split if there are several and none was chosen.
func (f imageFlags) openAll(c *console) (sets []*dataset.Set, err error) {
	set, err := f.open(c)
	choice, several := errors.AsType[*dataset.SplitError](err)
	if !several || f.Split != "" || len(choice.Splits) == 0 {
		return []*dataset.Set{set}, err
	}
	for _, f.Split = range choice.Splits {
		if set, err = f.open(c); err != nil {
			return nil, fmt.Errorf("the split %s, which --split can leave out: %w", f.Split, err)
		}
		sets = append(sets, set)
	}
	c.note("there is no --split, so these are the images of " + strings.Join(choice.Splits, ", "))
	return sets, nil
}

// nameCell quotes a name that would break a table's rows or command the terminal.
func nameCell(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}

// generatedScenes returns the same scenes under every seed, so that one command's
// scores fit another's images.
func generatedScenes(split string) (*dataset.Set, error) {
	train, val, err := scenes.Generate(scenes.Settings{})
	if err != nil {
		return nil, err
	}
	switch strings.ToLower(split) {
	case "", "train":
		return train.Set, nil
	case "val":
		return val.Set, nil
	}
	return nil, fmt.Errorf("without --data, the generated scenes have the splits train and val, not %q", split)
}

func (c *console) note(notes ...string) {
	for _, note := range notes {
		c.say("note: %s", note)
	}
}

// difficultyOf returns the scores in the file at path or, without one, those of
// the built-in estimator.
func difficultyOf(ctx context.Context, c *console, set *dataset.Set, path string) ([]float64, error) {
	if path == "" {
		return estimate(ctx, c, difficulty.Default(), set)
	}
	file, err := readScores(c, path)
	if err != nil {
		return nil, err
	}
	return file.Align(set)
}

func readScores(c *console, path string) (*scores.File, error) {
	file, err := scores.Read(path, scores.Options{})
	if err != nil {
		return nil, err
	}
	c.note(file.Notes...)
	return file, nil
}

func estimate(ctx context.Context, c *console, model *difficulty.Model, set *dataset.Set) ([]float64, error) {
	result, err := model.Score(ctx, set)
	if err != nil {
		return nil, err
	}
	c.note(result.Notes...)
	return result.Scores, nil
}
