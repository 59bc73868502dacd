package voc

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/internal/reading"
)

// everything is the split of every annotation, unless an image set has that name.
const everything = "all"

// A root is one folder of annotations, with its images and its image sets.
type root struct {
	path        string
	annotations map[string]string // paths by stem
	imageDirs   []reading.Folder
	lists       map[string]string // paths of the image sets, by name
}

// A part is a root's image set, or the whole root if list is "".
type part struct {
	root *root
	list string
}

// A layout is every root under a path, and the splits that they offer.
type layout struct {
	path   string
	roots  []*root
	splits map[string]part
}

// isYear reports whether the root's folder is named for a year, given as 2007 or VOC2007.
func (r *root) isYear(year string) bool {
	return reading.Above(r.path, "VOC"+strings.TrimPrefix(strings.ToUpper(year), "VOC")) != ""
}

// annotationsIn returns the folder's Annotations, or else itself if it has XML files,
// or else the one subfolder that has them and is no split with images of its own.
func annotationsIn(folder reading.Folder) reading.Folder {
	hasNone := func(f reading.Folder) bool { return len(f.With(".xml")) == 0 }
	found := slices.DeleteFunc([]reading.Folder{folder.Sub("Annotations"), folder}, hasNone)
	if len(found) > 0 {
		return found[0]
	}
	found = slices.DeleteFunc(folder.Subs(), func(f reading.Folder) bool { return hasNone(f) && !f.Has("Annotations") })
	if len(found) == 1 && reading.LikelyRole(found[0].Name()) == "" && len(found[0].Images()) == 0 {
		return found[0]
	}
	return reading.Folder{}
}

// findRoot returns nil if the folder holds no annotations, itself or in a folder for them.
func findRoot(folder reading.Folder) *root {
	source := annotationsIn(folder)
	r := &root{path: folder.Path, annotations: map[string]string{}, lists: map[string]string{}}
	for _, name := range source.With(".xml") {
		r.annotations[reading.TrimExt(name)] = source.Join(name)
	}
	if len(r.annotations) == 0 {
		return nil
	}
	r.imageDirs = []reading.Folder{folder.Sub("JPEGImages"), folder.Sub("images"), source, folder}
	if above := reading.Above(folder.Path, "Annotations"); above != "" {
		parent := reading.List(above)
		r.imageDirs = append(r.imageDirs, parent.Sub("JPEGImages"), parent.Sub("images"))
	}
	lists := folder.Sub("ImageSets")
	if lists.Has("Main") {
		lists = lists.Sub("Main")
	}
	for _, name := range lists.With(".txt") {
		r.lists[reading.TrimExt(name)] = lists.Join(name)
	}
	// CLASS_SPLIT.txt lists all of SPLIT, to say which images have the class.
	maps.DeleteFunc(r.lists, func(name, path string) bool {
		cut := strings.LastIndexByte(name, '_')
		return cut > 0 && r.lists[name[cut+1:]] != "" && classMark.MatchString(reading.Start(path))
	})
	return r
}

var classMark = regexp.MustCompile(`^\s*[^\r\n]+[ \t](-1|0|1)[ \t]*([\r\n]|$)`)

func findLayout(path string) (*layout, error) {
	l := &layout{path: path, splits: map[string]part{}}
	if !reading.IsDir(path) {
		parent := reading.List(filepath.Dir(path))
		l.add("", &root{
			path:        parent.Path,
			annotations: map[string]string{reading.TrimExt(filepath.Base(path)): path},
			imageDirs:   []reading.Folder{parent, reading.List(parent.Join("..")).Sub("JPEGImages")},
		})
		return l, nil
	}
	folder := reading.List(path)
	if folder.Has("VOCdevkit") {
		folder = folder.Sub("VOCdevkit")
	}
	if folder.Err != nil {
		return nil, folder.Err
	}
	if r := findRoot(folder); r != nil {
		l.add("", r)
		return l, nil
	}
	subs := folder.Subs()
	l.addAll(folder)
	for i := 0; i < len(subs) && len(l.roots) == 0; i++ { // as in annotations/train
		l.addAll(subs[i])
	}
	if len(l.roots) == 0 {
		return nil, fmt.Errorf("%s has no Pascal VOC annotations: no XML files, in it or in its folders", path)
	}
	return l, nil
}

