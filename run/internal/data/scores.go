package data

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/go-spl/spl/dataset/scores"
)

// ReadScores returns each training image's score in a file of id,score.
func (d *Data) ReadScores(path string) ([]float64, error) {
	file, err := scores.Read(path, scores.Options{})
	if err != nil {
		return nil, err
	}
	d.Notes = append(d.Notes, file.Notes...)
	if d.Training.Images != nil {
		return scoresByRow(file, path, d.Training.Len())
	}
	return file.Align(d.Training.Set)
}

// scoresByRow refuses an id that is no row, since ids that count from 0 would
// otherwise give each image its neighbour's score.
func scoresByRow(file *scores.File, path string, n int) ([]float64, error) {
	byRow, scored := make([]float64, n), make([]bool, n)
	for k, text := range file.IDs {
		id, err := strconv.Atoi(text)
		if err != nil || id < 1 || id > n || scored[id-1] {
			return nil, fmt.Errorf("%s: row %d has the id %q; each image needs one row, with ids from 1 to %d", path, k+1, text, n)
		}
		byRow[id-1], scored[id-1] = file.Scores[k], true
	}
	if i := slices.Index(scored, false); i >= 0 {
		return nil, fmt.Errorf("%s has no score for the image with id %d", path, i+1)
	}
	return byRow, nil
}
