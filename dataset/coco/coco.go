// Package coco reads and writes COCO's JSON: data sets of boxes and masks, and
// the lists of results that detectors are scored on.
//
// A mask may be polygons, run lengths or compressed run lengths. Boxes and
// areas are kept exactly as written, so that average precision comes out as it
// does in COCO's own tools. Results can be read and written for a set of any
// format, not only COCO's.
package coco

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/internal/picture"
	"github.com/go-spl/spl/dataset/internal/reading"
)

// Read reads the JSON file at path or, in a folder, the file of a split:
// instances_SPLIT.json or SPLIT.json, there or in a subfolder, or the one data set
// in a folder SPLIT. The split may be "" unless there are several. Images are looked
// for under SPLIT and images, beside the file, and then by name; they need not be there.
//
// The examples are in the file's order, and the classes in the order of their ids.
func Read(path, split string) (*dataset.Set, error) {
	file, split, err := locate(path, split)
	if err != nil {
		return nil, err
	}
	doc, err := readDocument(file)
	if err != nil {
		return nil, err
	}
	set := &dataset.Set{Source: path, Split: split, Format: dataset.COCO, Protocol: "coco"}
	if err := doc.fill(set, file); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return set, nil
}

func (doc *document) fill(set *dataset.Set, file string) error {
	switch {
	case doc.isList:
		return errors.New("this is a list, as of detections, not a COCO data set with images, annotations and categories")
	case slices.Contains(doc.keys, "shapes"):
		return errors.New("this is LabelMe's JSON, with shapes; convert it to COCO or Pascal VOC")
	case !slices.Contains(doc.keys, "images"):
		return fmt.Errorf("not a COCO data set: it has no images, only the fields [%s]", reading.Some(doc.keys))
	case len(doc.images) == 0:
		return errors.New("its list of images is empty")
	}
	classes, err := doc.addClasses(set)
	if err != nil {
		return err
	}
	images, err := doc.addExamples(set, file)
	if err != nil {
		return err
	}
	var degenerate, rotated, angled []string
	budget := newOutlineBudget(len(doc.annotations))
	for i := range doc.annotations {
		a := &doc.annotations[i]
		example, object, err := a.object(set, images, classes, budget)
		switch {
		case err != nil:
			return fmt.Errorf("annotation %d: %w", i+1, err)
		case reading.Unusable(object.Box, example):
			degenerate = append(degenerate, fmt.Sprintf("annotation %d (%s) of %s", i+1, set.Classes[object.Class].Name, example.ID))
		default:
			example.Objects = append(example.Objects, object)
		}
		if a.Attributes.rotation != 0 {
			rotated = append(rotated, fmt.Sprint("annotation ", i+1))
		} else if a.Angle != 0 || a.Rotation != 0 {
			angled = append(angled, fmt.Sprint("annotation ", i+1))
		}
	}
	reading.Note(set, reading.Turned, rotated)
	reading.Note(set, reading.Unturned, angled)
	reading.Note(set, reading.Degenerate, degenerate)
	separateNamesakes(set)
	if len(doc.annotations) > 0 && !slices.ContainsFunc(doc.annotations, func(a annotation) bool { return !a.Score.given }) {
		set.Notes = append(set.Notes, file+": every annotation has a score, so these may be a detector's output and not the truth")
	}
	return nil
}

// addClasses returns the index of each category id.
func (doc *document) addClasses(set *dataset.Set) (map[identifier]int, error) {
	sorted := slices.SortedStableFunc(slices.Values(doc.categories), func(a, b category) int {
		return cmp.Compare(a.ID.plain().number, b.ID.plain().number)
	})
	var last int64 // an id that is no number gets one after all those that are
	for _, c := range sorted {
		last = max(last, c.ID.plain().number)
	}
	var misleading []string
	index := map[identifier]int{}
	for i, c := range sorted {
		id := c.ID.plain()
		if _, ok := index[id]; ok {
			return nil, fmt.Errorf("two categories have the id %s", id)
		}
		class := dataset.Class{Name: cmp.Or(c.name(), id.name()), Number: id.number}
		if !id.isNumber {
			last++
			if class.Number = last; class.Name != id.text && slices.ContainsFunc(sorted, func(other category) bool { return other.name() == id.text }) {
				misleading = append(misleading, id.text)
			}
		}
		index[id], set.Classes = i, append(set.Classes, class)
	}
	reading.Note(set, "category ids that are another category's name, and in results stand for that one", misleading)
	return index, nil
}

