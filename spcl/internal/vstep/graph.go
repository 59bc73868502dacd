package vstep

import "github.com/go-spl/spl/spcl/internal/disjoint"

// A Graph is the weighted edges of a Laplacian L.
type Graph struct {
	links   []Link
	degrees []float64
	// meanDegree is over the samples that have an edge, and 1 if none has.
	meanDegree float64
}

// A Link joins two different samples with a positive weight.
type Link struct {
	From, To int32
	Weight   float64
}

// NewGraph returns the graph on n samples. It keeps the links.
func NewGraph(n int, links []Link) *Graph {
	g := &Graph{links: links, degrees: make([]float64, n), meanDegree: 1}
	for _, link := range links {
		g.degrees[link.From] += link.Weight
		g.degrees[link.To] += link.Weight
	}
	var total, linked float64
	for _, degree := range g.degrees {
		if degree > 0 {
			total, linked = total+degree, linked+1
		}
	}
	if linked > 0 {
		g.meanDegree = total / linked
	}
	return g
}

// Len returns the number of samples.
func (g *Graph) Len() int { return len(g.degrees) }

// roughness returns vᵀLv.
func (g *Graph) roughness(v []float64) (sum float64) {
	for _, link := range g.links {
		d := v[link.From] - v[link.To]
		sum += link.Weight * d * d
	}
	return sum
}

// A part is some samples, with every link that touches them.
type part struct {
	samples []int32
	links   []Link
}

func (g *Graph) whole() part {
	samples := make([]int32, g.Len())
	for i := range samples {
		samples[i] = int32(i)
	}
	return part{samples, g.links}
}

// restless returns the part worth sweeping. Weights at 0 or 1 cut a graph into
// islands, most of which settle long before the slowest. The part is the islands
// that have not, with their shores.
func (w *sweeper) restless() (p part) {
	islands := disjoint.Sets(w.Graph.whole().samples)
	afloat := func(i int32) bool { return w.now[i] > 0 && w.now[i] < 1 }
	for _, link := range w.Graph.links {
		if afloat(link.From) && afloat(link.To) {
			islands.Join(link.From, link.To)
		}
	}
	moving, chosen := make([]bool, len(islands)), make([]bool, len(islands))
	for i := range int32(len(islands)) {
		if !w.rests(i) {
			moving[islands.Find(i)] = true
		}
	}
	for _, link := range w.Graph.links {
		if moving[islands.Find(link.From)] || moving[islands.Find(link.To)] {
			chosen[link.From], chosen[link.To] = true, true
		}
	}
	for i := range int32(len(islands)) {
		if chosen[i] || moving[i] {
			p.samples = append(p.samples, i)
		}
	}
	for _, link := range w.Graph.links {
		if chosen[link.From] || chosen[link.To] {
			p.links = append(p.links, link)
		}
	}
	return p
}
