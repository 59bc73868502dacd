package sampler

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"
)

// An envelope draws by a formula's weights without computing them all: it is the
// proposal distribution of exact rejection sampling.
//
// Give each object the weight that its example would have if it were the only
// one. An example's base is the mean of its m objects' bases, so by Jensen's
// inequality (or, for k < 1, because the power is subadditive)
//
//	the example's weight ≤ the sum of its objects' weights × their share,
//
// where each object's share is 1/m^min(k,1). For Balanced the two sides are equal,
// with shares of 1.
//
// An object's weight depends only on its class and its example's difficulty. So
// the objects are sorted once into cells, by class and band of difficulty, and a
// batch need only bound each cell. A draw picks an object in proportion to its
// bound and share, and keeps its example with the chance that makes it exact.
//
// Nothing here depends on earlier batches, so there is nothing to rebuild or save.
type envelope struct {
	formula
	cells []cell

	// These are scratch space for one batch.
	bounds     []float64 // the greatest weight in each cell
	cumulative []float64 // of bound × shares, over the cells
	top        float64   // the base whose weight is 1
	proposals  [64]proposal
	all        []float64 // for drawFromAll, which is seldom needed
}

// A cell holds the objects of one class in one band of difficulty.
type cell struct {
	class   int32
	easiest float64
	owners  []int32 // each object's example, in runs of equal share
	// For each run: where it starts in owners, and the shares summed to its end.
	starts []int
	shares []float64
}

// add appends an object. Those of equal share must come together.
func (c *cell) add(example int32, share float64, newRun bool) {
	if newRun {
		c.starts, c.shares = append(c.starts, len(c.owners)), append(c.shares, c.total())
	}
	c.owners = append(c.owners, example)
	c.shares[len(c.shares)-1] += share
}

func (c *cell) total() float64 {
	if len(c.shares) == 0 {
		return 0
	}
	return c.shares[len(c.shares)-1]
}

// pick draws an object by its share, and returns its place in owners.
func (c *cell) pick(random *rand.Rand) *int32 {
	run, end := pick(c.shares, random), len(c.owners)
	if run+1 < len(c.starts) {
		end = c.starts[run+1]
	}
	return &c.owners[c.starts[run]+random.IntN(end-c.starts[run])]
}

func newEnvelope(f formula) *envelope {
	// Narrow bands bound tightly, but each costs time in every batch, which a large
	// batch repays. About 512·√batch cells balance the two.
	bands := min(max(512*int(math.Sqrt(float64(f.Batch)))/(len(f.present)+1), 8), 64)
	key := func(example int, class int32) int {
		return int(class)*bands + min(int((f.difficulty[example]+1)/2*float64(bands)), bands-1)
	}
	sizes := make([]int32, len(f.visits)*bands)
	var byCount [][]int32 // the examples that have each number of objects
	for i := range f.difficulty {
		objects := f.objects(i)
		for _, class := range objects {
			sizes[key(i, class)]++
		}
		for len(byCount) <= len(objects) {
			byCount = append(byCount, nil)
		}
		byCount[len(objects)] = append(byCount[len(objects)], int32(i))
	}

	e := &envelope{formula: f}
	places := make([]int32, len(sizes)) // in e.cells, which leaves out the empty ones
	for i, size := range sizes {
		if size > 0 {
			places[i] = int32(len(e.cells))
			e.cells = append(e.cells, cell{class: int32(i / bands), easiest: 1, owners: make([]int32, 0, size)})
		}
	}
	lastCount := make([]int, len(e.cells))
	for count, examples := range byCount {
		share := e.share(count)
		for _, i := range examples {
			for _, class := range f.objects(int(i)) {
				place := places[key(int(i), class)]
				c := &e.cells[place]
				c.add(i, share, lastCount[place] != count)
				c.easiest, lastCount[place] = min(c.easiest, f.difficulty[i]), count
			}
		}
	}
	e.bounds, e.cumulative = make([]float64, len(e.cells)), make([]float64, len(e.cells))
	return e
}

