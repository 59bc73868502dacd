package spmf

import (
	"math"
	"math/rand/v2"

	"github.com/go-spl/spl/internal/order"
)

const (
	// Values have an offset when it is this many times their spread about it.
	farOffset = 100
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
	var offsets []float64
	var along, across *side
	for _, sides := range [][2]*side{{m.columns, m.rows}, {m.rows, m.columns}} {
		if medians, spread := sides[0].medians(); spread > 0 && spread < min(m.spread, m.size/farOffset) {
			m.spread, offsets, along, across = spread, medians, sides[0], sides[1]
		}
	}
	m.floor = max(leastNoise*m.spread, roundingNoise*m.size)
	for i := range m.columns.factors {
		m.columns.factors[i] = rng.NormFloat64() * math.Sqrt(m.spread/float64(m.rank))
	}
	for i, offset := range offsets {
		m.factor(along, i)[0] = offset / math.Sqrt(m.size)
	}
	for i := 0; offsets != nil && i < across.lines(); i++ {
		m.factor(across, i)[0] = math.Sqrt(m.size)
	}
}

// medians returns each line's median, and the typical distance of a value from it.
// Long lines are sampled.
func (s *side) medians() (medians []float64, spread float64) {
	const sampled = 64
	var values, distances []float64
	medians = make([]float64, s.lines())
	for i := range medians {
		cells := s.line(i)
		values = values[:0]
		for k := 0; k < len(cells); k += 1 + len(cells)/sampled {
			values = append(values, cells[k].value)
		}
		if len(values) > 0 {
			medians[i] = order.Median(values, nil)
		}
		for k := 0; k < len(values) && i%(1+s.lines()*sampled/maxProbes) == 0; k++ {
			distances = append(distances, values[k]-medians[i])
		}
	}
	return medians, order.Deviation(distances, 0)
}
