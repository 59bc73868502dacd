// Package robust is the default self-paced fit for any [mm.Model] whose losses
// are squared residuals. It needs no λ and no guess at the share of outliers:
//
//	result, err := robust.Solve(ctx, model, robust.Settings{})
//
// It is an MM-estimator in two parts. [Search] finds the fit of the majority with
// hard weights: from each of several starts it concentrates on the easiest half
// of the samples, which is least trimmed squares, and then admits the others
// while they agree. [Finish] regains efficiency with Tukey's bisquare weights at
// one fixed age, so it never raises its latent objective.
//
// # Breakdown
//
// Let h = ⌊(n+q+1)/2⌋ for n samples and q parameters, and let fewer than n − h + 1
// samples be replaced by anything. One start is the model as it is given, whose
// h-th least residual is then bounded. Concentration never raises the sum of the
// h least losses, each of the limited steps of growth multiplies σ by a bounded
// factor, and the choice among starts takes a σ within a fixed factor of the
// least. So σ is bounded. The finish leaves h samples within 6σ, or is undone. If
// at most h − q samples were replaced, q of those h are good, and for a linear
// model in general position they bound its parameters.
//
// # Optional methods
//
// A model may help the search with these, where gᵢ is the gradient of sample i's
// fitted value and G(w) = Σ wᵢgᵢgᵢᵀ:
//
//	// Leverages writes gᵢᵀG⁻¹gᵢ, under the weights of the last Fit, for each i where dst[i] is not 0.
//	Leverages(ctx context.Context, dst []float64)
//	// VarianceRatio returns the mean squared eigenvalue of G(slopes)⁻¹G(weights).
//	VarianceRatio(ctx context.Context, weights, slopes []float64) float64
//	// Rounding returns the size of residual that rounding alone may leave.
//	Rounding() float64
package robust

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/go-spl/spl/mm"
)

// Settings tune the fit. The zero value works.
type Settings struct {
	// Parameters is the number of fitted parameters. Zero means as many as an
	// [mm.Parametric] model has, and otherwise 1.
	Parameters int
	// SampleWeights, if not nil, says how much each sample counts.
	SampleWeights []float64
	// MinShare is the least share of the samples to keep, from 0.5 to 1. Zero
	// means just over half.
	MinShare float64

	// Starts join the search's own: the model as it is, its fit to all samples, and
	// its fits to small random subsets, which Seed picks.
	Starts []mm.Start
	Seed   uint64
	// Progress, if not nil, is told how many starts are done.
	Progress func(done, total int)

	// Weigher and Pace replace the default finish. A weigher alone gives half weight
	// to a residual of about 2.5σ, and a pace alone has hard weights.
	Weigher mm.Weigher
	Pace    mm.Pace
	// Absolute tells [Finish] that the losses are the residuals' sizes, not their
	// squares. It needs a Weigher or a Pace.
	Absolute bool
}

// A Result is where a fit ended. The model is left there too.
type Result struct {
	mm.Result
	// Weigher is the last v-step, whose age is Lambda.
	Weigher mm.Weigher
	// Scale is σ, the standard deviation of the admitted samples' residuals,
	// corrected for the cut tails. It is 0 if they are fitted exactly.
	Scale float64
	// Outliers lists the samples, from 0, whose residual is beyond Cutoff. That
	// is 2.5σ, widened for many samples so that clean data has few outliers.
	Outliers []int
	Cutoff   float64
}

// Solve is [Search] and then [Finish].
func Solve(ctx context.Context, model mm.Model, settings Settings) (*Result, error) {
	if settings.Absolute {
		return nil, errors.New("the search needs squared residuals")
	}
	start, err := Search(ctx, model, settings)
	if err != nil {
		return nil, err
	}
	return Finish(ctx, model, start, settings)
}

// A problem is a model with its settings filled in.
type problem struct {
	mm.Model
	Settings
	counts []float64 // see Counts
	rows   float64   // their sum: the effective number of samples
	share  float64   // the least that is kept
}

