package leastsq

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	// A search looks at sampleRows rows, which tell σ to 2%, or at rowsPerParameter
	// for each parameter if that is more. Its cost is then independent of the table's length.
	sampleRows, rowsPerParameter = 2000, 50
	// rowsPerLevel is the least that it sees of a rare level: enough for a median.
	rowsPerLevel = 15
)

// Sample returns the model on the rows that a search should look at, and how much
// each of them counts (nil if all alike). The two share their scaling.
func (m *Model) Sample(counts []float64, seed uint64) (*Model, []float64) {
	rows, drawn := drawRows(m.Len(), counts, max(sampleRows, rowsPerParameter*m.Rank()), seed)
	sample := m.subset(rows)
	if len(rows) == countPositive(m.Len(), counts) {
		return sample, drawn
	}
	if rare := m.rareRows(sample.tied(), rows, counts); len(rare) > 0 {
		sample = m.subset(append(rows, rare...))
		if drawn != nil {
			drawn = append(drawn, slices.Repeat([]float64{1}, len(rare))...)
		}
	}
	return sample, drawn
}

// rareRows returns more rows of each level of which the sample has few. A row that
// is off the centre of a tied column counts as of a level too.
func (m *Model) rareRows(tied []bool, sample []int, counts []float64) (rare []int) {
	if m.levels == 0 && !slices.Contains(tied, true) {
		return nil
	}
	// The levels are numbered: tied columns, the categories' baselines, the absorbed.
	seen := make([]int, len(tied)+len(m.categories)+m.levels)
	levelsOf := func(levels []int, i int) []int {
		for j, v := range row(m.x, i) {
			if tied[j] && v != m.centre[j] {
				levels = append(levels, j)
			}
		}
		for k, c := range m.categories {
			if c.levelOf(row(m.x, i)) == 0 {
				levels = append(levels, len(tied)+k)
			}
		}
		if m.level != nil {
			levels = append(levels, len(tied)+len(m.categories)+int(m.level[i]))
		}
		return levels
	}
	var levels []int
	for _, i := range sample {
		for _, level := range levelsOf(levels[:0], i) {
			seen[level]++
		}
	}
	for i := range m.Len() {
		levels = levelsOf(levels[:0], i)
		if weightOf(counts, i) == 0 || !slices.ContainsFunc(levels, func(level int) bool { return seen[level] < rowsPerLevel }) {
			continue
		}
		if _, drawn := slices.BinarySearch(sample, i); !drawn {
			rare = append(rare, i)
			for _, level := range levels {
				seen[level]++
			}
		}
	}
	return rare
}

// tied marks the columns that have one value in half the rows or more, as a level's have.
func (m *Model) tied() []bool {
	atCentre, atZero, tied := make([]int, len(m.centre)), make([]int, len(m.centre)), make([]bool, len(m.centre))
	for i := range m.Len() {
		for j, v := range row(m.x, i) {
			atCentre[j], atZero[j] = atCentre[j]+int(indicator(v == m.centre[j])), atZero[j]+int(indicator(v == 0))
		}
	}
	for j := range tied {
		tied[j] = m.inverse[j] != 0 && 2*max(atCentre[j], atZero[j]) >= m.Len()
	}
	return tied
}

// only returns the scaling of just the tied columns and the absorbed levels, or of
// just the other columns, the amounts.
func (s *scaling) only(tied []bool, levels bool) *scaling {
	part := *s
	part.inverse = slices.Clone(s.inverse)
	for j := range tied {
		part.inverse[j] *= indicator(tied[j] == levels)
	}
	if !levels && s.levels > 0 {
		part.absorbed, part.one = absorbed{}, 1
	}
	return &part
}

// drawRows picks about m of n rows, and says how much each counts (nil if all
// alike). With at most m rows of positive weight it takes those. Otherwise it
// cuts the total weight into m equal strata and draws a row from each, so that
// every part of a sorted table is seen.
func drawRows(n int, weights []float64, m int, seed uint64) (rows []int, counts []float64) {
	if countPositive(n, weights) <= m {
		for i := range n {
			if w := weightOf(weights, i); w > 0 {
				rows, counts = append(rows, i), append(counts, w)
			}
		}
		return rows, nilIfEqual(counts)
	}
	total := float64(n)
	if weights != nil {
		total = floats.Sum(weights)
	}
	rng := rand.New(rand.NewPCG(seed, 0))
	i, reached := 0, weightOf(weights, 0)
	for k := range m {
		point := (float64(k) + rng.Float64()) / float64(m) * total * (1 - 1e-9)
		for reached <= point && i < n-1 {
			i++
			reached += weightOf(weights, i)
		}
		if len(rows) == 0 || rows[len(rows)-1] != i {
			rows, counts = append(rows, i), append(counts, 0)
		}
		counts[len(counts)-1]++
	}
	return rows, nilIfEqual(counts)
}

func countPositive(n int, weights []float64) int {
	for _, w := range weights {
		if w == 0 {
			n--
		}
	}
	return n
}

func nilIfEqual(weights []float64) []float64 {
	if slices.ContainsFunc(weights, func(w float64) bool { return w != weights[0] }) {
		return weights
	}
	return nil
}

// subset returns the model on some of its rows.
func (m *Model) subset(rows []int) *Model {
	part := m.with(m.scaling)
	if len(rows) == m.Len() && slices.IsSorted(rows) {
		return part
	}
	part.y, part.level = make([]float64, len(rows)), nil
	if m.x != nil {
		part.x = mat.NewDense(len(rows), columns(m.x), nil)
	}
	for k, i := range rows {
		copy(row(part.x, k), row(m.x, i))
		if part.y[k] = m.y[i]; m.level != nil {
			part.level = append(part.level, m.level[i])
		}
	}
	return part
}
