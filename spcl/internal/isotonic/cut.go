package isotonic

import (
	"math"
	"slices"
)

// A network finds minimum cuts by Hochbaum's pseudoflow algorithm, highest label
// first. A node's excess is its value less a level. Excess flows freely to
// successors, and back only as far as it came, to fill the deficits.
//
// The edges that carry flow form trees, each with all its excess or deficit at
// the root. A tree with an excess hangs itself from any successor that is nearer
// to a deficit, and splits where its flow cannot follow. The trees left with a
// deficit are the set, closed under predecessors, with the least total excess.
type network struct {
	block
	nodes []node
	flows []flow
	// A node's label is at most its distance to a deficit, and at least its parent's.
	labels []int32
	// The roots that have an excess wait in one queue for each label. Stacks
	// would take quadratic time on a chain of falling values.
	levels  []level
	highest int32
	room    []int32
}

// A node holds what the search of a tree needs, in half a cache line.
type node struct {
	// next and previous are siblings. A waiting root's next is the one behind it.
	parent, child, next, previous int32
	// scan and arc are the next child and the next arc to look at.
	scan, arc int32
	// begin and end are the vertex's.
	begin, end int32
}

type flow struct {
	// mass is a root's excess, and otherwise the flow between the node and its parent.
	mass float64
	// upwards says that the parent is a successor.
	upwards bool
}

// A level is the queue of roots with one label, and the count of all nodes with it.
type level struct{ head, tail, count int32 }

const (
	none = -1
	// outside labels the nodes that cannot reach a deficit.
	outside = math.MaxInt32
	// spareLevels allows for the labels that a tree climbs before it meets a gap.
	spareLevels = 3
)

func newNetwork(n int) *network {
	return &network{
		nodes: make([]node, n), flows: make([]flow, n), labels: make([]int32, n),
		levels: make([]level, n+spareLevels), room: make([]int32, n),
	}
}

// low reports whether u may reach a deficit. After a cut, that means a fit under the threshold.
func (net *network) low(u int32) bool { return net.labels[u] != outside }

// cut finds the block's nodes whose fit is under the threshold, and counts them.
func (net *network) cut(b block, threshold float64) (low int) {
	net.block = b
	net.plant(threshold)
	for net.highest >= 0 {
		queue := &net.levels[net.highest]
		root := queue.head
		if root == none {
			net.highest--
			continue
		}
		queue.head = net.nodes[root].next
		if net.highest > 0 && net.levels[net.highest-1].count == 0 {
			net.retire(root)
		} else {
			net.advance(root)
		}
	}
	for u := range int32(len(b.vertices)) {
		if net.low(u) {
			low++
		}
	}
	return low
}

// plant makes each node a tree of its own. It sets aside those that have no
// deficit after them, which one pass finds because the edges point forwards.
func (net *network) plant(threshold float64) {
	for u := len(net.vertices) - 1; u >= 0; u-- {
		v := &net.vertices[u]
		net.nodes[u] = node{parent: none, child: none, arc: v.begin, begin: v.begin, end: v.end}
		net.flows[u].mass = v.value - threshold
		switch {
		case net.flows[u].mass < 0:
			net.labels[u] = 0
		case slices.ContainsFunc(net.successors(v), net.low):
			net.labels[u] = 1
		default:
			net.labels[u] = outside
		}
	}
	for k := range len(net.vertices) + spareLevels {
		net.levels[k] = level{head: none}
	}
	net.highest = 0
	for u, label := range net.labels[:len(net.vertices)] {
		if label == 1 {
			net.enlist(int32(u))
		}
		if label != outside {
			net.levels[label].count++
		}
	}
}

func (net *network) enlist(root int32) {
	n, label := &net.nodes[root], net.labels[root]
	queue := &net.levels[label]
	if queue.head == none {
		queue.head = root
	} else {
		net.nodes[queue.tail].next = root
	}
	n.next, queue.tail, net.highest = none, root, max(net.highest, label)
}

// retire sets aside a tree above a gap in the labels, which no path can cross.
func (net *network) retire(root int32) {
	net.room[0] = root
	for stack := net.room[:1]; len(stack) > 0; {
		u := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		net.levels[net.labels[u]].count--
		net.labels[u] = outside
		for child := net.nodes[u].child; child != none; child = net.nodes[child].next {
			stack = append(stack, child)
		}
	}
}

// advance searches the nodes of a tree that share its root's label for a
// successor one label lower, and merges there. It relabels those that have none.
func (net *network) advance(root int32) {
	label := net.labels[root]
	net.nodes[root].scan = net.nodes[root].child
	for u := root; u != none; {
		n := &net.nodes[u]
		for ; n.arc < n.end; n.arc++ {
			if successor := net.ends[n.arc]; net.labels[successor] == label-1 {
				net.merge(u, successor)
				return
			}
		}
		for n.scan != none && net.labels[n.scan] != label {
			n.scan = net.nodes[n.scan].next
		}
		if child := n.scan; child != none {
			n.scan, net.nodes[child].scan, u = net.nodes[child].next, net.nodes[child].child, child
			continue
		}
		net.levels[label].count--
		net.levels[label+1].count++
		net.labels[u], n.arc = label+1, n.begin
		u = n.parent
	}
	net.enlist(root)
}

// merge hangs u from a successor, turning the path from u to its root upside
// down, and sends the old root's excess towards the new one.
func (net *network) merge(u, parent int32) {
	mass, upwards := 0.0, true
	for u != none {
		f, above := &net.flows[u], net.nodes[u].parent
		if above != none {
			net.detach(u)
		}
		net.attach(u, parent)
		f.mass, mass = mass, f.mass
		f.upwards, upwards = upwards, !f.upwards
		u, parent = above, u
	}
	net.push(parent, mass)
}

// push sends an excess from u to its root. Where an edge has too little flow to
// take back, the rest stays behind in a new tree.
func (net *network) push(u int32, excess float64) {
	f := &net.flows[u]
	for net.nodes[u].parent != none {
		above := net.nodes[u].parent
		switch {
		case f.upwards:
			f.mass += excess
		case f.mass >= excess:
			f.mass -= excess
		default:
			f.mass, excess = excess-f.mass, f.mass
			net.detach(u)
			net.enlist(u)
		}
		u, f = above, &net.flows[above]
	}
	deficit := f.mass < 0
	if f.mass += excess; deficit && f.mass >= 0 {
		net.enlist(u)
	}
}

func (net *network) attach(u, parent int32) {
	n, p := &net.nodes[u], &net.nodes[parent]
	n.parent, n.next, n.previous = parent, p.child, none
	if p.child != none {
		net.nodes[p.child].previous = u
	}
	p.child = u
}

func (net *network) detach(u int32) {
	n := &net.nodes[u]
	if n.previous == none {
		net.nodes[n.parent].child = n.next
	} else {
		net.nodes[n.previous].next = n.next
	}
	if n.next != none {
		net.nodes[n.next].previous = n.previous
	}
	n.parent = none
}
