package spcl

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/spcl/internal/nearest"
	"github.com/go-spl/spl/spcl/internal/vstep"
)

// A Graph joins the samples whose weights should be alike, such as neighbours in
// time or space. It need not be connected.
//
// [NewGraph], [Sequence], [Grid] and [Neighbours] make one.
type Graph struct{ graph *vstep.Graph }

// Len returns the number of samples.
func (g *Graph) Len() int {
	if g.graph == nil {
		return 0
	}
	return g.graph.Len()
}

// NewGraph joins n samples by edges, each with a weight Wᵢⱼ that is not
// negative. Nil weights are all 1. Direction does not matter, an edge given twice
// counts twice, and one from a sample to itself does nothing.
func NewGraph(n int, edges []Edge, weights []float64) (*Graph, error) {
	if err := checkEdges(n, edges); err != nil {
		return nil, err
	}
	if weights != nil && len(weights) != len(edges) {
		return nil, fmt.Errorf("there are %d edges but %d weights", len(edges), len(weights))
	}
	links := make([]vstep.Link, 0, len(edges))
	for k, e := range edges {
		weight := 1.0
		if weights != nil {
			weight = weights[k]
		}
		if !(weight >= 0 && weight <= largest) {
			return nil, &EdgeError{k, e, fmt.Sprintf("has the weight %v; a weight must lie between 0 and %v", weight, largest)}
		}
		if weight > 0 && e.From != e.To {
			links = append(links, vstep.Link{From: int32(e.From), To: int32(e.To), Weight: weight})
		}
	}
	return &Graph{vstep.NewGraph(n, links)}, nil
}

// Sequence joins each of n samples to the next.
func Sequence(n int) (*Graph, error) {
	if err := checkSize(n); err != nil {
		return nil, err
	}
	return Grid(1, n)
}

// Grid joins each sample of a grid, numbered row by row, to the four beside it.
func Grid(rows, columns int) (*Graph, error) {
	if rows < 1 || columns < 1 || rows > maxSize/2/columns {
		return nil, fmt.Errorf("the grid is %d by %d; it must have from 1 to %d samples", rows, columns, maxSize/2)
	}
	var edges []Edge
	for i := range rows * columns {
		if (i+1)%columns != 0 {
			edges = append(edges, Edge{i, i + 1})
		}
		if i+columns < rows*columns {
			edges = append(edges, Edge{i, i + columns})
		}
	}
	return NewGraph(rows*columns, edges, nil)
}

// Neighbours joins each row of features to the k rows nearest to it, by Euclidean
// distance, so give the columns like scales. Two rows that choose each other are
// joined once. The search is exact: quick for a few columns, and quadratic in the
// rows for many.
func Neighbours(features *mat.Dense, k int) (*Graph, error) {
	if features == nil || features.IsEmpty() {
		return nil, errors.New("there are no features to find neighbours by")
	}
	n, _ := features.Dims()
	if most := min(n-1, maxSize/n); k < 1 || k > most {
		return nil, fmt.Errorf("each sample is to have %d neighbours; among %d it can have from 1 to %d", k, n, most)
	}
	for i := range n {
		for j, x := range features.RawRowView(i) {
			if !(x >= -largest && x <= largest) {
				return nil, &SampleError{i, fmt.Sprintf("has %v in column %d; a feature must lie within ±%v", x, j, largest)}
			}
		}
	}
	near := nearest.All(features, k)
	var edges []Edge
	for i, chosen := range near {
		for _, j := range chosen {
			if _, mutual := slices.BinarySearch(near[j], i); i < j || !mutual {
				edges = append(edges, Edge{i, j})
			}
		}
	}
	return NewGraph(n, edges, nil)
}
