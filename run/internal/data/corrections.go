package data

import (
	"fmt"

	"github.com/go-spl/spl/audit"
)

// correct makes the changes that a reviewer has accepted in the training images, if path is not empty.
func (d *Data) correct(path string) (err error) {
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
	d.confirmed = map[string]bool{}
	for id, e := range corrected.Examples {
		d.confirmed[e.ID] = confirmed[id]
	}
	before := d.Training
	d.keep(func(id int) bool {
		_, left := d.confirmed[before.Examples[id].ID]
		return left
	})
	if d.Training.Set = corrected; d.Training.Images != nil {
		d.Training.Images.Labels = d.Training.Labels()
	}
	d.Notes, d.spoiled = append(d.Notes, corrected.Notes[len(before.Notes):]...), nil
	return nil
}

// Confirmed returns the training images that a reviewer has vouched for.
func (d *Data) Confirmed() (ids []int) {
	for id, e := range d.Training.Examples {
		if d.confirmed[e.ID] {
			ids = append(ids, id)
		}
	}
	return ids
}
