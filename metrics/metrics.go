// Package metrics scores an object detector by average precision (AP).
//
// The detections of one class are taken from the most confident down. Each is a
// hit if it overlaps an object that nothing has hit yet, and false if not. Going
// down the list, recall is the share of the objects hit so far, and precision is
// the share of the detections that were hits. AP is the area under precision as
// a function of recall, and a detector's AP is the mean over the classes.
//
// The benchmarks disagree on the rest: how much overlap is enough, what is
// excused, and how the area is measured. A [Protocol] is one benchmark's
// answers, and figures from different protocols cannot be compared.
//
// [Evaluate] scores a whole set, and [ByDifficulty] its easy, medium and hard
// thirds. Both give fractions from 0 to 1, where papers print percentages.
package metrics

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/go-spl/spl/dataset"
)

// Protocol names a benchmark's way of computing AP.
type Protocol string

// The protocols.
const (
	// VOC07 is the Pascal VOC development kit of 2007: an overlap of at least 0.5,
	// and the mean of the best precision at 11 levels of recall.
	VOC07 Protocol = "voc07"

	// VOC is the kit from 2010 on, which takes the whole area in place of 11 points.
	VOC Protocol = "voc"

	// COCO averages the overlaps 0.5, 0.55, …, 0.95, at 101 levels of recall. It
	// reads only the 100 best detections of each class in an image.
	COCO Protocol = "coco"

	// Cityscapes averages the same overlaps, which must be exceeded, and measures
	// the area by trapezoids. It skips objects under 100 pixels, and excuses a
	// detection that lies mostly on those, on groups or on void.
	Cityscapes Protocol = "cityscapes"
)

// Settings say what to measure. The zero value scores boxes by the data's own protocol.
type Settings struct {
	// Protocol defaults to the set's, or to COCO if the set names none.
	Protocol Protocol

	// Masks compares masks in place of boxes. Every detection then needs one.
	Masks bool
}

// Precision is average precision at the usual overlaps.
type Precision struct {
	// AP is the protocol's headline figure: AP50 for VOC07 and VOC, and the mean
	// over ten overlaps for COCO and Cityscapes.
	AP float64

	// AP50 and AP75 ask for an intersection over union of 0.5 and of 0.75.
	AP50, AP75 float64
}

// Result is the score of a detector on a set.
type Result struct {
	Protocol Protocol
	Images   int

	// Precision is the mean over Classes.
	Precision

	// Classes are those with an object to find, in the set's order. The rest have no AP.
	Classes []ClassResult

	// Stats is nil unless the protocol is COCO. Then it has COCO's twelve figures:
	// AP, AP50, AP75; AP for small, medium and large objects; average recall with
	// 1, 10 and 100 detections; and average recall for the three sizes. A figure
	// is −1 if there are no objects of its size.
	Stats []float64

	// Notes says what was assumed or left out, one sentence each. A program should
	// show them to its user.
	Notes []string
}

// ClassResult is the score on one class.
type ClassResult struct {
	Class      int // an index into Set.Classes
	Objects    int // those to be found, without the ones that the protocol ignores
	Detections int // all that were given
	Precision
}

// Evaluate scores the detections, which may be in any order and may be none.
// It changes neither them nor the set. A detection that cannot be scored gives
// a *DetectionError, and a set with no object to find is an error too.
func Evaluate(ctx context.Context, set *dataset.Set, detections []dataset.Detection, settings Settings) (*Result, error) {
	e, err := newEvaluation(set, detections, settings)
	if err != nil {
		return nil, err
	}
	everyImage := make([]int, set.Len())
	for i := range everyImage {
		everyImage[i] = i
	}
	result, err := e.score(ctx, everyImage)
	if err != nil {
		return nil, err
	}
	if len(result.Classes) == 0 {
		return nil, fmt.Errorf("%s has no objects that the %s protocol counts, so there is nothing to find", nameOf(set), e.protocol)
	}
	result.Notes = e.notes(result)
	return result, nil
}

// An evaluation is a checked problem.
type evaluation struct {
	set        *dataset.Set
	detections []dataset.Detection
	protocol   Protocol
	masks      bool
	scoreClass func(*class) classScore
}

func newEvaluation(set *dataset.Set, detections []dataset.Detection, settings Settings) (*evaluation, error) {
	name := cmp.Or(string(settings.Protocol), set.Protocol, string(COCO))
	e := &evaluation{set: set, detections: detections, protocol: Protocol(strings.ToLower(name)), masks: settings.Masks}
	switch e.protocol {
	case VOC07:
		e.scoreClass = func(c *class) classScore { return scoreVOC(c, elevenPoints) }
	case VOC:
		e.scoreClass = func(c *class) classScore { return scoreVOC(c, curve.area) }
	case COCO:
		e.scoreClass = scoreCOCO
	case Cityscapes:
		e.scoreClass = scoreCityscapes
	default:
		return nil, fmt.Errorf("there is no protocol %q; choose %s, %s, %s or %s", name, VOC07, VOC, COCO, Cityscapes)
	}
	return e, e.check()
}

// A classScore is what a protocol makes of one class.
type classScore struct {
	objects int
	Precision
	stats []float64 // COCO's
}

// score evaluates some of the images, as if the set had no others.
func (e *evaluation) score(ctx context.Context, images []int) (*Result, error) {
	result := &Result{Protocol: e.protocol, Images: len(images)}
	var ap, ap50, ap75 mean
	var stats [cocoStats]mean
	for index, c := range e.classes(ctx, images) {
		score := e.scoreClass(c)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if score.objects == 0 {
			continue
		}
		result.Classes = append(result.Classes, ClassResult{index, score.objects, len(c.ranked), score.Precision})
		ap.add(score.AP)
		ap50.add(score.AP50)
		ap75.add(score.AP75)
		for i, value := range score.stats {
			if value != undefined {
				stats[i].add(value)
			}
		}
	}
	result.Precision = Precision{ap.or(0), ap50.or(0), ap75.or(0)}
	if e.protocol == COCO {
		for _, stat := range stats {
			result.Stats = append(result.Stats, stat.or(undefined))
		}
	}
	return result, nil
}

type mean struct{ sum, count float64 }

func (m *mean) add(value float64) { m.sum, m.count = m.sum+value, m.count+1 }

// or returns the mean, or the fallback if nothing was added.
func (m *mean) or(fallback float64) float64 {
	if m.count == 0 {
		return fallback
	}
	return m.sum / m.count
}
