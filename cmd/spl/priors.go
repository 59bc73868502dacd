package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/priors"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/spld"
)

// priorFlags are the flags for priors that weights, fit and train share.
type priorFlags struct {
	Diversity  *float64 `placeholder:"G" help:"γ, the reward for spreading the weights over the groups (default: set with λ, to admit as many samples as λ alone would)."`
	Norm       string   `placeholder:"NAME" help:"Of diversity: l21 (default), for hard weights alone, or half, which goes with soft weights, a curriculum and a graph."`
	Budget     *float64 `placeholder:"C" help:"Keep Σ curriculum·weight at most C (default: a budget that grows with the pace, on the curriculum's ranks)."`
	Order      string   `placeholder:"FILE" help:"Edges from,to: the first sample has at least the weight of the second. Samples are ids, or rows from 1."`
	Graph      string   `placeholder:"FILE" help:"Edges from,to and perhaps weight, between samples whose weights should be alike."`
	Smoothness *float64 `placeholder:"MU" help:"μ, the penalty on unlike weights along the graph (default: follows λ)."`
}

func (f priorFlags) norm() string { return strings.ToLower(f.Norm) }

// withNormHint names the flag that gets past a refused combination.
func withNormHint(err error) error {
	if errors.Is(err, spld.ErrNeedsHalf) {
		return fmt.Errorf("%w (see --norm half)", err)
	}
	return err
}

// tablePriorFlags choose priors on the rows of a table.
type tablePriorFlags struct {
	Group      string     `placeholder:"COL" help:"A column of groups, each of which should get weight (default with --diversity: group)."`
	Curriculum string     `placeholder:"COL" help:"A column that is low for the rows to learn first (default with --budget: curriculum)."`
	Shared     priorFlags `embed:""`
}

func (f tablePriorFlags) given() bool { return f != tablePriorFlags{} }

func (f tablePriorFlags) columns() priors.Columns {
	columns := priors.Columns{Group: f.Group, Curriculum: f.Curriculum}
	if f.Shared.Diversity != nil {
		columns.Group = cmp.Or(f.Group, "group")
	}
	if f.Shared.Budget != nil {
		columns.Curriculum = cmp.Or(f.Curriculum, "curriculum")
	}
	return columns
}

// hasEdges reports whether there is an edge list, which may name rows by the column id.
func (f tablePriorFlags) hasEdges() bool { return f.Shared.Order+f.Shared.Graph != "" }

// weigher returns the v-step for some rows of the table. It gives the samples their ids.
func (f tablePriorFlags) weigher(c *console, table *dataset.Table, samples *priors.Samples, r regularizer.Regularizer) (w mm.Prior, err error) {
	if f.hasEdges() && table.Has("id") {
		if samples.IDs, err = table.Labels("id"); err != nil {
			return nil, err
		}
	}
	s := f.Shared
	choice := priors.Choice{
		Samples: *samples, Regularizer: r,
		Norm: s.norm(), Diversity: s.Diversity, Budget: s.Budget, Order: s.Order, Graph: s.Graph, Smoothness: s.Smoothness,
	}
	if choice.Groups, choice.Curriculum, err = f.columns().Read(table, *samples); err != nil {
		return nil, err
	}
	w, notes, err := choice.Weigher()
	if err != nil {
		return nil, withNormHint(err)
	}
	for _, note := range notes {
		c.warn("%s", note)
	}
	return w, nil
}

// noteShareHeldDown speaks up when a prior admits fewer rows than --share asks for.
// To make up for them, λ would have to grow until the outliers were in.
func noteShareHeldDown(c *console, weights []float64, share float64) {
	n := float64(len(weights))
	if admitted := math.Round(n * mm.Progress{Weights: weights}.Admitted()); admitted < math.Floor(n*share) {
		c.note(fmt.Sprintf("the prior holds the share down: %.0f of %.0f rows have a weight of one half or more, where λ alone would admit %.4g%%; "+
			"a curriculum's budget pays for that many of its first rows, and --budget sets another", admitted, n, 100*share))
	}
}
