package run

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-spl/spl/internal/output"
)

// A folder is where a run keeps its files.
type folder string

const (
	settingsFile   = "settings.json"
	logFile        = "log.jsonl"
	metricsFile    = "metrics.json"
	checkpointFile = "checkpoint.zip"
	curvesFile     = "curves.png"
)

func (f folder) path(file string) string { return filepath.Join(string(f), file) }

func (f folder) has(file string) bool {
	_, err := os.Lstat(f.path(file))
	return err == nil
}

// claim makes the folder the given run's, and returns the checkpoint to go on
// from, if any. It changes nothing unless nothing of value would be lost.
func (f folder) claim(run description, files []string, resume bool) (*checkpoint, error) {
	if resume {
		earlier, err := readCheckpoint(f.path(checkpointFile))
		if err == nil {
			if found := run.differences(earlier.description); len(found) > 0 {
				return nil, fmt.Errorf("cannot resume the run in %s: %s", f, strings.Join(found, "; "))
			}
			return earlier, f.start(run, earlier.Log)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	if err := f.checkUnused(files); err != nil {
		return nil, err
	}
	return nil, f.start(run, nil)
}

// checkUnused refuses a folder in which a new run would overwrite anything of value.
// The files are those that its model writes.
func (f folder) checkUnused(files []string) error {
	if f.has(checkpointFile) {
		return fmt.Errorf("%s already holds a run: resume it, or choose another folder", f)
	}
	precious := append([]string{metricsFile, curvesFile}, files...)
	if !f.holdsOurSettings() { // else they are of a run that failed before its first checkpoint
		precious = append(precious, settingsFile, logFile)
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

// startedWithOneCutoff reports whether the folder has a run with the pace cutoff,
// as were all of the first release. An unusable checkpoint is left for claim to name.
func (f folder) startedWithOneCutoff() bool {
	earlier, err := readCheckpoint(f.path(checkpointFile))
	return err == nil && earlier.Recipe.Pace == ""
}
