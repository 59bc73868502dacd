// Package disjoint finds the connected parts of a graph, edge by edge.
package disjoint

// Sets points each element towards the one that stands for its set.
type Sets []int32

// Reset puts each element in a set of its own.
func (s Sets) Reset() {
	for i := range s {
		s[i] = int32(i)
	}
}

// Find returns the element that stands for i's set.
func (s Sets) Find(i int32) int32 {
	for s[i] != i {
		s[i] = s[s[i]]
		i = s[i]
	}
	return i
}

// Join merges the sets of i and j.
func (s Sets) Join(i, j int32) {
	i, j = s.Find(i), s.Find(j)
	s[max(i, j)] = min(i, j)
}
