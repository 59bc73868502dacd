package vstep_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize/convex/lp"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/spcl"
	"github.com/go-spl/spl/spld"
)

// A problem is a v-step written out, for checks that share no code with the solver.
type problem struct {
	f      regularizer.Regularizer
	slope  func(v float64) float64 // of f, at lambda
	losses []float64

	costs             []float64
	order             *spcl.Order
	before, edges     []spcl.Edge // the order's and the graph's
	strengths         []float64   // the edges' weights; nil for no graph
	groups            []int
	norm              spld.Norm
	budget, gamma, mu float64
}

const lambda = 0.5

// stepless is hard weights as a user might write them, which no fast path knows.
type stepless struct{ regularizer.Hard }

var regularizers = map[string]problem{
	"hard":        {f: regularizer.Hard{}, slope: func(float64) float64 { return -lambda }},
	"own hard":    {f: stepless{}, slope: func(float64) float64 { return -lambda }},
	"linear":      {f: regularizer.Linear{}, slope: func(v float64) float64 { return lambda * (v - 1) }},
	"mcp":         {f: regularizer.MCP{Gamma: 2}, slope: func(v float64) float64 { return 2 * lambda * (v - 1) }},
	"scad":        {f: regularizer.SCAD{Gamma: 3}, slope: func(v float64) float64 { return lambda * (2*v - 3) }},
	"polynomial":  {f: regularizer.Polynomial{T: 1.5}, slope: func(v float64) float64 { return lambda * (math.Sqrt(v) - 1) }},
	"mixture":     {f: regularizer.Mixture{Gamma: 1}, slope: func(v float64) float64 { return -math.Pow(v+1/lambda, -2) }},
	"logarithmic": {f: regularizer.Logarithmic{}, slope: func(v float64) float64 { return 1 - lambda - math.Pow(1-lambda, v) }},
	"log":         {f: regularizer.Log{}, slope: func(v float64) float64 { return lambda * (1 - 1/v) }},
	"exp":         {f: regularizer.Exp{}, slope: func(v float64) float64 { return lambda * math.Log(v) }},
	"huber":       {f: regularizer.Huber{}, slope: func(v float64) float64 { return -lambda / (v * v) }},
}

// draw returns n numbers under the limit. Half the time they are coarse, so that
// they tie with each other, with 0 and with λ.
func draw(rng *rand.Rand, n int, limit float64) []float64 {
	values, coarse := make([]float64, n), rng.IntN(2) == 0
	for i := range values {
		if values[i] = limit * rng.Float64(); coarse {
			values[i] = math.Floor(4*values[i]) / 4
		}
	}
	return values
}

func (p *problem) addRegion(rng *rand.Rand) {
	p.costs = draw(rng, len(p.losses), 1)
	p.budget = 0.01 + 0.6*rng.Float64()*floats.Sum(p.costs)
}

// addGroups makes one group, singletons, or a few groups.
func (p *problem) addGroups(rng *rand.Rand, norm spld.Norm) {
	kinds := []int{1, 3, 1000}[rng.IntN(3)]
	for range p.losses {
		p.groups = append(p.groups, rng.IntN(kinds)-1)
	}
	p.norm, p.gamma = norm, float64(1+rng.IntN(4))/4
}

// addGraph makes a graph that is often disconnected, with loops and double edges.
func (p *problem) addGraph(rng *rand.Rand) {
	n := len(p.losses)
	for range rng.IntN(2 * n) {
		p.edges = append(p.edges, spcl.Edge{From: rng.IntN(n), To: rng.IntN(n)})
	}
	p.strengths, p.mu = draw(rng, len(p.edges), 2), math.Pow(10, 4*rng.Float64()-2.5)
}

// addSequence joins consecutive samples, with gaps, double edges and either direction.
func (p *problem) addSequence(rng *rand.Rand) {
	for i := 1; i < len(p.losses); i++ {
		for range rng.IntN(8) / 2 {
			back := rng.IntN(2)
			p.edges = append(p.edges, spcl.Edge{From: i - back, To: i - 1 + back})
		}
	}
	p.strengths, p.mu = draw(rng, len(p.edges), 2), math.Pow(10, 5*rng.Float64()-2.5)
}

// addOrder makes chains, tiers or a DAG.
func (p *problem) addOrder(t *testing.T, rng *rand.Rand) {
	n := len(p.losses)
	shuffled := rng.Perm(n)
	var err error
	switch rng.IntN(4) {
	case 0:
		split := rng.IntN(n)
		chains := [][]int{shuffled[:split], shuffled[split : n-rng.IntN(2)]}
		for _, chain := range chains {
			for k := 1; k < len(chain); k++ {
				p.before = append(p.before, spcl.Edge{From: chain[k-1], To: chain[k]})
			}
		}
		p.order, err = spcl.Chains(n, chains...)
	case 1:
		tiers := make([]int, n)
		for i := range tiers {
			tiers[i] = 7*rng.IntN(4) - 7
		}
		for k := range n * n {
			if tiers[k/n] < tiers[k%n] {
				p.before = append(p.before, spcl.Edge{From: k / n, To: k % n})
			}
		}
		p.order, err = spcl.Tiers(tiers)
	default:
		for range rng.IntN(3 * n) {
			if i, j := rng.IntN(n), rng.IntN(n); i != j {
				p.before = append(p.before, spcl.Edge{From: shuffled[min(i, j)], To: shuffled[max(i, j)]})
			}
		}
		p.order, err = spcl.DAG(n, p.before)
	}
	require.NoError(t, err)
}

