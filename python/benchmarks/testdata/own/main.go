// Own trains the network of cifar10n.py in package run, and prints its accuracy.
// Its input is a line of JSON with the recipe, the training images and the test images.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/run"
)

func cnn(b *nn.Builder, x *gorgonia.Node, classes int) *gorgonia.Node {
	for i, layer := range [][2]int{{24, 2}, {48, 2}, {64, 2}, {128, 1}} {
		x = b.Conv2D(fmt.Sprint("conv", i), x, layer[0], 3, nn.Convolution{Stride: layer[1], Pad: 1})
		x = b.ReLU(b.BatchNorm(fmt.Sprint("norm", i), x))
	}
	return b.Linear("fc", b.MeanPool(x), classes)
}

func main() {
	var job struct {
		Recipe      run.Recipe
		Train, Test *dataset.Images
	}
	if err := json.NewDecoder(os.Stdin).Decode(&job); err != nil {
		log.Fatal(err)
	}
	result, err := run.Train(context.Background(), run.Settings{Images: job.Train, HeldOut: job.Test, Recipe: job.Recipe, Own: run.Own{Network: cnn}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(*result.Accuracy)
}
