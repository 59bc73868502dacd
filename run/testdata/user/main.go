// A user's program: it trains a network of its own twice, once with a break, and applies it.
package main

import (
	"context"
	"errors"
	"log"

	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/run"
)

func network(b *nn.Builder, x *gorgonia.Node, classes int) *gorgonia.Node {
	x = b.ReLU(b.BatchNorm("norm", b.Conv2D("conv", x, 4, 3, nn.Convolution{Stride: 2})))
	return b.Linear("fc", x, classes)
}

func main() {
	settings := run.Settings{Own: run.Own{Network: network}, Recipe: run.Recipe{Steps: 40, Batch: 8, Rate: 0.01}, Out: "alone", Resume: true}
	if _, err := run.Train(context.Background(), settings); err != nil {
		log.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	steps := 0
	settings.Out, settings.Progress = "resumed", func(done, _ int) {
		if steps++; done == 30 {
			cancel()
		}
	}
	if _, err := run.Train(ctx, settings); !errors.Is(err, context.Canceled) {
		log.Fatal("the run was not stopped: ", err)
	}
	if _, err := run.Train(context.Background(), settings); err != nil || steps != 40 {
		log.Fatal(steps, " steps: ", err)
	}
	if _, err := run.Predict(context.Background(), "resumed", run.PredictSettings{Files: []string{"alone/curves.png"}, Network: network}); err != nil {
		log.Fatal(err)
	}
}
