package imageset

import (
	"image"
	"slices"
	"strconv"
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/idx"
	"github.com/go-spl/spl/dataset/internal/reading"
)

const idxTest = "t10k"

func isIDX(name string) bool {
	return reading.HasSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), "ubyte")
}

func idxSplits(dir string) []string {
	isTest := func(name string) bool { return isIDX(name) && strings.HasPrefix(strings.ToLower(name), idxTest) }
	if slices.ContainsFunc(reading.List(dir).Files, isTest) {
		return []string{idxTest, "train"}
	}
	return []string{"train"}
}

// readIDX names each image by its row, from 1, and each class by its label.
func readIDX(dir, split string) (*dataset.Set, error) {
	split, err := reading.PickSplit(dir, split, idxSplits(dir))
	if err != nil {
		return nil, err
	}
	images, test, err := idx.ReadDir(dir)
	if err != nil && split == idxTest { // it needs the training files only for their number of classes
		test, err = idx.ReadSplit(dir, idxTest)
	}
	if err != nil {
		return nil, err
	}
	if split == idxTest {
		if images = test; test == nil {
			return nil, &dataset.SplitError{Source: dir, Split: split, Splits: []string{"train"}}
		}
	}
	set := &dataset.Set{Source: dir, Split: split, Format: dataset.IDX, Numbered: true, Examples: make([]dataset.Example, images.Len())}
	for label := range images.Classes {
		set.Classes = append(set.Classes, dataset.Class{Name: strconv.Itoa(label), Number: int64(label + 1)})
	}
	for i, label := range images.Labels {
		set.Examples[i] = dataset.Example{
			ID: strconv.Itoa(i + 1), Number: int64(i + 1), Width: images.Width, Height: images.Height,
			Objects: []dataset.Object{{Class: label}},
			Load: func() (image.Image, error) {
				return &image.Gray{Pix: images.Image(i), Stride: images.Width, Rect: image.Rect(0, 0, images.Width, images.Height)}, nil
			},
		}
	}
	return set, nil
}
