// Spl is self-paced learning on the command line: it fits tables with outliers,
// plots the theory, and trains networks on noisy labels. Run "spl --help".
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/go-spl/spl/regularizer"
)

// cli lists the commands. Each has a file of its own, with a method
// Run(context.Context, *console) error and a method Help that gives examples.
type cli struct {
	JSON bool   `help:"Print one JSON object and nothing else."`
	Seed uint64 `default:"1" help:"Seed of every random choice."`

	Version kong.VersionFlag `help:"Print the version."`

	Demo       demoCommand       `cmd:"" help:"See self-paced learning work, on embedded data."`
	Fit        fitCommand        `cmd:"" help:"Fit a table that has outliers, and list them."`
	Factorize  factorizeCommand  `cmd:"" help:"Factorize a matrix that has gaps and outliers, and complete it."`
	Rerank     rerankCommand     `cmd:"" help:"Improve a ranking of search results, without labels."`
	Weights    weightsCommand    `cmd:"" help:"Turn a column of losses into self-paced weights."`
	Serve      serveCommand      `cmd:"" help:"Serve the weights and samplers to a training loop in another language."`
	Plot       plotCommand       `cmd:"" help:"Plot weights, latent losses and the penalties that they equal."`
	Difficulty difficultyCommand `cmd:"" help:"Estimate how hard each image of a data set is."`
	Sample     sampleCommand     `cmd:"" help:"Preview or export a schedule that draws easy and diverse images first."`
	Train      trainCommand      `cmd:"" help:"Train a classifier or detector on images with wrong annotations, and find those."`
	Predict    predictCommand    `cmd:"" help:"Apply a saved model to new data."`
	Eval       evalCommand       `cmd:"" help:"Score a detector's boxes or masks by average precision."`
	Audit      auditCommand      `cmd:"" help:"Find wrong labels or boxes from any model's outputs, and apply the corrections."`
	Devices    devicesCommand    `cmd:"" help:"List the processor and the GPUs, or what a GPU lacks."`
	Experiment experimentCommand `cmd:"" help:"Reproduce one of the library's results."`
}

const description = `Self-paced learning: train on easy samples first, and leave out those that never become easy.

Examples:
  spl demo
  spl fit data.csv --target price
  spl plot mcp --out mcp.pdf
  spl train --model mlp --out run`

// The exit codes.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the program at once
	os.Exit(execute(ctx, os.Args[1:], &console{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}))
}

// version returns the module's version as the build recorded it.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return "spl " + info.Main.Version
	}
	return "spl (unknown version)"
}

// execute runs one command line and returns its exit code.
func execute(ctx context.Context, args []string, c *console) int {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	var commands cli
	helped := false
	parser := kong.Must(&commands, kong.Name("spl"), kong.Description(description),
		kong.Writers(c.stdout, c.stderr), kong.Exit(func(int) { helped = true }),
		kong.WithHyphenPrefixedParameters(true), kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Vars{"regularizers": strings.Join(regularizer.Names(), ", "), "version": version()},
		kong.BindTo(ctx, (*context.Context)(nil)))
	parsed, err := parser.Parse(args)
	if helped {
		return 0
	}
	if err != nil {
		c.say("%v (see --help)", err)
		return exitUsage
	}
	c.json, c.seed = commands.JSON, commands.Seed
	switch err := c.promptly(ctx, func() error { return parsed.Run(c) }); {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		c.say("%s", strings.Replace(err.Error(), context.Canceled.Error(), "interrupted", 1))
		return exitInterrupted
	default:
		c.say("%v", err)
		return exitFailed
	}
}
