package data

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/go-spl/spl/dataset"
)

// Check refuses a set that lacks what is needed.
func (needs Needs) Check(set *dataset.Set) error {
	if set.Len() == 0 {
		return errors.New("there are none")
	}
	for _, e := range set.Examples {
		labelled := len(e.Objects) == 1 && e.Objects[0].Box == dataset.Box{}
		switch {
		case needs.Boxes && labelled:
			return fmt.Errorf("%s has a class but no boxes, which %s needs: choose the model resnet or mlp", e.ID, needs.Model)
		case !needs.Boxes && !labelled:
			return fmt.Errorf("%s is annotated with boxes, but %s needs one class for each image: choose the model faster-rcnn", e.ID, needs.Model)
		}
		for _, o := range e.Objects {
			if o.Class < 0 || o.Class >= len(set.Classes) {
				return fmt.Errorf("%s has an object of class %d, outside the classes 0 to %d", e.ID, o.Class, len(set.Classes)-1)
			}
		}
	}
	return nil
}

// CountMasks counts those of the objects that are trained on and scored.
func CountMasks(set *dataset.Set) (n int) {
	for i := range set.Examples {
		for _, o := range set.Examples[i].Objects {
			if o.Mask != nil && !o.Ignored() {
				n++
			}
		}
	}
	return n
}

// CountObjects counts the objects that are trained on and scored.
func CountObjects(set *dataset.Set) (n int) {
	for _, classes := range set.ObjectClasses() {
		n += len(classes)
	}
	return n
}

// Evenly returns the indexes of up to most things of n, evenly spaced.
func Evenly(n, most int) []int {
	indexes := make([]int, min(n, most))
	for i := range indexes {
		indexes[i] = i * n / len(indexes)
	}
	return indexes
}

// MatchClasses returns the index in to of each class of from, by name, or -1.
func MatchClasses(from, to []dataset.Class) []int {
	byName := map[string]int{}
	for i, class := range to {
		byName[class.Name] = i + 1
	}
	matches := make([]int, len(from))
	for i, class := range from {
		if matches[i] = byName[class.Name] - 1; i < len(to) && to[i].Name == class.Name {
			matches[i] = i // classes may share a name
		}
	}
	return matches
}

// Listed returns the first few names, and how many more there are.
func Listed(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// ForEach calls do for each index below n, on all cores, until one fails.
func ForEach(ctx context.Context, n int, do func(i int) error) error {
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < n && failed.Err() == nil; i++ {
		group.Go(func() error { return do(i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// Name returns a name that a user typed in one spelling, or the fallback if it is empty.
func Name(given, fallback string) string {
	return cmp.Or(strings.ToLower(strings.TrimSpace(given)), fallback)
}

// ObjectsDrawn counts them by class. It is nil without the draws.
func (s *Split) ObjectsDrawn(draws []int) []int {
	if draws == nil {
		return nil
	}
	objects := make([]int, len(s.Classes))
	for id, classes := range s.ObjectClasses() {
		for _, class := range classes {
			objects[class] += draws[id]
		}
	}
	return objects
}
