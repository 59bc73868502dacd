package robust

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/go-spl/spl/internal/order"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/regularizer"
)

const (
	// The finish has converged when no weight moves by more than fineTolerance. With
	// over manySamples it is 1/√n, which still ends far inside a standard error.
	fineTolerance  = 1e-7
	manySamples    = 10_000
	maxFinishSteps = 1000
	// The bisquare's cutoffs, in σ. Under normal noise their efficiencies are 77%, 91% and 98%.
	narrowest, narrowestOfFew, widest = 3.0, 4.0, 6.0
	// slack over the number of samples, or over 100, is a difference in variance that comes by chance.
	slack = 12
	// exactWithin is how many times the rounding error a sample of an exact fit may be off.
	exactWithin = 10
)

// Finish goes on from where the model stands to the final fit. Of the search's
// result it needs Scale and Path, so the search may have run on a model of fewer
// samples; and Weights, if the model is not an [mm.Parametric].
func Finish(ctx context.Context, model mm.Model, search *Result, settings Settings) (*Result, error) {
	p, err := newProblem(model, settings)
	if err != nil {
		return nil, err
	}
	losses := make([]float64, p.Len())
	p.Losses(losses)
	switch {
	case p.Weigher != nil || p.Pace != nil:
		return p.customFinish(ctx, p.squared(losses), search.Scale)
	case p.Absolute:
		return nil, errors.New("the default finish needs squared residuals")
	}
	start := p.here()
	if start.Parameters == nil {
		start.Weights = search.Weights
	}
	var result *Result
	if search.Scale == 0 {
		result, err = p.exactFinish(ctx, start)
	} else {
		result, err = p.bisquareFinish(ctx, start, losses, search)
	}
	if err != nil {
		return nil, err
	}
	result.Path = slices.Concat(search.Path, result.Path)
	p.flag(result, result.Losses)
	return result, nil
}

// exactFinish keeps just the samples that are fitted exactly.
func (p *problem) exactFinish(ctx context.Context, start mm.Start) (*Result, error) {
	solved, err := mm.Solve(ctx,
		mm.Problem{Model: p.Model, Pace: mm.Fixed{Lambda: square(exactWithin * p.rounding())}, SampleWeights: p.counts},
		mm.Settings{Starts: []mm.Start{start}})
	if err != nil {
		return nil, err
	}
	return &Result{Result: *solved, Weigher: mm.Plain(nil)}, nil
}

// bisquareFinish is the default finish.
func (p *problem) bisquareFinish(ctx context.Context, start mm.Start, losses []float64, search *Result) (*Result, error) {
	sigma, tolerance, weigher := search.Scale, fineTolerance, mm.Plain(regularizer.Polynomial{})
	if p.rows > manySamples {
		tolerance = 1 / math.Sqrt(p.rows)
	}
	cutoff := widest * sigma
	if slices.Contains(search.Weights, 0) { // or there is no outlier to shut out
		sway, err := p.sway(ctx, losses, sigma)
		if err != nil {
			return nil, err
		}
		cutoff = p.bisquareCutoff(losses, sway, sigma)
	}
	if p.MinShare > 0 {
		lambda, err := mm.Progress{Losses: losses, SampleWeights: p.SampleWeights, Weigher: weigher}.Admit(p.MinShare)
		if err != nil {
			return nil, err
		}
		cutoff = max(cutoff, math.Sqrt(lambda))
	}
	from := start
	if p.rows > manySamples && start.Parameters != nil {
		if err := p.leap(ctx, losses, cutoff); err != nil {
			return nil, err
		}
		from = p.here()
	}
	solved, err := p.bisquareFit(ctx, from, p.SampleWeights, cutoff, maxFinishSteps, tolerance)
	if err != nil {
		return nil, err
	}
	if reach := square(widest * sigma); !p.holdsMajority(solved.Losses, reach) && p.holdsMajority(losses, reach) {
		if err := p.moveTo(ctx, start); err != nil {
			return nil, err
		}
		solved.Losses, solved.Path = losses, nil
		err = weigher.Weigh(solved.Weights, losses, solved.Lambda)
	}
	if len(search.Weights) < p.Len()-floats.Count(func(n float64) bool { return n == 0 }, p.counts) { // all the samples tell σ better than the search's did
		sigma = p.settleSigma(solved.Losses, sigma)
	}
	return &Result{Result: *solved, Weigher: weigher, Scale: sigma}, err
}

