// Package classes reads images that have one class each: sorted into a folder
// for each class, or listed in a table beside their labels.
//
// Each example gets one object, which holds its class and has no box, so that a
// sampler treats it as it does a detector's image. No image is opened until it
// is asked for, and so the examples' Width and Height are 0.
package classes

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/internal/picture"
	"github.com/go-spl/spl/dataset/internal/reading"
)

// maxDepth bounds the folders within a class, and ends a cycle of links.
const maxDepth = 16

// ReadFolders reads the images in dir/SPLIT/CLASS, dir/CLASS/SPLIT or dir/CLASS.
// Splits are folders with names such as train, val_images and "Test Data", and any
// beside them that hold the same classes. The split may be "" unless there are
// several. Folders within a class are searched too.
//
// The classes are the folders of all the splits, sorted by name as torchvision
// sorts them. An example's ID is its path from dir, without the extension.
func ReadFolders(dir, split string) (*dataset.Set, error) {
	root := reading.List(dir)
	if root.Err != nil {
		return nil, root.Err
	}
	splits, within := reading.SplitFolders(root), []string(nil)
	if len(splits) == 0 {
		within = commonFolders(root)
	}
	splitLast := within != nil && !slices.ContainsFunc(within, func(name string) bool { return reading.Role(name) == "" })
	if splitLast {
		splits = within
	}
	split, err := reading.PickSplit(dir, split, splits)
	if err != nil {
		return nil, err
	}
	set := &dataset.Set{Source: dir, Split: split, Format: dataset.ClassFolders}
	folder, names := root, root.Folders
	if split == "" && len(within) > 1 {
		reading.Note(set, "took "+reading.Some(names)+" as the classes; if they are splits, name them train and test, as each holds the same folders", within)
	} else if split != "" && !splitLast {
		folder, names = root.Sub(split), classFolders(root, splits)
		reading.Note(set, "left out folders that are no split of these classes", slices.DeleteFunc(slices.Clone(root.Folders), func(name string) bool { return slices.Contains(splits, name) }))
	}
	index := reading.SetClasses(set, names)
	var paths, empty, others []string
	for _, name := range folder.Folders {
		before, class := set.Len(), folder.Join(name)
		if splitLast {
			class = filepath.Join(class, split)
		}
		relative, _ := filepath.Rel(dir, class) // which lies in dir
		err := walk(reading.List(class), filepath.ToSlash(relative), maxDepth, func(relative, file string) {
			if !picture.Holds(file) {
				others = append(others, relative)
				return
			}
			paths = append(paths, relative)
			set.Examples = append(set.Examples, dataset.Example{File: file, Objects: []dataset.Object{{Class: index[name]}}})
		})
		if err != nil {
			return nil, err
		}
		if set.Len() == before {
			empty = append(empty, name)
		}
	}
	if set.Len() == 0 {
		return nil, fmt.Errorf("%s has no images in folders named for their classes", folder.Path)
	}
	reading.Note(set, "classes without images", empty)
	reading.Note(set, "left out images that are in no class's folder", folder.Images())
	reading.Note(set, "left out files that are not JPEG, PNG, BMP, GIF, TIFF or WebP images", others)
	tables := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(slices.Concat(root.Files, folder.Files)))), func(name string) bool { return !reading.IsTable(name) })
	reading.Note(set, "took the folders as the classes; to take them from a table, give its path", tables)
	identify(set, paths)
	return set, nil
}

// commonFolders returns the folders that each of root's holds, if they hold nothing else.
func commonFolders(root reading.Folder) (names []string) {
	for _, sub := range root.Subs() {
		if len(root.Folders) < 2 || len(sub.Images()) > 0 || names != nil && !slices.Equal(names, sub.Folders) || sub.Folders == nil {
			return nil
		}
		names = sub.Folders
	}
	return names
}

func classFolders(root reading.Folder, splits []string) []string {
	names := map[string]bool{}
	for _, split := range splits {
		for _, name := range root.Sub(split).Folders {
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

func walk(folder reading.Folder, relative string, depth int, visit func(relative, file string)) error {
	if folder.Err != nil {
		return folder.Err
	}
	if depth == 0 {
		return fmt.Errorf("%s is more than %d folders deep in its class", folder.Path, maxDepth)
	}
	for _, name := range folder.Files {
		visit(path.Join(relative, name), folder.Join(name))
	}
	for _, name := range folder.Folders {
		if err := walk(reading.List(folder.Join(name)), path.Join(relative, name), depth-1, visit); err != nil {
			return err
		}
	}
	return nil
}

// identify names the examples by their paths. An extension is kept only where
// it tells two images apart.
func identify(set *dataset.Set, paths []string) {
	uses := make(map[string]int, len(paths))
	for _, name := range paths {
		uses[reading.TrimImageExt(name)]++
	}
	for i, name := range paths {
		if stem := reading.TrimImageExt(name); uses[stem] == 1 {
			name = stem
		}
		set.Examples[i].ID = name
	}
	reading.Rank(set)
}
