package metrics

import "github.com/go-spl/spl/dataset"

// cityscapesOverlaps keeps the last bits of the official script's thresholds.
var cityscapesOverlaps = [10]float64{
	0.5, 0.55, 0.6000000000000001, 0.6500000000000001, 0.7000000000000002,
	0.7500000000000002, 0.8000000000000003, 0.8500000000000003, 0.9000000000000004, 0.9500000000000004,
}

const fewestPixels = 100

func tooSmall(o object) bool           { return o.size < fewestPixels }
func countsInCityscapes(o object) bool { return !o.ignored && !tooSmall(o) }

// scoreCityscapes follows the benchmark's evalInstanceLevelSemanticLabeling.
func scoreCityscapes(c *class) classScore {
	objects := c.count(countsInCityscapes)
	if objects == 0 {
		return classScore{}
	}
	verdicts, taken := make([]verdict, len(c.ranked)), make([]levels, len(c.objects))
	for i, d := range c.detections {
		verdicts[i] = matchCityscapes(c, d, taken)
	}
	var ap [len(cityscapesOverlaps)]float64
	for t := range ap {
		ap[t] = trapezoids(c.ranked, verdicts, t, objects)
	}
	return classScore{objects: objects, Precision: overTenOverlaps(ap)}
}

func matchCityscapes(c *class, d detection, taken []levels) (v verdict) {
	area := d.Box.Area()
	if c.masks {
		if area = float64(d.Mask.Area()); area == 0 {
			return verdict{excused: allLevels}
		}
	}
	candidates, unscored := surroundings(c, d)
	for t, threshold := range cityscapesOverlaps {
		// Cityscapes' own masks are disjoint, so that there is at most one candidate.
		var free candidate
		duplicate := false
		for _, other := range candidates {
			switch {
			case other.iou <= threshold:
			case taken[other.index].has(t):
				duplicate = true
			default:
				free = other.orCloser(free)
			}
		}
		switch {
		case free.iou > 0:
			v.hit.add(t)
			taken[free.index].add(t)
		case !duplicate && unscored > 0 && unscored/area > threshold:
			v.excused.add(t)
		}
	}
	return v
}

// surroundings returns the objects that a detection may hit, and how many of
// its pixels lie on void or on objects of its class that do not count.
func surroundings(c *class, d detection) (candidates []candidate, unscored float64) {
	unscored = float64(voidPixels(d, c.masks))
	for _, o := range c.near(d) {
		overlap := c.overlap(d, o)
		if countsInCityscapes(o) && overlap.iou() > cityscapesOverlaps[0] {
			candidates = append(candidates, candidate{o, overlap.iou()})
		}
		// The official script, too, counts a small group twice.
		if o.ignored {
			unscored += overlap.shared
		}
		if tooSmall(o) {
			unscored += overlap.shared
		}
	}
	return candidates, unscored
}

func voidPixels(d detection, masks bool) int {
	void := d.example.Void
	switch {
	case void == nil:
		return 0
	case masks:
		return void.Intersection(d.Mask)
	}
	width, height := void.Size()
	clamp := func(x float64, side int) float64 { return min(max(x, 0), float64(side)) }
	left, right := clamp(d.Box.X, width), clamp(d.Box.MaxX(), width)
	top, bottom := clamp(d.Box.Y, height), clamp(d.Box.MaxY(), height)
	box, err := dataset.MaskFromPolygons(width, height, [][]float64{{left, top, right, top, right, bottom, left, bottom}})
	if err != nil {
		panic(err) // a rectangle inside an existing mask's image is always valid
	}
	return void.Intersection(box)
}

// trapezoids returns the area under the raw curve, from a precision of 1 at no
// recall. Detections with equal scores make one point, so their order is of no account.
func trapezoids(ranked []detection, verdicts []verdict, t, objects int) float64 {
	var area, hits, counted, lastHits float64
	lastPrecision := 1.0
	for i, v := range verdicts {
		if !v.excused.has(t) {
			counted++
		}
		if v.hit.has(t) {
			hits++
		}
		if counted == 0 || i+1 < len(ranked) && ranked[i+1].Score == ranked[i].Score {
			continue
		}
		precision := hits / counted
		area += (hits - lastHits) * (precision + lastPrecision) / 2
		lastHits, lastPrecision = hits, precision
	}
	return area / float64(objects)
}
