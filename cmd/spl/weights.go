package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/priors"
	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/latentloss"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/regularizer"
)

type weightsCommand struct {
	File        string   `arg:"" help:"A table with a loss column, or - for standard input."`
	Regularizer string   `default:"hard" placeholder:"NAME" help:"One of ${regularizers} (default hard)."`
	Lambda      *float64 `xor:"age" placeholder:"L" help:"The age λ."`
	Share       *float64 `xor:"age" placeholder:"S" help:"In place of --lambda: take the least λ that gives this share of the rows a weight of one half or more, any prior aside."`
	Gamma       *float64 `placeholder:"G" help:"γ of mixture, scad and mcp; t of polynomial; a fixed ζ for logarithmic."`
	Column      string   `placeholder:"COL" help:"The column of losses (default: loss, or the only one)."`

	Priors tablePriorFlags `group:"Priors" embed:""`

	Table tableFlags `group:"Reading" embed:""`
}

func (*weightsCommand) Help() string {
	return `The v-step alone, for a training loop in any language. It prints row, loss, weight and latent loss as CSV, with the table's id column if it has one.

With --lambda the formulas are the published ones. With --share, mixture and logarithmic take their scale-free forms.

Examples:
  spl weights losses.csv --regularizer linear --lambda 0.8
  spl weights losses.csv --regularizer mixture --lambda 2 --gamma 0.5 --json
  spl weights losses.csv --lambda 0.05 --diversity 0.2
  spl weights losses.csv --share 0.7 --curriculum difficulty --graph edges.csv
  printf '0.1\n0.5\n3\n' | spl weights - --share 0.6`
}

type weightsJSON struct {
	Lambda float64 `json:"lambda"`
	// Diversity, Budget and Smoothness are the γ, c and μ of the priors in use.
	Diversity  *float64 `json:"diversity,omitempty"`
	Budget     *float64 `json:"budget,omitempty"`
	Smoothness *float64 `json:"smoothness,omitempty"`
	// Objective includes the priors' terms, and Latent is each row's F without them.
	Objective *float64  `json:"objective"`
	Weights   []float64 `json:"weights"`
	Latent    []float64 `json:"latent"`
}

func (cmd *weightsCommand) Run(_ context.Context, c *console) error {
	r, err := cmd.regularizer()
	if err != nil {
		return err
	}
	table, err := cmd.Table.read(c, cmd.File, "id")
	if err != nil {
		return err
	}
	losses, err := cmd.losses(table)
	if err != nil {
		return err
	}
	weigher, samples := mm.Plain(r), priors.Samples{Count: len(losses)}
	if cmd.Priors.given() {
		if weigher, err = cmd.Priors.weigher(c, table, &samples, r); err != nil {
			return cellHints{}.add(err)
		}
	}
	result, err := cmd.weigh(weigher, r, losses)
	if err != nil {
		return samples.Explain(err)
	}
	for _, note := range table.Notes() {
		c.warn("%s", note)
	}
	if cmd.Share != nil && cmd.Priors.given() {
		noteShareHeldDown(c, result.Weights, *cmd.Share)
	}
	if c.json {
		return printJSON(c, result)
	}
	header := []string{"row", "loss", "weight", "latent"}
	var ids []string
	if table.Has("id") {
		if ids, err = table.Labels("id"); err != nil {
			return err
		}
		header = append(header, "id")
	}
	return output.CSV(c.stdout, header, len(losses), func(i int) []string {
		cells := []string{strconv.Itoa(i + 1), output.Number(losses[i]), output.Number(result.Weights[i]), output.Number(result.Latent[i])}
		if ids != nil {
			cells = append(cells, output.Text(ids[i]))
		}
		return cells
	})
}

func (cmd *weightsCommand) weigh(weigher mm.Weigher, r regularizer.Regularizer, losses []float64) (*weightsJSON, error) {
	var err error
	stage := mm.Stage{Losses: losses}
	if cmd.Share == nil {
		stage.Lambda = *cmd.Lambda
	} else if stage.Lambda, err = (mm.Progress{Losses: losses, Weigher: weigher}).Admit(*cmd.Share); err != nil {
		return nil, err
	}
	weigher, lambda, err := stage.Weigher(weigher)
	if err != nil {
		return nil, err
	}
	result := &weightsJSON{Lambda: lambda, Weights: make([]float64, len(losses)), Latent: make([]float64, len(losses))}
	if err := weigher.Weigh(result.Weights, losses, lambda); err != nil {
		return nil, err
	}
	for i, loss := range losses {
		result.Latent[i] = latentloss.Value(r, loss, lambda)
	}
	// JSON has no infinity, and an overflow here is no reason to lose the weights.
	if objective := weigher.Objective(result.Weights, losses, lambda); math.Abs(objective) <= math.MaxFloat64 {
		result.Objective = &objective
	}
	if prior, ok := weigher.(interface{ Strengths() (_, _, _ *float64) }); ok {
		result.Diversity, result.Budget, result.Smoothness = prior.Strengths()
	}
	return result, nil
}

func (cmd *weightsCommand) regularizer() (r regularizer.Regularizer, err error) {
	// A script may pass --gamma 0 for the regularizers that take none.
	var gamma float64
	if cmd.Gamma != nil {
		gamma = *cmd.Gamma
	}
	switch {
	case cmd.Share != nil:
		r, err = regularizer.Named(cmd.Regularizer, gamma)
	case cmd.Lambda != nil:
		r, err = regularizer.Published(cmd.Regularizer, gamma)
	default:
		return nil, errors.New("give the age with --lambda, or a share to admit with --share")
	}
	switch r.(type) {
	case regularizer.Mixture, regularizer.SCAD, regularizer.MCP, regularizer.Polynomial:
		positiveFlag("gamma", cmd.Gamma, &err)
	}
	return r, err
}

func (cmd *weightsCommand) losses(table *dataset.Table) ([]float64, error) {
	column := cmd.Column
	if names := table.Names(); column == "" && len(names) == 1 {
		column = names[0]
	} else if column == "" {
		column = "loss"
	}
	losses, err := table.Numbers(column)
	if err != nil {
		return nil, cellHints{}.add(err)
	}
	for i, loss := range losses {
		if loss < 0 {
			return nil, fmt.Errorf("%s: row %d, column %q: the loss %v is negative", table.Source(), i+1, column, loss)
		}
	}
	return losses, nil
}
