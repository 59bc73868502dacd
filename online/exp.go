package online

import "math"

// A classifier's table takes some forty exponentials of each sample in an epoch. With
// math.Exp they would be most of what the table costs a training step.

const expBits, expSteps = 9, 1 << 9

// fractions holds 2^(i/expSteps).
var fractions = func() (powers [expSteps]float64) {
	for i := range powers {
		powers[i] = math.Exp2(float64(i) / expSteps)
	}
	return powers
}()

// exp is math.Exp for x ≤ 0, to a relative error of 1e-9, which float32 logits cannot tell.
func exp(x float64) float64 {
	if x < -700 {
		return 0
	}
	n := int64(x * (expSteps / math.Ln2))
	rest := x - float64(n)*(math.Ln2/expSteps)
	return math.Float64frombits(uint64(1023+n>>expBits)<<52) * fractions[n&(expSteps-1)] * (1 + rest*(1+rest/2))
}
