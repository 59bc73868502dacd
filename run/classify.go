package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/idx"
	"github.com/go-spl/spl/dataset/splits"
	"github.com/go-spl/spl/nn"
)

// predictBatch is the most images classified at once.
const predictBatch = 100

// A queue is the images that a saved classifier is to classify, with a row to
// fill in for each.
type queue struct {
	saved    *checkpoint
	rows     []Prediction
	examples []dataset.Example
	notes    []string
}

func classify(ctx context.Context, saved *checkpoint, engine nn.Engine, settings PredictSettings) (*Predictions, error) {
	q := queue{saved: saved}
	if err := q.gather(settings); err != nil {
		return nil, err
	}
	c := classifier{model: saved.model, engine: engine, batch: min(saved.Recipe.Batch, predictBatch, len(q.rows))}
	if err := c.checkSize(); err != nil {
		return nil, err
	}
	images, err := newGallery(ctx, splitOf(&dataset.Set{Examples: q.examples}), saved.Image, galleryBytes)
	if err != nil {
		return nil, err
	}
	guesses, err := c.classify(ctx, images, spread(len(q.rows), len(q.rows)))
	if err != nil {
		return nil, err
	}
	var labelled []guess
	var labels []int
	for i, g := range guesses {
		row := &q.rows[i]
		if row.Class, row.Probability = g.class, g.probability; saved.Names != nil {
			row.Name = saved.Names[g.class].Name
		}
		if row.Label != nil {
			labelled, labels = append(labelled, g), append(labels, *row.Label)
		}
	}
	result := &Predictions{Rows: q.rows, Notes: slices.Concat(q.notes, q.unknownLabelNotes())}
	if len(labels) > 0 {
		result.Accuracy = accuracy(labelled, labels)
	}
	return result, nil
}

func (q *queue) unknownLabelNotes() []string {
	for _, row := range q.rows {
		switch {
		case row.Label == nil:
		case *row.Label >= q.saved.Classes:
			return []string{fmt.Sprintf("%s: row %d has the label %d, but the model knows only 0 to %d", row.File, row.ID, *row.Label, q.saved.Classes-1)}
		case *row.Label < 0:
			return []string{fmt.Sprintf("%s is of a class that the model does not know", row.File)}
		}
	}
	return nil
}

func (q *queue) gather(s PredictSettings) error {
	if q.saved.Names == nil && (s.Data == "" || isIDX(s.Data)) {
		if _, err := splitNamed(name(s.Split, testSplit)); err != nil {
			return err
		}
	}
	for _, path := range s.Files {
		if err := q.addPath(path, s.Split); err != nil {
			return err
		}
	}
	if err := cmp.Or(q.addData(s.Data, s.Split), q.addSet(s.Set)); err != nil {
		return err
	}
	if len(q.rows) == 0 {
		return errors.New("there is nothing to classify: give image files or a data folder")
	}
	return nil
}

func (q *queue) addPath(path, split string) error {
	if isIDX(path) {
		return q.addData(path, split)
	}
	if idxName.MatchString(path) {
		images, err := idx.ReadFile(path)
		if err != nil {
			return err
		}
		return q.addImages(path, images)
	}
	files, err := imageFiles(path)
	for _, file := range files {
		photo := dataset.Set{Examples: []dataset.Example{{File: file}}}
		if photo.TurnUpright(); q.saved.Names != nil && photo.Examples[0].Load != nil { // as in training
			q.add(Prediction{File: file, ID: 1}, photo.Examples[0].Load)
			continue
		}
		q.add(Prediction{File: file, ID: 1}, func() (image.Image, error) {
			picture, err := dataset.ReadImage(file)
			if errors.Is(err, image.ErrFormat) {
				err = fmt.Errorf("%w; nor is it the train-images or t10k-images of an IDX folder", err)
			}
			return picture, err
		})
	}
	return err
}

func (q *queue) addData(path, split string) error {
	switch {
	case path == "":
		return nil
	case isIDX(path):
		split, err := splitNamed(name(split, testSplit))
		if err != nil {
			return err
		}
		images, err := idx.ReadSplit(path, split)
		if err != nil {
			return err
		}
		return q.addImages(path, images)
	}
	set, err := splits.HeldOut(path, split, q.saved.Split)
	if err != nil {
		return err
	}
	q.notes = append(q.notes, set.Notes...)
	return q.addSet(set)
}

func (q *queue) addImages(path string, images *dataset.Images) error {
	shape := shapeOf(images)
	if q.fixedSize() && shape != q.saved.Image {
		return fmt.Errorf("%s: the images are %v, but the model takes %v", path, shape, q.saved.Image)
	}
	for i := range images.Len() {
		row := Prediction{File: path, ID: i + 1}
		if images.Labels != nil {
			row.Label = &images.Labels[i]
		}
		q.add(row, func() (image.Image, error) { return shape.picture(images.Image(i)), nil })
	}
	return nil
}

func (q *queue) addSet(set *dataset.Set) error {
	if set == nil {
		return nil
	}
	if err := checkSet(set, q.saved.Recipe); err != nil {
		return fmt.Errorf("the images to classify: %w", err)
	}
	known := matchClasses(set.Classes, q.saved.classes())
	for i, e := range set.Examples {
		row := Prediction{File: cmp.Or(e.File, e.ID), ID: i + 1, Label: new(known[e.Objects[0].Class])}
		q.add(row, func() (image.Image, error) { return e.Image() })
	}
	return nil
}

// fixedSize reports whether the model has seen images of only one size, and none resized.
func (q *queue) fixedSize() bool { return q.saved.Perceptron != nil && q.saved.Names == nil }

func (q *queue) add(row Prediction, load dataset.Loader) {
	want := image.Pt(q.saved.Image.Width, q.saved.Image.Height)
	q.rows, q.examples = append(q.rows, row), append(q.examples, dataset.Example{ID: fmt.Sprint(len(q.rows) + 1), Load: func() (image.Image, error) {
		picture, err := load()
		if err != nil {
			return nil, err
		}
		if size := picture.Bounds().Size(); q.fixedSize() && size != want {
			return nil, fmt.Errorf("%s: the image is %d×%d pixels, but the model takes %d×%d", row.File, size.X, size.Y, want.X, want.Y)
		}
		return picture, nil
	}})
}
