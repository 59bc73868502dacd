package model

import (
	"context"
	"fmt"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/run/internal/data"
)

// Draw is run.Found.Draw.
func Draw(ctx context.Context, set *dataset.Set, found []dataset.Detection, dir string, images int, threshold float64) ([]string, error) {
	paths := drawingPaths(dir, set.Examples[:max(0, min(images, set.Len()))])
	if err := refuseOwnImages(paths, set); err != nil {
		return nil, err
	}
	marks := detectionMarks(set, found, threshold)
	return paths, data.ForEach(ctx, len(paths), func(i int) error {
		picture, err := annotated(&set.Examples[i], marks[i])
		if err != nil {
			return err
		}
		return output.File(paths[i], func(w io.Writer) error { return png.Encode(w, picture) })
	})
}

const drawingSuffix = ".found.png"

// unsafeInName is what could lead out of a folder, hide a file or be refused by some system.
var unsafeInName = regexp.MustCompile(`^[.-]+|[^\pL\pN\pM._-]+`)

// drawingPaths returns paths that differ even where letter case does not count.
func drawingPaths(dir string, examples []dataset.Example) []string {
	const longest = 50 // in runes, each of up to four bytes
	paths, taken := make([]string, len(examples)), map[string]bool{}
	for i, e := range examples {
		runes := []rune(e.ID)
		stem := unsafeInName.ReplaceAllString(string(runes[max(0, len(runes)-longest):]), "_")
		if stem == "" || taken[strings.ToLower(stem)] {
			stem = fmt.Sprintf("%s~%d", stem, i+1)
		}
		paths[i], taken[strings.ToLower(stem)] = filepath.Join(dir, stem+drawingSuffix), true
	}
	return paths
}

func refuseOwnImages(paths []string, set *dataset.Set) error {
	byName := map[string]string{}
	for _, path := range paths {
		byName[strings.ToLower(filepath.Base(path))] = path
	}
	for _, e := range set.Examples {
		target, missing := os.Stat(byName[strings.ToLower(filepath.Base(e.File))])
		if missing != nil {
			continue
		}
		if source, err := os.Stat(e.File); err == nil && os.SameFile(source, target) {
			return fmt.Errorf("a drawing would overwrite the image %s: choose another folder", e.File)
		}
	}
	return nil
}
