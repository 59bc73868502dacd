package audit_test

import (
	"fmt"
	"log"

	"github.com/go-spl/spl/audit"
	"github.com/go-spl/spl/dataset"
)

// A detector sees a cat in each of 20 images. One annotation calls it a dog.
func Example() {
	set := &dataset.Set{Classes: []dataset.Class{{Name: "cat"}, {Name: "dog"}}}
	cat, dog := dataset.Box{W: 10, H: 10}, dataset.Box{X: 20, W: 10, H: 10}
	var detections []dataset.Detection
	for i := range 20 {
		set.Examples = append(set.Examples, dataset.Example{ID: fmt.Sprint(i), Objects: []dataset.Object{{Class: 0, Box: cat}, {Class: 1, Box: dog}}})
		detections = append(detections, dataset.Detection{Image: i, Class: 0, Box: cat, Score: 0.95}, dataset.Detection{Image: i, Class: 1, Box: dog, Score: 0.95})
	}
	set.Examples[7].Objects[0].Class = 1

	findings, err := audit.Detections(set, detections)
	if err != nil {
		log.Fatal(err)
	}
	f := findings[0]
	fmt.Printf("image %s: %s, %s → %s, %.1f\n", f.ID, f.Kind, f.Label, f.Suggestion, f.Score)

	corrected, _, err := audit.Apply(set, []audit.Correction{{Finding: f, Accept: true}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(set.Counts(), corrected.Counts())
	// Output:
	// image 7: class, dog → cat, 0.8
	// [19 21] [20 20]
}