// leap takes the finish's first step, lengthened by Σv/Σψ′. Among many samples that is
// nearly Newton's step, which does the work of three. If it would raise the latent
// objective, the step keeps its length. The losses are those where the model stands.
func (p *problem) leap(ctx context.Context, losses []float64, cutoff float64) error {
	const longest = 1.9 // from 2 on, a step may climb the far side of its own surrogate
	model, weights := p.Model.(mm.Parametric), make([]float64, len(losses))
	var total, slopes float64
	for i, loss := range losses {
		v, slope := bisquare(loss, cutoff)
		weights[i] = count(p.SampleWeights, i) * v
		total, slopes = total+weights[i], slopes+count(p.SampleWeights, i)*slope
	}
	if !(slopes > 0) {
		return nil
	}
	far := model.Parameters()
	if err := model.Fit(ctx, weights); err != nil {
		return err
	}
	near := model.Parameters()
	floats.AddScaled(far, min(total/slopes, longest), floats.SubTo(make([]float64, len(far)), near, far))
	model.SetParameters(far)
	after := weights // whose room is no longer needed
	model.Losses(after)
	var rise float64
	for i, loss := range losses {
		rise += count(p.SampleWeights, i) * (regularizer.Polynomial{}.Latent(after[i], square(cutoff)) - regularizer.Polynomial{}.Latent(loss, square(cutoff)))
	}
	if !(rise <= 0) {
		model.SetParameters(near)
	}
	return nil
}

// holdsMajority reports whether the least share of the losses is within the limit.
func (p *problem) holdsMajority(losses []float64, limit float64) bool {
	_, kept := p.sumWithin(losses, limit)
	return kept >= p.share*p.rows*(1-1e-9)
}

// bisquareFit goes on from a start with Tukey's bisquare weights.
func (p *problem) bisquareFit(ctx context.Context, start mm.Start, sampleWeights []float64, cutoff float64, steps int, tolerance float64) (*mm.Result, error) {
	return mm.Solve(ctx,
		mm.Problem{Model: p.Model, Weigher: mm.Plain(regularizer.Polynomial{}), Pace: mm.Fixed{Lambda: square(cutoff)}, SampleWeights: sampleWeights},
		mm.Settings{Starts: []mm.Start{start}, MaxIterations: steps, Tolerance: tolerance})
}

// bisquare returns the weight v of a squared residual, and the slope of ψ = r·v.
func bisquare(loss, cutoff float64) (weight, slope float64) {
	u := loss / (cutoff * cutoff)
	if u >= 1 {
		return 0, 0
	}
	return (1 - u) * (1 - u), (1 - u) * (1 - 5*u)
}

// sway returns how much each sample counts in the variance of the fit: its leverage,
// if the model knows that. Under uneven noise the samples of high leverage may need a
// wider cutoff than the rest. With many samples that is not worth a pass over them.
func (p *problem) sway(ctx context.Context, losses []float64, sigma float64) ([]float64, error) {
	model, ok := p.Model.(leveraged)
	if !ok || p.rows > manySamples {
		return p.counts, nil
	}
	near := within(losses, square(widest*sigma))
	if !slices.Contains(near, 1) {
		return p.counts, nil
	}
	if err := p.moveTo(ctx, mm.Start{Weights: near}); err != nil {
		return nil, err
	}
	model.Leverages(ctx, near)
	for i, leverage := range near {
		if near[i] = min(count(p.counts, i)*leverage, 1); !(near[i] >= 0) {
			near[i] = 0
		}
	}
	return near, ctx.Err()
}

// bisquareCutoff returns the widest cutoff whose variance
// factor Eψ²/(Eψ′)² cannot be told from the least. A narrow one shuts out near outliers.
func (p *problem) bisquareCutoff(losses, counts []float64, sigma float64) float64 {
	if len(losses) > manySamples {
		losses, counts = histogram(losses, counts, square(widest*sigma))
	}
	least := min(narrowest*p.widening(), widest)
	if p.rows <= fewSamples { // which cannot show that a narrower one is better, nor tell its variance
		least = max(least, narrowestOfFew)
	}
	cutoffs := floats.LogSpan(make([]float64, 8), least*sigma, widest*sigma)
	variances := make([]float64, len(cutoffs))
	for k, cutoff := range cutoffs {
		var spread, slopes float64
		for i, loss := range losses {
			v, slope := bisquare(loss, cutoff)
			spread, slopes = spread+count(counts, i)*v*v*loss, slopes+count(counts, i)*slope
		}
		if variances[k] = spread / square(slopes); !(slopes > 0) {
			variances[k] = math.Inf(1)
		}
	}
	limit, k := slices.Min(variances)*(1+slack/max(p.rows, 100)), len(cutoffs)-1
	for variances[k] > limit {
		k--
	}
	return cutoffs[k]
}

