package spld

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/sampleuv"

	"github.com/go-spl/spl/spcl"
)

const (
	clusterRounds = 50
	// seedTrials is how many rows are tried as each first centre.
	seedTrials = 4
	// largestFeature keeps sums of squared distances finite.
	largestFeature = 1e100
)

// Cluster groups the rows of features by k-means, from k-means++ centres drawn
// with the seed, for at most 50 rounds. Distances are Euclidean, so give the
// columns like scales. It numbers the groups as [Groups] does, and finds fewer
// than k if too few rows differ.
func Cluster(features *mat.Dense, k int, seed uint64) ([]int, error) {
	if features == nil || features.IsEmpty() {
		return nil, errors.New("there are no features to cluster")
	}
	n, _ := features.Dims()
	if k < 1 || k > n {
		return nil, fmt.Errorf("there are to be %d clusters; %d samples can make from 1 to %d", k, n, n)
	}
	rows := make([][]float64, n)
	for i := range rows {
		rows[i] = features.RawRowView(i)
		for j, x := range rows[i] {
			if !(math.Abs(x) <= largestFeature) {
				return nil, &spcl.SampleError{Index: i, Reason: fmt.Sprintf("has %v in column %d; a feature must lie within ±%v", x, j, largestFeature)}
			}
		}
	}
	centres, groups := firstCentres(rows, k, rand.New(rand.NewPCG(seed, 0))), make([]int, n)
	for range clusterRounds {
		if !assign(groups, rows, centres) {
			break
		}
		recentre(groups, rows, centres)
	}
	return Groups(groups), nil
}

// firstCentres draws rows in proportion to their squared distance from the
// centres so far, and each time keeps the draw that lowers those distances most.
func firstCentres(rows [][]float64, k int, rng *rand.Rand) [][]float64 {
	centres := [][]float64{rows[rng.IntN(len(rows))]}
	distances := make([]float64, len(rows))
	for i, row := range rows {
		distances[i] = squaredDistance(row, centres[0])
	}
	for len(centres) < k && floats.Max(distances) > 0 {
		draws := sampleuv.NewWeighted(distances, rng)
		best, least := 0, math.Inf(1)
		for range seedTrials {
			drawn, ok := draws.Take()
			if !ok {
				break
			}
			var total float64
			for i, row := range rows {
				total += min(distances[i], squaredDistance(row, rows[drawn]))
			}
			if total < least {
				best, least = drawn, total
			}
		}
		centres = append(centres, rows[best])
		for i, row := range rows {
			distances[i] = min(distances[i], squaredDistance(row, rows[best]))
		}
	}
	return centres
}

// assign puts each row with its nearest centre, and reports whether any moved.
func assign(groups []int, rows, centres [][]float64) (moved bool) {
	for i, row := range rows {
		nearest, least := 0, math.Inf(1)
		for g, centre := range centres {
			if d := squaredDistance(row, centre); d < least {
				nearest, least = g, d
			}
		}
		moved = moved || nearest != groups[i]
		groups[i] = nearest
	}
	return moved
}

// recentre moves each centre to its group's mean. An empty group keeps its centre.
func recentre(groups []int, rows, centres [][]float64) {
	sums, counts := mat.NewDense(len(centres), len(rows[0]), nil), make([]float64, len(centres))
	for i, g := range groups {
		floats.Add(sums.RawRowView(g), rows[i])
		counts[g]++
	}
	for g, count := range counts {
		if count > 0 {
			centres[g] = sums.RawRowView(g)
			floats.Scale(1/count, centres[g])
		}
	}
}

func squaredDistance(a, b []float64) (sum float64) {
	for j, x := range a {
		sum += (x - b[j]) * (x - b[j])
	}
	return sum
}
