package data

import (
	"fmt"
	"slices"

	"github.com/go-spl/spl/regularizer"
)

// occurring returns the names of the classes that have an object.
func (s *Split) occurring() (names []string) {
	for class, count := range s.Counts() {
		if count > 0 {
			names = append(names, s.Classes[class].Name)
		}
	}
	return names
}

// LabelNotes says what the training labels cannot teach.
func (d *Data) LabelNotes(needs Needs) (notes []string) {
	taught, score := d.Training.occurring(), "accuracy"
	if needs.Boxes {
		score = "AP"
	} else if len(taught) == 1 {
		notes = append(notes, fmt.Sprintf("every training image has the label %s, so there is nothing to tell apart", taught[0]))
	}
	if d.HeldOut == nil {
		return notes
	}
	slices.Sort(taught)
	untaught := slices.DeleteFunc(d.HeldOut.occurring(), func(name string) bool {
		_, found := slices.BinarySearch(taught, name)
		return found
	})
	if len(untaught) > 0 {
		notes = append(notes, fmt.Sprintf("held-out images have labels that no training image has, which lowers the %s: %s", score, Listed(untaught)))
	}
	return notes
}

// Dropped names the classes of which nearly every image is flagged: those were dropped, not cleaned.
func (s *Split) Dropped(weights []float64) (names []string) {
	const nearlyAll = 0.9
	sizes, flagged := make([]float64, len(s.Classes)), make([]float64, len(s.Classes))
	for i, classes := range s.ObjectClasses() {
		slices.Sort(classes)
		for _, class := range slices.Compact(classes) {
			if sizes[class]++; weights[i] < regularizer.Admitted {
				flagged[class]++
			}
		}
	}
	for class, size := range sizes {
		if size > 0 && flagged[class] >= nearlyAll*size {
			names = append(names, s.Classes[class].Name)
		}
	}
	return names
}
