// Loop is a Go user's loop on the classifier's default, for the Python tests to
// compare with. It reads a batch from each line, and prints the batch's weights
// and at last all of them.
package main

import (
	"encoding/json"
	"os"
	"strconv"

	"github.com/go-spl/spl/online"
)

func main() {
	samples, err := strconv.Atoi(os.Args[1])
	check(err)
	classes, err := strconv.Atoi(os.Args[2])
	check(err)
	table, err := online.NewTable(samples, online.Classifier(classes, online.Plan{Samples: samples, Batch: 32}))
	check(err)
	out := json.NewEncoder(os.Stdout)
	for in := json.NewDecoder(os.Stdin); in.More(); {
		var batch online.Batch
		check(in.Decode(&batch))
		weights := make([]float32, len(batch.IDs))
		check(table.Weights(weights, batch.IDs))
		check(out.Encode(weights))
		check(table.ReportLogits(batch.IDs, batch.Logits, batch.Labels))
	}
	check(out.Encode(table.State().Weights))
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
