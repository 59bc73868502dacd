package imageset_test

import (
	"image"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/imageset"
	"github.com/go-spl/spl/dataset/splits"
)

func TestSplitFoldersAreSplits(t *testing.T) {
	for _, c := range [][2]string{
		{"training_set/*", "test_set/*"}, {"Train Data/*", "Test Data/*"}, {"train_images/*", "val_images/*"}, {"TrainingSet/*", "ValidationSet/*"},
		{"treino/*", "teste/*"}, {"trainset/*", "testset/*"}, {"pets-train/*", "pets-val/*"}, {"seg_train/seg_train/*", "seg_test/seg_test/*"},
		{"train/train/*", "test/*"}, {"archive/train/*", "archive/val/*"}, {"*/train", "*/test"}, {"train/images/*", "test/images/*"},
	} {
		f := files{}
		for _, name := range []string{"cat", "dog"} {
			for _, path := range []string{c[0] + "/1.png", c[0] + "/2.png", c[1] + "/3.png"} {
				f[strings.Replace(path, "*", name, 1)] = ""
			}
		}
		if strings.HasPrefix(c[0], "archive") {
			f["meta/README.txt"] = ""
		}
		pair, err := splits.Choice{Data: f.write(t)}.Open()
		require.NoError(t, err, c)
		require.Empty(t, pair.Notes, c)
		assert.Equal(t, []string{"cat", "dog"}, pair.Training.ClassNames(), c)
		assert.Equal(t, [][]int{{2, 2}, {1, 1}}, [][]int{pair.Training.Counts(), pair.HeldOut.Counts()}, c)
	}
}

func TestSplitsThatShareNoFolderAreNoClasses(t *testing.T) {
	require.Equal(t, "cars_train/audi/1[audi] cars_train/kia/2[kia]", summary(files{"cars_train/audi/1.png": "", "cars_train/kia/2.png": "", "cars_test/3.png": ""}.open(t, "")))
	_, err := files{"cars_train/1.png": "", "cars_test/2.png": ""}.open(t, "")
	require.ErrorContains(t, err, "holds no data set")
}

func TestClassesAreNotTakenForSplits(t *testing.T) {
	set, err := files{"bullet train/a/1.png": "", "test tube/b/2.png": "", "train_station/platform/3.png": ""}.open(t, "")
	require.NoError(t, err)
	require.Len(t, set.Classes, 3)

	require.Equal(t, "train/cat/1[cat] train/dog/2[dog]", summary(files{"train/cat/1.png": "", "train/cat/1.xml": vocFile("eye"), "train/dog/2.png": ""}.open(t, "")))

	set, err = files{"oefen/cat/1.png": "", "oefen/dog/2.png": "", "toets/cat/3.png": "", "toets/dog/4.png": ""}.open(t, "")
	require.NoError(t, err)
	require.Contains(t, set.Notes[0], "if they are splits, name them train and test, as each holds the same folders (2): cat, dog")
}