// separateNamesakes makes the classes' names unique, as reports need them to be.
// Roboflow, for one, adds an unused category that is often named like a real one.
// So a class keeps its name if none of its namesakes has an object.
func separateNamesakes(set *dataset.Set) {
	counts := set.Counts()
	classes, objects := map[string]int{}, map[string]int{}
	for i, class := range set.Classes {
		classes[class.Name]++
		objects[class.Name] += counts[i]
	}
	var renamed []string
	for i, class := range set.Classes {
		if classes[class.Name] > 1 && (counts[i] == 0 || counts[i] < objects[class.Name]) {
			set.Classes[i].Name = fmt.Sprintf("%s (%d)", class.Name, class.Number)
			renamed = append(renamed, set.Classes[i].Name)
		}
	}
	reading.Note(set, "added the id to categories that share a name", renamed)
}

// addExamples returns the index of each image id.
func (doc *document) addExamples(set *dataset.Set, file string) (map[identifier]int, error) {
	const sampled = 20
	var sizeless []string
	listed, files := make([]string, len(doc.images)), make([]string, len(doc.images))
	for i, entry := range doc.images {
		listed[i] = entry.FileName
	}
	dir := findImages(file, set.Split, listed[:min(sampled, len(listed))])
	for i, name := range listed {
		if name != "" {
			files[i] = imagePath(dir, name)
		}
	}
	root := set.Source
	if root == file {
		root = filepath.Dir(file)
	}
	reading.Locate(set, root, listed, files)
	set.Numbered = !slices.ContainsFunc(doc.images, func(e imageEntry) bool { return !e.ID.plain().isNumber })
	ids := doc.exampleIDs(set.Numbered)
	index := make(map[identifier]int, len(ids))
	for i, entry := range doc.images {
		id := entry.ID.plain()
		if _, ok := index[id]; ok {
			return nil, fmt.Errorf("two images have the id %s", id)
		}
		width, widthErr := entry.Width.side()
		height, heightErr := entry.Height.side()
		if err := cmp.Or(widthErr, heightErr); err != nil {
			return nil, fmt.Errorf("image %d: %w", i+1, err)
		}
		example := dataset.Example{ID: ids[i], Number: id.number, Width: width, Height: height, File: files[i]}
		if width == 0 || height == 0 {
			var err error
			if example.Width, example.Height, err = picture.Size(example.File); err != nil {
				sizeless = append(sizeless, example.ID)
			}
		}
		index[id], set.Examples = i, append(set.Examples, example)
	}
	if !set.Numbered {
		reading.Rank(set)
	}
	reading.Note(set, "images whose size is in neither their entry nor a readable file", sizeless)
	return index, nil
}

// exampleIDs names numbered images by their stems or, if that does not tell
// them apart, by their paths. The last resort is the ids themselves.
func (doc *document) exampleIDs(numbered bool) []string {
	ids := make([]string, len(doc.images))
	wholePath := func(name string) string { return reading.TrimImageExt(reading.Slashed(name)) }
	for _, shorten := range []func(string) string{reading.Stem, wholePath} {
		for i, entry := range doc.images {
			ids[i] = shorten(entry.FileName)
		}
		if numbered && !slices.Contains(ids, "") && reading.Repeated(ids) == nil {
			return ids
		}
	}
	for i, entry := range doc.images {
		ids[i] = entry.ID.name()
	}
	return ids
}

func (a *annotation) object(set *dataset.Set, images, classes map[identifier]int, budget *outlineBudget) (*dataset.Example, dataset.Object, error) {
	image, ok := images[a.Image.plain()]
	if !ok {
		return nil, dataset.Object{}, fmt.Errorf("its image_id %s is not among the images", a.Image)
	}
	class, ok := classes[a.Category.plain()]
	if !ok {
		return nil, dataset.Object{}, fmt.Errorf("its category_id %s is not among the categories", a.Category)
	}
	example := &set.Examples[image]
	box, mask, err := a.shape(example, budget)
	object := dataset.Object{Class: class, Box: box, Mask: mask, Crowd: bool(a.Crowd)}
	switch {
	case a.Area.given && a.Area.value >= 0:
		object.Area = a.Area.value
	case mask != nil:
		object.Area = float64(mask.Area())
	default:
		object.Area = box.Area()
	}
	return example, object, err
}

// shape returns the box and the mask, if any. Without a bbox, the box is the mask's.
func (a *annotation) shape(example *dataset.Example, budget *outlineBudget) (dataset.Box, *dataset.Mask, error) {
	mask, err := a.Segmentation.mask(example, budget)
	switch turned := a.Attributes.rotation != 0; {
	case err == nil && turned && mask == nil && a.Box.given && !a.Box.Empty():
		return reading.Turn(a.Box.Box, float64(a.Attributes.rotation)), nil, nil
	case err != nil || a.Box.given && (!turned || mask == nil):
		return a.Box.Box, mask, err
	case mask == nil:
		return dataset.Box{}, nil, errors.New("it has neither a bbox nor a segmentation")
	}
	return mask.Bounds(), mask, nil
}
