package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"

	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/plots"
	"github.com/go-spl/spl/regularizer"
)

type plotCommand struct {
	What        string    `arg:"" help:"weights, latent, rho, psi, surrogate, equivalence, equivalences, or a penalty's name."`
	Out         string    `short:"o" required:"" placeholder:"FILE" help:"File to write: .png, .svg or .pdf."`
	Regularizer []string  `short:"r" sep:"none" placeholder:"NAME" help:"One of ${regularizers}, or f as a formula in v and lambda; repeat it or give a list (default: all)."`
	Penalty     []string  `short:"p" sep:"none" placeholder:"NAME" help:"A penalty's name, or a formula in lambda and the loss l or, for ρ, the residual r; repeat it or give a list."`
	Lambda      []float64 `placeholder:"L" help:"Age λ, or a list of ages to compare (default: 1, or 0.8 with logarithmic, which needs λ < 1)."`
	Gamma       *float64  `placeholder:"G" help:"γ of capped-norm, mcp, scad and mixture; when plotted alone, t of polynomial and ζ of logarithmic."`
	MaxLoss     *float64  `placeholder:"L" help:"Where the loss axis ends (default: past every bend)."`
	At          []float64 `placeholder:"L" help:"For surrogate: the losses at which it touches."`

	Page pageFlags `group:"Page" embed:""`
}

func (*plotCommand) Help() string {
	return `The figures:
  weights       each regularizer's weight against the loss
  latent        the latent losses F, which the weighted fits really minimize
  rho, psi      ρ(r) = F(r²)/2 and its slope ψ(r) (default: the five robust losses)
  equivalence   any --penalty over F of any --regularizer
  surrogate     F under the tangent Q that one weighted fit minimizes
  equivalences  all five pairs below as panels (also: penalties)
  capped-norm   the capped norm over F of hard weights (also: hard)
  mcp           MCP over F of linear weights (also: linear)
  scad          SCAD over F of mixture weights, which is only like it (also: mixture)
  log, exp      the LOG and EXP penalties over F of their weights
  tukey, huber, cauchy, welsch, geman-mcclure
                the robust losses over F of their weights

Examples:
  spl plot weights --out weights.png
  spl plot latent --regularizer hard,linear,mixture --lambda 2 --out latent.svg
  spl plot weights --regularizer linear --lambda 0.5,1,2 --out ages.png
  spl plot surrogate --regularizer log --at 0.5,2 --out surrogate.png
  spl plot psi --width 3.25 --height 2.4 --title '' --out psi.pdf
  spl plot rho -p tukey -p 'log(1 + r^2)' -r 'lambda * (sqrt(v) - 1)^2' --out rho.svg
  spl plot equivalence -r 'lambda * (v^2/2 - v)' -p 'pmin(l, 1) - pmin(l, 1)^2/2' --out own.png
  spl plot scad --gamma 4 --out scad.pdf
  spl plot equivalences --out equivalences.pdf --json`
}

// plotResult is the command's JSON.
type plotResult struct {
	File string    `json:"file"`
	Gaps []pairGap `json:"gaps"`
}

type pairGap struct {
	Pair   plots.Pair `json:"pair"`
	Lambda float64    `json:"lambda"`
	plots.Gap
}

