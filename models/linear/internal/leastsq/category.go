package leastsq

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// absorbFrom is the number of columns from which a category is absorbed. Fewer
// cost little as ordinary columns.
const absorbFrom = 20

// A category is a run of 0/1 columns with at most one 1 in a row. Level 0 is the
// baseline, which has none, and level k has its 1 in the run's k-th column.
type category struct{ first, levels int }

func (c category) levelOf(x []float64) int { return 1 + slices.Index(x[c.first:c.first+c.levels-1], 1) }

// absorbed describes the absorbed category. It has no levels if there is none.
type absorbed struct {
	category
	reference int   // the level whose intercept is the model's
	empty     []int // the levels without a row of positive weight
}

// column returns the place among the data's columns of the j-th that is not absorbed.
func (a absorbed) column(j int) int {
	if a.levels > 0 && j >= a.first {
		return j + a.levels - 1
	}
	return j
}

// findCategories returns the categories among the columns of x.
func findCategories(x *mat.Dense) (found []category) {
	p := columns(x)
	if p == 0 {
		return nil
	}
	// clash[j] is the last column before j that has a 1 in the same row.
	other, clash, left := make([]bool, p), slices.Repeat([]int{-1}, p), p
	for i := 0; i < x.RawMatrix().Rows && left > 0; i++ {
		previous := -1
		for j, v := range x.RawRowView(i) {
			switch {
			case v == 0 || other[j]:
			case v == 1:
				clash[j], previous = max(clash[j], previous), j
			default:
				other[j], left = true, left-1
			}
		}
	}
	for j := 0; j < p; j++ {
		if first := j; !other[j] {
			for j+1 < p && !other[j+1] && clash[j+1] < first {
				j++
			}
			found = append(found, category{first, j - first + 2})
		}
	}
	return found
}

// absorb takes the largest category out of the columns, if it is large enough.
func (m *Model) absorb(weights []float64) {
	if len(m.categories) == 0 {
		return
	}
	c := slices.MaxFunc(m.categories, func(a, b category) int { return cmp.Compare(a.levels, b.levels) })
	if c.levels-1 < absorbFrom {
		return
	}
	level, seen := make([]int32, m.Len()), make([]bool, c.levels)
	for i := range level {
		level[i] = int32(c.levelOf(m.x.RawRowView(i)))
		seen[level[i]] = seen[level[i]] || weightOf(weights, i) > 0
	}
	if m.noIntercept && slices.Contains(level, 0) { // the baseline has no intercept of its own
		return
	}
	m.category, m.level = c, level
	for k, has := range seen {
		if !has {
			m.empty = append(m.empty, k)
		} else if !seen[0] {
			m.reference = k
		}
	}
	m.categories = slices.DeleteFunc(m.categories, func(other category) bool { return other == c })
	for k, other := range m.categories {
		if other.first > c.first {
			m.categories[k].first -= c.levels - 1
		}
	}
	all := m.x
	if m.x = nil; m.columns > c.levels-1 {
		m.x = mat.NewDense(m.Len(), m.columns-c.levels+1, nil)
		for i := range level {
			copy(m.x.RawRowView(i), all.RawRowView(i)[:c.first])
			copy(m.x.RawRowView(i)[c.first:], all.RawRowView(i)[c.first+c.levels-1:])
		}
	}
}
