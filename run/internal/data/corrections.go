package data

import (
	"fmt"

	"github.com/go-spl/spl/audit"
)

// Correct makes the changes that a reviewer has accepted in the training images, if path is not empty.
func (d *Data) Correct(path string, needs Needs) (err error) {
	if path == "" {
		return nil
	}
	if d.Corrections, err = audit.ReadCorrections(path); err != nil {
		return err
	}
	corrected, confirmed, err := audit.Apply(d.Training.Set, d.Corrections)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	left := map[string]bool{}
	for id, e := range corrected.Examples {
		if left[e.ID] = true; confirmed[id] {
			d.Confirmed = append(d.Confirmed, id)
		}
	}
	before := d.Training
	d.keep(func(id int) bool { return left[before.Examples[id].ID] })
	if d.Training.Set = corrected; d.Training.Images != nil {
		d.Training.Images.Labels = d.Training.Labels()
	}
	d.Notes, d.spoiled = append(d.Notes, corrected.Notes[len(before.Notes):]...), nil
	return d.suit(needs)
}