func (cmd *plotCommand) Run(ctx context.Context, c *console) error {
	page, err := cmd.Page.page()
	if err := cmp.Or(err, cmd.checkPositive(), output.CheckFile(cmd.Out)); err != nil {
		return err
	}
	cmd.Regularizer, cmd.Penalty = splitLists(cmd.Regularizer), splitLists(cmd.Penalty)
	panels, gaps, err := cmd.draw(c)
	if err != nil {
		return err
	}
	figure := panels[0]
	if len(panels) > 1 {
		if figure, err = plots.Panels(0, panels...); err != nil {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := page.Save(figure, cmd.Out); err != nil {
		return err
	}
	if c.json {
		return printJSON(c, plotResult{cmd.Out, append([]pairGap{}, gaps...)})
	}
	for _, gap := range gaps {
		verdict := "equal but for numerical error"
		if !gap.Exact {
			verdict = fmt.Sprintf("not equal; the weights differ by up to %.3g", gap.Weight)
		}
		fmt.Fprintf(c.stdout, "%-11s  λ = %g  largest gap %-8.3g  %s\n", gap.Pair, gap.Lambda, gap.Largest, verdict)
	}
	fmt.Fprintln(c.stdout, "Wrote", cmd.Out)
	return nil
}

// checkPositive refuses, among others, a 0 that the library would take for "default".
func (cmd *plotCommand) checkPositive() error {
	for _, lambda := range cmd.Lambda {
		if !(lambda > 0) || math.IsInf(lambda, 0) {
			return fmt.Errorf("--lambda must be positive and finite, but got %v", lambda)
		}
	}
	switch {
	case cmd.Gamma != nil && !(*cmd.Gamma > 0):
		return fmt.Errorf("--gamma must be positive, but got %v", *cmd.Gamma)
	case cmd.MaxLoss != nil && !(*cmd.MaxLoss > 0):
		return fmt.Errorf("--max-loss must be positive, but got %v", *cmd.MaxLoss)
	}
	return nil
}

func (cmd *plotCommand) gamma() float64 { return *cmp.Or(cmd.Gamma, new(0.0)) }

func (cmd *plotCommand) maxLoss() float64 { return *cmp.Or(cmd.MaxLoss, new(0.0)) }

// pairsByName gives the pairs that each name of a figure stands for.
var pairsByName = map[string][]plots.Pair{
	"equivalences": plots.Pairs(), "penalties": plots.Pairs(),
	"capped-norm": {plots.CappedNorm}, "hard": {plots.CappedNorm},
	"mcp": {plots.MCP}, "linear": {plots.MCP},
	"scad": {plots.SCAD}, "mixture": {plots.SCAD},
	"log": {plots.Log}, "exp": {plots.Exp},
	"tukey": {plots.Tukey}, "huber": {plots.Huber}, "cauchy": {plots.Cauchy}, "welsch": {plots.Welsch}, "geman-mcclure": {plots.GemanMcClure},
}

// comparisons are the figures that have a curve for each regularizer.
var comparisons = map[string]func([]plots.Named, plots.TheorySettings) (*plot.Plot, error){
	"weights": plots.Weights, "latent": plots.LatentLosses, "rho": plots.Rho, "psi": plots.Psi,
}

// draw returns the figure's panels, of which there is at least one.
func (cmd *plotCommand) draw(c *console) ([]*plot.Plot, []pairGap, error) {
	what := strings.ToLower(cmd.What)
	pairs, compare, own := pairsByName[what], comparisons[what], len(cmd.Regularizer)+len(cmd.Penalty) > 0
	switch {
	case pairs == nil && compare == nil && what != "surrogate" && what != "equivalence":
		return nil, nil, fmt.Errorf("unknown figure %q; choose from weights, latent, rho, psi, surrogate, equivalence, equivalences, or a penalty of %v", cmd.What, append(plots.Pairs(), plots.RobustPairs()...))
	case len(cmd.At) > 0 && what != "surrogate":
		return nil, nil, errors.New("--at is for the surrogate figure only")
	case pairs != nil && own:
		return nil, nil, fmt.Errorf("the %s figure has its own regularizers and penalties; for --regularizer and --penalty, plot equivalence", what)
	case pairs != nil:
		return cmd.drawPairs(pairs)
	case what == "equivalence":
		return cmd.drawOverlays(c)
	case !own && (what == "rho" || what == "psi"):
		for _, pair := range plots.RobustPairs() {
			cmd.Penalty = append(cmd.Penalty, string(pair))
		}
	}
	chosen, err := cmd.penalties(what == "rho" || what == "psi")
	if err == nil && (len(cmd.Penalty) == 0 || len(cmd.Regularizer) > 0) {
		var regularizers []plots.Named
		regularizers, err = cmd.regularizers(c)
		chosen = append(regularizers, chosen...)
	}
	if err != nil {
		return nil, nil, err
	}
	settings := plots.TheorySettings{MaxLoss: cmd.maxLoss()}
	if compare != nil {
		panel, err := compare(chosen, settings)
		return []*plot.Plot{panel}, nil, err
	}
	panels := make([]*plot.Plot, len(chosen))
	for i := 0; i < len(chosen) && err == nil; i++ {
		panels[i], err = plots.Surrogate(chosen[i], cmd.At, settings)
	}
	return panels, nil, err
}

// drawOverlays draws each penalty over each regularizer's latent loss, at its age.
func (cmd *plotCommand) drawOverlays(c *console) (panels []*plot.Plot, gaps []pairGap, err error) {
	if len(cmd.Regularizer) == 0 || len(cmd.Penalty) == 0 {
		return nil, nil, errors.New("the equivalence figure needs a --regularizer and a --penalty")
	}
	regularizers, err := cmd.regularizers(c)
	if err != nil {
		return nil, nil, err
	}
	for _, r := range regularizers {
		for _, text := range cmd.Penalty {
			penalty, err := parsePenalty(text, r.Lambda, cmd.gamma())
			if err != nil {
				return nil, nil, err
			}
			panel, gap, err := plots.Overlay(r, text, penalty, plots.TheorySettings{MaxLoss: cmd.maxLoss()})
			if err != nil {
				return nil, nil, err
			}
			panels, gaps = append(panels, panel), append(gaps, pairGap{plots.Pair(text), r.Lambda, gap})
		}
	}
	return panels, gaps, nil
}

func (cmd *plotCommand) drawPairs(pairs []plots.Pair) (panels []*plot.Plot, gaps []pairGap, err error) {
	for _, pair := range pairs {
		for _, lambda := range cmd.ages(1) {
			settings := plots.EquivalenceSettings{Lambda: lambda, Gamma: cmd.gamma(), MaxLoss: cmd.maxLoss()}
			if len(pairs) > 1 && !pair.TakesGamma() {
				settings.Gamma = 0
			}
			panel, gap, err := plots.Equivalence(pair, settings)
			if err != nil {
				return nil, nil, err
			}
			panels, gaps = append(panels, panel), append(gaps, pairGap{pair, lambda, gap})
		}
	}
	return panels, gaps, nil
}

func (cmd *plotCommand) ages(fallback float64) []float64 {
	if len(cmd.Lambda) == 0 {
		return []float64{fallback}
	}
	return cmd.Lambda
}

// settingSymbols names what --gamma sets in each regularizer that takes it.
var settingSymbols = map[string]string{"mixture": "γ", "scad": "γ", "mcp": "γ", "polynomial": "t", "logarithmic": "ζ"}

// regularizers returns each chosen regularizer at each age.
func (cmd *plotCommand) regularizers(c *console) ([]plots.Named, error) {
	var names []string
	for _, name := range cmd.Regularizer {
		names = append(names, strings.ToLower(name))
	}
	if len(names) == 0 {
		names = regularizer.Names()
	}
	ages := cmd.ages(1)
	if slices.Contains(names, "logarithmic") {
		ages = cmd.ages(0.8)
	}
	// Among several regularizers, --gamma goes to those that have a γ.
	someHaveGamma := slices.ContainsFunc(names, func(name string) bool { return settingSymbols[name] == "γ" })
	var chosen []plots.Named
	for _, name := range names {
		setting := cmd.gamma()
		if someHaveGamma && settingSymbols[name] != "γ" {
			setting = 0
		}
		if name == "logarithmic" && len(cmd.Regularizer) == 0 && slices.Max(ages) >= 1 {
			setting = 0.1
			c.warn("the published logarithmic regularizer needs λ < 1, so it is drawn with ζ fixed at %v", setting)
		}
		r, err := regularizer.Published(name, setting)
		if isFormula(name) {
			setting = 0
			r, err = parseRegularizer(name)
		}
		if err != nil {
			return nil, err
		}
		if setting != 0 {
			name = fmt.Sprintf("%s (%s = %g)", name, settingSymbols[name], setting)
		}
		for _, lambda := range ages {
			chosen = append(chosen, plots.Named{Name: name, Regularizer: r, Lambda: lambda})
		}
	}
	return chosen, nil
}
