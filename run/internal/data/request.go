package data

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/splits"
)

// Known is what a model knows of the data that it was trained on.
type Known struct {
	// Image is the shape in which a classifier is given its images.
	Image   Shape `json:"image,omitzero"`
	Classes int   `json:"classes"`
	// Names is nil for images that came in memory, whose classes are numbers.
	Names []Class `json:"class_names,omitempty"`
}

// Class is a [dataset.Class] as it is stored.
type Class struct {
	Name   string `json:"name"`
	Number int64  `json:"number"`
}

// Known returns all but the shape, which is the model's choice.
func (s *Split) Known() Known {
	k := Known{Classes: len(s.Classes)}
	for i := 0; i < k.Classes && s.Images == nil; i++ {
		k.Names = append(k.Names, Class(s.Classes[i]))
	}
	return k
}

// List returns the classes.
func (k Known) List() (classes []dataset.Class) {
	if k.Names == nil {
		return NumberedClasses(k.Classes)
	}
	for _, class := range k.Names {
		classes = append(classes, dataset.Class(class))
	}
	return classes
}

// A Request names the images to apply a model to, in the terms of run.PredictSettings.
type Request struct {
	Files       []string
	Data, Split string
	Set         *dataset.Set
	// Trained is the split that the model was trained on.
	Trained       string
	Probabilities bool
	Progress      func(done, total int)
}

// Open returns the images as one set. Files get the given classes.
func (s Request) Open(classes []dataset.Class) (*dataset.Set, error) {
	switch {
	case len(s.Files) > 0 && s.Data == "" && s.Set == nil && s.Split == "":
		return setOfFiles(s.Files, classes)
	case len(s.Files) == 0 && s.Data != "" && s.Set == nil:
		return splits.HeldOut(s.Data, s.Split, s.Trained)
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

var imageName = regexp.MustCompile(`(?is)^[^.].*\.(jpe?g|png|bmp|gif|tiff?|webp)$`)

// imageFiles returns path, or the images in it if it is a folder.
func imageFiles(path string) (files []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if !entry.IsDir() && imageName.MatchString(entry.Name()) {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	if err == nil && files == nil {
		err = fmt.Errorf("%s holds no images; if it is a data set, give it as the data", path)
	}
	return files, err
}