// Each layout has the image a, of a cat, in its split train. Its namesakes elsewhere are empty files.
func TestLayoutsGoByWhatTheyHold(t *testing.T) {
	picture, voc := blank(t), vocFile("cat")
	coco := func(name string) string { return strings.Replace(cocoFile(aBox), "a.png", name, 1) }
	for name, c := range map[string]struct {
		path, split string
		files       files
	}{
		"VOC in annots":           {"", "", files{"annots/a.xml": voc, "images/a.png": picture}},
		"VOC, both renamed":       {"", "", files{"xmls/a.xml": voc, "photos/a.png": picture}},
		"VOC with image sets":     {"", "train", files{"labels/a.xml": voc, "labels/b.xml": voc, "JPEGImages/a.png": picture, "ImageSets/Main/train.txt": "a"}},
		"VOC by its annotations":  {"xmls", "", files{"xmls/a.xml": voc, "imgs/a.png": picture}},
		"VOC, splits outside":     {"", "train", files{"train/xml/a.xml": voc, "train/img/a.png": picture, "val/xml/a.xml": voc, "val/img/a.png": ""}},
		"VOC, splits inside":      {"", "train", files{"labels/train/a.xml": voc, "images/train/a.png": picture, "labels/val/a.xml": voc, "images/val/a.png": ""}},
		"VOC, nested split":       {"", "train", files{"train/train/a.xml": voc, "train/train/a.png": picture, "test/test/a.xml": voc}},
		"VOC, wrapped split":      {"", "train", files{"train_zip/train/a.xml": voc, "train_zip/train/a.png": picture, "test_zip/test/b.xml": voc, "test_zip/test/b.png": ""}},
		"VOC, wrapped alike":      {"", "train", files{"train/data/a.xml": voc, "train/data/a.png": picture, "test/data/b.xml": voc, "test/data/b.png": ""}},
		"VOC with JFIF":           {"", "", files{"a.xml": voc, "a.jfif": picture}},
		"COCO in labels":          {"", "train", files{"labels/train.json": coco("a.png"), "labels/val.json": coco("a.png"), "train/a.png": picture, "val/a.png": ""}},
		"COCO, named freely":      {"", "train", files{"ann/pets_train.json": coco("a.png"), "ann/pets_val.json": coco("a.png"), "train_images/a.png": picture, "val_images/a.png": ""}},
		"COCO, nested split":      {"", "train", files{"annotations/instances_train2017.json": coco("a.png"), "train2017/train2017/a.png": picture}},
		"COCO, within a split":    {"", "train", files{"train/ann/x.json": coco("a.png"), "train/img/a.png": picture, "val/ann/x.json": coco("a.png"), "val/img/a.png": ""}},
		"COCO by its file":        {"ann/x.coco", "", files{"ann/x.coco": coco("a.png"), "imgs/a.png": picture}},
		"COCO from Windows":       {"", "", files{"x.json": coco(`C:\\Users\\me\\day1\\a.png`), "images/day1/a.png": picture, "images/day2/a.png": ""}},
		"COCO, relative to there": {"", "", files{"x.json": coco("../../export/images/a.png"), "images/a.png": picture}},
		"COCO, converted images":  {"", "", files{"x.json": coco("a.JPG"), "images/a.png": picture}},
		"list from elsewhere":     {"", "", files{"l.csv": "file,label\n/content/drive/cat/a.png,cat\n", "pics/cat/a.png": picture, "pics/dog/a.png": ""}},
		"list as text":            {"", "", files{"labels.txt": "file label\na.png cat\n", "README.txt": "Pets.\n", "images/a.png": picture}},
		"list beside a table":     {"", "", files{"l.csv": "file,label\na.png,cat\n", "classes.csv": "n,name\n1,cat\n", "a.png": picture}},
		"list in a split":         {"", "train", files{"train/_classes.csv": "filename, cat, dog\na.png, 1, 0\n", "train/a.png": picture, "valid/_classes.csv": "filename, cat, dog\nb.png, 0, 1\n"}},
		"list beside its splits":  {"", "train", files{"train.csv": "id,label\na,cat\n", "train_images/a.tif": picture, "test_images/a.tif": ""}},
	} {
		t.Run(name, func(t *testing.T) {
			set, err := imageset.Open(filepath.Join(c.files.write(t), c.path), c.split)
			require.True(t, strings.HasSuffix(summary(set, err), "a[cat]") && set.Len() == 1, summary(set, err))
			_, err = set.Examples[0].Image()
			require.NoError(t, err)
		})
	}
}

func TestAMissingImageTakesNoNamesake(t *testing.T) {
	picture := blank(t)
	for name, f := range map[string]files{
		"a mask":            {"annots/a.xml": vocFile("cat"), "annots/b.xml": vocFile("cat"), "images/b.png": picture, "masks/a.png": picture},
		"two places":        {"annots/a.xml": vocFile("cat"), "one/a.png": picture, "two/a.png": picture},
		"another split's":   {"instances_train.json": cocoFile(aBox), "val/a.png": picture},
		"another example's": {"l.csv": "file,label\nx/a.png,cat\ny/a.png,dog\n", "y/a.png": picture},
	} {
		set, err := f.open(t, "")
		require.NoError(t, err, name)
		_, err = set.Examples[0].Image()
		require.ErrorIs(t, err, os.ErrNotExist, name)
	}
}

func TestImagesNeedNoExtension(t *testing.T) {
	require.Equal(t, "cat/1[cat] dog/2.bin[dog]", summary(files{"cat/1": blank(t), "dog/2.bin": blank(t), "dog/notes": "text"}.open(t, "")))
}

