package data

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/idx"
)

// The splits of an IDX folder.
const trainSplit, testSplit = "train", "t10k"

var idxName = regexp.MustCompile(`(?i)(idx3?|ubyte)(\.gz)?$`)

// isIDX reports whether path is a folder with IDX files.
func isIDX(path string) bool {
	entries, _ := os.ReadDir(path) // none, if it is no folder
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return strings.Contains(strings.ToLower(entry.Name()), "ubyte") })
}

func readIDXFolder(s Source) (*Data, error) {
	if s.ValData != "" {
		return nil, fmt.Errorf("%s is an IDX folder, which is scored on its own t10k files", s.Data)
	}
	folder := idxFolder{dir: s.Data}
	var err error
	if folder.train, folder.test, err = idx.ReadDir(s.Data); err != nil {
		return nil, err
	}
	images, err := folder.pick(Name(s.Split, trainSplit))
	if err != nil {
		return nil, err
	}
	var heldOut *dataset.Images
	var notes []string
	switch split := Name(s.ValSplit, ""); {
	case split == "none":
	case split == "" && folder.test == images:
		notes = append(notes, "the t10k files are trained on, so no accuracy is measured")
	case split == "" && folder.test == nil:
		notes = append(notes, s.Data+" has no t10k files to hold out, so no accuracy is measured")
	default:
		if heldOut, err = folder.pick(cmp.Or(split, testSplit)); err != nil {
			return nil, err
		}
	}
	if heldOut == images {
		notes = append(notes, "the accuracy is measured on the very images trained on")
	}
	d, err := dataOfImages(images, heldOut)
	if err == nil {
		d.Notes = notes
	}
	return d, err
}

type idxFolder struct {
	dir         string
	train, test *dataset.Images
}

func (f idxFolder) pick(given string) (*dataset.Images, error) {
	switch split, err := splitNamed(given); {
	case err != nil:
		return nil, err
	case split == trainSplit:
		return f.train, nil
	case f.test == nil:
		return nil, fmt.Errorf("%s has no t10k files", f.dir)
	}
	return f.test, nil
}

// splitNamed returns the name of an IDX folder's split as its files have it.
func splitNamed(given string) (string, error) {
	switch given {
	case trainSplit:
		return trainSplit, nil
	case testSplit, "test":
		return testSplit, nil
	}
	return "", fmt.Errorf("unknown split %q; an IDX folder has train and t10k", given)
}
