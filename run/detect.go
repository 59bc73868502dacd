package run

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/splits"
	"github.com/go-spl/spl/nn"
)

func detect(ctx context.Context, saved *checkpoint, engine nn.Engine, s PredictSettings) (*Predictions, error) {
	set, err := imagesToSearch(saved, s)
	if err != nil {
		return nil, err
	}
	result := &Predictions{Notes: slices.Clone(set.Notes)}
	var lacking []string
	for i, match := range matchClasses(saved.classes(), set.Classes) {
		if match < 0 {
			lacking = append(lacking, saved.Names[i].Name)
		}
	}
	if len(lacking) == len(saved.Names) {
		return nil, fmt.Errorf("%s has none of the model's classes, which are %s: give its images as files", set.Source, listed(lacking))
	}
	if len(lacking) > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("%s lacks some of the model's classes, which are left out: %s", set.Source, listed(lacking)))
	}

	predictor := saved.Detector.Predictor(engine)
	predictor.Progress = s.Progress
	found, err := predictor.Detect(ctx, set)
	if err != nil {
		return nil, err
	}
	result.Found = &Found{set, inClassesOf(set, found, saved.classes())}
	if boxed := countObjects(set) > 0 && checkSet(set, saved.Recipe) == nil; !boxed {
		return result, nil // there is nothing to score against
	}
	score, err := evaluate(ctx, set, result.Found.Detections, saved.Detector.Masks)
	if err != nil {
		return nil, err
	}
	result.Precision, result.Notes = score.Precision, append(result.Notes, score.Notes...)
	return result, nil
}

func imagesToSearch(saved *checkpoint, s PredictSettings) (*dataset.Set, error) {
	switch {
	case len(s.Files) > 0 && s.Data == "" && s.Set == nil && s.Split == "":
		return setOfFiles(s.Files, saved.classes())
	case len(s.Files) == 0 && s.Data != "" && s.Set == nil:
		return splits.HeldOut(s.Data, s.Split, saved.Split)
	case len(s.Files) == 0 && s.Data == "" && s.Set != nil:
		return s.Set, nil
	}
	return nil, errors.New("a detector takes either image files or a data set, and a split is part of a data set")
}

func setOfFiles(paths []string, classes []dataset.Class) (*dataset.Set, error) {
	set, uses := &dataset.Set{Classes: classes}, map[string]int{}
	for _, path := range paths {
		files, err := imageFiles(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			id := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
			set.Examples = append(set.Examples, dataset.Example{ID: id, Number: int64(set.Len() + 1), File: file})
			uses[id]++
		}
	}
	for i, e := range set.Examples {
		if uses[e.ID] > 1 {
			set.Examples[i].ID = e.File
		}
	}
	set.TurnUpright()
	return set, nil
}
