package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/priors"
	"github.com/go-spl/spl/dataset/ranking"
	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/models/spar"
	"github.com/go-spl/spl/regularizer"
)

type rerankCommand struct {
	Ranking    string   `arg:"" help:"A table of one query's results, or - for standard input: an id, and a score (higher is better) or a rank (lower is better). Ids alone are taken as best first."`
	Modalities []string `arg:"" sep:"none" help:"A table for each modality: an id, and numeric features. Rows of other ids are passed over."`
	Out        string   `short:"o" placeholder:"FILE" help:"Write the new ranking here, not to standard output."`

	ID          string   `group:"Columns" default:"id" placeholder:"COL" help:"The column that joins the tables (default id)."`
	Score       string   `group:"Columns" xor:"first" placeholder:"COL" help:"The ranking's column in which higher is better (default: score)."`
	Rank        string   `group:"Columns" xor:"first" placeholder:"COL" help:"In place of --score: one in which lower is better, such as a distance (default: rank)."`
	Exclude     []string `group:"Columns" placeholder:"COL" help:"Columns of the modalities that are no features."`
	Standardize bool     `group:"Columns" help:"Give every feature the same spread. Use it where a table's columns have unlike units."`

	Positives   *int     `placeholder:"N" help:"Top items first taken as relevant (default: 20, or a tenth of the items if less)."`
	Growth      *float64 `placeholder:"G" help:"How many times more are taken as relevant at the last pace (default 2)."`
	Paces       *int     `placeholder:"N" help:"Number of paces (default 3). With 0 the first labels stay fixed."`
	Cost        *float64 `placeholder:"C" help:"The SVMs' cost (default 12)."`
	Blend       *float64 `placeholder:"B" help:"The first ranking's share in the final score, from 0 to 1 (default 0.2)."`
	Regularizer string   `placeholder:"NAME" help:"One of ${regularizers} (default linear)."`
	Gamma       *float64 `placeholder:"G" help:"The setting of scad, mcp, mixture, polynomial or logarithmic."`
	Order       string   `placeholder:"FILE" help:"Edges from,to between ids: the first item has at least the weight of the second."`

	Table tableFlags `group:"Reading" embed:""`
}

func (*rerankCommand) Help() string {
	return `It takes the top of the ranking for relevant, learns an SVM on each modality, and revises those labels where the modalities agree. It prints rank, id, score, first_rank, relevant and weight as CSV; the last two are the pseudo-label and the trust in it, and a label of weight 0 says nothing.

Examples:
  spl rerank results.csv colour.csv text.csv
  spl rerank results.csv features.csv --id file --standardize --out reranked.csv`
}

type rerankJSON struct {
	Ranking  []rerankedItem `json:"ranking"`
	Status   string         `json:"status"`
	Warnings []string       `json:"warnings"`
}

type rerankedItem struct {
	Rank      int     `json:"rank"`
	ID        string  `json:"id"`
	Score     float64 `json:"score"`
	FirstRank int     `json:"first_rank"`
	Relevant  bool    `json:"relevant"`
	Weight    float64 `json:"weight"`
}

func (cmd *rerankCommand) Run(ctx context.Context, c *console) error {
	settings, err := cmd.settings(c.seed)
	if err != nil {
		return err
	}
	r, err := regularizer.Named(cmp.Or(cmd.Regularizer, "linear"), *cmp.Or(cmd.Gamma, new(0.0)))
	if err = cmp.Or(err, output.CheckFile(cmd.Out, append(cmd.Modalities, cmd.Ranking, cmd.Order)...)); err != nil {
		return err
	}
	in, err := cmd.read(c)
	if err != nil {
		return err
	}
	var notes []string
	if !settings.Plain {
		choice := priors.Choice{Samples: priors.Samples{Count: len(in.IDs), IDs: in.IDs}, Regularizer: r, Order: cmd.Order}
		if settings.Weigher, notes, err = choice.Weigher(); err != nil {
			return err
		}
	}
	result, err := spar.Rerank(ctx, spar.Problem{Scores: in.Scores, Modalities: in.Modalities}, settings)
	if err != nil {
		return fmt.Errorf("reranking %s: %w", sourceName(cmd.Ranking), err)
	}
	report := rerankJSON{Status: string(result.Status), Warnings: append(append([]string{}, in.Notes...), notes...)}
	firstRanks := in.Ranks()
	for place, i := range result.Ranking {
		report.Ranking = append(report.Ranking, rerankedItem{place + 1, in.IDs[i], result.Scores[i], firstRanks[i], result.Relevant[i], result.Weights[i]})
	}
	return cmd.write(c, report)
}

func (cmd *rerankCommand) read(c *console) (in *ranking.Ranking, err error) {
	paths := append([]string{cmd.Ranking}, cmd.Modalities...)
	tables := make([]*dataset.Table, len(paths))
	if first := slices.Index(paths, "-"); first >= 0 && slices.Contains(paths[first+1:], "-") {
		return nil, errors.New("only one table can come from standard input")
	}
	for i, path := range paths {
		if tables[i], err = cmd.Table.read(c, path, cmd.ID); err != nil {
			return nil, err
		}
	}
	in, err = ranking.Join(tables[0], tables[1:], ranking.Columns{ID: cmd.ID, Score: cmd.Score, Rank: cmd.Rank, Exclude: cmd.Exclude, Standardize: cmd.Standardize})
	if cell, ok := errors.AsType[*dataset.CellError](err); ok && cell.Source != tables[0].Source() {
		return nil, cellHints{dataset.NotNumber: "--exclude"}.add(err)
	}
	return in, cellHints{}.add(err)
}

func (cmd *rerankCommand) settings(seed uint64) (s spar.Settings, err error) {
	s = spar.Settings{
		Positives: positiveFlag("positives", cmd.Positives, &err), Growth: positiveFlag("growth", cmd.Growth, &err),
		C: positiveFlag("cost", cmd.Cost, &err), Blend: cmd.Blend, Seed: seed,
	}
	switch {
	case cmd.Paces == nil:
	case *cmd.Paces < 0:
		return s, fmt.Errorf("--paces is %d; it cannot be negative", *cmd.Paces)
	case *cmd.Paces > 0:
		s.Paces = *cmd.Paces
	case cmd.Order != "" || cmd.Regularizer != "" || cmd.Gamma != nil || cmd.Growth != nil:
		return s, errors.New("each of --growth, --regularizer, --gamma and --order needs at least one pace")
	default:
		s.Plain = true
	}
	positiveFlag("gamma", cmd.Gamma, &err)
	return s, err
}

func (cmd *rerankCommand) write(c *console, report rerankJSON) error {
	header := []string{"rank", "id", "score", "first_rank", "relevant", "weight"}
	row := func(i int) []string {
		item := report.Ranking[i]
		return []string{
			strconv.Itoa(item.Rank), output.Text(item.ID), output.Number(item.Score),
			strconv.Itoa(item.FirstRank), strconv.FormatBool(item.Relevant), output.Number(item.Weight),
		}
	}
	if cmd.Out != "" {
		if err := output.CSVFile(cmd.Out, header, len(report.Ranking), row); err != nil {
			return err
		}
	}
	for _, warning := range report.Warnings {
		c.warn("%s", warning)
	}
	switch {
	case c.json:
		return printJSON(c, report)
	case cmd.Out != "":
		_, err := fmt.Fprintf(c.stdout, "Reranked %d items. Wrote %s\n", len(report.Ranking), cmd.Out)
		return err
	}
	return output.CSV(c.stdout, header, len(report.Ranking), row)
}
