package audit

import (
	"fmt"
	"math"

	"github.com/go-spl/spl/dataset"
)

// Detections returns the findings in a set of boxes, the surest first, given a
// detector's output for its images. Scores must lie between 0 and 1. Keep those from
// about 0.05, since a weak detection still supports an annotation.
//
// Each annotation is matched with one detected object. A finding's score is the
// detector's evidence against the annotation, times its reliability on that class,
// which is its agreement with the whole set. So a class that it has not learned gets
// low scores. Crowds and difficult objects get no findings.
func Detections(set *dataset.Set, detections []dataset.Detection) ([]Finding, error) {
	if len(detections) == 0 {
		return nil, nil
	}
	byImage := make([][]dataset.Detection, set.Len())
	for k, d := range detections {
		switch {
		case d.Image < 0 || d.Image >= set.Len() || d.Class < 0 || d.Class >= len(set.Classes):
			return nil, fmt.Errorf("detection %d has image %d and class %d, in a set of %d images and %d classes", k+1, d.Image, d.Class, set.Len(), len(set.Classes))
		case !isProbability(d.Score):
			return nil, fmt.Errorf("detection %d has the score %v; it must be a probability, from 0 to 1", k+1, d.Score)
		case d.Score > 0 && !d.Box.Empty():
			byImage[d.Image] = append(byImage[d.Image], d)
		}
	}
	a := auditor{classes: set.ClassNames(), reliability: make([]reliability, len(set.Classes))}
	for class := range a.reliability {
		a.reliability[class].scores = map[int]float64{}
	}
	matchings := make([]matching, set.Len())
	for i := range matchings {
		e := &set.Examples[i]
		if len(e.Objects) == 1 && e.Objects[0].Box.Empty() {
			return nil, fmt.Errorf("image %s is annotated with a class and not with boxes, so it needs probabilities to compare with", e.ID)
		}
		matchings[i] = match(e, byImage[i])
		a.observe(matchings[i])
	}
	var findings []Finding
	for _, m := range matchings {
		findings = append(findings, a.examine(m)...)
	}
	return ranked(findings), nil
}

// A rate is a weighted mean of values from 0 to 1. It starts from one value of 1 and
// one of 0 (Laplace's rule), so a class with few objects is not taken for reliable.
type rate struct{ sum, weight float64 }

func (r *rate) add(value, weight float64) { r.sum, r.weight = r.sum+value*weight, r.weight+weight }

func (r rate) mean() float64 { return (r.sum + 1) / (r.weight + 2) }

// reliability is the detector's agreement with the annotations of one class.
type reliability struct {
	recall    rate            // its objectness on them
	precision rate            // the share of its objects of that class that are annotated
	scores    map[int]float64 // the sum of its scores on them, by class
}

// tells returns how well the detector tells the annotations of one class from another class.
// It may mistake kings for queens, and still be trusted when it takes one for a pawn.
func (a auditor) tells(class, other int) float64 {
	r := a.reliability[class]
	return r.recall.mean() * rate{r.scores[class], r.scores[class] + r.scores[other]}.mean()
}

type auditor struct {
	classes     []string
	reliability []reliability
}

func (a auditor) observe(m matching) {
	for j, o := range m.Objects {
		if o.Ignored() {
			continue
		}
		r, objectness := &a.reliability[o.Class], 0.0
		if c := m.matches[j]; c != nil {
			objectness = c.objectness()
			for _, d := range c.detections {
				r.scores[d.Class] += d.Score
			}
		}
		r.recall.add(objectness, 1)
	}
	for _, c := range m.candidates {
		annotated := 0.0
		if c.annotation >= 0 {
			annotated = 1
		}
		// Squared, so that the many weak detections do not decide it.
		a.reliability[c.best().Class].precision.add(annotated, c.objectness()*c.objectness())
	}
}

