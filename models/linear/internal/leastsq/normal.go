package leastsq

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/models/linear/internal/gram"
)

// checkEvery is how many rows pass between looks at the context.
const checkEvery = 32

// Normal is the factored matrix G = Σ wᵢzᵢzᵢᵀ of the normal equations. With
// absorbed levels, the factor is of the rows less their level's mean.
type Normal struct {
	m             *Model
	factor        *gram.Cholesky // with y as a last column, beyond the factored size
	totals, means []float64      // each level's weight, and its mean row and y
	solution      []float64      // if a fit came of it
}

// Normal forms and factors G for weights of either sign. It is of no use if the
// context has been cancelled.
func (m *Model) Normal(ctx context.Context, weights []float64) *Normal {
	size := m.size()
	n := &Normal{m: m, totals: make([]float64, m.levels), means: make([]float64, m.levels*(size+1))}
	g := m.gram(ctx, weights, func(i int, z []float64) {
		z[size] = m.scaleY(m.y[i])
		if m.level != nil {
			level := int(m.level[i])
			n.totals[level] += weights[i]
			floats.AddScaled(n.mean(level), weights[i], z)
		}
	})
	var squares []float64
	if m.levels > 0 {
		for j := range size {
			squares = append(squares, g.At(j, j))
		}
		for level, total := range n.totals {
			if total != 0 {
				floats.Scale(1/total, n.mean(level))
				copy(m.sum.Row(-total), n.mean(level))
			}
		}
		g.AddSym(g, m.sum.Take())
	}
	for j := range m.inverse {
		g.SetSym(j+1, j+1, g.At(j+1, j+1)+m.scaledRidge(j))
	}
	n.factor = gram.FactorReduced(ctx, g, size, squares)
	return n
}

// LastNormal returns that of the last fit if the model still stands there, and
// otherwise forms it for the weights.
func (m *Model) LastNormal(ctx context.Context, weights []float64) *Normal {
	if m.last != nil && slices.Equal(m.last.solution, m.beta) {
		return m.last
	}
	return m.Normal(ctx, weights)
}

// gram returns Σ weights[i]·zzᵀ over the scaled rows. Each z has a last place
// for finish to fill.
func (m *Model) gram(ctx context.Context, weights []float64, finish func(i int, z []float64)) *mat.SymDense {
	x := rowsOf(m.x)
	for i, w := range weights {
		if i%checkEvery == 0 && ctx.Err() != nil {
			break
		}
		if w != 0 {
			z := m.sum.Row(w)
			m.scaleRow(z, x.at(i))
			finish(i, z)
		}
	}
	return m.sum.Take()
}

func (n *Normal) mean(level int) []float64 {
	width := n.m.size() + 1
	return n.means[level*width : (level+1)*width]
}

// Solve replaces b by the solution of G·x = b that is 0 where G leaves it open.
func (n *Normal) Solve(b []float64) {
	slopes, levels := b[:n.m.size()], b[n.m.size():]
	for level, sum := range levels {
		floats.AddScaled(slopes, -sum, n.mean(level)[:len(slopes)])
	}
	n.factor.Solve(slopes)
	for level, total := range n.totals {
		if total == 0 {
			levels[level] = 0
		} else {
			levels[level] = levels[level]/total - floats.Dot(n.mean(level)[:len(slopes)], slopes)
		}
	}
}

// Open counts the parameters in the fit that G does not determine.
func (n *Normal) Open() int {
	determined := n.m.size() - len(n.factor.Skipped) + floats.Count(func(total float64) bool { return total > 0 }, n.totals)
	return n.m.Rank() - determined
}

// centre takes its level's mean from the scaled row i, and returns 1 over the level's weight.
func (n *Normal) centre(i int, z []float64) float64 {
	if n.m.level == nil {
		return 0
	}
	level := int(n.m.level[i])
	floats.Sub(z, n.mean(level)[:len(z)])
	return 1 / n.totals[level]
}

// leverage returns zᵀG⁻¹z for row i, using z as scratch.
func (n *Normal) leverage(i int, z []float64) float64 {
	n.m.scaleRow(z, row(n.m.x, i))
	return n.centre(i, z) + n.factor.Whiten(z)
}

// Leverages writes zᵀG⁻¹z, under the weights of the last fit, wherever dst is not 0.
func (m *Model) Leverages(ctx context.Context, dst []float64) {
	z := make([]float64, m.size())
	for i, wanted := range dst {
		if i%checkEvery == 0 && ctx.Err() != nil {
			return
		}
		if wanted != 0 {
			dst[i] = m.last.leverage(i, z)
		}
	}
}

// Shrunk returns the weights over each row's squared length, so that no far row
// drowns the others.
func (m *Model) Shrunk(weights []float64) []float64 {
	shrunk, z := make([]float64, m.Len()), make([]float64, m.size())
	for i := range shrunk {
		m.scaleRow(z, row(m.x, i))
		shrunk[i] = weightOf(weights, i) / (1 + floats.Dot(z[1:], z[1:]))
	}
	return shrunk
}

// VarianceRatio returns the mean squared eigenvalue of G(slopes)⁻¹G(weights), and
// +Inf unless G(slopes) is positive definite. The rows are shrunk, or a few far ones
// that happen to lie near the right plane would make it look poorly determined.
func (m *Model) VarianceRatio(ctx context.Context, weights, slopes []float64) float64 {
	weights, slopes = m.Shrunk(weights), m.Shrunk(slopes)
	g := m.Normal(ctx, weights)
	// About the weights' means, or one level whose slopes cancel would decide all.
	h := gram.FactorReduced(ctx, m.gram(ctx, slopes, func(i int, z []float64) { g.centre(i, z[:m.size()]) }), m.size(), nil)
	if len(h.Skipped) > len(g.factor.Skipped) {
		return math.Inf(1)
	}
	ratio := make([][]float64, m.size())
	for j := range ratio {
		if ctx.Err() != nil {
			return 1
		}
		ratio[j] = g.factor.Column(j)
		h.Solve(ratio[j])
	}
	var trace float64
	for i := range ratio {
		for j := range ratio {
			trace += ratio[i][j] * ratio[j][i]
		}
	}
	return math.Abs(trace / float64(max(1, m.size()-len(h.Skipped))))
}

// DropAliased takes out of the fit, and lists, the columns that are constant or
// that those before them determine. An absorbed category counts as the first.
func (m *Model) DropAliased(ctx context.Context, weights []float64) (aliased []int) {
	skipped := func(m *Model, weights []float64) []int {
		if weights != nil {
			weights = mapped(weights, func(w float64) float64 { return indicator(w > 0) })
		}
		return slices.DeleteFunc(m.Normal(ctx, m.Shrunk(weights)).factor.Skipped, func(j int) bool { return j == 0 })
	}
	// Columns that are independent on a sample are so on all rows.
	if rows, _ := drawRows(m.Len(), weights, sampleRows, 0); len(skipped(m.subset(rows), nil)) > 0 {
		for _, j := range skipped(m, weights) {
			m.inverse[j-1], m.valuesAt, aliased = 0, nil, append(aliased, m.column(j-1))
		}
	}
	for _, level := range m.empty {
		if level > 0 {
			aliased = append(aliased, m.first+level-1)
		} else if !m.noIntercept {
			aliased = append(aliased, m.first+m.reference-1)
		}
	}
	slices.Sort(aliased)
	return aliased
}
