package kernel

import "math"

// Groups describes N samples of Positions×C values, whose channels form Groups
// groups of neighbours. Each group of each sample is standardized on its own.
type Groups struct{ N, Positions, C, Groups int }

// NormEpsilon is added to a variance before its root is taken.
const NormEpsilon = 1e-5

const (
	normJob   = 1 << 16 // about the number of values in one job
	normBlock = 256     // the most positions summed in float32, before float64 takes over
	normRows  = 16      // and the most that are read side by side
)

// A normScratch holds one value for each channel, four times over. In summing,
// scale and slope hold the sums.
type normScratch struct{ center, scale, shift, slope []float32 }

var (
	normScratches spare[normScratch]
	normTotals    spare[[]float64]
)

// Moments sets dst (N, Groups, 2) to each group's mean and biased variance.
func Moments(dst, x []float32, g Groups) {
	// Sums about each channel's first value keep the digits of a small variance
	// beside a large mean.
	first := func(n int) []float32 { return x[n*g.Positions*g.C:][:g.C] }
	width := g.width()
	perPosition, perChannel := 1/float64(g.Positions), 1/float64(width)
	g.sums(x, x, func(s *normScratch, n int) {
		copy(s.center, first(n))
		copy(s.shift, first(n))
	}, func(n int, sums, squares []float64) {
		centers := first(n)
		for group := range g.Groups {
			var mean, square float64
			origin := float64(centers[group*width])
			for c := group * width; c < (group+1)*width; c++ {
				offset := float64(centers[c]) - origin
				mean += sums[c]*perPosition + offset
				square += (squares[c]+2*offset*sums[c])*perPosition + offset*offset
			}
			mean, square = mean*perChannel, square*perChannel
			at := 2 * (n*g.Groups + group)
			dst[at], dst[at+1] = float32(origin+mean), float32(max(square-mean*mean, 0))
		}
	})
}

// Normalize sets dst to x̂·weight + bias + add, and then ReLU if asked for. x̂ is x
// standardized by the moments. add may be nil.
func Normalize(dst, x, moments, weight, bias, add []float32, g Groups, relu bool) {
	slope, floor := float32(1), float32(math.Inf(-1))
	if add == nil {
		add, slope = x, 0
	}
	if relu {
		floor = 0
	}
	g.combine(dst, x, add, floor, func(s *normScratch, n int) {
		g.standardize(s, moments, n)
		Multiply(s.scale, s.scale, weight)
		copy(s.shift, bias[:g.C])
		for c := range s.slope {
			s.slope[c] = slope
		}
	})
}

// NormSums sets dst (N, C, 2) to the sums over positions of grad and of grad·x̂.
func NormSums(dst, x, moments, grad []float32, g Groups) {
	g.sums(x, grad, func(s *normScratch, n int) {
		g.standardize(s, moments, n)
		clear(s.shift)
	}, func(n int, sums, products []float64) {
		width, dst := g.width(), dst[2*n*g.C:]
		for group := range g.Groups {
			_, inverse := g.moments(moments, n, group)
			for c := group * width; c < (group+1)*width; c++ {
				dst[2*c], dst[2*c+1] = float32(sums[c]), float32(products[c])*inverse
			}
		}
	})
}

// NormInputGrad sets dst to the gradient of Normalize's x, including what
// passes through the moments. sums comes from NormSums.
func NormInputGrad(dst, x, moments, weight, sums, grad []float32, g Groups) {
	width := g.width()
	count := float32(width * g.Positions)
	g.combine(dst, x, grad, float32(math.Inf(-1)), func(s *normScratch, n int) {
		for group := range g.Groups {
			var along, against float32 // the group's means of weight·grad and of weight·grad·x̂
			for c := group * width; c < (group+1)*width; c++ {
				along += weight[c] * sums[2*(n*g.C+c)]
				against += weight[c] * sums[2*(n*g.C+c)+1]
			}
			mean, inverse := g.moments(moments, n, group)
			scale, shift := -against/count*inverse*inverse, -along/count*inverse
			for c := group * width; c < (group+1)*width; c++ {
				s.center[c], s.scale[c], s.shift[c], s.slope[c] = mean, scale, shift, weight[c]*inverse
			}
		}
	})
}

func (g Groups) width() int { return g.C / g.Groups }

// moments returns a group's mean and the inverse of its standard deviation.
func (g Groups) moments(moments []float32, n, group int) (mean, inverse float32) {
	at := 2 * (n*g.Groups + group)
	return moments[at], float32(1 / math.Sqrt(float64(moments[at+1])+NormEpsilon))
}

