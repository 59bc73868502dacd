package isotonic

import (
	"math"
	"slices"
)

// A DAG is any partial order. Its nodes are the samples, renumbered so that every
// edge points forwards, which keeps related nodes close in memory.
type DAG struct {
	samples []int // by node
	adjacency
}

// An adjacency lists where node u's edges lead: ends[first[u]:first[u+1]].
type adjacency struct{ first, ends []int32 }

// NewDAG returns the order in which each edge's first sample comes before its
// second. If there is none, it returns the samples of one cycle.
func NewDAG(n int, edges [][2]int) (d *DAG, cycle []int) {
	samples, cycle := link(n, edges, func(e [2]int) (int32, int32) { return int32(e[1]), int32(e[0]) }).postorder()
	if cycle != nil {
		slices.Reverse(cycle[1:])
		return nil, cycle
	}
	node := make([]int32, n)
	for u, i := range samples {
		node[i] = int32(u)
	}
	return &DAG{samples, link(n, edges, func(e [2]int) (int32, int32) { return node[e[0]], node[e[1]] })}, nil
}

// link gathers the edges, each of which leads between the nodes that place gives it.
func link(n int, edges [][2]int, place func([2]int) (from, to int32)) adjacency {
	first := make([]int32, n+1)
	for _, e := range edges {
		from, _ := place(e)
		first[from+1]++
	}
	for u := range n {
		first[u+1] += first[u]
	}
	ends, next := make([]int32, first[n]), slices.Clone(first)
	for _, e := range edges {
		from, to := place(e)
		ends[next[from]] = to
		next[from]++
	}
	return adjacency{first, ends}
}

// postorder lists each node after those that its edges lead to, or else a cycle.
func (a adjacency) postorder() (nodes, cycle []int) {
	const unseen, open, closed = 0, 1, 2
	state, next := make([]uint8, len(a.first)-1), slices.Clone(a.first)
	var path []int
	for root := range state {
		if state[root] == unseen {
			path, state[root] = append(path, root), open
		}
		for len(path) > 0 {
			u := path[len(path)-1]
			if next[u] == a.first[u+1] {
				nodes, path, state[u] = append(nodes, u), path[:len(path)-1], closed
				continue
			}
			end := int(a.ends[next[u]])
			next[u]++
			switch state[end] {
			case unseen:
				path, state[end] = append(path, end), open
			case open:
				return nil, path[slices.Index(path, end):]
			}
		}
	}
	return nodes, nil
}

// Len implements [Order].
func (d *DAG) Len() int { return len(d.samples) }

// whole returns all the nodes as one block, which shares the DAG's edges.
func (d *DAG) whole(values []float64) block {
	b := block{vertices: make([]vertex, d.Len()), ends: d.ends, least: math.Inf(-1), most: math.Inf(1)}
	for u, i := range d.samples {
		b.vertices[u] = vertex{value: values[i], sample: int32(i), begin: d.first[u], end: d.first[u+1]}
	}
	return b
}

// Below implements [Order] with one minimum cut.
func (d *DAG) Below(dst, values []float64, level float64) {
	net := newNetwork(d.Len())
	net.cut(d.whole(values), math.Nextafter(level, math.MaxFloat64))
	clear(dst)
	for u, i := range d.samples {
		if net.low(int32(u)) {
			dst[i] = 1
		}
	}
}

// Fit implements [Order]. A minimum cut splits a block of nodes into those whose
// fit is under the block's mean and the rest, and no constraint between the two
// parts binds. A block that does not split is fitted by its mean.
func (d *DAG) Fit(dst, values []float64) {
	whole := d.whole(values)
	whole.ends = slices.Clone(d.ends)
	net, pending := newNetwork(d.Len()), newSplitter(whole)
	for len(pending.blocks) > 0 {
		b := pending.blocks[len(pending.blocks)-1]
		pending.blocks = pending.blocks[:len(pending.blocks)-1]
		mean := b.mean()
		if len(b.vertices) > 1 {
			if low := net.cut(b, mean); low > 0 && low < len(b.vertices) {
				pending.split(b, net, mean)
				continue
			}
		}
		for _, v := range b.vertices {
			dst[v.sample] = mean
		}
	}
}
