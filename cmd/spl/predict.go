package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-spl/spl/dataset/coco"
	"github.com/go-spl/spl/dataset/imageset"
	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/run"
)

type predictCommand struct {
	Files []string `arg:"" optional:"" help:"Tables for a fit (- is standard input); images, folders of them or IDX files for a network."`
	From  string   `name:"run" required:"" placeholder:"DIR" help:"The folder that spl fit or spl train wrote."`
	Out   string   `short:"o" placeholder:"PATH" help:"Write the CSV here, and not to standard output. For a detector: a folder for COCO results and drawn images (default: predictions, in the run's), a .json file for the results alone, or a .csv file."`

	Data          string      `group:"Networks" placeholder:"PATH" help:"A data set, as for spl train."`
	Split         string      `group:"Networks" placeholder:"SPLIT" help:"Its part to take (default: the one held out). Without --data, a part of the generated scenes."`
	Best          bool        `group:"Networks" help:"Take the model that scored best during the run, in place of the last."`
	Probabilities bool        `help:"Add a column with the probability of each class."`
	Devices       deviceFlags `group:"Networks" embed:""`

	Draw      int     `group:"Detectors" default:"100" placeholder:"N" help:"Draw the first N images (default 100)."`
	Threshold float64 `group:"Detectors" default:"0.5" placeholder:"SCORE" help:"Draw the detections with at least this score (default 0.5). The results hold all from 0.05."`

	Fits  predictTableFlags `group:"Fits" embed:""`
	Table tableFlags        `group:"Reading tables" embed:""`
}

func (*predictCommand) Help() string {
	return `A table's columns are found by name, in any order; it need not have the target. A detector's results can be scored by spl eval.

Examples:
  spl fit houses.csv --target price --out houses
  spl predict --run houses new-houses.csv --interval prediction
  spl predict --run fashion --data fashion-mnist --split t10k --out classes.csv
  spl predict --run fashion shoe.png shirt.png
  spl predict --run cells smear.jpg --out found
  spl predict --run cells --data BCCD --split test --out results.json`
}

func (cmd *predictCommand) Run(ctx context.Context, c *console) (err error) {
	switch {
	case len(cmd.Files) == 0 && cmd.Data == "" && cmd.Split == "":
		return errors.New("there is nothing to predict; name files, or a data set with --data")
	case cmd.Draw < 0:
		return fmt.Errorf("--draw is %d; it cannot be negative", cmd.Draw)
	case !(cmd.Threshold >= 0 && cmd.Threshold <= 1):
		return fmt.Errorf("--threshold is %v; it must be between 0 and 1", cmd.Threshold)
	}
	if err := cmd.checkOut(); err != nil {
		return err
	}
	if name := filepath.Base(cmd.From); name == "checkpoint.zip" || name == "model.safetensors" {
		return fmt.Errorf("--run is %s; give the run's folder, %s", cmd.From, filepath.Dir(cmd.From))
	}
	for _, path := range []string{cmd.From, filepath.Join(cmd.From, modelFile)} {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return cmd.predictTables(c, path)
		}
	}
	settings := run.PredictSettings{Files: cmd.Files, Data: cmd.Data, Split: cmd.Split, Best: cmd.Best, Probabilities: cmd.Probabilities, Device: cmd.Devices.Device, GPU: cmd.Devices.gpu()}
	if len(cmd.Files) == 0 && cmd.Data == "" {
		if settings.Set, err = generatedScenes(cmd.Split); err != nil {
			return err
		}
	}
	update, finish := c.progress("predicting")
	settings.Progress = update
	result, err := run.Predict(ctx, cmd.From, settings)
	finish()
	if err != nil {
		return err
	}
	for _, note := range result.Notes {
		c.warn("%s", note)
	}
	if result.Found != nil {
		return cmd.deliverDetections(ctx, c, result)
	}
	if result.Accuracy != nil && !c.json {
		fmt.Fprintf(c.stderr, "Accuracy %.4f on the images that have a label\n", *result.Accuracy)
	}
	return deliver(c, cmd.Out, result, result.WriteCSV)
}

