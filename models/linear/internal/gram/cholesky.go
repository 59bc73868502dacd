package gram

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// aliased is the share of a column's sum of squares that the columns before it
// must leave unexplained. Less than this cannot be told from rounding.
const aliased = 1e-12

// A Cholesky is the factor L of G = L·Lᵀ. Unlike gonum's it takes a singular G:
// it skips each column that those before it span, and solves on the others.
type Cholesky struct {
	// Skipped lists the skipped columns in order.
	Skipped []int
	// LeastPivot is the least unexplained share of a kept column. A solution
	// loses about as many digits as this has leading zeros.
	LeastPivot float64

	gram    *mat.SymDense
	size    int
	lower   []float64 // L under its diagonal
	inverse []float64 // 1 over L's diagonal, and 0 for a skipped column
}

// Factor factors the leading size × size block of g, which it keeps.
func Factor(g *mat.SymDense, size int) *Cholesky {
	return FactorReduced(context.Background(), g, size, nil)
}

// FactorReduced is Factor for a g from which other columns have been eliminated.
// Squares, if not nil, are its columns' sums of squares before that. Once the
// context is cancelled, it stops, and the factor is of no use.
func FactorReduced(ctx context.Context, g *mat.SymDense, size int, squares []float64) *Cholesky {
	c := &Cholesky{LeastPivot: 1, gram: g, size: size, lower: make([]float64, size*size), inverse: make([]float64, size)}
	for j := range size {
		if j%64 == 63 && ctx.Err() != nil {
			c.Skipped = append(c.Skipped, j)
			break
		}
		whole := math.Abs(g.At(j, j))
		if squares != nil {
			whole = math.Abs(squares[j])
		}
		row := c.lower[j*size : j*size+j]
		for i := range row {
			row[i] = g.At(i, j)
		}
		pivot := g.At(j, j) - c.Whiten(row)
		if !(pivot > aliased*whole) {
			c.Skipped = append(c.Skipped, j)
			clear(row)
			continue
		}
		c.inverse[j] = 1 / math.Sqrt(pivot)
		c.LeastPivot = min(c.LeastPivot, pivot/whole)
	}
	return c
}

// Whiten replaces z by L⁻¹z and returns its squared length, zᵀG⁻¹z.
func (c *Cholesky) Whiten(z []float64) (length float64) {
	for j := range z {
		z[j] = (z[j] - floats.Dot(c.lower[j*c.size:j*c.size+j], z[:j])) * c.inverse[j]
		length += z[j] * z[j]
	}
	return length
}

// Solve replaces b by the solution of G·x = b that is 0 at the skipped columns.
func (c *Cholesky) Solve(b []float64) {
	c.Whiten(b)
	for j := len(b) - 1; j >= 0; j-- {
		b[j] *= c.inverse[j]
		floats.AddScaled(b[:j], -b[j], c.lower[j*c.size:j*c.size+j])
	}
}

// Column returns column j of the factored matrix, cut to the factored size.
func (c *Cholesky) Column(j int) []float64 {
	column := make([]float64, c.size)
	for i := range column {
		column[i] = c.gram.At(i, j)
	}
	return column
}

// Null returns, for a skipped column j, the x with x[j] = 1 and G·x = 0.
func (c *Cholesky) Null(j int) []float64 {
	x := c.Column(j)
	c.Solve(x[:j])
	floats.Scale(-1, x[:j])
	clear(x[j:])
	x[j] = 1
	return x
}
