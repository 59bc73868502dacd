// Package isotonic fits values by least squares under a partial order: where
// the order puts i before j, the fit has zᵢ ≤ zⱼ.
package isotonic

import "slices"

// An Order is a partial order on samples. It is safe for concurrent use.
type Order interface {
	// Len returns the number of samples.
	Len() int
	// Fit writes the isotonic regression of the values into dst.
	Fit(dst, values []float64)
	// Below writes 1 into dst where that regression is at most the level, and 0
	// elsewhere. It may cost much less than Fit.
	Below(dst, values []float64, level float64)
}

// Tiers puts every sample of a tier before every sample of the next. A chain is
// the case of one sample to a tier.
type Tiers struct {
	// Samples is their number, in a tier or not.
	Samples int
	// Members lists the samples tier by tier, and Ends says where each tier ends.
	Members, Ends []int
	// Breaks, if not nil, marks the members that start an unrelated sequence of tiers.
	Breaks []bool
}

// Len implements [Order].
func (t *Tiers) Len() int { return t.Samples }

// Fit implements [Order]. Sorting each tier by value makes one chain with the
// same fit. Only a tier's two ends can be pooled with others, so its fit is its
// values clamped, and the sort need not carry the samples along.
func (t *Tiers) Fit(dst, values []float64) {
	chain := make([]float64, len(t.Members))
	for k, i := range t.Members {
		chain[k] = values[i]
	}
	start := 0
	for _, end := range t.Ends {
		if end-start > 1 {
			slices.Sort(chain[start:end])
		}
		start = end
	}
	poolViolators(chain, t.Breaks)
	copy(dst, values)
	start = 0
	for _, end := range t.Ends {
		for _, i := range t.Members[start:end] {
			dst[i] = max(chain[start], min(chain[end-1], values[i]))
		}
		start = end
	}
}

// Below implements [Order].
func (t *Tiers) Below(dst, values []float64, level float64) {
	t.Fit(dst, values)
	for i, z := range dst {
		dst[i] = 0
		if z <= level {
			dst[i] = 1
		}
	}
}

// poolViolators fits a chain in place, by pooling adjacent violators.
func poolViolators(chain []float64, breaks []bool) {
	// A pool's mean is kept at its last place, and first holds where it begins.
	first := make([]int32, len(chain))
	for k, mean := range chain {
		from := k
		for from > 0 && chain[from-1] > mean && (breaks == nil || !breaks[from]) {
			before := int(first[from-1])
			mean += (chain[from-1] - mean) * (float64(from-before) / float64(k+1-before))
			from = before
		}
		chain[k], first[k] = mean, int32(from)
	}
	for last := len(chain) - 1; last >= 0; last = int(first[last]) - 1 {
		for k := int(first[last]); k < last; k++ {
			chain[k] = chain[last]
		}
	}
}
