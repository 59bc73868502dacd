package experiments

import (
	"fmt"
	"image"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/image/draw"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/classes"
	"github.com/go-spl/spl/dataset/table"
	"github.com/go-spl/spl/run"
)

// noisyData are images with their true labels, and the ways in which those go wrong.
type noisyData struct {
	source         string
	clean, heldOut *dataset.Images
	cases          []string
	human          bool // the labels are CIFAR-10N's
	// labelled returns the training images with a case's labels.
	labelled func(caseName string, seed uint64) *dataset.Images
	recipe   run.Recipe
}

const (
	noisyImages = 5000 // taken from an IDX folder
	// noisyEpochs and noisyBatch set the length of a run on real images.
	noisyEpochs, noisyBatch = 40, 100
	// cifarSide is that of CIFAR's images, which the perceptron sees at half, and humanFile has their labels.
	cifarSide, humanFile = 32, "train.csv"
)

func openNoisyData(path string, perceptron bool) (data noisyData, err error) {
	side := cifarSide
	if perceptron {
		side /= 2
	}
	if _, missing := os.Stat(filepath.Join(path, humanFile)); path != "" && missing == nil {
		data, err = readHumanNoise(path, side)
	} else if data, err = makeNoise(path); err != nil {
		err = fmt.Errorf("%w; the data must be an IDX folder, or CIFAR-10N with its %s", err, humanFile)
	}
	if err != nil || !perceptron {
		data.recipe = run.Recipe{Model: "resnet"}
		return data, err
	}
	if path != "" {
		data.recipe = run.Recipe{Hidden: []int{256}, Steps: max(1, noisyEpochs*data.clean.Len()/noisyBatch)}
	}
	// These are the defaults. They are spelled out for the methods that bypass package run.
	data.recipe.Dropout, data.recipe.Batch, data.recipe.Rate = new(0.25), noisyBatch, 0.1
	return data, nil
}

// makeNoise corrupts the labels of an IDX folder, or of generated digits.
func makeNoise(path string) (noisyData, error) {
	study, err := newLabelStudy(Settings{Data: path})
	if err != nil {
		return noisyData{}, err
	}
	study.clean = imagesWhere(study.clean, func(row int) bool { return row < noisyImages })
	type noise struct {
		fault labelFault
		share float64
	}
	noises := []noise{{flippedLabels, 0.2}, {flippedLabels, 0.4}, {flippedLabels, 0.6}, {similarLabels, 0.2}, {similarLabels, 0.4}}
	if path == "" {
		noises = []noise{{flippedLabels, labelFaultShare}, {similarLabels, labelFaultShare}}
	}
	cases, byName := []string{string(cleanLabels)}, map[string]noise{}
	for _, n := range noises {
		name := fmt.Sprintf("%.0f%% %s", 100*n.share, n.fault)
		cases, byName[name] = append(cases, name), n
	}
	return noisyData{
		source: study.source, clean: study.clean, heldOut: study.heldOut, recipe: study.recipe, cases: cases,
		labelled: func(name string, seed uint64) *dataset.Images {
			return study.corrupt(byName[name].fault, byName[name].share, seed)
		},
	}, nil
}

// humanLabels are CIFAR-10N's sets of labels, with their columns.
var humanLabels = []struct{ name, column string }{
	{string(cleanLabels), "clean_label"}, {"aggregate", "aggre_label"},
	{"random 1", "random_label1"}, {"random 2", "random_label2"}, {"random 3", "random_label3"}, {"worst", "worse_label"},
}

// readHumanNoise reads CIFAR-10N. A label counts the folders under test, from 0.
func readHumanNoise(dir string, side int) (data noisyData, err error) {
	rows, err := table.ReadFile(filepath.Join(dir, humanFile), table.Options{})
	if err != nil {
		return data, err
	}
	files, err := rows.Labels("file")
	if err != nil {
		return data, err
	}
	test, err := classes.ReadFolders(dir, "test")
	if err != nil {
		return data, err
	}
	labels := map[string][]int{}
	for _, set := range humanLabels {
		if labels[set.name], err = classColumn(rows, set.column, len(test.Classes)); err != nil {
			return data, err
		}
		data.cases = append(data.cases, set.name)
	}
	training := &dataset.Set{Classes: test.Classes}
	for row, file := range files {
		training.Examples = append(training.Examples, dataset.Example{
			ID: file, Objects: []dataset.Object{{Class: labels[string(cleanLabels)][row]}},
			Load: func() (image.Image, error) { return dataset.ReadImage(filepath.Join(dir, file)) },
		})
	}
	if data.clean, err = shrunk(training, side); err != nil {
		return data, err
	}
	data.source, data.human = "images of "+dir, true
	data.labelled = func(name string, _ uint64) *dataset.Images {
		images := *data.clean
		images.Labels = labels[name]
		return &images
	}
	data.heldOut, err = shrunk(test, side)
	return data, err
}

func classColumn(rows *dataset.Table, column string, count int) ([]int, error) {
	values, err := rows.Numbers(column)
	labels := make([]int, len(values))
	for row, x := range values {
		if labels[row] = int(x); x < 0 || x >= float64(count) || x != float64(labels[row]) {
			return nil, fmt.Errorf("%s: row %d has the %s %v, but the classes under test are 0 to %d", rows.Source(), row+1, column, x, count-1)
		}
	}
	return labels, err
}

// shrunk returns a set's images at one size, in colour.
func shrunk(set *dataset.Set, side int) (*dataset.Images, error) {
	plane := side * side
	images := &dataset.Images{Height: side, Width: side, Channels: 3, Classes: len(set.Classes)}
	small := image.NewRGBA(image.Rect(0, 0, side, side))
	images.Pixels = slices.Grow(images.Pixels, 3*plane*set.Len())
	for _, e := range set.Examples {
		picture, err := e.Image()
		if err != nil {
			return nil, err
		}
		draw.BiLinear.Scale(small, small.Rect, picture, picture.Rect, draw.Src, nil)
		for at := range 3 * plane {
			images.Pixels = append(images.Pixels, small.Pix[at%plane*4+at/plane])
		}
		images.Labels = append(images.Labels, e.Objects[0].Class)
	}
	return images, nil
}
