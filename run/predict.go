package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/device"
	"github.com/go-spl/spl/run/internal/data"
	"github.com/go-spl/spl/run/internal/model"
)

// PredictSettings say which images to apply a model to. A classifier takes Files,
// then Data, then Set; a detector takes one of the three.
type PredictSettings struct {
	// Files are images, or folders of them. A perceptron that was trained on IDX
	// files takes only images of their size. A classifier also takes IDX folders,
	// and IDX files of images, whose names end in idx, idx3 or ubyte, gzipped or not.
	Files []string
	// Data is a data set that package imageset opens.
	Data string
	// Split is the part of Data, and of each IDX folder, to take. Empty means the
	// one that a run holds out: "t10k" in an IDX folder.
	Split string
	// Set is a data set that the caller has read or made.
	Set *dataset.Set
	// Device is where to compute: "cpu", "cuda", "cuda:N" or "xla". Empty means "cpu".
	Device string
	GPU    GPU
	// Best takes the model that scored best during the run, in place of the last.
	Best bool
	// Probabilities asks a classifier for those of every class.
	Probabilities bool
	// Network is the caller's own, if the run had one.
	Network Network
	// Progress, if not nil, is told of the images done.
	Progress func(done, total int)
}

// A Prediction is the likeliest class of one image.
type Prediction struct {
	// File is the file or folder as it was given, or the image's own file if it has
	// one. ID is the image's row in what was given, which counts from 1.
	File string `json:"file"`
	ID   int    `json:"id"`
	// Class is the likeliest, and Probability what the model gives it. Name is
	// that class's, if the model's classes have names.
	Class       int     `json:"class"`
	Probability float64 `json:"probability"`
	Name        string  `json:"name,omitempty"`
	// Label is the image's own, or nil if it has none. It is -1 for a class whose
	// name the model does not know.
	Label *int `json:"label,omitempty"`
	// ImageID is the id of a data set's image, as in weights.csv, and LabelName its label's name.
	ImageID   string `json:"image_id,omitempty"`
	LabelName string `json:"label_name,omitempty"`
}

// Predictions are what [Predict] found.
type Predictions struct {
	// Rows are a classifier's, one for each image.
	Rows []Prediction `json:"predictions,omitempty"`
	// Probabilities, if they were asked for, has one for each of the Classes in each row.
	Classes       []string    `json:"classes,omitempty"`
	Probabilities [][]float64 `json:"probabilities,omitempty"`
	// Accuracy is over the images that have a label, or nil if none has.
	Accuracy *float64 `json:"accuracy,omitempty"`
	// Found is a detector's, and nil for a classifier.
	Found *Found `json:"detections,omitempty"`
	// Precision is a detector's, if the images are annotated.
	Precision
	// Notes are for the user to read, one sentence each.
	Notes []string `json:"notes,omitempty"`
}

// WriteCSV writes the columns file, id, class, probability and label; name if the
// classes have names; image_id and label_name for a data set; and any probabilities, as
// p_ and each class's name. For a detector it writes a row for each detection: file,
// id, class, score, x, y, width and height.
func (p *Predictions) WriteCSV(w io.Writer) error {
	if p.Found != nil {
		return p.Found.writeCSV(w)
	}
	header := []string{"file", "id", "class", "probability", "label"}
	named := slices.ContainsFunc(p.Rows, func(row Prediction) bool { return row.Name != "" })
	ofSet := slices.ContainsFunc(p.Rows, func(row Prediction) bool { return row.ImageID != "" })
	if named {
		header = append(header, "name")
	}
	if ofSet {
		header = append(header, "image_id", "label_name")
	}
	for _, class := range p.Classes {
		header = append(header, "p_"+class)
	}
	return output.CSV(w, header, len(p.Rows), func(i int) []string {
		row, label := p.Rows[i], ""
		if row.Label != nil {
			label = strconv.Itoa(*row.Label)
		}
		cells := []string{output.Text(row.File), strconv.Itoa(row.ID), strconv.Itoa(row.Class), output.Number(row.Probability), label}
		if named {
			cells = append(cells, output.Text(row.Name))
		}
		if ofSet {
			cells = append(cells, output.Text(row.ImageID), output.Text(row.LabelName))
		}
		for class := range p.Classes {
			cells = append(cells, output.Number(p.Probabilities[i][class]))
		}
		return cells
	})
}

// Predict applies the model of the run in the folder dir.
func Predict(ctx context.Context, dir string, settings PredictSettings) (result *Predictions, err error) {
	engine, err := device.Open(settings.GPU.On(settings.Device))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	file := checkpointFile
	if settings.Best {
		if file = bestFile; !folder(dir).has(file) {
			return nil, fmt.Errorf("%s has no %s, which a run writes once it has scored held-out images", dir, file)
		}
	}
	saved, err := readCheckpoint(folder(dir).path(file))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not the folder of a run: it has no %s, nor the model.json of a fit", dir, checkpointFile)
	}
	if err != nil {
		return nil, err
	}
	if saved.state.Step == 0 {
		return nil, fmt.Errorf("the run in %s was stopped before its first step: resume it", dir)
	}
	if err := engine.Restore(nn.State{Params: saved.state.Engine.Params}); err != nil {
		return nil, err
	}
	if result, err = saved.predict(ctx, engine, settings); err != nil {
		return nil, err
	}
	if step := saved.state.Step; step < saved.Recipe.Steps && !settings.Best {
		result.Notes = append(result.Notes, fmt.Sprintf("the run in %s is unfinished: this is its model after step %d of %d", dir, step, saved.Recipe.Steps))
	}
	return result, nil
}

func (c *checkpoint) predict(ctx context.Context, engine nn.Engine, s PredictSettings) (*Predictions, error) {
	network, err := model.Named(c.Recipe.Model, s.Network, false, c.Recipe.Freeze)
	if err == nil {
		err = network.Restore(c.Stored, c.Known, c.state)
	}
	if err != nil {
		return nil, err
	}
	request := data.Request{Files: s.Files, Data: s.Data, Split: s.Split, Set: s.Set, Trained: c.Split, Probabilities: s.Probabilities, Progress: s.Progress}
	found, err := network.Predict(ctx, engine, c.Recipe.Batch, request)
	if err != nil {
		return nil, err
	}
	result := &Predictions{Accuracy: found.Accuracy, Precision: precisionOf(found.Score), Notes: found.Notes}
	for _, row := range found.Rows {
		result.Rows = append(result.Rows, Prediction{
			File: row.File, ID: row.ID, Class: row.Class, Probability: row.Probability, Name: row.Name,
			Label: row.Label, ImageID: row.ImageID, LabelName: row.LabelName,
		})
	}
	if result.Probabilities = found.Probabilities; found.Probabilities != nil {
		result.Classes = (&dataset.Set{Classes: c.List()}).ClassNames()
	}
	if found.Set != nil {
		result.Found = &Found{found.Set, found.Detections}
	}
	return result, nil
}