func (l *layout) addAll(folder reading.Folder) {
	for _, name := range folder.Folders {
		sub := folder.Sub(name)
		r := findRoot(sub)
		if r == nil && reading.LikelyRole(name) != "" && len(sub.Folders) == 1 && !sub.Sub(sub.Folders[0]).Has("ImageSets") {
			r = findRoot(sub.Sub(sub.Folders[0])) // as in train_zip/train
		}
		if r != nil {
			l.add(name, r)
		}
	}
}

// add offers a root's image sets as NAME/SET, or the root as NAME if it has none.
func (l *layout) add(name string, r *root) {
	l.roots = append(l.roots, r)
	if len(r.lists) == 0 && name != "" {
		l.splits[name] = part{root: r}
	}
	for list, path := range r.lists {
		l.splits[strings.TrimPrefix(name+"/"+list, "/")] = part{r, path}
	}
}

func (l *layout) splitNames() []string { return slices.Sorted(maps.Keys(l.splits)) }

// pick returns the parts that a split stands for, and its full name.
func (l *layout) pick(split string) (parts []part, name string, err error) {
	var names []string
	for term := range strings.SplitSeq(split, "+") {
		term = strings.TrimSpace(term)
		full, err := reading.PickSplit(l.path, l.complete(term), l.splitNames())
		switch {
		case term == "" && strings.Contains(split, "+"):
			return nil, "", &dataset.SplitError{Source: l.path, Split: split, Splits: l.splitNames()}
		case err == nil && full != "":
			parts = append(parts, l.splits[full])
		case err == nil || strings.EqualFold(term, everything):
			full = term
			for _, r := range l.roots {
				parts = append(parts, part{root: r})
			}
		default:
			return nil, "", &dataset.SplitError{Source: l.path, Split: term, Splits: l.splitNames()}
		}
		names = append(names, full)
	}
	return parts, strings.Join(names, "+"), nil
}

// complete turns 2007/test into VOC2007/test, and test too if only one year has it.
// Within VOC2007, it turns 2007/test into test.
func (l *layout) complete(term string) string {
	if year, list, ok := strings.Cut(term, "/"); ok && l.roots[0].path == l.path && l.roots[0].isYear(year) {
		return list
	}
	matches := slices.DeleteFunc(l.splitNames(), func(name string) bool {
		return !strings.EqualFold(name, "VOC"+term) && !reading.HasSuffix(name, "/"+term)
	})
	if len(matches) == 1 {
		return matches[0]
	}
	return term
}

// ids returns the stems of a part's annotation files, in the order of its list.
func (p part) ids() ([]string, error) {
	if p.list == "" {
		return slices.Sorted(maps.Keys(p.root.annotations)), nil
	}
	file, err := os.Open(p.list)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read from
	text, err := io.ReadAll(reading.Text(file))
	if err != nil {
		return nil, err
	}
	ids, err := p.root.listed(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s %w", p.list, err)
	}
	return ids, nil
}

// listed returns the annotations that the text of an image set names.
func (r *root) listed(text string) ([]string, error) {
	var lines []string
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return nil, errors.New("lists no images")
	}
	ids, missing := r.find(lines)
	// A name may have spaces in it, so there is a second column only if no line is a name.
	if len(ids) == 0 {
		for i, line := range lines {
			if cut := strings.LastIndexAny(line, " \t,;"); cut > 0 {
				lines[i] = strings.TrimRight(line[:cut], " \t,;")
			}
		}
		ids, missing = r.find(lines)
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("lists images that have no annotation file (%d): %s", len(missing), reading.Some(missing))
	}
	return ids, nil
}

// find looks up annotations by their ids, or by the paths of their own or their images' files.
func (r *root) find(names []string) (ids, missing []string) {
	for _, name := range names {
		id := name
		if r.annotations[id] == "" {
			if id = reading.Stem(name); reading.HasSuffix(id, ".xml") {
				id = reading.TrimExt(id)
			}
		}
		if r.annotations[id] == "" {
			missing = append(missing, name)
		} else {
			ids = append(ids, id)
		}
	}
	return ids, missing
}

// images returns the path of each image by its stem. The earlier folder wins.
func (r *root) images() map[string]string {
	paths := map[string]string{}
	for _, folder := range slices.Backward(r.imageDirs) {
		for _, name := range slices.Backward(folder.Images()) {
			paths[reading.TrimExt(name)] = folder.Join(name)
		}
	}
	return paths
}
