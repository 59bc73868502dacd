package audit

import (
	"cmp"
	"slices"

	"github.com/go-spl/spl/dataset"
)

const (
	// matchIoU is the usual overlap from which two boxes are on one object.
	matchIoU = 0.5
	// nearIoU is the least overlap of a misplaced box with its object. One that is off
	// by half its size in both directions has 0.14.
	nearIoU = 0.1
)

// A candidate is an object as the detector sees it. Detectors suppress overlaps
// within each class, so one object has a detection for each class that it might be.
type candidate struct {
	detections []dataset.Detection // the surest first, and one for each class
	annotation int                 // the index of the one matched with it, or −1
}

func (c *candidate) best() dataset.Detection { return c.detections[0] }

func (c *candidate) score(class int) float64 {
	for _, d := range c.detections {
		if d.Class == class {
			return d.Score
		}
	}
	return 0
}

// objectness is the probability that it is of any class.
func (c *candidate) objectness() float64 {
	none := 1.0
	for _, d := range c.detections {
		none *= 1 - d.Score
	}
	return 1 - none
}

// iou takes the box of the annotation's own class too, if that is a serious contender.
func (c *candidate) iou(o dataset.Object) float64 {
	iou := o.Box.IoU(c.best().Box)
	for _, d := range c.detections[1:] {
		if d.Class == o.Class && d.Score >= c.best().Score/2 {
			iou = max(iou, o.Box.IoU(d.Box))
		}
	}
	return iou
}

// A matching pairs one image's annotations with its candidates, one to one.
type matching struct {
	*dataset.Example
	detections []dataset.Detection
	candidates []*candidate
	matches    []*candidate // by annotation; nil for one that has none
}

func match(e *dataset.Example, detections []dataset.Detection) matching {
	m := matching{Example: e, detections: detections, candidates: group(detections), matches: make([]*candidate, len(e.Objects))}
	type pair struct {
		annotation int
		*candidate
		quality float64
	}
	var pairs []pair
	for j, o := range e.Objects {
		for _, c := range m.candidates {
			if o.Crowd || o.Box.IoU(c.best().Box) < nearIoU {
				continue
			}
			// Pairs that are on one object come first. Among those, and among the
			// rest, a better overlap, a surer object and the same class count.
			iou := c.iou(o)
			quality := iou * (c.objectness() + c.score(o.Class)) / 2
			if iou >= matchIoU {
				quality++
			}
			pairs = append(pairs, pair{j, c, quality})
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(b.quality, a.quality) })
	for _, p := range pairs {
		if m.matches[p.annotation] == nil && p.candidate.annotation < 0 {
			m.matches[p.annotation], p.candidate.annotation = p.candidate, p.annotation
		}
	}
	return m
}

// group is non-maximum suppression across the classes, which keeps what it suppresses.
func group(detections []dataset.Detection) (candidates []*candidate) {
	slices.SortStableFunc(detections, func(a, b dataset.Detection) int { return cmp.Compare(b.Score, a.Score) })
	for _, d := range detections {
		var nearest *candidate
		most := matchIoU
		for _, c := range candidates {
			if iou := d.Box.IoU(c.best().Box); iou >= most {
				nearest, most = c, iou
			}
		}
		if nearest == nil {
			candidates = append(candidates, &candidate{detections: []dataset.Detection{d}, annotation: -1})
		} else if nearest.score(d.Class) == 0 {
			nearest.detections = append(nearest.detections, d)
		}
	}
	return candidates
}
