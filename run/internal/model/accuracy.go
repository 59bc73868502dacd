package model

import (
	"cmp"
	"context"
	"math"
	"path/filepath"
	"strconv"

	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/run/internal/data"
)

// confusions counts images by their label and the class that the model gives them.
type confusions map[[2]int]int

// Score rates a classifier. The loss leaves out the images of classes that it does not know.
func (c *classifier) Score(ctx context.Context, all bool) (Score, error) {
	set, most := c.job.HeldOut, c.job.HeldOut.Len()
	if !all {
		most = cmp.Or(c.sample, most)
	}
	ids, known := data.Evenly(set.Len(), most), data.MatchClasses(set.Classes, c.job.Training.Classes)
	confusion, seen := confusions{}, 0
	var right, loss, scored float64
	err := c.each(ctx, c.heldOut, ids, func(logits []float32) {
		label, g := set.Examples[ids[seen]].Objects[0].Class, likeliest(logits)
		confusion[[2]int{label, g.class}]++
		if seen++; known[label] == g.class {
			right++
		}
		if known[label] >= 0 {
			loss, scored = loss+float64(logits[g.class]-logits[known[label]])-math.Log(g.probability), scored+1
		}
	})
	score := Score{Accuracy: new(right / float64(len(ids))), confusion: confusion, PerClass: map[string]float64{}}
	if scored > 0 {
		score.Loss = new(loss / scored)
	}
	sizes := make([]int, len(set.Classes))
	for pair, n := range confusion {
		sizes[pair[0]] += n
	}
	for label, size := range sizes {
		if size > 0 {
			score.PerClass[set.Classes[label].Name] = float64(confusion[[2]int{label, known[label]}]) / float64(size)
		}
	}
	return score, err
}

// mostConfused is the most classes for which the matrix, of their number squared, is written.
const mostConfused = 2000

// writeConfusion writes a row for each held-out label, and a column for each class of the model.
func (c *classifier) writeConfusion(dir string, confusion confusions) error {
	if confusion == nil || c.known.Classes > mostConfused {
		return nil
	}
	header, labels := []string{"label"}, c.job.HeldOut.Classes
	for _, class := range c.job.Training.Classes {
		header = append(header, output.Text(class.Name))
	}
	return output.CSVFile(filepath.Join(dir, confusionFile), header, len(labels), func(label int) []string {
		row := []string{output.Text(labels[label].Name)}
		for class := range c.known.Classes {
			row = append(row, strconv.Itoa(confusion[[2]int{label, class}]))
		}
		return row
	})
}
