package isotonic

import "github.com/go-spl/spl/spcl/internal/disjoint"

// A block is a part of a DAG that can be fitted on its own. Its nodes are
// numbered from 0 and lie side by side, so a small block stays in the cache.
type block struct {
	vertices []vertex
	ends     []int32
	// The bounds on its fit come from earlier cuts. They keep rounding from breaking the order.
	least, most float64
}

// A vertex is a node's sample and value. Its edges lead to ends[begin:end].
type vertex struct {
	value              float64
	sample, begin, end int32
}

func (b *block) successors(v *vertex) []int32 { return b.ends[v.begin:v.end] }

// mean is within the bounds and exact for equal values, and does not overflow.
func (b *block) mean() float64 {
	base, sum, share := b.vertices[0].value, 0.0, 1/float64(len(b.vertices))
	for _, v := range b.vertices {
		sum += (v.value - base) * share
	}
	return max(b.least, min(b.most, base+sum))
}

// A splitter holds the blocks still to be fitted.
type splitter struct {
	blocks []block
	// Room, by node: its part, its number there, the part's size, and its vertex.
	parts         disjoint.Sets
	places, sizes []int32
	moved         []vertex
}

func newSplitter(whole block) *splitter {
	n := len(whole.vertices)
	return &splitter{[]block{whole}, make(disjoint.Sets, n), make([]int32, n), make([]int32, n), make([]vertex, n)}
}

// split adds the connected parts on each side of a cut at the threshold. Each
// then has a mean of its own, which is far nearer to its fit than that of its side.
func (s *splitter) split(b block, net *network, threshold float64) {
	n := int32(len(b.vertices))
	s.connect(b, net)
	// Once a part is laid out, its start takes the place of its size.
	sizes, starts := s.sizes[:n], s.sizes[:n]
	clear(sizes)
	for u := range n {
		part := s.parts.Find(u)
		s.parts[u], s.places[u] = part, sizes[part]
		sizes[part]++
	}
	moved, start := s.moved[:n], int32(0)
	copy(moved, b.vertices)
	for u, v := range moved {
		part := s.parts[u]
		if s.places[u] == 0 { // the part's first node
			piece := block{b.vertices[start : start+sizes[part]], b.ends, threshold, b.most}
			if net.low(part) {
				piece.least, piece.most = b.least, threshold
			}
			s.blocks = append(s.blocks, piece)
			starts[part], start = start, start+sizes[part]
		}
		for arc := v.begin; arc < v.end; arc++ {
			b.ends[arc] = s.places[b.ends[arc]]
		}
		b.vertices[starts[part]+s.places[u]] = v
	}
}

// connect drops the edges that cross the cut, and joins the nodes along the rest.
func (s *splitter) connect(b block, net *network) {
	s.parts[:len(b.vertices)].Reset()
	for u := range int32(len(b.vertices)) {
		v := &b.vertices[u]
		successors := b.successors(v)
		v.end = v.begin
		for _, successor := range successors {
			if net.low(successor) == net.low(u) {
				b.ends[v.end] = successor
				v.end++
				s.parts.Join(successor, u)
			}
		}
	}
}