func (cmd *predictCommand) deliverDetections(ctx context.Context, c *console, result *run.Predictions) error {
	files, err := cmd.saveDetections(ctx, result)
	if err != nil {
		return err
	}
	if c.json {
		return printJSON(c, struct {
			*run.Predictions
			Files []string `json:"files"`
		}{result, files})
	}
	sure := 0
	for _, d := range result.Found.Detections {
		if d.Score >= cmd.Threshold {
			sure++
		}
	}
	fmt.Fprintf(c.stdout, "Found  %d objects with a score of at least %v, in %d images\n", sure, cmd.Threshold, result.Found.Set.Len())
	if result.AP50 != nil {
		fmt.Fprintln(c.stdout, "AP50  ", spellPrecision(result.Precision))
	}
	if drawn := len(files) - 1; drawn > 0 {
		files[0] += fmt.Sprintf(" and %d drawn images, such as %s", drawn, files[1])
	}
	fmt.Fprintln(c.stdout, "Wrote ", files[0])
	return nil
}

// saveDetections writes what --out asks for, and returns the paths.
func (cmd *predictCommand) saveDetections(ctx context.Context, result *run.Predictions) ([]string, error) {
	found := result.Found
	switch strings.ToLower(filepath.Ext(cmd.Out)) {
	case ".csv":
		return []string{cmd.Out}, output.File(cmd.Out, result.WriteCSV)
	case ".json":
		return []string{cmd.Out}, coco.WriteResults(cmd.Out, found.Set, found.Detections)
	}
	folder := cmd.folder()
	for _, example := range found.Set.Examples {
		folder.Inputs = append(folder.Inputs, example.File)
	}
	return folder.Replace(ctx, func(draft string) error {
		_, err := found.Draw(ctx, draft, cmd.Draw, cmd.Threshold)
		return cmp.Or(err, coco.WriteResults(filepath.Join(draft, "results.json"), found.Set, found.Detections))
	})
}

// resultsStart is how spl's COCO results begin.
const resultsStart = "[\n{\"image_id\":"

// folder is where a detector's results and drawn images go.
func (cmd *predictCommand) folder() output.Folder {
	return output.Folder{
		Dir: cmp.Or(cmd.Out, filepath.Join(cmd.From, "predictions")), Inputs: append([]string{imageset.Path(cmd.Data)}, cmd.Files...),
		Files: []output.Named{{Name: "results.json", Start: resultsStart}},
	}
}

// checkOut takes --out as the run's kind of model will.
func (cmd *predictCommand) checkOut() error {
	var saved struct{ Settings struct{ Model string } }
	text, _ := os.ReadFile(filepath.Join(cmd.From, "settings.json"))
	_ = json.Unmarshal(text, &saved) // a fit has none, and a damaged run is reported when it is opened
	switch extension := strings.ToLower(filepath.Ext(cmd.Out)); {
	case !strings.HasSuffix(saved.Settings.Model, "rcnn"), extension == ".csv", extension == ".json":
		starts := []string{resultsStart, "[\n]\n", "file,row,prediction", "file,id,class,probability", "file,id,class,score,"}
		return checkOutFile(cmd.Out, starts, cmd.Data, append([]string{cmd.From, filepath.Join(cmd.From, "detections.json")}, cmd.Files...)...)
	case slices.Contains([]string{".png", ".jpg", ".jpeg"}, extension):
		return fmt.Errorf("--out is %s; give a folder for the drawn images", cmd.Out)
	}
	return cmd.folder().Check()
}

// deliver writes the CSV to the file out, if there is one, and the result to
// standard output unless the file has taken its place.
func deliver[T any](c *console, out string, result T, writeCSV func(io.Writer) error) error {
	if out != "" {
		if err := output.File(out, writeCSV); err != nil {
			return err
		}
	}
	switch {
	case c.json:
		return printJSON(c, result)
	case out == "":
		return writeCSV(c.stdout)
	}
	return nil
}
