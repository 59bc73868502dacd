package spmf

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/go-spl/spl/internal/order"
)

const (
	// Values have an offset when it is this many times their spread about it.
	farOffset = 100
	// An offset of only some columns sets the values' size when it is this many times
	// their median. A smaller one is left to the start, as it may be a faulty column's.
	lonelyOffset = 1e3
	// leastNoise, relative to the values' spread, is what the solver
	// leaves of exact data. Relative to the offset, roundingNoise is some tens of last bits.
	leastNoise, roundingNoise = 1e-7, 1e-14
)

// seedFactors draws the first factors, and sets the spread and the floor.
//
// Coordinates and timestamps lie far from 0. The start's ridge follows the residuals,
// so at their size it would erase every factor but the one that holds the offset.
// That one therefore starts in place, and the start and the floor go by the spread.
func (m *model) seedFactors(rng *rand.Rand) {
	m.spread = m.size
	if offset := m.columns.largestOffset(); offset > lonelyOffset*m.size {
		m.size = offset
	}
	var offsets []float64
	var along, across *side
	for _, sides := range [][2]*side{{m.columns, m.rows}, {m.rows, m.columns}} {
		if medians, spread := sides[0].medians(); spread > 0 && spread < min(m.size, floats.Norm(medians, math.Inf(1)))/farOffset && (offsets == nil || spread < m.spread) {
			m.spread, offsets, along, across = spread, medians, sides[0], sides[1]
		}
	}
	m.floor = max(leastNoise*m.spread, roundingNoise*m.size)
	for i := range m.columns.factors {
		m.columns.factors[i] = rng.NormFloat64() * math.Sqrt(m.spread/float64(m.rank))
	}
	if offsets == nil {
		return
	}
	// Under Huber's weights an entry's pull is bounded. Those of a line must pull twice as
	// hard as the ridge, which takes a smaller share where few of them have an offset.
	observed := float64(m.Len()) / float64(along.lines()) / float64(across.lines())
	share := math.Sqrt(min(m.size, observed*floats.Norm(offsets, 1)/(2*m.startRidge())))
	for i, offset := range offsets {
		m.factor(along, i)[0] = offset / share
	}
	for i := range across.lines() {
		m.factor(across, i)[0] = share
	}
}

// largestOffset returns the size of the largest median that is far beyond its own
// line's spread. A line of one value, such as a code for a gap, has no spread.
func (s *side) largestOffset() (largest float64) {
	const fewest = 8
	var values []float64
	for i := range s.lines() {
		if values = s.sample(values, i); len(values) >= fewest {
			median := order.Median(values, nil)
			if spread := order.Deviation(values, median); spread > 0 && spread < math.Abs(median)/farOffset {
				largest = max(largest, math.Abs(median))
			}
		}
	}
	return largest
}

// sampled is the most values that are taken from a line.
const sampled = 64

func (s *side) sample(dst []float64, line int) []float64 {
	dst, cells := dst[:0], s.line(line)
	for k := 0; k < len(cells); k += 1 + len(cells)/sampled {
		dst = append(dst, cells[k].value)
	}
	return dst
}

// medians returns each line's median, and the typical distance of a value from it.
// Long lines are sampled.
func (s *side) medians() (medians []float64, spread float64) {
	var values, distances []float64
	medians = make([]float64, s.lines())
	for i := range medians {
		if values = s.sample(values, i); len(values) > 0 {
			medians[i] = order.Median(values, nil)
		}
		for k := 0; k < len(values) && i%(1+s.lines()*sampled/maxProbes) == 0; k++ {
			distances = append(distances, values[k]-medians[i])
		}
	}
	return medians, order.Deviation(distances, 0)
}
