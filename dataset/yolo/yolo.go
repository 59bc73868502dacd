// Package yolo reads boxes and polygons in the YOLO layout, as Ultralytics and
// Roboflow write it.
//
// A file data.yaml names the classes, and each split's images. The labels of
// images/a.jpg are in labels/a.txt or, if its path has no folder images, beside it.
// Each line there is a class from 0, then a box's centre and size or a polygon's
// points, as fractions of the image's size.
package yolo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/internal/picture"
	"github.com/go-spl/spl/dataset/internal/reading"
)

// Read reads the split train, val or test of the YAML file at path, or of the one in
// that folder. The split may be "" unless there are several. The images must be there,
// for their sizes. One without a file of labels has no objects.
//
// Labels refer to an image as viewers show it, so JPEG files load turned by their EXIF
// orientation. A pose's keypoints are left out.
func Read(path, split string) (*dataset.Set, error) {
	c, err := readConfig(path)
	if err != nil {
		return nil, err
	}
	set := &dataset.Set{Source: path, Format: dataset.YOLO, Protocol: "coco"}
	files, err := c.images(set, split)
	if err != nil {
		return nil, err
	}
	reading.SetClasses(set, c.classes)
	images := make([]labelledImage, len(files))
	err = reading.Each(len(files), func(i int) (err error) {
		images[i], err = c.readImage(files[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	var unlabelled, degenerate, repeated []string
	for i, id := range identify(files) {
		image := &images[i]
		image.ID = id
		set.Examples = append(set.Examples, image.Example)
		degenerate, repeated = append(degenerate, image.degenerate...), append(repeated, image.repeated...)
		if image.unlabelled {
			unlabelled = append(unlabelled, id)
		}
	}
	if len(unlabelled) == len(files) && reading.Role(set.Split) != "test" { // which is often published without
		return nil, fmt.Errorf("%s: no image of the split %s has a file of labels, such as %s", c.file, set.Split, labelFile(files[0]))
	}
	reading.Note(set, "took images without a file of labels to have no objects", unlabelled)
	reading.Note(set, reading.Degenerate, degenerate)
	reading.Note(set, "took once the lines that are repeated", repeated)
	reading.Number(set)
	if slices.ContainsFunc(images, func(image labelledImage) bool { return image.turned }) {
		set.TurnUpright()
	}
	return set, nil
}

// A labelledImage is an example, with what there is to note about it.
type labelledImage struct {
	dataset.Example
	turned, unlabelled   bool
	degenerate, repeated []string
}

func (c *config) readImage(file string) (image labelledImage, err error) {
	image.File = file
	if image.Width, image.Height, err = picture.Size(file); err != nil {
		return image, fmt.Errorf("YOLO's labels need the size of each image: %w", err)
	}
	orientation := picture.OrientationOf(file)
	if image.turned = orientation != picture.AsStored; orientation.Swaps() {
		image.Width, image.Height = image.Height, image.Width
	}
	labels := labelFile(file)
	text, err := readText(labels)
	if image.unlabelled = errors.Is(err, fs.ErrNotExist); image.unlabelled {
		return image, nil
	}
	if err != nil {
		return image, err
	}
	return image, c.parseLabels(&image, labels, text)
}

// labelFile replaces the last folder named images by labels, if that is there.
func labelFile(image string) string {
	name := reading.TrimExt(image) + ".txt"
	whole, _ := filepath.Abs(name) // the folder may lie above the working one
	parts := strings.Split(whole, string(filepath.Separator))
	for i, part := range slices.Backward(parts) {
		if !strings.EqualFold(part, "images") {
			continue
		}
		for _, parts[i] = range []string{"labels", "Labels"} {
			if _, err := os.Stat(strings.Join(parts[:i+1], string(filepath.Separator))); err == nil {
				return strings.Join(parts, string(filepath.Separator))
			}
		}
		break
	}
	return name
}

// identify names the images by their stems or, if those repeat, by as much of their paths as tells them apart.
func identify(files []string) []string {
	ids := make([]string, len(files))
	for depth, deeper := 1, true; deeper; depth++ {
		deeper = false
		for i, file := range files {
			parts := strings.Split(filepath.ToSlash(reading.TrimExt(file)), "/")
			ids[i], deeper = strings.Join(parts[max(0, len(parts)-depth):], "/"), deeper || len(parts) > depth
		}
		if reading.Repeated(ids) == nil {
			break
		}
	}
	return ids
}
