package coco

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/internal/reading"
)

// ReadResults reads detections for a set of any format, in the file's order.
//
// An image_id is a number, which is the example's Number if the set is
// Numbered, or a string: the example's ID or the name of its file. A
// category_id is a number, which is the class's Number, or a string: its name
// in any letter case. A string of digits that is no name counts as a number.
// An id that the set lacks is an error, and so is a string that is one entry's id and
// another's name. A result's own file_name, if it has one, prevails over its image_id.
//
// The file may also be a whole data set whose annotations have scores. Its own
// ids then count for nothing: images are matched by file, and classes by name.
func ReadResults(path string, set *dataset.Set) ([]dataset.Detection, error) {
	doc, err := readDocument(path)
	if err != nil {
		return nil, err
	}
	detections, err := doc.detections(set)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return detections, nil
}

func (doc *document) detections(set *dataset.Set) ([]dataset.Detection, error) {
	if !doc.isList && !slices.Contains(doc.keys, "annotations") {
		return nil, fmt.Errorf("not a list of COCO results, but an object with the fields [%s]", reading.Some(doc.keys))
	}
	images, classes := imagesOf(set), classesOf(set)
	for _, entry := range doc.images {
		images.rename(entry.ID, entry.FileName)
	}
	for _, c := range doc.categories {
		classes.rename(c.ID, c.name())
	}
	detections := make([]dataset.Detection, len(doc.annotations))
	budget := newOutlineBudget(len(doc.annotations))
	for i := range doc.annotations {
		var err error
		if detections[i], err = doc.annotations[i].detection(set, images, classes, budget); err != nil {
			return nil, fmt.Errorf("result %d: %w", i+1, err)
		}
	}
	return detections, nil
}

func (a *annotation) detection(set *dataset.Set, images, classes *directory, budget *outlineBudget) (d dataset.Detection, err error) {
	if !a.Score.given {
		return d, errors.New("it has no score, as the truth has none; give a detector's output")
	}
	if d.Image, err = a.image(set, images); err != nil {
		return d, err
	}
	if d.Class, err = classes.find(a.Category); err != nil {
		return d, err
	}
	if d.Box, d.Mask, err = a.shape(&set.Examples[d.Image], budget); err != nil {
		return d, err
	}
	if d.Box.W < 0 || d.Box.H < 0 {
		return d, fmt.Errorf("its bbox is %g wide and %g high; a bbox is [x, y, width, height]", d.Box.W, d.Box.H)
	}
	d.Score, d.BoxFromMask = a.Score.value, !a.Box.given
	return d, nil
}

// image goes by the file where that and the id disagree, as they do when a
// detector has made its ids from the files' names.
func (a *annotation) image(set *dataset.Set, images *directory) (int, error) {
	byID, err := images.find(a.Image)
	name := reading.Slashed(string(a.FileName))
	if name == "" {
		return byID, err
	}
	if images.files == nil { // few results name a file
		images.files = map[string]int{}
		for i, example := range set.Examples {
			for _, end := range pathEnds(reading.Slashed(example.File)) {
				claim(images.files, end, i)
			}
		}
	}
	for _, end := range pathEnds(name) {
		if byPath, ok := images.files[end]; ok && byPath != ambiguous {
			return byPath, nil
		}
	}
	if err == nil && (set.Examples[byID].File == "" || reading.Stem(set.Examples[byID].File) == reading.Stem(name)) {
		return byID, nil
	}
	if byStem, ok := images.loose[reading.Stem(name)]; ok && byStem != ambiguous {
		return byStem, nil
	}
	if err != nil {
		return 0, err
	}
	return 0, fmt.Errorf("its file_name is %q, but its image_id %s is that of %s", a.FileName, a.Image, set.Examples[byID].File)
}

// pathEnds lists the ends of a path, the longest first, each with and without its
// extension. The start may be another machine's, and the image may have been converted.
func pathEnds(path string) (ends []string) {
	for ; path != ""; _, path, _ = strings.Cut(path, "/") {
		ends = append(ends, path, reading.TrimImageExt(path))
	}
	return ends
}