// share returns the share of each object in an example that has so many.
func (e *envelope) share(objects int) float64 {
	if e.Kind == Balanced {
		return 1
	}
	return 1 / power(float64(objects), min(e.K, 1))
}

func (e *envelope) draw(batch []int, random *rand.Rand) {
	if rest := e.drawByRejection(batch, random); len(rest) > 0 {
		e.drawFromAll(rest, random)
	}
}

// drawByRejection fills the batch, and returns the part that it gave up on.
//
// With a large k and examples that mix classes, the bounds can be so loose that
// nearly every draw is rejected. So it stops once it has spent about what computing every
// weight costs. That biases nothing: which example a draw keeps is independent of
// how many proposals it took.
func (e *envelope) drawByRejection(batch []int, random *rand.Rand) (rest []int) {
	e.boundCells()
	// The budget counts objects looked at. A proposal costs about 16 more, as it misses the cache.
	objects := len(e.difficulty) + len(e.examples.classes)
	budget := objects + 16*len(batch)*(16+objects/len(e.difficulty))
	for len(batch) > 0 && budget > 0 {
		for _, candidate := range e.propose(len(batch), random) {
			if random.Float64() < e.acceptance(candidate) {
				batch[0], batch = candidate.example, batch[1:]
			}
			budget -= 16 + len(candidate.objects)
		}
	}
	return batch
}

// A proposal is an example that was picked through one of its objects.
type proposal struct {
	cell       int
	owner      *int32 // the object's place in the cell
	example    int
	difficulty float64
	objects    []int32
}

// propose returns up to n independent proposals. Nearly every read of an example
// misses the cache; in short loops of their own, those reads overlap.
func (e *envelope) propose(n int, random *rand.Rand) []proposal {
	proposals := e.proposals[:min(n, len(e.proposals))]
	for i := range proposals {
		c := pick(e.cumulative, random)
		proposals[i].cell, proposals[i].owner = c, e.cells[c].pick(random)
	}
	for i := range proposals {
		proposals[i].example = int(*proposals[i].owner)
	}
	for i := range proposals {
		proposals[i].difficulty, proposals[i].objects = e.difficulty[proposals[i].example], e.objects(proposals[i].example)
	}
	return proposals
}

func (e *envelope) boundCells() {
	for i := range e.cells {
		e.bounds[i] = e.base(e.cells[i].easiest, e.visits[e.cells[i].class])
	}
	e.top = e.raise(e.bounds)
	var sum float64
	for i, bound := range e.bounds {
		sum += bound * e.cells[i].total()
		e.cumulative[i] = sum
	}
}

// acceptance returns the probability of keeping a proposal. The first factor brings its
// cell's bound down to the object's weight, and the second brings the objects'
// shared weights down to the example's.
func (e *envelope) acceptance(candidate proposal) float64 {
	visits := e.visits[e.cells[candidate.cell].class]
	own := power(e.base(candidate.difficulty, visits)/e.top, e.K) / e.bounds[candidate.cell]
	if e.Kind == Balanced {
		return own
	}
	sum := e.sumOver(candidate.objects, candidate.difficulty, e.top)
	if sum == 0 {
		return 0
	}
	exact := power(e.baseOf(candidate.example)/e.top, e.K)
	return own * (exact / (sum * e.share(len(candidate.objects))))
}

// drawFromAll fills the batch the plain way, by computing every weight.
func (e *envelope) drawFromAll(batch []int, random *rand.Rand) {
	e.all = slices.Grow(e.all[:0], len(e.difficulty))[:len(e.difficulty)]
	e.weights(e.all)
	for i := 1; i < len(e.all); i++ {
		e.all[i] += e.all[i-1]
	}
	for i := range batch {
		batch[i] = pick(e.all, random)
	}
}

// pick draws an index by its weight, given the weights' running sums. It never
// draws a weight of 0.
func pick(cumulative []float64, random *rand.Rand) int {
	last := len(cumulative) - 1
	target := random.Float64() * cumulative[last]
	return sort.Search(last, func(i int) bool { return cumulative[i] > target })
}
