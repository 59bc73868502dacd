package data

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// choose returns the ids of a share of the images. It takes that share of each class,
// or of each image's rarest, but leaves every class at least one image.
func (s *Split) choose(share float64, seed uint64) map[string]bool {
	groups, order := s.RarestClasses(), rand.New(rand.NewPCG(seed, 1)).Perm(s.Len())
	slices.SortStableFunc(order, func(a, b int) int { return groups[a] - groups[b] })
	chosen := map[string]bool{}
	for i, id := range order {
		if i > 0 && groups[order[i-1]] == groups[id] && float64(len(chosen))+0.5 <= share*float64(i+1) {
			chosen[s.Examples[id].ID] = true
		}
	}
	return chosen
}

// holdOut moves the training images with the given ids to be scored on.
func (d *Data) holdOut(held map[string]bool) error {
	all := d.Training
	if d.HeldOut = all.where(func(id int) bool { return held[all.Examples[id].ID] }); d.HeldOut.Len() == 0 {
		return fmt.Errorf("the share holds out none of the %d images, as each class keeps one to train on", all.Len())
	}
	d.keep(func(id int) bool { return !held[all.Examples[id].ID] })
	d.Notes = append(d.Notes, fmt.Sprintf("%d of the images are held out: their annotations are not checked, and any wrong ones lower the score", d.HeldOut.Len()))
	return nil
}

// keep narrows the training images down to those wanted.
func (d *Data) keep(wanted func(id int) bool) {
	var spoiled []bool
	for id, wrong := range d.spoiled {
		if wanted(id) {
			spoiled = append(spoiled, wrong)
		}
	}
	d.Training, d.spoiled = d.Training.where(wanted), spoiled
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