// A directory finds images or classes by the ids in a results file.
type directory struct {
	field   string
	numbers map[int64]int
	names   map[string]int
	files   map[string]int      // by the ends of their paths
	loosen  func(string) string // gives the key in loose
	loose   map[string]int
	renamed map[identifier]identifier // from the file's own lists
	unknown func() string             // ends the message on an id that is not found

	// clash ends the message on a string of digits that is both a number and another's
	// name. It is empty unless the numbers are the data's own ids, with as good a claim.
	clash string
	// padsNames says that digits with leading zeros are a name, as those of COCO's files are.
	padsNames bool
}

const ambiguous = -1

func newDirectory(field string, loosen func(string) string, unknown func() string) *directory {
	return &directory{
		field: field, loosen: loosen, unknown: unknown,
		numbers: map[int64]int{}, names: map[string]int{}, loose: map[string]int{}, renamed: map[identifier]identifier{},
	}
}

func claim(index map[string]int, name string, i int) {
	if other, taken := index[name]; taken && other != i {
		i = ambiguous
	}
	index[name] = i
}

func imagesOf(set *dataset.Set) *directory {
	d := newDirectory("image_id", reading.Stem, func() string {
		if set.Len() == 0 {
			return "is not in the set, which has no images"
		}
		first := set.Examples[0]
		like := fmt.Sprintf("%q", first.ID)
		if set.Numbered {
			like = fmt.Sprintf("%d or %s", first.Number, like)
		}
		return fmt.Sprintf("is not an image of %s, whose ids are like %s", strings.TrimSpace(set.Source+" "+set.Split), like)
	})
	if set.Format == dataset.COCO {
		d.clash, d.padsNames = "is one image's id and another's file; give a number, or the file with its extension", true
	}
	for i, example := range set.Examples {
		claim(d.names, example.ID, i)
		claim(d.loose, reading.Stem(example.ID), i)
		claim(d.loose, reading.Stem(example.File), i)
		if set.Numbered {
			d.numbers[example.Number] = i
		}
	}
	return d
}

func classesOf(set *dataset.Set) *directory {
	loosen := func(name string) string { return strings.ToLower(norm.NFC.String(strings.TrimSpace(name))) }
	d := newDirectory("category_id", loosen, func() string {
		var classes []string
		for _, class := range set.Classes {
			classes = append(classes, fmt.Sprintf("%d %s", class.Number, class.Name))
		}
		return fmt.Sprintf("is not a class of %s, which has %s", set.Source, reading.Some(classes))
	})
	if set.Format == dataset.COCO {
		d.clash = "is one category's id and another's name; give the id as a number, without quotes"
	}
	for i, class := range set.Classes {
		claim(d.names, class.Name, i)
		claim(d.loose, loosen(class.Name), i)
		d.numbers[class.Number] = i
	}
	return d
}

func (d *directory) rename(id identifier, name string) {
	if name != "" {
		d.renamed[id.plain()] = identifier{text: name}
	}
}

func (d *directory) find(id identifier) (int, error) {
	number := id.plain()
	if name, ok := d.renamed[number]; ok {
		id, number = name, identifier{}
	}
	byNumber, numberFound := d.numbers[number.number]
	numberFound = numberFound && number.isNumber
	if id.isNumber && numberFound {
		return byNumber, nil
	}
	byName, nameFound := d.names[id.name()]
	if !nameFound {
		byName, nameFound = d.loose[d.loosen(id.name())]
	}
	switch {
	case id.isNumber && len(d.numbers) > 0, !nameFound && !numberFound:
		return 0, fmt.Errorf("the %s %s %s", d.field, id, d.unknown())
	case !nameFound:
		return byNumber, nil
	case byName == ambiguous:
		return 0, fmt.Errorf("the %s %s could mean more than one; give a number or the full id", d.field, id)
	case d.clash != "" && numberFound && byNumber != byName && (id.text == number.name() || !d.padsNames):
		return 0, fmt.Errorf("the %s %s %s", d.field, id, d.clash)
	}
	return byName, nil
}
