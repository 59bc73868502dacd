// Package ranking joins a table of search results with tables of their features.
package ranking

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/go-spl/spl/dataset"
)

// Columns say what the tables' columns are. Messages call them by the flags of spl rerank.
type Columns struct {
	ID          string   // joins the tables
	Score, Rank string   // the ranking's column in which higher, or else lower, is better; by default the one so named
	Exclude     []string // the modalities' columns that are no features
	Standardize bool     // gives every feature the mean 0 and the deviation 1
}

// A Ranking is one query's items, in the order of its table's rows.
type Ranking struct {
	IDs        []string
	Scores     []float64    // higher is better
	Modalities []*mat.Dense // each with a row for each item
	Notes      []string     // what was assumed, for the user
}

// Ranks returns each item's place in the first ranking, from 1.
func (in *Ranking) Ranks() []int {
	sorted, ranks := slices.Sorted(slices.Values(in.Scores)), make([]int, len(in.Scores))
	slices.Reverse(sorted)
	for i, score := range in.Scores { // tied items share the best of their places
		better, _ := slices.BinarySearchFunc(sorted, score, func(a, b float64) int { return cmp.Compare(b, a) })
		ranks[i] = better + 1
	}
	return ranks
}

// Join gives the items of a ranking their features from a table for each modality.
func Join(ranking *dataset.Table, modalities []*dataset.Table, f Columns) (in *Ranking, err error) {
	in = &Ranking{Notes: ranking.Notes()}
	if in.IDs, _, err = f.ids(ranking); err != nil {
		return nil, err
	}
	if in.Scores, err = f.firstScores(ranking); err != nil {
		return nil, err
	}
	if len(ranking.Names()) == 1 {
		in.Notes = append(in.Notes, ranking.Source()+" has ids alone, so its first row is taken as the best")
	}
	unseen := slices.Clone(f.Exclude)
	for _, t := range modalities {
		if err := in.join(t, f); err != nil {
			return nil, err
		}
		unseen = slices.DeleteFunc(unseen, t.Has)
	}
	if len(unseen) > 0 {
		return nil, fmt.Errorf("no modality has the column %q that --exclude names", unseen[0])
	}
	return in, nil
}

// ids returns the id of each row, and the row of each id.
func (f Columns) ids(t *dataset.Table) (ids []string, rows map[string]int, err error) {
	if ids, err = t.Labels(f.ID); !t.Has(f.ID) {
		err = fmt.Errorf("%w (see --id)", err)
	}
	rows = make(map[string]int, len(ids))
	for row, id := range ids {
		if id == "" {
			return nil, nil, fmt.Errorf("%s: row %d has no id in the column %q", t.Source(), row+1, f.ID)
		}
		if first, repeated := rows[id]; repeated {
			return nil, nil, fmt.Errorf("%s: rows %d and %d both have the id %q; a table holds one query's items, each once", t.Source(), first+1, row+1, id)
		}
		rows[id] = row
	}
	return ids, rows, err
}

// firstScores returns scores that are higher for the better items.
func (f Columns) firstScores(t *dataset.Table) (scores []float64, err error) {
	switch {
	case f.Score != "" || f.Rank == "" && t.Has("score") && !t.Has("rank"):
		return t.Numbers(cmp.Or(f.Score, "score"))
	case f.Rank != "" || t.Has("rank"):
		scores, err = t.Numbers(cmp.Or(f.Rank, "rank"))
	case len(t.Names()) == 1:
		for row := range t.Len() {
			scores = append(scores, float64(row))
		}
	default:
		return nil, fmt.Errorf("%s has no column score or rank among %.200s; name one with --score (higher is better) or --rank (lower is better)",
			t.Source(), strings.Join(t.Names(), ", "))
	}
	for i := range scores {
		scores[i] = -scores[i]
	}
	return scores, err
}

// join adds a table's features as a modality.
func (in *Ranking) join(t *dataset.Table, f Columns) error {
	_, rows, idErr := f.ids(t)
	all, names, err := f.features(t)
	if err = cmp.Or(idErr, err); err != nil {
		return err
	}
	x := mat.NewDense(len(in.IDs), all.RawMatrix().Cols, nil)
	for i, id := range in.IDs {
		row, ok := rows[id]
		if !ok {
			return fmt.Errorf("%s has no row for the id %q, which is in row %d of the ranking", t.Source(), id, i+1)
		}
		x.SetRow(i, all.RawRowView(row))
	}
	in.Modalities, in.Notes = append(in.Modalities, x), append(in.Notes, t.Notes()...)
	for _, name := range []string{cmp.Or(f.Score, "score"), cmp.Or(f.Rank, "rank")} {
		if own, _ := t.Lookup(name); slices.Contains(names, own) {
			in.Notes = append(in.Notes, fmt.Sprintf("%s: the column %q is named like a ranking, but was taken as a feature (see --exclude)", t.Source(), own))
		}
	}
	if f.Standardize {
		standardizeColumns(x)
	} else if j := dominantColumn(x); j >= 0 {
		in.Notes = append(in.Notes, fmt.Sprintf("%s: the column %q has over 99%% of the variance, so the others hardly count (see --standardize)", t.Source(), names[j]))
	}
	return nil
}

// features returns all the columns but the id, any row names and those excluded.
func (f Columns) features(t *dataset.Table) (x *mat.Dense, kept []string, err error) {
	kept = t.Names()
	if t.HasRowNames() {
		kept = kept[1:]
	}
	for _, name := range append([]string{f.ID}, f.Exclude...) {
		own, err := t.Lookup(name)
		if _, notNumber := strconv.Atoi(name); err == nil && notNumber == nil && own != name { // in each table it would be another column
			return nil, nil, fmt.Errorf("%s: give the column %q by its name", t.Source(), name)
		}
		kept = slices.DeleteFunc(kept, func(other string) bool { return other == own })
	}
	chosen := make([]dataset.Feature, len(kept))
	for j, name := range kept {
		chosen[j].Name = name
	}
	if len(chosen) == 0 {
		return nil, nil, fmt.Errorf("%s has no column of features", t.Source())
	}
	x, err = t.Encode(chosen)
	return x, kept, err
}

// dominantColumn returns the column that drowns the others that vary, or -1.
func dominantColumn(x *mat.Dense) int {
	variances, varying := make([]float64, x.RawMatrix().Cols), 0
	for j := range variances {
		if column := mat.Col(nil, j, x); floats.Min(column) < floats.Max(column) {
			variances[j] = stat.PopVariance(column, nil)
			varying++
		}
	}
	if varying < 2 || !(floats.Max(variances) > 0.99*floats.Sum(variances)) {
		return -1
	}
	return floats.MaxIdx(variances)
}

func standardizeColumns(x *mat.Dense) {
	rows, columns := x.Dims()
	column := make([]float64, rows)
	for j := range columns {
		mean, deviation := stat.PopMeanStdDev(mat.Col(column, j, x), nil)
		if floats.Min(column) == floats.Max(column) {
			deviation = 1
		}
		for i, v := range column {
			x.Set(i, j, (v-mean)/deviation)
		}
	}
}
