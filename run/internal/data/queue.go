package data

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"strconv"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/idx"
	"github.com/go-spl/spl/dataset/splits"
)

// A Queue is the images that a saved classifier is to classify.
type Queue struct {
	Rows  []Row
	Notes []string

	set       dataset.Set
	known     Known
	needs     Needs
	trained   string
	fixedSize bool
}

// A Row says where an image is from. Its fields are those of run.Prediction.
type Row struct {
	File, ImageID, LabelName string
	ID                       int
	Label                    *int
}

// Queue gathers the images for a classifier. With fixedSize, it refuses to resize them.
func (s Request) Queue(ctx context.Context, known Known, needs Needs, fixedSize bool) (*Queue, *Gallery, error) {
	q := &Queue{known: known, needs: needs, trained: s.Trained, fixedSize: fixedSize}
	if err := q.gather(s); err != nil {
		return nil, nil, err
	}
	q.Notes = append(q.Notes, q.unknownLabelNotes()...)
	images, err := splitOf(&q.set).Gallery(ctx, known.Image, 0)
	return q, images, err
}

func (q *Queue) unknownLabelNotes() []string {
	for _, row := range q.Rows {
		switch {
		case row.Label == nil:
		case *row.Label >= q.known.Classes:
			return []string{fmt.Sprintf("%s: row %d has the label %d, but the model knows only 0 to %d", row.File, row.ID, *row.Label, q.known.Classes-1)}
		case *row.Label < 0:
			return []string{fmt.Sprintf("%s is of a class that the model does not know", row.File)}
		}
	}
	return nil
}

func (q *Queue) gather(s Request) error {
	if q.known.Names == nil && (s.Data == "" || isIDX(s.Data)) {
		if _, err := splitNamed(Name(s.Split, testSplit)); err != nil {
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
	if len(q.Rows) == 0 {
		return errors.New("there is nothing to classify: give image files or a data folder")
	}
	return nil
}

func (q *Queue) addPath(path, split string) error {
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
		if photo.TurnUpright(); q.known.Names != nil && photo.Examples[0].Load != nil { // as in training
			q.add(Row{File: file, ID: 1}, photo.Examples[0].Load)
			continue
		}
		q.add(Row{File: file, ID: 1}, func() (image.Image, error) {
			picture, err := dataset.ReadImage(file)
			if errors.Is(err, image.ErrFormat) {
				err = fmt.Errorf("%w; nor is it the train-images or t10k-images of an IDX folder", err)
			}
			return picture, err
		})
	}
	return err
}

func (q *Queue) addData(path, split string) error {
	switch {
	case path == "":
		return nil
	case isIDX(path):
		split, err := splitNamed(Name(split, testSplit))
		if err != nil {
			return err
		}
		images, err := idx.ReadSplit(path, split)
		if err != nil {
			return err
		}
		return q.addImages(path, images)
	}
	set, err := splits.HeldOut(path, split, q.trained)
	if err != nil {
		return err
	}
	q.Notes = append(q.Notes, set.Notes...)
	return q.addSet(set)
}

func (q *Queue) addImages(path string, images *dataset.Images) error {
	shape := ShapeOf(images)
	if q.fixedSize && shape != q.known.Image {
		return fmt.Errorf("%s: the images are %v, but the model takes %v", path, shape, q.known.Image)
	}
	for i := range images.Len() {
		row := Row{File: path, ID: i + 1, ImageID: strconv.Itoa(i + 1)}
		if images.Labels != nil {
			row.Label, row.LabelName = &images.Labels[i], strconv.Itoa(images.Labels[i])
		}
		q.add(row, func() (image.Image, error) { return shape.picture(images.Image(i)), nil })
	}
	return nil
}

func (q *Queue) addSet(set *dataset.Set) error {
	if set == nil {
		return nil
	}
	if err := q.needs.Check(set); err != nil {
		return fmt.Errorf("the images to classify: %w", err)
	}
	known := MatchClasses(set.Classes, q.known.List())
	for i, e := range set.Examples {
		row := Row{File: cmp.Or(e.File, e.ID), ID: i + 1, ImageID: e.ID, Label: new(known[e.Objects[0].Class]), LabelName: set.Classes[e.Objects[0].Class].Name}
		q.add(row, func() (image.Image, error) { return e.Image() })
	}
	return nil
}

func (q *Queue) add(row Row, load dataset.Loader) {
	want := image.Pt(q.known.Image.Width, q.known.Image.Height)
	q.Rows, q.set.Examples = append(q.Rows, row), append(q.set.Examples, dataset.Example{ID: fmt.Sprint(len(q.Rows) + 1), Load: func() (image.Image, error) {
		picture, err := load()
		if err != nil {
			return nil, err
		}
		if size := picture.Bounds().Size(); q.fixedSize && size != want {
			return nil, fmt.Errorf("%s: the image is %d×%d pixels, but the model takes %d×%d", row.File, size.X, size.Y, want.X, want.Y)
		}
		return picture, nil
	}})
}
