package imageset

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/classes"
	"github.com/go-spl/spl/dataset/internal/picture"
	"github.com/go-spl/spl/dataset/internal/reading"
)

func listReader(label string) reader {
	return func(file, split string) (*dataset.Set, error) {
		return classes.ReadList(file, split, classes.ListOptions{Label: label})
	}
}

// listFiles returns the tables by split: the folder's own, named by their files, or
// else those in its subfolders. One that is alone in a split's folder takes that name.
func listFiles(root reading.Folder) map[string]string {
	files := map[string]string{}
	for _, name := range listsIn(root, true) {
		files[reading.TrimExt(name)] = root.Join(name)
	}
	if len(files) > 0 {
		return files
	}
	for _, folder := range root.Subs() {
		names := listsIn(folder, reading.Role(folder.Name()) != "")
		for _, name := range names {
			split := reading.TrimExt(name)
			if len(names) == 1 && reading.LikelyRole(folder.Name()) != "" {
				split = folder.Name()
			}
			files[split] = folder.Join(name)
		}
	}
	return files
}

// listsIn returns the files that list images, and the tables that are named for
// splits. If there are none and anyTable is set, it returns every table.
func listsIn(folder reading.Folder, anyTable bool) (lists []string) {
	const few = 32 // a folder with more has a file for each image
	var tables []string
	others := slices.DeleteFunc(slices.Clone(folder.Files), picture.IsImage)
	for i, name := range others {
		if reading.IsTable(name) && anyTable {
			tables = append(tables, name)
		}
		if reading.IsTable(name) && reading.LikelyRole(name) != "" || i < few && listsImages(folder.Join(name)) {
			lists = append(lists, name)
		}
	}
	if lists == nil {
		return tables
	}
	return lists
}

// readLists reads a folder's only table or, among several, the one named for the split.
func readLists(dir, split string) (*dataset.Set, error) {
	files := listFiles(reading.List(dir))
	for _, name := range reading.List(dir).Files { // a table that is asked for by name need not look like a list
		if reading.IsTable(name) && strings.EqualFold(reading.TrimExt(name), split) {
			files[reading.TrimExt(name)] = filepath.Join(dir, name)
		}
	}
	names := slices.Sorted(maps.Keys(files))
	if len(names) == 1 {
		return classes.ReadList(files[names[0]], split, classes.ListOptions{})
	}
	split, err := reading.PickSplit(dir, split, names)
	if err != nil {
		return nil, err
	}
	set, err := classes.ReadList(files[split], "", classes.ListOptions{})
	if err != nil {
		return nil, err
	}
	set.Split = split
	// Every split takes the classes of the training table, where that has them all.
	if name, err := reading.PickSplit(dir, "train", names); err == nil && name != split {
		if train, err := classes.ReadList(files[name], "", classes.ListOptions{}); err == nil {
			adoptClasses(set, train)
		}
	}
	return set, nil
}

// adoptClasses gives set the classes of train, followed by any that only it has.
func adoptClasses(set, train *dataset.Set) {
	own, names := set.ClassNames(), train.ClassNames()
	shared := len(names)
	known := reading.SetClasses(&dataset.Set{}, names)
	for _, name := range own {
		if _, ok := known[name]; !ok {
			names = append(names, name)
		}
	}
	set.Classes = nil
	index := reading.SetClasses(set, names)
	for _, example := range set.Examples {
		example.Objects[0].Class = index[own[example.Objects[0].Class]]
	}
	reading.Note(set, "classes that "+train.Source+" lacks", names[shared:])
}