// prior returns the problem's weigher, with its own c, γ and μ or with those of the pace.
func (p *problem) prior(t *testing.T, paced bool) mm.Prior {
	given := func(x float64, present bool) *float64 {
		if paced || !present {
			return nil
		}
		return &x
	}
	prior := spcl.Prior{Regularizer: p.f, Order: p.order, Costs: p.costs, Budget: given(p.budget, p.costs != nil), Mu: given(p.mu, p.strengths != nil)}
	var err error
	if p.strengths != nil {
		prior.Graph, err = spcl.NewGraph(len(p.losses), p.edges, p.strengths)
		require.NoError(t, err)
	}
	w, err := spcl.New(prior)
	if p.groups != nil {
		w, err = spld.New(spld.Diversity{Groups: p.groups, Norm: p.norm, Gamma: given(p.gamma, true)}, prior)
	}
	require.NoError(t, err)
	return w
}

func (p *problem) solve(t *testing.T, lambda float64) []float64 {
	v, w := make([]float64, len(p.losses)), p.prior(t, false)
	require.NoError(t, w.Weigh(v, p.losses, lambda), "%+v", p)
	require.True(t, p.feasible(v), "%v for %+v", v, p)
	require.InDelta(t, p.objective(v, lambda), w.Objective(v, p.losses, lambda), 1e-9)
	return v
}

func (p *problem) feasible(v []float64) bool {
	for _, e := range p.before {
		if v[e.From] < v[e.To]-1e-14 {
			return false
		}
	}
	return floats.Min(v) >= 0 && floats.Max(v) <= 1 && (p.costs == nil || floats.Dot(p.costs, v) <= p.budget*(1+1e-12))
}

func (p *problem) groupSums(v []float64) map[int]float64 {
	sums := map[int]float64{}
	for i, g := range p.groups {
		if p.norm == spld.Half {
			sums[g] += v[i]
		} else {
			sums[g] += v[i] * v[i]
		}
	}
	return sums
}

func (p *problem) objective(v []float64, lambda float64) (sum float64) {
	for i, loss := range p.losses {
		sum += v[i]*loss + p.f.Value(v[i], lambda) - p.f.Value(1, lambda)
	}
	for _, s := range p.groupSums(v) {
		sum -= p.gamma * math.Sqrt(s)
	}
	for k, e := range p.edges {
		d := v[e.From] - v[e.To]
		sum += p.mu * p.strengths[k] * d * d
	}
	return sum
}

func (p *problem) gradient(v []float64) []float64 {
	g, sums := make([]float64, len(v)), p.groupSums(v)
	for i, loss := range p.losses {
		if g[i] = loss + p.slope(v[i]); p.groups != nil {
			g[i] -= p.gamma / 2 / math.Sqrt(sums[p.groups[i]])
		}
	}
	for k, e := range p.edges {
		g[e.From] += 2 * p.mu * p.strengths[k] * (v[e.From] - v[e.To])
		g[e.To] -= 2 * p.mu * p.strengths[k] * (v[e.From] - v[e.To])
	}
	return g
}

// gap bounds how far a convex objective at v is above its minimum: by how far its
// tangent plane falls over the feasible set, which gonum's simplex method finds.
func (p *problem) gap(t *testing.T, v []float64) float64 {
	n := len(v)
	rows := n + len(p.before) + 1
	a, b, slacks := mat.NewDense(rows, n+rows, nil), make([]float64, rows), make([]int, rows)
	for i := range n {
		a.Set(i, i, 1)
		b[i] = 1
	}
	for k, e := range p.before {
		a.Set(n+k, e.To, 1)
		a.Set(n+k, e.From, -1)
		b[n+k] = 1e-12 * math.Sqrt(float64(k+1)) // keeps the simplex method from cycling
	}
	for i, cost := range p.costs {
		a.Set(rows-1, i, cost)
		b[rows-1] = p.budget
	}
	for k := range rows {
		a.Set(k, n+k, 1)
		slacks[k] = n + k
	}
	g := p.gradient(v)
	size := max(1, floats.Norm(g, math.Inf(1)))
	floats.Scale(1/size, g)
	least, _, err := lp.Simplex(append(g, make([]float64, rows)...), a, b, 1e-11, slacks)
	require.NoError(t, err)
	return floats.Dot(g, v) - least
}

// enumerate returns the least objective over the feasible weights of 0 and 1.
func (p *problem) enumerate() float64 {
	least, v := math.Inf(1), make([]float64, len(p.losses))
	for subset := range 1 << len(v) {
		for i := range v {
			v[i] = float64(subset >> i & 1)
		}
		if p.feasible(v) {
			least = min(least, p.objective(v, lambda))
		}
	}
	return least
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fill[T any](n int, next func() T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = next()
	}
	return values
}
