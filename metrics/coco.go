package metrics

// COCO's tools compute their thresholds in floating point, and an overlap or a
// recall often falls exactly on one, so these keep the same last bits.
var (
	cocoOverlaps = [10]float64{0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.8999999999999999, 0.95}
	cocoRecalls  = func() (recalls [101]float64) {
		for i := range recalls {
			recalls[i] = float64(i) * 0.01
		}
		return recalls
	}()
)

const (
	cocoStats     = 12
	undefined     = -1
	maxDetections = 100 // of one class in one image
)

// A band is a range of areas. It has both its ends, so 32² is small and medium.
type band struct{ least, most float64 }

// bands holds all, small, medium and large.
var bands = [...]band{{0, 1e10}, {0, 32 * 32}, {32 * 32, 96 * 96}, {96 * 96, 1e10}}

func (b band) has(area float64) bool { return b.least <= area && area <= b.most }
func (b band) counts(o object) bool  { return !o.ignored && b.has(o.size) }

func scoreCOCO(c *class) classScore {
	verdicts, places := matchCOCO(c)
	var precision curve
	var ap [len(bands)]Precision
	var recall [len(bands)]float64
	for b, band := range bands {
		ap[b].AP, recall[b] = undefined, undefined
		if precision.objects = c.count(band.counts); precision.objects == 0 {
			continue
		}
		var byOverlap [len(cocoOverlaps)]float64
		for t := range byOverlap {
			precision.trace(verdicts[b], t)
			byOverlap[t] = precision.sample(cocoRecalls[:])
		}
		ap[b], recall[b] = overTenOverlaps(byOverlap), averageRecall(verdicts[b], places, maxDetections, precision.objects)
	}
	objects := c.count(bands[0].counts)
	if objects == 0 {
		return classScore{}
	}
	return classScore{objects, ap[0], []float64{
		ap[0].AP, ap[0].AP50, ap[0].AP75, ap[1].AP, ap[2].AP, ap[3].AP,
		averageRecall(verdicts[0], places, 1, objects), averageRecall(verdicts[0], places, 10, objects), recall[0],
		recall[1], recall[2], recall[3],
	}}
}

// averageRecall returns the share of the objects that the first few detections
// of each image hit, averaged over the thresholds.
func averageRecall(verdicts []verdict, places []int, first, objects int) float64 {
	hits := 0
	for i, v := range verdicts {
		if places[i] < first {
			hits += v.hit.count()
		}
	}
	return float64(hits) / float64(objects*len(cocoOverlaps))
}

// matchCOCO returns the verdicts in each band, and each detection's place in its image, from 0.
func matchCOCO(c *class) (verdicts [len(bands)][]verdict, places []int) {
	var taken [len(bands)][]levels
	for b := range bands {
		verdicts[b], taken[b] = make([]verdict, len(c.ranked)), make([]levels, len(c.objects))
	}
	places = make([]int, len(c.ranked))
	seen := map[int]int{}
	var candidates []candidate
	for i, d := range c.detections {
		places[i] = seen[d.Image]
		seen[d.Image]++
		if places[i] >= maxDetections {
			for b := range bands {
				verdicts[b][i].excused = allLevels
			}
			continue
		}
		candidates = appendCOCOCandidates(candidates[:0], c, d)
		area := d.Box.Area()
		if d.BoxFromMask && d.Mask != nil {
			area = float64(d.Mask.Area())
		}
		for b, band := range bands {
			v := band.match(candidates, taken[b])
			if !band.has(area) { // a false detection counts only in the band of its own size
				v.excused = ^v.hit
			}
			verdicts[b][i] = v
		}
	}
	return verdicts, places
}

// appendCOCOCandidates keeps only the objects that pass the lowest threshold.
// Most detections have none or one, which is what makes matching quick.
func appendCOCOCandidates(candidates []candidate, c *class, d detection) []candidate {
	for _, o := range c.near(d) {
		overlap := c.overlap(d, o)
		iou := overlap.iou()
		if o.Crowd {
			iou = overlap.inside()
		}
		if iou >= cocoOverlaps[0] {
			candidates = append(candidates, candidate{o, iou})
		}
	}
	return candidates
}

// match gives a detection the free object that it overlaps most, or the last of
// equals. One that does not count is a last resort, and excuses the detection.
func (b band) match(candidates []candidate, taken []levels) (v verdict) {
	if len(candidates) == 0 {
		return v
	}
	for t, threshold := range cocoOverlaps {
		var counted, other candidate
		for _, c := range candidates {
			switch {
			case c.iou < threshold, taken[c.index].has(t):
			case !b.counts(c.object):
				other = c.orCloser(other)
			default:
				counted = c.orCloser(counted)
			}
		}
		switch {
		case counted.iou > 0:
			v.hit.add(t)
			taken[counted.index].add(t)
		case other.iou > 0:
			v.excused.add(t)
			if !other.ignored { // a crowd excuses any number, and an object of another size only one
				taken[other.index].add(t)
			}
		}
	}
	return v
}
