package order

import (
	"cmp"
	"slices"
)

// Ascending returns the indices of the values from the least to the greatest, and
// equal ones in their own order. It sorts, so it takes time n log n.
func Ascending[V cmp.Ordered](values []V) []int { return sorted(values, 1) }

// Descending is [Ascending] from the greatest to the least.
func Descending[V cmp.Ordered](values []V) []int { return sorted(values, -1) }

func sorted[V cmp.Ordered](values []V, sign int) []int {
	// The values travel with their indices, as looking them up would miss the cache.
	type item struct {
		value V
		index int
	}
	items, indices := make([]item, len(values)), make([]int, len(values))
	for i, value := range values {
		items[i] = item{value, i}
	}
	slices.SortFunc(items, func(a, b item) int { return cmp.Or(sign*cmp.Compare(a.value, b.value), a.index-b.index) })
	for i, item := range items {
		indices[i] = item.index
	}
	return indices
}

// Ranks returns each value's place in [Ascending], from 0. Equal values share the
// mean of their places.
func Ranks(values []float64) []float64 {
	indices, ranks := Ascending(values), make([]float64, len(values))
	for from := 0; from < len(indices); {
		to := from + 1
		for to < len(indices) && values[indices[to]] == values[indices[from]] {
			to++
		}
		for _, i := range indices[from:to] {
			ranks[i] = float64(from+to-1) / 2
		}
		from = to
	}
	return ranks
}
