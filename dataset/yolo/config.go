package yolo

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/internal/reading"
)

const (
	maxClasses = 1 << 20
	// maxDepth bounds the folders within a split, and ends a cycle of links.
	maxDepth = 16
)

// A config is what data.yaml says.
type config struct {
	file, root string
	classes    []string
	splits     map[string]paths
	pose       bool
}

// paths are written as one, or as a list.
type paths []string

func (p *paths) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*p = strings.FieldsFunc(node.Value, func(r rune) bool { return r == '\n' })
		return nil
	}
	return node.Decode((*[]string)(p))
}

// names are written as a list, or as a map from the classes' numbers.
type names []string

func (n *names) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return node.Decode((*[]string)(n))
	}
	byNumber := map[string]string{}
	for pair := range slices.Chunk(node.Content, 2) {
		byNumber[pair[0].Value] = pair[1].Value
	}
	for class := range len(node.Content) / 2 {
		name, ok := byNumber[fmt.Sprint(class)]
		if !ok {
			return fmt.Errorf("line %d: the names lack class %d; they must count from 0", node.Line, class)
		}
		*n = append(*n, name)
	}
	return nil
}

func readConfig(path string) (*config, error) {
	if reading.IsDir(path) {
		files := reading.YOLOConfigs(reading.List(path))
		if len(files) != 1 {
			return nil, fmt.Errorf("%s has %d YAML files that describe a YOLO data set [%s]; give the path of one", path, len(files), reading.Some(files))
		}
		path = filepath.Join(path, files[0])
	}
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	c, err := parseConfig(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	c.file = path
	return c, nil
}

func parseConfig(text string) (*config, error) {
	var written struct {
		Path                                string
		Train, Val, Valid, Validation, Test paths
		Names                               names
		Count                               int   `yaml:"nc"`
		Keypoints                           []int `yaml:"kpt_shape"`
	}
	if err := yaml.Unmarshal([]byte(text), &written); err != nil {
		return nil, errors.New(strings.Join(strings.Fields(err.Error()), " "))
	}
	c := &config{root: written.Path, classes: written.Names, pose: written.Keypoints != nil}
	c.splits = map[string]paths{"train": written.Train, "val": slices.Concat(written.Val, written.Valid, written.Validation), "test": written.Test}
	maps.DeleteFunc(c.splits, func(_ string, p paths) bool { return len(p) == 0 })
	if c.classes == nil && written.Count <= maxClasses {
		for class := range written.Count {
			c.classes = append(c.classes, fmt.Sprint("class_", class))
		}
	}
	for class, name := range c.classes {
		c.classes[class] = strings.TrimSpace(name)
	}
	switch repeated := reading.Repeated(c.classes); {
	case len(c.splits) == 0 || len(c.classes) == 0:
		return nil, errors.New("a YOLO data set needs the classes' names, and the images of train, val or test")
	case written.Count != 0 && written.Count != len(c.classes):
		return nil, fmt.Errorf("nc is %d, but there are %d names", written.Count, len(c.classes))
	case slices.Contains(c.classes, ""):
		return nil, fmt.Errorf("class %d has no name", slices.Index(c.classes, ""))
	case repeated != nil:
		return nil, fmt.Errorf("several classes have the name %s", reading.Some(repeated))
	}
	return c, nil
}

// images sets the split's name, and returns its files in order. A split whose images
// are nowhere does not count, since Roboflow names all three whether or not they exist.
func (c *config) images(set *dataset.Set, split string) (files []string, err error) {
	found, lacking := map[string][]string{}, []string{}
	for _, name := range slices.Sorted(maps.Keys(c.splits)) {
		for _, entry := range c.splits[name] {
			found[name] = append(found[name], c.locate(entry))
		}
		if k := slices.Index(found[name], ""); k >= 0 {
			lacking = append(lacking, fmt.Sprintf("%s (%s)", name, c.splits[name][k]))
			delete(found, name)
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s: found the images of no split: %s", c.file, reading.Some(lacking))
	}
	reading.Note(set, "splits whose images were not found", lacking)
	if set.Split, err = reading.PickSplit(set.Source, split, slices.Sorted(maps.Keys(found))); err != nil {
		return nil, err
	}
	if set.Split != "train" && slices.Equal(found[set.Split], found["train"]) {
		set.Notes = append(set.Notes, fmt.Sprintf("%s: the split %s has the training images", set.Source, set.Split))
	}
	for _, place := range found[set.Split] {
		more, err := c.list(place, maxDepth)
		if err != nil {
			return nil, err
		}
		files = append(files, more...)
	}
	slices.Sort(files)
	files = slices.Compact(files)
	stems := make([]string, len(files))
	for i, file := range files {
		stems[i] = reading.TrimExt(file)
	}
	if repeated := reading.Repeated(stems); repeated != nil {
		return nil, fmt.Errorf("images that differ only in their extension would share their labels: %s", reading.Some(repeated))
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s: the split %s has no images in %s", c.file, set.Split, reading.Some(found[set.Split]))
	}
	return files, nil
}

// locate returns where a path of the YAML file leads, or "". Such paths are often
// from another machine or folder, as Roboflow's ../train/images is. So it goes on to
// try ever shorter ends of the path beside the file, but not a bare "images".
func (c *config) locate(entry string) string {
	whole := reading.Slashed(strings.TrimSpace(entry))
	if !path.IsAbs(whole) && !filepath.IsAbs(whole) {
		whole = path.Join(reading.Slashed(c.root), whole)
	}
	if filepath.IsAbs(whole) && reading.Exists(whole) {
		return filepath.Clean(whole)
	}
	parts := strings.Split(path.Clean(whole), "/")
	least := min(2, len(slices.DeleteFunc(strings.Split(path.Clean(reading.Slashed(entry)), "/"), func(part string) bool { return part == ".." })))
	for ; len(parts) >= max(least, 1); parts = parts[1:] {
		if place := filepath.Join(filepath.Dir(c.file), filepath.Join(parts...)); reading.Exists(place) {
			return place
		}
	}
	return ""
}

// list returns the images in a folder and those within it, or that a text file lists.
func (c *config) list(place string, depth int) (files []string, err error) {
	if !reading.IsDir(place) {
		return c.readList(place)
	}
	folder := reading.List(place)
	if depth == 0 {
		return nil, fmt.Errorf("%s is more than %d folders deep in its split", place, maxDepth)
	}
	for _, name := range folder.Images() {
		files = append(files, folder.Join(name))
	}
	for _, name := range folder.Folders {
		more, err := c.list(folder.Join(name), depth-1)
		if err != nil {
			return nil, err
		}
		files = append(files, more...)
	}
	return files, folder.Err
}

func (c *config) readList(list string) (files []string, err error) {
	text, err := readText(list)
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		file := filepath.Join(filepath.Dir(list), filepath.FromSlash(reading.Slashed(line)))
		if !reading.Exists(file) {
			if file = c.locate(line); file == "" {
				return nil, fmt.Errorf("%s lists the image %.200q, which was not found", list, line)
			}
		}
		files = append(files, file)
	}
	return files, err
}
