package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// A trial draws a kernel's shapes. Its values follow from them.
type trial struct {
	*rapid.T
	rng *rand.Rand
}

func (t trial) upTo(most int) int      { return rapid.IntRange(1, most).Draw(t.T, "size") }
func (t trial) values(n int) []float32 { return random(t.rng, n) }

func (t trial) maybe(n int) []float32 {
	if t.upTo(2) == 1 {
		return nil
	}
	return t.values(n)
}

// twins checks that both forms of a kernel leave the same in all of dst.
func twins(t *testing.T, tolerance float64, draw func(t trial) (dst []float32, kernel func(dst []float32))) {
	defer func() { Vector = hasVector() }()
	rapid.Check(t, func(t *rapid.T) {
		portable, kernel := draw(trial{t, rand.New(rand.NewPCG(1, 1))})
		assembly := slices.Clone(portable)
		Vector = false
		kernel(portable)
		Vector = hasVector()
		kernel(assembly)
		for i, want := range portable {
			if gap := float64(want - assembly[i]); !(max(gap, -gap) <= tolerance) {
				t.Fatalf("value %d is %v, and %v in assembly", i, want, assembly[i])
			}
		}
	})
}

func TestTwinProducts(t *testing.T) {
	twins(t, 1e-4, func(t trial) ([]float32, func([]float32)) {
		const size = 2000
		rows, cols := t.upTo(29), t.upTo(50)
		terms := &series{aStep: t.upTo(9), bStep: t.upTo(60)}
		for range t.upTo(4) - 1 {
			terms.add(t.upTo(99), t.upTo(99), t.upTo(20))
		}
		p := product{
			target: target{Finish: Finish{t.maybe(cols), t.maybe(size), t.upTo(2) == 1, t.maybe(size)}},
			a:      t.values(size), b: t.values(size), terms: terms, cols: cols,
			rows: appendSeries(nil, 0, t.upTo(40), rows), to: appendSeries(nil, 3, cols+t.upTo(3)-1, rows),
		}
		return t.values(size), func(dst []float32) { p.dst = dst; p.multiply() }
	})
}

func TestTwinTransforms(t *testing.T) {
	twins(t, 1e-4, func(t trial) ([]float32, func([]float32)) {
		transform := []transform{lagrange, evaluate3, evaluate4, collect3, collect4}[t.upTo(5)-1]
		n := lanes * t.upTo(3)
		src, dstPitch, srcPitch := t.values(40*(n+5)), n+t.upTo(5), (n+t.upTo(5))*(2*t.upTo(2)-3)
		return t.values(len(src)), func(dst []float32) { transform.apply(&workspace{}, dst, dstPitch, src, srcPitch, n) }
	})
}

func TestTwinMoves(t *testing.T) {
	twins(t, 0, func(t trial) ([]float32, func([]float32)) {
		rows, cols, gap := t.upTo(40), t.upTo(40), t.upTo(3)-1
		src, from := t.values(2000), appendSeries(nil, -t.upTo(9), t.upTo(9), rows)
		return t.values(4000), func(dst []float32) {
			transpose(dst, rows+gap, src, cols+gap, rows, cols)
			gatherRows(dst[2000:], cols+gap, src, from, cols)
		}
	})
}

func TestTwinBlends(t *testing.T) {
	twins(t, 1e-5, func(t trial) ([]float32, func([]float32)) {
		n, src := t.upTo(100), t.values(200)
		var shares []share
		for i, weight := range t.values(t.upTo(5) - 1) {
			shares = append(shares, share{i * 20, weight})
		}
		return t.values(300), func(dst []float32) {
			blendRows(dst[:n], src, shares)
			spreadRow(dst[100:], src[:n], shares)
		}
	})
}

func TestSumSquaresOutgrowsFloat32(t *testing.T) {
	forms(t, func(t *testing.T) {
		x, want := random(rand.New(rand.NewPCG(1, 1)), 777), 0.0
		for _, v := range x {
			want += float64(v) * float64(v)
		}
		require.InEpsilon(t, want, SumSquares(x), 1e-6)
		x[300] = 0x1p100
		require.Equal(t, 0x1p200, SumSquares(x))
	})
}
