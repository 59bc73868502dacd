package sampler

import (
	"math"
	"math/rand/v2"
	"sort"

	"github.com/go-spl/spl/internal/order"
)

// uniform is the rule that draws evenly from so many examples.
type uniform int

func (uniform) moveTo(int, []int) {}

func (n uniform) draw(batch []int, random *rand.Rand) {
	for i := range batch {
		batch[i] = random.IntN(int(n))
	}
}

func (uniform) weights(dst []float64) {
	for i := range dst {
		dst[i] = 1
	}
}

// classic is the rule that draws evenly from a growing easiest share.
type classic struct {
	recipe
	difficulty   []float64
	easiestFirst []int
	admitted     []int // a prefix of easiestFirst
}

func newClassic(difficulty []float64, r recipe) *classic {
	return &classic{recipe: r, difficulty: difficulty, easiestFirst: order.Ascending(difficulty)}
}

func (c *classic) moveTo(step int, _ []int) {
	n := len(c.easiestFirst)
	share := c.Start + (1-c.Start)*c.Schedule.At(float64(step)/float64(c.Ramp))
	// The slack keeps a share such as 0.3 of 10 from rounding up to 4 examples.
	count := min(int(math.Ceil(share*float64(n)*(1-1e-12))), n)
	// Equal scores come in together, so that the order of the data does not matter.
	hardest := c.difficulty[c.easiestFirst[count-1]]
	c.admitted = c.easiestFirst[:sort.Search(n, func(i int) bool { return c.difficulty[c.easiestFirst[i]] > hardest })]
}

func (c *classic) draw(batch []int, random *rand.Rand) {
	for i := range batch {
		batch[i] = c.admitted[random.IntN(len(c.admitted))]
	}
}

func (c *classic) weights(dst []float64) {
	clear(dst)
	for _, i := range c.admitted {
		dst[i] = 1
	}
}
