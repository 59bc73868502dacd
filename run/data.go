package run

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/noisy"
	"github.com/go-spl/spl/dataset/scenes"
	"github.com/go-spl/spl/dataset/splits"
)

// data is what a run trains and is scored on.
type data struct {
	training, heldOut *split // heldOut may be nil
	// spoiled says which generated images have wrong annotations, and nil that the
	// images are not generated.
	spoiled []bool
	notes   []string
}

// A split is a set of annotated images.
type split struct {
	*dataset.Set
	// images is not nil if the pixels came in memory, all of one size. The ids are
	// then the rows, and the classes' names their numbers.
	images *dataset.Images
}

// splitOf returns nil for nil.
func splitOf(set *dataset.Set) *split {
	if set == nil {
		return nil
	}
	return &split{Set: set}
}

// splitOfImages takes images that checkImages has passed, and returns nil for nil.
func splitOfImages(images *dataset.Images) *split {
	if images == nil {
		return nil
	}
	set := &dataset.Set{Format: dataset.IDX, Numbered: true, Classes: numberedClasses(images.Classes), Examples: make([]dataset.Example, images.Len())}
	for i := range set.Examples {
		set.Examples[i] = dataset.Example{ID: strconv.Itoa(i + 1), Number: int64(i + 1), Objects: []dataset.Object{{Class: images.Labels[i]}}}
	}
	return &split{set, images}
}

func numberedClasses(n int) []dataset.Class {
	classes := make([]dataset.Class, n)
	for label := range classes {
		classes[label] = dataset.Class{Name: strconv.Itoa(label), Number: int64(label + 1)}
	}
	return classes
}

// labels returns the class of each of a classifier's images.
func (s *split) labels() []int {
	labels := make([]int, s.Len())
	for i := range labels {
		labels[i] = s.Examples[i].Objects[0].Class
	}
	return labels
}

func (s Settings) generated() bool { return s.Data == "" && s.Images == nil && s.Set == nil }

func loadData(s Settings, recipe Recipe) (d *data, err error) {
	sources := slices.DeleteFunc([]bool{s.Data != "", s.Images != nil, s.Set != nil}, func(given bool) bool { return !given })
	switch {
	case s.Data == "" && (s.Split != "" || s.ValSplit != "" || s.ValData != ""):
		return nil, errors.New("a split is part of a data folder, and none is given")
	case len(sources) > 1 || s.Images == nil && s.HeldOut != nil || s.Set == nil && s.HeldOutSet != nil:
		return nil, errors.New("give either a data folder, or images and perhaps held-out images, or a set and perhaps a held-out set")
	case s.Images != nil:
		d, err = dataOfImages(s.Images, s.HeldOut)
	case s.Set != nil:
		d = &data{training: splitOf(s.Set), heldOut: splitOf(s.HeldOutSet)}
	case s.Data == "" && recipe.detects():
		d, err = generateScenes()
	case s.Data == "":
		d, err = generateDigits(s.Seed)
	case isIDX(s.Data):
		d, err = readIDXFolder(s)
	default:
		var pair splits.Pair
		pair, err = splits.Choice{Data: s.Data, Split: s.Split, ValData: s.ValData, ValSplit: s.ValSplit}.Open()
		d = &data{training: splitOf(pair.Training), heldOut: splitOf(pair.HeldOut), notes: pair.Notes}
	}
	if err != nil {
		return nil, err
	}
	return d, d.suit(recipe)
}

const generatedImages, generatedHeldOut, generatedNoise = 3000, 1000, 0.3

func generateDigits(seed uint64) (*data, error) {
	rng := rand.New(rand.NewPCG(seed, 0))
	clean := noisy.Digits(generatedImages, rng)
	flipped := noisy.Flip(clean, generatedNoise, rng)
	d, err := dataOfImages(flipped, noisy.Digits(generatedHeldOut, rng))
	if err != nil {
		return nil, err
	}
	for i, label := range clean.Labels {
		d.spoiled = append(d.spoiled, label != flipped.Labels[i])
	}
	return d, nil
}

// generateScenes gives the same scenes under every seed, so that the scores of
// other commands fit them.
func generateScenes() (*data, error) {
	training, heldOut, err := scenes.Generate(scenes.Settings{Noise: scenes.Noise{WrongClasses: 0.1, Swapped: 0.1}})
	if err != nil {
		return nil, err
	}
	d := &data{training: splitOf(training.Set), heldOut: splitOf(heldOut.Set)}
	for _, fault := range training.Faults {
		d.spoiled = append(d.spoiled, fault != scenes.Clean)
	}
	return d, nil
}

