package data

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// holdOut moves a share of the training images to be scored on. It takes that share of
// each class, or of each image's rarest, but leaves every class at least one image.
func (d *Data) holdOut(share float64, seed uint64) error {
	all, rng := d.Training, rand.New(rand.NewPCG(seed, 1))
	groups, order := all.RarestClasses(), rng.Perm(all.Len())
	slices.SortStableFunc(order, func(a, b int) int { return groups[a] - groups[b] })
	held, taken := make([]bool, all.Len()), 0
	for i, id := range order {
		if i > 0 && groups[order[i-1]] == groups[id] && float64(taken)+0.5 <= share*float64(i+1) {
			held[id], taken = true, taken+1
		}
	}
	if taken == 0 {
		return fmt.Errorf("a share of %v holds out none of the %d images, as each class keeps one to train on", share, all.Len())
	}
	d.HeldOut = all.where(func(id int) bool { return held[id] })
	d.keep(func(id int) bool { return !held[id] })
	d.Notes = append(d.Notes, fmt.Sprintf("%d of the images are held out: their annotations are not checked, and any wrong ones lower the score", taken))
	return nil
}

// keep narrows the training images down to those wanted.
func (d *Data) keep(wanted func(id int) bool) {
	d.Training = d.Training.where(wanted)
	var spoiled []bool
	for id, wrong := range d.spoiled {
		if wanted(id) {
			spoiled = append(spoiled, wrong)
		}
	}
	d.spoiled = spoiled
}

// where returns the wanted images, which keep their ids.
func (s *Split) where(wanted func(id int) bool) *Split {
	set := *s.Set
	set.Examples = nil
	part := &Split{Set: &set, part: true}
	if s.Images != nil {
		part.Images = ShapeOf(s.Images).blank(0)
		part.Images.Classes = s.Images.Classes
	}
	for id, e := range s.Examples {
		if !wanted(id) {
			continue
		}
		if set.Examples = append(set.Examples, e); s.Images != nil {
			part.Images.Pixels, part.Images.Labels = append(part.Images.Pixels, s.Images.Image(id)...), append(part.Images.Labels, s.Images.Labels[id])
		}
	}
	return part
}

// ByRow reports whether each image's id is its place, from 1.
func (s *Split) ByRow() bool {
	return s.Images != nil && !s.part
}
