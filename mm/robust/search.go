package robust

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/go-spl/spl/internal/order"
	"github.com/go-spl/spl/mm"
)

const (
	// admitWithin is the residual, in σ, up to which the search admits a sample: the
	// usual cutoff, passed by 1% of normal noise.
	admitWithin = 2.5
	// These limits only guard against slow convergence.
	concentrationPaces, growthPaces, maxPauses = 15, 100, 20

	// Of subsets of up to maxSubsetSize samples, 50 hold a clean one more often than
	// not if 30% are outliers. Larger subsets would be too rarely clean.
	subsets, maxSubsetSize = 50, 12
	// Beyond fewSamples, subsets cost more than they add to a caller's own starts.
	fewSamples = 500
	// keptSubsets is how many of them are followed after two steps, as in Fast-LTS.
	keptSubsets = 5
)

// A candidate is a set of samples at which growth paused: the fit to them admits
// no other.
type candidate struct {
	mm.Start         // the samples, and the fit to them
	sigma    float64 // 0 if that is exact
	cost     float64 // see trimmingCost
	path     []mm.Point
}

// Search finds the fit of the majority, and leaves the model there. Its weights
// are hard. A start from which the model cannot be fitted is passed over, unless
// they all are.
func Search(ctx context.Context, model mm.Model, settings Settings) (*Result, error) {
	p, err := newProblem(model, settings)
	if err != nil {
		return nil, err
	}
	first := p.here()
	starts := slices.Concat([]mm.Start{{}}, p.Starts, p.subsetStarts(ctx, first))
	if first.Parameters != nil {
		starts = append(starts, first)
	}
	var candidates []*candidate
	var failure error
	for i, start := range starts {
		if p.Progress != nil {
			p.Progress(i, len(starts))
		}
		half, err := p.concentrate(ctx, first, start, concentrationPaces)
		if err == nil {
			candidates, err = p.grow(ctx, half, candidates)
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		failure = cmp.Or(failure, err)
	}
	if len(candidates) == 0 {
		return nil, failure
	}
	best, err := p.best(ctx, candidates)
	if err != nil {
		return nil, err
	}
	result := &Result{
		Result:  mm.Result{Weights: best.Weights, Losses: make([]float64, p.Len()), Status: mm.Converged, Path: best.path},
		Weigher: mm.Plain(nil), Scale: best.sigma,
	}
	if err := p.moveTo(ctx, best.Start); err != nil {
		return nil, err
	}
	result.Lambda = best.path[len(best.path)-1].Lambda
	p.Losses(result.Losses)
	p.flag(result, result.Losses)
	return result, nil
}

// subsetStarts returns the most promising fits to random subsets of as many
// samples as there are parameters.
func (p *problem) subsetStarts(ctx context.Context, first mm.Start) (starts []mm.Start) {
	var usable []int
	for i := range p.Len() {
		if count(p.counts, i) > 0 {
			usable = append(usable, i)
		}
	}
	if p.Parameters > min(maxSubsetSize, len(usable)-1) || len(p.Starts) > 0 && len(usable) > fewSamples {
		return nil
	}
	type trial struct {
		mm.Start
		trimmed float64
	}
	var trials []trial
	rng := rand.New(rand.NewPCG(p.Seed, 1))
	for range subsets {
		weights := make([]float64, p.Len())
		for k := range p.Parameters {
			j := k + rng.IntN(len(usable)-k)
			usable[k], usable[j] = usable[j], usable[k]
			weights[usable[k]] = 1
		}
		if half, err := p.concentrate(ctx, first, mm.Start{Weights: weights}, 2); err == nil {
			trials = append(trials, trial{p.resume(half.Weights), order.Quantile(half.Losses, p.counts, p.share)})
		}
	}
	slices.SortStableFunc(trials, func(a, b trial) int { return cmp.Compare(a.trimmed, b.trimmed) })
	for _, t := range trials[:min(len(trials), keptSubsets)] {
		starts = append(starts, t.Start)
	}
	return starts
}

// concentrate fits the easiest half of the samples, over and over. The model sets
// out from its first parameters, so that no start depends on the one before.
func (p *problem) concentrate(ctx context.Context, first, start mm.Start, paces int) (*mm.Result, error) {
	if first.Parameters != nil {
		p.Model.(mm.Parametric).SetParameters(first.Parameters)
	}
	pace := floored{mm.Share{From: p.share, To: p.share, Paces: paces}, func() float64 { return square(p.rounding()) }}
	return mm.Solve(ctx,
		mm.Problem{Model: p.Model, Pace: pace, SampleWeights: p.counts},
		mm.Settings{Starts: []mm.Start{start}, MaxIterations: 1})
}

// grow admits the samples within a few σ until they repeat, and adds that set to
// the candidates. Among few samples such a pause often comes by chance, so it
// then admits the nearest others and goes on, while a better set could follow.
func (p *problem) grow(ctx context.Context, from *mm.Result, candidates []*candidate) ([]*candidate, error) {
	path, share, least := from.Path, p.share, math.Inf(1)
	for range maxPauses {
		pace := mm.Scale{Cutoff: admitWithin, From: share, Parameters: p.Parameters, Floor: p.rounding()}
		grown, err := mm.Solve(ctx,
			mm.Problem{Model: &predictive{Model: p.Model}, Pace: floored{pace, func() float64 { return square(pace.Floor) }}, SampleWeights: p.counts},
			mm.Settings{Starts: []mm.Start{{Weights: from.Weights}}, MaxIterations: 1, MaxPaces: growthPaces})
		if err != nil {
			return candidates, err
		}
		path = slices.Concat(path, grown.Path)
		c := &candidate{Start: p.resume(grown.Weights), path: path}
		c.sigma = pace.Sigma(mm.Progress{Losses: grown.Losses, Weights: grown.Weights, SampleWeights: p.counts})
		if c.cost = p.trimmingCost(grown.Weights, c.sigma); c.sigma <= p.rounding() {
			c.sigma = 0
		}
		if c.sigma >= least || slices.ContainsFunc(candidates, func(other *candidate) bool { return p.alike(c, other) }) {
			break
		}
		candidates, least = append(candidates, c), min(least, c.sigma*c.cost)
		nearest := p.nearestLeftOut(grown)
		if c.sigma == 0 || math.IsInf(nearest, 1) {
			break
		}
		from, share = grown, p.admittedShare(within(grown.Losses, nearest*square(1.2)))
	}
	return candidates, nil
}

// nearestLeftOut returns the least loss of a sample that is not admitted, or +Inf.
func (p *problem) nearestLeftOut(r *mm.Result) float64 {
	nearest := math.Inf(1)
	for i, v := range r.Weights {
		if v < 0.5 && count(p.counts, i) > 0 {
			nearest = min(nearest, r.Losses[i])
		}
	}
	return nearest
}

// alike reports whether two candidates differ in at most one sample in 200.
func (p *problem) alike(a, b *candidate) bool {
	var differ float64
	for i, v := range a.Weights {
		differ += count(p.counts, i) * math.Abs(v-b.Weights[i])
	}
	return differ <= 0.005*p.rows && (a.sigma == 0) == (b.sigma == 0)
}

// floored keeps a pace from telling rounding errors apart, which on exact data
// would admit other samples, or none, after every fit.
type floored struct {
	mm.Pace
	loss func() float64
}

func (f floored) Next(p mm.Progress) (float64, bool, error) {
	lambda, done, err := f.Pace.Next(p)
	if floor := f.loss(); lambda > 0 {
		if least, tooLarge := p.Weigher.Age(floor); tooLarge == nil {
			lambda = max(lambda, least)
		}
	}
	return lambda, done, err
}

type leveraged interface {
	Leverages(ctx context.Context, dst []float64)
}

// predictive allows a sample that is left out for the fit's own error there.
// Without that, good samples of high leverage are never let back in.
type predictive struct {
	mm.Model
	leverages []float64
}

func (m *predictive) Fit(ctx context.Context, weights []float64) error {
	err := m.Model.Fit(ctx, weights)
	if model, ok := m.Model.(leveraged); ok && err == nil {
		m.leverages = within(weights, 0)
		model.Leverages(ctx, m.leverages)
	}
	return err
}

func (m *predictive) Losses(dst []float64) {
	m.Model.Losses(dst)
	for i, leverage := range m.leverages {
		if !(leverage >= 0 && leverage < 1) { // or any sample far enough out would look easy
			leverage = 1
		}
		dst[i] /= 1 + leverage
	}
}

func (m *predictive) Parameters() []float64 {
	if model, ok := m.Model.(mm.Parametric); ok {
		return model.Parameters()
	}
	return nil
}

func (m *predictive) SetParameters(parameters []float64) {
	m.Model.(mm.Parametric).SetParameters(parameters)
}
