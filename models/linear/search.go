package linear

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/go-spl/spl/mm"
)

const (
	// admitWithin is the residual, in σ, up to which the search admits a row: the usual cutoff, passed by 1% of normal noise.
	admitWithin = 2.5
	// concentrationPaces limits the paces spent on the easiest half, and
	// growthPaces those spent admitting more. Both only guard against slow convergence.
	concentrationPaces, growthPaces = 15, 100
)

// A search looks for the majority's plane with hard weights, on a sample of the
// rows. Everything in it is in scaled units.
type search struct {
	*squares
	counts []float64 // how much each row counts; nil if all alike
	rows   float64   // their effective number
	share  float64   // of the rows, in a start
	widen  float64   // see widening
}

// A candidate is where one curriculum led.
type candidate struct {
	beta, admitted []float64
	sigma          float64
	cutoff         float64 // the residual from which a row has no weight in the finish
	exact          bool
	path           []mm.Point
}

func newSearch(m *squares, counts []float64, minShare float64) *search {
	s := &search{squares: m, counts: tempered(counts, m.rank()), rows: float64(m.Len())}
	if s.counts != nil {
		s.rows = floats.Sum(s.counts)
	}
	q := float64(m.rank())
	s.share = min(1, max(minShare, math.Floor((math.Round(s.rows)+q+1)/2)/s.rows))
	s.widen = widening(m.rank(), s.rows)
	return s
}

// widening is the factor by which cutoffs grow when rows are few for q
// parameters, as σ and the plane are then uncertain.
func widening(q int, rows float64) float64 { return math.Sqrt(1 + 2.5*float64(q+5)/rows) }

var errRange = errors.New("the values' range is too large for a float64 to fit them; look for cells in the wrong units")

// lostToRounding reports whether a pace of our own choosing admitted nobody.
// Each is set to admit half the rows, and a fit only lowers their loss, unless
// wild values have drowned its digits.
func lostToRounding(err error) bool {
	var none *mm.NoneAdmittedError
	return errors.As(err, &none) && !none.ByPrior || errors.Is(err, errRange)
}

// run follows every curriculum and returns the best candidate.
func (s *search) run(ctx context.Context, progress func(done, total int)) (*candidate, error) {
	var starts []func() (*candidate, error)
	for _, lesson := range curricula(s.squares, s.counts, s.share) {
		starts = append(starts, func() (*candidate, error) {
			clear(s.beta)
			return s.follow(ctx, mm.Start{Weights: lesson})
		})
	}
	levels, _ := s.split()
	if levels != nil {
		starts = append(starts, func() (*candidate, error) { return s.followMedians(ctx, s.scaling, make([]float64, s.size()), 1e-3) })
	}
	var candidates []*candidate
	for i, start := range starts {
		progress(i, len(starts)+1) // the finish is one more
		c, err := start()
		if err == nil {
			candidates = append(candidates, c)
		} else if !lostToRounding(err) {
			return nil, err
		}
	}
	if len(candidates) == 0 {
		return nil, errRange
	}
	progress(len(starts), len(starts)+1)
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(a.sigma, b.sigma) })
	best, err := s.bestStart(ctx, s.distinct(candidates))
	if err != nil || levels == nil {
		return best, err
	}
	return s.relevel(ctx, levels, best)
}

// follow settles on the easiest rows from a start, and then admits all that a
// robust scale allows. λ moves after every fit.
func (s *search) follow(ctx context.Context, start mm.Start) (*candidate, error) {
	concentrate := floored{mm.Share{From: s.share, To: s.share, Paces: concentrationPaces}, s.rounding() * s.rounding()}
	half, err := mm.Solve(ctx,
		mm.Problem{Model: s.squares, Pace: concentrate, SampleWeights: s.counts},
		mm.Settings{Starts: []mm.Start{start}, MaxIterations: 1})
	if err != nil {
		return nil, err
	}
	pace := mm.Scale{Cutoff: admitWithin * s.widen, From: s.share, Parameters: s.rank(), Floor: s.rounding()}
	grown, err := mm.Solve(ctx,
		mm.Problem{Model: &predictive{squares: s.squares}, Pace: floored{pace, pace.Floor * pace.Floor}, SampleWeights: s.counts},
		mm.Settings{Starts: []mm.Start{{Weights: half.Weights}}, MaxIterations: 1, MaxPaces: growthPaces})
	if err != nil {
		return nil, err
	}
	sigma := pace.Sigma(mm.Progress{Losses: grown.Losses, Weights: grown.Weights, SampleWeights: s.counts})
	return &candidate{
		beta: s.Parameters(), admitted: grown.Weights, path: append(half.Path, grown.Path...),
		sigma: max(sigma, pace.Floor), exact: sigma <= pace.Floor,
	}, nil
}

// admitsUpTo returns the largest residual that hard weights admit around a candidate.
func (s *search) admitsUpTo(c *candidate) float64 {
	if c.exact {
		return exactWithin * c.sigma
	}
	return admitWithin * s.widen * c.sigma
}

// rounding returns the σ that rounding alone may leave. Data far from 0, such as
// timestamps, have already lost digits.
func (m *squares) rounding() float64 {
	offset := math.Abs(m.yCentre / m.yUnit)
	for j, inverse := range m.inverse {
		offset += min(math.Abs(m.beta[j+1]), 1e3) * math.Abs(m.centre[j]*inverse)
	}
	return 1e-12 + 0x1p-52*offset
}

// floored keeps a pace from telling rounding errors apart, which on exact data
// would admit other rows, or none, after every fit.
type floored struct {
	mm.Pace
	rounding float64
}

func (f floored) Next(p mm.Progress) (float64, bool, error) {
	lambda, done, err := f.Pace.Next(p)
	if least, tooLarge := p.Weigher.Age(f.rounding); tooLarge == nil && lambda > 0 {
		lambda = max(lambda, least)
	}
	return lambda, done, err
}

// predictive allows a row that is left out for the plane's own error there.
// Without that, good rows of high leverage are never let back in.
type predictive struct {
	*squares
	fitted []float64
}

func (m *predictive) Fit(ctx context.Context, weights []float64) error {
	m.fitted = append(m.fitted[:0], weights...)
	return m.squares.Fit(ctx, weights)
}

func (m *predictive) Losses(dst []float64) {
	m.squares.Losses(dst)
	z := make([]float64, m.size())
	for i, w := range m.fitted {
		if w != 0 {
			continue
		}
		if leverage := m.leverage(m.factor, i, z); leverage < 1 {
			dst[i] /= 1 + leverage
		} else {
			dst[i] /= 2
		}
	}
}

// distinct drops the candidates that admit nearly the same rows as an earlier one.
func (s *search) distinct(candidates []*candidate) []*candidate {
	var kept []*candidate
	for _, c := range candidates {
		same := func(k *candidate) bool { return floats.Distance(c.admitted, k.admitted, 1) <= 0.005*float64(s.Len()) }
		if !slices.ContainsFunc(kept, same) {
			kept = append(kept, c)
		}
	}
	return kept
}
