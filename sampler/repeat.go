package sampler

import (
	"math"
	"math/rand/v2"
	"slices"
)

// repeating is the rule that draws by LVIS's repeat factors. LVIS repeats each example
// so often in an epoch; here it is drawn so often on average.
type repeating struct{ factors, cumulative []float64 }

func newRepeating(examples *Examples, threshold float64) *repeating {
	n := examples.Len()
	holders, last := make([]int, examples.numClasses), slices.Repeat([]int{-1}, examples.numClasses)
	commonest := 0
	for i := range n {
		for _, class := range examples.objects(i) {
			if last[class] != i { // an example counts once, however many objects it has
				holders[class], last[class] = holders[class]+1, i
				commonest = max(commonest, holders[class])
			}
		}
	}
	enough := threshold * float64(n)
	if threshold == 0 {
		enough = float64(commonest)
	}
	r := &repeating{factors: make([]float64, n), cumulative: make([]float64, n)}
	var sum float64
	for i := range n {
		factor := 1.0
		for _, class := range examples.objects(i) {
			factor = max(factor, math.Sqrt(enough/float64(holders[class])))
		}
		sum += factor
		r.factors[i], r.cumulative[i] = factor, sum
	}
	return r
}

func (*repeating) moveTo(int, []int) {}

func (r *repeating) draw(batch []int, random *rand.Rand) {
	for i := range batch {
		batch[i] = pick(r.cumulative, random)
	}
}

func (r *repeating) weights(dst []float64) { copy(dst, r.factors) }
