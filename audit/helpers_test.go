package audit

import (
	"fmt"
	"image"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
)

// The classes' names are awkward in a table.
const cat, dog, comma = "cat", "=dog", `a, "b"`

var left, right = dataset.Box{W: 20, H: 20}, dataset.Box{X: 40, W: 20, H: 20}

// newSet has the ids 001, 002 and so on.
func newSet(images int, objects func(i int) []dataset.Object) *dataset.Set {
	set := &dataset.Set{Source: "pets", Classes: []dataset.Class{{Name: cat}, {Name: dog}, {Name: comma}}}
	for i := range images {
		set.Examples = append(set.Examples, dataset.Example{
			ID: fmt.Sprintf("%03d", i+1), Width: 100, Height: 60, Objects: objects(i),
			Load: func() (image.Image, error) { return image.NewGray(image.Rect(0, 0, 100, 60)), nil },
		})
	}
	return set
}

// twoCats has a cat on the left and one on the right of each image.
func twoCats(images int) *dataset.Set {
	return newSet(images, func(int) []dataset.Object { return []dataset.Object{{Box: left}, {Box: right}} })
}

// labelled takes the three classes in turn.
func labelled(images int) *dataset.Set {
	return newSet(images, func(i int) []dataset.Object { return []dataset.Object{{Class: i % 3}} })
}

func tempFile(t testing.TB, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func readFile(t testing.TB, path ...string) string {
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(content)
}
