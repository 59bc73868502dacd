// Package data loads what a run trains on, is scored on, and is applied to.
package data

import (
	"errors"
	"fmt"
	"image"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-spl/spl/audit"
	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/splits"
)

// Data is what a run trains and is scored on.
type Data struct {
	Training, HeldOut *Split // HeldOut may be nil
	// spoiled says which generated images have wrong annotations, and nil that the
	// images are not generated.
	spoiled []bool
	Notes   []string
	// Corrections are those that the training images have had.
	Corrections []audit.Correction
	confirmed   map[string]bool
}

// A Split is a set of annotated images.
type Split struct {
	*dataset.Set
	// Images is not nil if the pixels came in memory, all of one size. The ids are
	// then the rows, and the classes' names their numbers.
	Images *dataset.Images
	part   bool // of the images that came, so its ids have gaps
}

// splitOf returns nil for nil.
func splitOf(set *dataset.Set) *Split {
	if set == nil {
		return nil
	}
	return &Split{Set: set}
}

// splitOfImages takes images that checkImages has passed, and returns nil for nil.
func splitOfImages(images *dataset.Images) *Split {
	if images == nil {
		return nil
	}
	set := &dataset.Set{Format: dataset.IDX, Numbered: true, Classes: NumberedClasses(images.Classes), Examples: make([]dataset.Example, images.Len())}
	for i := range set.Examples {
		set.Examples[i] = dataset.Example{ID: strconv.Itoa(i + 1), Number: int64(i + 1), Objects: []dataset.Object{{Class: images.Labels[i]}}}
		set.Examples[i].Load = func() (image.Image, error) { return ShapeOf(images).picture(images.Image(i)), nil }
	}
	return &Split{Set: set, Images: images}
}

// NumberedClasses returns n classes whose names are their labels.
func NumberedClasses(n int) []dataset.Class {
	classes := make([]dataset.Class, n)
	for label := range classes {
		classes[label] = dataset.Class{Name: strconv.Itoa(label), Number: int64(label + 1)}
	}
	return classes
}

// Caption names an image as its owner would: by its file within the data set, or else by its id.
func (s *Split) Caption(id int) string {
	e := &s.Examples[id]
	if s.Images != nil {
		return "row " + e.ID
	}
	if ext := filepath.Ext(e.File); strings.HasSuffix(filepath.ToSlash(e.File), e.ID+ext) {
		return e.ID + ext
	}
	return e.ID
}

// Labels returns the class of each of a classifier's images.
func (s *Split) Labels() []int {
	labels := make([]int, s.Len())
	for i := range labels {
		labels[i] = s.Examples[i].Objects[0].Class
	}
	return labels
}

// A Source says where the data are, in the terms of run.Settings.
type Source struct {
	Data, Split, ValData, ValSplit string
	Images, HeldOut                *dataset.Images
	Set, HeldOutSet                *dataset.Set
	Corrections                    string
	ValShare                       float64
	Seed                           uint64
}

// Generated reports whether no data are given.
func (s Source) Generated() bool { return s.Data == "" && s.Images == nil && s.Set == nil }

// Needs are the annotations that the named model learns from: a class for each image, unless it is boxes.
type Needs struct {
	Model        string
	Boxes, Masks bool
	ReadsFirst   bool // every image is read before the first step
}

// Load reads or generates the data, and refuses them unless they meet the needs.
func (s Source) Load(needs Needs) (*Data, error) {
	switch {
	case !(s.ValShare >= 0 && s.ValShare < 1):
		return nil, fmt.Errorf("the share to hold out is %v; it must lie between 0 and 1", s.ValShare)
	case s.ValShare > 0 && (s.ValSplit != "" || s.ValData != "" || s.HeldOut != nil || s.HeldOutSet != nil):
		return nil, errors.New("hold out either a share of the training images, or other images")
	case s.ValShare > 0 && s.Data != "":
		s.ValSplit = "none"
	}
	d, err := s.read(needs)
	if err != nil || s.ValShare == 0 && s.Corrections == "" {
		return d, err
	}
	// The share is chosen before any label changes, so that corrections leave it the same.
	held := d.Training.choose(s.ValShare, s.Seed)
	if err = d.correct(s.Corrections); err == nil && s.ValShare > 0 {
		err = d.holdOut(held)
	}
	if err != nil {
		return nil, err
	}
	return d, d.suit(needs)
}

