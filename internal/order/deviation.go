package order

import "math"

// NormalQuartile is the median size of a standard normal variable. A median
// absolute deviation divided by it estimates a standard deviation.
const NormalQuartile = 0.6745

// Deviation returns the median distance from the centre of the values that are
// not at it, or 0 if they all are. Leaving those out keeps the scale positive
// for a column that is mostly one value, where the plain MAD is 0.
func Deviation(values []float64, centre float64) float64 {
	distances := make([]float64, 0, len(values))
	for _, v := range values {
		if v != centre {
			distances = append(distances, min(math.Abs(v-centre), math.MaxFloat64))
		}
	}
	if len(distances) == 0 {
		return 0
	}
	return Median(distances, nil)
}