func newProblem(model mm.Model, settings Settings) (*problem, error) {
	switch w := settings.SampleWeights; {
	case model == nil || model.Len() == 0:
		return nil, errors.New("there is no model, or it has no samples")
	case settings.Parameters < 0:
		return nil, fmt.Errorf("a model cannot have %d parameters", settings.Parameters)
	case settings.MinShare != 0 && !(settings.MinShare >= 0.5 && settings.MinShare <= 1):
		return nil, fmt.Errorf("the least share kept is %v; it must lie between 0.5 and 1", settings.MinShare)
	case w != nil && len(w) != model.Len():
		return nil, fmt.Errorf("there are %d sample weights for %d samples", len(w), model.Len())
	case w != nil && (floats.HasNaN(w) || floats.Min(w) < 0 || floats.Max(w) == 0 || floats.Max(w) > math.MaxFloat64):
		return nil, errors.New("sample weights must be finite and not negative, and some must be positive")
	}
	p := &problem{Model: model, Settings: settings, rows: float64(model.Len())}
	if p.Parameters == 0 {
		p.Parameters = max(1, len(p.here().Parameters))
	}
	if p.counts = Counts(p.SampleWeights, p.Parameters); p.counts != nil {
		p.rows = floats.Sum(p.counts)
	}
	p.share = min(1, max(p.MinShare, math.Floor((math.Round(p.rows)+float64(p.Parameters)+1)/2)/p.rows))
	return p, nil
}

// here returns the start at which the model stands. It is empty unless the model
// is an [mm.Parametric].
func (p *problem) here() mm.Start {
	if model, ok := p.Model.(mm.Parametric); ok {
		if parameters := model.Parameters(); len(parameters) > 0 {
			return mm.Start{Parameters: parameters}
		}
	}
	return mm.Start{}
}

// resume returns a start from where the model stands, fitted to the given weights.
func (p *problem) resume(weights []float64) mm.Start {
	return mm.Start{Weights: weights, Parameters: p.here().Parameters}
}

// moveTo puts the model at a start.
func (p *problem) moveTo(ctx context.Context, start mm.Start) error {
	if start.Parameters != nil {
		p.Model.(mm.Parametric).SetParameters(start.Parameters)
		return nil
	}
	weights := make([]float64, p.Len())
	for i := range weights {
		weights[i] = count(start.Weights, i) * count(p.counts, i)
	}
	return p.Fit(ctx, weights)
}

// rounding returns the σ under which residuals are only rounding errors.
func (p *problem) rounding() float64 {
	if model, ok := p.Model.(interface{ Rounding() float64 }); ok {
		return model.Rounding()
	}
	return 1e-150 // its square is still a float64
}

// Counts returns sample weights as the search and σ count them. No sample may hold
// over 1/(2q+2) of the total, or q heavy ones would fit each other exactly and
// pass for the majority. They sum to the effective number of samples, (Σw)²/Σw².
// Nil stays nil.
func Counts(sampleWeights []float64, parameters int) []float64 {
	if sampleWeights == nil {
		return nil
	}
	counts, largest, positive := make([]float64, len(sampleWeights)), slices.Max(sampleWeights), 0.0
	for i, w := range sampleWeights {
		if w > 0 {
			counts[i], positive = max(w/largest, 1e-100), positive+1 // a square must not underflow
		}
	}
	share := max(1/float64(2*parameters+2), 1/positive)
	for range 200 {
		limit := share * floats.Sum(counts)
		if slices.Max(counts) <= limit*1.01 {
			break
		}
		for i, w := range counts {
			counts[i] = min(w, limit)
		}
	}
	floats.Scale(floats.Sum(counts)/floats.Dot(counts, counts), counts)
	return counts
}

// count returns a sample's weight, where nil means that all are 1.
func count(weights []float64, i int) float64 {
	if weights == nil {
		return 1
	}
	return weights[i]
}

// within marks the losses up to a limit.
func within(losses []float64, limit float64) []float64 {
	marks := make([]float64, len(losses))
	for i, loss := range losses {
		if loss <= limit {
			marks[i] = 1
		}
	}
	return marks
}

// admittedShare returns the share of the samples whose weight is at least one half.
func (p *problem) admittedShare(weights []float64) float64 {
	return mm.Progress{Weights: weights, SampleWeights: p.counts}.Admitted()
}

func square(x float64) float64 { return x * x }