// histogram stands in for many losses: the centres and the counts of fine bins up to a limit.
func histogram(losses, counts []float64, limit float64) (centres, totals []float64) {
	const bins = 4096
	centres, totals = floats.Span(make([]float64, bins), 0.5*limit/bins, limit-0.5*limit/bins), make([]float64, bins)
	for i, loss := range losses {
		if place := loss / limit * bins; place < bins {
			totals[int(place)] += count(counts, i)
		}
	}
	return centres, totals
}

// widening is the factor by which cutoffs grow when samples are few for the
// parameters, as σ and the fit are then uncertain: about Student's t over the normal
// at this tail, times the root of 1 plus the mean leverage.
func (p *problem) widening() float64 {
	return math.Sqrt(1 + 2.5*float64(p.Parameters+5)/p.rows)
}

// customFinish ends with the weigher or the pace of the settings. It first fits the
// samples that the search would admit, as a penalty or another loss moves the fit.
func (p *problem) customFinish(ctx context.Context, squares []float64, sigma float64) (*Result, error) {
	reach := admitWithin * p.widening()
	admitted := within(squares, square(max(reach*sigma, exactWithin*p.rounding())))
	weights := make([]float64, p.Len())
	for i, v := range admitted {
		weights[i] = v * count(p.SampleWeights, i)
	}
	if floats.Max(weights) == 0 {
		return nil, errors.New("the start admits no sample")
	}
	if err := p.Fit(ctx, weights); err != nil {
		return nil, err
	}
	p.Losses(squares)
	sigma = max(sigma, mm.Scale{Cutoff: reach, Parameters: p.Parameters}.Sigma(mm.Progress{Losses: p.squared(squares), Weights: admitted, SampleWeights: p.counts}))
	pace, err := p.customPace(reach * sigma)
	if err != nil {
		return nil, err
	}
	weigher := p.Weigher
	if weigher == nil {
		weigher = mm.Plain(nil)
	}
	solved, err := mm.Solve(ctx,
		mm.Problem{Model: p.Model, Weigher: weigher, Pace: pace, SampleWeights: p.SampleWeights},
		mm.Settings{Starts: []mm.Start{p.resume(admitted)}, MaxIterations: maxFinishSteps})
	if err != nil {
		return nil, err
	}
	result := &Result{Result: *solved, Weigher: weigher}
	squares = p.squared(slices.Clone(solved.Losses))
	if _, prior := weigher.(mm.Prior); prior {
		result.Scale = p.settleSigma(squares, sigma) // a prior admits by more than the residual
		result.Weigher, result.Lambda, err = mm.Stage{Losses: solved.Losses, Lambda: solved.Lambda}.Weigher(weigher)
	} else if p.Pace != nil {
		result.Scale = p.admittedSigma(squares, solved.Weights)
		if _, share := p.Pace.(mm.Share); share && weigher == mm.Plain(nil) {
			result.Lambda = p.midwayAge(solved)
		}
	} else {
		result.Scale = sigma
	}
	if result.Scale <= p.rounding() || order.Quantile(squares, p.counts, p.share) <= square(p.rounding()) {
		// The samples on the fit are all equally easy, whatever a pace made of their rounding errors.
		result.Scale, result.Weights = 0, within(squares, square(exactWithin*p.rounding()))
	}
	p.flag(result, squares)
	return result, err
}

// midwayAge returns the age of hard weights that lies midway between the samples
// that are admitted and the others. A share puts it on the last one admitted. The fit
// is the same, but that sample would pass for a crowd at the cutoff, and swell the standard errors.
func (p *problem) midwayAge(solved *mm.Result) float64 {
	return min(square((math.Sqrt(solved.Lambda)+math.Sqrt(p.nearestLeftOut(solved)))/2), math.MaxFloat64)
}

// customPace returns the pace of the settings, or one that gives half weight to the residual.
func (p *problem) customPace(residual float64) (mm.Pace, error) {
	lossAt := func(residual float64) float64 {
		if p.Absolute {
			return residual
		}
		return min(square(residual), math.MaxFloat64)
	}
	pace := p.Pace
	if scale, ok := pace.(*mm.Scale); ok {
		pace = *scale
	}
	switch chosen := pace.(type) {
	case nil:
		pace = mm.Cutoff{Loss: lossAt(residual)}
	case mm.Scale:
		if p.Absolute {
			return nil, errors.New("the scale pace needs the squared loss")
		}
		chosen.Parameters = cmp.Or(chosen.Parameters, min(p.Parameters, int(p.rows)/2))
		pace = chosen
	}
	floor := lossAt(exactWithin * p.rounding())
	return floored{pace, func() float64 { return floor }}, nil
}

// squared turns losses into squared residuals, in place.
func (p *problem) squared(losses []float64) []float64 {
	if p.Absolute {
		for i, loss := range losses {
			losses[i] = min(square(loss), math.MaxFloat64)
		}
	}
	return losses
}
