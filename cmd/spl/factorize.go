package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/matrix"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/models/spmf"
	"github.com/go-spl/spl/regularizer"
)

type factorizeCommand struct {
	File string `arg:"" help:"A matrix with empty cells, or rows of row, column and value; - for standard input."`
	Rank int    `short:"r" required:"" placeholder:"N" help:"The number of factors."`
	Out  string `short:"o" placeholder:"DIR" help:"Save the factors, the completed matrix and the outliers here."`

	Loss        string   `group:"Model" default:"squared" placeholder:"NAME" help:"squared (default) or absolute."`
	Regularizer string   `group:"Model" default:"hard" placeholder:"NAME" help:"One of ${regularizers}, or none for a plain fit (default hard)."`
	Gamma       *float64 `group:"Model" placeholder:"G" help:"The setting of scad, mcp, mixture, polynomial or logarithmic."`
	Cutoff      *float64 `group:"Model" placeholder:"Z" help:"An outlier lies more than this many deviations of the noise from the fit (default 3.5)."`
	Ridge       *float64 `group:"Model" placeholder:"R" help:"The penalty on the factors (default: follows the noise)."`

	Layout  string     `group:"Reading" placeholder:"NAME" help:"matrix or triples (default: detected)."`
	ID      string     `group:"Reading" placeholder:"COL" help:"The column that names a matrix's rows (default: one called id, one of text, or an unnamed first one)."`
	Exclude []string   `group:"Reading" placeholder:"COL" help:"Columns that are no part of the matrix."`
	Table   tableFlags `group:"Reading" embed:""`
}

func (*factorizeCommand) Help() string {
	return `Finds a matrix of low rank near a table that has gaps and outliers, fills the gaps, and lists the outliers. All columns should be in like units, as one level of noise is assumed.

--out gets row-factors.csv, column-factors.csv, outliers.csv, fitted.csv (the product of the factors) and completed.csv (the table, with gaps and outliers replaced by that product).

Examples:
  spl factorize sensors.csv --rank 3 --out factors
  spl factorize ratings.csv --layout triples --rank 10 --json`
}

type factorizeJSON struct {
	Rows     int       `json:"rows"`
	Columns  int       `json:"columns"`
	Entries  int       `json:"entries"`
	Rank     int       `json:"rank"`
	Scale    float64   `json:"scale"`
	Status   mm.Status `json:"status"`
	Outliers []oddCell `json:"outliers"`
	// RowNames and ColumnNames go with the rows of the two factors.
	RowNames      []string    `json:"row_names"`
	ColumnNames   []string    `json:"column_names"`
	RowFactors    [][]float64 `json:"row_factors"`
	ColumnFactors [][]float64 `json:"column_factors"`
	// EmptyRows and EmptyColumns name those with no value, whose factors are 0.
	EmptyRows    []string `json:"empty_rows"`
	EmptyColumns []string `json:"empty_columns"`
	Files        []string `json:"files"`
}

// An oddCell is an outlying entry.
type oddCell struct {
	Row    string  `json:"row"`
	Column string  `json:"column"`
	Value  float64 `json:"value"`
	Fitted float64 `json:"fitted"`
	Weight float64 `json:"weight"`
}

func (cmd *factorizeCommand) Run(ctx context.Context, c *console) error {
	settings, err := cmd.settings(c.seed)
	if err = cmp.Or(err, cmd.folder().Check()); err != nil {
		return err
	}
	table, err := cmd.Table.read(c, cmd.File, cmp.Or(cmd.ID, "id"))
	if err != nil {
		return err
	}
	data, err := matrix.FromTable(table, matrix.Options{Layout: cmd.Layout, ID: cmd.ID, Exclude: cmd.Exclude})
	if err != nil {
		return cellHints{dataset.NotNumber: "--id and --exclude, if the column is no part of the matrix"}.add(err)
	}
	problem := spmf.Matrix{Rows: len(data.RowNames), Columns: len(data.ColumnNames), Entries: make([]spmf.Entry, len(data.Entries))}
	for i, e := range data.Entries {
		problem.Entries[i] = spmf.Entry(e)
	}
	for _, note := range data.Notes {
		c.warn("%s", note)
	}
	update, finish := c.progress("factorizing")
	steps := 0
	update(steps, -1)
	settings.Recorder = func(mm.Iteration) error {
		steps++
		update(steps, -1)
		return nil
	}
	fit, err := spmf.Fit(ctx, problem, settings)
	finish()
	if entry, ok := errors.AsType[*spmf.EntryError](err); ok {
		err = fmt.Errorf("the entry in row %q and column %q %s", data.RowNames[entry.Entry.Row], data.ColumnNames[entry.Entry.Column], entry.Reason)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", sourceName(cmd.File), err)
	}
	f := newFactorization(data, fit)
	f.warn(c)
	if cmd.Out != "" {
		if f.summary.Files, err = cmd.folder().Replace(ctx, func(draft string) error { return f.save(c, draft) }); err != nil {
			return err
		}
	}
	if c.json {
		return printJSON(c, f.summary)
	}
	return f.summary.print(c)
}

func (cmd *factorizeCommand) settings(seed uint64) (settings spmf.Settings, err error) {
	settings = spmf.Settings{
		Rank: cmd.Rank, Loss: spmf.Loss(strings.ToLower(cmd.Loss)), Seed: seed, Plain: strings.EqualFold(cmd.Regularizer, "none"),
		Cutoff: positiveFlag("cutoff", cmd.Cutoff, &err), Ridge: positiveFlag("ridge", cmd.Ridge, &err),
	}
	gamma := positiveFlag("gamma", cmd.Gamma, &err)
	if settings.Plain && gamma != 0 {
		err = errors.New("--gamma needs a --regularizer other than none")
	}
	if err != nil || settings.Plain {
		return settings, err
	}
	r, err := regularizer.Named(cmd.Regularizer, gamma)
	settings.Weigher = mm.Plain(r)
	return settings, err
}

func (s *factorizeJSON) print(c *console) error {
	const shown = 10
	text := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(text, "Matrix\t%d by %d, with %d entries observed\n", s.Rows, s.Columns, s.Entries)
	noise := fmt.Sprintf("noise of deviation %.3g", s.Scale)
	if s.Scale == 0 {
		noise = "no noise"
	}
	fmt.Fprintf(text, "Fit\trank %d, %s, %s\n", s.Rank, noise, s.Status)
	fmt.Fprintf(text, "Outliers\t%d (%.1f%%)\n", len(s.Outliers), 100*float64(len(s.Outliers))/float64(s.Entries))
	if len(s.Outliers) > 0 {
		fmt.Fprintln(text, "\nrow\tcolumn\tvalue\tfitted")
	}
	for _, odd := range s.Outliers[:min(shown, len(s.Outliers))] {
		// Three digits of the difference must show, however far from 0 the two lie.
		digits := int(min(max(6, 4+math.Log10(max(math.Abs(odd.Value), odd.distance())/odd.distance())), 17))
		fmt.Fprintf(text, "%s\t%s\t%.*g\t%.*g\n", strings.Join(strings.Fields(odd.Row), " "), strings.Join(strings.Fields(odd.Column), " "), digits, odd.Value, digits, odd.Fitted)
	}
	if len(s.Outliers) > shown {
		fmt.Fprintf(text, "and %d lesser ones, which --out and --json list\n", len(s.Outliers)-shown)
	}
	if len(s.Files) > 0 {
		fmt.Fprintln(text, "\nWrote", strings.Join(s.Files, ", "))
	}
	return text.Flush()
}

func (o oddCell) distance() float64 { return math.Abs(o.Value - o.Fitted) }