func (s Source) read(needs Needs) (d *Data, err error) {
	sources := slices.DeleteFunc([]bool{s.Data != "", s.Images != nil, s.Set != nil}, func(given bool) bool { return !given })
	switch {
	case s.Data == "" && (s.Split != "" || s.ValSplit != "" || s.ValData != ""):
		return nil, errors.New("a split is part of a data folder, and none is given")
	case len(sources) > 1 || s.Images == nil && s.HeldOut != nil || s.Set == nil && s.HeldOutSet != nil:
		return nil, errors.New("give either a data folder, or images and perhaps held-out images, or a set and perhaps a held-out set")
	case s.Images != nil:
		d, err = dataOfImages(s.Images, s.HeldOut)
	case s.Set != nil:
		d = &Data{Training: splitOf(s.Set), HeldOut: splitOf(s.HeldOutSet)}
	case s.Data == "" && needs.Boxes:
		d, err = generateScenes()
	case s.Data == "":
		d, err = generateDigits(s.Seed)
	case isIDX(s.Data):
		d, err = readIDXFolder(s)
	default:
		var pair splits.Pair
		pair, err = splits.Choice{Data: s.Data, Split: s.Split, ValData: s.ValData, ValSplit: s.ValSplit}.Open()
		d = &Data{Training: splitOf(pair.Training), HeldOut: splitOf(pair.HeldOut), Notes: pair.Notes}
	}
	if err != nil {
		return nil, err
	}
	return d, d.suit(needs)
}

func dataOfImages(images, heldOut *dataset.Images) (*Data, error) {
	if err := checkImages(images); err != nil {
		return nil, fmt.Errorf("the training images: %w", err)
	}
	if heldOut != nil {
		if err := checkImages(heldOut); err != nil {
			return nil, fmt.Errorf("the held-out images: %w", err)
		}
		if want, got := ShapeOf(images), ShapeOf(heldOut); got != want {
			return nil, fmt.Errorf("the held-out images are %v, but the training images are %v", got, want)
		}
	}
	return &Data{Training: splitOfImages(images), HeldOut: splitOfImages(heldOut)}, nil
}

// MaxClasses is the most that a classifier may have.
const MaxClasses = 1 << 16

func checkImages(images *dataset.Images) error {
	shape := ShapeOf(images)
	if len(images.Labels) == 0 || !shape.Valid() || len(images.Pixels) != images.Len()*shape.Size() {
		return fmt.Errorf("%d labels and %d pixel values do not make a set of images that are %v", len(images.Labels), len(images.Pixels), shape)
	}
	if images.Classes > MaxClasses {
		return fmt.Errorf("there are %d classes; the limit is %d", images.Classes, MaxClasses)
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
func (d *Data) suit(needs Needs) error {
	if err := needs.Check(d.Training.Set); err != nil {
		return fmt.Errorf("the training images: %w", err)
	}
	if CountObjects(d.Training.Set) == 0 {
		return errors.New(strings.Join(append([]string{"no training image has an object to learn"}, d.Training.Notes...), "; "))
	}
	if needs.Masks && CountMasks(d.Training.Set) == 0 {
		return errors.New("no training image has a mask, which mask-rcnn needs: choose the model faster-rcnn")
	}
	if d.HeldOut == nil {
		return nil
	}
	if d.HeldOut.Len() > 0 && CountObjects(d.HeldOut.Set) == 0 {
		d.HeldOut, d.Notes = nil, append(d.Notes, "no held-out image has an object to find, so nothing is measured")
		return nil
	}
	if err := needs.Check(d.HeldOut.Set); err != nil {
		return fmt.Errorf("the held-out images: %w", err)
	}
	return nil
}