// standardize sets the center and the scale that turn sample n's x into x̂.
func (g Groups) standardize(s *normScratch, moments []float32, n int) {
	width := g.width()
	for group := range g.Groups {
		mean, inverse := g.moments(moments, n, group)
		for c := group * width; c < (group+1)*width; c++ {
			s.center[c], s.scale[c] = mean, inverse
		}
	}
}

// split returns the number of positions in a job, and of jobs in a sample.
func (g Groups) split() (positions, jobs int) {
	positions = evenSize(g.Positions, max(normJob/g.C, normBlock/2))
	return positions, ceilDiv(g.Positions, positions)
}

// share gives do each job's range of values, and what prepare set for its sample.
func (g Groups) share(prepare func(s *normScratch, n int), do func(s *normScratch, job int, values span)) {
	size, jobs := g.split()
	Share(g.N*jobs, g.N*g.Positions*g.C*workPerValue, func(job int) {
		s := normScratches.get()
		defer normScratches.put(s)
		*s = normScratch{resized(s.center, g.C), resized(s.scale, g.C), resized(s.shift, g.C), resized(s.slope, g.C)}
		n, positions := job/jobs, piece(job%jobs, size, g.Positions)
		prepare(s, n)
		do(s, job, span{(n*g.Positions + positions.first) * g.C, (n*g.Positions + positions.end) * g.C})
	})
}

// combine sets dst to max(floor, (x-center)·scale + shift + y·slope).
func (g Groups) combine(dst, x, y []float32, floor float32, prepare func(s *normScratch, n int)) {
	g.share(prepare, func(s *normScratch, _ int, v span) {
		dst, x, y := dst[v.first:v.end], x[v.first:v.end], y[v.first:v.end]
		done := vectorPart(g.C)
		if done > 0 {
			combineVector(&dst[0], &s.scale[0], &s.slope[0], floor, &x[0], &y[0], &s.center[0], &s.shift[0], v.len()/g.C, g.C, done)
		}
		for row := 0; row < len(dst) && done < g.C; row += g.C {
			for c := done; c < g.C; c++ {
				dst[row+c] = max((x[row+c]-s.center[c])*s.scale[c]+s.shift[c]+y[row+c]*s.slope[c], floor)
			}
		}
	})
}

// sums hands finish each sample's sums, by channel, of y-shift and of
// (y-shift)·(x-center).
func (g Groups) sums(x, y []float32, prepare func(s *normScratch, n int), finish func(n int, sums, products []float64)) {
	_, jobs := g.split()
	totals := normTotals.get()
	defer normTotals.put(totals)
	*totals = resized(*totals, g.N*jobs*2*g.C)
	totalsOf := func(job int) []float64 { return (*totals)[job*2*g.C:][:2*g.C] }
	g.share(prepare, func(s *normScratch, job int, v span) {
		clear(totalsOf(job))
		for first := v.first; first < v.end; first += normBlock * g.C {
			end := min(first+normBlock*g.C, v.end)
			s.addBlock(totalsOf(job), x[first:end], y[first:end])
		}
	})
	for n := range g.N {
		total := totalsOf(n * jobs)
		for job := 1; job < jobs; job++ {
			for i, v := range totalsOf(n*jobs + job) {
				total[i] += v
			}
		}
		finish(n, total[:g.C], total[g.C:])
	}
}

// addBlock adds the sums over a few positions to the two halves of totals.
func (s *normScratch) addBlock(totals []float64, x, y []float32) {
	channels, sums, products := len(s.center), s.scale, s.slope
	done := vectorPart(channels)
	clear(sums)
	clear(products)
	for rows := range (span{0, len(x)}).pieces(normRows * channels) {
		if done > 0 {
			sumsVector(&sums[0], &products[0], &x[rows.first], &y[rows.first], &s.center[0], &s.shift[0], rows.len()/channels, channels, done)
		}
		for c := done; c < channels; c++ {
			var sum, product float32
			for i := rows.first + c; i < rows.end; i += channels {
				v := y[i] - s.shift[c]
				sum, product = sum+v, product+v*(x[i]-s.center[c])
			}
			sums[c], products[c] = sums[c]+sum, products[c]+product
		}
	}
	for c, sum := range sums {
		totals[c] += float64(sum)
		totals[channels+c] += float64(products[c])
	}
}
