package coco

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-spl/spl/dataset/internal/reading"
)

const (
	instancesPrefix = "instances_"
	roboflowName    = "_annotations.coco.json"
)

// locate returns the file of a split, and the split's full name.
func locate(path, split string) (file, name string, err error) {
	if !reading.IsDir(path) {
		// A split beside a file must not name another one, as in --data train.json --split val.
		name = splitOf(path)
		if split != "" && name != "" {
			_, err = reading.PickSplit(path, split, []string{name})
		}
		return path, name, err
	}
	files, err := findFiles(path)
	if err != nil {
		return "", "", err
	}
	if file, ok := files[""]; ok && split == "" {
		return file, "", nil
	}
	delete(files, "")
	name, err = reading.PickSplit(path, split, slices.Sorted(maps.Keys(files)))
	return files[name], name, err
}

// splitOf returns the split that a file's name or folder shows, or "".
func splitOf(file string) string {
	stem := reading.TrimExt(filepath.Base(file))
	folder := filepath.Base(filepath.Dir(file))
	switch {
	case strings.HasPrefix(strings.ToLower(stem), instancesPrefix):
		return stem[len(instancesPrefix):]
	case reading.Role(stem) != "":
		return stem
	case reading.Role(folder) != "":
		return folder
	}
	return ""
}

// findFiles returns a folder's annotation files by split. Files named as COCO names
// them come first, then those in the splits' own folders, then those in dir or
// annotations, and then those in any other folder.
func findFiles(dir string) (map[string]string, error) {
	root := reading.List(dir)
	if root.Err != nil {
		return nil, root.Err
	}
	instances, nested, near, far := map[string]string{}, map[string]string{}, map[string]string{}, map[string]string{}
	var stray string // JSON of another kind, or damaged
	for _, folder := range append(root.Subs(), root) {
		files, other := jsonIn(folder, folder.Path != root.Path)
		stray = cmp.Or(other, stray)
		usual := folder.Path == root.Path || strings.EqualFold(folder.Name(), "annotations")
		for _, file := range files {
			switch name := filepath.Base(file); {
			case !usual && reading.LikelyRole(folder.Name()) != "" && (name == roboflowName || len(files) == 1):
				nested[folder.Name()] = file
			case !usual && splitOf(file) == "" && len(files) == 1:
				far[folder.Name()] = file
			case !usual:
				far[cmp.Or(splitOf(file), reading.TrimExt(name))] = file
			case strings.HasPrefix(strings.ToLower(name), instancesPrefix):
				instances[splitOf(file)] = file
			case name == roboflowName:
				instances[""] = file
			default:
				near[reading.TrimExt(name)] = file
			}
		}
	}
	for _, files := range []map[string]string{instances, nested, near, far} {
		if len(files) > 0 {
			return files, nil
		}
	}
	if stray == "" {
		return nil, fmt.Errorf("%s has no COCO annotations: no JSON file, in it or in its folders", dir)
	}
	_, err := Read(stray, "") // which says what it is
	return map[string]string{"": stray}, err
}

// jsonIn returns a folder's data sets, and one of its other JSON files. If there
// are none and deeper is set, it looks in the subfolders.
func jsonIn(folder reading.Folder, deeper bool) (files []string, other string) {
	const few = 32 // a folder with more others has a file for each image
	others := 0
	for _, name := range folder.With(".json") {
		file := folder.Join(name)
		if strings.HasPrefix(strings.ToLower(name), instancesPrefix) && holdsObject(file) || others < few && reading.IsCOCO(file) {
			files = append(files, file)
		} else {
			other, others = cmp.Or(other, file), others+1
		}
	}
	if files == nil && deeper {
		for _, sub := range folder.Subs() {
			more, stray := jsonIn(sub, false)
			files, other = append(files, more...), cmp.Or(other, stray)
		}
	}
	return files, other
}

// holdsObject tells a data set, even a damaged one, from a list of results.
func holdsObject(path string) bool {
	return !strings.HasPrefix(strings.TrimSpace(reading.Start(path)), "[")
}

// findImages returns the folder that the file's names of images start from: the
// first of the usual ones that has one of the sample, or else the likeliest.
func findImages(file, split string, sample []string) string {
	roots := []string{filepath.Dir(file)}
	if above := reading.Above(roots[0], "annotations"); above != "" {
		roots = []string{above, roots[0]}
	}
	for _, root := range roots {
		for _, sub := range []string{split, filepath.Join("images", split), "images", "JPEGImages", "data", "."} {
			dir := filepath.Join(root, sub)
			if slices.ContainsFunc(sample, func(name string) bool { return name != "" && reading.Exists(imagePath(dir, name)) }) {
				return dir
			}
		}
	}
	if dir := filepath.Join(roots[0], "images"); reading.IsDir(dir) {
		return dir
	}
	return filepath.Join(roots[0], split)
}

// imagePath looks in dir for an image whose absolute path is another machine's.
func imagePath(dir, name string) string {
	name = filepath.FromSlash(reading.Slashed(name))
	if filepath.IsAbs(name) || strings.Contains(name, ":"+string(filepath.Separator)) {
		if reading.Exists(name) {
			return name
		}
		name = filepath.Base(name)
	}
	return filepath.Join(dir, name)
}
