package plots

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/go-spl/spl/latentloss"
	"github.com/go-spl/spl/regularizer"
)

// A Pair is a penalty of robust statistics, with the regularizer whose latent
// loss F it is.
type Pair string

// The pairs. All are exact but SCAD.
const (
	// CappedNorm is γ·F of the hard regularizer at λ. Its γ defaults to 1.
	CappedNorm Pair = "capped-norm"
	// MCP is γ·F of the linear regularizer at γλ. Its γ defaults to 3.
	MCP Pair = "mcp"
	// SCAD is only like λ·F of the mixture regularizer with the same knots, λ and
	// γλ: between them one weight falls as 1/√l and the other in a line. Its γ
	// defaults to 3.7. The exact match is [regularizer.SCAD].
	SCAD Pair = "scad"
	// Log is F of [regularizer.Log].
	Log Pair = "log"
	// Exp is F of [regularizer.Exp].
	Exp Pair = "exp"

	// The losses of robust regression, as penalties on r² whose constant is √λ.
	Tukey        Pair = "tukey"         // F of [regularizer.Polynomial]
	Huber        Pair = "huber"         // F of [regularizer.Huber]
	Cauchy       Pair = "cauchy"        // F of [regularizer.Log]
	Welsch       Pair = "welsch"        // F of [regularizer.Exp]
	GemanMcClure Pair = "geman-mcclure" // F of λ(√v − 1)²
)

// Pairs lists the pairs of the self-paced literature.
func Pairs() []Pair { return []Pair{CappedNorm, MCP, SCAD, Log, Exp} }

// RobustPairs lists the pairs of robust regression.
func RobustPairs() []Pair { return []Pair{Tukey, Huber, Cauchy, Welsch, GemanMcClure} }

// TakesGamma reports whether the pair's penalty has a γ.
func (p Pair) TakesGamma() bool { return p == CappedNorm || p == MCP || p == SCAD }

// Penalty returns the pair's, at the settings' λ and γ.
func (p Pair) Penalty(settings EquivalenceSettings) (latentloss.Penalty, error) {
	m, err := settings.match(p)
	return m.penalty, err
}

// EquivalenceSettings are the settings of [Equivalence].
type EquivalenceSettings struct {
	// Lambda is the penalty's λ. Zero means 1 or, for [RobustPairs], 95% efficiency.
	Lambda float64
	// Gamma is the penalty's γ. Zero means the pair's default. Only CappedNorm, MCP and SCAD take one.
	Gamma float64
	// MaxLoss is where the loss axis ends. Zero means past the penalty's bend.
	MaxLoss float64
}

// A Gap says how far a penalty is from a latent loss, over the plotted losses.
type Gap struct {
	// Largest is the largest distance between the two curves.
	Largest float64 `json:"largest"`
	// Weight is the largest distance between the weights, which are the curves'
	// slopes scaled to start at 1.
	Weight float64 `json:"weight"`
	// Exact says that the gap is only numerical error: by theory for a [Pair], and
	// otherwise as it is under a millionth of the curves' height.
	Exact bool `json:"exact"`
}

// Equivalence overlays a penalty and a latent loss, and measures their gap. The
// curves share no code: one is the penalty's formula, and the other is the
// regularizer's weights, integrated numerically.
func Equivalence(pair Pair, settings EquivalenceSettings) (*plot.Plot, Gap, error) {
	m, err := settings.match(pair)
	if err != nil {
		return nil, Gap{}, err
	}
	// Wrapping hides the regularizer's closed form of F, which forces quadrature.
	m.Regularizer = struct{ regularizer.Regularizer }{m.Regularizer}
	p, gap, err := m.draw(TheorySettings{MaxLoss: settings.MaxLoss}, "latent loss, from the weights' integral")
	gap.Exact = err == nil && pair != SCAD
	return p, gap, err
}

// Overlay is [Equivalence] for any regularizer and any penalty, such as a
// [regularizer.Func] and a [latentloss.Func]. The latent loss is scaled to start
// with the penalty's slope.
func Overlay(r Named, name string, penalty latentloss.Penalty, settings TheorySettings) (*plot.Plot, Gap, error) {
	if penalty == nil {
		return nil, Gap{}, fmt.Errorf("the penalty %q is nil", name)
	}
	m := match{Named: r, penalty: penalty, scale: penalty.Slope(0), values: "λ = " + number(r.age()), axis: "penalty and p′(0)·F(ℓ)"}
	if !(m.scale > 0 && m.scale <= largest) {
		return nil, Gap{}, fmt.Errorf("the slope of %s at 0 is %v; it must be positive and finite", name, m.scale)
	}
	m.Name = r.Name + " against " + name
	return m.draw(settings, "latent loss")
}

