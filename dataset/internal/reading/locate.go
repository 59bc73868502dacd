package reading

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-spl/spl/dataset"
)

// The search for images goes this deep, and through this many folders.
const (
	searchDepth   = 5
	searchFolders = 2000
)

// Locate looks for the images whose files are not where the annotations in dir put
// them, and corrects those files. Listed are the annotations' own names for them,
// which may be paths on another machine or have another extension.
//
// If some of the files are there, the rest may differ only in their extension, since
// a namesake elsewhere would be a mask or another image. If none is, each takes the
// image under dir whose path ends most like its name, but never one of another split.
func Locate(set *dataset.Set, dir string, listed, files []string) {
	there := make([]bool, len(files))
	_ = Each(len(files), func(i int) error { there[i] = Exists(files[i]); return nil }) // which cannot fail
	someThere := slices.Contains(there, true)
	depth, role := searchDepth, LikelyRole(set.Split)
	if root := List(dir); !someThere && len(root.Folders)+len(root.Images()) == 0 {
		dir, depth = filepath.Join(dir, ".."), 2 // a folder of nothing but annotations has its images beside it
	}
	taken, indexes := map[string]bool{}, map[string]imageIndex{}
	for _, file := range files {
		taken[file] = true
	}
	var moved, doubtful []string
	found := slices.Clone(files)
	for i, file := range files {
		if there[i] || listed[i] == "" {
			continue
		}
		if someThere {
			dir, depth = filepath.Dir(file), 0
		}
		if indexes[dir] == nil {
			indexes[dir] = imageIndex{}
			indexes[dir].search(dir, depth)
		}
		best := indexes[dir].closest(listed[i], role)
		if len(best) == 1 && !taken[best[0]] {
			found[i], taken[best[0]], moved = best[0], true, append(moved, best[0])
		} else if len(best) > 1 {
			doubtful = append(doubtful, fmt.Sprintf("%s (%s or %s)", listed[i], best[0], best[1]))
		}
	}
	if moved != nil && (someThere || 2*len(moved) > len(files)) { // a few namesakes are chance
		copy(files, found)
		set.Notes = append(set.Notes, fmt.Sprintf("%s: found images by their names (%d), such as %s", set.Source, len(moved), moved[0]))
	}
	Note(set, "images that could be in more than one place, and so are taken from none", doubtful)
}

// An imageIndex has images by their stems in lower case.
type imageIndex map[string][]place

// A place is an image or a folder, and the role of the split whose folder it is in, if any.
type place struct{ path, role string }

func (x imageIndex) search(root string, depth int) {
	for level, left := []place{{path: root}}, searchFolders; len(level) > 0; depth-- {
		var next []place
		for _, at := range level {
			folder := List(at.path)
			for _, name := range folder.Images() {
				stem := strings.ToLower(Stem(name))
				x[stem] = append(x[stem], place{folder.Join(name), at.role})
			}
			for _, name := range folder.Folders[:min(left, len(folder.Folders))] {
				if depth > 0 {
					next, left = append(next, place{folder.Join(name), cmp.Or(at.role, LikelyRole(name))}), left-1
				}
			}
		}
		level = next
	}
}

// closest returns the paths that share the most folders with the end of name; among
// them, those in the split's own folder; and then those of the same extension.
func (x imageIndex) closest(name, role string) (best []string) {
	wanted, most := strings.Split(strings.ToLower(Slashed(name)), "/"), 0
	slices.Reverse(wanted)
	for _, image := range x[strings.ToLower(Stem(name))] {
		parts, score := strings.Split(strings.ToLower(filepath.ToSlash(image.path)), "/"), 0
		slices.Reverse(parts)
		for i := 1; i < min(len(parts), len(wanted)) && parts[i] == wanted[i]; i++ {
			score += 4
		}
		if role != "" && image.role == role {
			score += 2
		} else if role != "" && image.role != "" && !slices.ContainsFunc(wanted[1:], func(folder string) bool { return LikelyRole(folder) == image.role }) {
			continue
		}
		if parts[0] == wanted[0] {
			score++
		}
		if score > most {
			best, most = nil, score
		}
		if score == most {
			best = append(best, image.path)
		}
	}
	return best
}
