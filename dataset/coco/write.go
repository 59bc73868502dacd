package coco

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/internal/output"
)

// written is the part that an annotation and a result share.
type written struct {
	Image        identifier   `json:"image_id"`
	Category     int64        `json:"category_id"`
	Box          []float64    `json:"bbox,omitempty"`
	Segmentation *writtenMask `json:"segmentation,omitempty"`
}

// A writtenMask is its polygons or, without those, compressed run lengths.
type writtenMask struct {
	mask     *dataset.Mask
	polygons [][]float64
}

func (w writtenMask) MarshalJSON() ([]byte, error) {
	if len(w.polygons) > 0 {
		return json.Marshal(w.polygons)
	}
	width, height := w.mask.Size()
	return json.Marshal(struct {
		Size   [2]int `json:"size"`
		Counts string `json:"counts"`
	}{[2]int{height, width}, encodeRuns(w.mask.Runs())})
}

func describe(set *dataset.Set, image, class int, box dataset.Box, mask *dataset.Mask) (written, error) {
	if image < 0 || image >= set.Len() || class < 0 || class >= len(set.Classes) {
		return written{}, fmt.Errorf("image %d and class %d are not in a set of %d images and %d classes", image, class, set.Len(), len(set.Classes))
	}
	w := written{Image: imageID(set, image), Category: set.Classes[class].Number, Box: []float64{box.X, box.Y, box.W, box.H}}
	if mask != nil {
		w.Segmentation = &writtenMask{mask: mask}
	}
	return w, nil
}

func imageID(set *dataset.Set, image int) identifier {
	if set.Numbered {
		return numbered(set.Examples[image].Number)
	}
	return identifier{text: set.Examples[image].ID}
}

// WriteResults replaces the file at path by the detections, as a list that
// ReadResults and COCO's tools read. An image_id is the example's Number if the
// set is Numbered and its ID if not, and a category_id is the class's Number.
func WriteResults(path string, set *dataset.Set, detections []dataset.Detection) error {
	type result struct {
		written
		Score float64 `json:"score"`
	}
	return output.File(path, func(w io.Writer) error {
		text := []byte{'['}
		for i, d := range detections {
			common, err := describe(set, d.Image, d.Class, d.Box, d.Mask)
			if d.BoxFromMask && d.Mask != nil {
				common.Box = nil
			}
			var line []byte
			if err == nil {
				line, err = json.Marshal(result{common, d.Score})
			}
			if err != nil {
				return fmt.Errorf("detection %d: %w", i+1, err)
			}
			if i > 0 {
				text = append(text, ',')
			}
			text = append(append(text, '\n'), line...)
		}
		_, err := w.Write(append(text, "\n]\n"...))
		return err
	})
}

// Write replaces the file at path by the set's annotations, as a COCO data set.
// It names each image by the last element of its File, and writes no images.
// COCO has no mark for a difficult object, so one is written as a crowd, which
// is ignored too. A mask that was made from polygons is written as those.
func Write(path string, set *dataset.Set) error {
	type image struct {
		ID       identifier `json:"id"`
		FileName string     `json:"file_name"`
		Width    int        `json:"width"`
		Height   int        `json:"height"`
	}
	type object struct {
		ID int `json:"id"`
		written
		Area  float64 `json:"area"`
		Crowd int     `json:"iscrowd"`
	}
	doc := struct {
		Info        struct{}   `json:"info"` // COCO's tools ask for it
		Images      []image    `json:"images"`
		Annotations []object   `json:"annotations"`
		Categories  []category `json:"categories"`
	}{Images: []image{}, Annotations: []object{}, Categories: []category{}}
	for _, class := range set.Classes {
		doc.Categories = append(doc.Categories, category{numbered(class.Number), identifier{text: class.Name}})
	}
	for i, example := range set.Examples {
		name := example.ID + ".png"
		if example.File != "" {
			name = filepath.Base(example.File)
		}
		doc.Images = append(doc.Images, image{imageID(set, i), name, example.Width, example.Height})
		for _, o := range example.Objects {
			common, err := describe(set, i, o.Class, o.Box, o.Mask)
			if err != nil {
				return fmt.Errorf("writing %s: %w", path, err)
			}
			if o.Mask != nil {
				common.Segmentation.polygons = o.Mask.Polygons()
			}
			entry := object{ID: len(doc.Annotations) + 1, written: common, Area: o.Area}
			if o.Ignored() {
				entry.Crowd = 1
			}
			doc.Annotations = append(doc.Annotations, entry)
		}
	}
	return output.File(path, func(w io.Writer) error { return json.NewEncoder(w).Encode(doc) })
}
