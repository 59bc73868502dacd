package dataset

import (
	"fmt"
	"strings"

	"github.com/go-spl/spl/sampler"
)

// Format names the layout that a Set was read from.
type Format string

// The formats.
const (
	VOC          Format = "voc"
	COCO         Format = "coco"
	Cityscapes   Format = "cityscapes"
	YOLO         Format = "yolo"
	ClassFolders Format = "class-folders"
	ClassList    Format = "class-list"
	IDX          Format = "idx"
	Generated    Format = "generated"
)

// Set is one split of a data set of annotated images. The annotations are in
// memory, and the pixels are loaded on demand.
type Set struct {
	Source string // the path that was opened
	Split  string // the split that was read, or "" if the data has none
	Format Format

	// Protocol names the data's own way of computing average precision: "voc07",
	// "voc", "coco" or "cityscapes". It is empty for classification images.
	Protocol string

	// Classes is the same for every split of a data set, so some may have no
	// object in this one.
	Classes  []Class
	Examples []Example

	// Numbered reports whether each Example.Number comes from the data, and so
	// can stand for its image in a results file. If not, only the ID can.
	Numbered bool

	// Notes says what the reader assumed or left out, one sentence each. A
	// program should show them to its user.
	Notes []string
}

// Class is a kind of object.
type Class struct {
	Name string

	// Number is the category_id in a COCO results file: COCO's own id,
	// Cityscapes' label id, and otherwise the place in Set.Classes, from 1.
	Number int64
}

// Example is an image and its objects, of which there may be none. A
// classification image has one object, which holds its class and has no box.
type Example struct {
	// ID is unique in its set, and names the image in score files and reports.
	// As a rule it is the name of the image's file without the extension.
	ID string

	// Number is unique in its set. It is the image_id in a COCO results file if
	// the set is Numbered, and otherwise the place among the sorted IDs, from 1.
	Number int64

	// Width and Height are in pixels. They are 0 where the annotations do not
	// say, as for classification images in files.
	Width, Height int

	Objects []Object

	// Void marks the pixels that are neither object nor background, or is nil.
	// Only Cityscapes has it.
	Void *Mask

	// File is the path of the image, which need not exist until Image is called.
	File string

	// Load, if not nil, gives the pixels in place of File.
	Load Loader
}

// Object is an annotated thing in an image.
type Object struct {
	Class int // an index into Set.Classes
	Box   Box
	Mask  *Mask // nil if the data has none

	// Area is in pixels: COCO's own figure, or else that of the mask, or else that of the box.
	Area float64

	Difficult bool // VOC: too hard to count as a hit or a miss
	Crowd     bool // COCO's iscrowd, a Cityscapes group: a region of many objects
	Truncated bool // VOC: the object goes on outside its box
}

// Ignored reports whether the object is difficult or a crowd. Such objects are
// not scored, not trained on and not counted.
func (o Object) Ignored() bool { return o.Difficult || o.Crowd }

// Detection is an object that a model claims to have found.
type Detection struct {
	Image int // an index into Set.Examples
	Class int // an index into Set.Classes
	Score float64
	Box   Box
	Mask  *Mask // nil if the model gives none

	// BoxFromMask says that the model gave only a mask, and Box is its bounds.
	// The COCO protocol then sizes the detection by its mask, not by its box.
	BoxFromMask bool
}

// Len returns the number of examples.
func (s *Set) Len() int { return len(s.Examples) }

// ClassNames returns the name of each class.
func (s *Set) ClassNames() []string {
	names := make([]string, len(s.Classes))
	for i, class := range s.Classes {
		names[i] = class.Name
	}
	return names
}

// Counts returns the number of objects of each class that are not ignored.
func (s *Set) Counts() []int {
	counts := make([]int, len(s.Classes))
	for i := range s.Examples {
		for _, object := range s.Examples[i].Objects {
			if !object.Ignored() {
				counts[object.Class]++
			}
		}
	}
	return counts
}

// ObjectClasses returns, for each example, the classes of its objects that are not ignored.
func (s *Set) ObjectClasses() [][]int {
	classes := make([][]int, s.Len())
	for i := range s.Examples {
		for _, object := range s.Examples[i].Objects {
			if !object.Ignored() {
				classes[i] = append(classes[i], object.Class)
			}
		}
	}
	return classes
}

// ForSampler describes the set to a sampler, given a difficulty for each example.
func (s *Set) ForSampler(difficulty []float64) *sampler.Examples {
	var examples sampler.Examples
	for i, classes := range s.ObjectClasses() {
		examples.Add(difficulty[i], classes...)
	}
	return &examples
}

// SplitError reports a split that a data set lacks, or that none was chosen among several.
type SplitError struct {
	Source string   // the data set's path
	Split  string   // what was asked for
	Splits []string // the splits there are
}

func (e *SplitError) Error() string {
	list := strings.Join(e.Splits, ", ")
	switch {
	case len(e.Splits) == 0:
		return fmt.Sprintf("%s is not divided into splits, so it has none named %q", e.Source, e.Split)
	case e.Split == "":
		return fmt.Sprintf("%s has several splits; choose one of %s", e.Source, list)
	}
	return fmt.Sprintf("%s has no split %q; its splits are %s", e.Source, e.Split, list)
}
