package imageset_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset/imageset"
)

func TestClassFolders(t *testing.T) {
	dir := files{
		"train/cat/1.JPG": "", "train/cat/1.png": "", "train/dog/more/2.jpg": "", "train/dog/3.heic": "", "train/labels.csv": "",
		"train/dog/Thumbs.db": "", "train/dog/._2.jpg": "", "train/.ipynb_checkpoints/4.jpg": "", "val/dog/5.jpg": "", "info.json": "{}",
	}.write(t)
	train := mustOpen(t, dir, "train")
	require.Equal(t, "train/cat/1.JPG[cat] train/cat/1.png[cat] train/dog/more/2[dog]", summary(train, nil))
	require.Len(t, train.Notes, 2)
	require.Contains(t, train.Notes[0], "(1): train/dog/3.heic")
	require.Contains(t, train.Notes[1], "labels.csv")
	require.Equal(t, []int{0, 1}, mustOpen(t, dir, "validation").Counts())
	require.Equal(t, []int{2, 1}, mustOpen(t, filepath.Join(dir, "train"), "train").Counts())

	require.NoError(t, os.Symlink(filepath.Join(dir, "val/dog"), filepath.Join(dir, "val/dog/loop")))
	require.Contains(t, summary(imageset.Open(dir, "val")), "folders deep")
}

func TestLists(t *testing.T) {
	for _, c := range []struct{ name, text, split string }{
		{"l.csv", "file,label\n01.png,cat\n02.png,dog\n", ""},
		{"l.CSV", "\ufeffLabel;Image\r\n cat ;01.png\r\n\r\ndog;02.png\r\n", ""},
		{"l.csv", "01.png,cat\n02.png,dog\n", ""},
		{"l.txt", "01.png cat\n02.png dog\n", ""},
		{"l.tsv", "id\tbreed\n01\tcat\n02\tdog\n", ""},
		{"l.csv", ",file,label\n0,01.png,cat\n1,02.png,dog\n", ""},
		{"l.csv", ",file,label\n17,01.png,cat\n4,02.png,dog\n", ""},
		{"l.csv", "file,class,Split\n01.png,cat,Val\n03.png,ant,train\n02.png,dog,val\n", "val"},
		{"l.csv", "filename, cat, dog, owl\n01.png, 1, 0, 0\n02.png, 0, 1, 0\n", ""},
		{"l.csv", "image,dog,age,cat\n01,False,7,True\n02,True,3,False\n", ""},
		{"l.tab", "image\tcat\tdog\n01.png\t1.0\t0.0\n02.png\t0.0\t1.0\n", ""},
		{"l.csv#noisy", "file,label,noisy\n01.png,dog,cat\n02.png,dog,dog\n", ""},
	} {
		dir := files{c.name[:len("l.csv")]: c.text, "images/01.png": blank(t)}.write(t)
		set, err := imageset.Open(filepath.Join(dir, c.name), c.split)
		require.Equal(t, "01[cat] 02[dog]", summary(set, err), c.text)
		_, err = set.Examples[0].Image()
		require.NoError(t, err, c.text)
	}
}

func TestBadLists(t *testing.T) {
	for text, want := range map[string]string{
		"file,label\na.png,cat\n./a.png,dog\n":      "more than once (1): a.png",
		"file,label\na.png,cat\nb.png,\n":           "row 2",
		"my a.png\nmy b.png\n":                      "no column for their classes",
		"file,x\na.png,0.5\nb.png,1.5\n":            "holds fractions",
		"file,cat,dog\na.png,0,1\nb.png,1,1\n":      "row 2 is in 2 classes, and multi-label data is not read",
		"file,age,kind\na.png,4,cat\nb.png,1,dog\n": "say which holds the classes",
	} {
		require.Contains(t, summary(files{"l.csv": text}.open(t, "")), want)
	}
}

func TestListsShareTheTrainingClasses(t *testing.T) {
	set, err := files{
		"train.csv": "file,label\na.png,10\nb.png,9\n", "test.csv": "file,label\nc.png,3\nd.png,10\n", "metadata.json": "{}",
	}.open(t, "test")
	require.Equal(t, "c[3] d[10]", summary(set, err))
	require.Equal(t, []string{"9", "10", "3"}, set.ClassNames())
}
