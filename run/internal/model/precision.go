package model

import (
	"context"
	"slices"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/metrics"
	"github.com/go-spl/spl/run/internal/data"
)

// sampleOf returns a set of up to so many of the images, unless they would have nothing to find.
func sampleOf(set *dataset.Set, most int) *dataset.Set {
	sample := *set
	sample.Examples = nil
	for _, i := range data.Evenly(set.Len(), most) {
		sample.Examples = append(sample.Examples, set.Examples[i])
	}
	if data.CountObjects(&sample) == 0 {
		return set
	}
	return &sample
}

// inClassesOf turns the model's classes into the set's, by name, and drops the
// detections of those that the set lacks.
func inClassesOf(set *dataset.Set, found []dataset.Detection, known []dataset.Class) []dataset.Detection {
	matches := data.MatchClasses(known, set.Classes)
	for i := range found {
		found[i].Class = matches[found[i].Class]
	}
	return slices.DeleteFunc(found, func(d dataset.Detection) bool { return d.Class < 0 })
}

// evaluate scores detections by the set's own protocol.
func evaluate(ctx context.Context, set *dataset.Set, found []dataset.Detection, masks bool) (s Score, err error) {
	if s.Boxes, err = metrics.Evaluate(ctx, set, found, metrics.Settings{}); err != nil {
		return s, err
	}
	switch s.Detections, s.Notes = found, s.Boxes.Notes; {
	case masks && data.CountMasks(set) == 0:
		s.Notes = append(s.Notes, "the images scored on have no masks, so only the boxes are scored")
	case masks:
		if s.Masks, err = metrics.Evaluate(ctx, set, found, metrics.Settings{Masks: true}); err == nil {
			s.Notes = s.Masks.Notes
		}
	}
	return s, err
}
