package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"slices"
	"strconv"

	"github.com/go-spl/spl/audit"
	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/internal/order"
	"github.com/go-spl/spl/regularizer"
)

// findings lists the samples that look wrong, the surest first.
func (t *table) findings(_ context.Context, r *request) (*reply, error) {
	if err := r.noSettings(); err != nil {
		return nil, err
	}
	var ids, labels, suggestions []int
	var scores []float64
	if t.Kind != ofLogits {
		state := t.State()
		for _, id := range order.Descending(state.Losses) {
			if state.Weights[id] < regularizer.Admitted {
				ids, scores = append(ids, id), append(scores, 1-state.Weights[id])
			}
		}
		return new(reply).ints("ids", ids).floats("scores", scores), nil
	}
	_, findings, err := t.audit(nil, nil)
	for _, f := range findings {
		ids, scores = append(ids, number(f.ID)), append(scores, f.Score)
		labels, suggestions = append(labels, number(f.Label)), append(suggestions, number(f.Suggestion))
	}
	return new(reply).ints("ids", ids).floats("scores", scores).ints("labels", labels).ints("suggestions", suggestions), err
}

// number reads back what audit wrote for an id, or for a class without a name.
func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// audit returns a classifier's findings, with a set of the samples that they may be about.
func (t *table) audit(files, classNames [][]byte) (*dataset.Set, []audit.Finding, error) {
	state := t.State()
	verdict, err := state.Review()
	if err != nil {
		return nil, nil, err
	}
	set := &dataset.Set{Classes: make([]dataset.Class, t.Classes)}
	for class := range set.Classes {
		set.Classes[class].Name = cmp.Or(string(at(classNames, class)), strconv.Itoa(class))
	}
	wrong, suggested, kept := verdict.Wrong, verdict.Suggested, 0
	for id, label := range state.Labels {
		if state.Seen[id] {
			set.Examples = append(set.Examples, dataset.Example{ID: strconv.Itoa(id), File: string(at(files, id)), Objects: []dataset.Object{{Class: label}}})
			wrong[kept], suggested[kept], kept = wrong[id], suggested[id], kept+1
		}
	}
	findings, err := audit.Labels(set, wrong[:kept], suggested[:kept])
	return set, findings, err
}

// review writes a classifier's findings.csv and review.html.
func (t *table) review(ctx context.Context, r *request) (*reply, error) {
	files, names := lists(r, "files", r.raw("files")), lists(r, "class_names", r.raw("class_names"))
	shapes, pixels := numbers[int](r, "images"), r.raw("pixels")
	var given struct{ Folder string }
	if err := cmp.Or(settings(r, &given), length("files", files)(t.Samples)); err != nil {
		return nil, err
	}
	switch {
	case t.Kind != ofLogits:
		return nil, errors.New("the review page is for a classifier, and no logits have been reported")
	case given.Folder == "":
		return nil, errors.New("the review needs a folder")
	case names != nil && len(names) != t.Classes:
		return nil, fmt.Errorf("class_names has %d entries, but there are %d classes", len(names), t.Classes)
	}
	loaders, err := readImages(shapes, pixels)
	if err != nil {
		return nil, err
	}
	set, findings, err := t.audit(files, names)
	if err != nil {
		return nil, err
	}
	for i, e := range set.Examples {
		set.Examples[i].Load = loaders[number(e.ID)]
	}
	_, err = audit.Write(ctx, given.Folder, set, findings, nil)
	return &reply{}, err
}

// readImages cuts RGB pixels into images, by rows of an id, a height and a width.
func readImages(shapes []int, pixels []byte) (map[int]dataset.Loader, error) {
	loaders := map[int]dataset.Loader{}
	for shape := range slices.Chunk(shapes, 3) {
		if len(shape) < 3 || shape[1] < 1 || shape[2] < 1 || shape[1] > len(pixels)/3/shape[2] {
			return nil, fmt.Errorf("images has the row %v, which is not an id with a height and a width that pixels can fill", shape)
		}
		rgb := pixels[:3*shape[1]*shape[2]]
		pixels = pixels[len(rgb):]
		loaders[shape[0]] = func() (image.Image, error) {
			picture := image.NewRGBA(image.Rect(0, 0, shape[2], shape[1]))
			for at := range len(rgb) / 3 {
				copy(picture.Pix[4*at:], rgb[3*at:3*at+3])
				picture.Pix[4*at+3] = 255
			}
			return picture, nil
		}
	}
	if len(pixels) > 0 {
		return nil, fmt.Errorf("pixels has %d bytes more than the images need, at three to a pixel", len(pixels))
	}
	return loaders, nil
}
