package splits

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// vocFolder has the images 1 to 3, and lists of them by name.
func vocFolder(t *testing.T, lists map[string]string) string {
	dir := t.TempDir()
	write := func(path, text string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, path), []byte(text), 0o600))
	}
	for id := 1; id <= 3; id++ {
		write(fmt.Sprintf("Annotations/%d.xml", id), `<annotation><size><width>9</width><height>9</height></size><object><name>cat</name>
			<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>5</xmax><ymax>5</ymax></bndbox></object></annotation>`)
	}
	for name, ids := range lists {
		write("ImageSets/Main/"+name+".txt", ids)
	}
	return dir
}

func TestUsualSplits(t *testing.T) {
	all := vocFolder(t, map[string]string{"train": "1", "val": "2", "trainval": "1\n2", "test": "3"})
	untested := vocFolder(t, map[string]string{"train": "1", "val": "2", "trainval": "1\n2"})
	for _, c := range []struct {
		Choice
		want, note string
	}{
		{Choice{Data: all}, "trainval test", ""},
		{Choice{Data: all, Split: "Train"}, "train val", ""},
		{Choice{Data: all, ValSplit: "VAL"}, "train val", ""},
		{Choice{Data: all, ValSplit: "None"}, "trainval", ""},
		{Choice{Data: all, Split: "trainval", ValSplit: "val"}, "trainval val", "1 of the 1 held-out images are trained on too"},
		{Choice{Data: untested}, "train val", ""},
		{Choice{Data: untested, Split: "trainval"}, "trainval", "nothing is measured"},
		{Choice{Data: untested, Split: "trainval", ValData: all, ValSplit: "test"}, "trainval test", ""},
		{Choice{Data: vocFolder(t, nil)}, "", "nothing is measured"},
	} {
		got, err := c.Open()
		require.NoError(t, err, c.want)
		names := got.Training.Split
		if got.HeldOut != nil {
			names += " " + got.HeldOut.Split
		}
		require.Equal(t, c.want, names)
		require.Contains(t, strings.Join(got.Notes, "\n"), c.note)
	}
	_, err := Choice{Data: vocFolder(t, map[string]string{"a": "1", "b": "2"})}.Open()
	require.ErrorContains(t, err, "choose one of a, b")
}
