package imageset

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-spl/spl/dataset/internal/picture"
	"github.com/go-spl/spl/dataset/internal/reading"
)

// boxLine matches a class and four or more numbers.
var boxLine = regexp.MustCompile(`^\s*\S+([ \t]+[-+.\deE]+){4,}`)

const needsYAML = ": give a data.yaml that names the classes and the images' folder, as with the lines train: images and names: [cat, dog]"

// listsImages reports whether a text file has lines such as "cat/1.jpg 3".
func listsImages(path string) bool {
	const few = 8 // room for a title and a header
	start := reading.Start(path)
	lines := strings.Split(start, "\n")
	return !strings.ContainsAny(start, "\x00{<") && slices.ContainsFunc(lines[:min(few, len(lines))], func(line string) bool {
		cells := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r,;|\"", r) })
		return len(cells) > 1 && slices.ContainsFunc(cells, picture.IsImage)
	})
}

// describeFile says what a file that is no data set seems to be.
func describeFile(path string) string {
	firstLine, _, _ := strings.Cut(reading.Start(path), "\n")
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case extension == ".txt" && boxLine.MatchString(firstLine):
		return "holds boxes as lines of text, as YOLO does" + needsYAML
	case extension == ".txt" && reading.Above(filepath.Dir(path), "Main") != "":
		return fmt.Sprintf("is an image set: give the folder of its data set, and the split %s", reading.TrimExt(filepath.Base(path)))
	case extension == ".txt" && picture.IsImage(strings.TrimSpace(firstLine)):
		return "lists images without their labels, as YOLO does" + needsYAML
	case slices.Contains([]string{".data", ".names"}, extension):
		return "holds settings, as for YOLO, and no annotations" + needsYAML
	case slices.Contains([]string{".zip", ".tar", ".tgz", ".gz", ".7z", ".rar"}, extension) && !isIDX(path):
		return "is an archive, which must be unpacked first"
	case isIDX(path):
		return "is one file of an IDX data set: give its folder"
	case picture.Holds(path):
		return "is one image: give the folder of its data set"
	case foreignFormat(path) != "":
		return "is " + foreignFormat(path)
	}
	return "is not a JSON, XML or CSV file of annotations"
}

// describeFolder says what a folder that is no data set seems to be.
func describeFolder(root reading.Folder) string {
	if file := findFile(root, 3, func(path string) bool {
		return reading.HasSuffix(path, ".txt") && boxLine.MatchString(reading.Start(path))
	}); file != "" {
		return fmt.Sprintf("holds boxes as lines of text, as YOLO does (see %s)", file) + needsYAML
	}
	if file := findFile(root, 4, func(path string) bool { return foreignFormat(path) != "" }); file != "" {
		return fmt.Sprintf("holds no data set that can be read: %s is %s", file, foreignFormat(file))
	}
	switch {
	case len(root.Files)+len(root.Folders) == 0:
		return "is empty"
	case len(root.Images()) > 0:
		return "holds images, but no annotations and no folders of classes"
	}
	contents := reading.Some(slices.Concat(root.Folders, root.Files))
	if file := findFile(root, 4, reading.Exists); file != "" && len(root.Files) == 0 {
		contents += ", with files such as " + file
	}
	return "holds no data set, only " + contents
}

// foreignFormat names a format that cannot be read, or returns "".
func foreignFormat(path string) string {
	return cmp.Or(picture.Foreign(path), map[string]string{
		".tfrecord": "a TFRecord file", ".record": "a TFRecord file", ".npz": "a NumPy archive", ".arrow": "an Arrow table", ".mdb": "an LMDB database",
		".xlsx": "an Excel workbook", ".xls": "an Excel workbook", ".jsonl": "JSON Lines", ".pkl": "a Python pickle", ".nii": "a NIfTI image",
	}[strings.ToLower(filepath.Ext(path))])
}

// findFile looks at a few files in a few folders, to the given depth.
func findFile(folder reading.Folder, depth int, wanted func(path string) bool) string {
	const few = 8
	others := slices.DeleteFunc(slices.Clone(folder.Files), picture.IsImage)
	for _, name := range others[:min(few, len(others))] {
		if wanted(folder.Join(name)) {
			return folder.Join(name)
		}
	}
	for _, name := range folder.Folders[:min(few, len(folder.Folders))] {
		if depth == 1 {
			break
		}
		if file := findFile(folder.Sub(name), depth-1, wanted); file != "" {
			return file
		}
	}
	return ""
}