func TestUnreadableFormatsAreNamed(t *testing.T) {
	const heic, shapes = "\x00\x00\x00\x18ftypheic", `{"version":"5","shapes":[]}`
	for cause, f := range map[string]files{
		"LabelMe":  {"a.json": shapes, "b.json": shapes, "a.png": ""},
		"LabelMe'": {"train/a.json": shapes, "train/b.json": shapes, "val/c.json": shapes},
		"HEIC":     {"cat/a.heic": heic, "dog/b.heic": heic}, "PPM": {"0/a.ppm": "P6\n1 1\n255\nabc", "1/b.ppm": "P6\n1 1\n255\nabc"},
		"TFRecord": {"train/a.tfrecord": ""}, "Parquet": {"data/train-0.parquet": "PAR1"}, "Create ML": {"a.json": `[{"image":"a.png","annotations":[]}]`},
		"a.tga":      {"cat/a.tga": "?", "dog/b.tga": "?"},
		"roLabelImg": {"a.xml": "<annotation><object><name>a</name><robndbox/></object></annotation>"},
	} {
		assert.Contains(t, summary(f.open(t, "")), cause)
	}

	tiff, err := os.ReadFile("testdata/jpeg.tif")
	require.NoError(t, err)
	for content, cause := range map[string]string{string(tiff): "JPEG-compressed TIFF is not supported", heic: "is a HEIC image", "<!DOCTYPE html>": "is a web page"} {
		_, err := dataset.ReadImage(filepath.Join(files{"a.jpg": content}.write(t), "a.jpg"))
		require.ErrorContains(t, err, cause)
		require.NotContains(t, err.Error(), "damaged")
	}
}

func TestRotatedBoxesAreTurned(t *testing.T) {
	rotation := "</bndbox><attributes><attribute><name>rotation</name><value>270.0</value></attribute></attributes>"
	for _, f := range []files{
		{"a.json": cocoFile(`"bbox":[0,0,10,8],"attributes":{"occluded":false,"rotation":90}`)}, {"a.xml": strings.Replace(vocFile("cat"), "</bndbox>", rotation, 1)},
	} {
		set, err := f.open(t, "")
		require.NoError(t, err)
		require.Equal(t, dataset.Box{X: 1, Y: -1, W: 8, H: 10}, set.Examples[0].Objects[0].Box)
		require.Contains(t, set.Notes[0], "have a rotation")
	}
	set, err := files{"a.json": cocoFile(`"bbox":[2,2,4,4],"attributes":{"rotation":45}`, aBox+`,"attributes":[1],"angle":0.5`)}.open(t, "")
	require.NoError(t, err)
	require.InDelta(t, 32, set.Examples[0].Objects[0].Box.Area(), 1e-9)
	require.Contains(t, set.Notes[1], "did not apply the rotation")
	set, err = files{"a.xml": strings.Replace(vocFile("cat"), "</bndbox>", "<angle>30</angle></bndbox>", 1)}.open(t, "")
	require.NoError(t, err)
	require.Contains(t, set.Notes[0], "did not apply the rotation")
}

func TestAClassOfCrowdsIsNoted(t *testing.T) {
	set, err := files{"a.json": cocoFile(aBox+`,"iscrowd":1`, aBox+`,"iscrowd":1`)}.open(t, "")
	require.NoError(t, err)
	require.Regexp(t, `cat \(2\).*iscrowd 1.*CVAT`, set.Notes[0])
}

func TestDark16BitImagesAreNoted(t *testing.T) {
	grey := func(high, low byte) string {
		return encoded(t, &image.Gray16{Pix: []byte{high, low}, Stride: 2, Rect: image.Rect(0, 0, 1, 1)})
	}
	require.Contains(t, mustOpen(t, files{"a/1.png": grey(0, 9), "b/2.png": grey(15, 255)}.write(t), "").Notes[0], "up to 4095 of 65535")
	require.Empty(t, mustOpen(t, files{"a/1.png": grey(0, 9), "b/2.png": grey(200, 0)}.write(t), "").Notes)

	stuck := image.NewGray16(image.Rect(0, 0, 40, 40))
	copy(stuck.Pix, []byte{255, 255, 3, 0})
	require.Contains(t, mustOpen(t, files{"a/1.png": encoded(t, stuck), "b/2.png": grey(0, 9)}.write(t), "").Notes[0], "up to 768 of 65535")
}

func TestDeepXMLIsRefused(t *testing.T) {
	require.Contains(t, summary(files{"a.xml": "<annotation>" + strings.Repeat("<a>", 1<<20)}.open(t, "")), "deeper than the limit of 100")
}