func dataOfImages(images, heldOut *dataset.Images) (*data, error) {
	if err := checkImages(images); err != nil {
		return nil, fmt.Errorf("the training images: %w", err)
	}
	if heldOut != nil {
		if err := checkImages(heldOut); err != nil {
			return nil, fmt.Errorf("the held-out images: %w", err)
		}
		if want, got := shapeOf(images), shapeOf(heldOut); got != want {
			return nil, fmt.Errorf("the held-out images are %v, but the training images are %v", got, want)
		}
	}
	return &data{training: splitOfImages(images), heldOut: splitOfImages(heldOut)}, nil
}

const maxClasses = 1 << 16

func checkImages(images *dataset.Images) error {
	shape := shapeOf(images)
	if len(images.Labels) == 0 || !shape.valid() || len(images.Pixels) != images.Len()*shape.size() {
		return fmt.Errorf("%d labels and %d pixel values do not make a set of images that are %v", len(images.Labels), len(images.Pixels), shape)
	}
	if images.Classes > maxClasses {
		return fmt.Errorf("there are %d classes; the limit is %d", images.Classes, maxClasses)
	}
	for i, label := range images.Labels {
		if label < 0 || label >= images.Classes {
			return fmt.Errorf("row %d has the label %d, outside the classes 0 to %d", i+1, label, images.Classes-1)
		}
	}
	return nil
}

// suit refuses data that the model cannot learn, and drops held-out images that
// cannot score it.
func (d *data) suit(recipe Recipe) error {
	if err := checkSet(d.training.Set, recipe); err != nil {
		return fmt.Errorf("the training images: %w", err)
	}
	if countObjects(d.training.Set) == 0 {
		return errors.New("no training image has an object to learn")
	}
	if recipe.Model == maskRCNN && countMasks(d.training.Set) == 0 {
		return errors.New("no training image has a mask, which mask-rcnn needs: choose the model faster-rcnn")
	}
	if d.heldOut == nil {
		return nil
	}
	if d.heldOut.Len() > 0 && countObjects(d.heldOut.Set) == 0 {
		d.heldOut, d.notes = nil, append(d.notes, "no held-out image has an object to find, so nothing is measured")
		return nil
	}
	if err := checkSet(d.heldOut.Set, recipe); err != nil {
		return fmt.Errorf("the held-out images: %w", err)
	}
	return nil
}

func checkSet(set *dataset.Set, recipe Recipe) error {
	if set.Len() == 0 {
		return errors.New("there are none")
	}
	for _, e := range set.Examples {
		labelled := len(e.Objects) == 1 && e.Objects[0].Box == dataset.Box{}
		switch {
		case recipe.detects() && labelled:
			return fmt.Errorf("%s has a class but no boxes, which %s needs: choose the model resnet or mlp", e.ID, recipe.Model)
		case !recipe.detects() && !labelled:
			return fmt.Errorf("%s is annotated with boxes, but %s needs one class for each image: choose the model faster-rcnn", e.ID, recipe.Model)
		}
		for _, o := range e.Objects {
			if o.Class < 0 || o.Class >= len(set.Classes) {
				return fmt.Errorf("%s has an object of class %d, outside the classes 0 to %d", e.ID, o.Class, len(set.Classes)-1)
			}
		}
	}
	return nil
}

// countMasks counts those of the objects that are trained on and scored.
func countMasks(set *dataset.Set) (n int) {
	for i := range set.Examples {
		for _, o := range set.Examples[i].Objects {
			if o.Mask != nil && !o.Ignored() {
				n++
			}
		}
	}
	return n
}

func countObjects(set *dataset.Set) (n int) {
	for i := range set.Examples {
		n += objectsIn(&set.Examples[i])
	}
	return n
}

// objectsIn counts the objects that are trained on and scored.
func objectsIn(e *dataset.Example) (n int) {
	for _, o := range e.Objects {
		if !o.Ignored() {
			n++
		}
	}
	return n
}

// spread returns the indexes of up to most things of n, evenly spaced.
func spread(n, most int) []int {
	indexes := make([]int, min(n, most))
	for i := range indexes {
		indexes[i] = i * n / len(indexes)
	}
	return indexes
}

// matchClasses returns the index in to of each class of from, by name, or -1.
func matchClasses(from, to []dataset.Class) []int {
	byName := map[string]int{}
	for i, class := range to {
		byName[class.Name] = i + 1
	}
	matches := make([]int, len(from))
	for i, class := range from {
		if matches[i] = byName[class.Name] - 1; i < len(to) && to[i].Name == class.Name {
			matches[i] = i // classes may share a name
		}
	}
	return matches
}
