package main

import (
	"bytes"
	"context"
	"image"
	"image/png"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// workIn makes a folder of the given files the current one, and returns a check that they are all unchanged.
func workIn(t *testing.T, files map[string]string) (requireUnchanged func()) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
	return func() {
		t.Helper()
		found := map[string]string{}
		require.NoError(t, fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
			if content, _ := os.ReadFile(name); entry.Type().IsRegular() {
				found[name] = string(content)
			}
			return err
		}))
		require.Equal(t, files, found)
	}
}

const smallTable = "x,y\n1,2.1\n2,3.9\n3,6.2\n4,7.8\n5,30\n6,12.1\n7,13.9\n"

func TestOutNeverReplacesWhatSplDidNotWrite(t *testing.T) {
	var picture bytes.Buffer
	require.NoError(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	const list = "file,label\na.png,cat\nb.png,dog\n"
	const coco = `{"images":[{"id":1,"file_name":"a.png","width":8,"height":8}],"categories":[{"id":1,"name":"cat"}],"annotations":[{"image_id":1,"category_id":1,"bbox":[1,1,4,4]}]}`
	requireUnchanged := workIn(t, map[string]string{
		"list/train.csv": list, "list/val.csv": list, "list/a.png": picture.String(), "list/b.png": picture.String(),
		"coco/instances_train.json": coco, "coco/instances_val.json": coco, "voc/Annotations/a.xml": "<annotation/>", "voc/ImageSets/Main/val.txt": "a\n",
		"t.csv": smallTable, "s.csv": "id,score\na,1\nb,2\n", "model/model.json": "{}", "weights/weights.csv": "kg\n70\n", "figure/path.png": "mine",
		"yolo/data.yaml": "train: images\nnames: [cat]\n", "yolo/images/a.png": picture.String(), "yolo/labels/a.txt": "0 .5 .5 .2 .2\n",
		"mine/outliers.csv": "mine", "mine/schedule.csv": "mine", "mine/stackloss.csv": "mine",
	})
	require.NoError(t, os.Symlink("list", "link"))
	for _, line := range []string{
		"difficulty score --data list --out list/train.csv", "difficulty score --data list/train.csv#label --out list/train.csv",
		"difficulty score --data link --out list/train.csv", "difficulty score --data list/train.csv --out list/val.csv",
		"difficulty score --data list/train.csv --out list/a.png", "difficulty score --data coco --split train --out coco/instances_val.json",
		"difficulty score --data voc --out voc/ImageSets/Main/val.txt", "difficulty fit --data coco --difficulty s.csv --out coco/instances_train.json",
		"sample --steps 5 --data list --out list/train.csv", "predict --run model --data list --out list/val.csv", "predict --run model list --out list/a.png",
		"difficulty score --data yolo/data.yaml --out yolo/labels/a.txt", "difficulty score --data voc/Annotations --out voc/ImageSets/Main/val.txt",
		"fit t.csv --out model", "fit t.csv --out weights", "fit t.csv --out figure", "factorize t.csv -r 1 --out mine", "sample --out mine", "demo --out mine",
	} {
		requireFailure(t, spl(t, "", strings.Fields(line)...), "would overwrite")
	}
	requireUnchanged()

	for range 2 { // a command's own result may lie among the data
		require.Zero(t, spl(t, "", strings.Fields("difficulty score --data coco --split train --out coco/scores.csv")...).code)
		require.Zero(t, spl(t, "", strings.Fields("sample --steps 5 --data coco --split train --out coco/schedule.csv")...).code)
	}
}

// The inputs are missing, so a message about --out shows that it was checked first.
func TestAnUnusableOutIsRefusedBeforeTheWork(t *testing.T) {
	requireUnchanged := workIn(t, map[string]string{"file": "", "folder.png/file": ""})
	for _, line := range []string{
		"fit none --out file", "factorize none -r 1 --out file/below", "rerank none none --out folder.png", "plot hard --out folder.png",
		"difficulty score --data none --out file/s.csv", "difficulty fit --data none --difficulty none --out new/", "sample --data none --out file",
		"predict --run none none --out folder.png", "experiment none --out file", "train --data none --out file", "rerank none none --out " + strings.Repeat("n", 300),
	} {
		requireFailure(t, spl(t, "", strings.Fields(line)...), "--out cannot be")
	}
	requireUnchanged()
}

func TestAFolderOfTheFirstReleaseIsReplaced(t *testing.T) {
	workIn(t, map[string]string{"t.csv": smallTable})
	for _, line := range []string{"fit t.csv --out a", "sample --steps 5 --out b", "experiment paces --out c", "factorize - -r 1 --out d"} {
		for range 2 {
			got := spl(t, timesTable, strings.Fields(line)...)
			require.Zero(t, got.code, got.stderr)
			require.NoError(t, os.Remove(line[len(line)-1:]+"/.spl-written.json"))
		}
	}
}

func TestEveryCommandStopsWhileItWaitsForInput(t *testing.T) {
	for _, line := range []string{"factorize - -r 1", "weights - --lambda 1", "rerank - none"} {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		stdin, never := io.Pipe()
		require.Equal(t, exitInterrupted, execute(ctx, strings.Fields(line), &console{stdin: stdin, stdout: io.Discard, stderr: io.Discard}), line)
		t.Cleanup(func() { _ = never.Close() })
	}
}
