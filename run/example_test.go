package run_test

import (
	"context"
	"fmt"
	"log"

	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/run"
)

// Without Data, the images are generated digits with 30% wrong labels. Without
// Out, nothing is written.
func ExampleTrain() {
	result, err := run.Train(context.Background(), run.Settings{Recipe: run.Recipe{Hidden: []int{64}, Steps: 400}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("accuracy over 0.9:", *result.Accuracy > 0.9)
	fmt.Printf("share flagged: %.1f\n", float64(result.Flagged)/float64(result.Samples))
	// Output:
	// accuracy over 0.9: true
	// share flagged: 0.3
}

// A network of your own gets batching, augmentation, self-paced weights, evaluation
// and a run's folder. Batch norm switches to its running moments for predicting.
func ExampleNetwork() {
	cnn := func(b *nn.Builder, x *gorgonia.Node, classes int) *gorgonia.Node {
		for i, width := range []int{8, 16, 32, 32} {
			x = b.Conv2D(fmt.Sprint("conv", i), x, width, 3, nn.Convolution{Pad: 1, Stride: 2 - i%2})
			x = b.ReLU(b.BatchNorm(fmt.Sprint("norm", i), x))
		}
		return b.Linear("fc", b.MeanPool(x), classes)
	}
	result, err := run.Train(context.Background(), run.Settings{
		Own:    run.Own{Network: cnn},
		Recipe: run.Recipe{Steps: 600, Rate: 0.01},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("accuracy over 0.9:", *result.Accuracy > 0.9)
	// Output: accuracy over 0.9: true
}
