package imageset

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/cityscapes"
	"github.com/go-spl/spl/dataset/classes"
	"github.com/go-spl/spl/dataset/coco"
	"github.com/go-spl/spl/dataset/internal/reading"
	"github.com/go-spl/spl/dataset/voc"
	"github.com/go-spl/spl/dataset/yolo"
)

type reader func(path, split string) (*dataset.Set, error)

const known = "the formats that can be read are Pascal VOC, COCO, YOLO, Cityscapes, class folders, a CSV of images and labels, and IDX"

// recognise returns the reader, and the path to give it.
func recognise(path string) (reader, string, error) {
	if file := Path(path); file != path {
		return listReader(path[len(file)+1:]), file, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, "", fmt.Errorf("opening the data set: %w", err)
	}
	if info.IsDir() {
		return recogniseFolder(reading.List(path))
	}
	switch {
	case reading.HasSuffix(path, ".json"):
		return coco.Read, path, nil
	case reading.HasSuffix(path, ".xml") || reading.IsVOC(path):
		return voc.Read, path, nil
	case reading.IsYAML(path):
		return yolo.Read, path, nil
	case reading.IsTable(path):
		return listReader(""), path, nil
	case reading.IsCOCO(path):
		return coco.Read, path, nil
	case listsImages(path):
		return listReader(""), path, nil
	}
	return nil, "", fmt.Errorf("%s %s; %s", path, describeFile(path), known)
}

// recogniseFolder also looks into a folder that only wraps the data set, as an archive's does.
func recogniseFolder(root reading.Folder) (reader, string, error) {
	const wrappers = 3
	folder := root
	for range wrappers {
		if folder.Err != nil {
			return nil, "", folder.Err
		}
		if read := readerOf(folder); read != nil {
			return read, folder.Path, nil
		}
		inner := folder.Subs()
		if len(inner) > 1 { // beside it may be folders of documents
			inner = slices.DeleteFunc(inner, func(f reading.Folder) bool { return len(f.Folders)+len(f.Images()) == 0 })
		}
		if len(inner) != 1 {
			break
		}
		folder = inner[0]
	}
	return nil, "", fmt.Errorf("%s %s; %s", root.Path, describeFolder(root), known)
}

// readerOf goes from the surest signs to the weakest, so that a stray JSON or CSV
// file does not hide a data set. It returns nil if there are none.
func readerOf(root reading.Folder) reader {
	annotations := root.Sub("annotations")
	switch {
	case root.Has("gtFine") || root.Has("leftImg8bit") || reading.Above(root.Path, "gtFine") != "":
		return cityscapes.Read
	case root.Has("VOCdevkit") || len(annotations.With(".xml")) > 0:
		return voc.Read
	case hasInstances(root) || hasInstances(annotations):
		return coco.Read
	case len(root.With(".xml")) > 0:
		return voc.Read
	case slices.ContainsFunc(root.Files, isIDX):
		return readIDX
	}
	subfolders := root.Subs()
	near := append([]reading.Folder{root}, subfolders...)
	switch {
	case len(subfolders) == 1 && len(root.Files) == 0 && slices.ContainsFunc(subfolders[0].Folders, func(name string) bool { return reading.Role(name) != "" }):
		return nil // the splits lie in the one folder
	case holds(near, ".xml", reading.IsVOC), slices.ContainsFunc(subfolders, func(f reading.Folder) bool { return len(f.Sub("Annotations").With(".xml")) > 0 }):
		return voc.Read
	case holds(near, ".json", reading.IsCOCO):
		return coco.Read
	case !reading.AreSplits(root.Folders) && holdsClasses(subfolders), slices.ContainsFunc(reading.SplitFolders(root), func(name string) bool { return holdsClasses(root.Sub(name).Subs()) }):
		return classes.ReadFolders
	case len(reading.YOLOConfigs(root)) > 0:
		return yolo.Read
	}
	var far []reading.Folder
	for _, f := range subfolders {
		far = append(far, f.Subs()...)
	}
	switch {
	case holds(far, ".xml", reading.IsVOC):
		return voc.Read
	case holds(far, ".json", reading.IsCOCO):
		return coco.Read
	case len(listFiles(root)) > 0:
		return readLists
	case len(root.With(".json")) > 0 || len(subfolders) != 1 && holds(append(near, far...), ".json", reading.Exists): // which says what they are
		return coco.Read
	}
	return nil
}

// holds looks into the first few files of each folder that have the extension.
func holds(folders []reading.Folder, extension string, wanted func(path string) bool) bool {
	const few = 8
	return slices.ContainsFunc(folders, func(f reading.Folder) bool {
		names := f.With(extension)
		return slices.ContainsFunc(names[:min(few, len(names))], func(name string) bool { return wanted(f.Join(name)) })
	})
}

func hasInstances(f reading.Folder) bool {
	return slices.ContainsFunc(f.With(".json"), func(name string) bool {
		return strings.HasPrefix(strings.ToLower(name), "instances_") || reading.HasSuffix(name, ".coco.json")
	})
}

// holdsClasses reports whether at least two of the folders hold images, and
// are not named for a part that they play in some other format.
func holdsClasses(folders []reading.Folder) bool {
	parts := []string{"images", "labels", "masks", "annotations", "jpegimages"}
	classes := 0
	for _, f := range folders {
		name := strings.ToLower(f.Name())
		if slices.Contains(parts, name) {
			return false
		}
		if reading.Role(name) == "" && (len(f.Images()) > 0 || len(f.Folders) > 0 && len(f.Sub(f.Folders[0]).Images()) > 0) {
			classes++
		} else if name == "train" && len(f.Images()) > 0 && classes > 0 {
			classes++ // the vehicle
		}
	}
	return classes >= 2
}
