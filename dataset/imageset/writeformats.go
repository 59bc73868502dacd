package imageset

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/xml"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/coco"
	"github.com/go-spl/spl/dataset/internal/reading"
	"github.com/go-spl/spl/internal/output"
)

func (w *writer) coco() (err error) {
	set, name := *w.set, "annotations.json"
	set.Examples = slices.Clone(set.Examples)
	for i := range set.Examples {
		if e := &set.Examples[i]; e.File != "" {
			if e.File, err = w.image(e, "images", reading.Stem(e.File)); err != nil {
				return err
			}
		}
	}
	if set.Split != "" {
		name = "instances_" + filepath.Base(set.Split) + ".json"
	}
	return coco.Write(filepath.Join(w.dir, name), &set)
}

type vocObject struct {
	Name      string  `xml:"name"`
	Truncated int     `xml:"truncated"`
	Difficult int     `xml:"difficult"`
	XMin      float32 `xml:"bndbox>xmin"`
	YMin      float32 `xml:"bndbox>ymin"`
	XMax      float32 `xml:"bndbox>xmax"`
	YMax      float32 `xml:"bndbox>ymax"`
}

type vocAnnotation struct {
	XMLName  xml.Name    `xml:"annotation"`
	Folder   string      `xml:"folder,omitempty"`
	Filename string      `xml:"filename"`
	Width    int         `xml:"size>width"`
	Height   int         `xml:"size>height"`
	Depth    int         `xml:"size>depth"`
	Objects  []vocObject `xml:"object"`
}

func (w *writer) voc() error {
	var list strings.Builder
	flag := map[bool]int{true: 1}
	for _, e := range w.set.Examples {
		name, err := w.image(&e, "JPEGImages", e.ID)
		if err != nil {
			return err
		}
		a := vocAnnotation{Filename: name, Width: e.Width, Height: e.Height, Depth: 3}
		if w.set.Protocol == "voc07" {
			a.Folder = "VOC2007" // which keeps that protocol
		}
		for _, o := range e.Objects {
			a.Objects = append(a.Objects, vocObject{
				w.set.Classes[o.Class].Name, flag[o.Truncated], flag[o.Ignored()],
				float32(o.Box.X + 1), float32(o.Box.Y + 1), float32(o.Box.MaxX()), float32(o.Box.MaxY()),
			})
		}
		text, err := xml.MarshalIndent(a, "", "\t")
		if err != nil {
			return err
		}
		if err := w.file(path.Join("Annotations", reading.TrimExt(name)+".xml"), bytes.NewReader(append(text, '\n'))); err != nil {
			return err
		}
		fmt.Fprintln(&list, reading.TrimExt(name))
	}
	return w.file(path.Join("ImageSets", "Main", cmp.Or(w.split, "train")+".txt"), strings.NewReader(list.String()))
}

func (w *writer) yolo() error {
	split := cmp.Or(w.split, "train")
	for _, e := range w.set.Examples {
		name, err := w.image(&e, path.Join("images", split), e.ID)
		if err != nil {
			return err
		}
		if err := w.file(path.Join("labels", split, reading.TrimExt(name)+".txt"), strings.NewReader(yoloLines(e))); err != nil {
			return err
		}
	}
	names, err := yaml.Marshal(map[string][]string{"names": w.set.ClassNames()})
	if err != nil {
		return err
	}
	return w.file("data.yaml", strings.NewReader(fmt.Sprintf("%s: images/%[1]s\n%s", split, names)))
}

// yoloLines writes a box as its four corners in a file that has polygons, since
// Ultralytics reads all the lines of such a file as polygons.
func yoloLines(e dataset.Example) string {
	isPolygon := func(o dataset.Object) bool { return o.Mask != nil && len(o.Mask.Polygons()) == 1 }
	polygons := slices.ContainsFunc(e.Objects, isPolygon)
	var lines strings.Builder
	for _, o := range e.Objects {
		b := o.Box
		values := []float64{b.X + b.W/2, b.Y + b.H/2, b.W, b.H}
		if isPolygon(o) {
			values = o.Mask.Polygons()[0]
		} else if polygons {
			values = []float64{b.X, b.Y, b.MaxX(), b.Y, b.MaxX(), b.MaxY(), b.X, b.MaxY()}
		}
		fmt.Fprint(&lines, o.Class)
		for j, value := range values {
			fmt.Fprintf(&lines, " %.6f", value/float64([2]int{e.Width, e.Height}[j%2]))
		}
		fmt.Fprintln(&lines)
	}
	return lines.String()
}

func (w *writer) class(e dataset.Example) string { return w.set.Classes[e.Objects[0].Class].Name }

// classFolders places the images that keep their class first, so that they keep their names.
func (w *writer) classFolders() error {
	for _, stays := range []bool{true, false} {
		for _, e := range w.set.Examples {
			folder, stem, _ := strings.Cut(strings.TrimPrefix(e.ID, w.set.Split+"/"), "/")
			stem = strings.TrimPrefix(stem, w.set.Split+"/") // where the splits lie within the classes
			if stays != (folder == w.class(e)) {
				continue
			}
			if _, err := w.image(&e, path.Join(w.split, w.class(e)), cmp.Or(stem, folder)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) classList() error {
	rows := make([][]string, w.set.Len())
	for i, e := range w.set.Examples {
		name, err := w.image(&e, "", e.ID)
		if err != nil {
			return err
		}
		if output.Text(name) != name {
			name = "./" + name // no formula, and the same file
		}
		rows[i] = []string{name, output.Text(w.class(e))}
	}
	return output.CSVFile(filepath.Join(w.dir, cmp.Or(w.split, "labels")+".csv"), []string{"file", "label"}, len(rows), func(i int) []string { return rows[i] })
}

func (w *writer) idx() error {
	header := func(shape ...int) []byte {
		const unsignedByte = 8
		start := []byte{0, 0, unsignedByte, byte(len(shape))}
		for _, n := range shape {
			start = binary.BigEndian.AppendUint32(start, uint32(n))
		}
		return start
	}
	first := w.set.Examples[0]
	images, labels := header(w.set.Len(), first.Height, first.Width), header(w.set.Len())
	for _, e := range w.set.Examples {
		label, err := strconv.ParseUint(w.class(e), 10, 8)
		if err != nil {
			return fmt.Errorf("IDX cannot hold the class %q: %w", w.class(e), err)
		}
		pixels, err := e.Image()
		if err != nil {
			return err
		}
		for rgba := range slices.Chunk(pixels.Pix, 4) {
			images = append(images, rgba[0])
		}
		labels = append(labels, byte(label))
	}
	split := cmp.Or(w.set.Split, "train")
	return cmp.Or(w.file(split+"-images-idx3-ubyte", bytes.NewReader(images)), w.file(split+"-labels-idx1-ubyte", bytes.NewReader(labels)))
}