func (m match) draw(settings TheorySettings, latentName string) (*plot.Plot, Gap, error) {
	end, err := settings.lastLoss(m.Named)
	if err != nil {
		return nil, Gap{}, err
	}
	latent, latentErr := sample(latentName, end, func(loss float64) float64 { return m.scale * m.latent(loss) })
	penalty, penaltyErr := sample("penalty, from its formula", end, func(loss float64) float64 { return m.penalty.Value(loss) - m.penalty.Value(0) })
	weights, weightErr := sample("the gap in the weights", end, func(loss float64) float64 { return math.Abs(m.weight(loss) - m.penalty.Slope(loss)/m.scale) })
	if err := cmp.Or(latentErr, penaltyErr, weightErr); err != nil {
		return nil, Gap{}, err
	}
	gap := Gap{Largest: floats.Distance(latent.Y, penalty.Y, math.Inf(1)), Weight: floats.Max(weights.Y)}
	gap.Exact = gap.Largest <= 1e-6*floats.Max(latent.Y)
	title := fmt.Sprintf("%s\n%s; largest gap %s", m.Name, m.values, number(gap.Largest))
	return drawCurves([]curve{
		{latent, pen{line: draw.LineStyle{Color: rgb(0x56B4E9), Width: 3.2}}},
		{penalty, pen{line: draw.LineStyle{Color: black, Width: 1.1, Dashes: []vg.Length{4, 2.5}}}},
	}, CurveSettings{Labels: Labels{title, lossLabel, m.axis}}), gap, nil
}

// A match claims that a penalty is scale times a regularizer's latent loss.
type match struct {
	Named
	penalty      latentloss.Penalty
	scale        float64
	values, axis string
}

func (s EquivalenceSettings) match(pair Pair) (match, error) {
	if err := cmp.Or(checkParameter("λ", s.Lambda), checkParameter("γ", s.Gamma)); err != nil {
		return match{}, err
	}
	tuned := map[Pair]float64{Tukey: 4.685, Huber: 1.345, Cauchy: 2.385, Welsch: 2.985, GemanMcClure: 3.787}[pair]
	lambda := cmp.Or(s.Lambda, tuned*tuned, 1)
	c := math.Sqrt(lambda)
	gamma := cmp.Or(s.Gamma, map[Pair]float64{CappedNorm: 1, MCP: 3, SCAD: 3.7}[pair])
	m := match{scale: 1, values: "λ = " + number(lambda), axis: "penalty and F(ℓ)"}
	if gamma != 0 {
		m.values += ", γ = " + number(gamma)
	}
	switch pair {
	case CappedNorm:
		m.Named = Named{"Hard weights give the capped norm", regularizer.Hard{}, lambda}
		m.penalty, m.scale, m.axis = latentloss.CappedNorm{Gamma: gamma, Lambda: lambda}, gamma, "penalty and γF(ℓ)"
	case MCP:
		m.Named = Named{"Linear weights give MCP", regularizer.Linear{}, gamma * lambda}
		m.penalty, m.scale, m.axis = latentloss.MCP{Gamma: gamma, Lambda: lambda}, gamma, "penalty and γF(ℓ)"
	case SCAD:
		if gamma <= 1 {
			return match{}, fmt.Errorf("the SCAD penalty needs γ > 1, but got %v", gamma)
		}
		// Mixture's knots are in units of √loss.
		first, second := math.Sqrt(lambda), math.Sqrt(gamma*lambda)
		m.Named = Named{"Mixture weights resemble SCAD", regularizer.Mixture{Gamma: first * second / (second - first)}, second}
		m.penalty, m.scale, m.axis = latentloss.SCAD{Gamma: gamma, Lambda: lambda}, lambda, "penalty and λF(ℓ)"
	case Log:
		m.Named, m.penalty = Named{"Weights λ/(λ + ℓ) give LOG", regularizer.Log{}, lambda}, latentloss.Log{Lambda: lambda}
	case Exp:
		m.Named, m.penalty = Named{"Weights exp(−ℓ/λ) give EXP", regularizer.Exp{}, lambda}, latentloss.Exp{Lambda: lambda}
	case Tukey:
		m.Named, m.penalty = Named{"Polynomial weights give Tukey's bisquare", regularizer.Polynomial{}, lambda}, latentloss.Tukey{C: c}
	case Huber:
		m.Named, m.penalty = Named{"Weights √(λ/ℓ) give Huber's loss", regularizer.Huber{}, lambda}, latentloss.Huber{C: c}
	case Cauchy:
		m.Named, m.penalty = Named{"Weights λ/(λ + ℓ) give Cauchy's loss", regularizer.Log{}, lambda}, latentloss.Cauchy{C: c}
	case Welsch:
		m.Named, m.penalty = Named{"Weights exp(−ℓ/λ) give Welsch's loss", regularizer.Exp{}, lambda}, latentloss.Welsch{C: c}
	case GemanMcClure:
		m.Named, m.penalty = Named{"Weights λ²/(λ + ℓ)² give Geman–McClure", gemanMcClure{}, lambda}, latentloss.GemanMcClure{C: c}
	default:
		return match{}, fmt.Errorf("unknown pair %q; choose from %v", pair, append(Pairs(), RobustPairs()...))
	}
	if s.Gamma != 0 && !pair.TakesGamma() {
		return match{}, fmt.Errorf("the %s penalty takes no gamma, but got %v", pair, s.Gamma)
	}
	return m, nil
}

// gemanMcClure is the regularizer f = λ(√v − 1)².
type gemanMcClure struct{}

func (gemanMcClure) Value(v, lambda float64) float64 { return lambda * math.Pow(math.Sqrt(v)-1, 2) }

func (gemanMcClure) Weight(loss, lambda float64) float64 { return math.Pow(1+max(loss, 0)/lambda, -2) }
