package run

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-spl/spl/audit"
	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/run/internal/model"
)

// A folder is where a run keeps its files.
type folder string

const (
	settingsFile   = "settings.json"
	logFile        = "log.jsonl"
	metricsFile    = "metrics.json"
	checkpointFile = "checkpoint.zip"
	bestFile       = "best.zip"
	modelFile      = "model.safetensors"
	bestModelFile  = "best.safetensors"
	eventsFolder   = "tensorboard"
	curvesFile     = "curves.png"
)

func (f folder) path(file string) string { return filepath.Join(string(f), file) }

func (f folder) has(file string) bool {
	_, err := os.Lstat(f.path(file))
	return err == nil
}

// claim makes the folder the given run's, which goes on from any earlier checkpoint.
// It changes nothing unless nothing of value would be lost.
func (f folder) claim(run description, traits model.Traits, earlier *checkpoint) error {
	if earlier == nil {
		if err := f.checkUnused(traits); err != nil {
			return err
		}
		return f.start(run, nil)
	}
	if found := run.differences(earlier.description); len(found) > 0 {
		return fmt.Errorf("cannot resume the run in %s: %s", f, strings.Join(found, "; "))
	}
	return f.start(run, earlier.Log)
}

// checkUnused refuses a folder in which a new run would overwrite anything of value.
func (f folder) checkUnused(traits model.Traits) error {
	if f.has(checkpointFile) {
		return fmt.Errorf("%s already holds a run: resume it, or choose another folder", f)
	}
	final, interim := append([]string{metricsFile, audit.FindingsFile, audit.PageFile}, traits.Files...), []string{settingsFile, logFile, curvesFile, bestFile, eventsFolder}
	if traits.Exports {
		final, interim = append(final, modelFile), append(interim, bestModelFile)
	}
	precious := slices.Concat(final, interim)
	if f.holdsOurSettings() { // of a run that failed before its first checkpoint
		precious = final
	}
	if i := slices.IndexFunc(precious, f.has); i >= 0 {
		return fmt.Errorf("a new run would overwrite %s: choose another folder", f.path(precious[i]))
	}
	return nil
}

func (f folder) holdsOurSettings() bool {
	var d description
	text, err := os.ReadFile(f.path(settingsFile))
	return err == nil && json.Unmarshal(text, &d) == nil && d.Format == formatName
}

func (f folder) start(run description, log []Entry) error {
	if err := output.JSON(f.path(settingsFile), run); err != nil {
		return err
	}
	return f.writeLog(log)
}

// writeLog replaces the whole log. It is short, and this way never holds half a
// line, or a step that a resumed run takes again.
func (f folder) writeLog(log []Entry) error {
	return output.File(f.path(logFile), func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		for _, entry := range log {
			if err := encoder.Encode(entry); err != nil {
				return err
			}
		}
		return nil
	})
}
