// Package voc reads annotations in the Pascal VOC format: an XML file for each
// image, as the challenge published them and as labelImg, CVAT and Roboflow
// write them.
//
// VOC counts pixels from 1 and includes both ends, so xmin and ymin become one
// less in a [dataset.Box], and xmax and ymax stay. Overlaps of the converted
// boxes are then those of the challenge's own evaluation.
package voc

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/internal/picture"
	"github.com/go-spl/spl/dataset/internal/reading"
)

var challengeClasses = []string{
	"aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow",
	"diningtable", "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa", "train", "tvmonitor",
}

// Read reads a split of the data at path, which is one XML file, a folder of
// them, a root with a folder of them and perhaps JPEGImages and ImageSets, or a
// folder of such folders, as VOCdevkit is. The images need not be there.
//
// A split is an image set, such as "trainval" or, in VOCdevkit, "2007/trainval";
// or a subfolder; or several of these joined by "+"; or "all". It may be ""
// unless there are several. The classes are the sorted names in all the splits.
func Read(path, split string) (*dataset.Set, error) {
	l, err := findLayout(path)
	if err != nil {
		return nil, err
	}
	parts, split, err := l.pick(split)
	if err != nil {
		return nil, err
	}
	set := &dataset.Set{Source: path, Split: split, Format: dataset.VOC}
	entries, err := listEntries(set, parts)
	if err != nil {
		return nil, err
	}
	err = reading.Each(len(entries), func(i int) (err error) {
		entries[i].annotation, err = readAnnotation(entries[i].path())
		return err
	})
	if err != nil {
		return nil, err
	}
	set.Protocol = protocol(parts, entries)
	addExamples(set, entries, reading.SetClasses(set, l.classNames(set, entries)))
	noteUnannotated(set, parts)
	reading.Number(set)
	return set, nil
}

// An entry is an image of the split.
type entry struct {
	root *root
	id   string
	annotation
}

func (e entry) path() string { return e.root.annotations[e.id] }

func listEntries(set *dataset.Set, parts []part) ([]entry, error) {
	var entries []entry
	var repeated []string
	seen := map[string]*root{}
	for _, p := range parts {
		ids, err := p.ids()
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			switch seen[id] {
			case nil:
				entries, seen[id] = append(entries, entry{root: p.root, id: id}), p.root
			case p.root:
				repeated = append(repeated, id)
			default:
				return nil, fmt.Errorf("%s and %s both have an image %s, so they cannot be joined", seen[id].path, p.root.path, id)
			}
		}
	}
	reading.Note(set, "took once the images that are listed again", repeated)
	return entries, nil
}

// protocol tells the 2007 challenge, with its 11-point AP, from all other data.
func protocol(parts []part, entries []entry) string {
	otherFolder := slices.ContainsFunc(parts, func(p part) bool { return !p.root.isYear("2007") })
	otherFiles := slices.ContainsFunc(entries, func(e entry) bool { return e.folder != "VOC2007" })
	if otherFolder && otherFiles {
		return "voc"
	}
	return "voc07"
}

// classNames looks beyond the split, so that a class has one index in all of
// them. The challenge's twenty classes are known to be complete.
func (l *layout) classNames(set *dataset.Set, entries []entry) []string {
	names, read := map[string]bool{}, map[string]bool{}
	collect := func(a annotation) {
		for _, o := range a.objects {
			names[o.name] = true
		}
	}
	for _, e := range entries {
		collect(e.annotation)
		read[e.path()] = true
	}
	if slices.Equal(slices.Sorted(maps.Keys(names)), challengeClasses) {
		return challengeClasses
	}
	var others, unreadable []string
	for _, r := range l.roots {
		others = slices.AppendSeq(others, maps.Values(r.annotations))
	}
	others = slices.DeleteFunc(others, func(path string) bool { return read[path] })
	slices.Sort(others)
	annotations, errs := make([]annotation, len(others)), make([]error, len(others))
	_ = reading.Each(len(others), func(i int) error { // a fault outside the split does not stop it
		annotations[i], errs[i] = readAnnotation(others[i])
		return nil
	})
	for i, a := range annotations {
		if collect(a); errs[i] != nil {
			unreadable = append(unreadable, others[i])
		}
	}
	reading.Note(set, "could not look for classes in files outside the split", unreadable)
	return slices.Sorted(maps.Keys(names))
}

func addExamples(set *dataset.Set, entries []entry, classes map[string]int) {
	images := map[*root]map[string]string{}
	listed, files := make([]string, len(entries)), make([]string, len(entries))
	for i, e := range entries {
		if images[e.root] == nil {
			images[e.root] = e.root.images()
		}
		// The file's own name comes first, since <filename> goes stale when files are renamed.
		listed[i] = e.id + cmp.Or(strings.TrimPrefix(e.filename, reading.TrimImageExt(e.filename)), ".jpg")
		files[i] = cmp.Or(images[e.root][e.id], images[e.root][reading.Stem(e.filename)],
			filepath.Join(cmp.Or(e.root.imageDirs[0].Path, e.root.imageDirs[1].Path, e.root.path), listed[i]))
	}
	root := set.Source
	if !reading.IsDir(root) {
		root = filepath.Dir(root)
	}
	reading.Locate(set, root, listed, files)
	var sizeless []string
	objects := map[string][]string{} // by the note on them
	for k, e := range entries {
		example := dataset.Example{ID: e.id, Width: e.width, Height: e.height, File: files[k]}
		if e.width == 0 || e.height == 0 {
			var err error
			if example.Width, example.Height, err = picture.Size(example.File); err != nil {
				sizeless = append(sizeless, e.id)
			}
		}
		for i, o := range e.objects {
			if o.Class = classes[o.name]; reading.Unusable(o.Box, &example) {
				o.note = reading.Degenerate
			} else {
				example.Objects = append(example.Objects, o.Object)
			}
			if o.note != "" {
				objects[o.note] = append(objects[o.note], fmt.Sprintf("object %d (%s) of %s", i+1, o.name, e.id))
			}
		}
		set.Examples = append(set.Examples, example)
	}
	for _, note := range slices.Sorted(maps.Keys(objects)) {
		reading.Note(set, note, objects[note])
	}
	reading.Note(set, "images whose size is in neither their annotation nor a readable file", sizeless)
}

// noteUnannotated reports images that may be empty of objects, or not yet looked at.
func noteUnannotated(set *dataset.Set, parts []part) {
	used := map[string]bool{}
	for _, example := range set.Examples {
		used[example.File] = true
	}
	var unannotated []string
	for _, p := range parts {
		if p.list != "" || !reading.IsDir(set.Source) {
			continue
		}
		for stem, path := range p.root.images() {
			if !used[path] {
				unannotated = append(unannotated, stem)
			}
		}
	}
	slices.Sort(unannotated)
	reading.Note(set, "left out images that have no annotation file", unannotated)
}
