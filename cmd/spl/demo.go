package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/go-spl/spl/experiments"
	"github.com/go-spl/spl/internal/classic"
	"github.com/go-spl/spl/internal/output"
)

type demoCommand struct {
	Out   string `short:"o" default:"spl-demo" placeholder:"DIR" help:"Folder for the tables and figures (default spl-demo)."`
	Steps *int   `placeholder:"N" help:"Length of the detector's run (default 300)."`
}

func (*demoCommand) Help() string {
	return `Each stop of the tour is also an experiment: see "spl experiment --help".

Examples:
  spl demo
  spl demo --out tour`
}

var tour = []struct{ title, experiment string }{
	{"Real tables with outliers", "classic-tables"},
	{"Easy rows first: the fit as λ grows", "paces"},
	{"Self-paced weights are robust penalties", "theory"},
	{"How much contamination a fit survives", "breakdown"},
	{"Easy images first, without losing rare classes", "sampler"},
	{"A network on wrong labels", "label-noise"},
	{"A detector on wrong annotations, with every part on", "detector"},
}

func (cmd *demoCommand) Run(ctx context.Context, c *console) (err error) {
	steps := map[string]int{"detector": positiveFlag("steps", cmd.Steps, &err)}
	if err != nil {
		return err
	}
	// The tables go first, so that a folder that cannot be written fails at once.
	tables, err := saveClassicTables(ctx, cmd.Out)
	if err != nil {
		return err
	}
	var stops []experimentJSON
	for i, stop := range tour {
		update, finish := c.progress(stop.experiment)
		report, err := experiments.Run(ctx, stop.experiment, experiments.Settings{Seed: c.seed, Steps: steps[stop.experiment], Progress: update})
		finish()
		if err != nil {
			return err
		}
		files, err := saveReport(ctx, report, figureStyle{format: "png"}, cmd.Out)
		if err != nil {
			return err
		}
		if stops = append(stops, experimentJSON{report, files}); c.json {
			continue
		}
		fmt.Fprintf(c.stdout, "== %d. %s ==\n\n", i+1, stop.title)
		if err := printReport(c, report, files); err != nil {
			return err
		}
		fmt.Fprintln(c.stdout)
	}
	if c.json {
		return printJSON(c, struct {
			Experiments []experimentJSON `json:"experiments"`
			Tables      []string         `json:"tables"`
		}{stops, tables})
	}
	_, err = fmt.Fprintf(c.stdout, "Next, look at the figures in %s, or try: spl fit %s\n", cmd.Out, tables[0])
	return err
}

func saveClassicTables(ctx context.Context, dir string) ([]string, error) {
	folder := output.Folder{Dir: dir}
	for _, table := range classic.Tables() {
		folder.Files = append(folder.Files, output.Named{Name: table.Name + ".csv", Start: string(table.CSV)})
	}
	return folder.Replace(ctx, func(draft string) (err error) {
		for _, file := range folder.Files {
			err = cmp.Or(err, output.File(filepath.Join(draft, file.Name), func(w io.Writer) error {
				_, err := io.WriteString(w, file.Start)
				return err
			}))
		}
		return err
	})
}
