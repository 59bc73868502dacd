package imageset

import (
	"fmt"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/internal/picture"
	"github.com/go-spl/spl/dataset/internal/reading"
)

// noteOddBoxes warns of files that follow their format's rules, but cannot mean what they say.
func noteOddBoxes(set *dataset.Set) {
	if set.Protocol == "" {
		return
	}
	doubt := "no image has an object"
	for _, example := range set.Examples {
		for _, o := range example.Objects {
			if max(o.Box.MaxX(), o.Box.MaxY()) >= 2 {
				return
			}
			doubt = "every box is at the first pixel, so the coordinates may be shares of the image's size; they must be in pixels"
		}
	}
	set.Notes = append(set.Notes, set.Source+": "+doubt)
}

// noteIgnoredClasses names the classes that have objects, none of which counts.
func noteIgnoredClasses(set *dataset.Set) {
	all := make([]int, len(set.Classes))
	for _, example := range set.Examples {
		for _, o := range example.Objects {
			all[o.Class]++
		}
	}
	var classes []string
	for class, counted := range set.Counts() {
		if counted == 0 && all[class] > 0 {
			classes = append(classes, fmt.Sprintf("%s (%d)", set.Classes[class].Name, all[class]))
		}
	}
	if classes != nil {
		set.Notes = append(set.Notes, fmt.Sprintf("%s: these classes are not learned or scored: %s; all those objects %s", set.Source, reading.Some(classes), whyIgnored[set.Format]))
	}
}

var whyIgnored = map[dataset.Format]string{
	dataset.COCO:       "have iscrowd 1, which is how CVAT exports brush masks; set it to 0 to use them",
	dataset.VOC:        "are marked difficult; set that to 0 to use them",
	dataset.Cityscapes: "are groups",
}

// noteDarkImages looks at a sample for 16-bit files that hold a sensor's 8 to 14 bits.
// Stretching them is left to the user: a factor taken from the files at hand would
// differ between the images trained on and those predicted.
func noteDarkImages(set *dataset.Set) {
	const sampled, decoded, fullRange = 64, 8, 1 << 14
	var deep []string
	var brightest uint16
	for i := 0; i < set.Len() && len(deep) < decoded && brightest < fullRange; i += 1 + set.Len()/sampled {
		if most, ok := picture.Brightest(set.Examples[i].File); ok {
			deep, brightest = append(deep, set.Examples[i].ID), max(brightest, most)
		}
	}
	if deep != nil && brightest < fullRange {
		set.Notes = append(set.Notes, fmt.Sprintf("%s: 16-bit images such as %s use only the lowest part of their range, up to %d of 65535, and so load as black or nearly; "+
			"scale them all by one factor, or save them with 8 bits", set.Source, deep[0], brightest))
	}
}
