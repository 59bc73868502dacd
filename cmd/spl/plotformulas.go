package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-spl/spl/internal/expression"
	"github.com/go-spl/spl/latentloss"
	"github.com/go-spl/spl/plots"
	"github.com/go-spl/spl/regularizer"
)

// splitLists splits flags' values at the commas that are outside brackets.
func splitLists(values []string) (items []string) {
	for _, value := range values {
		depth := 0
		for item := range strings.FieldsFuncSeq(value, func(r rune) bool {
			depth += strings.Count(string(r), "(") - strings.Count(string(r), ")")
			return r == ',' && depth == 0
		}) {
			items = append(items, strings.TrimSpace(item))
		}
	}
	return items
}

// isFormula tells a formula from a name, which may hold a hyphen.
func isFormula(text string) bool {
	return strings.ContainsAny(text, "()*/^+0123456789") || strings.HasPrefix(text, "-")
}

// formulaOf compiles a function of one variable, which has several names, and of the age.
func formulaOf(root *expression.Node, names ...string) (func(x, lambda float64) float64, error) {
	f, err := root.Compile(append([]string{"lambda", "λ"}, names...))
	return func(x, lambda float64) float64 { return f([]float64{lambda, lambda, x, x, x}) }, err
}

// ownRegularizer is one whose f is a formula in v and lambda.
type ownRegularizer struct{ regularizer.Func }

// Latent needs no quadrature, which would call the formula millions of times.
func (r ownRegularizer) Latent(loss, lambda float64) float64 {
	v := r.Weight(loss, lambda)
	return v*loss + r.Value(max(v, 1e-300), lambda) - r.Value(1, lambda)
}

func parseRegularizer(text string) (regularizer.Regularizer, error) {
	root, err := expression.Parse(text)
	if err != nil {
		return nil, err
	}
	f, err := formulaOf(root, "v")
	if err != nil {
		return nil, fmt.Errorf("a regularizer is a formula in v and lambda: %w", err)
	}
	// The weights are found by a search that needs a convex f.
	for k := 2.0; k < 100; k++ {
		low, middle, high := f((k-1)/100, 0.5), f(k/100, 0.5), f((k+1)/100, 0.5)
		if !(low+high-2*middle >= -1e-12*math.Abs(middle)) {
			return nil, fmt.Errorf("the regularizer %s must be finite and convex in v, but is not at v = %v", root, k/100)
		}
	}
	return ownRegularizer{f}, nil
}

// parsePenalty returns a known penalty, or a formula: p(l) of the loss, or ρ(r) of
// the residual. An age of 0 means the penalty's default, which for a formula is 1.
func parsePenalty(text string, lambda, gamma float64) (latentloss.Penalty, error) {
	if !isFormula(text) {
		pair := plots.Pair(strings.ToLower(text))
		if !pair.TakesGamma() {
			gamma = 0
		}
		return pair.Penalty(plots.EquivalenceSettings{Lambda: lambda, Gamma: gamma})
	}
	root, err := expression.Parse(text)
	if err != nil {
		return nil, err
	}
	if lambda == 0 {
		lambda = 1
	}
	if slices.Contains(root.Names(), "r") {
		rho, err := formulaOf(root, "r")
		return latentloss.Func(func(loss float64) float64 { return 2 * rho(math.Sqrt(loss), lambda) }), err
	}
	p, err := formulaOf(root, "l", "loss", "ℓ")
	if err != nil {
		return nil, fmt.Errorf("a penalty is a formula in the loss l or the residual r, and lambda: %w", err)
	}
	return latentloss.Func(func(loss float64) float64 { return p(loss, lambda) }), nil
}

// penaltyWeights shows a penalty as a regularizer, at whatever age. Unlike
// latentloss.FromPenalty it takes one that is not concave, so as to draw it.
type penaltyWeights struct {
	latentloss.Penalty
	unit float64 // the slope that is a weight of 1
}

func (p penaltyWeights) Weight(loss, _ float64) float64 { return p.Slope(loss) / p.unit }

func (p penaltyWeights) Latent(loss, _ float64) float64 {
	return (p.Penalty.Value(loss) - p.Penalty.Value(0)) / p.unit
}

// Value is never drawn.
func (penaltyWeights) Value(_, _ float64) float64 { return math.NaN() }

// penalties returns each chosen penalty at each age. Its weights start at 1, but a
// formula keeps its own size if asWritten.
func (cmd *plotCommand) penalties(asWritten bool) (chosen []plots.Named, err error) {
	for _, text := range cmd.Penalty {
		for _, lambda := range cmd.ages(0) {
			penalty, err := parsePenalty(text, lambda, cmd.gamma())
			if err != nil {
				return nil, err
			}
			name, unit := text, penalty.Slope(0)
			if asWritten && isFormula(text) {
				unit = 1
			}
			if lambda == 0 && len(cmd.Regularizer) > 0 && slices.Contains(plots.RobustPairs(), plots.Pair(strings.ToLower(text))) {
				name += ", at 95% efficiency" // and not at the regularizers' age
			}
			chosen = append(chosen, plots.Named{Name: name, Regularizer: penaltyWeights{penalty, unit}, Lambda: lambda})
		}
	}
	return chosen, nil
}
