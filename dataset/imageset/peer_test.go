//go:build peer

package imageset_test

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/imageset"
)

func python(t *testing.T, script string, args ...string) []byte {
	out, err := exec.Command(cmp.Or(os.Getenv("SPL_PYTHON"), "python3"), append([]string{"-c", script}, args...)...).Output()
	require.NoError(t, err)
	return out
}

func TestPolygonsMatchPycocotools(t *testing.T) {
	var cases []struct {
		Polygons [][]float64
		Pixels   []int
	}
	require.NoError(t, json.Unmarshal(python(t, `
import json, numpy as np
from pycocotools import mask as M
r, out = np.random.default_rng(1), []
for i in range(3000):
    p = [r.uniform(-15, 45, 2*r.integers(3, 9)).round(i % 3).tolist() for _ in range(r.integers(1, 4))]
    out.append(dict(polygons=p, pixels=M.decode(M.merge(M.frPyObjects(p, 23, 31))).ravel().tolist()))
print(json.dumps(out))`), &cases))
	require.Len(t, cases, 3000)
	for _, c := range cases {
		mask, err := dataset.MaskFromPolygons(31, 23, c.Polygons)
		require.NoError(t, err)
		bitmap, got := mask.Bitmap(), make([]int, 31*23)
		for i := range got {
			got[i] = int(bitmap.AlphaAt(i%31, i/31).A / 255)
		}
		require.Equal(t, c.Pixels, got, c.Polygons)
	}
}

func unpack(t *testing.T) string {
	dir := t.TempDir()
	for _, pack := range []string{"formats", "voc100"} {
		out, err := exec.Command("tar", "-xf", "../../../shared/data/"+pack+".tar.xz", "-C", dir, "--no-same-owner").CombinedOutput()
		require.NoError(t, err, string(out))
	}
	return dir
}

func TestRealFilesOfOtherFormatsAreRefused(t *testing.T) {
	t.Chdir(unpack(t))
	const other = "voc100/other_formats/"
	for pattern, cause := range map[string]string{
		"formats/yolo_voc2007": "YOLO", "formats/yolo_voc2007/*": "YOLO",
		"formats/coco/*_results.json": "a list, as of detections", "formats/coco/expected*": "it has no images",
		"formats/*/README*": "not a JSON, XML or CSV file",
		other + "yolo":      "YOLO", other + "yolo/*": "YOLO", other + "yolo/*/*": "YOLO",
		other + "detections/*_xy*": "boxes as lines of text", other + "detections/*_xy*/*": "boxes as lines of text",
		other + "cvat_xml": "CVAT", other + "cvat_xml/*": "CVAT",
		other + "openimages": "Open Images", other + "openimages/*": "Open Images",
		"voc100/ImageSets/Main/*": "an image set", "voc100/JPEGImages": "no annotations", "voc100/JPEGImages/*": "one image",
	} {
		paths, err := filepath.Glob(pattern)
		require.NoError(t, err)
		require.NotEmpty(t, paths, pattern)
		for _, path := range paths {
			_, err := imageset.Open(path, "")
			require.ErrorContains(t, err, path)
			require.ErrorContains(t, err, cause)
		}
	}
}

func TestRealFilesMatchPython(t *testing.T) {
	dir := unpack(t)
	var want map[string][2]float64 // the number of objects, and the sum of their boxes' areas
	require.NoError(t, json.Unmarshal(python(t, `
import glob, json, os, sys, xml.etree.ElementTree as E
os.chdir(sys.argv[1]); out = {}
for f in glob.glob('formats/**/*.*', recursive=True) + glob.glob('voc100/**/*.*', recursive=True):
    if f.endswith('.xml') and 'cvat_xml' not in f:
        side = lambda b, k: float(b.findtext(k+'max')) - float(b.findtext(k+'min')) + 1
        a = [side(b, 'x') * side(b, 'y') for b in E.parse(f).findall('object/bndbox')]
    elif f.endswith('.json') and 'images' in json.load(open(f)):
        a = [x['bbox'][2] * x['bbox'][3] for x in json.load(open(f))['annotations']]
    else:
        continue
    out[f] = [len(a), sum(a)]
print(json.dumps(out))`, dir), &want))
	require.Greater(t, len(want), 200)
	for name, figures := range want {
		set, err := imageset.Open(filepath.Join(dir, name), "")
		require.NoError(t, err)
		var got [2]float64
		for _, example := range set.Examples {
			for _, o := range example.Objects {
				got = [2]float64{got[0] + 1, got[1] + o.Box.Area()}
			}
		}
		require.InDeltaSlice(t, figures[:], got[:], 1e-4, name)
	}
}

// The export has the same boxes as the VOC files, but takes their numbers as edges.
func TestRealYOLOLabelsMatchTheirVOCOriginals(t *testing.T) {
	t.Chdir(filepath.Join(unpack(t), "voc100"))
	original, err := imageset.Open("Annotations", "")
	require.NoError(t, err)
	names, err := os.ReadFile("other_formats/yolo/obj.names")
	require.NoError(t, err)
	require.NoError(t, cmp.Or(os.Mkdir("yolo", 0o700), os.Rename("JPEGImages", "yolo/images"), os.Rename("other_formats/yolo/obj_train_data", "yolo/labels"),
		os.WriteFile("yolo/data.yaml", []byte("train: images\nnames: ["+strings.Join(strings.Fields(string(names)), ", ")+"]"), 0o600)))
	set, err := imageset.Open("yolo", "")
	require.NoError(t, err)
	require.Equal(t, 100, set.Len())
	for i, e := range original.Examples {
		require.Len(t, set.Examples[i].Objects, len(e.Objects), e.ID)
		for _, want := range e.Objects {
			require.True(t, slices.ContainsFunc(set.Examples[i].Objects, func(o dataset.Object) bool {
				return set.Classes[o.Class].Name == original.Classes[want.Class].Name &&
					o.Box.IoU(dataset.Corners(want.Box.X+1, want.Box.Y+1, want.Box.MaxX(), want.Box.MaxY())) > 0.999
			}), e.ID)
		}
	}
}