// examine returns an image's findings. They share the blame: the likelier it is that
// the whole annotation is wrong, the less each box's own finding counts.
func (a auditor) examine(m matching) []Finding {
	var findings []Finding
	var misplaced, placed float64 // expected numbers of boxes
	for j, o := range m.Objects {
		if o.Ignored() {
			continue
		}
		f := a.examineBox(m, j)
		if findings = append(findings, f); f.Kind != WrongClass {
			misplaced += f.Score
		}
		if c := m.matches[j]; c != nil && c.iou(o) >= matchIoU {
			placed += c.objectness()
		}
	}
	for _, c := range m.candidates {
		if c.annotation < 0 {
			findings = append(findings, a.examineObject(m, c))
		}
	}
	// One misplaced box is a fault of its own. The odds against the image reach even
	// when the others are a third of all boxes, as some fit any image by chance.
	excess := max(0, misplaced-1)
	whole := excess * excess / (excess*excess + placed*placed/4 + 1)
	findings = append(findings, Finding{Kind: WrongImage})
	for k := range findings {
		findings[k].ID, findings[k].File = m.ID, m.File
		findings[k].Score *= 1 - whole
	}
	findings[len(findings)-1].Score = whole
	return ranked(findings)
}

const (
	// duplicateIoU is the overlap from which two boxes of a class are one drawn twice.
	// Separate objects seldom reach it, even in a crowd.
	duplicateIoU = 0.8
	// Detectors miss objects far more often than annotators invent them. So seeing
	// nothing counts as recall to this power: even odds at a recall of 0.84.
	absencePower = 4
)

// examineBox returns the likeliest fault of one annotation.
func (a auditor) examineBox(m matching, j int) Finding {
	o, c := m.Objects[j], m.matches[j]
	r := a.reliability[o.Class]
	f := Finding{Kind: Spurious, Label: a.classes[o.Class], Box: o.Box}
	var support, nearby float64 // the best scores of its class: on it, and fading with distance
	for _, d := range m.detections {
		if d.Class != o.Class {
			continue
		}
		iou := o.Box.IoU(d.Box)
		if nearby = max(nearby, d.Score*min(1, iou/matchIoU)); iou >= matchIoU {
			support = max(support, d.Score)
		}
	}
	absence := math.Pow(r.recall.mean(), absencePower)
	if c == nil {
		f.Score = absence * (1 - nearby)
		for k, other := range m.Objects {
			if iou := o.Box.IoU(other.Box); m.matches[k] != nil && other.Class == o.Class && iou >= duplicateIoU {
				f.Score = max(f.Score, iou)
			}
		}
		return f
	}
	f.Score = absence * (1 - c.objectness()) * (1 - support)
	if c.iou(o) < matchIoU {
		if score := r.recall.mean() * c.objectness() * (1 - support); score > f.Score {
			f.Kind, f.Score, f.Suggestion, f.SuggestedBox = WrongBox, score, f.Label, wholePixels(c.best().Box)
		}
		return f
	}
	for _, d := range c.detections {
		if score := a.tells(o.Class, d.Class) * d.Score * (1 - support); d.Class != o.Class && score > f.Score {
			f.Kind, f.Score, f.Suggestion = WrongClass, score, a.classes[d.Class]
		}
	}
	return f
}

// examineObject scores a candidate that has no annotation. So far as it lies within a
// box of its class or a crowd, or such a box within it, it may be a part or a group.
func (a auditor) examineObject(m matching, c *candidate) Finding {
	best, covered := c.best(), 0.0
	for _, o := range m.Objects {
		if o.Crowd || c.score(o.Class) > 0 {
			covered = max(covered, o.Box.Intersection(best.Box)/min(o.Box.Area(), best.Box.Area()))
		}
	}
	return Finding{
		Kind: Missing, Score: a.reliability[best.Class].precision.mean() * c.objectness() * max(0, 1-covered),
		Suggestion: a.classes[best.Class], SuggestedBox: wholePixels(best.Box),
	}
}

// wholePixels rounds a box as annotation tools do, since many readers of VOC take no fractions.
func wholePixels(b dataset.Box) dataset.Box {
	left, top := math.Round(b.X), math.Round(b.Y)
	return dataset.Corners(left, top, max(math.Round(b.MaxX()), left+1), max(math.Round(b.MaxY()), top+1))
}
