package metrics

var vocOverlaps = [...]float64{0.5, 0.75}

// vocRecalls is the kit's 0:0.1:1. MATLAB counts the first half of a range up
// from its start and the second half down from its end, which leaves one value
// a bit too high: a recall of exactly 3/10 does not reach it.
var vocRecalls = []float64{0, 0.1, 0.2, 0.30000000000000004, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1}

func elevenPoints(c curve) float64 { return c.sample(vocRecalls) }

// scoreVOC follows the kit's VOCevaldet. The kit adds 1 to each width and
// height, as its corners are inclusive; a dataset.Box already has that pixel.
func scoreVOC(c *class, integrate func(curve) float64) classScore {
	precision := curve{objects: c.count(func(o object) bool { return !o.ignored })}
	if precision.objects == 0 {
		return classScore{}
	}
	verdicts := matchVOC(c)
	var ap [len(vocOverlaps)]float64
	for t := range ap {
		precision.trace(verdicts, t)
		ap[t] = integrate(precision)
	}
	return classScore{objects: precision.objects, Precision: Precision{AP: ap[0], AP50: ap[0], AP75: ap[1]}}
}

// matchVOC judges a detection by the one object that it overlaps most. If that
// is taken, the detection is false, even though another object might have done.
func matchVOC(c *class) []verdict {
	verdicts, taken := make([]verdict, len(c.ranked)), make([]levels, len(c.objects))
	for i, d := range c.detections {
		var nearest candidate
		for _, o := range c.near(d) {
			if iou := c.overlap(d, o).iou(); iou > nearest.iou {
				nearest = candidate{o, iou}
			}
		}
		for t, threshold := range vocOverlaps {
			switch {
			case nearest.iou < threshold:
			case nearest.ignored:
				verdicts[i].excused.add(t)
			case !taken[nearest.index].has(t):
				verdicts[i].hit.add(t)
				taken[nearest.index].add(t)
			}
		}
	}
	return verdicts
}
