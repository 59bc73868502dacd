package kernel

// Winograd's method takes a 3×3 convolution for a product of polynomials, which
// costs one multiplication at each of a few points. With six points each way, a
// tile of 4×4 outputs takes 36 multiplications in place of 144:
//
//	tile            = collect4(Σ lagrange(patch) ⊙ evaluate3(weight))
//	weight gradient = collect3(Σ lagrange(patch) ⊙ evaluate4(tile's gradient))
//
// The patch is the 6×6 inputs under the tile. The first sum is over channels and
// the second over tiles, so both are 36 matrix products, beside which the
// transforms cost little.
const (
	tileSide, points = 4, 6

	// The points are 0, ±near, ±far and ∞. The textbook's ±1 and ±2 round worse.
	near, far = 0.625, 1.5
)

// A transform takes a square X to (M·X·Mᵀ)ᵀ, for a small matrix M.
type transform struct {
	matrix [][]float32
	vector func(dst *float32, dstPitch int, src *float32, srcPitch int, temp *float32, n int)
}

var (
	lagrange  = transform{lagrangeMatrix(), lagrangeVector}
	evaluate3 = transform{powers(3), evaluate3Vector}
	evaluate4 = transform{powers(4), evaluate4Vector}
	collect3  = transform{transposed(powers(3)), collect3Vector}
	collect4  = transform{transposed(powers(4)), collect4Vector}

	finitePoints = []float64{0, near, -near, far, -far}
)

// powers returns the matrix that evaluates a polynomial with n coefficients at
// the points. The value at ∞ is the highest coefficient.
func powers(n int) (matrix [][]float32) {
	for _, p := range finitePoints {
		row := []float32{1}
		for i := 1; i < n; i++ {
			row = append(row, row[i-1]*float32(p))
		}
		matrix = append(matrix, row)
	}
	return append(matrix, append(make([]float32, n-1), 1))
}

// lagrangeMatrix returns the coefficients of the polynomials that are 1 at one
// of the points, and 0 at the others.
func lagrangeMatrix() (matrix [][]float32) {
	for i := range points {
		coefficients, scale := [points + 1]float64{1: 1}, 1.0 // after a zero, for the shift
		for j, root := range finitePoints {
			if j == i {
				continue
			}
			for k := points; k > 0; k-- {
				coefficients[k] = coefficients[k-1] - root*coefficients[k]
			}
			if i < len(finitePoints) {
				scale /= finitePoints[i] - root
			}
		}
		row := make([]float32, points)
		for k := range row {
			row[k] = float32(coefficients[k+1] * scale)
		}
		matrix = append(matrix, row)
	}
	return matrix
}

func transposed(matrix [][]float32) [][]float32 {
	result := make([][]float32, len(matrix[0]))
	for _, row := range matrix {
		for j, v := range row {
			result[j] = append(result[j], v)
		}
	}
	return result
}

// apply transforms n squares that lie side by side: each of a square's values
// begins a row of n. A negative pitch reads the rows from the last to the first.
// n must be a whole number of vectors.
func (t *transform) apply(ws *workspace, dst []float32, dstPitch int, src []float32, srcPitch, n int) {
	to, from := len(t.matrix), len(t.matrix[0])
	first, last := max(0, (1-from*from)*srcPitch), max(0, (from*from-1)*srcPitch)
	_, _ = dst[(to*to-1)*dstPitch+n-1], src[first+last+n-1]
	if Vector {
		t.vector(&dst[0], dstPitch, &src[first], srcPitch, &ws.temp[0], n)
		return
	}
	for c := range n {
		for x, across := range t.matrix {
			var column [points]float32
			for y := range from {
				column[y] = weigh(across, src, first+y*from*srcPitch+c, srcPitch)
			}
			for y, down := range t.matrix {
				dst[(x*to+y)*dstPitch+c] = weigh(down, column[:], 0, 1)
			}
		}
	}
}

// weigh sums evenly spaced values times the factors. It leaves out those whose
// factor is zero, which may be stale.
func weigh(factors, values []float32, first, step int) (sum float32) {
	for i, factor := range factors {
		if factor != 0 {
			sum += factor * values[first+i*step]
		}
	}
	return sum
}
